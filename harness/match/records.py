"""The plain values that flow from the schedule, through the referee, to the store.

Records are stored and saved as files, so a field is never removed and a new one has a default.
"""

import zlib
from hashlib import blake2b
from typing import Any, Literal

from msgspec import Struct, json

FaultKind = Literal["timeout", "crash", "malformed", "illegal", "memory"]


class Clocks(Struct, frozen=True):
    move_ms: int = 1000
    bank_ms: int = 5000
    startup_ms: int = 10_000


class Conditions(Struct, frozen=True):
    """All that must be equal for the results of two matches to be comparable."""

    game: str
    players: int
    options: dict[str, int | str]
    rules_version: int
    clocks: Clocks


class TrueSkillSettings(Struct, frozen=True):
    mu: float = 25.0
    sigma: float = 25 / 3
    beta: float = 25 / 6
    tau: float = 0.0  # The package's default suits people, whose skill drifts. A bot's does not.
    draw_probability: float = 0.1


class MatchSpec(Struct, frozen=True):
    """One match to play. The rotations of a deal share its seed."""

    conditions: Conditions
    bots: tuple[str, ...]
    versions: tuple[str, ...]
    seed: str
    rotation: int = 0


class Fault(Struct, frozen=True):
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
    spec: MatchSpec
    result: Result
    play: MoveLog
    # Where it stands in a tournament, if it belongs to one.
    id: int | None = None
    division: str | None = None
    format: int = 1


def stand_in_from(result: Result) -> list[int | None]:
    """By seat: the decision from which a stand-in played it, or None if its bot played it all."""
    forfeits = {fault.seat: fault.decision for fault in result.faults}
    return [forfeits.get(seat) for seat in range(len(result.ranks))]


_encode = json.Encoder().encode
_decode_play = json.Decoder(MoveLog).decode


class PackedMatch(Struct, frozen=True, array_like=True):
    result: Result
    signature: int  # Equal where the same bots played the very same match.
    play: bytes


def pack(record: MatchRecord) -> PackedMatch:
    spec, play = record.spec, record.play
    course = _encode((spec.bots, spec.versions, record.result.scores, play.actions))
    signature = int.from_bytes(blake2b(course, digest_size=8).digest(), signed=True)
    # The default tables take longer to clear than a match takes to compress.
    compressor = zlib.compressobj(level=1, wbits=12, memLevel=5)
    packed = compressor.compress(_encode(play)) + compressor.flush()
    return PackedMatch(record.result, signature, packed)


def unpack_moves(packed: bytes) -> MoveLog:
    return _decode_play(zlib.decompress(packed))
