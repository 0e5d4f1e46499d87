"""A made-up game whose bots have known strengths.

A seat's performance is its bot's strength, plus the seat's advantage, plus luck. Luck is the
largest of three Gumbel draws: the seat's cards and the deal's fit to the player, both fixed for a
whole rotation, and the match's own. That largest is itself a standard Gumbel, so without seat
advantage and ties a single match follows Plackett–Luce exactly, while a deal's matches correlate.
"""

from dataclasses import dataclass
from math import lcm

import numpy as np
from numpy.random import Generator

from harness.match.outcomes import Floats, Ints, Outcomes
from harness.seeds import derive

ALWAYS_CRASHES = -np.inf


def generator(*parts: str | int) -> Generator:
    return np.random.default_rng(int(derive(*parts), 16))


@dataclass(frozen=True)
class Game:
    seats: int
    cards: float = 0.3
    """The share of luck that stays with a seat through the rotation."""
    fit: float = 0.3
    """The share of luck that stays with a player through the rotation."""
    first_seat_advantage: float = 0.4
    """Over the last seat, in strength."""
    score_step: float = 0.0
    """Performances are rounded to this, which makes ties."""
    repeats: float = 0.0
    """The share of matches with no luck at all, which go the same way every time."""

    def deal_luck(self, deals: int, random: Generator) -> Floats:
        """[deals, matches, players]"""
        cards, fit = random.gumbel(size=(2, deals, self.seats))
        luck: Floats = np.maximum(
            cards[:, self._seating()] + np.log(self.cards), fit[:, None, :] + np.log(self.fit)
        )
        return luck

    def luck(self, deal_luck: Floats, random: Generator) -> Floats:
        own = random.gumbel(size=deal_luck.shape) + np.log(1 - self.cards - self.fit)
        luck: Floats = np.maximum(deal_luck, own)
        if self.repeats:
            luck *= random.random((*luck.shape[:2], 1)) >= self.repeats
        return luck

    def scores(self, strengths: Floats, luck: Floats) -> Floats:
        """[deals, matches, players], for strengths by [deals, players]."""
        advantage = np.linspace(self.first_seat_advantage, 0, self.seats)[self._seating()]
        scores = strengths[:, None, :] + advantage + luck
        return np.round(scores / self.score_step) if self.score_step else scores

    def play(self, strengths: Floats, tables: Ints, random: Generator) -> Outcomes:
        """One deal for each table. Columns are in table order, since the fit ignores seats."""
        luck = self.luck(self.deal_luck(len(tables), random), random)
        scores = self.scores(strengths[tables], luck).reshape(-1, self.seats)
        ranks = 1 + (scores[:, None, :] > scores[:, :, None]).sum(axis=2)
        deals = np.arange(len(ranks)) // self.seats
        return Outcomes(len(strengths), tables[deals], ranks, deals)

    def _seating(self) -> Ints:
        """[matches, players]: each player's seat."""
        return np.add.outer(np.arange(self.seats), np.arange(self.seats)) % self.seats


def round_robin(bots: int, seats: int, deals: int, random: Generator) -> Ints:
    """Rounds of random tables in which all play equally often; copies fill spare seats."""
    laps = 1 if bots < seats else lcm(bots, seats) // bots
    orders = random.permuted(np.tile(np.arange(bots), (deals, 1)), axis=1)
    if bots < seats:
        return orders[:, np.arange(seats) % bots]
    return np.tile(orders, laps).reshape(-1, seats)[:deals]


def joined(earlier: Outcomes, later: Outcomes) -> Outcomes:
    return Outcomes(
        later.bots,
        np.concatenate([earlier.seats, later.seats]),
        np.concatenate([earlier.ranks, later.ranks]),
        np.concatenate([earlier.deals, later.deals + earlier.matches]),
    )


def first_matches(outcomes: Outcomes, count: int) -> Outcomes:
    return Outcomes(
        outcomes.bots, outcomes.seats[:count], outcomes.ranks[:count], outcomes.deals[:count]
    )


def no_matches(bots: int, seats: int) -> Outcomes:
    empty = np.zeros((0, seats), dtype=np.intp)
    return Outcomes(bots, empty, empty, np.zeros(0, dtype=np.intp))
