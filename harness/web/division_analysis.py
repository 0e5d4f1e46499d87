"""The statistics and the chart that a division's page shows beside its leaderboard."""

from collections import defaultdict
from typing import NamedTuple

from harness.analysis import statistics
from harness.analysis.leaderboard import Leaderboard
from harness.analysis.statistics import Row
from harness.storage.rows import StoredDivision
from harness.storage.store import Store
from harness.web.charts import LineChart, Scale, rating_scale

_TIMED_MATCHES = 500
_TIMED_MATCHES_PER_BOT = 2
_BOTS_IN_CHART = 30


class Analysis(NamedTuple):
    """One division's statistics, arranged for the templates to look up."""

    head_to_head: dict[str, dict[str, Row]]  # By bot, then opponent.
    seats: list[Row]
    times: dict[int, Row]  # By entrant number.
    timed_matches: int  # The size of the sample that `times` comes from.
    history: LineChart | None  # The ratings over time. Only TrueSkill has a history.
    field: Scale  # The span of all the ratings.


def analyze(store: Store, division: StoredDivision, board: Leaderboard) -> Analysis:
    """Work out a division's statistics. The move times come from a sample of its matches."""
    outcomes = store.outcomes(division)
    names = [entrant.bot for entrant in division.field]
    head_to_head: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in statistics.head_to_head(outcomes, names):
        head_to_head[row["bot"]][row["opponent"]] = row
    most = max(_TIMED_MATCHES, _TIMED_MATCHES_PER_BOT * len(names))
    return Analysis(
        head_to_head=dict(head_to_head),
        seats=statistics.seat_advantage(outcomes),
        times=_move_times(store, division, most),
        timed_matches=min(board.matches, most - most % board.players),
        history=_rating_chart(store, division, board) if board.rating == "trueskill" else None,
        field=rating_scale(board, board.standings),
    )


def _move_times(store: Store, division: StoredDivision, most: int) -> dict[int, Row]:
    """Return each entrant's move times, by its number, from about `most` matches."""
    numbers = [str(entrant.number) for entrant in division.entrants]
    sample = statistics.sample_records(store, division, most)
    times = {int(row["bot"]): row for row in statistics.move_times(sample, numbers)}
    # A sample may miss a rare timeout, which is the slowest decision of all.
    last_timeouts = {}
    for match in store.matches(division, faulted=True):
        for fault in match.faults:
            if fault.kind == "timeout" and fault.decision:
                last_timeouts[match.entrants[fault.seat].number] = match
    records = ((match, store.record(match)) for match in last_timeouts.values())
    for row in statistics.move_times(records, numbers):
        sampled = times.setdefault(int(row["bot"]), row)
        sampled["worst_ms"] = max(sampled["worst_ms"], row["worst_ms"])
    return times


def _rating_chart(store: Store, division: StoredDivision, board: Leaderboard) -> LineChart | None:
    stored = store.rating_history(division)
    numbers = {entrant.bot: entrant.number for entrant in division.entrants if entrant.current}
    series = []
    for standing in board.standings[:_BOTS_IN_CHART]:
        if steps := stored.get(numbers[standing.bot]):
            points = [(matches, mu) for matches, mu, _ in steps]
            series.append((standing.bot, [*points, (standing.matches, standing.mu)]))
    return LineChart(series) if series else None
