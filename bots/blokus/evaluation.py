"""What a position is worth to each color: its points, plus the room that it has left."""

from math import sqrt
from typing import NamedTuple

from harness.sdk.blokus import BlokusState, Board, Move

from .weights import Weights

# With several rivals, a point that one of them loses is worth less than a point of one's own.
STAKE_IN_EACH_RIVAL = {2: 1.0, 3: 0.6, 4: 0.45}


class Room(NamedTuple):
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
        self._rivals = [
            [other for other in colors if state.color_seats[other] != seats]
            for seats in state.color_seats
        ]

    def worths(self) -> list[float]:
        """By color. Once the game is over, these are the points."""
        if not self.state.to_act():
            return list(self.state.points)
        return self._worths(self.rooms)

    def worths_after(self, move: Move) -> list[float]:
        board, mover = self.state.board, self.state.color
        rooms = self.rooms[:]
        for color, room in enumerate(rooms):
            if color == mover:
                free = room.free ^ (room.free & (move.mask | move.edges))
                rooms[color] = find_room(board, free, room.corners | move.corners)
            elif move.mask & room.third_piece:
                rooms[color] = find_room(board, room.free ^ (room.free & move.mask), room.corners)
        worths = self._worths(rooms)
        worths[mover] += len(move.bits) + self.weights.urgency[move.piece]
        return worths

    def _worths(self, rooms: list[Room]) -> list[float]:
        weights = self.weights.room
        worths = []
        for room, secured, rivals in zip(rooms, self._secured, self._rivals, strict=True):
            threatened = contested = 0
            for rival in rivals:
                threatened |= rooms[rival].three_steps
                contested |= rooms[rival].second_piece
            corners, one, two, three, second, third = map(int.bit_count, room[:-1])
            worths.append(
                secured
                + weights.corners * corners
                + weights.one_step * (one - corners)
                + weights.two_steps * (two - one)
                + weights.three_steps * (three - two)
                + weights.second_piece * (second - three)
                + weights.third_piece * (third - second)
                + weights.breathing_space * sqrt(three)
                + weights.unthreatened * (one - (room.one_step & threatened).bit_count())
                + weights.uncontested * (three - (room.three_steps & contested).bit_count())
            )
        return worths
