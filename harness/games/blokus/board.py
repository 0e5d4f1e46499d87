"""Board geometry: cells as bits, moves as masks, and Pentobi's notation.

The cell in column c and row r, both from 0 at a1, is bit `r * stride + c`. The stride is one more
than the width: the spare column is never free, so no piece can wrap around an edge.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from harness.games.blokus.pieces import PIECES, orientations
from harness.games.contract import IllegalAction
from harness.text import quote


class Move(NamedTuple):
    text: str
    piece: str
    bits: tuple[int, ...]
    mask: int
    edges: int  # The cells that share a side with it.
    corners: int  # The cells diagonal to one of its squares.


class _Orientation(NamedTuple):
    """One way to turn a piece. It is anchored at its lowest bit, so no offset is negative."""

    offsets: tuple[int, ...]
    # It is the orientation with this index, and one square more at this offset.
    parent: int
    added: int
    texts: list[str]  # Its notation by anchor, written when first needed.


class Board:
    """The geometry of one board size, shared by all its matches."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.stride = stride = size + 1
        self.cell_names = {
            row * stride + column: f"{chr(ord('a') + column)}{row + 1}"
            for row in range(size)
            for column in range(size)
        }
        self.cell_bits = {name: bit for bit, name in self.cell_names.items()}
        self.all_cells = _mask(self.cell_names)
        self._single_bits = [1 << bit for bit in range(size * stride)]
        self._orientations: dict[str, list[_Orientation]] = {piece: [] for piece in PIECES}
        self._piece_by_outline: dict[int, str] = {}
        index_by_outline = {0: 0}
        for piece, shape in PIECES.items():
            for turned in orientations(shape):
                bits = [row * stride + column for column, row in turned]
                offsets = tuple(bit - bits[0] for bit in bits)
                outline = _mask(offsets)
                added = next(o for o in offsets[::-1] if outline ^ 1 << o in index_by_outline)
                parent = index_by_outline[outline ^ 1 << added]
                texts = [""] * len(self._single_bits)
                self._orientations[piece].append(_Orientation(offsets, parent, added, texts))
                self._piece_by_outline[outline] = piece
                index_by_outline[outline] = len(index_by_outline)
        everything = [each for turns in self._orientations.values() for each in turns]
        self._parents = [(o.parent, o.added) for o in everything if len(o.offsets) < 5]
        self._offsets = {orientation.added for orientation in everything}
        self._moves: dict[str, Move] = {}

    def edges(self, mask: int) -> int:
        """The cells that share a side with a cell of the mask."""
        return (mask << 1 | mask >> 1 | mask << self.stride | mask >> self.stride) & self.all_cells

    def corners(self, mask: int) -> int:
        """The cells diagonal to a cell of the mask."""
        beside = (mask << 1 | mask >> 1) & self.all_cells
        return (beside << self.stride | beside >> self.stride) & self.all_cells

    def cells(self, mask: int) -> list[str]:
        """The names of the mask's cells, by row, then column."""
        names = []
        while mask:
            lowest = mask & -mask
            names.append(self.cell_names[lowest.bit_length() - 1])
            mask ^= lowest
        return names

    def move(self, text: object) -> Move:
        """The placement that the text describes, legal or not."""
        if not isinstance(text, str):
            raise IllegalAction(f'a move is a string of cells such as "a19,a20", not {quote(text)}')
        return self._moves.get(text) or self._parse(text)

    def _parse(self, text: str) -> Move:
        names = [name.strip() for name in text.lower().split(",", 5)]
        if names == ["pass"]:
            raise IllegalAction("there is no pass: a color that can move must")
        if len(names) > 5:
            raise IllegalAction("no piece has more than five squares")
        for name in names:
            if name not in self.cell_bits:
                last = self.cell_names[max(self.cell_names)]
                raise IllegalAction(f"{quote(name)} is not a cell; they run from a1 to {last}")
            if names.count(name) > 1:
                raise IllegalAction(f"names {name} twice")
        bits = tuple(sorted([self.cell_bits[name] for name in names]))
        mask = _mask(bits)
        canonical = ",".join([self.cell_names[bit] for bit in bits])
        piece = self._piece_by_outline.get(mask >> bits[0])
        if piece is None:
            raise IllegalAction(f"{canonical} is no piece: its squares must join along edges")
        # Only canonical text is kept, so that no bot can grow the cache without bound.
        move = Move(canonical, piece, bits, mask, self.edges(mask), self.corners(mask))
        self._moves[canonical] = move
        return move

    def any_fit(self, pieces: Iterable[str], free: int, corners: int) -> bool:
        """Whether some piece fits on free cells while covering one of the corners."""
        for piece in pieces:
            for orientation in self._orientations[piece]:
                fits, touches = free, corners
                for offset in orientation.offsets[1:]:
                    fits &= free >> offset
                    touches |= corners >> offset
                if fits & touches:
                    return True
        return False

    def all_fits(self, pieces: Iterable[str], free: int, corners: int) -> list[str]:
        """List the placements that fit. Shifting the board tests all anchors at once."""
        free_at = {offset: free >> offset for offset in self._offsets}
        corner_at = {offset: corners >> offset for offset in self._offsets}
        # Where each smaller orientation fits and touches, for the larger ones to build on.
        fits, touches = [-1], [0]
        for parent, added in self._parents:
            fits.append(fits[parent] & free_at[added])
            touches.append(touches[parent] | corner_at[added])
        moves, single_bits = [], self._single_bits
        for piece in pieces:
            for offsets, parent, added, texts in self._orientations[piece]:
                anchors = fits[parent] & free_at[added] & (touches[parent] | corner_at[added])
                while anchors:
                    anchor = anchors.bit_length() - 1
                    anchors ^= single_bits[anchor]
                    moves.append(texts[anchor] or self._write(texts, anchor, offsets))
        return moves

    def _write(self, texts: list[str], anchor: int, offsets: tuple[int, ...]) -> str:
        texts[anchor] = ",".join([self.cell_names[anchor + offset] for offset in offsets])
        return texts[anchor]


def _mask(bits: Iterable[int]) -> int:
    return sum([1 << bit for bit in bits])


@cache
def board_of(size: int) -> Board:
    return Board(size)
