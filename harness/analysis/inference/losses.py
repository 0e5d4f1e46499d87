"""The expected loss of a choice, from the differences between pairs of playouts."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

# A run looks at dozens of suspects, and at 95% it would often list an innocent one.
_NORMAL_QUANTILE = NormalDist().inv_cdf(0.995)


class Estimate(NamedTuple):
    """A mean loss, with its uncertainty."""

    mean: float
    error: float  # The standard error.
    interval: tuple[float, float]  # The 99% confidence interval.


def estimate(losses: Sequence[float]) -> Estimate:
    """Estimate the mean of one or more independent losses.

    The variance includes two imagined losses, one of 0 and one of twice the mean, so that a few
    losses that agree do not look certain.

    >>> estimate([4.0, 4.0])[:2]
    (4.0, 4.0)
    """
    mean = fmean(losses)
    count = len(losses)
    freedom = max(1, count - 1)
    squares = sum((loss - mean) ** 2 for loss in losses) + 2 * mean**2
    error = sqrt(squares / count / freedom)
    half_width = _t_quantile(freedom) * error
    return Estimate(mean, error, (mean - half_width, mean + half_width))


def _t_quantile(freedom: int) -> float:
    """Approximate Student's t by its Cornish-Fisher expansion.

    The result is within 1% from 9 degrees of freedom upward.
    """
    z = _NORMAL_QUANTILE
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)
