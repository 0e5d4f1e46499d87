"""All that one bot's page says."""

from typing import NamedTuple

from harness.records import Fault
from harness.results.leaderboard import Leaderboard, Standing
from harness.results.rows import Entrant, StoredMatch
from harness.results.statistics import Row
from harness.web.analysis import Analysis
from harness.web.results import LISTED_MATCHES, Results

_RIVALS = 8


class Entry(NamedTuple):
    """The bot in one division."""

    board: Leaderboard
    analysis: Analysis
    standing: Standing | None  # None if it has left the division.
    versions: list[Entrant]  # The newest first.
    rivals: list[Row]


class Profile(NamedTuple):
    name: str
    entries: list[Entry]
    match_count: int
    latest: list[StoredMatch]
    fault_counts: dict[str, int]
    faults: list[tuple[StoredMatch, Fault]]


def profile_of(results: Results, bot: str) -> Profile:
    entries, latest, faulted = [], [], []
    fault_counts: dict[str, int] = {}
    for division in results.divisions.values():
        versions = [entrant for entrant in reversed(division.entrants) if entrant.bot == bot]
        if not versions:
            continue
        board, analysis = results.board(division), results.analysis(division)
        standing = next((each for each in board.standings if each.bot == bot), None)
        rivals = _rivals(board, analysis, standing) if standing else []
        entries.append(Entry(board, analysis, standing, versions, rivals))
        latest += results.highlights(division).latest_by_bot.get(bot, [])
        faulted += results.highlights(division).faults_by_bot.get(bot, [])
        for kind, count in (item for version in versions for item in version.faults.items()):
            fault_counts[kind] = fault_counts.get(kind, 0) + count
    faults = [(m, fault) for m in _latest_first(faulted) for fault in m.faults if fault.bot == bot]
    return Profile(
        bot,
        entries,
        sum(version.matches for entry in entries for version in entry.versions),
        _latest_first(latest)[: results.rows_of_a_bot],
        fault_counts,
        faults[:LISTED_MATCHES],
    )


def _latest_first(matches: list[StoredMatch]) -> list[StoredMatch]:
    return sorted(matches, key=lambda match: -match.id)


def _rivals(board: Leaderboard, analysis: Analysis, own: Standing) -> list[Row]:
    """Of the bots that it has met, those nearest in rank."""
    met = analysis.head_to_head.get(own.bot, {})
    others = [each for each in board.standings if each.bot in met]
    nearest = sorted(others, key=lambda each: abs(each.rank - own.rank))[:_RIVALS]
    return [met[each.bot] for each in sorted(nearest, key=lambda each: each.rank)]
