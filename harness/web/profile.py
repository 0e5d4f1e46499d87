"""What a bot's own page shows of it, from every division that it has played in."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeVar

from harness.analysis.leaderboard import Leaderboard, Standing
from harness.analysis.statistics import Row
from harness.contest.standings import Exclusion, OverallStanding
from harness.match.records import Fault
from harness.storage.rows import Entrant, StoredDivision, StoredMatch
from harness.web.data import LISTED_MATCHES, SiteData
from harness.web.division_analysis import Analysis
from harness.web.highlights import BotMatches
from harness.web.status import Status

_RIVALS = 8

T = TypeVar("T")


class Entry(NamedTuple):
    """The bot in one division."""

    board: Leaderboard
    analysis: Analysis
    status: Status | None
    standing: Standing | None  # None if it has left the division.
    versions: list[Entrant]  # The newest first.
    rivals: list[Row]
    findings: list[str]  # If the division is an experiment.


class Profile(NamedTuple):
    """Everything that a bot's page shows."""

    name: str
    entries: list[Entry]
    overall: OverallStanding | None
    trouble: Exclusion | None  # Why it is excluded, or plays as an earlier version.
    match_count: int
    latest: list[StoredMatch]
    losses: list[StoredMatch]
    loss_count: int
    fault_counts: Counter[str]  # By kind, for its present version.
    earlier_faults: int  # How many its earlier versions had.
    faults: list[tuple[StoredMatch, Fault]]


def interleave(queues: Iterable[Iterable[T]]) -> Iterable[T]:
    """Take the first of each queue, then the second of each, and so on.

    >>> list(interleave(["abc", "x"]))
    ['a', 'x', 'b', 'c']
    """
    return (item for item in chain.from_iterable(zip_longest(*queues)) if item is not None)


def profile_of(results: SiteData, bot: str, with_replays: Collection[StoredMatch] = ()) -> Profile:
    """Gather a bot's profile. Its lists prefer the matches that a report has `with_replays`."""
    entries = {}
    for name, division in results.divisions.items():
        if entry := _entry(results, division, bot):
            entries[name] = entry
    highlights = {name: results.highlights(results.divisions[name]) for name in entries}
    replayed = [match for match in with_replays if bot in match.bots]

    def choose(
        listed: Callable[[BotMatches], list[StoredMatch]],
        fits: Callable[[StoredMatch], bool],
        most: int,
    ) -> list[StoredMatch]:
        """Choose from the replayed matches that fit, and then from one list of highlights."""
        queues = []
        for name in entries:
            preferred = [match for match in replayed if match.division.name == name and fits(match)]
            queues.append(preferred + listed(highlights[name].by_bot[bot]))
        return _share_rows(results, bot, queues, most)

    def has_faulted(match: StoredMatch) -> bool:
        return any(fault.bot == bot for fault in match.faults)

    versions = list(chain.from_iterable(entry.versions for entry in entries.values()))
    fault_counts: Counter[str] = Counter()
    earlier_faults = 0
    for entrant in versions:
        if results.is_superseded(bot, entrant.version):
            earlier_faults += sum(entrant.faults.values())
        else:
            fault_counts.update(entrant.faults)
    faults = []
    for match in choose(lambda lists: lists.faults, has_faulted, LISTED_MATCHES):
        faults += [(match, fault) for fault in match.faults if fault.bot == bot]
    rows = results.rows_per_bot // 2
    overview = results.overview
    exclusions = (*overview.excluded, *overview.earlier_versions)
    return Profile(
        name=bot,
        entries=list(entries.values()),
        overall=next((standing for standing in overview.overall if standing.bot == bot), None),
        trouble=next((exclusion for exclusion in exclusions if exclusion.bot == bot), None),
        match_count=sum(entrant.matches for entrant in versions),
        latest=choose(lambda lists: lists.latest, lambda match: True, rows),
        losses=choose(lambda lists: lists.losses, lambda match: not match.was_won_by(bot), rows),
        loss_count=sum(highlights[name].losses[bot] for name in entries),
        fault_counts=fault_counts,
        earlier_faults=earlier_faults,
        faults=faults,
    )


def _entry(results: SiteData, division: StoredDivision, bot: str) -> Entry | None:
    """Return the bot's entry for a division, or None if the division does not have it."""
    # In a division that bots qualify for, the matches of those that have left are all void.
    entrants = division.field if division.stage.after else division.entrants
    versions = [entrant for entrant in reversed(entrants) if entrant.bot == bot]
    if not versions:
        return None
    board = results.board(division)
    analysis = results.analysis(division)
    standing = next((standing for standing in board.standings if standing.bot == bot), None)
    return Entry(
        board=board,
        analysis=analysis,
        status=results.status(division),
        standing=standing,
        versions=versions,
        rivals=_rivals(board, analysis, bot) if standing else [],
        findings=results.findings(division),
    )


def _share_rows(
    results: SiteData, bot: str, queues: list[list[StoredMatch]], most: int
) -> list[StoredMatch]:
    """Take about `most` matches from the divisions' queues in turn, and list the latest first.

    Every division gets at least one row, and the bot's present version is preferred.
    """

    def is_by_earlier_version(match: StoredMatch) -> bool:
        return results.is_superseded(bot, match.versions[match.bots.index(bot)])

    ordered = []
    for queue in queues:
        distinct = {match.id: match for match in queue}
        ordered.append(sorted(distinct.values(), key=is_by_earlier_version))
    chosen = islice(interleave(ordered), max(most, len(queues)))
    return sorted(chosen, key=lambda match: -match.id)


def _rivals(board: Leaderboard, analysis: Analysis, bot: str) -> list[Row]:
    """Return the bot's head-to-head rows against the opponents that are nearest to it in rank."""
    met = analysis.head_to_head.get(bot, {})
    position = {standing.bot: index for index, standing in enumerate(board.standings)}
    opponents = [name for name in position if name in met]
    nearest = sorted(opponents, key=lambda name: abs(position[name] - position[bot]))[:_RIVALS]
    return [met[name] for name in opponents if name in nearest]
