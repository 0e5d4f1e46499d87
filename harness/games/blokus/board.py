"""Board geometry: cells as bits, moves as masks, and Pentobi's notation.

The cell in column c and row r, both from 0 at a1, is bit `r * stride + c`. The stride is one more
than the width: the spare column is never free, so no piece can wrap around an edge.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from harness.games.blokus.pieces import PIECES, orientations
from harness.games.contract import IllegalAction
from harness.text import quote


class Move(NamedTuple):
    """A placement of a piece, with its cells as bit numbers and as a mask."""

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


class _Moves(dict[str, Move]):
    """The moves by their text. Each is worked out when it is first looked up."""

    def __init__(self, parse: Callable[[str], Move]) -> None:
        self._parse = parse

    def __missing__(self, text: str) -> Move:
        move = self._parse(text)
        self[move.text] = move  # Only canonical text, so that no bot can grow this without bound.
        return move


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
        # By an orientation's offsets: its piece, and its mask, edges and corners if it were
        # anchored at b2.
        self._outlines: dict[tuple[int, ...], tuple[str, int, int, int]] = {}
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
                placed = outline << stride + 1
                beside = placed << 1 | placed >> 1
                edges = beside | placed << stride | placed >> stride
                self._outlines[offsets] = piece, placed, edges, beside << stride | beside >> stride
                index_by_outline[outline] = len(index_by_outline)
        everything = [each for turns in self._orientations.values() for each in turns]
        self._parents = [(o.parent, o.added) for o in everything if len(o.offsets) < 5]
        self._offsets = {orientation.added for orientation in everything}
        self._moves = _Moves(self._parse)

    def __reduce__(self) -> tuple[Callable[[int], "Board"], tuple[int]]:
        """A copied or pickled state shares the board, and leaves out its megabytes of moves."""
        return board_of, (self.size,)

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
        """Return the placement that the text describes, legal or not, or raise IllegalAction."""
        if not isinstance(text, str):
            raise IllegalAction(f'a move is a string of cells such as "a19,a20", not {quote(text)}')
        return self._moves[text]

    def moves(self, texts: Iterable[str]) -> list[Move]:
        """The placements that these texts describe. For a whole `legal`, it is quicker."""
        return list(map(self._moves.__getitem__, texts))

    def _parse(self, text: str) -> Move:
        if move := self._parse_canonical(text):
            return move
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
        canonical = ",".join(sorted(names, key=self.cell_bits.__getitem__))
        if move := self._parse_canonical(canonical):
            return move
        raise IllegalAction(f"{canonical} is no piece: its squares must join along edges")

    def _parse_canonical(self, text: str) -> Move | None:
        """Read a piece that is written as `legal` writes it, or return None."""
        try:
            bits = tuple(map(self.cell_bits.__getitem__, text.split(",", 5)))
            anchor = bits[0]
            piece, mask, edges, corners = self._outlines[tuple([bit - anchor for bit in bits])]
        except KeyError:
            return None
        b2, cells = self.stride + 1, self.all_cells
        edges, corners = edges << anchor >> b2 & cells, corners << anchor >> b2 & cells
        return Move(text, piece, bits, mask << anchor >> b2, edges, corners)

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
    """Return the one `Board` of that size."""
    return Board(size)
