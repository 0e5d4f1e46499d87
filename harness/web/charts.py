"""Where things go in the drawings, in percent, so that they fit any width."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harness.analysis.leaderboard import Leaderboard, Standing
from harness.runs.history import Commit, History
from harness.runs.tuning import Tuning

_TICKS = 5


class Scale:
    """A range of values, with round ticks inside it."""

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
        return round(100 * (value - self.low) / (self.high - self.low), 2)


class Interval(NamedTuple):
    low: float
    middle: float
    high: float


def rating_interval(board: Leaderboard, standing: Standing) -> Interval:
    """Give the ends of a bot's bar, and its rating between them."""
    if board.rating == "trueskill":
        return Interval(
            standing.mu - 3 * standing.sigma, standing.mu, standing.mu + 3 * standing.sigma
        )
    low, high = standing.strength_interval
    return Interval(low, standing.strength, high)


def rating_scale(board: Leaderboard, standings: Iterable[Standing]) -> Scale:
    return Scale(end for each in standings if each.matches for end in rating_interval(board, each))


class LineChart:
    def __init__(
        self,
        series: Sequence[tuple[str, Sequence[tuple[float, float]]]],
        span: Iterable[float] = (),
    ) -> None:
        """Place named lines. The upright axis takes in the `span` too."""
        points = [point for _, line in series for point in line]
        self.across = Scale([0, *(x for x, _ in points)], margin=0)
        self.up = Scale([*span, *(y for _, y in points)])
        self.lines = [(name, " ".join(map(self._place, line))) for name, line in series]

    def _place(self, point: tuple[float, float]) -> str:
        return f"{self.across.at(point[0]):g},{100 - self.up.at(point[1]):.4g}"


def parameter_paths(tuning: Tuning) -> dict[str, LineChart]:
    """For each parameter, where the search stood as it went, and the value that it settled on."""
    charts, last = {}, tuning.path[-1][0]
    for name, each in tuning.details.items():
        path = [(matches, values[name]) for matches, values in tuning.path]
        chosen = [(matches, tuning.params[name]) for matches in (0, last)]
        charts[name] = LineChart([("the search", path), ("chosen", chosen)], (each.min, each.max))
    return charts


class CurvePoint(NamedTuple):
    """A revision's place in the chart of a history, from the top left."""

    revision: Commit
    x: float
    y: Interval | None  # None if it has no Elo.
    is_labelled: bool


class EloCurve:
    def __init__(self, history: History) -> None:
        """Place the revisions from left to right, evenly."""
        revisions = history.revisions
        self.up = Scale([0, *(end for each in revisions for end in each.elo_interval or ())])
        stride = math.ceil(len(revisions) / _TICKS)
        self.points = [
            CurvePoint(
                revision,
                round(100 * (index + 0.5) / len(revisions), 2),
                self._heights(revision),
                is_labelled=index % stride == 0,
            )
            for index, revision in enumerate(revisions)
        ]
        self.line = " ".join(f"{each.x:g},{each.y.middle:g}" for each in self.points if each.y)

    def _heights(self, revision: Commit) -> Interval | None:
        if revision.elo is None or revision.elo_interval is None:
            return None
        low, high = revision.elo_interval
        return Interval(*(round(100 - self.up.at(elo), 2) for elo in (low, revision.elo, high)))
