"""Match results as arrays: all that the statistics know about a tournament."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_PART_BOTS = 128


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Results among bots numbered from 0 to `bots - 1`, one row a match, in any order."""

    bots: int
    seats: Ints
    """[matches, seats]: the bot in each seat. A bot may hold several seats."""
    ranks: Ints
    """[matches, seats]: each seat's rank. Lower is better, and equal ranks are a tie."""
    deals: Ints
    """[matches]: any ids. Matches with the same id share luck, and count as one observation."""

    def __post_init__(self) -> None:
        if len(self.seats) == len(self.ranks) == len(self.deals) == 0:
            return
        if self.seats.ndim != 2 or self.seats.shape[1] < 2:
            raise ValueError("seats must have a row for each match, of two bots or more")
        if self.ranks.shape != self.seats.shape or self.deals.shape != self.seats.shape[:1]:
            raise ValueError("there must be a rank for each seat and a deal for each match")
        if self.seats.min() < 0 or self.seats.max() >= self.bots:
            raise ValueError(f"seats must hold bot numbers from 0 to {self.bots - 1}")

    @property
    def matches(self) -> int:
        """The number of matches."""
        return len(self.deals)

    def deals_played(self) -> Ints:
        """For each bot, the number of deals in which it had a seat."""
        if not self.matches:
            return np.zeros(self.bots, dtype=np.intp)
        _, deal = np.unique(self.deals, return_inverse=True)
        visits = np.sort(deal[:, None] * self.bots + self.seats.astype(np.intp), axis=None)
        distinct = visits[np.diff(visits, prepend=-1) > 0]
        return np.bincount(distinct % self.bots, minlength=self.bots)

    def independent_parts(self) -> Iterator[tuple[Ints, "Outcomes"]]:
        """Split the bots into parts that share no deal, each with its own results.

        A part's bots are numbered from 0 in its results. Fitting takes time that grows with the
        cube of the field, so a large field that has played little is far quicker in parts. Small
        groups of bots are put together, since each part also has a fixed cost.
        """
        if self.bots <= _PART_BOTS:
            yield np.arange(self.bots), self
            return
        group = self._groups()
        part = np.searchsorted(np.sort(group), group) // _PART_BOTS
        for number in np.flatnonzero(np.bincount(part)):
            bots = np.flatnonzero(part == number)
            rows = np.flatnonzero(part[self.seats[:, 0]] == number) if self.matches else bots[:0]
            seats = np.searchsorted(bots, self.seats[rows])
            yield bots, Outcomes(len(bots), seats, self.ranks[rows], self.deals[rows])

    def _groups(self) -> Ints:
        """For each bot, the lowest-numbered one that a chain of deals joins it to."""
        group = np.arange(self.bots)
        deals, deal = np.unique(self.deals, return_inverse=True)
        while self.matches:
            seated = group[self.seats]
            lowest = np.full(len(deals), self.bots)
            np.minimum.at(lowest, deal, seated.min(axis=1))
            if (seated == lowest[deal, None]).all():
                break
            np.minimum.at(group, seated, lowest[deal, None])
            while (group != group[group]).any():
                group = group[group]
        return group
