"""What a viewer draws that follows from the rules, and is in no seat's view."""

from functools import singledispatch
from typing import Any

from harness.games import State
from harness.games.blokus.state import BlokusState


@singledispatch
def overlay(state: State) -> dict[str, Any]:
    """A game needs none: its viewer gets every view, event and score anyway."""
    return {}


@overlay.register
def _open_corners(state: BlokusState) -> dict[str, Any]:
    return {
        "corners": [
            "" if out else ",".join(state.board.cells(state.open_corners(color)))
            for color, out in enumerate(state.out)
        ]
    }
