"""Records which of a division's matches are void, so that none has to be deleted."""

from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct


class Period(Struct, frozen=True, omit_defaults=True):
    """Consecutive blocks of a division that were planned for the same field."""

    first_block: int = 0
    without: tuple[int, ...] = ()  # The entrants that were disqualified.
    qualified: tuple[int, ...] | None = None  # Those who played, if they had to qualify.

    def counts_in(self, present: "Period") -> bool:
        """Whether this period's blocks still count in the `present` period.

        They do not if other bots have qualified since, or if they were planned without a bot that
        is no longer disqualified.
        """
        return self.qualified == present.qualified and {*self.without} <= {*present.without}


class Stage(Struct, frozen=True, omit_defaults=True):
    """Where a division stands in its tournament, and which of its matches are void.

    A match is void if a disqualified bot had a seat in it, if its block's period no longer counts,
    or if it was annulled. Nothing is deleted, so undoing a change restores the results exactly.
    """

    after: tuple[str, ...] = ()  # The divisions that its bots qualify from.
    is_waiting: bool = False  # Whether those divisions have yet to finish.
    periods: tuple[Period, ...] = (Period(),)  # The last is the present one.
    annulled: frozenset[int] = frozenset()  # The ids of matches whose deals are played again.
    dropped: frozenset[int] = frozenset()  # The rounds that were drawn from annulled results.
    appealed: frozenset[int] = frozenset()  # The deals that `rematch` annulled, by first match.
    closing: str = ""  # In a closing run, the digest of its field.
    # If a Swiss or knockout was held more than once: the spans of blocks, as (first, last), that
    # are not rounds of the one that stands.
    other_contests: tuple[tuple[int, int], ...] = ()

    def void_blocks(self) -> list[range]:
        """Return the ranges of block numbers whose matches are all void."""
        spans: list[range] = []
        for period, following in pairwise(self.periods):
            if period.counts_in(self.periods[-1]):
                continue
            start = period.first_block
            if spans and spans[-1].stop == start:
                start = spans.pop().start
            spans.append(range(start, following.first_block))
        return spans + [range(number, number + 1) for number in sorted(self.dropped)]

    def voids(self, match: int, block: int, entrants: Iterable[int]) -> bool:
        """Whether a match is void, given its id, its block's number and its entrants' numbers."""
        if match in self.annulled or any(block in blocks for blocks in self.void_blocks()):
            return True
        return not set(self.periods[-1].without).isdisjoint(entrants)
