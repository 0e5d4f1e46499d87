"""Plays a position on for `harness blunders`, with the evaluation of `strong` but no search."""

from operator import mul
from random import Random

from harness.sdk.blokus import PIECES, BlokusState

from .evaluation import Appraisal, stakes
from .shortlist import shortlist
from .strong import Strong
from .weights import weights_for

WIDTH = 8  # The moves that are evaluated in each position.
VARIETY = 4.0  # In points. With less noise, all playouts would follow a few lines.
# Until a color has placed this many pieces, it looks at smaller ones only if no largest one fits.
EARLY_PIECES = 7
# The rounds after which an early position is evaluated. Sooner, the evaluation overstates losses.
EVALUATED_ROUNDS = range(4, 8)


def play_to_the_end(state: BlokusState, random: Random) -> None:
    """Play the rest of the match on this state."""
    while state.to_act():
        _move(state, random)


def expected_scores(state: BlokusState, random: Random) -> list[float]:
    """Play a few rounds on this state, and return each seat's mean evaluation over the last ones.

    The move that has just been played counts as the first of the first round.
    """
    scores = [0.0] * state.players
    colors = len(state.points)
    for moves in range(2, colors * EVALUATED_ROUNDS[-1] + 1):
        if state.to_act():
            _move(state, random)
        if moves % colors == 0 and moves // colors in EVALUATED_ROUNDS:
            for seats, worth in zip(state.color_seats, _appraise(state).worths(), strict=True):
                if len(seats) == 1:  # A shared color scores for nobody.
                    scores[seats[0]] += worth / len(EVALUATED_ROUNDS)
    return scores


def _appraise(state: BlokusState) -> Appraisal:
    return Appraisal(state, weights_for(state, Strong.params))


def _move(state: BlokusState, random: Random) -> None:
    seat = state.to_act()[0]
    own_stakes = stakes(state, seat)
    appraisal = _appraise(state)
    moves = shortlist(appraisal, own_stakes, state.board.moves(_candidates(state)), WIDTH)
    leads = [
        sum(map(mul, own_stakes, appraisal.worths_after(move))) + VARIETY * random.random()
        for move in moves
    ]
    state.apply(seat, moves[leads.index(max(leads))].text)


def _candidates(state: BlokusState) -> list[str]:
    color = state.color
    remaining = state.remaining[color]
    if len(PIECES) - len(remaining) >= EARLY_PIECES:
        return state.moves(color)
    largest = [piece for piece in remaining if len(PIECES[piece]) == 5]
    fits = state.board.all_fits(largest, state.free_cells(color), state.open_corners(color))
    return fits or state.moves(color)
