"""What lies face up, as lists by artist and by seat, which are quick to compute with."""

from functools import cache
from math import exp

from harness.sdk.modern_art import ARTISTS, ModernArtDecision

ARTIST_INDEX = {artist: index for index, artist in enumerate(ARTISTS)}
EVERY_ARTIST = range(len(ARTISTS))
TILES = (30, 20, 10)
LAST_CARD = 5  # Of one artist: it ends the round.

# By the cards that an artist has on the table.
CHANCE_OF_A_TILE = (0.4, 0.55, 0.76, 0.92, 1.0, 1.0)
LIKELY_TILE = (17, 18, 20, 23, 27, 30)
# By round: the lead at which a rival matters e times as much as another.
LEAD_SCALE = (300, 230, 150, 80)


def face_value(tiles: int, played: int) -> float:
    """Estimate a painting's worth at a glance, from its artist's past tiles and cards played."""
    return CHANCE_OF_A_TILE[played] * (tiles + LIKELY_TILE[played])


@cache
def _face_values(tiles: int) -> list[float]:
    return [face_value(tiles, played) for played in range(LAST_CARD + 1)]


class Table:
    """What every seat can see at one of our decisions. An artist is its index in `ARTISTS`."""

    def __init__(self, decision: ModernArtDecision, seat: int, money: list[int]) -> None:
        view = decision.view
        self.seat = seat
        self.money = money
        self.round = view["round"]
        self.players = len(money)
        self.hand_sizes = view["hand_sizes"]
        self.played = [view["played"][artist] for artist in ARTISTS]
        self.tiles = [sum(view["tiles"][artist]) for artist in ARTISTS]
        self.paintings = [[owned[artist] for artist in ARTISTS] for owned in view["paintings"]]
        self.face_values = [_face_values(tiles) for tiles in self.tiles]  # Then by cards played.
        self.stakes = self._stakes()

    def face_value(self, artist: int) -> float:
        """Estimate at a glance what one of the artist's paintings is worth now."""
        return self.face_values[artist][self.played[artist]]

    def _stakes(self) -> list[float]:
        """List what a coin in each seat's pocket is worth to us.

        Our own is worth 1, and the rivals share -1. Only the richest seat wins, so the nearer a
        rival is to winning, the larger its share.
        """
        values = [self.face_value(artist) for artist in EVERY_ARTIST]
        wealth = [
            money + sum(value * count for value, count in zip(values, owned, strict=True))
            for money, owned in zip(self.money, self.paintings, strict=True)
        ]
        threats = [exp(amount / LEAD_SCALE[self.round - 1]) for amount in wealth]
        threats[self.seat] = 0
        total = sum(threats)
        stakes = [-threat / total for threat in threats]
        stakes[self.seat] = 1
        return stakes
