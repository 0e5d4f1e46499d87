"""The evaluation's numbers, in points. They were fitted by self-play."""

from typing import NamedTuple

from harness.sdk.blokus import PIECES, BlokusState


class RoomWeights(NamedTuple):
    # For a cell, by the nearest zone of `Room` that holds it:
    corners: float
    one_step: float
    two_steps: float
    three_steps: float
    second_piece: float
    third_piece: float
    # On top of that:
    breathing_space: float  # For the root of the cells in reach, since the last few matter most.
    unthreatened: float  # For a cell within one step that no rival's next piece can reach.
    uncontested: float  # For a cell in reach that no rival's next two pieces can.


class Weights(NamedTuple):
    room: RoomWeights
    urgency: dict[str, float]


# Each pair is the weight at the start and once this many pieces are placed.
LATE_GAME_PIECES = 16
DUO = {
    "corners": (-0.05, -0.12),
    "one_step": (0.43, 0.26),
    "two_steps": (0.30, 0.14),
    "three_steps": (0.12, 0.20),
    "second_piece": (0.15, 0.18),
    "third_piece": (0.17, 0.06),
    "breathing_space": (0.07, 2.71),
    "unthreatened": (0.24, -0.01),
    "uncontested": (0.14, 0.13),
}
CLASSIC = {
    "corners": (-0.05, -0.33),
    "one_step": (0.52, 0.11),
    "two_steps": (0.36, -0.03),
    "three_steps": (0.06, -0.04),
    "second_piece": (0.13, 0.05),
    "third_piece": (0.11, -0.01),
    "breathing_space": (0.15, 1.07),
    "unthreatened": (0.52, 0.10),
    "uncontested": (0.26, 0.16),
}

# What it is worth, beyond its squares, to be rid of a piece early. Awkward shapes soon fit
# nowhere, and small ones are best kept for the gaps.
URGENCY = {
    "I1": -3.0, "I2": -2.7, "I3": -1.0, "V3": -1.6,
    "I4": -0.1, "L4": -1.3, "O4": 1.0, "T4": -0.3, "Z4": 0.1,
    "F5": 0.5, "I5": 0.8, "L5": 0.2, "N5": 0.4, "P5": -0.1, "T5": 1.4,
    "U5": 1.2, "V5": 0.9, "W5": 0.8, "X5": 3.5, "Y5": 0.1, "Z5": 2.2,
}  # fmt: skip


def weights_for(state: BlokusState) -> Weights:
    """The weights for this stage of the game. A whole search shares them, so its lines compare."""
    placed = len(PIECES) - len(state.remaining[state.color])
    lateness = min(1.0, placed / LATE_GAME_PIECES)
    table = DUO if len(state.points) == 2 else CLASSIC
    room = {name: early + (late - early) * lateness for name, (early, late) in table.items()}
    urgency = {piece: worth * (1 - lateness) for piece, worth in URGENCY.items()}
    return Weights(RoomWeights(**room), urgency)
