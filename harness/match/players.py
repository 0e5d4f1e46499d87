"""Whoever holds a seat, as the referee sees it: a process, a person or a Python class."""

import traceback
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

from msgspec import Struct

from harness.match.protocol import (
    Act,
    AnyAct,
    AnyEnd,
    AnyStart,
    BotFault,
    Reply,
    as_plain,
    read_reply,
)
from harness.match.records import MatchRecord
from harness.sdk import Bot, Responder
from harness.sdk.loop import encode_reply


class Answer(Struct, gc=False):
    """A reply with its time. Every decision makes one, and a Struct is the quickest to make."""

    reply: Reply
    micros: int = 0
    line: bytes | None = None  # What a process wrote, to quote if its action is illegal.


class ExitInfo(NamedTuple):
    """What is known of a bot once it has been stopped."""

    exit_status: int | None = None
    signal: str | None = None
    stderr: str = ""


class StaleProcess(Exception):
    """A reused process failed to start a new match. That is no fault: the seat needs another."""


class Player(Protocol):
    """Whatever answers for a seat."""

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        """Return the answer to a message within the time limit, or raise BotFault."""

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        """Deliver the match's last message. Nothing that goes wrong here is a fault."""

    def stop(self) -> ExitInfo:
        """End the bot after a fault."""


@runtime_checkable
class Follower(Protocol):
    """A player that is also shown the record before each question, so that it can be saved."""

    def follow(self, record: MatchRecord) -> None:
        """Take the record of the match so far."""


MakePlayer = Callable[[], Player]


class InProcessPlayer:
    """Plays an SDK bot in this process, with no clock. An exception is a crash."""

    def __init__(self, make_bot: Callable[[], Bot]) -> None:
        self._responder = Responder(make_bot)
        self._traceback = ""

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        """Return the bot's answer, however long it takes, or raise BotFault."""
        line = self._respond(message)
        return Answer(read_reply(line, message.id, isinstance(message, Act)), 0, line)

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        """Give the bot the `end` message, and ignore any exception."""
        try:
            self._respond(message)
        except BotFault:
            return

    def stop(self) -> ExitInfo:
        """Return the traceback of the bot's exception, as its log."""
        return ExitInfo(stderr=self._traceback)

    def _respond(self, message: Any) -> bytes:
        # Both ways go through JSON, so that the bot plays exactly as it would in a process.
        try:
            return encode_reply(self._responder.respond(as_plain(message)))
        except (Exception, SystemExit) as error:
            self._traceback = "".join(traceback.format_exception(error, limit=-5)).rstrip()
            raise BotFault("crash", f"raised {type(error).__name__}: {error}") from None
