"""A tournament's settings, once its config has been read and checked."""

from pathlib import Path
from typing import NamedTuple

from harness.config.bots import BotSpec
from harness.match.game_files import Book
from harness.match.records import Clocks, Conditions, TrueSkillSettings
from harness.paths import bots_folder, database_files
from harness.processes.bot_process import ResourceLimits
from harness.storage.rows import StoredContest


class Qualify(NamedTuple):
    """Fills a division with the best of earlier ones."""

    sources: tuple[str, ...]
    top: int  # From each of them.


class Division(NamedTuple):
    name: str
    conditions: Conditions
    bots: tuple[str, ...]  # In the config's order, and then the submissions by name.
    format: str = "round_robin"
    matches_per_bot: int = 100
    challengers: tuple[str, ...] = ()
    rounds: int | None = None
    advance: int | None = None
    top: int | None = None
    book: Book | None = None
    qualify: Qualify | None = None  # If given, `bots` are those that may qualify.


class HandIns(NamedTuple):
    """A folder of submissions, which has been listed but not unpacked."""

    folder: Path
    paths: tuple[Path, ...]  # That folder, and any file of aliases.
    by_name: dict[str, list[Path]]
    dependencies: bool


class Config(NamedTuple):
    path: Path
    name: str
    database: Path
    bots: dict[str, BotSpec]
    divisions: tuple[Division, ...]
    seed: str | None = None
    clocks: Clocks = Clocks()  # For matches outside the divisions.
    resources: ResourceLimits = ResourceLimits()
    sandbox: bool = False
    bench_after: int = 10
    # None when ranking by Plackett-Luce, so that TrueSkill is not used at all.
    trueskill: TrueSkillSettings | None = TrueSkillSettings()
    contest: StoredContest = StoredContest()
    hand_ins: HandIns | None = None
    # The bots and the beginnings of labels that it may name stored versions by.
    stored_versions: tuple[tuple[str, str], ...] = ()

    @property
    def private_files(self) -> list[Path]:
        """What belongs to no bot, and is kept from them in the sandbox."""
        return [
            self.path,
            *database_files(self.database),
            bots_folder(self.database),
            *(self.hand_ins.paths if self.hand_ins else ()),
        ]
