"""The protocol's messages, and the reading of a bot's replies. protocol.md is the reference.

Fields are written in the order in which they are declared. Whatever bytes a bot sends, they give
either a reply or a `malformed` fault.
"""

import json
from functools import cache
from typing import Any, Generic, Literal, NoReturn, NotRequired, TypedDict, TypeVar

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType

from harness import limits
from harness.games import find_game
from harness.match.records import Conditions, FaultKind
from harness.text import quote, shorten

VERSION = 1

FactsT = TypeVar("FactsT")
TurnT = TypeVar("TurnT")
EventT = TypeVar("EventT")
ViewT = TypeVar("ViewT")
ActionT = TypeVar("ActionT")


class Start(Struct, Generic[FactsT], tag="start"):
    """A match's first message to a seat."""

    id: int
    protocol: int
    game: str
    options: dict[str, int | str]
    players: int
    seat: int
    seed: int
    move_ms: int
    bank_ms: int
    facts: FactsT
    params: dict[str, int | float] | UnsetType = UNSET


class Act(Struct, Generic[TurnT, EventT, ViewT, ActionT], tag="act"):
    """The message that asks a seat for a decision."""

    id: int
    move_ms: int
    bank_ms: int
    turn: TurnT
    events: list[EventT] | UnsetType = UNSET
    view: ViewT | UnsetType = UNSET
    legal: list[ActionT] | UnsetType = UNSET


class End(Struct, Generic[EventT], tag="end", kw_only=True):
    """A match's last message to a seat, which gets no reply."""

    events: list[EventT] | UnsetType = UNSET
    scores: tuple[int, ...]
    ranks: tuple[int, ...]


AnyStart = Start[Any]
AnyAct = Act[Any, Any, Any, Any]
AnyEnd = End[Any]


class ForfeitEvent(TypedDict):
    """Tells all seats that a stand-in plays this one from now on."""

    type: Literal["forfeit"]
    seat: int


def forfeit_event(seat: int) -> ForfeitEvent:
    """Return the event of that seat's forfeit."""
    return {"type": "forfeit", "seat": seat}


_encode = msgspec.json.Encoder().encode


def encode(message: Any) -> bytes:
    """Return a message as one line of JSON, with its newline."""
    return _encode(message) + b"\n"


def as_plain(message: Any) -> Any:
    """Copy a message as a bot reads it: JSON values that share nothing with the game's state."""
    return msgspec.json.decode(_encode(message))


def encoded_facts(conditions: Conditions) -> Raw:
    """The game's fixed facts, which are the same in every `start` of a division."""
    return _encoded_facts(conditions.game, conditions.players, tuple(conditions.options.items()))


@cache
def _encoded_facts(name: str, players: int, options: tuple[tuple[str, int | str], ...]) -> Raw:
    game = find_game(name)
    return Raw(_encode(game.facts(players, game.with_defaults(dict(options)))))


OMITTABLE = ("events", "view", "legal")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class BotFault(Exception):
    """An error of a bot's, which forfeits its match, as opposed to one of the harness's.

    `line` is what the bot wrote, and `stalled` says that the machine kept it waiting for a core.
    """

    def __init__(
        self, kind: FaultKind, message: str, line: bytes | None = None, stalled: bool = False
    ) -> None:
        super().__init__(message)
        self.kind, self.message, self.stalled = kind, message, stalled
        self.line = None if line is None else excerpt(line, 500)

    @classmethod
    def illegal(cls, action: Any, reason: Exception, line: bytes | None) -> "BotFault":
        """Return the fault for an action that the rules refused for that reason."""
        return cls("illegal", f"{quote(action)}: {reason}", line)


class WellFormedReply(TypedDict, Generic[ActionT]):
    """A reply as protocol.md defines it, for the JSON Schema."""

    id: int
    action: NotRequired[ActionT]
    note: NotRequired[str]
    reuse: NotRequired[bool]
    omit: NotRequired[list[Literal["events", "view", "legal"]]]


class Reply(Struct, gc=False):
    """A reply as it is read: an optional field of the wrong type is no fault."""

    id: int | float
    action: Any = None
    note: Any = None
    reuse: Any = None
    omit: Any = None

    def omitted(self) -> list[str]:
        """List the parts of messages that the bot asked not to be sent."""
        return [part for part in OMITTABLE if isinstance(self.omit, list) and part in self.omit]

    def note_text(self) -> str:
        """Return the note as text, cut to the limit."""
        text = self.note if isinstance(self.note, str) else quote(self.note)
        return text.encode(errors="replace")[: limits.NOTE_BYTES].decode(errors="ignore")


_decode = msgspec.json.Decoder(Reply).decode


def read_reply(line: bytes, expected_id: int, needs_action: bool) -> Reply:
    """Read the reply to the message with that id, or raise a `malformed` BotFault."""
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
    """Return the start of a bot's line as text, in at most `limit` characters."""
    return shorten(line[: 4 * limit + 4].decode(errors="backslashreplace").strip(), limit)
