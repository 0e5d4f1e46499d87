"""What the pages show of a tournament, worked out only as far as a page needs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from hashlib import blake2b
from itertools import chain
from threading import RLock
from typing import Any, TypeVar, cast

from msgspec import convert, json

from harness.analysis.leaderboard import Leaderboard
from harness.api.results import Results
from harness.contest.masking import MaskedStore
from harness.contest.standings import Overview
from harness.runs.comparison import Comparison
from harness.runs.history import History, HistoryRun
from harness.runs.tuning import Tuning, TuningRun
from harness.storage.database import present_run
from harness.storage.rows import StoredDivision
from harness.storage.store import read_store
from harness.text import counted
from harness.web.division_analysis import Analysis, analyze
from harness.web.highlights import Highlights, highlights
from harness.web.rounds import RoundView, rounds_of
from harness.web.status import Runs, Status

LISTED_MATCHES = 10
# The bots' pages share this many rows of matches, so that a wide field makes no huge report.
_ROWS_OF_ALL_BOTS = 5000
_MOST_ROWS_OF_A_BOT = 30

T = TypeVar("T")


class Cache:
    """What has been worked out for each division, for as long as the division stays the same."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str], tuple[str, Any]] = {}
        self._lock = RLock()  # Many requests for one page at once share one computation.

    def get(self, kind: str, division: str, stamp: str, work_out: Callable[[], T]) -> T:
        """Return a division's value of some kind. Call `work_out` only if the stamp has changed."""
        key = (kind, division)
        with self._lock:
            if key not in self._values or self._values[key][0] != stamp:
                self._values[key] = stamp, work_out()
            _, value = self._values[key]
            return cast(T, value)


@contextmanager
def open_site_data(
    results: Results, shows_notes: bool | None, cache: Cache, highlighted: int = LISTED_MATCHES
) -> Iterator["SiteData"]:
    """Read the results as they are now. Raises HarnessError if the database cannot be read.

    If `shows_notes` is None, the bots' notes are shown unless the bots have aliases. `highlighted`
    is the length of a division's lists of highlights.
    """
    # This is read before the store, or else a run that is just finishing would look stopped.
    run = present_run(results.database)
    with read_store(results.database) as store:
        contest = results.contest(store)
        yield SiteData(results, MaskedStore(store, contest, shows_notes), cache, highlighted, run)


class SiteData:
    """The results at one moment. A server passes the same `cache`, to redo only what changed."""

    def __init__(
        self, results: Results, store: MaskedStore, cache: Cache, highlighted: int, run: str | None
    ) -> None:
        self.source = results
        self.store = store
        self._cache = cache
        self._highlighted = max(highlighted, LISTED_MATCHES)
        self._runs = Runs(store.activity, run, store.contest.is_provisional)
        shown = results.shown_divisions(store)
        self.divisions = {division.name: division for division in shown}
        entrants = chain.from_iterable(division.entrants for division in shown)
        self.bots = dict.fromkeys(entrant.bot for entrant in entrants)
        self.entered: dict[str, set[str]] = {}  # By bot: its current versions.
        for division in shown:
            for entrant in division.field:
                if division.experiment:
                    # An experiment is never updated, so only a bot's latest experiment counts.
                    self.entered[entrant.bot] = {entrant.version}
                else:
                    self.entered.setdefault(entrant.bot, set()).add(entrant.version)
        fair_share = _ROWS_OF_ALL_BOTS // max(1, len(self.bots))
        self.rows_per_bot = min(_MOST_ROWS_OF_A_BOT, max(LISTED_MATCHES, fair_share))
        # A division holds its entrants' totals, which every stored match changes.
        self._stamps = {name: _stamp(division) for name, division in self.divisions.items()}
        self.stamp = _stamp((self._stamps, store.contest, self._runs))

    def is_superseded(self, bot: str, version: str) -> bool:
        """Say whether the bot now plays only as other versions. A bot that has left does not."""
        return bot in self.entered and version not in self.entered[bot]

    def is_outdated(self, division: StoredDivision) -> bool:
        """Say whether one of a division's bots has played a later experiment as another version."""
        return any(self.is_superseded(entrant.bot, entrant.version) for entrant in division.field)

    def status(self, division: StoredDivision | None = None) -> Status | None:
        """Return how far one division has got, or all together. None means that it is unknown."""
        if division:
            return self._runs.of_division(division, self.board(division).matches)
        divisions = self.divisions.values()
        parts = [status for status in map(self.status, divisions) if status]
        are_one_run = len(parts) == len(divisions) and not any(d.experiment for d in divisions)
        return self._runs.of_all(parts, are_one_run)

    @cached_property
    def overview(self) -> Overview:
        """The standings over all divisions, and the bots that are excluded."""
        return self.source.overview_of(self.store, self.store.contest, self.board)

    def rounds(self, division: StoredDivision) -> list[RoundView]:
        """Return the rounds of a Swiss or a knockout. Other formats have none."""
        return self._cached("rounds", division, lambda: rounds_of(self.store, division))

    def board(self, division: StoredDivision) -> Leaderboard:
        """Return a division's leaderboard."""
        return self._cached(
            "board", division, lambda: self.source.leaderboard_in(self.store, division)
        )

    def analysis(self, division: StoredDivision) -> Analysis:
        """Return a division's statistics."""
        return self._cached(
            "analysis", division, lambda: analyze(self.store, division, self.board(division))
        )

    def highlights(self, division: StoredDivision) -> Highlights:
        """Return the matches of a division that are worth listing."""
        return self._cached(
            "highlights",
            division,
            lambda: highlights(
                self.store, division, self.board(division), self._highlighted, self.rows_per_bot
            ),
        )

    def experiment(self, division: StoredDivision) -> Comparison | Tuning | History | None:
        """Return an experiment's result so far, or None if the division has no such result."""
        if not (division.experiment and division.experiment.result):
            return None
        if division.format == TuningRun.kind:
            return convert(division.experiment.result, Tuning)
        if division.format == HistoryRun.kind:
            return convert(division.experiment.result, History)
        return convert(division.experiment.result, Comparison)

    def findings(self, division: StoredDivision) -> list[str]:
        """Put an experiment's result into words, the verdict first. Other divisions have none."""
        result = self.experiment(division)
        if not result:
            return []
        sentences = result.sentences()
        status = self.status(division)
        if status and status.state == "failed":
            worst = max(division.entrants, key=lambda entrant: entrant.faults_in_a_row)
            if worst.faults_in_a_row:
                streak = counted(worst.faults_in_a_row, "match")
                sentences[0] = f"No verdict: {worst.bot} faulted in {streak} in a row."
            else:
                sentences[0] = "No verdict: a bot kept faulting."
        elif status and status.state == "in progress" and isinstance(result, Tuning):
            sentences[0] = f"The tuning of {result.bot} is still running."
        return sentences

    def match_count(self) -> int:
        """Count the matches that are not void, those of earlier versions included."""
        return sum(
            self.store.count_matches(division, division.entrants)
            for division in self.divisions.values()
        )

    def _cached(self, kind: str, division: StoredDivision, work_out: Callable[[], T]) -> T:
        return self._cache.get(kind, division.name, self._stamps[division.name], work_out)


def _stamp(value: object) -> str:
    """Return a digest that changes whenever the value does."""
    return blake2b(json.encode(value), digest_size=8).hexdigest()
