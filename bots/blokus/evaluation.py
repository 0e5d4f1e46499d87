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
    free: int  # All that it is allowed to cover, reachable or not.


NO_ROOM = Room(0, 0, 0, 0, 0, 0, 0)


def find_room(board: Board, free: int, corners: int) -> Room:
    """Flood outwards from the open corners. Most of the bot's time is spent here."""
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
    """What a point for each color is worth to the seat. A shared color scores for nobody."""
    rival = -STAKE_IN_EACH_RIVAL[state.players]
    return [
        1.0 if seats == [seat] else rival if len(seats) == 1 else 0.0 for seats in state.color_seats
    ]


class Appraisal:
    """One position, from which those a move later are valued without copying the state."""

    def __init__(self, state: BlokusState, weights: Weights) -> None:
        self.state, self.weights = state, weights
        colors = range(len(state.points))
        # A color that has placed everything keeps its room, or finishing would look like a loss.
        self.rooms = [
            NO_ROOM
            if state.out[color] and state.remaining[color]
            else find_room(state.board, state.free_cells(color), state.open_corners(color))
            for color in colors
        ]
        self._secured = [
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
        """By color. Once the game is over, these are the points."""
        if not self.state.to_act():
            return list(self.state.points)
        return self._worths(self.rooms, self._alone)

    def worths_after(self, move: Move) -> list[float]:
        board, mover, mask = self.state.board, self.state.color, move.mask
        rooms, alone = self.rooms[:], self._alone[:]
        for color, room in enumerate(rooms):
            if color == mover:
                taken, corners = mask | move.edges, room.corners | move.corners
            elif mask & room.third_piece:
                taken, corners = mask, room.corners
            else:
                continue
            rooms[color] = find_room(board, room.free ^ (room.free & taken), corners)
            alone[color] = self._worth_alone(color, rooms[color])
        worths = self._worths(rooms, alone)
        worths[mover] += len(move.bits) + self.weights.urgency[move.piece]
        return worths

    def _worth_alone(self, color: int, room: Room) -> float:
        """Work out the part of a color's worth that does not depend on its rivals' room."""
        by_corner, by_one, by_two, by_three, by_second, by_third, by_root, _, _ = self._room_weights
        corners, one = room.corners.bit_count(), room.one_step.bit_count()
        two, three = room.two_steps.bit_count(), room.three_steps.bit_count()
        second, third = room.second_piece.bit_count(), room.third_piece.bit_count()
        return (
            self._secured[color]
            + by_corner * corners
            + by_one * (one - corners)
            + by_two * (two - one)
            + by_three * (three - two)
            + by_second * (second - three)
            + by_third * (third - second)
            + by_root * sqrt(three)
        )

    def _worths(self, rooms: list[Room], alone: list[float]) -> list[float]:
        weights, worths = self.weights.room, []
        for color, room in enumerate(rooms):
            threatened = contested = 0
            for rival in self._rivals[color]:
                threatened |= rooms[rival].three_steps
                contested |= rooms[rival].second_piece
            near, in_reach = room.one_step, room.three_steps
            worths.append(
                alone[color]
                + weights.unthreatened * (near ^ (near & threatened)).bit_count()
                + weights.uncontested * (in_reach ^ (in_reach & contested)).bit_count()
            )
        return worths
