"""Annuls stored deals, so that the schedule plays them again.

A deal is annulled on appeal, or when a forfeit in it was caused by a memory limit that has since
been raised, or by a busy machine. The functions here change a division's `stage` and `limits` in
memory. The caller saves the division, and rates it again.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from harness.processes.bot_process import ResourceLimits
from harness.storage.rows import Limits, StoredDivision, StoredMatch
from harness.storage.store import Store


def resumable_division(
    candidates: Sequence[StoredDivision], resources: ResourceLimits
) -> StoredDivision | None:
    """Choose the division to resume, among stored ones that differ only in their limits.

    Its results must have been played on as many cores, and with no more memory. One that records no
    limits fits any. The one with the most memory is chosen, or None if none fits.
    """
    wanted = Limits(resources.memory, resources.cores)

    def limits_of(division: StoredDivision) -> Limits:
        return division.limits or wanted

    fitting = [division for division in candidates if limits_of(division).are_within(wanted)]
    return max(fitting, key=lambda division: limits_of(division).most_memory, default=None)


def unfair_matches(
    store: Store, division: StoredDivision, resources: ResourceLimits
) -> list[StoredMatch]:
    """Find the matches with a forfeit that a lower memory limit or a busy machine caused."""
    is_raised = division.limits not in (None, Limits(resources.memory, resources.cores))
    return [
        match
        for match in store.matches(division, among=division.entrants, faulted=True)
        if any(fault.stalled or (is_raised and fault.kind == "memory") for fault in match.faults)
    ]


def adopt_limits(store: Store, division: StoredDivision, resources: ResourceLimits) -> int:
    """Give a division these limits, annul its unfair deals, and return how many those were."""
    unfair = unfair_matches(store, division, resources)
    division.limits = Limits(resources.memory, resources.cores)
    _annul(store, division, unfair)
    return len({match.deal for match in unfair})


def adopt_rematches(
    store: Store, division: StoredDivision, ids: Iterable[int]
) -> tuple[list[int], list[int]]:
    """Annul the deals of the matches with these ids, and restore deals that are appealed no more.

    Returns the deals that are newly annulled and those that count again, each by the id of its
    first match. Other divisions' matches are ignored. Raises UsageError if an id is no match's.
    """
    wanted = {match.deal for match in map(store.match, ids) if match.division is division}
    earlier = division.stage.appealed
    upheld = sorted(wanted - earlier - division.stage.annulled)
    withdrawn = sorted(earlier - wanted)
    # Restoring a deal annuls its replays. The latest goes first, so that the earliest play counts.
    for first in map(store.match, reversed(withdrawn)):
        in_block = store.matches(division, block=first.block, void=True)
        plays = [match for match in in_block if match.position == first.position]
        _annul(store, division, plays)
        restored = {match.id for match in plays if match.deal == first.deal}
        division.stage = replace(division.stage, annulled=division.stage.annulled - restored)
    _annul(store, division, list(map(store.match, upheld)))
    division.stage = replace(division.stage, appealed=earlier.union(upheld).difference(withdrawn))
    return upheld, withdrawn


def _annul(store: Store, division: StoredDivision, matches: Sequence[StoredMatch]) -> None:
    """Annul these matches' deals, and drop the later rounds of their Swiss or knockout."""
    if not matches:
        return
    stage = division.stage
    affected = {match.block for match in matches}
    seats = range(division.conditions.players)
    annulled = {match.deal + rotation for match in matches for rotation in seats}
    dropped, spoiled_contests = set(), set()
    for block in reversed(list(store.blocks(division))):
        if block.contest_key in spoiled_contests:
            dropped.add(block.number)
        elif block.groups and block.number in affected:
            spoiled_contests.add(block.contest_key)
    division.stage = replace(
        stage, annulled=stage.annulled | annulled, dropped=stage.dropped | dropped
    )
