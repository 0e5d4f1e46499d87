"""The values that the store keeps, other than match records.

A new field needs a default, so that older databases can still be read.
"""

import math
from typing import Any, NamedTuple

from msgspec import Struct

from harness.match.records import (
    Conditions,
    Fault,
    MatchSetup,
    MatchSpec,
    Params,
    Result,
    TimeOdds,
    TrueSkillSettings,
)
from harness.storage.stage import Stage
from harness.versions.snapshot import Fingerprint

Seating = tuple[int, ...]  # Entrants' numbers, by seat in the first rotation.
OVERALL = "overall"  # The name that the overall standings go by, among the divisions.


class Entrant(Struct):
    """One version of one bot in one division, with its rating and running totals.

    The totals of a version that has left the division stay as they were when it left.
    """

    number: int  # Its index in the division's `entrants`.
    bot: str
    version: str
    mu: float = 0.0
    sigma: float = 0.0
    current: bool = True  # Whether the latest run had this version.
    benched: bool = False
    faults_in_a_row: int = 0
    matches: int = 0
    wins: float = 0.0
    place_total: float = 0.0
    score_total: float = 0.0
    faults: dict[str, int] = {}  # By kind.
    params: Params = {}
    time: TimeOdds = {}
    yardstick: bool = False  # Whether it takes no rank.
    challenger: bool = False  # In a gauntlet.
    # In a contest, a random key that takes the place of its name in sorting. Deals' seeds then
    # leave names out too, so that neither the order nor the deals reveal who has which alias.
    lot: str = ""

    @property
    def order(self) -> tuple[str, str]:
        """The sort key that breaks ties between entrants."""
        return self.lot, self.bot

    @property
    def label(self) -> str:
        """The name to show: `BOT` for the current version, and `BOT@VERSION` for another."""
        return self.bot if self.current else f"{self.bot}@{self.version}"


class Block(Struct, frozen=True):
    """Tables that are planned together. Each is played as one deal, through every rotation."""

    number: int
    contest_key: str  # The same in all rounds of one Swiss or knockout.
    groups: list[Seating]  # In those formats, who is drawn together in this round.
    seatings: list[Seating]
    length: int  # In deals. A long round goes through its tables again and again.


class GroupLine(Struct, frozen=True):
    """How one bot did in its group, in one round of a Swiss or knockout."""

    bot: str
    mean_place: float | None  # None for a bye, or before any match.
    advances: bool = False


class Placing(Struct, frozen=True, omit_defaults=True):
    """One bot's row in the standings of a Swiss or knockout."""

    rank: int | None  # On a leaderboard, None for a yardstick.
    bot: str
    points: float | None = None  # In a Swiss.
    opponents_points: float | None = None  # In a Swiss, where it breaks ties.
    round_reached: int | None = None  # In a knockout.


class FormatStandings(Struct, frozen=True):
    """The standings of a Swiss or a knockout, after its last complete round."""

    format: str
    finished: bool
    standings: list[Placing]
    rounds: list[list[list[GroupLine]]]  # By round, and then by group.

    def knocked_out(self) -> set[str]:
        """Name the bots that have lost in a knockout. For a Swiss, the set is empty."""
        if self.format != "knockout":
            return set()
        groups = [group for groups in self.rounds for group in groups]
        return {line.bot for group in groups for line in group if not line.advances}


class Progress(Struct, frozen=True):
    """How far a division had got when the latest run last planned it."""

    total: int  # In matches, those already stored included.
    precision: str  # Of the total: "exactly", "about" or "at most".
    finished: bool
    draw: Block | None = None  # The round under way, which may have no stored deal yet.
    stopped: str = ""  # Why a run ended before the division did: "an interruption" or "an error".


class Activity(Struct, frozen=True):
    """What the latest run was doing. It is out of date unless that run still holds the lock."""

    run: str = ""  # The run's id, as `present_run` reads it from the database's lock.
    divisions: tuple[int, ...] = ()  # The ids of all the divisions that it is to play.
    playing: int | None = None  # The id of the division in play, if there is one.


class Limits(Struct, frozen=True):
    """The resources that a division's bots had."""

    memory: int | None
    cores: int

    @property
    def most_memory(self) -> float:
        """The memory limit as a number, which is infinite if there was no limit."""
        return self.memory or math.inf

    def are_within(self, other: "Limits") -> bool:
        """Whether `other` has the same cores and at least as much memory.

        Results from these limits then hold under `other` too, except for memory forfeits.
        """
        return self.cores == other.cores and self.most_memory <= other.most_memory


class StoredExperiment(Struct, frozen=True):
    """What is kept of a comparison, a tuning or a history, other than its matches."""

    key: str  # A digest of its bots and settings, by which it is resumed.
    seed: str
    result: dict[str, Any] = {}  # As its command's `--json` would have printed it when last saved.
    failed: bool = False  # A broken bot ended it, and it is never resumed.


class StoredDivision(Struct):
    """A division under one set of conditions. Changing the conditions begins another."""

    id: int
    name: str
    conditions: Conditions
    format: str
    trueskill: TrueSkillSettings | None
    contest: FormatStandings | None  # Only a Swiss or a knockout has these.
    current: bool  # Whether it is the latest division of its name to be saved.
    entrants: list[Entrant]
    progress: Progress | None = None  # None until a run has planned it.
    experiment: StoredExperiment | None = None
    stage: Stage = Stage()
    limits: Limits | None = None  # None until a run has recorded them.

    @property
    def field(self) -> list[Entrant]:
        """The versions that are on its leaderboard. Only the matches among them count."""
        return [entrant for entrant in self.entrants if entrant.current]


class StoredVersion(NamedTuple):
    """A version of a bot, as the database lists it."""

    bot: str
    label: str
    fingerprint: Fingerprint
    stored_at: str | None  # None if it played before the harness kept bots' files.


class StoredMatch(NamedTuple):
    """A match without its moves."""

    id: int
    division: StoredDivision
    block: int
    rotation: int
    seed: str
    entrants: list[Entrant]  # By seat, like the scores and ranks.
    scores: tuple[int, ...]
    ranks: tuple[int, ...]
    faults: tuple[Fault, ...]
    worker: str
    setup: MatchSetup
    position: int = 0  # Of its deal in its block.
    played_at: str | None = None

    @property
    def void(self) -> bool:
        """Whether it is left out of every rating and statistic."""
        return self.division.stage.voids(self.id, self.block, (e.number for e in self.entrants))

    @property
    def deal(self) -> int:
        """The id of its deal's first match."""
        return self.id - self.rotation

    @property
    def bots(self) -> tuple[str, ...]:
        """The bots' names, by seat."""
        return tuple(entrant.bot for entrant in self.entrants)

    @property
    def versions(self) -> tuple[str, ...]:
        """The labels of the bots' versions, by seat."""
        return tuple(entrant.version for entrant in self.entrants)

    @property
    def spec(self) -> MatchSpec:
        """The spec that the match was played from."""
        conditions = self.division.conditions
        return MatchSpec(conditions, self.bots, self.versions, self.seed, self.rotation, self.setup)

    @property
    def result(self) -> Result:
        """The match's scores, ranks and faults, and the worker that played it."""
        return Result(self.scores, self.ranks, self.faults, self.worker)

    def was_won_by(self, bot: str) -> bool:
        """Whether the bot won the match, alone or jointly. A seat that forfeited has not won."""
        firsts = {seat for seat, rank in enumerate(self.ranks) if rank == 1}
        forfeited = {fault.seat for fault in self.faults}
        return any(self.bots[seat] == bot for seat in firsts - forfeited)
