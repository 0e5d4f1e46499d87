"""Reads what a bot sends back. Any bytes give either a reply or a `malformed` fault."""

import json
from typing import Any, Generic, Literal, NoReturn, NotRequired, TypedDict

import msgspec

from harness import limits
from harness.protocol.messages import ActionT
from harness.records import FaultKind
from harness.text import quote, shorten

OMITTABLE = ("events", "view", "legal")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class BotFault(Exception):
    """The bot's error, as opposed to the harness's."""

    def __init__(
        self, kind: FaultKind, message: str, line: bytes | None = None, stalled: bool = False
    ) -> None:
        super().__init__(message)
        self.kind, self.message, self.stalled = kind, message, stalled
        self.line = None if line is None else excerpt(line, 500)

    @classmethod
    def illegal(cls, action: Any, reason: Exception, line: bytes) -> "BotFault":
        return cls("illegal", f"{quote(action)}: {reason}", line)


class WellFormedReply(TypedDict, Generic[ActionT]):
    id: int
    action: NotRequired[ActionT]
    note: NotRequired[str]
    reuse: NotRequired[bool]
    omit: NotRequired[list[Literal["events", "view", "legal"]]]


class Reply(msgspec.Struct):
    """A reply as it is read: an optional field of the wrong type is no fault."""

    id: int | float
    action: Any = None
    note: Any = None
    reuse: Any = None
    omit: Any = None

    def omitted(self) -> list[str]:
        return [part for part in OMITTABLE if isinstance(self.omit, list) and part in self.omit]

    def note_text(self) -> str:
        text = self.note if isinstance(self.note, str) else quote(self.note)
        return text.encode(errors="replace")[: limits.NOTE_BYTES].decode(errors="ignore")


_decode = msgspec.json.Decoder(Reply).decode


def read_reply(line: bytes, expected_id: int, needs_action: bool) -> Reply:
    try:
        reply = _decode(line)
    except (msgspec.DecodeError, ValueError, RecursionError):
        reply = _read_slowly(line, expected_id)
    if reply.id != expected_id:
        _malformed(line, f"has id {quote(reply.id)}, not {expected_id}: answer each id once")
    if needs_action and reply.action is None:
        _malformed(line, 'has no "action"')
    return reply


def _read_slowly(line: bytes, expected_id: int) -> Reply:
    """Accept the JSON that msgspec does not, such as half a surrogate pair, or say what's wrong."""
    try:
        text = line.removeprefix(BYTE_ORDER_MARK).decode()
    except UnicodeDecodeError:
        _malformed(line, "is not UTF-8")
    try:
        fields = json.loads(text, parse_constant=_refuse_constant)
    except RecursionError:
        _malformed(line, "is nested too deeply")
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        _malformed(
            line, "is not one JSON object on one line; anything but replies belongs on stderr"
        )
    if type(fields.get("id")) not in (int, float):
        _malformed(line, f'needs "id":{expected_id}, as a number')
    return Reply(**{name: fields[name] for name in Reply.__struct_fields__ if name in fields})


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)


def _malformed(line: bytes, problem: str) -> NoReturn:
    raise BotFault("malformed", f"the line `{excerpt(line)}` {problem}", line)


def excerpt(line: bytes, limit: int = 80) -> str:
    return shorten(line[: 4 * limit + 4].decode(errors="backslashreplace").strip(), limit)
