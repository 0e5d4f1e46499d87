"""The evaluation's numbers, in points. They were fitted by self-play."""

from collections.abc import Mapping
from typing import NamedTuple

from harness.sdk.blokus import PIECES, BlokusState


class RoomWeights(NamedTuple):
    """The points that a color's room is worth."""

    # For a cell, by the nearest zone of `Room` that holds it:
    corners: float
    one_step: float
    two_steps: float
    three_steps: float
    second_piece: float
    third_piece: float
    # On top of that:
    breathing_space: float  # For the square root of the cells in reach: the last few matter most.
    unthreatened: float  # For a cell within one step that no rival's next piece can reach.
    uncontested: float  # For a cell in reach that no rival's next two pieces can.


class Weights(NamedTuple):
    """All that the evaluation needs. `urgency` is by piece, as in `URGENCY`."""

    room: RoomWeights
    urgency: dict[str, float]


# Each pair is the weight at the start and once this many pieces are placed.
LATE_GAME_PIECES = 16
DUO = {
    "corners": (-0.09, -0.12),
    "one_step": (0.51, 0.31),
    "two_steps": (0.32, 0.14),
    "three_steps": (0.08, 0.22),
    "second_piece": (0.18, 0.19),
    "third_piece": (0.20, 0.07),
    "breathing_space": (0.08, 2.47),
    "unthreatened": (0.30, -0.04),
    "uncontested": (0.19, 0.11),
}
CLASSIC = {
    "corners": (-0.05, -0.27),
    "one_step": (0.57, 0.07),
    "two_steps": (0.40, -0.03),
    "three_steps": (0.05, -0.02),
    "second_piece": (0.13, 0.04),
    "third_piece": (0.11, -0.01),
    "breathing_space": (-0.24, 0.98),
    "unthreatened": (0.53, 0.08),
    "uncontested": (0.29, 0.16),
}

# What it is worth, beyond its squares, to be rid of a piece early. Awkward shapes soon fit
# nowhere, and small ones are best kept for the gaps.
URGENCY = {
    "I1": -3.1, "I2": -2.8, "I3": -1.0, "V3": -1.7,
    "I4": -0.4, "L4": -1.4, "O4": 0.9, "T4": -0.1, "Z4": 0.1,
    "F5": 0.8, "I5": 0.8, "L5": 0.2, "N5": 0.4, "P5": -0.2, "T5": 1.6,
    "U5": 1.7, "V5": 1.2, "W5": 1.0, "X5": 3.8, "Y5": 0.3, "Z5": 2.3,
}  # fmt: skip


def weights_for(state: BlokusState, params: Mapping[str, float]) -> Weights:
    """Return the weights for this stage of the game, scaled by the bot's parameters.

    A whole search uses the same weights, so that its lines can be compared.
    """
    placed = len(PIECES) - len(state.remaining[state.color])
    lateness = min(1.0, placed / LATE_GAME_PIECES)
    table = DUO if len(state.points) == 2 else CLASSIC
    room = {
        name: params["room"] * (early + (late - early) * lateness)
        for name, (early, late) in table.items()
    }
    urgency = {
        piece: params["urgency"] * worth * (1 - lateness) for piece, worth in URGENCY.items()
    }
    return Weights(RoomWeights(**room), urgency)
