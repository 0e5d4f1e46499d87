"""Lays out the charts. Positions are in percent, so that a chart fits any width."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from harness.analysis.leaderboard import Leaderboard, Standing
from harness.runs.history import Commit, History
from harness.runs.tuning import Tuning

_TICKS = 5


class Scale:
    """An axis that spans some values, with round ticks.

    `margin` is the room at each end, as a share of the span.

    >>> scale = Scale([0, 10], margin=0)
    >>> scale.ticks, scale.at(2.5)
    ([0.0, 2.0, 4.0, 6.0, 8.0, 10.0], 25.0)
    """

    def __init__(self, values: Iterable[float], margin: float = 0.04) -> None:
        listed = list(values) or [0.0]
        low, high = min(listed), max(listed)
        room = (high - low) * margin if high > low else 1.0
        self.low, self.high = low - room, high + room
        rough = (self.high - self.low) / _TICKS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.8)
        first, last = math.ceil(self.low / step), math.floor(self.high / step)
        self.ticks = [round(index * step, 10) for index in range(first, last + 1)]

    def at(self, value: float) -> float:
        """Return a value's position, in percent from the low end."""
        return round(100 * (value - self.low) / (self.high - self.low), 2)


class Interval(NamedTuple):
    """An estimate, between the two ends of its bar."""

    low: float
    middle: float
    high: float


def rating_interval(board: Leaderboard, standing: Standing) -> Interval:
    """Return a bot's rating with its bar: three sigmas, or the 95% interval of its strength."""
    if board.rating == "trueskill":
        half_width = 3 * standing.sigma
        return Interval(standing.mu - half_width, standing.mu, standing.mu + half_width)
    low, high = standing.strength_interval
    return Interval(low, standing.strength, high)


def rating_scale(board: Leaderboard, standings: Iterable[Standing]) -> Scale:
    """Return an axis that spans the bars of the bots that have played."""
    bars = (rating_interval(board, standing) for standing in standings if standing.matches)
    return Scale(chain.from_iterable(bars))


class LineChart:
    """Named lines of (x, y) points, as SVG polylines. The vertical axis also covers `span`."""

    def __init__(
        self,
        series: Sequence[tuple[str, Sequence[tuple[float, float]]]],
        span: Iterable[float] = (),
    ) -> None:
        points = [point for _, line in series for point in line]
        self.across = Scale([0, *(x for x, _ in points)], margin=0)
        self.up = Scale([*span, *(y for _, y in points)])
        self.lines = [(name, " ".join(map(self._place, line))) for name, line in series]

    def _place(self, point: tuple[float, float]) -> str:
        return f"{self.across.at(point[0]):g},{100 - self.up.at(point[1]):.4g}"


def parameter_paths(tuning: Tuning) -> dict[str, LineChart]:
    """Return a chart for each parameter, of the search's path and the value that it chose."""
    charts = {}
    total_matches, _ = tuning.path[-1]
    for name, parameter in tuning.details.items():
        path = [(matches, values[name]) for matches, values in tuning.path]
        chosen = [(matches, tuning.params[name]) for matches in (0, total_matches)]
        span = (parameter.min, parameter.max)
        charts[name] = LineChart([("the search", path), ("chosen", chosen)], span)
    return charts


class CurvePoint(NamedTuple):
    """A revision's position in the chart of a history, measured from the top left."""

    revision: Commit
    x: float
    y: Interval | None  # None if it has no Elo.
    is_labeled: bool


class EloCurve:
    """The chart of a history: each revision's Elo, evenly spaced from left to right."""

    def __init__(self, history: History) -> None:
        revisions = history.revisions
        intervals = (revision.elo_interval or () for revision in revisions)
        self.up = Scale([0, *chain.from_iterable(intervals)])
        stride = math.ceil(len(revisions) / _TICKS)
        self.points = [
            CurvePoint(
                revision,
                round(100 * (index + 0.5) / len(revisions), 2),
                self._heights(revision),
                is_labeled=index % stride == 0,
            )
            for index, revision in enumerate(revisions)
        ]
        self.line = " ".join(f"{point.x:g},{point.y.middle:g}" for point in self.points if point.y)

    def _heights(self, revision: Commit) -> Interval | None:
        if revision.elo is None or revision.elo_interval is None:
            return None
        low, high = revision.elo_interval
        return Interval(*(round(100 - self.up.at(elo), 2) for elo in (low, revision.elo, high)))
