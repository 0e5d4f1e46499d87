"""The parts of protocol messages that are particular to Blokus."""

from typing import Literal, TypedDict


class Facts(TypedDict):
    size: int
    start_cells: list[str]
    color_seats: list[list[int]]
    pieces: dict[str, list[list[int]]]


class Turn(TypedDict):
    color: int


class View(TypedDict):
    board: list[str]
    remaining: list[list[str]]
    points: list[int]
    out: list[bool]


class MoveEvent(TypedDict):
    type: Literal["move", "opening"]
    seat: int
    color: int
    piece: str
    move: str


class OutEvent(TypedDict):
    type: Literal["out"]
    color: int


TYPES = {"facts": Facts, "turn": Turn, "view": View, "event": MoveEvent | OutEvent, "action": str}
