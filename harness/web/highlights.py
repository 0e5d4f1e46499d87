"""The matches of a division that are worth listing, found in one pass."""

from collections import Counter, defaultdict
from heapq import heappush, heappushpop
from typing import NamedTuple

from harness.results.leaderboard import Leaderboard
from harness.results.rows import StoredDivision, StoredMatch
from harness.results.store import Store


class Highlights(NamedTuple):
    latest: list[StoredMatch]
    upsets: list[StoredMatch]  # The greatest first.
    faults: list[StoredMatch]  # One of each bot's each kind first, so that no bot fills the list.
    latest_by_bot: dict[str, list[StoredMatch]]
    faults_by_bot: dict[str, list[StoredMatch]]


def highlights(
    store: Store, division: StoredDivision, board: Leaderboard, most: int, most_by_bot: int
) -> Highlights:
    by_version = {(each.bot, each.version): each.strength_interval for each in board.standings}
    intervals = [by_version.get((entrant.bot, entrant.version)) for entrant in division.entrants]
    found = Highlights([], [], [], defaultdict(list), defaultdict(list))
    upsets: list[tuple[float, int, StoredMatch]] = []  # A heap of the greatest so far.
    faulted: list[tuple[int, StoredMatch]] = []
    causes_seen: Counter[tuple[str, str]] = Counter()
    for match in store.matches(division, latest_first=True):
        _add(found.latest, match, most)
        for entrant in match.entrants:
            own = found.latest_by_bot[entrant.bot]
            # A bot may hold several seats.
            if len(own) < most_by_bot and not (own and own[-1] is match):
                own.append(match)
        if match.faults:
            causes = {(fault.bot, fault.kind) for fault in match.faults}
            if (seen := min(causes_seen[cause] for cause in causes)) < most:
                faulted.append((seen, match))
            causes_seen.update(causes)
            for bot in {fault.bot for fault in match.faults}:
                _add(found.faults_by_bot[bot], match, most_by_bot)
        elif (gap := _surprise(match, intervals)) > 0:
            (heappush if len(upsets) < most else heappushpop)(upsets, (gap, match.id, match))
    found.upsets.extend(match for *_, match in sorted(upsets, reverse=True))
    found.faults.extend(match for _, match in sorted(faulted, key=lambda pair: pair[0])[:most])
    return found


def _add(matches: list[StoredMatch], match: StoredMatch, most: int) -> None:
    if len(matches) < most:
        matches.append(match)


def _surprise(match: StoredMatch, intervals: list[tuple[float, float] | None]) -> float:
    """How far a loser's interval of strength lies above every winner's."""
    winners, losers = [], []
    for entrant, rank in zip(match.entrants, match.ranks, strict=True):
        if (interval := intervals[entrant.number]) is None:
            return 0
        if rank == 1:
            winners.append(interval[1])
        else:
            losers.append(interval[0])
    return max(losers) - max(winners) if losers else 0
