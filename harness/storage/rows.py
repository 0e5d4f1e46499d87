"""The values that the store keeps, beside match records. A new field needs a default."""

import math
from collections.abc import Iterable
from itertools import pairwise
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
from harness.versions.snapshot import Fingerprint

Seating = tuple[int, ...]  # Entrants' numbers, by seat in the first rotation.
OVERALL = "overall"  # The name that the overall standings go by, among the divisions.


class Entrant(Struct):
    """One version of one bot in one division, with its running totals.

    Those of a version that has left the division stay as they were then.
    """

    number: int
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
    # In a contest, this orders it, and no deal depends on its name. So neither gives an alias away.
    lot: str = ""

    @property
    def order(self) -> tuple[str, str]:
        """What entrants are sorted by wherever nothing else tells them apart."""
        return self.lot, self.bot

    @property
    def label(self) -> str:
        """The entrant's name as it is shown. Only a bot's current version goes by its bare name."""
        return self.bot if self.current else f"{self.bot}@{self.version}"


class Block(Struct, frozen=True):
    """Tables that are planned together. Each is played as one deal, through every rotation."""

    number: int
    contest_key: str  # Tells one Swiss or knockout from the next.
    groups: list[Seating]  # In those formats, who is drawn together in this round.
    seatings: list[Seating]
    length: int  # In deals. A long round goes through its tables again and again.


class GroupLine(Struct, frozen=True):
    bot: str
    mean_place: float | None  # None for a bye, or before any match.
    advances: bool = False


class Placing(Struct, frozen=True, omit_defaults=True):
    rank: int | None  # On a leaderboard, None for a yardstick.
    bot: str
    points: float | None = None
    opponents_points: float | None = None
    round_reached: int | None = None


class FormatStandings(Struct, frozen=True):
    """The standings of a Swiss or a knockout, after its last complete round."""

    format: str
    finished: bool
    standings: list[Placing]
    rounds: list[list[list[GroupLine]]]

    def knocked_out(self) -> set[str]:
        """Name the bots that have lost in a knockout."""
        lines = (line for groups in self.rounds for group in groups for line in group)
        return {line.bot for line in lines if not line.advances and self.format == "knockout"}


class Progress(Struct, frozen=True):
    """What the latest run expected of a division, when it last planned."""

    total: int  # In matches, those already stored included.
    precision: str  # Of the total: "exactly", "about" or "at most".
    finished: bool
    draw: Block | None = None  # The round under way, which may have no stored deal yet.
    stopped: str = ""  # What ended a run in the middle of it: "an interruption" or "an error".


class Activity(Struct, frozen=True):
    """What the last run that played was doing. It holds now only if that run is still there."""

    run: str = ""  # The mark that it left in the database's lock.
    divisions: tuple[int, ...] = ()  # The ids of all that it is to play.
    playing: int | None = None


class Period(Struct, frozen=True, omit_defaults=True):
    """A run of a division's blocks that were planned for one field."""

    first_block: int = 0
    without: tuple[int, ...] = ()  # The entrants that were disqualified.
    qualified: tuple[int, ...] | None = None  # Those who played, if they had to qualify.

    def counts_in(self, present: "Period") -> bool:
        """Whether its blocks count: not if they were another field's, or made up for a bot."""
        return self.qualified == present.qualified and {*self.without} <= {*present.without}


class Stage(Struct, frozen=True, omit_defaults=True):
    """Where a division stands in its tournament, and which of its matches are void.

    Nothing is ever deleted. A match is void if a disqualified bot had a seat in it, if its block's
    period does not count now, or if it was annulled. So undoing a change brings back just what
    there was.
    """

    after: tuple[str, ...] = ()  # The divisions that its bots qualify from.
    is_waiting: bool = False  # Whether those have yet to finish.
    periods: tuple[Period, ...] = (Period(),)  # The last is the present one.
    annulled: frozenset[int] = frozenset()  # The ids of matches whose deals are played again.
    dropped: frozenset[int] = frozenset()  # The rounds that were drawn from those.
    appealed: frozenset[int] = (
        frozenset()
    )  # The deals that `rematch` annulled, by their first match.
    closing: str = ""  # In a closing run, the digest of its field.
    # Of a Swiss or knockout that was held again: the first and last blocks of the other times.
    other_contests: tuple[tuple[int, int], ...] = ()

    def void_blocks(self) -> list[range]:
        found: list[range] = []
        for period, following in pairwise(self.periods):
            if not period.counts_in(self.periods[-1]):
                joins = found and found[-1].stop == period.first_block
                found.append(
                    range(found.pop().start if joins else period.first_block, following.first_block)
                )
        return found + [range(number, number + 1) for number in sorted(self.dropped)]

    def voids(self, match: int, block: int, entrants: Iterable[int]) -> bool:
        """Whether the match with that id is void."""
        if match in self.annulled or any(block in blocks for blocks in self.void_blocks()):
            return True
        return not set(self.periods[-1].without).isdisjoint(entrants)


