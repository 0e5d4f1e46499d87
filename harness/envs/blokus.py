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
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.envs.encoder import Encoder, Mask, Observation
from harness.errors import UsageError
from harness.games import Action, Event, IllegalAction, Options
from harness.games.blokus.board import board_of
from harness.games.blokus.messages import Turn
from harness.games.blokus.pieces import PIECES, orientations
from harness.games.blokus.state import BlokusState

# An action is an orientation, and the row and column of its box's first cell.
_ORIENTATIONS = [(piece, each) for piece, shape in PIECES.items() for each in orientations(shape)]
_PLANE_OF_SHAPE = {shape: plane for plane, (_, shape) in enumerate(_ORIENTATIONS)}
_PIECE_NUMBERS = {piece: number for number, piece in enumerate(PIECES)}
_FIRST_PLANES = [0, *accumulate(len(orientations(shape)) for shape in PIECES.values())]  # By piece.
_BOX = 5  # No piece is longer, or has more squares.
# [5, orientations]: where in a box the squares are. A smaller piece repeats some.
_SQUARES = np.array(
    [[r * _BOX + c for c, r in (s * _BOX)[:_BOX]] for _, s in _ORIENTATIONS]
).T.copy()


def _bits(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class _Frame:
    """The board as one color sees it. A bitboard here has the planes of all colors, end to end."""

    def __init__(self, size: int, start_cells: Sequence[str], first: int) -> None:
        colors, cells = len(start_cells), size * size
        self.size, self.cells = size, cells
        self.order = [(color - first) % colors for color in range(colors)]
        on_board = np.rot90(np.arange(cells).reshape(size, size), -first * 4 // colors).ravel()
        names = np.array([*board_of(size).cell_names.values()])[on_board]
        self.names: list[str] = names.tolist()
        self.bits = {name: 1 << cell for cell, name in enumerate(self.names)}
        # By orientation: its squares from the first cell of its box, in the order of a move's text.
        self.offsets = [
            sorted((row * size + column for column, row in shape), key=on_board.__getitem__)
            for _, shape in _ORIENTATIONS
        ]
        plane, row, column = np.indices((colors, size, size)).reshape(3, -1)
        self.all_cells, self.plane_starts = _bits(plane >= 0), _bits(row + column == 0)
        self.not_left, self.not_right = _bits(column > 0), _bits(column < size - 1)
        self.not_top, self.not_bottom = _bits(row > 0), _bits(row < size - 1)
        self.starts = _bits(names == np.roll(start_cells, -first)[:, None])
        far_squares = np.array([np.max(shape, axis=0) for _, shape in _ORIENTATIONS])
        widths, heights = far_squares.T[..., None]
        self.inside = (row[:cells] + heights < size) & (column[:cells] + widths < size)
        self.packed_inside = np.packbits(self.inside, axis=1)

    def above_or_below(self, board: int) -> int:
        return (board & self.not_bottom) << self.size | (board & self.not_top) >> self.size


_frame = cache(_Frame)


class _Position:
    """A match so far, in one frame."""

    def __init__(self, frame: _Frame, is_mine: Sequence[bool]) -> None:
        self.frame, colors = frame, len(is_mine)
        self._covered = self._occupied = 0
        self._out_at = colors * len(PIECES)
        mine = sum(is_mine[color] << place for color, place in enumerate(frame.order))
        self._rest = (1 << self._out_at) - 1 | mine << self._out_at + colors  # After the planes.
        self._in_hand = frame.packed_inside.copy()  # The placements of its unused pieces.

    def observe(self, events: Sequence[Event]) -> None:
        frame = self.frame
        for event in events:
            if "move" in event:
                squares = sum(map(frame.bits.__getitem__, event["move"].split(",")))
                if squares & self._occupied:
                    raise UsageError("an encoder takes each decision of its seat once, in order")
                place, piece = frame.order[event["color"]], _PIECE_NUMBERS[event["piece"]]
                self._occupied |= squares
                self._covered |= squares << place * frame.cells
                self._rest ^= 1 << place * len(PIECES) + piece
                if not place:
                    self._in_hand[_FIRST_PLANES[piece] : _FIRST_PLANES[piece + 1]] = 0
            elif event["type"] == "out":
                self._rest |= 1 << self._out_at + frame.order[event["color"]]

    def flags(self, count: int) -> NDArray[np.uint8]:
        """Give the observation, as a byte for each value."""
        frame, covered = self.frame, self._covered
        beside = (covered & frame.not_right) << 1 | (covered & frame.not_left) >> 1
        taken = self._occupied * frame.plane_starts | beside | frame.above_or_below(covered)
        free = frame.all_cells ^ taken
        corners = (frame.above_or_below(beside) | frame.starts) & free
        step = len(frame.order) * frame.cells
        whole = ((self._rest << step | free) << step | corners) << step | covered
        packed = np.frombuffer(whole.to_bytes(count // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=count, bitorder="little")

    def mask(self, flags: NDArray[np.uint8]) -> Mask:
        """Find the placements that lie on free cells, and cover a corner."""
        size, cells = self.frame.size, self.frame.cells
        step = len(self.frame.order) * cells
        # The mover's corners and free cells, each as seen from every square of a box.
        shifted = np.ndarray((2, _BOX, _BOX, cells), np.uint8, flags.data, step, (step, size, 1, 1))
        packed = np.packbits(shifted, axis=3).reshape(2, _BOX * _BOX, -1).take(_SQUARES, axis=1)
        legal = np.bitwise_or.reduce(packed[0])
        legal &= np.bitwise_and.reduce(packed[1])
        legal &= self._in_hand
        return np.unpackbits(legal, axis=1, count=cells).view(np.bool_).ravel()


class BlokusEncoder(Encoder):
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
        size, bits = self._frame.size, self._frame.bits
        names = self._board.move(action).text.split(",")
        squares = sorted(divmod(bits[name].bit_length() - 1, size) for name in names)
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
        self._frame, flags = position.frame, position.flags(self.size)
        mask = position.mask(flags) if turn else np.zeros(self.actions, np.bool_)
        return flags.astype(np.float32), mask
