"""The plain values that flow from the schedule, through the referee, to the store.

Records are stored and saved as files, so a field is never removed and a new one has a default.
"""

import time
import zlib
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, Literal, Self

from msgspec import Struct, json, structs

FaultKind = Literal["timeout", "crash", "malformed", "illegal", "memory"]
Params = dict[str, int | float]
TimeOdds = dict[str, int]  # The fields of `Clocks` in which one bot differs from the rest.


class Clocks(Struct, frozen=True):
    """The time for each decision, the bank for overruns in a match, and the time to start."""

    move_ms: int = 1000
    bank_ms: int = 5000
    startup_ms: int = 10_000


class Conditions(Struct, frozen=True, omit_defaults=True):
    """All that must be equal for the results of two matches to be comparable."""

    game: str
    players: int
    options: dict[str, int | str]
    rules_version: int
    clocks: Clocks
    openings: str = ""  # A digest of the book, if matches start from one.


class TrueSkillSettings(Struct, frozen=True):
    """The arguments of the `trueskill` package's environment."""

    mu: float = 25.0
    sigma: float = 25 / 3
    beta: float = 25 / 6
    tau: float = 0.0  # The package's default suits people, whose skill drifts. A bot's does not.
    draw_probability: float = 0.1


class MatchSetup(Struct, frozen=True, omit_defaults=True):
    """What sets one match apart from the others under its conditions."""

    params: tuple[Params, ...] = ()  # By seat, or empty if no bot has any.
    time: tuple[TimeOdds, ...] = ()  # Likewise.
    opening: tuple[Any, ...] = ()  # Actions from a book, which are nobody's decisions.
    history: tuple[Any, ...] = ()  # The first decisions, taken over from an earlier match.
    bot_seed: str = ""  # If given, a bot's seed follows from this and its seat alone.

    @classmethod
    def of_seats(cls, params: Sequence[Params], time: Sequence[TimeOdds], **rest: Any) -> Self:
        """Make a setup from each seat's parameters and time odds, leaving out empty lists."""
        return cls(tuple(params) if any(params) else (), tuple(time) if any(time) else (), **rest)


NO_SETUP = MatchSetup()


class MatchSpec(Struct, frozen=True):
    """One match to play. The rotations of a deal share its seed."""

    conditions: Conditions
    bots: tuple[str, ...]
    versions: tuple[str, ...]
    seed: str
    rotation: int = 0
    setup: MatchSetup = NO_SETUP

    def params_of(self, seat: int) -> Params:
        """Return the parameter values of a seat's bot."""
        return self.setup.params[seat] if self.setup.params else {}

    def odds_of(self, seat: int) -> TimeOdds:
        """Return a seat's time odds, which are empty if it has the usual clocks."""
        return self.setup.time[seat] if self.setup.time else {}

    def clocks_of(self, seat: int) -> Clocks:
        """Return a seat's clocks, with its time odds applied."""
        odds, clocks = self.odds_of(seat), self.conditions.clocks
        return structs.replace(clocks, **odds) if odds else clocks


def describe_odds(odds: TimeOdds) -> str:
    """Put time odds into words.

    >>> describe_odds({"move_ms": 2000, "bank_ms": 500})
    'move 2s, bank 500ms'
    """
    return ", ".join(
        f"{clock.removesuffix('_ms')} " + (f"{ms}ms" if ms % 1000 else f"{ms // 1000}s")
        for clock, ms in odds.items()
    )


def with_odds(name: str, odds: TimeOdds) -> str:
    """A bot's name as it is shown, followed by any time odds."""
    return f"{name} ({describe_odds(odds)})" if odds else name


class Fault(Struct, frozen=True):
    """Why a seat forfeited a match."""

    seat: int
    bot: str
    kind: FaultKind
    message: str
    decision: int  # The match's decisions count from 1; 0 is the start message.
    line: str | None = None
    exit_status: int | None = None
    signal: str | None = None
    stderr: str = ""
    stalled: bool = False  # Whether the machine was keeping the bot waiting for a core.


class Result(Struct, frozen=True):
    """The scores and ranks by seat, the faults, and the name of the worker that refereed."""

    scores: tuple[int, ...]
    ranks: tuple[int, ...]
    faults: tuple[Fault, ...] = ()
    worker: str = "local"


class MoveLog(Struct, frozen=True):
    """The course of a match. With its spec, enough to rebuild every message."""

    # By decision, the stand-ins' included:
    seats: list[int]
    actions: list[Any]
    micros: list[int]
    notes: dict[int, str]  # By index in these lists.
    # By seat:
    omitted: list[list[str]]
    logs: list[str] = []


class MatchRecord(Struct, frozen=True):
    """A whole match, as it is stored and saved."""

    spec: MatchSpec
    result: Result
    play: MoveLog
    # Where it stands in a tournament, if it belongs to one.
    id: int | None = None
    division: str | None = None
    format: int = 1
    played_at: str | None = None  # When it ended, in UTC, if that is known.
    unfinished: bool = False  # If so, the result has only the scores so far.


def stand_in_from(result: Result) -> list[int | None]:
    """By seat: the decision from which a stand-in played it, or None if its bot played it all."""
    forfeits = {fault.seat: fault.decision for fault in result.faults}
    return [forfeits.get(seat) for seat in range(len(result.ranks))]


_encode = json.Encoder().encode
_decode_play = json.Decoder(MoveLog).decode


class PackedMatch(Struct, frozen=True, array_like=True):
    """A played match with its moves compressed, as workers send it and the store keeps it."""

    result: Result
    signature: int  # Equal where the same bots played the very same match.
    play: bytes
    played_at: int | None = None  # In seconds since 1970.

    def record(self, spec: MatchSpec) -> MatchRecord:
        """Unpack the match, which was played to that spec."""
        moves = unpack_moves(self.play)
        return MatchRecord(spec, self.result, moves, played_at=as_timestamp(self.played_at))


def as_timestamp(seconds: int | None) -> str | None:
    """Return seconds since 1970 as a time in UTC, and None for None.

    >>> as_timestamp(86400)
    '1970-01-02T00:00:00Z'
    """
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def pack(record: MatchRecord) -> PackedMatch:
    """Compress a match that has just ended, and note the time."""
    spec, play = record.spec, record.play
    course = _encode((spec.bots, spec.versions, record.result.scores, play.actions))
    course += _encode(spec.setup.opening) if spec.setup.opening else b""
    signature = int.from_bytes(blake2b(course, digest_size=8).digest(), signed=True)
    # The default tables take longer to clear than a match takes to compress.
    compressor = zlib.compressobj(level=1, wbits=12, memLevel=5)
    packed = compressor.compress(_encode(play)) + compressor.flush()
    return PackedMatch(record.result, signature, packed, int(time.time()))


def unpack_moves(packed: bytes) -> MoveLog:
    """Decompress a `PackedMatch.play`. Raises zlib.error or msgspec.DecodeError if damaged."""
    return _decode_play(zlib.decompress(packed))
