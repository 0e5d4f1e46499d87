"""What a bot's own page shows of it, from every division that it has played in."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple, TypeVar

from harness.analysis.leaderboard import Leaderboard, Standing
from harness.analysis.statistics import Row
from harness.contest.standings import Exclusion, OverallStanding
from harness.match.records import Fault
from harness.storage.rows import Entrant, StoredMatch
from harness.web.data import LISTED_MATCHES, Analysis, OwnMatches, SiteData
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
    name: str
    entries: list[Entry]
    overall: OverallStanding | None
    trouble: Exclusion | None
    match_count: int
    latest: list[StoredMatch]
    losses: list[StoredMatch]
    loss_count: int
    fault_counts: Counter[str]  # By kind, for its present version.
    earlier_faults: int
    faults: list[tuple[StoredMatch, Fault]]


def in_turns(queues: Iterable[Sequence[T]]) -> Iterable[T]:
    """Take the first of each queue, then the second of each, and so on."""
    return (each for each in chain.from_iterable(zip_longest(*queues)) if each is not None)


def profile_of(results: SiteData, bot: str, held: Collection[StoredMatch] = ()) -> Profile:
    """Sum a bot up. Among its matches, those whose replays a report has `held` are listed first."""
    entries, own = [], {}
    counts: dict[bool, Counter[str]] = {False: Counter(), True: Counter()}
    for division in results.divisions.values():
        # Where bots qualify, all the matches of those that have left are void.
        entrants = division.field if division.stage.after else division.entrants
        versions = [entrant for entrant in reversed(entrants) if entrant.bot == bot]
        if not versions:
            continue
        board, analysis = results.board(division), results.analysis(division)
        standing = next((each for each in board.standings if each.bot == bot), None)
        rivals = _rivals(board, analysis, standing) if standing else []
        status, findings = results.status(division), results.findings(division)
        entries.append(Entry(board, analysis, status, standing, versions, rivals, findings))
        own[division.name] = results.highlights(division).by_bot[bot]
        for each in versions:
            counts[results.is_superseded(bot, each.version)].update(each.faults)
    replays = [match for match in held if bot in match.bots]

    def choose(
        kind: Callable[[OwnMatches], list[StoredMatch]],
        fits: Callable[[StoredMatch], object],
        most: int,
    ) -> list[StoredMatch]:
        """Give each division its share of the rows, and the present version's matches first."""
        queues = (
            [*(m for m in replays if m.division.name == name and fits(m)), *kind(matches)]
            for name, matches in own.items()
        )
        distinct = [[*{match.id: match for match in queue}.values()] for queue in queues]
        for queue in distinct:
            queue.sort(key=lambda m: results.is_superseded(bot, m.versions[m.bots.index(bot)]))
        chosen = islice(in_turns(distinct), max(most, len(own)))
        return sorted(chosen, key=lambda match: -match.id)

    rows, overview = results.rows_of_a_bot // 2, results.overview
    faulted = choose(
        lambda m: m.faults, lambda m: any(f.bot == bot for f in m.faults), LISTED_MATCHES
    )
    troubles = (*overview.excluded, *overview.earlier_versions)
    return Profile(
        name=bot,
        entries=entries,
        overall=next((each for each in overview.overall if each.bot == bot), None),
        trouble=next((each for each in troubles if each.bot == bot), None),
        match_count=sum(version.matches for entry in entries for version in entry.versions),
        latest=choose(lambda m: m.latest, bool, rows),
        losses=choose(lambda m: m.losses, lambda m: not m.was_won_by(bot), rows),
        loss_count=sum(results.highlights(results.divisions[name]).losses[bot] for name in own),
        fault_counts=counts[False],
        earlier_faults=counts[True].total(),
        faults=[(match, fault) for match in faulted for fault in match.faults if fault.bot == bot],
    )


def _rivals(board: Leaderboard, analysis: Analysis, own: Standing) -> list[Row]:
    """List the bots nearest to it in rank, among those that it has met."""
    met = analysis.head_to_head.get(own.bot, {})
    rows = {each.bot: row for row, each in enumerate(board.standings)}
    others = [bot for bot in rows if bot in met]
    nearest = sorted(others, key=lambda bot: abs(rows[bot] - rows[own.bot]))[:_RIVALS]
    return [met[bot] for bot in sorted(nearest, key=rows.__getitem__)]
