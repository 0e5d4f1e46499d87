"""Works out a division's next deals from wherever the store has got to. All runs resume here.

A planner plans a block at a time: a list of seatings. Each seating is played as one deal, in every
rotation of its seats. The store only ever holds whole deals, together with the block that each
belongs to. So a schedule keeps no state between runs. It repeats any annulled deals, shows a
planner that learns what is stored, finishes the last block that counts, and asks for the next.

A planner that is not adaptive is asked ahead of the results, and is told how many matches each bot
will have had by then. An adaptive one is asked only when all earlier deals are stored.

A seating with a benched or removed bot is skipped, and later blocks are planned without that bot.
Editing a bot needs no rule of its own: it counts as removing one entrant and adding another.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from harness.errors import HarnessError
from harness.processes.bot_process import ResourceLimits
from harness.runs.planner import Deal, Planner
from harness.storage.rows import Block, Limits, StoredDivision, StoredMatch
from harness.storage.store import Store

_NO_BLOCK = Block(-1, "", [], [], 0)


class Schedule:
    def __init__(self, planner: Planner, store: Store) -> None:
        self._planner, self._division, self._store = planner, planner.division, store
        self._has_caught_up = not planner.learns or planner.is_over
        self._expected = 0

    def expected_matches(self) -> int:
        """An estimate of all that was left when `upcoming` was last called and first read."""
        return self._expected * self._division.conditions.players

    def upcoming(self) -> Iterator[Deal]:
        """Yield the deals that can be planned without more results: none, once it is finished.

        Call it again when all have been stored, or when a bot is benched.
        """
        active = {e.number for e in self._division.entrants if e.current and not e.benched}
        repeats = [deal for deal in self._annulled_deals() if active.issuperset(deal.seating)]
        self._expected = len(repeats)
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
            block, specs = store.block(division, matches[0].block), [m.spec for m in matches]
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
        planner, store, division = self._planner, self._store, self._division
        matches = Counter({number: division.entrants[number].matches for number in active})
        block, first = store.last_block(division) or (_NO_BLOCK, 0)
        if block.groups and block.contest_key != planner.key:
            first = block.length  # A round that was drawn for another field is never finished.
        number, dealt = store.next_block_number(division), 0
        while True:
            left = _deals_left(block, first, active)
            for index, count in left.items():
                seating = block.seatings[index]
                matches.update(dict.fromkeys(seating, count * len(seating)))
            # Planning one block ahead tells how much is to come.
            must_wait = planner.adaptive and left
            plan = None if must_wait else planner.plan(number, matches)
            dealt += sum(left.values())
            expected = dealt + (plan.deals_to_go if plan else 0)
            self._expected = max(expected, self._expected if must_wait else 0)
            if left:
                cycle = len(block.seatings)
                positions = (p for p in range(first, block.length) if p % cycle in left)
                yield from planner.deals(block, positions)
            if plan is None:
                return
            length = plan.length or len(plan.seatings)
            block = Block(number, planner.key, list(plan.groups), plan.seatings, length)
            number, first = number + 1, 0


def _deals_left(block: Block, first: int, active: set[int]) -> dict[int, int]:
    """Count each playable seating's deals from a position on. There may be too many to list."""
    cycle = len(block.seatings)
    counts = {
        index: len(range(index, block.length, cycle)) - len(range(index, first, cycle))
        for index, seating in enumerate(block.seatings)
        if active.issuperset(seating)
    }
    return {index: count for index, count in counts.items() if count}


def under_limits(
    candidates: Sequence[StoredDivision], resources: ResourceLimits
) -> StoredDivision | None:
    """Choose the stored division to go on with, among those that are alike but for their limits.

    Its results must have been played on as many cores, and with no more memory. One that records
    no limits fits any.
    """
    wanted = Limits(resources.memory, resources.cores)
    fitting = [each for each in candidates if (each.limits or wanted).are_within(wanted)]
    return max(fitting, key=lambda each: (each.limits or wanted).most_memory, default=None)


def unfair_matches(
    store: Store, division: StoredDivision, resources: ResourceLimits
) -> list[StoredMatch]:
    """Find the forfeits that a lower memory limit caused, or a machine that was too busy."""
    is_raised = division.limits not in (None, Limits(resources.memory, resources.cores))
    return [
        match
        for match in store.matches(division, among=division.entrants, faulted=True)
        if any(fault.stalled or (is_raised and fault.kind == "memory") for fault in match.faults)
    ]


def adopt_limits(store: Store, division: StoredDivision, resources: ResourceLimits) -> int:
    """Give a division these limits, and annul its unfair deals. Returns how many there were."""
    unfair = unfair_matches(store, division, resources)
    division.limits = Limits(resources.memory, resources.cores)
    _annul(store, division, unfair)
    return len({match.deal for match in unfair})


def adopt_rematches(
    store: Store, division: StoredDivision, ids: Iterable[int]
) -> tuple[list[int], list[int]]:
    """Annul the division's deals that have any of these matches, and restore any others that were.

    Returns the deals that are newly annulled and those that count again, by their first matches.
    """
    wanted = {match.deal for match in map(store.match, ids) if match.division is division}
    earlier = division.stage.appealed
    upheld, withdrawn = sorted(wanted - earlier - division.stage.annulled), sorted(earlier - wanted)
    for first in map(store.match, reversed(withdrawn)):  # So that the earliest play counts.
        in_block = store.matches(division, block=first.block, void=True)
        plays = [match for match in in_block if match.position == first.position]
        _annul(store, division, plays)
        restored = {match.id for match in plays if match.deal == first.deal}
        division.stage = replace(division.stage, annulled=division.stage.annulled - restored)
    _annul(store, division, list(map(store.match, upheld)))
    division.stage = replace(division.stage, appealed=earlier.union(upheld).difference(withdrawn))
    return upheld, withdrawn


def _annul(store: Store, division: StoredDivision, matches: Sequence[StoredMatch]) -> None:
    """Make these matches' deals void, and the later rounds of a Swiss or knockout with them."""
    if not matches:
        return
    stage, affected = division.stage, {match.block for match in matches}
    seats = range(division.conditions.players)
    annulled = {match.deal + rotation for match in matches for rotation in seats}
    dropped, spoilt_contests = set(), set()
    for block in reversed(list(store.blocks(division))):
        if block.contest_key in spoilt_contests:
            dropped.add(block.number)
        elif block.groups and block.number in affected:
            spoilt_contests.add(block.contest_key)
    division.stage = replace(
        stage, annulled=stage.annulled | annulled, dropped=stage.dropped | dropped
    )
