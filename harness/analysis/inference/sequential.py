"""Tests whether a new bot is better, by a method that is valid however often it is looked at.

It is a test by betting. To refute "the true mean is at most m", a gambler starts with a fortune of
1, and bets part of it on each deal's difference exceeding m. If the claim is true, no such bet is
favorable, and the chance that the fortune ever reaches 1/α is at most α (Ville's inequality). This
needs only independent deals, and differences from -1 to 1. A second gambler bets the other way, and
the interval holds the means that neither has refuted.

A number of deals that is fixed beforehand allows a narrower interval: see `FixedTest`.
"""

from bisect import bisect_left
from collections import Counter
from functools import cache
from math import ceil, log, log1p, log2
from statistics import NormalDist
from typing import Literal

import numpy as np

Verdict = Literal["better", "worse", "equal"]

# The fortune is split into purses. The first bets the stake that best tells a gap of one margin
# from no gap. The others bet multiples of that stake, and end the test early when the gap is wide.
_PURSES = (0.8, 0.1, 0.1)
_STAKE_MULTIPLES = (1.0, 3.0, 12.0)
_LARGEST_STAKE = 0.9
_FIRST_VARIANCE = 0.25
_NOTCHES_PER_DOUBLING = 4  # Stakes are rounded to notches on a log scale.
# The two gamblers share alpha. For a mean beyond the margin, this share goes to the gambler who
# must refute that mean for a verdict of "equal".
_INWARD_SHARE = 0.9
_BISECTIONS = 32
_LARGEST_MARGIN = 0.99


class SequentialTest:
    """Takes one difference a deal, NEW's mean place score less OLD's, until it has a verdict.

    Equal bots are called better or worse, and bots a `margin` or more apart are called equal, each
    with a chance of at most `alpha`. No difference may be larger than `bound`, and a smaller bound
    ends the test sooner. Raises ValueError unless `margin` and `alpha` lie between 0 and 1.
    """

    def __init__(self, margin: float = 0.02, alpha: float = 0.05, bound: float = 1.0) -> None:
        _check(margin, alpha)
        # Within this class, everything is in units of the bound.
        self._margin = min(margin / bound, _LARGEST_MARGIN)
        self._alpha = alpha
        self._bound = bound
        self._deals = 0
        self._sum = 0.0
        self._sum_of_squares = 0.0
        self._verdict: Verdict | None = None
        self._gain = _LowerBound(self._margin, alpha)
        self._loss = _LowerBound(self._margin, alpha)

    def add(self, difference: float) -> None:
        """Add one deal's difference. Raises ValueError if it lies beyond the bound.

        Deals after the verdict are ignored, so the result does not depend on how many were under
        way when the verdict came.
        """
        if not abs(difference) <= self._bound:
            span = f"from {-self._bound:g} to {self._bound:g}"
            raise ValueError(f"a difference must be {span}, not {difference}")
        if self._verdict is not None:
            return
        difference /= self._bound
        notch = self._notch()  # A fair bet is placed before the result is known.
        self._gain.bet(notch, difference)
        self._loss.bet(notch, -difference)
        self._deals += 1
        self._sum += difference
        self._sum_of_squares += difference * difference
        self._verdict = self._decide()

    @property
    def deals(self) -> int:
        """The number of deals that have counted."""
        return self._deals

    @property
    def effect(self) -> float:
        """The mean difference so far."""
        return self._mean * self._bound

    @property
    def _mean(self) -> float:
        return float(self._sum / self._deals) if self._deals else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """An interval that holds the true mean at every look at once, with a chance ≥ 1 − alpha."""
        low = min(self._gain.value(), self._mean)
        high = max(0.0 - self._loss.value(), self._mean)  # Subtracting from 0.0 avoids a -0.0.
        return low * self._bound, high * self._bound

    @property
    def verdict(self) -> Verdict | None:
        """The verdict, or None while there is none.

        It is "better" or "worse" once the interval excludes 0, and "equal" once the interval lies
        within the margin.
        """
        return self._verdict

    def deals_to_go(self) -> int:
        """Estimate how many more deals a verdict takes, if they are like the deals so far.

        The result is 0 before the first deal, and after the verdict.
        """
        if self._verdict or not self._deals:
            return 0
        # Near half a margin no bet gains on average, and luck ends the test at about this length.
        variance = max(0.0, self._sum_of_squares / self._deals - self._mean**2)
        most = max(2 * fixed_length(variance, self._margin, self._alpha), self._deals)
        return 1 + bisect_left(range(1, most), True, key=self._is_decided_after)

    def _is_decided_after(self, deals: int) -> bool:
        notch = self._notch(deals_ahead=deals // 2)
        sides = (self._gain, self._loss)
        if any(side.will_refute(0.0, notch, deals) for side in sides):
            return True
        return all(side.will_refute(-self._margin, notch, deals) for side in sides)

    def _notch(self, deals_ahead: int = 0) -> int:
        """Return the notch of the best stake, which is margin / variance.

        Rounding the stake lets `_LowerBound` keep all past bets as a few counts.
        """
        squared_errors = self._sum_of_squares - self._sum * self._mean
        if deals_ahead:
            squared_errors *= 1 + deals_ahead / self._deals
        variance = (_FIRST_VARIANCE + squared_errors) / (1 + self._deals + deals_ahead)
        return min(round(log2(self._margin / variance) * _NOTCHES_PER_DOUBLING), 0)

    def _decide(self) -> Verdict | None:
        if self._gain.proven >= 0 and self._mean > 0:
            return "better"
        if self._loss.proven >= 0 and self._mean < 0:
            return "worse"
        within = min(self._gain.proven, self._loss.proven) >= -self._margin
        return "equal" if within and abs(self._mean) < self._margin else None


class FixedTest:
    """Gives `SequentialTest`'s verdicts from a normal interval, for a single look at the end.

    Raises ValueError unless `margin` and `alpha` lie between 0 and 1.
    """

    def __init__(self, margin: float = 0.02, alpha: float = 0.05, bound: float = 1.0) -> None:
        _check(margin, alpha)
        self._margin = margin
        self._alpha = alpha
        self._bound = bound
        self.deals = 0
        self._sum = self._sum_of_squares = 0.0

    def add(self, difference: float) -> None:
        """Add one deal's difference."""
        self.deals += 1
        self._sum += difference
        self._sum_of_squares += difference * difference

    @property
    def effect(self) -> float:
        """The mean difference so far, or 0 before the first deal."""
        return self._sum / self.deals if self.deals else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """An interval that holds the true mean with a chance of about 1 − alpha."""
        # Two imagined deals at each extreme keep a few deals that agree from looking certain, as
        # in Agresti and Coull's interval for a proportion.
        count = self.deals + 4
        bound = self._bound
        middle = self._sum / count
        variance = (self._sum_of_squares + 4 * bound**2) / count - middle**2
        half_width = NormalDist().inv_cdf(1 - self._alpha / 2) * (variance / count) ** 0.5
        low = max(middle - half_width, -bound)
        high = min(middle + half_width, bound)
        return min(low, self.effect), max(high, self.effect)

    @property
    def verdict(self) -> Verdict | None:
        """The verdict, or None if the interval neither excludes 0 nor lies within the margin."""
        low, high = self.interval
        if low > 0:
            return "better"
        if high < 0:
            return "worse"
        return "equal" if max(-low, high) < self._margin else None


def fixed_length(variance: float, margin: float = 0.02, alpha: float = 0.05) -> int:
    """Return how many deals a z-test needs to be as reliable as `SequentialTest`.

    At that length a two-sided test of 0 and a one-sided test of the margin share their boundary, so
    one of the three verdicts always follows. However small the variance looks, the result is enough
    deals to notice a bot that wins a share `margin` of them outright. Raises ValueError if the
    variance is negative, or unless `margin` and `alpha` lie between 0 and 1.

    >>> fixed_length(variance=0.1, margin=0.05)
    520
    """
    _check(margin, alpha)
    if not variance >= 0:
        raise ValueError(f"a variance must be 0 or more, not {variance}")
    errors = NormalDist().inv_cdf(1 - alpha / 2) + NormalDist().inv_cdf(1 - alpha)
    return ceil(max(variance * (errors / margin) ** 2, log(alpha) / log1p(-margin)))


def _check(margin: float, alpha: float) -> None:
    if not 0 < margin < 1:
        raise ValueError(f"the margin must be between 0 and 1, not {margin}")
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha}")


