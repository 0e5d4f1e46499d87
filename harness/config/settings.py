"""A tournament's settings, once its config has been read and checked."""

from pathlib import Path
from typing import NamedTuple

from harness.config.bots import BotSpec
from harness.match.game_files import Book
from harness.match.records import Clocks, Conditions, TrueSkillSettings
from harness.paths import bots_folder, database_files
from harness.processes.bot_process import ResourceLimits
from harness.storage.rows import StoredContest

SUBMISSIONS = "submissions"  # Among a division's bots, it stands for every hand-in.


class Qualify(NamedTuple):
    """Fills a division with the best of earlier ones."""

    sources: tuple[str, ...]
    top: int  # From each of them.


class Division(NamedTuple):
    name: str
    conditions: Conditions
    bots: tuple[str, ...]  # In the config's order.
    format: str = "round_robin"
    matches_per_bot: int = 100
    challengers: tuple[str, ...] = ()  # If there are none, the first bot is a gauntlet's.
    rounds: int | None = None
    advance: int | None = None
    top: int | None = None
    book: Book | None = None
    qualify: Qualify | None = None  # If given, `bots` are those that may qualify.
    unseeded: frozenset[str] = frozenset()  # The bots whose order among themselves is drawn by lot.


class Submissions(NamedTuple):
    """Where a contest's hand-ins and its lists are, and whether packages are installed."""

    folder: Path | None = None  # None in a handout.
    entrants: Path | None = None
    aliases: Path | None = None
    dependencies: bool = False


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
    submissions: Submissions | None = None
    yardsticks: frozenset[str] = frozenset()  # The bots that take no rank.
    # The bots and the beginnings of labels that it may name stored versions by.
    stored_versions: tuple[tuple[str, str], ...] = ()

    @property
    def private_files(self) -> list[Path]:
        """What belongs to no bot, and is kept from them in the sandbox."""
        given = self.submissions or Submissions()
        return [
            self.path,
            *database_files(self.database),
            bots_folder(self.database),
            *filter(None, [given.folder, given.entrants, given.aliases]),
        ]
