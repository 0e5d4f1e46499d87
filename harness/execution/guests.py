"""Lets a worker referee a guest: a person or a Python class, who lives in the coordinator.

The worker's `GuestProxy` sends each message as a `Question`, and the coordinator's `GuestHost` puts
it to the guest and sends the answer back.
"""

import json
from collections.abc import Mapping
from multiprocessing.connection import Connection

import msgspec
from msgspec import Struct, msgpack

from harness.execution import frames
from harness.execution.frames import Question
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
from harness.match.records import FaultKind, MatchRecord
from harness.match.referee import Referee
from harness.processes.supervisor import Dismissed


class _GuestAnswer(Struct, frozen=True):
    reply: bytes = b""
    line: bytes | None = None
    fault: tuple[FaultKind, str, str | None, str] | None = None  # Message, line and stderr.


class GuestProxy:
    """A player in the worker that passes its messages on to a guest."""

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
        self._bot, self._seat = bot, seat
        self._requests, self._answers = requests, answers
        self._stderr = ""

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        """Return the guest's answer, with no time limit. Raises BotFault, or Dismissed."""
        answer = self._pass_on(message)
        if answer.fault:
            kind, text, line, self._stderr = answer.fault
            raise BotFault(kind, text, line.encode() if line else None)
        return Answer(Reply(*json.loads(answer.reply)), 0, answer.line)

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        """Pass the `end` message on."""
        self._pass_on(message)

    def stop(self) -> ExitInfo:
        """Return the traceback of the guest's fault, as its log."""
        return ExitInfo(stderr=self._stderr)

    def _pass_on(self, message: object) -> _GuestAnswer:
        referee = self._referee if isinstance(message, Act) else None
        record = encode(referee.record()) if referee else b""
        frames.write(self._answers, Question(self._bot, self._seat, encode(message), record))
        data = frames.read(self._requests)
        if data is None:
            raise Dismissed
        return msgpack.decode(data, type=_GuestAnswer)


class GuestHost:
    """Puts one worker's questions to the guests, in the coordinator."""

    _decode = msgspec.json.Decoder(AnyStart | AnyAct | AnyEnd).decode

    def __init__(self, guests: Mapping[str, MakePlayer]) -> None:
        self._guests = guests
        self._seated: dict[int, Player] = {}

    def answer(self, question: Question) -> _GuestAnswer:
        """Return a guest's reply or fault. A `start` message makes a new player for its seat."""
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
