"""Blokus bots that look one move ahead, each by its own rule."""

from collections.abc import Callable
from functools import cache, lru_cache
from operator import add

from harness.sdk.blokus import BlokusBot, BlokusDecision, BlokusState, Board


class OneMoveAhead(BlokusBot):
    """Plays the move that its subclass's `appraise` likes best."""

    omit = ("events",)

    def appraise(self, state: BlokusState, legal: list[str]) -> list[float]:
        """Give each move a worth. A difference of less than 1 may be outweighed by chance."""
        raise NotImplementedError

    def act(self, decision: BlokusDecision) -> str:
        """Add noise from 0 to 1 to each move's worth, and play the best."""
        legal: list[str] = decision.legal
        noise = iter(self.random.random, None)  # Endless, and faster than a comprehension.
        worths = list(map(add, self.appraise(self.state(decision), legal), noise))
        return legal[worths.index(max(worths))]


class Greedy(OneMoveAhead):
    """Plays the largest piece, as near to the center as it will go."""

    params = {"square_worth": 100.0, "centre_pull": 0.5}

    def appraise(self, state: BlokusState, legal: list[str]) -> list[float]:
        """Value a move by its squares, less its distance from the center."""
        worth = _greedy_worth(state.board, self.params["square_worth"], self.params["centre_pull"])
        return list(map(worth, legal))


@lru_cache(maxsize=4)
def _greedy_worth(board: Board, square_worth: float, center_pull: float) -> Callable[[str], float]:
    """Make a function that values a move. It caches, since the position does not matter."""
    middle = (board.size - 1) / 2
    cells = (divmod(bit, board.stride) for bit in range(board.size * board.stride))
    distances = [abs(row - middle) + abs(column - middle) for row, column in cells]

    @cache
    def worth(text: str) -> float:
        bits = board.move(text).bits
        return square_worth * len(bits) - center_pull * min(map(distances.__getitem__, bits))

    return worth


class Expander(OneMoveAhead):
    """Keeps as many corners of its own open as it can."""

    def appraise(self, state: BlokusState, legal: list[str]) -> list[float]:
        """Value a move by its squares, and by the open corners that the color then has."""
        free = state.free_cells(state.color)
        ours = state.open_corners(state.color)
        return [
            3 * len(bits) + ((ours | corners) & (free ^ (free & (mask | edges)))).bit_count()
            for _, _, bits, mask, edges, corners in state.board.moves(legal)
        ]


class Blocker(OneMoveAhead):
    """Heads for the corners that its opponents would play from, and covers them."""

    def appraise(self, state: BlokusState, legal: list[str]) -> list[float]:
        """Value a move by its squares, the rivals' corners that it covers, and its approach."""
        theirs = 0
        for color, seats in enumerate(state.color_seats):
            if self.seat not in seats:
                theirs |= state.open_corners(color)
        ours = state.open_corners(state.color)
        # The cells that are no further from the rivals' corners than our nearest corner is.
        nearer = theirs | state.board.edges(theirs)
        while nearer and not nearer & ours:
            nearer |= state.board.edges(nearer)
        return [
            3 * len(bits) + 2 * (mask & theirs).bit_count() + (mask & nearer).bit_count() / 2
            for _, _, bits, mask, _, _ in state.board.moves(legal)
        ]