class Limits(Struct, frozen=True):
    """The resources that a division's bots had."""

    memory: int | None
    cores: int

    @property
    def most_memory(self) -> float:
        return self.memory or math.inf

    def are_within(self, other: "Limits") -> bool:
        """Whether results from these hold under the other's too, but for memory forfeits."""
        return self.cores == other.cores and self.most_memory <= other.most_memory


class Problem(Struct, frozen=True, omit_defaults=True):
    """Why a submission cannot play as it was handed in."""

    summary: str  # In the harness's own words, so that it can be shown to anyone.
    cause: str = ""  # One line, which may quote the submission.
    details: str = ""  # A build's output, or the end of a log.
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.summary}: {self.cause}" if self.cause else self.summary


NOTHING_HANDED_IN = Problem("nothing was handed in")


class Submission(Struct, omit_defaults=True):
    """What one person or team handed in, and what became of it."""

    bot: str
    version: str | None = None  # As it was handed in. None if it could not be read.
    playing: str | None = None  # The version that plays, which may be an earlier one.
    problem: Problem | None = None
    remarks: list[str] = []
    same_as: str | None = None  # The first other one that has the very same program.
    people: int = 1
    handed_in: list[str] = []  # Its files, as the download names them.
    is_late: bool = False
    main: str = ""  # The file that is run, or else its bot.yaml's command.
    left_out: list[str] = []

    @property
    def is_absent(self) -> bool:
        return self.problem == NOTHING_HANDED_IN

    @property
    def fate(self) -> str:
        """What its problem has led to."""
        if not self.playing:
            return "is excluded"
        if self.playing == self.version:
            return "plays only some of the games"
        return f"plays on as its earlier version {self.playing}"


class Threshold(Struct, frozen=True):
    """Points for finishing ahead of one bot in at least a share of the matches against it."""

    division: str
    beats: str
    share: float
    points: float

    @property
    def title(self) -> str:
        return f"{self.share * 100:g}% against {self.beats} in {self.division}"

    @property
    def gauntlet(self) -> str:
        """The name of the division that is added, if its own has too few of those matches."""
        return f"{self.division} against {self.beats}"


class StoredContest(Struct, frozen=True, omit_defaults=True):
    """What a config says beyond its divisions, so that its database can be read alone."""

    submissions: list[Submission] = []
    disqualified: dict[str, str] = {}  # By bot: the reason.
    overall: dict[str, float] = {}  # By division: its weight.
    aliases: dict[str, str] | None = None
    admitted_under: str = ""  # A digest of the limits under which the submissions were started.
    withdrawn: list[str] = []  # The submissions of earlier runs that are there no more.
    known_as: dict[str, list[str]] = {}  # By bot, withdrawn ones too: its people's ids and names.
    unmatched: list[str] = []  # The hand-ins that are nobody's on the class list.
    thresholds: list[Threshold] = []
    gauntlets: list[str] = []  # The divisions that were added for those.
    rematch: dict[int, str] = {}  # By match: the reason.
    closing: str = ""  # If the last run was the closing one, the digest of its field.

    @property
    def is_provisional(self) -> bool:
        """Whether it has entrants whose grades are still to come from a closing run."""
        return bool(self.submissions) and not self.closing

    def identical(self) -> list[list[str]]:
        """Group the submissions that have the same program."""
        groups: dict[str, list[str]] = {}
        for each in self.submissions:
            if each.same_as:
                groups.setdefault(each.same_as, [each.same_as]).append(each.bot)
        return list(groups.values())


class StoredExperiment(Struct, frozen=True):
    """What is kept of a comparison or a tuning, beside its matches."""

    key: str  # A digest of its bots and settings, by which it is resumed.
    seed: str
    result: dict[str, Any] = {}  # As its command's `--json` would have printed it when last saved.
    failed: bool = False  # A broken bot ended it, and it is never resumed.


class StoredDivision(Struct):
    """A division under one set of conditions. Changing those begins another."""

    id: int
    name: str
    conditions: Conditions
    format: str
    trueskill: TrueSkillSettings | None
    contest: FormatStandings | None
    current: bool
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
    """A version of a bot that has been entered."""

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
    entrants: list[Entrant]  # By seat, like the rest.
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
        return tuple(entrant.bot for entrant in self.entrants)

    @property
    def versions(self) -> tuple[str, ...]:
        return tuple(entrant.version for entrant in self.entrants)

    @property
    def spec(self) -> MatchSpec:
        conditions = self.division.conditions
        return MatchSpec(conditions, self.bots, self.versions, self.seed, self.rotation, self.setup)

    @property
    def result(self) -> Result:
        return Result(self.scores, self.ranks, self.faults, self.worker)

    def was_won_by(self, bot: str) -> bool:
        """Whether the bot won it, alone or jointly."""
        firsts = {seat for seat, rank in enumerate(self.ranks) if rank == 1}
        return any(self.bots[seat] == bot for seat in firsts - {f.seat for f in self.faults})
