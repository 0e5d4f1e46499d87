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
from typing import NamedTuple

import numpy as np

from harness.match.outcomes import Flags, Floats
from harness.seeds import Stream

_SIDE_STEP = 0.25
_LEAST_SIDE_STEP = 0.15
_OVERSHOOT = 0.04  # How far the point may pass a bound, so that it can rest on it.
_FIRST_MOVE = 0.02  # For one pair.
_PAIRS_TO_SLOW_DOWN = 100
_MEMORY = 0.8  # Of the scatter, from one batch to the next.
_LARGEST_BATCH = 64
_FAULT_PENALTY = 0.5  # So that a fault is worse than an honest last place.
_FAULTS_TO_NARROW = 4
_CLOSE_ENOUGH = 0.02  # To the edge of the values that fault.
# An idle parameter wanders after the noise, which makes a test too eager. So it is held to this
# level, at which the simulation names one in under 5% of searches.
_ALPHA = 0.01

Setting = tuple[float, ...]


class Range(NamedTuple):
    start: float
    min: float
    max: float
    is_whole: bool


class Trial(NamedTuple):
    setting: Setting
    score: float  # Its mean place score on one deal.
    faulted: bool


class Hazard(NamedTuple):
    """Values of one parameter with which the bot has only ever faulted."""

    parameter: int
    safe: float  # The furthest value that has played without a fault.
    first: float  # The nearest value beyond it that was tried.
    trials: int


class Search:
    """Give `next_batch`'s pairs of settings a deal each, and `learn` from the results."""

    def __init__(self, ranges: Sequence[Range], seed: str) -> None:
        self._ranges, self._stream = ranges, Stream(seed, "tune")
        start, self._min, self._max = (np.array([r[i] for r in ranges], float) for i in range(3))
        self._span = self._max - self._min
        self._point = self._scaled(start)
        whole = np.array([each.is_whole for each in ranges])
        self._least_step = np.maximum(_LEAST_SIDE_STEP, whole / self._span / 2)
        self._scatter = np.zeros(len(ranges))
        self._path: list[tuple[int, Floats]] = []  # After each batch: its size, and the point.
        self._tried = np.zeros((0, len(ranges)))  # By trial, like the next two.
        self._scores, self._faulted = np.zeros(0), np.zeros(0, bool)
        self.hazards: list[Hazard] = []

    @property
    def pairs(self) -> int:
        return len(self._scores) // 2

    def next_batch(self) -> list[tuple[Setting, Setting]]:
        """Draw the next pairs. Batches grow, to keep many workers busy once moves are small."""
        (low, high), batch = self._limits(probing=True), []
        # Near a bound both steps are shorter, since cutting only one would mislead.
        room = np.minimum(self._point - low, high - self._point)
        reach = np.maximum(np.minimum(room, _SIDE_STEP), self._least_step)
        for _ in range(min(4 + len(self._path) // 4, _LARGEST_BATCH)):
            step = reach * [self._stream.choice((-1, 1)) for _ in self._ranges]
            luck = [self._stream.below(1000) / 1000 for _ in self._ranges]
            up, down = (np.clip(self._point + way * step, low, high) for way in (1, -1))
            batch.append((self._setting(up, luck), self._setting(down, luck)))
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
        # Where a narrower range avoids a fault, it says nothing of the other parameters.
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
        """Give the values that the search is trying around now."""
        return self._nearest_sound(self._point)

    def best(self) -> Setting:
        """Give the best values, as far as is known."""
        if not self._path:
            return tuple(each.start for each in self._ranges)
        sizes, points = (np.array(column) for column in zip(*self._path, strict=True))
        in_last_half = np.clip(sizes.cumsum() - self.pairs / 2, 0, sizes)
        return self._nearest_sound(np.average(points, axis=0, weights=in_last_half))

    def influences(self) -> list[float | None]:
        """By parameter: the gap between its best and worst tried values, if that is beyond luck.

        The pairs' differences are fitted with a parabola for each parameter, and each parabola has
        an F-test, with Bonferroni's correction.
        """
        count, sound = len(self._ranges), ~(self._faulted[::2] | self._faulted[1::2])
        found: list[float | None] = [None] * count
        scaled = self._scaled(self._tried)
        powers = np.stack([scaled, scaled**2], axis=2).reshape(-1, 2 * count)
        terms = (powers[::2] - powers[1::2])[sound]
        gains = (self._scores[::2] - self._scores[1::2])[sound]
        if (freedom := len(gains) - 2 * count) < 5:
            return found

        def fit(columns: Floats) -> tuple[Floats, float]:
            weights = np.linalg.lstsq(columns, gains, rcond=None)[0]
            return weights, float(((gains - columns @ weights) ** 2).sum()) + 1e-9

        weights, misfit = fit(terms)
        for index in range(count):
            own = slice(2 * index, 2 * index + 2)
            _, misfit_without = fit(np.delete(terms, own, axis=1))
            # The F-test of two terms has this closed form.
            if (misfit / misfit_without) ** (freedom / 2) < _ALPHA / count:
                found[index] = round(float(np.ptp(powers[~self._faulted, own] @ weights[own])), 3)
        return found

    def _scaled(self, values: Floats) -> Floats:
        scaled: Floats = (values - self._min) / self._span
        return scaled

    def _nearest_sound(self, point: Floats) -> Setting:
        halves = [0.5] * len(self._ranges)
        return self._setting(np.clip(point, *self._limits(probing=False)), halves)

    def _setting(self, point: Floats, luck: Sequence[float]) -> Setting:
        """Turn a point into values. A whole number is rounded up or down by `luck`."""
        values: list[float] = []
        for each, share, chance in zip(self._ranges, point.tolist(), luck, strict=True):
            value = each.min + share * (each.max - each.min)
            digits = 3 - math.floor(math.log10(each.max - each.min))
            value = math.floor(value + chance + 1e-6) if each.is_whole else round(value, digits)
            values.append(min(max(value + 0, each.min), each.max))  # Adding 0 clears a -0.0.
        return tuple(values)

    def _find_hazards(self) -> Flags:
        """Explain the faults by the ends of ranges, the most first. Returns which are explained."""
        self.hazards, explained = [], np.zeros(len(self._faulted), bool)
        while (self._faulted & ~explained).sum() >= _FAULTS_TO_NARROW:
            ends = []
            for index, each in enumerate(self._ranges):
                for way in (1, -1):
                    values = way * self._tried[:, index]
                    safe = values[~self._faulted].max(initial=way * each.start)
                    beyond = (values > safe) & ~explained
                    first = values[beyond].min(initial=math.inf)
                    hazard = Hazard(index, float(way * safe), float(way * first), int(beyond.sum()))
                    ends.append((hazard, beyond))
            hazard, beyond = max(ends, key=lambda end: end[0].trials)
            if hazard.trials < _FAULTS_TO_NARROW:
                break
            self.hazards.append(hazard)
            explained |= beyond
        return explained

    def _limits(self, probing: bool) -> tuple[Floats, Floats]:
        """The ranges less their hazards. `probing` goes halfway into each, to find its edge."""
        low, high = self._min.copy(), self._max.copy()
        for index, safe, first, _ in self.hazards:
            gap, is_whole = abs(first - safe), self._ranges[index].is_whole
            if not probing or (not is_whole and gap <= _CLOSE_ENOUGH * self._span[index]):
                reach = 0.0
            else:
                reach = gap // 2 if is_whole else gap / 2
            limits = high if first > safe else low
            limits[index] = safe + math.copysign(reach, first - safe)
        return self._scaled(low), self._scaled(high)
