"""What the harness sends. Fields are written in the order in which they are declared."""

from functools import cache
from typing import Any, Generic, Literal, TypedDict, TypeVar

from msgspec import UNSET, Raw, Struct, UnsetType, json

from harness.games import find_game
from harness.records import Conditions

VERSION = 1

FactsT = TypeVar("FactsT")
TurnT = TypeVar("TurnT")
EventT = TypeVar("EventT")
ViewT = TypeVar("ViewT")
ActionT = TypeVar("ActionT")


class Start(Struct, Generic[FactsT], tag="start"):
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


class Act(Struct, Generic[TurnT, EventT, ViewT, ActionT], tag="act"):
    id: int
    move_ms: int
    bank_ms: int
    turn: TurnT
    events: list[EventT] | UnsetType = UNSET
    view: ViewT | UnsetType = UNSET
    legal: list[ActionT] | UnsetType = UNSET


class End(Struct, Generic[EventT], tag="end", kw_only=True):
    events: list[EventT] | UnsetType = UNSET
    scores: tuple[int, ...]
    ranks: tuple[int, ...]


class ForfeitEvent(TypedDict):
    type: Literal["forfeit"]
    seat: int


def forfeit_event(seat: int) -> ForfeitEvent:
    return {"type": "forfeit", "seat": seat}


_encode = json.Encoder().encode


def encode(message: Any) -> bytes:
    return _encode(message) + b"\n"


def encoded_facts(conditions: Conditions) -> Raw:
    """The game's fixed facts, which are the same in every `start` of a division."""
    return _encoded_facts(conditions.game, conditions.players, tuple(conditions.options.items()))


@cache
def _encoded_facts(name: str, players: int, options: tuple[tuple[str, int | str], ...]) -> Raw:
    game = find_game(name)
    return Raw(_encode(game.facts(players, game.with_defaults(dict(options)))))
