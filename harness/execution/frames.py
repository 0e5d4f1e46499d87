"""What a coordinator and a worker say to each other over their pipes.

The coordinator sends a `Setup`, and then a `Batch` or a `Task` at a time, each answered by a
`BatchResult`. Before that, a task's job may send any number of `Report`s.
A guest is a player that lives in the coordinator, such as a person or a Python class. While the
worker plays, it puts a guest's messages to the coordinator as `Question`s.
"""

import json
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import Any

import msgspec
from msgspec import Struct, msgpack

from harness.match.players import Answer, ExitInfo, Follower, MakePlayer, Player
from harness.match.protocol import (
    Act,
    AnyAct,
    AnyEnd,
    AnyStart,
    BotFault,
    End,
    Reply,
    Start,
    encode,
)
from harness.match.records import FaultKind, MatchRecord, MatchSpec, PackedMatch
from harness.match.referee import Referee
from harness.processes.bot_process import Program, ResourceLimits
from harness.processes.supervisor import Dismissed, StartCosts


class Setup(Struct, frozen=True):
    programs: list[Program]
    resources: ResourceLimits
    name: str = "local"
    cores: list[int] = []
    log_levels: dict[str, int] = {}  # By logger. What passes them comes back as `Logged`.


class Task(Struct, frozen=True, tag=True):
    job: bytes  # Pickled.


class Report(Struct, frozen=True, tag=True):
    value: bytes  # Pickled.


class Batch(Struct, frozen=True, tag=True):
    specs: list[MatchSpec]
    seconds: float  # After this long, the rest is handed back for others to share.
    once: bool = False  # Whether a guest could not play a match for a second time.


class BatchResult(Struct, frozen=True, tag=True):
    """The results of the first matches of a batch. It has none if the worker died."""

    matches: list[PackedMatch] = []
    seconds: float = 0.0
    error: str | None = None
    warnings: list[str] = []
    starts: StartCosts = msgspec.field(default_factory=StartCosts)
    reports: list[bytes] = []  # On a cluster, a task's reports all come back with its result.


class Logged(Struct, frozen=True, tag=True):
    logger: str
    level: int
    message: str


class Question(Struct, frozen=True, tag=True):
    bot: str
    seat: int
    message: bytes
    record: bytes = b""  # The match so far, for a person.


class _GuestAnswer(Struct, frozen=True):
    reply: bytes = b""
    line: bytes | None = None
    fault: tuple[FaultKind, str, str | None, str] | None = None  # Message, line and stderr.


def write(pipe: Connection, value: Any) -> None:
    pipe.send_bytes(msgpack.encode(value))


def read(pipe: Connection) -> bytes | None:
    """Read one frame, or return None once the other end has gone."""
    try:
        return pipe.recv_bytes()
    except (EOFError, OSError):
        return None


class GuestProxy:
    """Stands for a guest in the worker."""

    def __init__(
        self,
        bot: str,
        seat: int,
        requests: Connection,
        answers: Connection,
        referee: Referee | None = None,
    ) -> None:
        """With a `referee`, its record goes along with each question."""
        self._referee = referee
        self._bot, self._seat, self._requests, self._answers = bot, seat, requests, answers
        self._stderr = ""

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        answer = self._pass_on(message)
        if answer.fault:
            kind, text, line, self._stderr = answer.fault
            raise BotFault(kind, text, line.encode() if line else None)
        return Answer(Reply(*json.loads(answer.reply)), 0, answer.line)

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        self._pass_on(message)

    def stop(self) -> ExitInfo:
        return ExitInfo(stderr=self._stderr)

    def _pass_on(self, message: object) -> _GuestAnswer:
        referee = self._referee if isinstance(message, Act) else None
        record = encode(referee.record()) if referee else b""
        write(self._answers, Question(self._bot, self._seat, encode(message), record))
        if (data := read(self._requests)) is None:
            raise Dismissed
        return msgpack.decode(data, type=_GuestAnswer)


class GuestHost:
    """Puts one worker's questions to the guests, in the coordinator."""

    _decode = msgspec.json.Decoder(AnyStart | AnyAct | AnyEnd).decode

    def __init__(self, guests: Mapping[str, MakePlayer]) -> None:
        self._guests = guests
        self._seated: dict[int, Player] = {}

    def answer(self, question: Question) -> _GuestAnswer:
        message = self._decode(question.message)
        if isinstance(message, Start):
            self._seated[question.seat] = self._guests[question.bot]()
        player = self._seated[question.seat]
        if question.record and isinstance(player, Follower):
            player.follow(msgspec.json.decode(question.record, type=MatchRecord))
        if isinstance(message, End):
            player.finish(message, reuse=False)
            return _GuestAnswer()
        try:
            answer = player.ask(message, limit_micros=0)
        except BotFault as fault:
            return _GuestAnswer(fault=(fault.kind, fault.message, fault.line, player.stop().stderr))
        return _GuestAnswer(json.dumps(msgspec.structs.astuple(answer.reply)).encode(), answer.line)
