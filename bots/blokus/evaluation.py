"""What a position is worth to each color: its points, plus the room that it has left."""

from dataclasses import dataclass
from math import sqrt

from harness.sdk.blokus import BlokusState, Board, Move

from .weights import Weights

# With several rivals, a point that one of them loses is worth less than a point of one's own.
STAKE_IN_EACH_RIVAL = {2: 1.0, 3: 0.6, 4: 0.45}


@dataclass(slots=True)
class Room:
    """The cells that a color can spread to, as bitboards. Each zone includes those before it."""

    corners: int
    one_step: int
    two_steps: int
    three_steps: int  # Roughly what its next piece can cover.
    second_piece: int
    third_piece: int
    free: int  # Every cell that the color may cover, reachable or not.


NO_ROOM = Room(0, 0, 0, 0, 0, 0, 0)


def find_room(board: Board, free: int, corners: int) -> Room:
    """Flood outward from the open corners over the free cells. The bot spends most time here."""
    stride = board.stride
    corners &= free
    one = (corners | corners << 1 | corners >> 1 | corners << stride | corners >> stride) & free
    two = (one | one << 1 | one >> 1 | one << stride | one >> stride) & free
    three = zone = (two | two << 1 | two >> 1 | two << stride | two >> stride) & free
    # Later pieces start from a corner, so they also slip diagonally through a rival's wall.
    further = []
    for _ in range(4):
        zone |= zone << 1 | zone >> 1
        zone = (zone | zone << stride | zone >> stride) & free
        further.append(zone)
    return Room(corners, one, two, three, further[1], zone, free)


def stakes(state: BlokusState, seat: int) -> list[float]:
    """Return what a point for each color is worth to the seat. A shared color is worth nothing."""
    rival_stake = -STAKE_IN_EACH_RIVAL[state.players]
    by_color = []
    for seats in state.color_seats:
        if len(seats) > 1:
            by_color.append(0.0)
        else:
            by_color.append(1.0 if seats[0] == seat else rival_stake)
    return by_color


class Appraisal:
    """The evaluation of one position. It also evaluates moves, without copying the state."""

    def __init__(self, state: BlokusState, weights: Weights) -> None:
        self.state = state
        self.weights = weights
        colors = range(len(state.points))
        # A color that has placed everything keeps its room, or finishing would look like a loss.
        self.rooms = [
            NO_ROOM
            if state.out[color] and state.remaining[color]
            else find_room(state.board, state.free_cells(color), state.open_corners(color))
            for color in colors
        ]
        # Each color's points, less a charge for the awkward pieces that it still holds.
        self._material = [
            points - sum(map(weights.urgency.__getitem__, pieces))
            for points, pieces in zip(state.points, state.remaining, strict=True)
        ]
        self._room_weights = tuple(weights.room)
        self._alone = [self._worth_alone(color, room) for color, room in enumerate(self.rooms)]
        self._rivals = [
            [other for other in colors if state.color_seats[other] != seats]
            for seats in state.color_seats
        ]

    def worths(self) -> list[float]:
        """Return each color's worth. Once the game is over, that is its points."""
        if not self.state.to_act():
            return list(self.state.points)
        return self._worths(self.rooms, self._alone)

    def worths_after(self, move: Move) -> list[float]:
        """Return each color's worth after a move, flooding again only the rooms that it touches."""
        board = self.state.board
        mover = self.state.color
        mask = move.mask
        rooms = self.rooms[:]
        alone = self._alone[:]
        for color, room in enumerate(rooms):
            if color == mover:
                taken = mask | move.edges
                corners = room.corners | move.corners
            elif mask & room.third_piece:
                taken = mask
                corners = room.corners
            else:
                continue
            free = room.free ^ (room.free & taken)  # Faster than `& ~taken` on large integers.
            rooms[color] = find_room(board, free, corners)
            alone[color] = self._worth_alone(color, rooms[color])
        worths = self._worths(rooms, alone)
        worths[mover] += len(move.bits) + self.weights.urgency[move.piece]
        return worths

    def _worth_alone(self, color: int, room: Room) -> float:
        """Work out the part of a color's worth that does not depend on its rivals' room."""
        by_corner, by_one, by_two, by_three, by_second, by_third, by_root, _, _ = self._room_weights
        corners = room.corners.bit_count()
        one = room.one_step.bit_count()
        two = room.two_steps.bit_count()
        three = room.three_steps.bit_count()
        second = room.second_piece.bit_count()
        third = room.third_piece.bit_count()
        return (
            self._material[color]
            + by_corner * corners
            + by_one * (one - corners)
            + by_two * (two - one)
            + by_three * (three - two)
            + by_second * (second - three)
            + by_third * (third - second)
            + by_root * sqrt(three)
        )

    def _worths(self, rooms: list[Room], alone: list[float]) -> list[float]:
        """Add to each color's worth `alone` a bonus for the cells that its rivals cannot reach."""
        weights = self.weights.room
        worths = []
        for color, room in enumerate(rooms):
            threatened = contested = 0
            for rival in self._rivals[color]:
                threatened |= rooms[rival].three_steps
                contested |= rooms[rival].second_piece
            near = room.one_step
            in_reach = room.three_steps
            worths.append(
                alone[color]
                + weights.unthreatened * (near ^ (near & threatened)).bit_count()
                + weights.uncontested * (in_reach ^ (in_reach & contested)).bit_count()
            )
        return worths
