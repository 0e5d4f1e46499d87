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
_TRIES = 6  # The groups that are tried for each ring pattern.
_SAMPLED_OFFSETS = 40  # The offsets that are tried for each seat of such a group.

T = TypeVar("T")


def balanced_block(bots: Sequence[int], seats: int, number: int, seed: str) -> list[Seating]:
    """Return block `number` of an endless round robin, in which all bots have equally many tables.

    With fewer bots than seats, a bot takes several seats at a table.

    >>> sorted(sorted(table) for table in balanced_block([0, 1, 2], 2, 0, "seed"))
    [[0, 1], [0, 2], [1, 2]]
    """
    count = len(bots)
    stream = Stream(seed, "tables", number)
    if not has_every_table(count, seats):
        cycle, step = divmod(number, count - 1)
        bots = Stream(seed, "ring", cycle).shuffled(bots)
        offsets = _ring_patterns(count, seats).get(step)
        seatings = [tuple((first + offset) % count for offset in offsets) for first in range(count)]
    elif seats > _MOST_SEATS_TO_LIST_ORDERS:
        seatings = [tuple(stream.shuffled(group)) for group in _groups(count, seats)]
    else:
        blocks = _full_blocks(count, seats)
        seatings = blocks[number % len(blocks)]
    # Ratings are biased by runs of the same bots, so tables are mixed.
    return stream.shuffled([tuple(bots[index] for index in seating) for seating in seatings])


def has_every_table(count: int, seats: int) -> bool:
    """Whether each block of `count` bots has every combination of them, and not a sample."""
    return count <= seats or math.comb(count - 1, seats - 1) * seats <= _LARGEST_FULL_BLOCK


def rotated(seating: tuple[T, ...], steps: int) -> tuple[T, ...]:
    """Move everyone `steps` seats earlier, around the table.

    >>> rotated(("a", "b", "c"), 1)
    ('b', 'c', 'a')
    """
    steps %= len(seating)
    return seating[steps:] + seating[:steps]


def neighbors(seating: Seating) -> Iterator[tuple[int, int]]:
    """Pair each bot with the one that plays after it. The last is paired with the first."""
    return zip(seating, rotated(seating, 1), strict=True)


def _groups(count: int, seats: int) -> list[Seating]:
    """List every way to fill the seats, with any copies of bots spread as evenly as can be."""
    everyone = tuple(range(count)) * (seats // count)
    return [everyone + extra for extra in combinations(range(count), seats % count)]


def _circular_orders(seats: int) -> list[Seating]:
    """List every order of the seats around a table.

    Orders that between them give each seat different neighbors are listed next to each other.
    """
    strides = [stride for stride in range(1, seats + 1) if math.gcd(stride, seats) == 1]
    orders = (
        tuple((0, *rest)[seat * stride % seats] for seat in range(seats))
        for rest in permutations(range(1, seats))
        for stride in strides
    )
    return list(dict.fromkeys(orders))


@cache
def _full_blocks(count: int, seats: int) -> list[list[Seating]]:
    """Return a cycle of blocks that seats each group in every order, rarest neighbors first."""
    orders = _circular_orders(seats)
    unused = [
        [tuple(group[index] for index in order) for order in orders]
        for group in _groups(count, seats)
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
    """Makes the blocks of a field that is too large for every combination.

    The bots stand in a ring. A block is one pattern of offsets, which gives a table starting at
    each bot. All pairs at one distance then meet equally often, so each pattern takes the distances
    that the earlier ones used least.
    """

    def __init__(self, count: int, seats: int) -> None:
        self._count = count
        self._seats = seats
        self._stream = Stream("patterns", count, seats)
        # By distance in the ring: how often such a pair has met, and has sat one after the other.
        self._met = [0] * count
        self._followed = [0] * count
        self._patterns: list[Seating] = []

    def get(self, step: int) -> Seating:
        """Return the pattern with this index. Each depends on all those before it."""
        while len(self._patterns) <= step:
            pattern = self._next_pattern()
            for distance in self._distances(pattern):
                self._met[distance] += 1
            for distance in self._steps(pattern):
                self._followed[distance] += 1
            self._patterns.append(pattern)
        return self._patterns[step]

    def _next_pattern(self) -> Seating:
        # With two seats there is one order and nothing to search for.
        tries = _TRIES if self._seats > 2 else 1
        group = min([self._choose_group() for _ in range(tries)], key=self._meeting_cost)
        if self._seats > _MOST_SEATS_TO_LIST_ORDERS:
            return group
        orders = [(0, *rest) for rest in permutations(group[1:])]
        return min(orders, key=lambda order: _added_cost(self._followed, self._steps(order)))

    def _choose_group(self) -> Seating:
        """Choose offsets one at a time, each the cheapest of a random sample."""
        # The first block links each bot to the next, so that all can be compared.
        group = [0] if self._patterns or self._seats == 1 else [0, 1]
        while len(group) < self._seats:
            candidates = [offset for offset in range(self._count) if offset not in group]
            if self._seats > 2:
                candidates = [self._stream.choice(candidates) for _ in range(_SAMPLED_OFFSETS)]
            group.append(min(candidates, key=lambda offset: self._meeting_cost([*group, offset])))
        return tuple(group)

    def _meeting_cost(self, group: Sequence[int]) -> int:
        return _added_cost(self._met, self._distances(group))

    def _distances(self, group: Sequence[int]) -> list[int]:
        return [(one - other) % self._count for one, other in permutations(group, 2)]

    def _steps(self, pattern: Seating) -> list[int]:
        return [(after - one) % self._count for one, after in neighbors(pattern)]


def _added_cost(counts: list[int], distances: list[int]) -> int:
    """Return how much the distances would add to the sum of the squared counts."""
    return sum([2 * counts[distance] + distances.count(distance) for distance in distances])


_ring_patterns = lru_cache(maxsize=16)(_RingPatterns)
