"""Speaks the protocol for a `Bot`."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from harness.sdk.bot import Bot, Decision

MakeBot = Callable[[], Bot]


class Responder:
    """Turns messages into replies with no I/O, which suits a bot's own tests.

    It takes the same arguments as `run`.
    """

    _bot: Bot

    def __init__(self, bot: MakeBot | None = None, /, **by_game: MakeBot) -> None:
        self._any_game = bot
        self._by_game = by_game

    def respond(self, message: Mapping[str, Any]) -> dict[str, Any] | None:
        """Return the reply to a message, or None if the message takes no reply.

        Raises LookupError if a match starts in a game that no bot was given for.
        """
        kind = message.get("type")
        reply: dict[str, Any] = {"id": message.get("id")}
        if kind == "act":
            decision: Decision[Any, Any] = Decision(message)
            self._bot._take_events(message.get("events", []))
            reply["action"] = self._bot.act(decision)
            if decision.note is not None:
                reply["note"] = decision.note
        elif kind == "start":
            self._start(message)
            reply.update(reuse=self._bot.reuse, omit=list(self._bot.omit))
        elif kind == "end":
            self._bot._take_events(message.get("events", []))
            self._bot.end(message["scores"], message["ranks"])
        return reply if "id" in message else None

    def _start(self, message: Mapping[str, Any]) -> None:
        make = self._by_game.get(message["game"], self._any_game)
        if make is None:
            raise LookupError(f"this bot plays {', '.join(self._by_game)}, not {message['game']}")
        self._bot = make()
        self._bot._take_seat(message)
        self._bot.start()


@cache
def take_stdout() -> int:
    """Send all that is written to stdout to stderr, and return a descriptor for the real stdout."""
    replies = os.dup(1)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    return replies


def run(bot: MakeBot | None = None, /, **by_game: MakeBot) -> None:
    """Play until the input ends: `run(MyBot)`, or `run(blokus=Placer, modern_art=Bidder)`.

    Whatever the program prints, even from C code or a child process, goes to its log.
    """
    respond = Responder(bot, **by_game).respond
    replies = take_stdout()
    for line in sys.stdin.buffer:
        text = line.decode().strip("\ufeff \t\r\n")
        if not text:  # A line typed by hand may be blank.
            continue
        message, _ = _decode(text)
        reply = respond(message)
        if reply is not None:
            unsent = encode_reply(reply)
            while unsent:
                written = os.write(replies, unsent)
                unsent = unsent[written:]


def encode_reply(reply: Any) -> bytes:
    """Encode a reply as one line of JSON. Raises TypeError if a value has no JSON form."""
    return (_encode(reply) + "\n").encode()


def _plain(value: Any) -> Any:
    """Let NumPy's numbers into a reply."""
    if hasattr(value, "item"):
        return value.item()
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


# `json.loads` would also look for an encoding and for blanks, at every decision.
_decode = json.JSONDecoder().raw_decode
_encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode
