"""Blokus for `harness blunders`. The strongest house bot plays on, without its search."""

from collections.abc import Sequence
from importlib import import_module
from random import Random

from harness.games.analyst import Analyst
from harness.games.blokus.board import board_of
from harness.games.blokus.pieces import PIECES
from harness.games.blokus.state import BlokusState
from harness.games.contract import Action, Game, Options, State
from harness.seeds import Stream

# The pieces that a color has placed when each phase ends.
_OPENING_PIECES = 6
_MIDDLE_GAME_PIECES = 12
# Until a color has placed this many pieces, the end is so far off that it adds mostly noise.
EVALUATED_PIECES = 9


class BlokusAnalyst(Analyst):
    """Values Blokus moves with the playouts of `bots/blokus/playout.py`."""

    playouts = 2400

    def __init__(self, game: Game, players: int, options: Options) -> None:
        super().__init__(game, players, options)
        is_duo = options["variant"] == "duo"
        self._board = board_of(14 if is_duo else 20)
        if not is_duo:
            # A seat with two colors has twice the early decisions, whose playouts take longest.
            self.playouts = 1000 if players == 2 else 1400

    def play_out(self, state: State, seat: int, action: Action, stream: Stream) -> Sequence[float]:
        """Play to the end, or from an early position, play a few rounds and estimate the scores."""
        playout = import_module("harness.bots.blokus.playout")
        random = Random(stream.below(2**53))
        is_early = _placed(state) < EVALUATED_PIECES
        state.apply(seat, action)
        if is_early:
            return list(playout.expected_scores(state, random))
        playout.play_to_the_end(state, random)
        return state.scores()

    def phase(self, state: State, seat: int) -> str:
        """Name the opening, middle game or endgame, by the pieces that the color has placed."""
        placed = _placed(state)
        if placed < _OPENING_PIECES:
            return "opening"
        return "middle game" if placed < _MIDDLE_GAME_PIECES else "endgame"

    def kind(self, state: State, played: Action, better: Action) -> str:
        """Say whether the piece's size, its shape or its place was wrong."""
        move = self._board.move(played)
        better_move = self._board.move(better)
        if len(move.bits) < len(better_move.bits):
            return "piece too small"
        if len(move.bits) > len(better_move.bits):
            return "piece too large"
        overlaps = move.mask & better_move.mask
        return "wrong piece for the spot" if overlaps else "wrong part of the board"

    def describe(self, action: Action) -> str:
        """Name a move's piece and cells."""
        move = self._board.move(action)
        return f"{move.piece} at {move.text}"


def _placed(state: State) -> int:
    """Count the pieces that the color to move has placed."""
    assert isinstance(state, BlokusState)
    return len(PIECES) - len(state.remaining[state.color])
