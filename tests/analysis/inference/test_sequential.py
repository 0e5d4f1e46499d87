from itertools import cycle, islice, repeat

import numpy as np
import pytest

from benchmarks.simulated.model import generator
from harness.analysis.inference.sequential import SequentialTest, fixed_length


def decided(differences, **settings):
    test = SequentialTest(**settings)
    for difference in islice(differences, 20_000):
        test.add(difference)
        if test.verdict:
            break
    return test


def test_before_any_deal_everything_is_possible():
    test = SequentialTest()
    assert (test.deals, test.effect, test.interval, test.verdict) == (0, 0, (-1, 1), None)


def test_identical_bots_are_equal_soon_after_rare_routs_can_be_ruled_out():
    test = decided(repeat(0.0))
    assert test.verdict == "equal"
    # A bot that wins 2% of deals outright shows 148 zeros in a row more than 5% of the time.
    assert 148 < test.deals < 180


@pytest.mark.parametrize(("difference", "verdict"), [(1.0, "better"), (-1.0, "worse")])
def test_a_rout_ends_quickly(difference, verdict):
    test = decided(repeat(difference))
    assert (test.verdict, test.effect) == (verdict, difference)
    assert 6 <= test.deals <= 15


def test_swapping_the_bots_mirrors_the_result():
    differences = generator("mirror").choice([-0.5, 0, 0.25, 0.5], 5000)
    forward, backward = decided(differences), decided(-differences)
    assert (forward.verdict, backward.verdict) == ("better", "worse")
    assert forward.deals == backward.deals
    assert forward.interval == (-backward.interval[1], -backward.interval[0])


@pytest.mark.parametrize("mean", [0, 0.05, -0.1, 0.3])
def test_verdict_effect_and_interval_agree_at_every_look(mean):
    random = generator("agree", str(mean))
    for _ in range(3):
        test = SequentialTest(margin=0.1)
        while not test.verdict:
            test.add(random.choice([-0.5, 0, 0.5], p=[0.35 - mean, 0.3, 0.35 + mean]))
            low, high = test.interval
            assert low <= test.effect <= high
            within = "equal" if low >= -0.1 and high <= 0.1 else None
            assert test.verdict == ("better" if low > 0 else "worse" if high < 0 else within)


def test_the_interval_holds_a_mean_far_from_the_margin_though_the_test_stopped_on_it():
    random = generator("far")
    pool = [-1, 0, 0, 0.5, 0.5, 1, 1, 0.4]
    intervals = [decided(random.choice(pool, 300).tolist()).interval for _ in range(200)]
    assert np.mean([low <= 0.3 <= high for low, high in intervals]) >= 0.95
    assert np.median([high for _, high in intervals]) < 0.8


def test_deals_after_the_verdict_are_ignored():
    test = decided(repeat(0.5))
    before = (test.deals, test.effect, test.interval, test.verdict)
    for _ in range(100):
        test.add(-1.0)
    assert (test.deals, test.effect, test.interval, test.verdict) == before


def test_a_wider_margin_or_a_larger_alpha_ends_sooner():
    usual, wide, lax = (
        decided(cycle([0.25, -0.25]), **settings).deals
        for settings in ({}, {"margin": 0.05}, {"alpha": 0.2})
    )
    assert wide < lax < usual < fixed_length(0.25**2)


@pytest.mark.parametrize("difference", [1.01, -2, float("nan")])
def test_a_difference_out_of_range_is_refused(difference):
    with pytest.raises(ValueError, match="from -1 to 1"):
        SequentialTest().add(difference)


@pytest.mark.parametrize("settings", [{"margin": 0}, {"margin": 1}, {"alpha": 0}, {"alpha": 1}])
def test_settings_out_of_range_are_refused(settings):
    with pytest.raises(ValueError, match="between 0 and 1"):
        SequentialTest(**settings)


def test_a_fixed_length_is_just_enough_for_both_error_rates():
    error = 0.3 / fixed_length(0.3**2, 0.02, 0.05) ** 0.5
    means = generator("fixed").normal(0, error, 200_000)
    boundary = np.quantile(np.abs(means), 0.95)
    assert np.mean(np.abs(means + 0.02) < boundary) == pytest.approx(0.05, abs=0.003)


def test_no_fixed_length_is_too_short_to_notice_rare_routs():
    assert fixed_length(0.0, 0.02, 0.05) == 149


@pytest.mark.parametrize(
    "pattern", [[0.0], [-0.5, -1, -0.5, -0.5], [0.5, -0.5, 0, 0.25], [0.5, -0.5, 0, 0]]
)
def test_the_estimate_is_close_when_the_deals_go_on_as_they_began(pattern):
    test = SequentialTest()
    while not test.verdict:
        if test.deals == 8:
            expected = 8 + test.deals_to_go()
        test.add(pattern[test.deals % len(pattern)])
    assert expected == pytest.approx(test.deals, rel=0.25)
    assert test.deals_to_go() == 0
