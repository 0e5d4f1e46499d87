"""The expected loss of a choice, from the differences between pairs of playouts."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

# A run looks at dozens of suspects, and at 95% it would often list an innocent one.
_NORMAL_QUANTILE = NormalDist().inv_cdf(0.995)


class Estimate(NamedTuple):
    mean: float
    error: float  # The standard error.
    interval: tuple[float, float]  # At 99%.


def estimate(losses: Sequence[float]) -> Estimate:
    """Estimate the mean of one or more independent losses.

    Two imagined playouts, one with no loss and one with twice the mean, keep a few that agree from
    looking certain.
    """
    mean, count = fmean(losses), len(losses)
    squares = sum((loss - mean) ** 2 for loss in losses) + 2 * mean**2
    error = sqrt(squares / count / max(1, count - 1))
    reach = _t_quantile(max(1, count - 1)) * error
    return Estimate(mean, error, (mean - reach, mean + reach))


def _t_quantile(freedom: int) -> float:
    """Student's t by its Cornish-Fisher expansion, which is within 1% from 9 degrees of freedom."""
    z = _NORMAL_QUANTILE
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
