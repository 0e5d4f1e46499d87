"""Picks a division's matches that are worth a look: the latest, upsets, faults and losses."""

from collections import Counter
from heapq import heappop, heappush
from typing import NamedTuple

from harness.analysis.leaderboard import Leaderboard
from harness.storage.rows import StoredDivision, StoredMatch
from harness.storage.store import Store


class BotMatches(NamedTuple):
    """One bot's matches in one division, the latest first."""

    latest: list[StoredMatch]
    losses: list[StoredMatch]
    faults: list[StoredMatch]


class Highlights(NamedTuple):
    """The matches of a division that are worth listing."""

    latest: list[StoredMatch]
    upsets: list[StoredMatch]  # The greatest first.
    faults: list[StoredMatch]  # Each bot and kind of fault comes once before any comes twice.
    by_bot: dict[str, BotMatches]
    losses: Counter[str]  # By bot: how many it did not win.


def highlights(
    store: Store, division: StoredDivision, board: Leaderboard, most: int, most_by_bot: int
) -> Highlights:
    """Pick a division's highlights, in one pass over its matches.

    The division's lists have at most `most` matches each, and a bot's lists `most_by_bot`.
    """
    by_version = {(s.bot, s.version): s.strength_interval for s in board.standings}
    intervals = [by_version.get((entrant.bot, entrant.version)) for entrant in division.entrants]
    by_bot = {entrant.bot: BotMatches([], [], []) for entrant in division.entrants}
    latest: list[StoredMatch] = []
    losses: Counter[str] = Counter()
    upsets: list[tuple[float, int, StoredMatch]] = []  # A heap of the greatest so far.
    faulted: list[tuple[int, StoredMatch]] = []  # With how often the fault was seen before.
    causes_seen: Counter[tuple[str, str]] = Counter()
    for match in store.matches(division, among=division.entrants, latest_first=True):
        _append_if_room(latest, match, most)
        for bot in {entrant.bot for entrant in match.entrants}:
            _append_if_room(by_bot[bot].latest, match, most_by_bot)
            if not match.was_won_by(bot):
                _append_if_room(by_bot[bot].losses, match, most_by_bot)
                losses[bot] += 1
        if match.faults:
            causes = {(fault.bot, fault.kind) for fault in match.faults}
            times_seen = min(causes_seen[cause] for cause in causes)
            if times_seen < most:
                faulted.append((times_seen, match))
            causes_seen.update(causes)
            for bot in {fault.bot for fault in match.faults}:
                _append_if_room(by_bot[bot].faults, match, most_by_bot)
            continue
        size = _upset_size(match, intervals)
        if size > 0:
            heappush(upsets, (size, match.id, match))
            if len(upsets) > most:
                heappop(upsets)
    faulted.sort(key=lambda pair: pair[0])
    return Highlights(
        latest=latest,
        upsets=[match for _, _, match in sorted(upsets, reverse=True)],
        faults=[match for _, match in faulted[:most]],
        by_bot=by_bot,
        losses=losses,
    )


def _append_if_room(matches: list[StoredMatch], match: StoredMatch, most: int) -> None:
    if len(matches) < most:
        matches.append(match)


def _upset_size(match: StoredMatch, intervals: list[tuple[float, float] | None]) -> float:
    """Return how far a loser's interval of strength lies above every winner's.

    The result is positive only for an upset. `intervals` is by entrant number.
    """
    winners, losers = [], []
    for entrant, rank in zip(match.entrants, match.ranks, strict=True):
        interval = intervals[entrant.number]
        if interval is None:
            return 0
        if rank == 1:
            winners.append(interval[1])
        else:
            losers.append(interval[0])
    return max(losers) - max(winners) if losers else 0
