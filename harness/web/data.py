"""What the pages show of a tournament, worked out only as far as a page needs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from hashlib import blake2b
from heapq import heappush, heappushpop
from threading import RLock
from typing import Any, NamedTuple, TypeVar, cast

from msgspec import convert, json

from harness.analysis import statistics
from harness.analysis.leaderboard import Leaderboard
from harness.analysis.statistics import Row
from harness.api.results import Results
from harness.contest.masking import MaskedStore
from harness.contest.standings import Overview
from harness.runs.comparison import Comparison
from harness.runs.history import History, HistoryRun
from harness.runs.tuning import Tuning, TuningRun
from harness.storage.database import present_run
from harness.storage.rows import StoredDivision, StoredMatch
from harness.storage.store import Store, read_store
from harness.text import counted
from harness.web.charts import LineChart, Scale, rating_scale
from harness.web.rounds import RoundView, rounds_of
from harness.web.status import Runs, Status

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
    current = [entrant.bot for entrant in division.field]
    head_to_head: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in statistics.head_to_head(outcomes, current):
        head_to_head[row["bot"]][row["opponent"]] = row

    most = max(_TIMED_MATCHES, _TIMED_MATCHES_PER_BOT * len(current))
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


class OwnMatches(NamedTuple):
    """One bot's matches in one division, the latest first."""

    latest: list[StoredMatch]
    losses: list[StoredMatch]
    faults: list[StoredMatch]


class Highlights(NamedTuple):
    latest: list[StoredMatch]
    upsets: list[StoredMatch]  # The greatest first.
    faults: list[StoredMatch]  # One of each bot's each kind first, so that no bot fills the list.
    by_bot: dict[str, OwnMatches]
    losses: Counter[str]  # By bot: how many it did not win.


def highlights(
    store: Store, division: StoredDivision, board: Leaderboard, most: int, most_by_bot: int
) -> Highlights:
    by_version = {(each.bot, each.version): each.strength_interval for each in board.standings}
    intervals = [by_version.get((entrant.bot, entrant.version)) for entrant in division.entrants]
    by_bot = {entrant.bot: OwnMatches([], [], []) for entrant in division.entrants}
    found = Highlights([], [], [], by_bot, Counter())
    upsets: list[tuple[float, int, StoredMatch]] = []  # A heap of the greatest so far.
    faulted: list[tuple[int, StoredMatch]] = []
    causes_seen: Counter[tuple[str, str]] = Counter()
    for match in store.matches(division, among=division.entrants, latest_first=True):
        _add(found.latest, match, most)
        for bot in {entrant.bot for entrant in match.entrants}:
            own = found.by_bot[bot]
            _add(own.latest, match, most_by_bot)
            if not match.was_won_by(bot):
                _add(own.losses, match, most_by_bot)
                found.losses[bot] += 1
        if match.faults:
            causes = {(fault.bot, fault.kind) for fault in match.faults}
            if (seen := min(causes_seen[cause] for cause in causes)) < most:
                faulted.append((seen, match))
            causes_seen.update(causes)
            for bot in {fault.bot for fault in match.faults}:
                _add(found.by_bot[bot].faults, match, most_by_bot)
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


