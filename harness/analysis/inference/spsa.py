"""Searches for a bot's best parameters, by simultaneous perturbation stochastic approximation.

Each range is scaled to run from 0 to 1. Two settings are tried on the same deal: one a step to
either side of the present point, in every parameter at once. The difference of their scores is a
noisy reading of the slope, and after a batch of such pairs the point moves uphill. Moves are
measured against the scatter of earlier readings, as in RMSprop, so the size of the scores does not
matter. The point never settles, and the answer is the mean of the last half of its path.

Nothing depends on the budget or on timing. A longer search thus begins just as a shorter one does.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from harness.match.outcomes import Flags, Floats
from harness.seeds import Stream

_SIDE_STEP = 0.25
_LEAST_SIDE_STEP = 0.15
_OVERSHOOT = 0.04  # How far the point may pass a bound, so that it can rest on it.
_FIRST_MOVE = 0.02  # About how far one pair moves the point at the start.
_PAIRS_TO_SLOW_DOWN = 100
_MEMORY = 0.8  # The share of the scatter that is carried over to the next batch.
_LARGEST_BATCH = 64
_FAULT_PENALTY = 0.5  # So that a fault is worse than an honest last place.
_FAULTS_TO_NARROW = 4
_CLOSE_ENOUGH = 0.02  # The edge of a hazard is located to within this share of the range.
# A parameter with no effect drifts with the noise, which makes the F-test too eager. At this
# stricter level, under 5% of simulated searches report such a parameter as having an influence.
_ALPHA = 0.01

Setting = tuple[float, ...]


class Range(NamedTuple):
    """The values that one parameter may take, and the value that the search starts from."""

    start: float
    min: float
    max: float
    is_whole: bool


class Trial(NamedTuple):
    """The result of playing one setting on one deal."""

    setting: Setting
    score: float  # The bot's mean place score.
    faulted: bool


class Hazard(NamedTuple):
    """Values of one parameter with which the bot has only ever faulted."""

    parameter: int
    safe: float  # The furthest value that has played without a fault.
    first: float  # The nearest value beyond `safe` that was tried.
    trials: int  # How many trials had a value beyond `safe`.


class Search:
    """One search. Play each pair from `next_batch` on a deal, and pass the results to `learn`."""

    def __init__(self, ranges: Sequence[Range], seed: str) -> None:
        self._ranges = ranges
        self._stream = Stream(seed, "tune")
        self._min = np.array([r.min for r in ranges], float)
        self._max = np.array([r.max for r in ranges], float)
        self._span = self._max - self._min
        self._point = self._scaled(np.array([r.start for r in ranges], float))
        is_whole = np.array([r.is_whole for r in ranges])
        self._least_step = np.maximum(_LEAST_SIDE_STEP, is_whole / self._span / 2)
        self._scatter = np.zeros(len(ranges))
        self._path: list[tuple[int, Floats]] = []  # After each batch: its size, and the point.
        # These three have a row for each trial. A pair's two trials are next to each other.
        self._tried = np.zeros((0, len(ranges)))
        self._scores = np.zeros(0)
        self._faulted = np.zeros(0, bool)
        self.hazards: list[Hazard] = []

    @property
    def pairs(self) -> int:
        """The number of pairs that the search has learned from."""
        return len(self._scores) // 2

    def next_batch(self) -> list[tuple[Setting, Setting]]:
        """Draw the next pairs. Batches grow, to keep many workers busy once moves are small."""
        low, high = self._limits(probing=True)
        # Near a bound both steps are shorter, since shortening only one would bias the slope.
        room = np.minimum(self._point - low, high - self._point)
        step_sizes = np.maximum(np.minimum(room, _SIDE_STEP), self._least_step)
        batch = []
        for _ in range(min(4 + len(self._path) // 4, _LARGEST_BATCH)):
            step = step_sizes * [self._stream.choice((-1, 1)) for _ in self._ranges]
            rounding = [self._stream.below(1000) / 1000 for _ in self._ranges]
            up = np.clip(self._point + step, low, high)
            down = np.clip(self._point - step, low, high)
            batch.append((self._setting(up, rounding), self._setting(down, rounding)))
        return batch

    def learn(self, pairs: Sequence[tuple[Trial, Trial]]) -> None:
        """Take a batch's results, and move the point."""
        trials = [trial for pair in pairs for trial in pair]
        tried = np.array([trial.setting for trial in trials], float)
        faulted = np.array([trial.faulted for trial in trials])
        scores = np.array([trial.score for trial in trials]) - _FAULT_PENALTY * faulted
        self._tried = np.concatenate([self._tried, tried])
        self._scores = np.concatenate([self._scores, scores])
        self._faulted = np.concatenate([self._faulted, faulted])
        # A fault that a hazard explains says nothing about the other parameters, so its pair is
        # left out.
        explained = self._find_hazards()[-len(trials) :]
        gains = (scores[::2] - scores[1::2]) * ~(explained[::2] | explained[1::2])
        slopes = gains[:, None] * np.sign(tried[::2] - tried[1::2])
        self._scatter = _MEMORY * self._scatter + (1 - _MEMORY) * (slopes**2).mean(axis=0)
        scatter = np.sqrt(self._scatter / (1 - _MEMORY ** (len(self._path) + 1))) + 1e-9
        move = _FIRST_MOVE / math.sqrt(1 + self.pairs / _PAIRS_TO_SLOW_DOWN)
        step = np.clip(move * slopes.sum(axis=0) / scatter, -_SIDE_STEP / 2, _SIDE_STEP / 2)
        low, high = self._limits(probing=True)
        self._point = np.clip(self._point + step, low - _OVERSHOOT, high + _OVERSHOOT)
        self._path.append((len(pairs), self._point))

    def position(self) -> Setting:
        """Return the setting at the present point, moved out of any hazard."""
        return self._nearest_safe(self._point)

    def best(self) -> Setting:
        """Return the best setting so far: the mean of the last half of the path."""
        if not self._path:
            return tuple(bounds.start for bounds in self._ranges)
        sizes, points = (np.array(column) for column in zip(*self._path, strict=True))
        in_last_half = np.clip(sizes.cumsum() - self.pairs / 2, 0, sizes)
        return self._nearest_safe(np.average(points, axis=0, weights=in_last_half))

    def influences(self) -> list[float | None]:
        """Return, for each parameter, the gap in score between its best and worst tried values.

        A gap is None if luck could explain it. The pairs' differences are fitted with a parabola
        for each parameter, and each parabola has an F-test, with Bonferroni's correction.
        """
        count = len(self._ranges)
        faultless = ~(self._faulted[::2] | self._faulted[1::2])
        gaps: list[float | None] = [None] * count
        scaled = self._scaled(self._tried)
        powers = np.stack([scaled, scaled**2], axis=2).reshape(-1, 2 * count)
        terms = (powers[::2] - powers[1::2])[faultless]
        gains = (self._scores[::2] - self._scores[1::2])[faultless]
        freedom = len(gains) - 2 * count
        if freedom < 5:
            return gaps

        def fit(columns: Floats) -> tuple[Floats, float]:
            weights = np.linalg.lstsq(columns, gains, rcond=None)[0]
            return weights, float(((gains - columns @ weights) ** 2).sum()) + 1e-9

        weights, misfit = fit(terms)
        for index in range(count):
            parabola = slice(2 * index, 2 * index + 2)
            _, misfit_without = fit(np.delete(terms, parabola, axis=1))
            # The F-test of two terms has this closed form.
            if (misfit / misfit_without) ** (freedom / 2) < _ALPHA / count:
                fitted_scores = powers[~self._faulted, parabola] @ weights[parabola]
                gaps[index] = round(float(np.ptp(fitted_scores)), 3)
        return gaps

    def _scaled(self, values: Floats) -> Floats:
        scaled: Floats = (values - self._min) / self._span
        return scaled

    def _nearest_safe(self, point: Floats) -> Setting:
        halves = [0.5] * len(self._ranges)
        return self._setting(np.clip(point, *self._limits(probing=False)), halves)

    def _setting(self, point: Floats, rounding: Sequence[float]) -> Setting:
        """Turn a point into values. A whole number is rounded down after adding its `rounding`."""
        values: list[float] = []
        for bounds, share, offset in zip(self._ranges, point.tolist(), rounding, strict=True):
            span = bounds.max - bounds.min
            value = bounds.min + share * span
            if bounds.is_whole:
                value = math.floor(value + offset + 1e-6)
            else:
                value = round(value, 3 - math.floor(math.log10(span)))
            values.append(min(max(value + 0, bounds.min), bounds.max))  # Adding 0 clears a -0.0.
        return tuple(values)

    def _find_hazards(self) -> Flags:
        """Set `hazards` to the ends of ranges that explain the faults, the most faults first.

        Return, for each trial, whether a hazard explains it.
        """
        self.hazards = []
        explained = np.zeros(len(self._faulted), bool)
        while (self._faulted & ~explained).sum() >= _FAULTS_TO_NARROW:
            ends = [
                self._hazard_at_end(parameter, direction, explained)
                for parameter, direction in product(range(len(self._ranges)), (1, -1))
            ]
            hazard, beyond = max(ends, key=lambda end: end[0].trials)
            if hazard.trials < _FAULTS_TO_NARROW:
                break
            self.hazards.append(hazard)
            explained |= beyond
        return explained

    def _hazard_at_end(
        self, parameter: int, direction: int, explained: Flags
    ) -> tuple[Hazard, Flags]:
        """Return the hazard at a range's top (1) or bottom (-1), and the trials that it adds."""
        values = direction * self._tried[:, parameter]
        safe = values[~self._faulted].max(initial=direction * self._ranges[parameter].start)
        beyond = (values > safe) & ~explained
        first = values[beyond].min(initial=math.inf)
        trials = int(beyond.sum())
        return Hazard(parameter, float(direction * safe), float(direction * first), trials), beyond

    def _limits(self, probing: bool) -> tuple[Floats, Floats]:
        """Return the scaled bounds that keep out of the hazards.

        With `probing`, a bound lies halfway between the safe value and the first that faulted, so
        that the search finds the hazard's edge.
        """
        low, high = self._min.copy(), self._max.copy()
        for index, safe, first, _ in self.hazards:
            gap = abs(first - safe)
            if probing and self._ranges[index].is_whole:
                reach = gap // 2
            elif probing and gap > _CLOSE_ENOUGH * self._span[index]:
                reach = gap / 2
            else:
                reach = 0.0
            limits = high if first > safe else low
            limits[index] = safe + math.copysign(reach, first - safe)
        return self._scaled(low), self._scaled(high)
