"""Blokus players that look one move ahead, each with its own taste."""

from collections.abc import Callable
from functools import cache, lru_cache
from operator import add

from harness.sdk.blokus import BlokusBot, BlokusDecision, BlokusState, Board


class OneMoveAhead(BlokusBot):
    omit = ("events",)

    def appraise(self, state: BlokusState, legal: list[str]) -> list[float]:
        """Give each move a worth. A difference of less than 1 may be outweighed by chance."""
        raise NotImplementedError

    def act(self, decision: BlokusDecision) -> str:
        legal: list[str] = decision.legal
        noise = iter(self.random.random, None)
        worths = list(map(add, self.appraise(self.state(decision), legal), noise))
        return legal[worths.index(max(worths))]


class Greedy(OneMoveAhead):
    """The largest piece, as near to the centre as it will go."""

    params = {"square_worth": 100.0, "centre_pull": 0.5}

    def appraise(self, state: BlokusState, legal: list[str]) -> list[float]:
        worth = _greedy_worth(state.board, self.params["square_worth"], self.params["centre_pull"])
        return list(map(worth, legal))


@lru_cache(maxsize=4)
def _greedy_worth(board: Board, square_worth: float, centre_pull: float) -> Callable[[str], float]:
    """A move's worth does not depend on the position, so each is worked out once."""
    middle = (board.size - 1) / 2
    cells = (divmod(bit, board.stride) for bit in range(board.size * board.stride))
    distances = [abs(row - middle) + abs(column - middle) for row, column in cells]

    @cache
    def worth(text: str) -> float:
        bits = board.move(text).bits
        return square_worth * len(bits) - centre_pull * min(map(distances.__getitem__, bits))

    return worth


class Expander(OneMoveAhead):
    """Keeps as many corners of its own open as it can."""

    def appraise(self, state: BlokusState, legal: list[str]) -> list[float]:
        free, ours = state.free_cells(state.color), state.open_corners(state.color)
        return [
            3 * len(bits) + ((ours | corners) & (free ^ (free & (mask | edges)))).bit_count()
            for _, _, bits, mask, edges, corners in state.board.moves(legal)
        ]


class Blocker(OneMoveAhead):
    """Heads for the corners that its opponents would play from, and covers them."""

    def appraise(self, state: BlokusState, legal: list[str]) -> list[float]:
        theirs = 0
        for color, seats in enumerate(state.color_seats):
            if self.seat not in seats:
                theirs |= state.open_corners(color)
        # The cells that are no further from those corners than it has come already.
        nearer, ours = theirs | state.board.edges(theirs), state.open_corners(state.color)
        while nearer and not nearer & ours:
            nearer |= state.board.edges(nearer)
        return [
            3 * len(bits) + 2 * (mask & theirs).bit_count() + (mask & nearer).bit_count() / 2
            for _, _, bits, mask, _, _ in state.board.moves(legal)
        ]
