"""What the pages show of a tournament, worked out only as far as a page needs."""

from collections import Counter, defaultdict
from collections.abc import Callable
from hashlib import blake2b
from heapq import heappush, heappushpop
from typing import Any, NamedTuple, TypeVar, cast

from msgspec import convert, json

from harness.analysis import statistics
from harness.analysis.leaderboard import Leaderboard, Standing
from harness.analysis.statistics import Row
from harness.api.results import Results
from harness.authoring.compare import Comparison
from harness.authoring.tune import Tuning, TuningRun
from harness.match.records import Fault
from harness.storage.rows import Entrant, StoredDivision, StoredMatch
from harness.storage.store import Store
from harness.web.charts import LineChart, Scale, rating_scale

_TIMED_MATCHES = 500
_TIMED_MATCHES_PER_BOT = 2
_BOTS_IN_CHART = 30


class Analysis(NamedTuple):
    head_to_head: dict[str, dict[str, Row]]  # By bot, then opponent.
    seats: list[Row]
    times: dict[int, Row]  # By entrant.
    timed_matches: int
    history: LineChart | None
    field: Scale  # The span of all the ratings.


def analyse(store: Store, division: StoredDivision, board: Leaderboard) -> Analysis:
    outcomes = store.outcomes(division)
    entrants = division.entrants
    current = [entrant for entrant in entrants if entrant.current]
    head_to_head: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in statistics.head_to_head(outcomes, current, [entrant.bot for entrant in entrants]):
        head_to_head[row["bot"]][row["opponent"]] = row

    most = max(_TIMED_MATCHES, _TIMED_MATCHES_PER_BOT * len(entrants))
    numbers = [str(entrant.number) for entrant in entrants]
    sample = statistics.sample_records(store, division, most)
    times = {int(row["bot"]): row for row in statistics.move_times(sample, numbers)}
    # A sample may miss a rare timeout, which is the slowest decision of all.
    timeouts = {
        match.entrants[fault.seat].number: match
        for match in store.matches(division, faulted=True)
        for fault in match.faults
        if fault.kind == "timeout" and fault.decision
    }
    for row in statistics.move_times(((m, store.record(m)) for m in timeouts.values()), numbers):
        own = times.setdefault(int(row["bot"]), row)
        own["worst_ms"] = max(own["worst_ms"], row["worst_ms"])
    return Analysis(
        dict(head_to_head),
        statistics.seat_advantage(outcomes),
        times,
        min(board.matches, most - most % board.players),
        _history(store, division, board) if board.rating == "trueskill" else None,
        rating_scale(board, board.standings),
    )


def _history(store: Store, division: StoredDivision, board: Leaderboard) -> LineChart | None:
    stored = store.rating_history(division)
    numbers = {entrant.bot: entrant.number for entrant in division.entrants if entrant.current}
    series = []
    for standing in board.standings[:_BOTS_IN_CHART]:
        if steps := stored.get(numbers[standing.bot]):
            points = [(matches, mu) for matches, mu, _ in steps]
            series.append((standing.bot, [*points, (standing.matches, standing.mu)]))
    return LineChart(series) if series else None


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


T = TypeVar("T")
# By kind and division: the stamp for which a value was worked out, and that value.
Cache = dict[tuple[str, str], tuple[str, Any]]

LISTED_MATCHES = 10
# The bots' pages share this many rows of matches, so that a wide field makes no huge report.
_ROWS_OF_ALL_BOTS = 5000
_MOST_ROWS_OF_A_BOT = 30


class SiteData:
    """The results at one moment. A server passes the same `cache`, to redo only what changed."""

    def __init__(
        self, results: Results, store: Store, cache: Cache, highlighted: int = LISTED_MATCHES
    ) -> None:
        self.source, self.store, self._cache = results, store, cache
        self._highlighted = max(highlighted, LISTED_MATCHES)
        shown = results.shown_divisions(store)
        self.divisions = {division.name: division for division in shown}
        self.bots = dict.fromkeys(entrant.bot for each in shown for entrant in each.entrants)
        self.rows_of_a_bot = min(
            _MOST_ROWS_OF_A_BOT, max(LISTED_MATCHES, _ROWS_OF_ALL_BOTS // max(1, len(self.bots)))
        )
        # A division holds its entrants' totals, which every stored match changes.
        self._stamps = {name: _stamp(division) for name, division in self.divisions.items()}
        self.stamp = _stamp(self._stamps)

    def board(self, division: StoredDivision) -> Leaderboard:
        return self._cached("board", division, lambda: self.source.board_of(self.store, division))

    def analysis(self, division: StoredDivision) -> Analysis:
        return self._cached(
            "analysis", division, lambda: analyse(self.store, division, self.board(division))
        )

    def highlights(self, division: StoredDivision) -> Highlights:
        return self._cached(
            "highlights",
            division,
            lambda: highlights(
                self.store, division, self.board(division), self._highlighted, self.rows_of_a_bot
            ),
        )

    def experiment(self, division: StoredDivision) -> Comparison | Tuning | None:
        """The result so far, if the division is a comparison or a tuning."""
        if not (division.experiment and division.experiment.result):
            return None
        if division.format == TuningRun.kind:
            return convert(division.experiment.result, Tuning)
        return convert(division.experiment.result, Comparison)

    def match_count(self) -> int:
        return sum(self.board(division).matches for division in self.divisions.values())

    def _cached(self, kind: str, division: StoredDivision, work_out: Callable[[], T]) -> T:
        stamp, value = self._cache.get((kind, division.name), ("", None))
        if stamp != self._stamps[division.name]:
            value = work_out()
            self._cache[kind, division.name] = self._stamps[division.name], value
        return cast(T, value)


def _stamp(value: object) -> str:
    return blake2b(json.encode(value), digest_size=8).hexdigest()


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


def profile_of(results: SiteData, bot: str) -> Profile:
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
