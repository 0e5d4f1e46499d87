"""The parts of protocol messages that are particular to Blokus.

`harness schema` prints each class's docstring as its description.
"""

from typing import Literal, TypedDict


class Facts(TypedDict):
    """What a bot is told when a match starts. `start_cells` and `color_seats` are by color."""

    size: int
    start_cells: list[str]
    color_seats: list[list[int]]
    pieces: dict[str, list[list[int]]]


class Turn(TypedDict):
    """The color whose piece the seat must place."""

    color: int


class View(TypedDict):
    """The whole position. `board` has the rows from row 1 up, and the other lists are by color."""

    board: list[str]
    remaining: list[list[str]]
    points: list[int]
    out: list[bool]


class MoveEvent(TypedDict):
    """A piece was placed, by a seat's decision or as part of the opening."""

    type: Literal["move", "opening"]
    seat: int
    color: int
    piece: str
    move: str


class OutEvent(TypedDict):
    """A color has no legal move left, and takes no more turns."""

    type: Literal["out"]
    color: int


TYPES = {"facts": Facts, "turn": Turn, "view": View, "event": MoveEvent | OutEvent, "action": str}
