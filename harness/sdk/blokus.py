"""Blokus bots, with a forward model."""

from harness.games.blokus.board import Board, Move
from harness.games.blokus.messages import Turn, View
from harness.games.blokus.pieces import PIECES
from harness.games.blokus.state import BlokusState
from harness.games.contract import IllegalAction
from harness.sdk.bot import Bot, Decision

__all__ = [
    "PIECES",
    "BlokusBot",
    "BlokusDecision",
    "BlokusState",
    "Board",
    "IllegalAction",
    "Move",
]

BlokusDecision = Decision[Turn, View]


class BlokusBot(Bot):
    """A Blokus bot that can rebuild the position, to search from it."""

    def state(self, decision: BlokusDecision) -> BlokusState:
        """Return the position at this decision. Raises LookupError if the bot omits `view`."""
        color = decision.turn["color"]
        return BlokusState.from_view(self.players, self.options, decision.view, color)
