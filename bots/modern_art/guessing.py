"""Deals the cards that we have not seen, and imagines what each seat would like to sell."""

from collections.abc import Iterable
from functools import cache
from math import floor
from random import Random
from typing import NamedTuple

from harness.sdk.modern_art import Card

from .table import ARTIST_INDEX, EVERY_ARTIST, Table

# What adds to a seat's taste for an artist. The noise is drawn from 0 up to its figure.
PER_CARD_HELD = 0.7
PER_PAINTING_OWNED = 0.25
RIVAL_NOISE = 3.5
OWN_NOISE = 1.5

_NO_CARDS = [0 for _ in EVERY_ARTIST]


class Guess(NamedTuple):
    """One guess at all the hands and tastes. Each list is by seat, then by artist."""

    cards: list[list[int]]
    doubles: list[list[int]]  # How many of `cards` are doubles.
    tastes: list[list[float]]  # How keen the seat is to sell the artist.


class Dealer:
    """Makes guesses. It is faster than `ModernArtBot.sample`, which builds a whole state."""

    def __init__(
        self,
        table: Table,
        hand: Iterable[Card],
        unseen: Iterable[Card],
        leanings: list[list[float]],
    ) -> None:
        self._table = table
        self._unseen = list(map(_artist_and_double, unseen))
        # Our own hand, which needs no guessing.
        self._cards = _NO_CARDS[:]
        self._doubles = _NO_CARDS[:]
        for artist, is_double in map(_artist_and_double, hand):
            self._cards[artist] += 1
            self._doubles[artist] += is_double
        self._leanings = [
            [leaning[artist] * (1 + PER_PAINTING_OWNED * owned[artist]) for artist in EVERY_ARTIST]
            for leaning, owned in zip(leanings, table.paintings, strict=True)
        ]

    def guess(self, random: Random) -> Guess:
        """Deal the unseen cards to the rivals, and draw every seat's tastes."""
        guess = Guess([], [], [])
        pile = self._unseen[:]
        draw = random.random
        for seat, size in enumerate(self._table.hand_sizes):
            if seat == self._table.seat:
                cards, doubles = self._cards, self._doubles
                noise = OWN_NOISE
            else:
                cards, doubles = _NO_CARDS[:], _NO_CARDS[:]
                noise = RIVAL_NOISE
                for pile_size in range(len(pile), len(pile) - size, -1):
                    artist, is_double = pile.pop(floor(draw() * pile_size))
                    cards[artist] += 1
                    doubles[artist] += is_double
            leaning = self._leanings[seat]
            guess.cards.append(cards)
            guess.doubles.append(doubles)
            guess.tastes.append(
                [leaning[a] * (1 + PER_CARD_HELD * cards[a] + noise * draw()) for a in EVERY_ARTIST]
            )
        return guess


@cache
def _artist_and_double(card: Card) -> tuple[int, bool]:
    return ARTIST_INDEX[card.artist], card.auction == "double"
