"""A tree search that grows its most promising lines and averages their evaluations.

It is Monte Carlo tree search with the evaluation in place of random playouts. Each seat chooses
what is best for its own lead, which is the colors' worths weighted by its `stakes`. So the same
search serves two, three and four players.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, log, sqrt
from operator import mul
from random import Random

from harness.sdk.blokus import BlokusState, Move

from .evaluation import Appraisal, stakes
from .shortlist import shortlist
from .weights import Weights

EXPLORATION = 3.0  # In points: the bonus that a little-tried move gets during the search.
CAUTION = 3.0  # In points: the penalty that such a move gets in the final choice.
PRIOR_VISITS = 2.0  # The number of visits after which a move's own evaluation counts half.
VARIETY = 0.2  # In points: noise at the root, so that matches without an opening differ.

# Work is counted, not timed, so that play repeats. A unit is very roughly a microsecond.
WORK_TO_EXPAND = 120
WORK_TO_LIST_MOVE = 1
WORK_TO_EVALUATE_COLOR = 5
WORK_TO_VISIT = 15


class OutOfTime(Exception):
    """The clock has stopped the search before its budget was spent."""


class Node:
    """A position in the tree."""

    def __init__(self, appraisal: Appraisal) -> None:
        self.appraisal = appraisal
        self.branches: list[Branch] = []  # Best first by evaluation; empty until expanded.
        self.visits = 0
        self.total = 0.0  # Of the leads found, for the seat that moves here.


@dataclass(slots=True)
class Branch:
    """A move from a node. It has a `node` of its own once it has been tried."""

    move: Move
    shortfall: float  # How far its evaluation is below that of the best move here.
    node: Node | None = None
    visits: int = 0
    total: float = 0.0  # Of the leads found, for the seat that makes the move.

    def estimate(self) -> float:
        """Return the mean lead found, less a share of the shortfall that fades with visits."""
        return self.total / self.visits - self.shortfall / (1 + self.visits / PRIOR_VISITS)


class Search:
    """The search for one decision.

    `width` is how many moves are evaluated in each position below the root.
    """

    def __init__(
        self, state: BlokusState, weights: Weights, width: int, out_of_time: Callable[[], bool]
    ) -> None:
        self._weights = weights
        self._stakes = [stakes(state, seat) for seat in range(state.players)]
        self._root = Node(Appraisal(state, self._weights))
        self._color = state.color
        self._width = width
        self._out_of_time = out_of_time
        self._work = 0

    def best_move(self, root_width: int, budget: int, random: Random) -> Move:
        """Search `root_width` moves until `budget` units of work are done, and return the best."""
        root = self._root
        self._expand(root, root_width, lambda: VARIETY * random.random())
        try:
            while len(root.branches) > 1 and self._work < budget:
                self._visit(root, has_expanded=False)
        except OutOfTime:
            pass
        tried = [branch for branch in root.branches if branch.visits]
        if not tried:
            return root.branches[0].move
        return max(tried, key=lambda branch: branch.estimate() - CAUTION / sqrt(branch.visits)).move

    def _visit(self, node: Node, has_expanded: bool) -> list[float]:
        """Follow one line beyond the tree's edge, and return the colors' worths at its end.

        `has_expanded` says that the line has already expanded a node, and so may stop.
        """
        state = node.appraisal.state
        if self._out_of_time():
            raise OutOfTime
        self._work += WORK_TO_VISIT
        if not state.to_act():
            return node.appraisal.worths()
        if not node.branches:
            self._expand(node, self._width)
            has_expanded = True

        seat = state.seat_of(state.color)
        branch = _choose(node)
        if branch.node is None:
            after = state.copy()
            after.apply(seat, branch.move.text)
            branch.node = Node(Appraisal(after, self._weights))
        # Every line ends on a move of ours, or those that gave a rival one more would look worse.
        if has_expanded and (state.color == self._color or state.out[self._color]):
            worths = branch.node.appraisal.worths()
        else:
            worths = self._visit(branch.node, has_expanded)

        lead = sum(map(mul, self._stakes[seat], worths))
        node.visits += 1
        node.total += lead
        branch.visits += 1
        branch.total += lead
        return worths

    def _expand(self, node: Node, width: int, noise: Callable[[], float] = lambda: 0.0) -> None:
        appraisal = node.appraisal
        state = appraisal.state
        own_stakes = self._stakes[state.seat_of(state.color)]
        legal = state.board.moves(state.moves(state.color))
        moves = shortlist(appraisal, own_stakes, legal, width)
        leads = [sum(map(mul, own_stakes, appraisal.worths_after(m))) + noise() for m in moves]
        best = max(leads)
        node.branches = [Branch(move, best - lead) for move, lead in zip(moves, leads, strict=True)]
        node.branches.sort(key=lambda branch: branch.shortfall)
        self._work += (
            WORK_TO_EXPAND
            + WORK_TO_LIST_MOVE * len(legal)
            + WORK_TO_EVALUATE_COLOR * len(own_stakes) * len(moves)
        )


def _choose(node: Node) -> Branch:
    """Return the branch with the best optimistic estimate. Untried ones are taken in order."""
    chosen = node.branches[0]
    best = -inf
    if not node.visits:
        return chosen
    bonus = EXPLORATION * sqrt(log(node.visits + 1))
    for branch in node.branches:
        if not branch.visits:
            upper_bound = node.total / node.visits - branch.shortfall + bonus
            return branch if upper_bound > best else chosen
        upper_bound = branch.estimate() + bonus / sqrt(branch.visits + 1)
        if upper_bound > best:
            chosen, best = branch, upper_bound
    return chosen
