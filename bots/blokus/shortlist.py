"""A rough, cheap order of moves, which picks the few that deserve a full evaluation."""

from collections.abc import Callable

from harness.sdk.blokus import Move

from .evaluation import Appraisal


def shortlist(
    appraisal: Appraisal, stakes: list[float], moves: list[Move], count: int
) -> list[Move]:
    """The most promising moves for the seat that has these stakes in the colors."""
    if len(moves) <= count:
        return moves
    return sorted(moves, key=_promise(appraisal, stakes), reverse=True)[:count]


def _promise(appraisal: Appraisal, stakes: list[float]) -> Callable[[Move], float]:
    their_corners = their_reach = our_reach = 0
    for room, stake in zip(appraisal.rooms, stakes, strict=True):
        if stake < 0:
            their_corners |= room.corners
            their_reach |= room.three_steps
        elif stake > 0:
            our_reach |= room.three_steps
    mover, urgency = appraisal.state.color, appraisal.weights.urgency
    free = appraisal.rooms[mover].free
    new_ground = free & ~appraisal.rooms[mover].three_steps

    def for_own_color(move: Move) -> float:
        _, piece, bits, mask, edges, corners = move
        return (
            1.5 * (len(bits) + urgency[piece])
            + (corners & new_ground).bit_count()
            + (mask & their_corners).bit_count()
            + 0.6 * (mask & their_reach).bit_count()
            - 0.6 * (edges & free).bit_count()
        )

    def for_shared_color(move: Move) -> float:
        return (
            2 * (move.mask & their_corners).bit_count()
            + (move.mask & their_reach).bit_count()
            - 2 * (move.mask & our_reach).bit_count()
        )

    return for_own_color if stakes[mover] else for_shared_color
