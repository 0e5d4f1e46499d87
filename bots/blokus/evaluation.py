"""What a Blokus position is worth: the squares placed, plus the room that each color has left."""

from harness.sdk.blokus import BlokusState, Move


def rank(state: BlokusState, seat: int, width: int) -> list[tuple[float, Move]]:
    """The mover's most promising moves, best first, each with the seat's lead after it."""
    board, mover = state.board, state.color
    colors = range(len(state.points))
    free = [state.free_cells(color) for color in colors]
    corners = [state.open_corners(color) for color in colors]
    rivals = [color for color in colors if seat not in state.color_seats[color]]
    own = [color for color in colors if state.color_seats[color] == [seat]]
    theirs = 0
    for color in rivals:
        theirs |= corners[color]

    def promise(move: Move) -> int:
        opened = move.corners & free[mover] & ~move.edges
        return 4 * len(move.bits) + opened.bit_count() + 2 * (move.mask & theirs).bit_count()

    def room(color: int, move: Move) -> float:
        cells, reach = free[color] & ~move.mask, corners[color]
        if color == mover:
            cells, reach = cells & ~move.edges, reach | move.corners
        reach &= cells
        total = reach.bit_count()
        for _ in range(4):
            reach |= board.edges(reach) & cells
            total += reach.bit_count()
        return total / 8 + (len(move.bits) if color == mover else 0)

    def lead(move: Move) -> float:
        ours = sum([room(color, move) for color in own]) / len(own)
        return ours - sum([room(color, move) for color in rivals]) / len(rivals)

    moves = sorted(map(board.move, state.moves(mover)), key=promise, reverse=True)[:width]
    return sorted([(lead(move), move) for move in moves], reverse=True)
