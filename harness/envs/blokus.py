"""Blokus as arrays.

Observations and actions are both in the frame of the color to move: the board is turned until
that color starts where color 0 does, and the colors are listed from it in order of play. So what a
policy learns in one seat holds in the others.

This is a fast path, since a learner takes millions of steps. It follows the events on bitboards,
and works the mask out for all placements at once. Reading `view` and `legal` instead would make a
step several times as slow. A test holds both to what the rules say.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, cycle, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.envs.encoder import Encoder, Mask, Observation
from harness.errors import UsageError
from harness.games import Action, Event, IllegalAction, Options
from harness.games.blokus.board import board_of
from harness.games.blokus.messages import Turn
from harness.games.blokus.pieces import PIECES, Shape, orientations
from harness.games.blokus.state import BlokusState

# An action is an orientation, and the row and column of the first cell of the box around it.
_ORIENTATIONS = [
    (piece, turned) for piece, shape in PIECES.items() for turned in orientations(shape)
]
_PLANE_OF_SHAPE = {shape: plane for plane, (_, shape) in enumerate(_ORIENTATIONS)}
_PIECE_NUMBERS = {piece: number for number, piece in enumerate(PIECES)}
_FIRST_PLANES = [0, *accumulate(len(orientations(shape)) for shape in PIECES.values())]  # By piece.
_BOX = 5  # No piece is longer, or has more squares.


def _squares_in_box(shape: Shape) -> list[int]:
    """Number a shape's squares within its box. A smaller piece repeats some, to make five."""
    return [row * _BOX + column for column, row in islice(cycle(shape), _BOX)]


# [square, orientation]: where in its box each square is.
_SQUARES = np.array([_squares_in_box(shape) for _, shape in _ORIENTATIONS]).T.copy()


