"""A tournament's settings, once its config has been read and checked."""

from pathlib import Path
from typing import NamedTuple

from harness.config.bots import BotSpec
from harness.match.game_files import Book
from harness.match.records import Clocks, Conditions, TrueSkillSettings
from harness.paths import bots_folder, database_files
from harness.processes.bot_process import ResourceLimits
from harness.storage.contest_rows import StoredContest

SUBMISSIONS = "submissions"  # Among a division's bots, it stands for every hand-in.


class Qualify(NamedTuple):
    """Fills a division with the best of earlier ones."""

    sources: tuple[str, ...]  # The names of those divisions.
    top: int  # How many bots qualify from each.


class Division(NamedTuple):
    """One game, with its conditions, bots and format. Each division has its own leaderboard."""

    name: str
    conditions: Conditions
    bots: tuple[str, ...]  # In the config's order.
    format: str = "round_robin"
    matches_per_bot: int = 100
    challengers: tuple[str, ...] = ()  # Gauntlet: who faces the others. By default, the first bot.
    rounds: int | None = None  # Swiss: the number of rounds.
    advance: int | None = None  # Knockout: how many go on from each table.
    top: int | None = None  # Ladder: how many places to settle.
    book: Book | None = None  # The openings that the matches start from.
    qualify: Qualify | None = None  # If given, `bots` are those that may qualify.
    unseeded: frozenset[str] = frozenset()  # The bots whose order among themselves is drawn by lot.


class Submissions(NamedTuple):
    """Where a contest's hand-ins and its lists are, and whether packages are installed."""

    folder: Path | None = None  # None in the config that is handed out to entrants.
    entrants: Path | None = None
    aliases: Path | None = None
    dependencies: bool = False


class Config(NamedTuple):
    """A whole tournament's settings, as `load_config` returns them."""

    path: Path
    name: str
    database: Path
    bots: dict[str, BotSpec]
    divisions: tuple[Division, ...]
    seed: str | None = None
    clocks: Clocks = Clocks()  # For matches outside the divisions.
    resources: ResourceLimits = ResourceLimits()
    sandbox: bool = False
    bench_after: int = 10  # How many matches in a row with a fault bench a bot.
    # None when ranking by Plackett-Luce, so that TrueSkill is not used at all.
    trueskill: TrueSkillSettings | None = TrueSkillSettings()
    contest: StoredContest = StoredContest()
    submissions: Submissions | None = None
    yardsticks: frozenset[str] = frozenset()  # The bots that take no rank.
    # The (bot, beginning of a label) of each entry that may be a stored version.
    stored_versions: tuple[tuple[str, str], ...] = ()

    @property
    def private_files(self) -> list[Path]:
        """The tournament's own files, which belong to no bot and are hidden in the sandbox."""
        given = self.submissions or Submissions()
        return [
            self.path,
            *database_files(self.database),
            bots_folder(self.database),
            *filter(None, [given.folder, given.entrants, given.aliases]),
        ]
