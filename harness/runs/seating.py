"""Balanced blocks of tables, for any number of bots and seats.

Every table is played through all its rotations, which balances seats. What is left to balance is
who meets whom, and who sits after whom.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations, permutations
from typing import TypeVar

from harness.seeds import Stream
from harness.storage.rows import Seating

# A block lists every combination of bots, unless that gives each more matches than this.
_LARGEST_FULL_BLOCK = 40
_MOST_SEATS_TO_LIST_ORDERS = 6
_TRIES = 6

T = TypeVar("T")


def balanced_block(bots: Sequence[int], seats: int, number: int, seed: str) -> list[Seating]:
    """Block `number` of an endless round robin, in which all bots have equally many tables."""
    count = len(bots)
    stream = Stream(seed, "tables", number)
    if not has_every_table(count, seats):
        cycle, step = divmod(number, count - 1)
        bots = Stream(seed, "ring", cycle).shuffled(bots)
        offsets = _ring_patterns(count, seats).get(step)
        seatings = [tuple((first + offset) % count for offset in offsets) for first in range(count)]
    elif seats > _MOST_SEATS_TO_LIST_ORDERS:
        seatings = [tuple(stream.shuffled(company)) for company in _companies(count, seats)]
    else:
        blocks = _full_blocks(count, seats)
        seatings = blocks[number % len(blocks)]
    # Ratings are biased by runs of the same bots, so tables are mixed.
    return stream.shuffled([tuple(bots[index] for index in seating) for seating in seatings])


def has_every_table(count: int, seats: int) -> bool:
    """Whether each block of that many bots has all their combinations, and not a sample."""
    return count <= seats or math.comb(count - 1, seats - 1) * seats <= _LARGEST_FULL_BLOCK


def rotated(seating: tuple[T, ...], steps: int) -> tuple[T, ...]:
    steps %= len(seating)
    return seating[steps:] + seating[:steps]


def neighbors(seating: Seating) -> Iterator[tuple[int, int]]:
    """Each bot with the one that plays after it."""
    return zip(seating, rotated(seating, 1), strict=True)


def _companies(count: int, seats: int) -> list[Seating]:
    """Every way to fill the seats, with copies spread as evenly as they go."""
    everyone = tuple(range(count)) * (seats // count)
    return [everyone + extra for extra in combinations(range(count), seats % count)]


def _circular_orders(seats: int) -> list[Seating]:
    """All of them, with those next to each other that together give every neighbor once."""
    strides = [stride for stride in range(1, seats + 1) if math.gcd(stride, seats) == 1]
    orders = (
        tuple((0, *rest)[seat * stride % seats] for seat in range(seats))
        for rest in permutations(range(1, seats))
        for stride in strides
    )
    return list(dict.fromkeys(orders))


@cache
def _full_blocks(count: int, seats: int) -> list[list[Seating]]:
    """A cycle of blocks that seats each company in every order, least-met neighbors first."""
    orders = _circular_orders(seats)
    unused = [
        [tuple(company[index] for index in order) for order in orders]
        for company in _companies(count, seats)
    ]
    followed: Counter[tuple[int, int]] = Counter()
    blocks: list[list[Seating]] = [[] for _ in orders]
    for block in blocks:
        for choices in unused:
            seating = min(choices, key=lambda seating: sum(followed[p] for p in neighbors(seating)))
            choices.remove(seating)
            followed.update(neighbors(seating))
            block.append(seating)
    return blocks


class _RingPatterns:
    """With the bots in a ring, a block is one pattern of offsets, set down at every bot.

    All pairs at one distance then meet equally often, so each pattern takes the distances that
    the earlier ones used least.
    """

    def __init__(self, count: int, seats: int) -> None:
        self._count, self._seats = count, seats
        self._stream = Stream("patterns", count, seats)
        self._met = [0] * count
        self._followed = [0] * count
        self._patterns: list[Seating] = []

    def get(self, step: int) -> Seating:
        while len(self._patterns) <= step:
            # With two seats there is one order and nothing to search for.
            companies = [self._company() for _ in range(_TRIES if self._seats > 2 else 1)]
            company = min(companies, key=lambda c: _added_cost(self._met, self._distances(c)))
            few = self._seats <= _MOST_SEATS_TO_LIST_ORDERS
            orders = [(0, *rest) for rest in permutations(company[1:])] if few else [company]
            pattern = min(orders, key=lambda p: _added_cost(self._followed, self._steps(p)))
            for distance in self._distances(pattern):
                self._met[distance] += 1
            for distance in self._steps(pattern):
                self._followed[distance] += 1
            self._patterns.append(pattern)
        return self._patterns[step]

    def _company(self) -> Seating:
        # The first block links each bot to the next, so that all can be compared.
        company = [0] if self._patterns or self._seats == 1 else [0, 1]
        while len(company) < self._seats:
            candidates = [o for o in range(self._count) if o not in company]
            if self._seats > 2:
                candidates = [self._stream.choice(candidates) for _ in range(40)]
            company.append(
                min(
                    candidates, key=lambda o: _added_cost(self._met, self._distances([*company, o]))
                )
            )
        return tuple(company)

    def _distances(self, company: Sequence[int]) -> list[int]:
        return [(one - other) % self._count for one, other in permutations(company, 2)]

    def _steps(self, pattern: Seating) -> list[int]:
        return [(after - one) % self._count for one, after in neighbors(pattern)]


def _added_cost(counts: list[int], distances: list[int]) -> int:
    """How much these would add to the sum of squared counts."""
    return sum([2 * counts[distance] + distances.count(distance) for distance in distances])


_ring_patterns = lru_cache(maxsize=16)(_RingPatterns)
