"""Plays the rest of the round with guessed hands, to see how the artists will rank."""

from collections.abc import Iterable
from functools import cache

from .guessing import Guess
from .table import EVERY_ARTIST, LAST_CARD, TILES, Table, face_value

# How an imagined seller chooses. Each scales the face value of a card.
WITH_A_DOUBLE = 1.8
BY_CARDS_PLAYED = (1.0, 1.0, 1.0, 1.3, 0.38)  # The last would end the round, unsold.

# A forecast starts from a painting's usual worth, which steadies it when the playouts are few.
USUAL_TILE = 21
USUAL_SHARE_PAID = (0.0, 0.72, 0.8, 0.86, 0.92)  # By cards played, this one included.
USUAL_WORTH_IN_PLAYOUTS = 4.0  # The usual worth counts for as much as this many playouts.


# The seat that played the first card, the auctioneer, the artist, the number of paintings, and the
# face value of one. It is a plain tuple, since a decision makes hundreds.
Sale = tuple[int, int, int, int, float]


@cache
def _appeals(tiles: int) -> list[float]:
    """List, by the cards played, how keen a seller is on an artist with these tiles."""
    return [face_value(tiles, played + 1) * scale for played, scale in enumerate(BY_CARDS_PLAYED)]


class Playout:
    """The rest of the round, as cards played. It skips the bidding, which is most of a match."""

    def __init__(self, table: Table, guess: Guess) -> None:
        self._table = table
        self._tastes = guess.tastes
        self._appeals = list(map(_appeals, table.tiles))
        self.cards = list(map(list.copy, guess.cards))
        self.doubles = list(map(list.copy, guess.doubles))
        self.sales: list[Sale] = []
        self.taken_free: list[tuple[int, int]] = []  # The seat and artist of each lone double.
        self._played = table.played[:]
        self._cards_left = sum(table.hand_sizes)
        self._over = False

    def offer(self, seat: int, artist: int, is_double: bool) -> int:
        """Play a card, and return the seat that ends up as its auctioneer."""
        self._play_card(seat, artist, is_double)
        if self._over:
            return seat
        if is_double:
            players = self._table.players
            return self.complete_double(seat, artist, [*range(seat, players), *range(seat)])
        worth = self._table.face_values[artist][self._played[artist]]
        self.sales.append((seat, seat, artist, 1, worth))
        return seat

    def complete_double(self, owner: int, artist: int, asked: Iterable[int]) -> int:
        """Have the first of `asked` who can add a card do so, and return the auctioneer."""
        for seat in asked:
            if self.cards[seat][artist] > self.doubles[seat][artist]:
                self._play_card(seat, artist, False)
                if not self._over:
                    worth = self._table.face_values[artist][self._played[artist]]
                    self.sales.append((owner, seat, artist, 2, worth))
                return seat
        self.taken_free.append((owner, artist))
        return owner

    def finish(self, auctioneer: int) -> list[int]:
        """Play on from the auctioneer's left, and return each artist's new tile."""
        seat = auctioneer
        played = self._played
        appeals = self._appeals
        while not self._over:
            seat = (seat + 1) % self._table.players
            cards = self.cards[seat]
            doubles = self.doubles[seat]
            taste = self._tastes[seat]
            favorite, most_appeal = 0, -1.0
            is_double = False
            for artist in EVERY_ARTIST:
                if not cards[artist]:
                    continue
                appeal = appeals[artist][played[artist]] * taste[artist]
                only_doubles = doubles[artist] == cards[artist]
                pair_would_sell = doubles[artist] > 0 and played[artist] + 2 < LAST_CARD
                if pair_would_sell and not only_doubles:
                    appeal *= WITH_A_DOUBLE
                if appeal > most_appeal:
                    favorite, most_appeal = artist, appeal
                    is_double = pair_would_sell or only_doubles
            if most_appeal >= 0:  # Otherwise its hand is empty.
                seat = self.offer(seat, favorite, is_double)
        tiles = [0] * len(played)
        # The sort is stable, so a tie goes to the earlier in board order, as the rules say.
        ranked = sorted(EVERY_ARTIST, key=played.__getitem__, reverse=True)
        for artist, tile in zip(ranked, TILES, strict=False):
            if played[artist]:
                tiles[artist] = tile
        return tiles

    def _play_card(self, seat: int, artist: int, is_double: bool) -> None:
        self.cards[seat][artist] -= 1
        self.doubles[seat][artist] -= is_double
        self._played[artist] += 1
        self._cards_left -= 1
        self._over = self._played[artist] == LAST_CARD or not self._cards_left


def painting_value(table: Table, guesses: Iterable[Guess], artist: int, auctioneer: int) -> float:
    """Estimate what a painting that is on sale now will pay at the end of the round."""
    usual = USUAL_SHARE_PAID[table.played[artist]] * (table.tiles[artist] + USUAL_TILE)
    total = USUAL_WORTH_IN_PLAYOUTS * usual
    playouts = USUAL_WORTH_IN_PLAYOUTS
    for guess in guesses:
        tile = Playout(table, guess).finish(auctioneer)[artist]
        if tile:
            total += table.tiles[artist] + tile
        playouts += 1
    return total / playouts
