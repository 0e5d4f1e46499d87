"""Blokus for people: the board in text, choosing a move by sight, and statistics."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from harness.games.blokus import sgf
from harness.games.blokus.board import Board
from harness.games.blokus.messages import Turn, View
from harness.games.blokus.pieces import PIECES
from harness.games.blokus.state import ALL_PLACED_BONUS, SINGLE_SQUARE_LAST_BONUS, BlokusState
from harness.games.contract import Action, Event, IllegalAction
from harness.games.presenter import (
    Amount,
    Dialog,
    Line,
    Measures,
    Outcome,
    Presenter,
    Review,
    Span,
    plain_text,
    whole_number,
)

COLORS = ("blue", "yellow", "red", "green")
_PIECES_IN_A_ROW = 7
# Of the moves in a description. A cell costs a language model up to four tokens.
_MOST_LISTED_CELLS = 180


class BlokusPresenter(Presenter):
    review_titles: ClassVar[Mapping[str, str]] = {
        "blocked": "how many pieces it had placed when it was blocked, or 21 if it never was",
        "pieces_left": "how often it is left with each piece",
    }

    marks: ClassVar[Mapping[str, str]] = {"out": "major"}
    typing_help = (
        "e10,e11,f11  plays the piece that covers those cells, and e10 alone the single square",
        "L5 e10       shows each way for that piece to cover the cell; a name like L5 is a piece",
    )

    def event(self, event: Event) -> str:
        if event["type"] == "out":
            return f"{COLORS[event['color']]} is out"
        if event["type"] not in ("move", "opening"):
            return super().event(event)
        who = self.names[event["seat"]] if event["type"] == "move" else "the opening"
        return f"{who} places {COLORS[event['color']]} {event['piece']} at {event['move']}"

    def position(self, views: Mapping[int, Any], events: Sequence[Event]) -> list[Line]:
        view: View = next(iter(views.values()))
        moves = [event["move"] for event in events if "move" in event]
        lines = self._board(view, marked=moves[-1].split(",") if moves else ())
        for color, seats in enumerate(self.facts["color_seats"]):
            who = self.names[seats[0]] if len(seats) == 1 else "shared"
            out = ", out" if view["out"][color] else ""
            left = " ".join(view["remaining"][color]) or "all placed"
            label = Span(f"{COLORS[color]} ({who})", COLORS[color], bold=True)
            lines += [[label, Span(f": {view['points'][color]} points{out}")], f"  {left}"]
        return lines

    def follow(self, seat: int, events: Sequence[Event]) -> Iterator[View]:
        state = BlokusState(len(self.names), dict(self.options))
        yield state.view(seat)
        for event in events:
            if "move" in event:
                state.apply(event["seat"], event["move"])
            yield state.view(seat)

    def scores(self, seat: int, view: View) -> list[int]:
        return self._state(view).scores()

    def _state(self, view: View, color: int = 0) -> BlokusState:
        return BlokusState.from_view(len(self.names), dict(self.options), view, color)

    def overlay(self, view: View) -> dict[str, Any]:
        state = self._state(view)
        corners = [
            "" if out else ",".join(state.board.cells(state.open_corners(color)))
            for color, out in enumerate(state.out)
        ]
        return {"corners": corners}

    def _board(
        self, view: View, marked: Collection[str] = (), extra: Mapping[str, Span] | None = None
    ) -> list[Line]:
        """Each color has its own letter, so that the board reads without color too."""
        letters = [chr(ord("a") + column) for column in range(self.facts["size"])]
        lines: list[Line] = ["   " + " ".join(letters)]
        for number, row in reversed(list(enumerate(view["board"], 1))):
            spans = [Span(f"{number:2} ")]
            for letter, mark in zip(letters, row, strict=True):
                cell = f"{letter}{number}"
                if mark == ".":
                    spans.append((extra or {}).get(cell, Span(". ")))
                else:
                    color, is_last = COLORS[int(mark)], cell in marked
                    initial = color[0].upper() if is_last else color[0]
                    spans.append(Span(f"{initial} ", color, is_last))
            lines.append([*spans, Span(str(number))])
        return [*lines, lines[0]]

    def choose(self, act: Mapping[str, Any], seat: int, dialog: Dialog) -> Action:
        view, color = act["view"], act["turn"]["color"]
        state = self._state(view, color)
        board = state.board
        corners = {
            c: Span("+ ", COLORS[color], True) for c in board.cells(state.open_corners(color))
        }
        by_piece = _by_piece(board, act["legal"])
        dialog.show([*self._board(view, extra=corners), *_draw_pieces(list(by_piece), color)])
        dialog.show([f"You are {COLORS[color]}; + marks your open corners."])
        while True:
            answer = dialog.ask("A move's cells, or a piece and cells to cover (L5 c18), or help")
            piece, *cells = answer.replace(",", " ").split() or [""]
            # Some pieces are named as cells are. A comma after the first word makes it a cell.
            if piece.upper() in by_piece and not answer.startswith(f"{piece},"):
                chosen = self._browse(view, color, by_piece[piece.upper()], cells, dialog)
                if chosen:
                    return chosen
            elif piece.lower() in board.cell_bits:
                try:
                    return state.copy().apply(seat, ",".join([piece, *cells]))
                except IllegalAction as reason:
                    dialog.show([f"Illegal: {reason}."])
            else:
                dialog.show([f"The pieces that fit are {' '.join(by_piece)}."])

    def _browse(
        self, view: View, color: int, moves: list[str], cells: list[str], dialog: Dialog
    ) -> str | None:
        """Show each placement on the board in turn."""
        moves = [move for move in moves if set(map(str.lower, cells)) <= set(move.split(","))]
        if not moves:
            dialog.show([f"No legal placement of that piece covers {' and '.join(cells)}."])
            return None
        index = 0
        while True:
            preview = dict.fromkeys(moves[index].split(","), Span("# ", COLORS[color], True))
            dialog.show(self._board(view, extra=preview))
            answer = dialog.ask(
                f"Placement {index + 1} of {len(moves)}: y to play it, Enter for the next, "
                "a number to jump, b to go back"
            ).lower()
            if answer in ("y", "yes"):
                return moves[index]
            if answer in ("b", "back"):
                return None
            index = ((whole_number(answer) or index + 2) - 1) % len(moves)

    def rules(self) -> list[Line]:
        lines: list[Line] = [
            "This is Blokus. The colors take turns to place one of their pieces on empty cells, "
            "turned or flipped at will. A piece's name ends in its number of squares.",
            "A color's first piece covers its start cell. Each later piece touches a piece of its "
            "color at a corner, and none along an edge. It may touch other colors in any way.",
            "A color that can move must, and one that cannot is out. Each square placed is a "
            "point, and the player with the most points wins.",
        ]
        if self.options.get("scoring") == "advanced":
            lines.append(
                f"Placing every piece earns {ALL_PLACED_BONUS} more, and another "
                f"{SINGLE_SQUARE_LAST_BONUS} if I1 comes last."
            )
        color_seats = self.facts["color_seats"]
        if len(color_seats[-1]) > 1:
            lines.append("The players take turns at green, which scores for nobody.")
        elif len(color_seats) > len(self.names):
            lines.append("Each player has two colors, and adds up their points.")
        legend = (
            "Below, a covered cell has its color's initial. Each color's unplaced pieces follow."
        )
        return [*lines, legend]

    def choices(self, turn: Turn, view: View, legal: Sequence[Action]) -> list[Line]:
        state = self._state(view, turn["color"])
        corners = " ".join(state.board.cells(state.open_corners(state.color)))
        by_piece = _by_piece(state.board, legal)
        lines: list[Line] = [
            f"You place {COLORS[state.color]}. The piece must cover one of these cells: {corners}",
            "An action is the cells that the piece covers, joined by commas. These are legal "
            "actions, with spaces between them. Any other legal placement will do too.",
        ]
        for piece, count in _shares_of_the_list(by_piece).items():
            moves = by_piece[piece]
            spread = [moves[index * len(moves) // count] for index in range(count)]
            lines.append(f"{piece} ({count} of {len(moves)}): {' '.join(spread)}")
        return lines

    def measure(self, events: Sequence[Event]) -> Measures:
        squares = [0] * len(self.facts["color_seats"])
        pieces = squares[:]
        for event in events:
            if "move" in event:
                squares[event["color"]] += len(PIECES[event["piece"]])
                pieces[event["color"]] += 1
        by_seat = []
        for seat in range(len(self.names)):
            own = [c for c, seats in enumerate(self.facts["color_seats"]) if seats == [seat]]
            blocked = [pieces[color] for color in own if pieces[color] < len(PIECES)]
            measures = {
                "squares_placed": sum(squares[color] for color in own),
                "placed_all": 1 - len(blocked) / len(own),
            }
            if blocked:
                measures["blocked_after_pieces"] = sum(blocked) / len(blocked)
            by_seat.append(measures)
        return Measures(by_seat, {})

    def review(self, events: Sequence[tuple[int, Event]]) -> Review:
        review = Review([], [])
        for color, (seat, *sharers) in enumerate(self.facts["color_seats"]):
            if sharers:
                continue
            share = 1 / self.facts["color_seats"].count([seat])  # A seat may have two colors.
            placed = {e["piece"] for _, e in events if "move" in e and e["color"] == color}
            row: dict[str, int | str] = {"pieces_placed": len(placed)}
            review.amounts.append(Amount(seat, "blocked", row, "share", share))
            review.amounts.extend(
                Amount(seat, "pieces_left", {"piece": piece}, "share", share)
                for piece in PIECES.keys() - placed
            )
        return review

    def export(self, format_name: str, events: Sequence[Event], result: Outcome) -> str | None:
        if format_name != "blksgf":
            return None
        kinds = result.faults
        moves: list[tuple[int, str, str]] = []
        forfeited = {}
        for event in events:
            if event["type"] == "forfeit":
                forfeited[event["seat"]] = len(moves) + 1
            elif "move" in event:
                name = self.names[event["seat"]]
                comment = f"Played by a stand-in: {name} had forfeited."
                moves.append(
                    (event["color"], event["move"], comment * (event["seat"] in forfeited))
                )
        finish = [
            f"{result.ranks[seat]}. {self.names[seat]} "
            + (f"(forfeit: {kinds[seat]})" if seat in kinds else f"({result.scores[seat]})")
            for seat in sorted(range(len(self.names)), key=result.ranks.__getitem__)
        ]
        comment = f"Result: {', '.join(finish)}."
        if kinds:
            comment += " A stand-in finished for each bot that forfeited; its points do not count."
        outcome = sgf.outcome(result.scores, result.ranks, kinds)
        if result.unfinished:
            outcome, comment = "?", "The match is unfinished."
        scoring = str(result.options.get("scoring", "basic"))
        forfeits = [(seat, kinds[seat], move) for seat, move in forfeited.items()]
        colors = len(self.facts["color_seats"])
        return sgf.write(colors, self.names, moves, outcome, comment, scoring, forfeits)


def state_text(state: BlokusState) -> str:
    """Draw a position for `print`."""
    facts = {"size": state.board.size, "color_seats": state.color_seats}
    presenter = BlokusPresenter(facts, [f"seat {seat}" for seat in range(state.players)])
    status = f"{COLORS[state.color]} is to move" if state.to_act() else "The match is over"
    return plain_text([*presenter.position({0: state.view(0)}, ()), status])


def _by_piece(board: Board, moves: Sequence[str]) -> dict[str, list[str]]:
    by_piece: dict[str, list[str]] = {}
    for move in board.moves(moves):
        by_piece.setdefault(move.piece, []).append(move.text)
    return by_piece


def _shares_of_the_list(by_piece: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Decide how many moves of each piece to list. The pieces take turns, the largest first."""
    counts = dict.fromkeys(reversed(list(by_piece)), 0)
    cells_left = _MOST_LISTED_CELLS
    for _ in range(max(map(len, by_piece.values()))):
        for piece in counts:
            if counts[piece] < len(by_piece[piece]) and len(PIECES[piece]) <= cells_left:
                counts[piece] += 1
                cells_left -= len(PIECES[piece])
    return counts


def _draw_pieces(pieces: list[str], color: int) -> list[Line]:
    lines: list[Line] = []
    for first in range(0, len(pieces), _PIECES_IN_A_ROW):
        shown = pieces[first : first + _PIECES_IN_A_ROW]
        lines.append("".join(f"{piece:11}" for piece in shown))
        for row in range(1 + max(row for piece in shown for _, row in PIECES[piece])):
            marks = (
                "".join("# " if (column, row) in PIECES[piece] else "  " for column in range(5))
                for piece in shown
            )
            lines.append([Span(" ".join(marks).rstrip(), COLORS[color])])
    return lines
