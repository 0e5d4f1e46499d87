import random

import pytest

from harness.analysis.inference.losses import estimate


def test_the_interval_is_students_at_99_percent():
    loss = estimate([-1, 1] * 5)
    assert (loss.mean, loss.error) == (0, pytest.approx(1 / 3))
    assert loss.interval[1] == pytest.approx(3.250 / 3, rel=0.01)  # From a table, at 9 degrees.


def test_playouts_that_agree_leave_some_doubt():
    few, many = estimate([4] * 10), estimate([4] * 100)
    assert 0 < few.interval[0] < many.interval[0] < 4


def test_it_holds_a_loss_that_comes_from_rare_disasters():
    rng = random.Random(1)
    samples = [[2 + 60 * (rng.random() < 0.1) for _ in range(100)] for _ in range(400)]
    held = [low <= 8 <= high for low, high in (estimate(each).interval for each in samples)]
    assert sum(held) >= 380
