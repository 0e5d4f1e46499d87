"""A config once it has been read and checked."""

from pathlib import Path

from msgspec import Struct

from harness.processes.program import Allowance
from harness.records import Conditions, TrueSkillSettings
from harness.roster.spec import BotSpec

FORMATS = ("round_robin", "gauntlet", "swiss", "knockout", "ladder")
RATINGS = ("trueskill", "plackett_luce")


class Division(Struct, frozen=True):
    name: str
    conditions: Conditions
    bots: tuple[str, ...]  # In the config's order.
    format: str = "round_robin"
    matches_per_bot: int = 100
    challengers: tuple[str, ...] = ()
    rounds: int | None = None
    advance: int | None = None
    top: int | None = None


class Config(Struct, frozen=True):
    path: Path
    name: str
    database: Path
    bots: dict[str, BotSpec]
    divisions: tuple[Division, ...]
    seed: str | None = None
    allowance: Allowance = Allowance()
    sandbox: bool = False
    bench_after: int = 10
    # None when ranking by Plackett-Luce, so that TrueSkill is not used at all.
    trueskill: TrueSkillSettings | None = TrueSkillSettings()