class Cache:
    """What has been worked out for each division, for as long as the division stays the same."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], tuple[str, Any]] = {}
        self._lock = RLock()  # A class that opens one page at once has it worked out once.

    def get(self, kind: str, division: str, stamp: str, work_out: Callable[[], T]) -> T:
        with self._lock:
            if self._values.get((kind, division), "?")[0] != stamp:
                self._values[kind, division] = stamp, work_out()
            return cast(T, self._values[kind, division][1])


LISTED_MATCHES = 10
# The bots' pages share this many rows of matches, so that a wide field makes no huge report.
_ROWS_OF_ALL_BOTS = 5000
_MOST_ROWS_OF_A_BOT = 30


@contextmanager
def open_site_data(
    results: Results, shows_notes: bool | None, cache: Cache, highlighted: int = LISTED_MATCHES
) -> Iterator["SiteData"]:
    """Read the results as they are now."""
    run = present_run(results.database)  # First, or a run that is ending would look stopped.
    with read_store(results.database) as store:
        contest = results.contest(store)
        yield SiteData(results, MaskedStore(store, contest, shows_notes), cache, highlighted, run)


class SiteData:
    """The results at one moment. A server passes the same `cache`, to redo only what changed."""

    def __init__(
        self, results: Results, store: MaskedStore, cache: Cache, highlighted: int, run: str | None
    ) -> None:
        self.source, self.store, self._cache = results, store, cache
        self._highlighted = max(highlighted, LISTED_MATCHES)
        self._runs = Runs(store.activity, run, store.contest.is_provisional)
        shown = results.shown_divisions(store)
        self.divisions = {division.name: division for division in shown}
        entrants = [entrant for each in shown for entrant in each.entrants]
        self.bots = dict.fromkeys(entrant.bot for entrant in entrants)
        self.entered: dict[str, set[str]] = {}  # By bot: its current versions.
        for division in shown:
            for entrant in division.field:
                # An experiment is never brought up to date, so the latest has a bot's version.
                others = set() if division.experiment else self.entered.get(entrant.bot, set())
                self.entered[entrant.bot] = {*others, entrant.version}
        self.rows_of_a_bot = min(
            _MOST_ROWS_OF_A_BOT, max(LISTED_MATCHES, _ROWS_OF_ALL_BOTS // max(1, len(self.bots)))
        )
        # A division holds its entrants' totals, which every stored match changes.
        self._stamps = {name: _stamp(division) for name, division in self.divisions.items()}
        self.stamp = _stamp((self._stamps, store.contest, self._runs))

    def is_superseded(self, bot: str, version: str) -> bool:
        return version not in self.entered.get(bot, [version])

    def is_outdated(self, division: StoredDivision) -> bool:
        """Whether one of its bots has played a later experiment as another version."""
        return any(self.is_superseded(each.bot, each.version) for each in division.field)

    def status(self, division: StoredDivision | None = None) -> Status | None:
        """Say how far a division has got, or all of them. None if no run has recorded that."""
        if division:
            return self._runs.of_division(division, self.board(division).matches)
        divisions = self.divisions.values()
        parts = [status for status in map(self.status, divisions) if status]
        are_one_run = len(parts) == len(divisions) and not any(d.experiment for d in divisions)
        return self._runs.of_all(parts, are_one_run)

    @cached_property
    def overview(self) -> Overview:
        return self.source.overview_of(self.store, self.store.contest, self.board)

    def rounds(self, division: StoredDivision) -> list[RoundView]:
        return self._cached("rounds", division, lambda: rounds_of(self.store, division))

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

    def experiment(self, division: StoredDivision) -> Comparison | Tuning | History | None:
        """The result so far, if the division is a comparison, a tuning or a history."""
        if not (division.experiment and division.experiment.result):
            return None
        if division.format == TuningRun.kind:
            return convert(division.experiment.result, Tuning)
        if division.format == HistoryRun.kind:
            return convert(division.experiment.result, History)
        return convert(division.experiment.result, Comparison)

    def findings(self, division: StoredDivision) -> list[str]:
        """Put an experiment's result into words, the verdict first. Other divisions have none."""
        result, status = self.experiment(division), self.status(division)
        if not result:
            return []
        said = result.sentences()
        if status and status.state == "failed":
            worst = max(division.entrants, key=lambda each: each.faults_in_a_row)
            streak = counted(worst.faults_in_a_row, "match")
            cause = f"{worst.bot} faulted in {streak} in a row" if worst.faults_in_a_row else ""
            said[0] = f"No verdict: {cause or 'a bot kept faulting'}."
        elif status and status.state == "in progress" and isinstance(result, Tuning):
            said[0] = f"The tuning of {result.bot} is still running."
        return said

    def match_count(self) -> int:
        """Count the matches that are not void, those of earlier versions included."""
        return sum(
            self.store.count_matches(each, each.entrants) for each in self.divisions.values()
        )

    def _cached(self, kind: str, division: StoredDivision, work_out: Callable[[], T]) -> T:
        return self._cache.get(kind, division.name, self._stamps[division.name], work_out)


def _stamp(value: object) -> str:
    return blake2b(json.encode(value), digest_size=8).hexdigest()
