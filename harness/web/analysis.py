"""A division's statistics, in the shapes that the pages look them up in."""

from collections import defaultdict
from typing import NamedTuple

from harness.results import statistics
from harness.results.leaderboard import Leaderboard
from harness.results.rows import StoredDivision
from harness.results.statistics import Row
from harness.results.store import Store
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
