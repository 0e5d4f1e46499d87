"""Draws a Swiss round's tables: neighbors in the standings, with as few rematches as can be.

Tables are first filled from the top, each with the nearest bots that have not met. That can strand
old opponents together at the bottom. Then the lowest tables are drawn again as a whole, and more
of them each time, until no rematch is left or the whole field has been tried.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, filterfalse, product

from harness.storage.rows import Seating

Meetings = Mapping[int, Counter[int]]  # For every bot: how often it has met each other one.

# Tables of three or more have no fast exact method, so their search is cut off. Counting steps,
# and not time, keeps the draw the same on every machine.
_SEARCH_STEPS = 200_000
_LIKELY_FILLERS = 10


def draw(order: Sequence[int], seats: int, met: Meetings) -> tuple[list[Seating], Seating]:
    """Return a round's groups, and the bots that fill out a short last one.

    `order` has the bots, the best first.
    """
    drawing = _Drawing(order, seats, met)
    groups = drawing.from_the_top()
    redrawn = 1
    while drawing.rematches(groups) and redrawn < len(groups):
        redrawn *= 2
        if drawing.rematches(groups[-redrawn:]):
            groups[-redrawn:] = drawing.improved(groups[-redrawn:])
    return groups, drawing.fillers(groups[-1])


class _Drawing:
    def __init__(self, order: Sequence[int], seats: int, met: Meetings) -> None:
        self._order, self._seats, self._met = order, seats, met
        self._place = {bot: place for place, bot in enumerate(order)}
        self._costs: dict[Seating, int] = {}
        self._steps_left = 0

    def from_the_top(self) -> list[Seating]:
        """Fill each table in turn, starting with the best bot that has no table yet."""
        waiting = list(self._order)
        groups = []
        while waiting:
            group = (waiting.pop(0),)
            added = self._companions(group, waiting)
            waiting = [bot for bot in waiting if bot not in added]
            groups.append(group + added)
        return groups

    def fillers(self, group: Seating) -> Seating:
        """Choose other bots to fill out a short group, with few rematches and from the bottom."""
        if len(group) == self._seats:
            return ()
        others = [bot for bot in reversed(self._order) if bot not in group]
        lowest = self._companions(group, others)
        likely = sorted(others, key=partial(self._met_at, group))[:_LIKELY_FILLERS]
        choices = [lowest, *combinations(likely, len(lowest))]
        return min(choices, key=lambda fillers: self._met_among(group + fillers))

    def rematches(self, groups: Sequence[Seating]) -> int:
        """Count the earlier meetings within these groups, their fillers included."""
        return sum(map(self._cost, groups))

    def improved(self, groups: list[Seating]) -> list[Seating]:
        """Draw these groups' bots again, or return the same groups if that saves no rematch."""
        bots = sorted((bot for group in groups for bot in group), key=self._place.__getitem__)
        if self._seats == 2:
            better = self._pairs(bots)
        else:
            better = self._after_swaps(groups)
            self._steps_left = _SEARCH_STEPS
            better = self._search(bots, self.rematches(better)) or better
        if self.rematches(better) >= self.rematches(groups):
            return groups
        # The best group comes first, but a short one must come last.
        return sorted(
            better, key=lambda group: (-len(group), min(map(self._place.__getitem__, group)))
        )

    def _companions(self, group: Seating, candidates: Sequence[int]) -> Seating:
        """Fill out a group's table with the first candidates that add the fewest rematches."""
        seating = group
        while len(seating) < min(self._seats, len(group) + len(candidates)):
            others = [bot for bot in candidates if bot not in seating]
            rematches = partial(self._met_at, seating)
            # Finding a bot that has met none of them is much quicker than taking the minimum.
            stranger = next(filterfalse(rematches, others), None)
            seating += (min(others, key=rematches) if stranger is None else stranger,)
        return seating[len(group) :]

    def _met_at(self, seating: Seating, bot: int) -> int:
        return sum([self._met[bot][other] for other in seating])

    def _met_among(self, seating: Seating) -> int:
        return sum([self._met[a][b] for a, b in combinations(seating, 2)])

    def _cost(self, group: Seating) -> int:
        if group not in self._costs:
            self._costs[group] = self._met_among(group + self.fillers(group))
        return self._costs[group]

    def _pairs(self, bots: list[int]) -> list[Seating]:
        """Pair the bots with the fewest rematches, and then as closely as can be, by a matching."""
        import networkx  # It is slow to load, and most draws do without it.

        count = len(bots)
        graph = networkx.Graph()
        # With an odd number, whoever is matched with the place after the last plays a filler.
        for a, b in combinations(range(count + count % 2), 2):
            rematches = self._cost((bots[a], *bots[b : b + 1]))
            graph.add_edge(a, b, weight=rematches * count**3 + (b - a) ** 2)
        pairs = map(sorted, networkx.min_weight_matching(graph))
        return [(bots[a], *bots[b : b + 1]) for a, b in pairs]

    def _after_swaps(self, groups: list[Seating]) -> list[Seating]:
        """Swap bots between tables for as long as that saves a rematch."""
        groups = list(groups)
        before = None
        rematches = self.rematches(groups)
        while rematches and rematches != before:
            for one in range(len(groups)):
                if not self._cost(groups[one]):
                    continue
                nearest = sorted(range(len(groups)), key=lambda index: abs(index - one))
                for other in nearest[1:]:
                    if self._cost(groups[one]):
                        swaps = _swaps(groups[one], groups[other])
                        groups[one], groups[other] = min(swaps, key=self.rematches)
            before, rematches = rematches, self.rematches(groups)
        return groups

    def _search(self, bots: list[int], to_beat: int) -> list[Seating] | None:
        """Search for the best draw with fewer rematches than `to_beat`. None if none is found."""
        if not bots:
            return [] if to_beat > 0 else None
        best = None
        # The first bot sits either at a full table or at the one short table.
        full_tables, spare = divmod(len(bots), self._seats)
        sizes = [self._seats] if full_tables else []
        if spare:
            sizes.append(spare)
        for size in sizes:
            for others in combinations(bots[1:], size - 1):
                self._steps_left -= 1
                if to_beat <= 0 or self._steps_left < 0:
                    return best
                group = (bots[0], *others)
                cost = self._cost(group)
                if cost < to_beat:
                    rest = self._search([bot for bot in bots if bot not in group], to_beat - cost)
                    if rest is not None:
                        best = [group, *rest]
                        to_beat = self.rematches(best)
        return best


def _swaps(one: Seating, other: Seating) -> Iterator[tuple[Seating, Seating]]:
    """Yield the two tables as they are, and then with each pair of their bots exchanged."""
    yield one, other
    for a, b in product(range(len(one)), range(len(other))):
        yield (*one[:a], other[b], *one[a + 1 :]), (*other[:b], one[a], *other[b + 1 :])
