"""What a bot may never have met: a rival's forfeit, or what a later harness could send."""

from collections.abc import Collection
from enum import Enum
from typing import Any

from msgspec import Raw

from harness.protocol.messages import encode


class Surprise(Enum):
    FORFEIT = "a forfeit event"
    FIELDS = "unknown fields"
    EVENTS = "unknown events"
    NOTICES = "unknown messages without an id"
    QUESTIONS = "unknown messages with an id"


_UNKNOWN = "from_the_future"
# Raw, to keep the line ASCII as the protocol promises.
_CONTENT = Raw(rb'{"text":"caf\u00e9 \"1\\2\"\n","list":[-1,true,null,[],{}]}')
_HAVE_FIELDS = ("facts", "turn", "view")


def unknown_message(**fields: int) -> bytes:
    return encode({"type": _UNKNOWN, **fields, _UNKNOWN: _CONTENT})


def with_surprises(message: dict[str, Any], surprises: Collection[Surprise]) -> bytes:
    """The line for a message, after any line that is to come before it."""
    message = dict(message)
    if Surprise.FIELDS in surprises:
        message |= {name: _widened(message[name]) for name in _HAVE_FIELDS if name in message}
        if "events" in message:
            message["events"] = list(map(_widened, message["events"]))
        message = _widened(message)
    if Surprise.EVENTS in surprises and "events" in message:
        message["events"] = [{"type": _UNKNOWN}, *message["events"], {"type": _UNKNOWN}]
    if Surprise.NOTICES in surprises and message["type"] != "start":
        return unknown_message() + encode(message)
    return encode(message)


def _widened(fields: dict[str, Any]) -> dict[str, Any]:
    """With one more field, and still with `type` and `id` first and `legal` last."""
    first = {name: fields[name] for name in ("type", "id") if name in fields}
    return first | {_UNKNOWN: _CONTENT} | fields
