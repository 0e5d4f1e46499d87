"""A rough, cheap order of moves, which picks the few that deserve a full evaluation."""

from harness.sdk.blokus import Move

from .evaluation import Appraisal


def shortlist(
    appraisal: Appraisal, stakes: list[float], moves: list[Move], count: int
) -> list[Move]:
    """Return the `count` most promising moves, for a seat with these stakes in the colors."""
    if len(moves) <= count:
        return moves
    scores = _rough_scores(appraisal, stakes, moves)
    order = sorted(range(len(moves)), key=scores.__getitem__, reverse=True)
    return [moves[index] for index in order[:count]]


def _rough_scores(appraisal: Appraisal, stakes: list[float], moves: list[Move]) -> list[float]:
    their_corners = their_reach = our_reach = 0
    for room, stake in zip(appraisal.rooms, stakes, strict=True):
        if stake < 0:
            their_corners |= room.corners
            their_reach |= room.three_steps
        elif stake > 0:
            our_reach |= room.three_steps
    mover = appraisal.state.color
    if not stakes[mover]:  # It is the shared color, which is only good for getting in the way.
        return [
            2 * (mask & their_corners).bit_count()
            + (mask & their_reach).bit_count()
            - 2 * (mask & our_reach).bit_count()
            for _, _, _, mask, _, _ in moves
        ]
    urgency = appraisal.weights.urgency
    free = appraisal.rooms[mover].free
    new_ground = free & ~appraisal.rooms[mover].three_steps
    return [
        1.5 * (len(bits) + urgency[piece])
        + (corners & new_ground).bit_count()
        + (mask & their_corners).bit_count()
        + 0.6 * (mask & their_reach).bit_count()
        - 0.6 * (edges & free).bit_count()
        for _, piece, bits, mask, edges, corners in moves
    ]
