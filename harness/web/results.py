"""One snapshot of a tournament's results, worked out only as far as a page needs."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Any, TypeVar, cast

from msgspec import json

from harness.config.model import Config
from harness.results.leaderboard import Leaderboard, leaderboard_of
from harness.results.rows import StoredDivision
from harness.results.store import Store
from harness.web.analysis import Analysis, analyse
from harness.web.highlights import Highlights, highlights

T = TypeVar("T")
# By kind and division: the stamp for which a value was worked out, and that value.
Cache = dict[tuple[str, str], tuple[str, Any]]

LISTED_MATCHES = 10
# The bots' pages share this many rows of matches, so that a wide field makes no huge report.
_ROWS_OF_ALL_BOTS = 5000
_MOST_ROWS_OF_A_BOT = 30


class Results:
    """A server passes the same `cache` each time, and so redoes only what has changed."""

    def __init__(
        self, config: Config, store: Store, cache: Cache, highlighted: int = LISTED_MATCHES
    ) -> None:
        self.config, self.store, self._cache = config, store, cache
        self._highlighted = max(highlighted, LISTED_MATCHES)
        shown = store.current_divisions(division.name for division in config.divisions)
        self.divisions = {division.name: division for division in shown}
        self.bots = dict.fromkeys(entrant.bot for each in shown for entrant in each.entrants)
        self.rows_of_a_bot = min(
            _MOST_ROWS_OF_A_BOT, max(LISTED_MATCHES, _ROWS_OF_ALL_BOTS // max(1, len(self.bots)))
        )
        # A division holds its entrants' totals, which every stored match changes.
        self._stamps = {name: _stamp(division) for name, division in self.divisions.items()}
        self.stamp = _stamp(self._stamps)

    def board(self, division: StoredDivision) -> Leaderboard:
        by_trueskill = self.config.trueskill is not None
        return self._cached(
            "board",
            division,
            lambda: leaderboard_of(self.store, division, by_trueskill=by_trueskill),
        )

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
