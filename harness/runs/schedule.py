"""Works out a division's next deals from what the store holds. All runs resume here.

A planner plans one block at a time, which is a list of seatings. Each seating is played as one
deal, in every rotation of its seats. The store holds only whole deals, with the block that each
belongs to, so a schedule keeps no state between runs. It repeats any annulled deals, shows the
stored results to a planner that learns, finishes the last block that counts, and asks for the next.

A planner that is not adaptive is asked ahead of the results, and is told how many matches each bot
will have had by then. An adaptive one is asked only when all earlier deals are stored.

A seating with a benched or removed bot is skipped, and later blocks are planned without that bot.
Editing a bot needs no rule of its own: it counts as removing one entrant and adding another.
"""

from collections import Counter
from collections.abc import Iterator

from harness.errors import HarnessError
from harness.runs.planner import Deal, Planner
from harness.storage.rows import Block
from harness.storage.store import Store

_NO_BLOCK = Block(-1, "", [], [], 0)


class Schedule:
    """The deals that one planner's division has yet to play, in order."""

    def __init__(self, planner: Planner, store: Store) -> None:
        self._planner = planner
        self._division = planner.division
        self._store = store
        self._has_caught_up = not planner.learns or planner.is_over
        self._expected_deals = 0

    def expected_matches(self) -> int:
        """Estimate the matches that were left when the latest `upcoming` began to be read."""
        return self._expected_deals * self._division.conditions.players

    def upcoming(self) -> Iterator[Deal]:
        """Yield the deals that can be planned without more results. A finished division has none.

        Call it again when they have all been stored, or when a bot is benched. Raises HarnessError
        if a planner that learns would not have played the stored matches.
        """
        active = {e.number for e in self._division.entrants if e.current and not e.benched}
        repeats = [deal for deal in self._annulled_deals() if active.issuperset(deal.seating)]
        self._expected_deals = len(repeats)
        if repeats:
            yield from repeats
            return
        if not self._has_caught_up:
            self._has_caught_up = True
            self._show_stored_results()
        if not self._planner.is_over:
            yield from self._new_deals(active)

    def _annulled_deals(self) -> Iterator[Deal]:
        store, division = self._store, self._division
        for matches in store.deals_to_repeat(division):
            block = store.block(division, matches[0].block)
            specs = [match.spec for match in matches]
            yield Deal(block, matches[0].position, specs, is_repeat=True)

    def _show_stored_results(self) -> None:
        planner, store, division = self._planner, self._store, self._division
        for stored, results in store.results(division):
            if planner.is_over:
                break
            (deal,) = planner.deals(store.block(division, stored[0].block), [stored[0].position])
            if deal.specs != [match.spec for match in stored]:
                raise HarnessError(
                    f"the stored matches of {division.name} are not those that this harness "
                    "would play, so it cannot go on from them; give another --seed or --database"
                )
            planner.learn(deal, results)

    def _new_deals(self, active: set[int]) -> Iterator[Deal]:
        """Yield the rest of the last stored block, and then the deals of each new one."""
        planner, store, division = self._planner, self._store, self._division
        matches = Counter({number: division.entrants[number].matches for number in active})
        block, first = store.last_block(division) or (_NO_BLOCK, 0)
        if block.groups and block.contest_key != planner.key:
            first = block.length  # A round that was drawn for another field is never finished.
        next_number = store.next_block_number(division)
        dealt = 0
        while True:
            unplayed = _deals_left(block, first, active)
            for index, count in unplayed.items():
                seating = block.seatings[index]
                matches.update(dict.fromkeys(seating, count * len(seating)))
            dealt += sum(unplayed.values())
            if planner.adaptive and unplayed:  # The next block has to wait for these results.
                plan = None
                self._expected_deals = max(dealt, self._expected_deals)
            else:  # Planning one block ahead tells how much is to come.
                plan = planner.plan(next_number, matches)
                self._expected_deals = dealt + (plan.deals_to_go if plan else 0)
            if unplayed:
                cycle = len(block.seatings)
                positions = (p for p in range(first, block.length) if p % cycle in unplayed)
                yield from planner.deals(block, positions)
            if plan is None:
                return
            length = plan.length or len(plan.seatings)
            block = Block(next_number, planner.key, list(plan.groups), plan.seatings, length)
            next_number += 1
            first = 0


def _deals_left(block: Block, first: int, active: set[int]) -> dict[int, int]:
    """Count the deals from position `first` on, by the index of each seating that can be played.

    They are counted, and not listed, because a long round may have very many.
    """
    cycle = len(block.seatings)
    counts = {
        index: len(range(index, block.length, cycle)) - len(range(index, first, cycle))
        for index, seating in enumerate(block.seatings)
        if active.issuperset(seating)
    }
    return {index: count for index, count in counts.items() if count}
