"""The strongest Blokus house bot. This file sets how much it searches, and when it must stop."""

from harness.sdk.blokus import BlokusBot, BlokusDecision, BlokusState

from .search import Search
from .weights import weights_for

# The budget for a decision. With none, the bot plays the move that evaluates best.
WORK_BY_EFFORT = {
    1: 0,
    2: 5_000,
    3: 10_000,
    4: 18_000,
    5: 32_000,
    6: 64_000,
    7: 128_000,
    8: 256_000,
    9: 512_000,
}
DEFAULT_EFFORT = 5
LEAST_RESERVE_MS = 30  # For the last step of the search, a garbage collection and the reply.


class Strong(BlokusBot):
    """Plays by tree search. Raises ValueError unless `effort` is from 1 to 9."""

    omit = ("events", "legal")
    params = {"room": 1.0, "urgency": 1.0}

    def __init__(self, effort: int = DEFAULT_EFFORT) -> None:
        if effort not in WORK_BY_EFFORT:
            raise ValueError(f"effort runs from 1 to {max(WORK_BY_EFFORT)}, not {effort!r}")
        self.effort = effort

    def start(self) -> None:
        """Build the board's tables now, on the start-up clock."""
        BlokusState(self.players, self.options)

    def act(self, decision: BlokusDecision) -> str:
        """Search until the effort's budget is spent, or the time is nearly up."""
        # A slow machine may draw on the bank, to play as a fast one would, but never empties it.
        loan_ms = decision.bank_ms / 2
        reserve_ms = max(LEAST_RESERVE_MS, (decision.move_ms + loan_ms) / 4)
        state = self.state(decision)
        search = Search(
            state,
            weights_for(state, self.params),
            width=6 + 2 * self.effort,
            out_of_time=lambda: decision.ms_left() + loan_ms < reserve_ms,
        )
        move = search.best_move(
            root_width=40 + 10 * self.effort,
            budget=WORK_BY_EFFORT[self.effort],
            random=self.random,
        )
        return move.text
