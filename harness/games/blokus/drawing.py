"""Draws the Blokus board and pieces as lines of text."""

from collections.abc import Collection, Mapping, Sequence

from harness.games.blokus.messages import View
from harness.games.blokus.pieces import PIECES
from harness.games.presenter import Line, Span, plain_text

COLORS = ("blue", "yellow", "red", "green")
_PIECES_IN_A_ROW = 7


def draw_board(
    view: View, last_move: Collection[str] = (), symbols: Mapping[str, Span] | None = None
) -> list[Line]:
    """Draw the board. A covered cell shows its color's initial, so it reads without color too.

    The cells of `last_move` get capitals, and `symbols` gives what to show on certain empty cells.
    """
    symbols = symbols or {}
    letters = [chr(ord("a") + column) for column in range(len(view["board"]))]
    heading = "   " + " ".join(letters)
    lines: list[Line] = [heading]
    for number, row in reversed(list(enumerate(view["board"], 1))):
        spans = [Span(f"{number:2} ")]
        for letter, mark in zip(letters, row, strict=True):
            cell = f"{letter}{number}"
            if mark == ".":
                spans.append(symbols.get(cell, Span(". ")))
            else:
                color = COLORS[int(mark)]
                initial = color[0].upper() if cell in last_move else color[0]
                spans.append(Span(f"{initial} ", color, bold=cell in last_move))
        lines.append([*spans, Span(str(number))])
    return [*lines, heading]


def draw_colors(view: View, names: Sequence[str], color_seats: list[list[int]]) -> list[Line]:
    """List each color's player, points and unplaced pieces. `names` are by seat."""
    lines: list[Line] = []
    for color, seats in enumerate(color_seats):
        player = names[seats[0]] if len(seats) == 1 else "shared"
        out = ", out" if view["out"][color] else ""
        unplaced = " ".join(view["remaining"][color]) or "all placed"
        label = Span(f"{COLORS[color]} ({player})", COLORS[color], bold=True)
        lines += [[label, Span(f": {view['points'][color]} points{out}")], f"  {unplaced}"]
    return lines


def draw_pieces(pieces: list[str], color: int) -> list[Line]:
    """Draw these pieces side by side, each under its name."""
    lines: list[Line] = []
    for first in range(0, len(pieces), _PIECES_IN_A_ROW):
        shown = pieces[first : first + _PIECES_IN_A_ROW]
        lines.append("".join(f"{piece:11}" for piece in shown))
        height = 1 + max(row for piece in shown for _, row in PIECES[piece])
        for row in range(height):
            marks = (
                "".join("# " if (column, row) in PIECES[piece] else "  " for column in range(5))
                for piece in shown
            )
            lines.append([Span(" ".join(marks).rstrip(), COLORS[color])])
    return lines


def position_text(view: View, color_seats: list[list[int]], to_move: int | None) -> str:
    """Draw a position for `print`. `to_move` is a color, or None once the match is over."""
    names = [f"seat {seat}" for seat in range(len(color_seats))]
    status = "The match is over" if to_move is None else f"{COLORS[to_move]} is to move"
    return plain_text([*draw_board(view), *draw_colors(view, names, color_seats), status])
