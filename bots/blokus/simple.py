"""Blokus players that look one move ahead, each with its own taste."""

from collections.abc import Callable

from harness.sdk.blokus import BlokusBot, BlokusDecision, BlokusState, Move

Appraise = Callable[[Move], float]


class OneMoveAhead(BlokusBot):
    omit = ("events",)

    def appraiser(self, state: BlokusState) -> Appraise:
        raise NotImplementedError

    def act(self, decision: BlokusDecision) -> str:
        state = self.state(decision)
        appraise = self.appraiser(state)
        moves = map(state.board.move, decision.legal)
        return max(moves, key=lambda move: appraise(move) + self.random.random()).text


class Greedy(OneMoveAhead):
    """The largest piece, as near to the centre as it will go."""

    params = {"square_worth": 100.0, "centre_pull": 0.5}

    def appraiser(self, state: BlokusState) -> Appraise:
        stride, middle = state.board.stride, (state.board.size - 1) / 2
        square_worth: float = self.params["square_worth"]
        centre_pull: float = self.params["centre_pull"]

        def appraise(move: Move) -> float:
            distance = min(abs(b // stride - middle) + abs(b % stride - middle) for b in move.bits)
            return square_worth * len(move.bits) - centre_pull * distance

        return appraise


class Expander(OneMoveAhead):
    """Keeps as many corners of its own open as it can."""

    def appraiser(self, state: BlokusState) -> Appraise:
        free, corners = state.free_cells(state.color), state.open_corners(state.color)

        def appraise(move: Move) -> float:
            left_open = (corners | move.corners) & free & ~(move.mask | move.edges)
            return 3 * len(move.bits) + left_open.bit_count()

        return appraise


class Blocker(OneMoveAhead):
    """Heads for the corners that its opponents would play from, and covers them."""

    def appraiser(self, state: BlokusState) -> Appraise:
        theirs = 0
        for color, seats in enumerate(state.color_seats):
            if self.seat not in seats:
                theirs |= state.open_corners(color)
        # The cells that are no further from those corners than it has come already.
        nearer, ours = theirs | state.board.edges(theirs), state.open_corners(state.color)
        while nearer and not nearer & ours:
            nearer |= state.board.edges(nearer)

        def appraise(move: Move) -> float:
            covered, advance = move.mask & theirs, move.mask & nearer
            return 3 * len(move.bits) + 2 * covered.bit_count() + advance.bit_count() / 2

        return appraise
