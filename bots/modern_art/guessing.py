"""Deals the cards that we have not seen, and imagines what each seat would like to sell."""

from collections.abc import Iterable
from functools import cache
from math import floor
from random import Random
from typing import NamedTuple

from harness.sdk.modern_art import Card

from .table import ARTIST_INDEX, EVERY_ARTIST, Table

# What adds to a seat's taste for an artist. A whim is drawn from 0 up to its figure.
PER_CARD_HELD = 0.7
PER_PAINTING_OWNED = 0.25
RIVAL_WHIM = 3.5
OWN_WHIM = 1.5

_NONE = [0 for _ in EVERY_ARTIST]


class Guess(NamedTuple):
    """One way that the hidden things may be. Each list is by seat, then by artist."""

    cards: list[list[int]]
    doubles: list[list[int]]  # How many of `cards` are doubles.
    tastes: list[list[float]]


class Dealer:
    """`ModernArtBot.sample` also guesses, but builds a whole state, which a playout can spare."""

    def __init__(
        self,
        table: Table,
        hand: Iterable[Card],
        unseen: Iterable[Card],
        leanings: list[list[float]],
    ) -> None:
        self._table = table
        self._unseen = list(map(_simplified, unseen))
        self._cards, self._doubles = _NONE[:], _NONE[:]  # Our own, which need no guessing.
        for artist, is_double in map(_simplified, hand):
            self._cards[artist] += 1
            self._doubles[artist] += is_double
        self._leanings = [
            [leaning[artist] * (1 + PER_PAINTING_OWNED * owned[artist]) for artist in EVERY_ARTIST]
            for leaning, owned in zip(leanings, table.paintings, strict=True)
        ]

    def guess(self, random: Random) -> Guess:
        guess, pile, draw = Guess([], [], []), self._unseen[:], random.random
        for seat, size in enumerate(self._table.hand_sizes):
            if seat == self._table.seat:
                cards, doubles, whim = self._cards, self._doubles, OWN_WHIM
            else:
                cards, doubles, whim = _NONE[:], _NONE[:], RIVAL_WHIM
                for left in range(len(pile), len(pile) - size, -1):
                    artist, is_double = pile.pop(floor(draw() * left))
                    cards[artist] += 1
                    doubles[artist] += is_double
            leaning = self._leanings[seat]
            guess.cards.append(cards)
            guess.doubles.append(doubles)
            guess.tastes.append(
                [leaning[a] * (1 + PER_CARD_HELD * cards[a] + whim * draw()) for a in EVERY_ARTIST]
            )
        return guess


@cache
def _simplified(card: Card) -> tuple[int, bool]:
    return ARTIST_INDEX[card.artist], card.auction == "double"