@cache
def _stakes(notch: int) -> tuple[float, ...]:
    """Return the share of each purse to stake."""
    stake = 2 ** (notch / _NOTCHES_PER_DOUBLING)
    return tuple(min(stake * multiple, _LARGEST_STAKE) for multiple in _STAKE_MULTIPLES)


class _LowerBound:
    """One gambler, who bets on high differences and so bounds the true mean from below."""

    def __init__(self, margin: float, alpha: float) -> None:
        self._margin = margin
        self._alpha = alpha
        self._bets: Counter[tuple[int, float]] = Counter()
        # A verdict depends on only two means, so only their fortunes are kept up to date.
        self._fortunes = {-margin: list(_PURSES), 0.0: list(_PURSES)}
        self.proven = -1.0  # The higher of those two means that is refuted, or -1 for neither.

    def bet(self, notch: int, difference: float) -> None:
        self._bets[notch, difference] += 1
        for mean, purses in self._fortunes.items():
            if mean > self.proven:
                payoff = (difference - mean) / (1 + mean)
                for index, stake in enumerate(_stakes(notch)):
                    purses[index] *= 1 + stake * payoff
                if sum(purses) * self._level(mean) >= 1:
                    self.proven = mean

    def will_refute(self, mean: float, notch: int, deals: int) -> bool:
        """Say whether `deals` more deals would refute the mean, if they paid like those so far."""
        if mean <= self.proven:
            return True
        payoffs = (np.array([difference for _, difference in self._bets]) - mean) / (1 + mean)
        shares = np.array(list(self._bets.values())) / self._bets.total()
        growth = np.log1p(np.outer(_stakes(notch), payoffs)) @ shares
        purses = np.log(np.maximum(self._fortunes[mean], 1e-300)) + deals * growth
        return bool(np.logaddexp.reduce(purses) >= -log(self._level(mean)))

    def value(self) -> float:
        """Return the largest mean that the bets refute, by bisection."""
        if not self._bets:
            return self.proven
        stakes = np.array([_stakes(notch) for notch, _ in self._bets]).T
        differences = np.array([difference for _, difference in self._bets])
        counts = np.array(list(self._bets.values()), dtype=float)
        refuted, standing = self.proven, 1.0
        for _ in range(_BISECTIONS):
            mean = (refuted + standing) / 2
            growth = np.log1p(stakes * ((differences - mean) / (1 + mean))) @ counts
            if np.logaddexp.reduce(growth + np.log(_PURSES)) >= -log(self._level(mean)):
                refuted = mean
            else:
                standing = mean
        return refuted

    def _level(self, mean: float) -> float:
        """Return this gambler's share of alpha at a mean. The other gambler has the rest."""
        if mean <= -self._margin:
            return self._alpha * _INWARD_SHARE
        if mean >= self._margin:
            return self._alpha * (1 - _INWARD_SHARE)
        return self._alpha / 2
