"""The rules of Blokus."""

from collections.abc import Hashable, Sequence
from typing import Self

from harness.games.blokus.board import Move, board_of
from harness.games.blokus.messages import Turn, View
from harness.games.blokus.pieces import PIECES, SINGLE_SQUARE
from harness.games.contract import Action, IllegalAction, Options, State
from harness.seeds import Stream

ALL_PLACED_BONUS = 15
SINGLE_SQUARE_LAST_BONUS = 5

# For each color, the seats that take turns to place its pieces.
_CLASSIC_SEATS = {
    2: [[0], [1], [0], [1]],
    3: [[0], [1], [2], [0, 1, 2]],
    4: [[0], [1], [2], [3]],
}
# By the number of colors, and then for each: all colors in order of play, from the next one on.
_FOLLOWING = {n: [[*range(color + 1, n), *range(color + 1)] for color in range(n)] for n in (2, 4)}


class BlokusState(State):
    """A Blokus position. Its lists are by color, and its bitboards laid out as in `Board`."""

    def __init__(self, players: int, options: Options | None = None) -> None:
        """Set up the empty board. An option that is left out has its default."""
        super().__init__()
        options = options or {}
        duo = options.get("variant") == "duo"
        self.players = players
        self.board = board_of(14 if duo else 20)
        self.start_cells = ["e10", "j5"] if duo else ["a20", "t20", "t1", "a1"]
        self.color_seats = [[0], [1]] if duo else _CLASSIC_SEATS[players]
        self._bonuses = options.get("scoring") == "advanced"

        colors = range(len(self.start_cells))
        self.color = 0
        self._following = _FOLLOWING[len(colors)]
        self.remaining = [list(PIECES) for _ in colors]
        self.points = [0 for _ in colors]
        self.out = [False for _ in colors]
        self.covered = [0 for _ in colors]
        self._empty = self.board.all_cells
        self._allowed = [self._empty for _ in colors]  # Not beside the color's own pieces.
        self._corners = [1 << self.board.cell_bits[cell] for cell in self.start_cells]
        self._to_act: tuple[int, ...] = (0,)
        # The picture in `view` is brought up to date only when somebody looks.
        self._picture = (b"." * self.board.size + b"\n") * self.board.size
        self._undrawn: list[tuple[int, Move]] = []

    @classmethod
    def from_view(cls, players: int, options: Options, view: View, color: int) -> Self:
        """The position that a view shows, with that color to move."""
        state = cls(players, options)
        state.remaining = [list(pieces) for pieces in view["remaining"]]
        state.points = list(view["points"])
        state.out = list(view["out"])
        state._picture = "".join([row + "\n" for row in view["board"]]).encode()
        for each in range(len(state.covered)):
            digits = bytes.maketrans(b".\n0123", b"00" + b"0" * each + b"1" + b"0" * (3 - each))
            if covered := int(state._picture.translate(digits)[::-1], 2):
                state.covered[each] = covered
                state._empty ^= covered
                state._allowed[each] &= ~state.board.edges(covered)
                state._corners[each] = state.board.corners(covered)
        state.color = color
        state._to_act = (state.seat_of(color),)
        return state

    def key(self) -> Hashable:
        """A value for a transposition table, equal for equal positions however they came about."""
        color = self.color if self._to_act else None
        return (self.players, self._bonuses, color, *self.covered, *self.points)

    def __str__(self) -> str:
        from harness.games.blokus.drawing import position_text  # Bots start faster without it.

        return position_text(self.view(0), self.color_seats, self.color if self._to_act else None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BlokusState) and self.key() == other.key()

    # A state changes, and bots have always been able to look one up as that very object.
    __hash__ = object.__hash__

    def copy(self) -> Self:
        """Return an independent copy, with an empty log."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.log = []
        twin.remaining = [pieces[:] for pieces in self.remaining]
        twin.points = self.points[:]
        twin.out = self.out[:]
        twin.covered = self.covered[:]
        twin._allowed = self._allowed[:]
        twin._corners = self._corners[:]
        twin._undrawn = self._undrawn[:]
        return twin

    def seat_of(self, color: int) -> int:
        """The seat that places this color's next piece."""
        seats = self.color_seats[color]
        if len(seats) == 1:
            return seats[0]
        return seats[(len(PIECES) - len(self.remaining[color])) % len(seats)]

    def free_cells(self, color: int) -> int:
        """The cells that the color may cover: empty, and not beside its own pieces."""
        return self._empty & self._allowed[color]

    def open_corners(self, color: int) -> int:
        """The free cells of which the color's next piece must cover one."""
        return self._corners[color] & self.free_cells(color)

    def moves(self, color: int) -> list[str]:
        """The moves that the color would have if it were its turn."""
        free = self.free_cells(color)
        return self.board.all_fits(self.remaining[color], free, self._corners[color] & free)

    def to_act(self) -> Sequence[int]:
        """Return the seat that places the next piece, or no seat at the end."""
        return self._to_act

    def turn(self, seat: int) -> Turn:
        """Return the color to move."""
        return {"color": self.color}

    def legal(self, seat: int) -> list[Action]:
        """List the moves of the color to move, smallest piece first."""
        return self.moves(self.color)

    def apply(self, seat: int, action: Action) -> str:
        """Place a piece and return its canonical text, or raise IllegalAction."""
        if seat not in self._to_act:
            raise IllegalAction("it is not your turn")
        return self._place(seat, self.board.move(action), "move")

    def play_opening(self, pieces: int, stream: Stream) -> None:
        """Place that many pieces of each color at random."""
        while self._to_act and len(PIECES) - len(self.remaining[self.color]) < pieces:
            self.place_opening(stream.choice(self.moves(self.color)))

    def place_opening(self, action: Action) -> None:
        """Place the next piece as part of the opening, which is no seat's decision."""
        if not self._to_act:
            raise IllegalAction("the game is over")
        self._place(self._to_act[0], self.board.move(action), "opening")

    def view(self, seat: int) -> View:
        """Return the whole position, which is the same for every seat."""
        picture = bytearray(self._picture)
        for color, move in self._undrawn:
            for bit in move.bits:
                picture[bit] = ord("0") + color
        self._picture, self._undrawn = bytes(picture), []
        return {
            "board": picture.decode().split(),
            "remaining": [pieces[:] for pieces in self.remaining],
            "points": self.points[:],
            "out": self.out[:],
        }

    def scores(self) -> list[int]:
        """Return each seat's points. A color that the seats share counts for nobody."""
        scores = [0] * self.players
        for seats, points in zip(self.color_seats, self.points, strict=True):
            if len(seats) == 1:
                scores[seats[0]] += points
        return scores

    def _place(self, seat: int, move: Move, kind: str) -> str:
        """Place a piece of the color to move, or raise IllegalAction. Returns the move's text."""
        text, piece, bits, mask, edges, corners = move
        color = self.color
        remaining, allowed = self.remaining[color], self._allowed[color]
        fits = mask & self._empty & allowed == mask and mask & self._corners[color]
        if not (fits and piece in remaining):
            raise IllegalAction(self._objection(move))
        remaining.remove(piece)
        self._empty ^= mask
        self.covered[color] |= mask
        self._allowed[color] = allowed ^ (allowed & edges)
        self._corners[color] |= corners
        self._undrawn.append((color, move))
        self.points[color] += len(bits)
        if not remaining and self._bonuses:
            self.points[color] += ALL_PLACED_BONUS
            if piece == SINGLE_SQUARE:
                self.points[color] += SINGLE_SQUARE_LAST_BONUS
        self.announce({"type": kind, "seat": seat, "color": color, "piece": piece, "move": text})
        self._next_color()
        return text

    def _objection(self, move: Move) -> str:
        """Say why a move is illegal."""
        color, mask = self.color, move.mask
        if move.piece not in self.remaining[color]:
            return f"you have already placed that piece, {move.piece}"
        if covered := self.board.cells(mask & ~self._empty):
            return f"{covered[0]} is already covered"
        if beside := self.board.cells(mask & ~self._allowed[color]):
            return f"touches your own piece along an edge at {beside[0]}"
        if self.covered[color]:
            return f"touches no piece of your color, {color}, at a corner"
        return f"the first piece of color {color} must cover {self.start_cells[color]}"

    def _next_color(self) -> None:
        out = self.out
        for color in self._following[self.color]:
            if out[color]:
                continue
            remaining, free = self.remaining[color], self._empty & self._allowed[color]
            corners = self._corners[color] & free
            if corners and (
                SINGLE_SQUARE in remaining or self.board.any_fit(remaining, free, corners)
            ):
                self.color = color
                self._to_act = (self.seat_of(color),)
                return
            out[color] = True
            self.announce({"type": "out", "color": color})
        self._to_act = ()