def _bitboard(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class _Frame:
    """The board as one color sees it. A bitboard here has the planes of all colors, end to end."""

    def __init__(self, size: int, start_cells: Sequence[str], first: int) -> None:
        colors, cells = len(start_cells), size * size
        self.size, self.cells = size, cells
        self.places = [(color - first) % colors for color in range(colors)]  # In order of play.
        quarter_turns = -first * 4 // colors
        on_board = np.rot90(np.arange(cells).reshape(size, size), quarter_turns).ravel()
        names = np.array([*board_of(size).cell_names.values()])[on_board]
        self.names: list[str] = names.tolist()
        self.cell_numbers = {name: cell for cell, name in enumerate(self.names)}
        self.bits = {name: 1 << cell for name, cell in self.cell_numbers.items()}
        # By orientation: its squares from the first cell of its box, in the order of a move's text.
        self.offsets = [
            sorted((row * size + column for column, row in shape), key=on_board.__getitem__)
            for _, shape in _ORIENTATIONS
        ]
        plane, row, column = np.indices((colors, size, size)).reshape(3, -1)
        self.all_cells = _bitboard(plane >= 0)
        self.plane_starts = _bitboard(row + column == 0)
        self.not_left = _bitboard(column > 0)
        self.not_right = _bitboard(column < size - 1)
        self.not_top = _bitboard(row > 0)
        self.not_bottom = _bitboard(row < size - 1)
        self.starts = _bitboard(names == np.roll(start_cells, -first)[:, None])
        far_squares = np.array([np.max(shape, axis=0) for _, shape in _ORIENTATIONS])
        widths, heights = far_squares.T[..., None]
        # [orientation, cell]: whether the piece lies wholly on the board.
        self.inside = (row[:cells] + heights < size) & (column[:cells] + widths < size)
        self.packed_inside = np.packbits(self.inside, axis=1)

    def above_or_below(self, board: int) -> int:
        return (board & self.not_bottom) << self.size | (board & self.not_top) >> self.size


_frame = cache(_Frame)


class _Position:
    """A match so far, in one frame."""

    def __init__(self, frame: _Frame, is_mine: Sequence[bool]) -> None:
        colors = len(is_mine)
        self.frame = frame
        self._planes_length = colors * frame.cells
        self._covered = 0  # By color.
        self._occupied = 0  # By any color.
        # The parts of an observation that follow the planes: `remaining`, `out` and `mine`.
        self._out_at = colors * len(PIECES)
        remaining = (1 << self._out_at) - 1
        mine = sum(is_mine[color] << place for color, place in enumerate(frame.places))
        self._tail = remaining | (mine << (self._out_at + colors))
        self._in_hand = frame.packed_inside.copy()  # The placements of the mover's unused pieces.

    def observe(self, events: Sequence[Event]) -> None:
        frame = self.frame
        for event in events:
            if "move" in event:
                squares = sum(map(frame.bits.__getitem__, event["move"].split(",")))
                if squares & self._occupied:
                    raise UsageError("an encoder takes each decision of its seat once, in order")
                place, piece = frame.places[event["color"]], _PIECE_NUMBERS[event["piece"]]
                self._occupied |= squares
                self._covered |= squares << (place * frame.cells)
                self._tail ^= 1 << (place * len(PIECES) + piece)
                if place == 0:
                    self._in_hand[_FIRST_PLANES[piece] : _FIRST_PLANES[piece + 1]].fill(0)
            elif event["type"] == "out":
                self._tail |= 1 << (self._out_at + frame.places[event["color"]])

    def flags(self, count: int) -> NDArray[np.uint8]:
        """Return the observation's `count` values, as a byte for each."""
        frame, covered, step = self.frame, self._covered, self._planes_length
        beside = (covered & frame.not_right) << 1 | (covered & frame.not_left) >> 1
        taken = self._occupied * frame.plane_starts | beside | frame.above_or_below(covered)
        free = frame.all_cells ^ taken
        corners = (frame.above_or_below(beside) | frame.starts) & free
        observation = ((self._tail << step | free) << step | corners) << step | covered
        packed = np.frombuffer(observation.to_bytes(count // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=count, bitorder="little")

    def mask(self, flags: NDArray[np.uint8]) -> Mask:
        """Find the placements that cover a corner and lie on free cells, from the observation."""
        size, cells, step = self.frame.size, self.frame.cells, self._planes_length
        # The mover's corners and free cells, each as seen from every square of a box.
        shape, strides = (2, _BOX, _BOX, cells), (step, size, 1, 1)
        shifted = np.ndarray(shape, np.uint8, flags.data, step, strides)
        packed = np.packbits(shifted, axis=3).reshape(2, _BOX * _BOX, -1)
        squares = packed.take(_SQUARES, axis=1)
        legal = np.bitwise_or.reduce(squares[0])  # Any square is on a corner,
        legal &= np.bitwise_and.reduce(squares[1])  # and all are on free cells.
        legal &= self._in_hand
        return np.unpackbits(legal, axis=1, count=cells).view(np.bool_).ravel()


class BlokusEncoder(Encoder):
    """Version 1 of the encoding of Blokus, which docs/environments.md describes."""

    omit = ("view", "legal")

    def __init__(self, players: int, options: Options, seat: int) -> None:
        super().__init__(players, options, seat)
        empty = BlokusState(players, options)
        size, colors = empty.board.size, len(empty.color_seats)
        is_mine = [seats == [seat] for seats in empty.color_seats]
        self._board = empty.board
        self._positions = {
            color: _Position(_frame(size, (*empty.start_cells,), color), is_mine)
            for color, seats in enumerate(empty.color_seats)
            if seat in seats
        }
        self._frame = self._positions[seat].frame  # A seat's first color has the seat's number.
        self.actions = len(_ORIENTATIONS) * size * size
        self.layout = {
            **dict.fromkeys(["covered", "corners", "free"], (colors, size, size)),
            "remaining": (colors, len(PIECES)),
            **dict.fromkeys(["out", "mine"], (colors,)),
        }

    def index(self, action: Action) -> int:
        """Return the index of a move. Raises IllegalAction if the text is no piece."""
        size, cell_numbers = self._frame.size, self._frame.cell_numbers
        names = self._board.move(action).text.split(",")
        squares = sorted(divmod(cell_numbers[name], size) for name in names)
        top, left = map(min, zip(*squares, strict=True))
        plane = _PLANE_OF_SHAPE[tuple((column - left, row - top) for row, column in squares)]
        return int((plane * size + top) * size + left)

    def _action(self, index: int) -> Action:
        frame = self._frame
        plane, cell = divmod(index, frame.cells)
        if not frame.inside[plane, cell]:
            piece, _ = _ORIENTATIONS[plane]
            raise IllegalAction(f"action {index} lays {piece} over the edge of the board")
        return ",".join([frame.names[cell + offset] for offset in frame.offsets[plane]])

    def _encode(self, decision: Any) -> tuple[Observation, Mask]:
        turn: Turn | None = decision.turn
        for position in self._positions.values():
            position.observe(decision.events)
        position = self._positions[turn["color"] if turn else self._seat]
        self._frame = position.frame
        flags = position.flags(self.size)
        mask = position.mask(flags) if turn else np.zeros(self.actions, np.bool_)
        return flags.astype(np.float32), mask
