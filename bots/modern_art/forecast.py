"""Guesses the hidden hands, and plays the rest of the round with them."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from harness.sdk.modern_art import Card

from .table import ARTIST_INDEX, LAST_CARD, Table

EVERY_ARTIST = range(len(ARTIST_INDEX))

# How a seller is imagined to choose. Each scales the face value of a card.
WHIM = 0.6
PER_CARD_HELD = 0.1
PER_PAINTING_OWNED = 0.15
WITH_A_DOUBLE = 1.3
TO_END_THE_ROUND = 0.35


class Sale(NamedTuple):
    seller: int
    artist: int
    paintings: int
    face_value: float


class Guess(NamedTuple):
    """One way that the hidden things may be. Each list is by seat, then by artist."""

    cards: list[list[int]]
    doubles: list[list[int]]  # How many of `cards` are doubles.
    tastes: list[list[float]]


class Dealer:
    """Makes guesses that fit the cards that we have counted."""

    def __init__(
        self,
        table: Table,
        hand: Iterable[Card],
        unseen: Iterable[Card],
        leanings: list[list[float]],
    ) -> None:
        self._table = table
        self._hand, self._unseen = _simplified(hand), _simplified(unseen)
        self._leanings = [
            [leaning[artist] * (1 + PER_PAINTING_OWNED * owned[artist]) for artist in EVERY_ARTIST]
            for leaning, owned in zip(leanings, table.paintings, strict=True)
        ]

    def guess(self, random: Random) -> Guess:
        guess, pile, draw = Guess([], [], []), self._unseen[:], random.random
        for seat, size in enumerate(self._table.hand_sizes):
            if seat == self._table.seat:
                hand = self._hand
            else:
                hand = [pile.pop(int(draw() * len(pile))) for _ in range(size)]
            cards, doubles = [0] * 5, [0] * 5
            for artist, is_double in hand:
                cards[artist] += 1
                doubles[artist] += is_double
            leaning = self._leanings[seat]
            guess.cards.append(cards)
            guess.doubles.append(doubles)
            guess.tastes.append(
                [leaning[a] * (1 + PER_CARD_HELD * cards[a] + WHIM * draw()) for a in EVERY_ARTIST]
            )
        return guess


def _simplified(cards: Iterable[Card]) -> list[tuple[int, bool]]:
    return [(ARTIST_INDEX[artist], auction == "double") for artist, auction in cards]


class Playout:
    """The rest of the round, as cards played. It skips the bidding, which is most of a match."""

    def __init__(self, table: Table, guess: Guess) -> None:
        self._table, self._tastes = table, guess.tastes
        self.cards = [hand[:] for hand in guess.cards]
        self.doubles = [hand[:] for hand in guess.doubles]
        self.played = table.played[:]
        self.sales: list[Sale] = []
        self._cards_left = sum(table.hand_sizes)
        self._over = False

    def offer(self, seat: int, artist: int, is_double: bool) -> int:
        """Play a card, and return the seat that ends up as its auctioneer."""
        self._lay(seat, artist, is_double)
        if self._over:
            return seat
        if is_double:
            players = self._table.players
            return self.complete_double(
                seat, artist, [(seat + i) % players for i in range(players)]
            )
        face_value = self._table.face_values[artist][self.played[artist]]
        self.sales.append(Sale(seat, artist, 1, face_value))
        return seat

    def complete_double(self, owner: int, artist: int, asked: Sequence[int]) -> int:
        """The first of `asked` who can add a card does so, and is the auctioneer."""
        for seat in asked:
            if self.cards[seat][artist] > self.doubles[seat][artist]:
                self._lay(seat, artist, False)
                if not self._over:
                    face_value = self._table.face_values[artist][self.played[artist]]
                    self.sales.append(Sale(seat, artist, 2, face_value))
                return seat
        self.sales.append(Sale(owner, artist, 0, 0))
        return owner

    def _lay(self, seat: int, artist: int, is_double: bool) -> None:
        self.cards[seat][artist] -= 1
        self.doubles[seat][artist] -= is_double
        self.played[artist] += 1
        self._cards_left -= 1
        self._over = self.played[artist] == LAST_CARD or not self._cards_left

    def finish(self, auctioneer: int) -> list[int]:
        """Play on from the auctioneer's left, and return each artist's new tile."""
        seat, played = auctioneer, self.played
        players, face_values = self._table.players, self._table.face_values
        while not self._over:
            seat = (seat + 1) % players
            cards, doubles, taste = self.cards[seat], self.doubles[seat], self._tastes[seat]
            choice, most_appeal = -1, 0.0
            for artist in EVERY_ARTIST:
                if cards[artist]:
                    count = played[artist] + 1
                    appeal = face_values[artist][count] * taste[artist]
                    if count == LAST_CARD:
                        appeal *= TO_END_THE_ROUND
                    elif count < LAST_CARD - 1 and 0 < doubles[artist] < cards[artist]:
                        appeal *= WITH_A_DOUBLE
                    if appeal > most_appeal:
                        choice, most_appeal = artist, appeal
            if choice >= 0:
                only_doubles = doubles[choice] == cards[choice]
                pair_would_sell = doubles[choice] > 0 and played[choice] < LAST_CARD - 2
                seat = self.offer(seat, choice, only_doubles or pair_would_sell)
        tiles = [0] * 5
        # The sort is stable, so a tie goes to the earlier in board order, as the rules say.
        ranked = sorted(EVERY_ARTIST, key=played.__getitem__, reverse=True)
        for artist, tile in zip(ranked, (30, 20, 10), strict=False):
            if played[artist]:
                tiles[artist] = tile
        return tiles


FACE_VALUE_WEIGHT = 5  # In playouts. It steadies a forecast that rests on few.


def painting_value(table: Table, guesses: Iterable[Guess], artist: int, auctioneer: int) -> float:
    """What a painting that is being sold now can be expected to pay at the end of the round."""
    total, weight = FACE_VALUE_WEIGHT * table.face_value(artist), FACE_VALUE_WEIGHT
    for guess in guesses:
        if tile := Playout(table, guess).finish(auctioneer)[artist]:
            total += table.tiles[artist] + tile
        weight += 1
    return total / weight
