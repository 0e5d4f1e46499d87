import numpy as np
import pytest

from benchmarks.simulated.model import Game, generator, round_robin
from harness.analysis.inference.contradictions import contradictions
from harness.analysis.inference.plackett_luce import fit
from harness.match.outcomes import Outcomes


def found_in(outcomes):
    strengths = fit(outcomes).strengths
    return contradictions(outcomes, strengths, np.argsort(-strengths).tolist())


def test_a_bot_that_is_first_or_last():
    random = generator("polar")
    scores = random.random((400, 4))
    scores[:, 0] = np.where(random.permutation(400) < 216, 2, -1)
    ranks = 1 + (scores[:, None, :] > scores[:, :, None]).sum(axis=2)
    outcomes = Outcomes(4, np.tile(np.arange(4), (400, 1)), ranks, np.arange(400) // 4)
    assert sorted(found_in(outcomes)) == [(0, rival, 0.54) for rival in (1, 2, 3)]


@pytest.mark.parametrize("seats, bots, deals", [(2, 8, 300), (4, 6, 100), (3, 20, 40), (5, 2, 30)])
@pytest.mark.parametrize("spacing", [0, 0.5])
def test_a_field_with_a_true_order_is_rarely_accused(seats, bots, deals, spacing):
    random, game = generator("fair", seats), Game(seats, score_step=0.5)
    strengths = spacing * np.arange(bots)
    runs = (
        game.play(strengths, round_robin(bots, seats, deals, random), random) for _ in range(60)
    )
    assert sum(bool(found_in(outcomes)) for outcomes in runs) <= 3
