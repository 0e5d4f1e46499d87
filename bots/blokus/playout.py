"""Plays a position on for `harness blunders`, as `strong` would in a hurry and with no search."""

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


def play_on(state: BlokusState, random: Random) -> None:
    """Play every seat's moves until the game is over."""
    stakes_by_seat = [stakes(state, seat) for seat in range(state.players)]
    while seats := state.to_act():
        own_stakes = stakes_by_seat[seats[0]]
        appraisal = Appraisal(state, weights_for(state, Strong.params))
        moves = shortlist(appraisal, own_stakes, state.board.moves(_candidates(state)), WIDTH)
        leads = [
            sum(map(mul, own_stakes, appraisal.worths_after(move))) + VARIETY * random.random()
            for move in moves
        ]
        state.apply(seats[0], moves[leads.index(max(leads))].text)


def _candidates(state: BlokusState) -> list[str]:
    color, remaining = state.color, state.remaining[state.color]
    if len(PIECES) - len(remaining) >= EARLY_PIECES:
        return state.moves(color)
    largest = [piece for piece in remaining if len(PIECES[piece]) == 5]
    fits = state.board.all_fits(largest, state.free_cells(color), state.open_corners(color))
    return fits or state.moves(color)
