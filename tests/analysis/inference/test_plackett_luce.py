from math import log

import numpy as np
import pytest

from benchmarks.simulated.model import Game, generator, round_robin
from harness.analysis.inference.plackett_luce import PRIOR_PRECISION, fit, laplacian
from harness.match.outcomes import Outcomes


def outcomes_of(bots, *results):
    """Each result is (seats, ranks, how many times)."""
    seats, ranks, counts = zip(*results, strict=True)
    seats, ranks = np.repeat(seats, counts, axis=0), np.repeat(ranks, counts, axis=0)
    return Outcomes(bots, seats, ranks, np.arange(len(seats)))


def tied_field(deals):
    random = generator("tied field")
    tables = random.integers(6, size=(deals, 5))
    return Game(5, score_step=1.0).play(np.linspace(1, -1, 6), tables, random)


def plain_log_posterior(outcomes, strengths):
    total = -PRIOR_PRECISION * (strengths**2).sum() / 2
    for seats, ranks in zip(outcomes.seats, outcomes.ranks, strict=True):
        worth = np.exp(strengths[seats])
        for place, rank in enumerate(sorted(ranks)[:-1], start=1):
            tied = ranks == rank
            still_waiting = 1 - (place - rank) / tied.sum()
            total += strengths[seats[tied]].mean()
            total -= log(worth[ranks > rank].sum() + still_waiting * worth[tied].sum())
    return total


def test_two_bots_differ_by_their_log_odds_with_a_draw_as_half_a_win():
    results = ([0, 1], [1, 2], 5000), ([1, 0], [1, 2], 1000), ([0, 1], [1, 1], 2000)
    strengths = fit(outcomes_of(2, *results)).strengths
    assert strengths == pytest.approx([log(3) / 2, -log(3) / 2], abs=1e-4)


def test_the_fit_is_the_peak_of_the_posterior_and_links_are_its_curvature():
    outcomes = tied_field(12)
    fitted = fit(outcomes)
    curvature = laplacian(fitted.links) + PRIOR_PRECISION * np.eye(6)
    peak = plain_log_posterior(outcomes, fitted.strengths)
    for step in 1e-3 * generator("steps").normal(size=(6, 6)):
        for moved in (fitted.strengths + step, fitted.strengths - step):
            drop = peak - plain_log_posterior(outcomes, moved)
            assert drop == pytest.approx(step @ curvature @ step / 2, rel=0.01)


@pytest.mark.parametrize("bots", [3, 9])
def test_known_strengths_are_recovered_with_and_without_copies(bots):
    random, truth = generator("recovery"), np.linspace(1.5, -1.5, bots)
    game = Game(5, first_seat_advantage=0)
    outcomes = game.play(truth, round_robin(bots, 5, 10_000, random), random)
    assert fit(outcomes).strengths == pytest.approx(truth, abs=0.04)


def test_neither_the_order_of_matches_nor_of_seats_matters():
    outcomes = tied_field(50)
    rows = generator("shuffle").permutation(outcomes.matches)
    shuffled = Outcomes(6, outcomes.seats[rows, ::-1], outcomes.ranks[rows, ::-1], rows)
    assert fit(shuffled).strengths == pytest.approx(fit(outcomes).strengths, abs=1e-10)


def test_a_long_chain_of_unbeaten_bots_stays_finite_and_in_order():
    chain = [([bot, bot + 1], [1, 2], 500) for bot in range(39)]
    gaps = -np.diff(fit(outcomes_of(40, *chain)).strengths)
    assert gaps.min() > 1
    assert gaps.max() < 10


def test_groups_that_never_met_are_each_centred():
    strengths = fit(outcomes_of(5, ([0, 1], [1, 2], 9), ([3, 4], [2, 1], 9))).strengths
    lead = strengths[0]
    assert lead > 1
    assert strengths == pytest.approx([lead, -lead, 0, -lead, lead])
