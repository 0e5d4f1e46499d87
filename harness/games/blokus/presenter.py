"""Blokus for people: moves in words, choosing a move by sight, statistics and export."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from harness.games.blokus import sgf
from harness.games.blokus.board import Board
from harness.games.blokus.drawing import COLORS, draw_board, draw_colors, draw_pieces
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
    whole_number,
)

# The most cells that the moves listed in a description may have in all.
# A cell costs a language model up to four tokens.
_MOST_LISTED_CELLS = 180


class BlokusPresenter(Presenter):
    """Shows one match of Blokus."""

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
        """Say who placed which piece where, or which color is out."""
        if event["type"] == "out":
            return f"{COLORS[event['color']]} is out"
        if event["type"] not in ("move", "opening"):
            return super().event(event)
        who = self.names[event["seat"]] if event["type"] == "move" else "the opening"
        return f"{who} places {COLORS[event['color']]} {event['piece']} at {event['move']}"

    def position(self, views: Mapping[int, Any], events: Sequence[Event]) -> list[Line]:
        """Draw the board with the last move marked, and each color's points and pieces."""
        view: View = next(iter(views.values()))  # Every seat sees the same.
        moves = [event["move"] for event in events if "move" in event]
        board = draw_board(view, last_move=moves[-1].split(",") if moves else ())
        return board + draw_colors(view, self.names, self.facts["color_seats"])

    def follow(self, seat: int, events: Sequence[Event]) -> Iterator[View]:
        """Rebuild the views by playing the moves on an empty board."""
        state = BlokusState(len(self.names), dict(self.options))
        yield state.view(seat)
        for event in events:
            if "move" in event:
                state.apply(event["seat"], event["move"])
            yield state.view(seat)

    def scores(self, seat: int, view: View) -> list[int]:
        """Return every seat's score, since none is hidden."""
        return self._state(view).scores()

    def _state(self, view: View, color: int = 0) -> BlokusState:
        return BlokusState.from_view(len(self.names), dict(self.options), view, color)

    def overlay(self, view: View) -> dict[str, Any]:
        """Give the viewer each color's open corners."""
        state = self._state(view)
        corners = [
            "" if out else ",".join(state.board.cells(state.open_corners(color)))
            for color, out in enumerate(state.out)
        ]
        return {"corners": corners}

    def choose(self, act: Mapping[str, Any], seat: int, dialog: Dialog) -> Action:
        """Let the person type a move's cells, or name a piece and browse its placements."""
        view = act["view"]
        color = act["turn"]["color"]
        state = self._state(view, color)
        board = state.board
        plus = Span("+ ", COLORS[color], bold=True)
        corners = dict.fromkeys(board.cells(state.open_corners(color)), plus)
        by_piece = _by_piece(board, act["legal"])
        dialog.show([*draw_board(view, symbols=corners), *draw_pieces(list(by_piece), color)])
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
        """Show in turn the moves that cover `cells`. Return the chosen one, or None to go back."""
        moves = [move for move in moves if set(map(str.lower, cells)) <= set(move.split(","))]
        if not moves:
            dialog.show([f"No legal placement of that piece covers {' and '.join(cells)}."])
            return None
        index = 0
        while True:
            preview = dict.fromkeys(moves[index].split(","), Span("# ", COLORS[color], bold=True))
            dialog.show(draw_board(view, symbols=preview))
            answer = dialog.ask(
                f"Placement {index + 1} of {len(moves)}: y to play it, Enter for the next, "
                "a number to jump, b to go back"
            ).lower()
            if answer in ("y", "yes"):
                return moves[index]
            if answer in ("b", "back"):
                return None
            number = whole_number(answer)
            index = (number - 1 if number else index + 1) % len(moves)

    def rules(self) -> list[Line]:
        """Give the rules in brief, for this match's scoring and number of players."""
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
        """List the open corners, and an even sample of each piece's legal moves."""
        state = self._state(view, turn["color"])
        corners = " ".join(state.board.cells(state.open_corners(state.color)))
        by_piece = _by_piece(state.board, legal)
        lines: list[Line] = [
            f"You place {COLORS[state.color]}. The piece must cover one of these cells: {corners}",
            "An action is the cells that the piece covers, joined by commas. These are legal "
            "actions, with spaces between them. Any other legal placement will do too.",
        ]
        for piece, count in _sample_sizes(by_piece).items():
            moves = by_piece[piece]
            spread = [moves[index * len(moves) // count] for index in range(count)]
            lines.append(f"{piece} ({count} of {len(moves)}): {' '.join(spread)}")
        return lines

    def measure(self, events: Sequence[Event]) -> Measures:
        """Measure each seat's squares, how often it placed every piece, and when it was blocked."""
        squares = [0] * len(self.facts["color_seats"])
        pieces = squares[:]
        for event in events:
            if "move" in event:
                squares[event["color"]] += len(PIECES[event["piece"]])
                pieces[event["color"]] += 1
        by_seat = []
        for seat in range(len(self.names)):
            colors = [
                color for color, seats in enumerate(self.facts["color_seats"]) if seats == [seat]
            ]
            blocked = [pieces[color] for color in colors if pieces[color] < len(PIECES)]
            measures = {
                "squares_placed": sum(squares[color] for color in colors),
                "placed_all": 1 - len(blocked) / len(colors),
            }
            if blocked:
                measures["blocked_after_pieces"] = sum(blocked) / len(blocked)
            by_seat.append(measures)
        return Measures(by_seat, {})

    def review(self, events: Sequence[tuple[int, Event]]) -> Review:
        """Count the pieces that each seat placed, and list those that it was left with."""
        review = Review([], [])
        for color, (seat, *sharers) in enumerate(self.facts["color_seats"]):
            if sharers:
                continue
            share = 1 / self.facts["color_seats"].count([seat])  # A seat may have two colors.
            placed = {
                event["piece"] for _, event in events if "move" in event and event["color"] == color
            }
            row: dict[str, int | str] = {"pieces_placed": len(placed)}
            review.amounts.append(Amount(seat, "blocked", row, "share", share))
            review.amounts.extend(
                Amount(seat, "pieces_left", {"piece": piece}, "share", share)
                for piece in PIECES.keys() - placed
            )
        return review

    def export(self, format_name: str, events: Sequence[Event], result: Outcome) -> str | None:
        """Write the match as a `.blksgf` file. For any other format, return None."""
        if format_name != "blksgf":
            return None
        moves: list[tuple[int, str, str]] = []
        forfeited = {}  # By seat: the number of its stand-in's first move.
        for event in events:
            if event["type"] == "forfeit":
                forfeited[event["seat"]] = len(moves) + 1
            elif "move" in event:
                remark = ""
                if event["seat"] in forfeited:
                    remark = f"Played by a stand-in: {self.names[event['seat']]} had forfeited."
                moves.append((event["color"], event["move"], remark))
        if result.unfinished:
            outcome = "?"
            comment = "The match is unfinished."
        else:
            outcome = sgf.outcome(result.scores, result.ranks, result.faults)
            comment = self._result_comment(result)
        scoring = str(result.options.get("scoring", "basic"))
        forfeits = [(seat, result.faults[seat], move) for seat, move in forfeited.items()]
        colors = len(self.facts["color_seats"])
        return sgf.write(colors, self.names, moves, outcome, comment, scoring, forfeits)

    def _result_comment(self, result: Outcome) -> str:
        places = []
        for seat in sorted(range(len(self.names)), key=result.ranks.__getitem__):
            score = (
                f"forfeit: {result.faults[seat]}" if seat in result.faults else result.scores[seat]
            )
            places.append(f"{result.ranks[seat]}. {self.names[seat]} ({score})")
        comment = f"Result: {', '.join(places)}."
        if result.faults:
            comment += " A stand-in finished for each bot that forfeited; its points do not count."
        return comment


def _by_piece(board: Board, moves: Sequence[str]) -> dict[str, list[str]]:
    by_piece: dict[str, list[str]] = {}
    for move in board.moves(moves):
        by_piece.setdefault(move.piece, []).append(move.text)
    return by_piece


def _sample_sizes(by_piece: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Decide how many moves of each piece to list. The pieces take turns, the largest first."""
    counts = dict.fromkeys(reversed(list(by_piece)), 0)
    cells_left = _MOST_LISTED_CELLS
    for _ in range(max(map(len, by_piece.values()))):
        for piece in counts:
            if counts[piece] < len(by_piece[piece]) and len(PIECES[piece]) <= cells_left:
                counts[piece] += 1
                cells_left -= len(PIECES[piece])
    return counts
