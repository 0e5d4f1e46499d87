from collections import Counter

import numpy as np
import pytest

from benchmarks.simulated.ladders import climb
from benchmarks.simulated.model import (
    ALWAYS_CRASHES,
    Game,
    first_matches,
    generator,
    joined,
    no_matches,
    round_robin,
)
from harness.analysis.inference import ladder
from harness.analysis.inference.ladder import FIRST_DEALS, next_seatings
from harness.analysis.inference.uncertainty import assess
from harness.match.outcomes import Outcomes


def played(strengths, seats, deals):
    random = generator("ladder")
    tables = round_robin(len(strengths), seats, deals, random)
    return Game(seats).play(np.array(strengths, dtype=float), tables, random)


def appearances(tables):
    return Counter(bot for table in tables for bot in table)


@pytest.mark.parametrize("seats", [2, 3, 4, 5])
@pytest.mark.parametrize("deals", [0, 40])
@pytest.mark.parametrize("active", [[1, 5], [0, 2, 3, 4, 6, 7]])
def test_tables_hold_distinct_active_bots(seats, deals, active):
    tables = next_seatings(played([0] * 8, seats, deals), active, seats, 3, "seed")
    assert 1 <= len(tables) <= 3
    for table in tables:
        assert len(set(table) & set(active)) == len(table) == min(seats, len(active))


@pytest.mark.parametrize(("active", "most"), [([], 5), ([1], 5), ([0, 1], 0)])
def test_nothing_is_played_without_rivals_or_budget(active, most):
    assert next_seatings(no_matches(2, 2), active, 2, most, "seed") == []


def test_the_first_round_is_even_and_follows_the_seed_alone():
    tables = next_seatings(no_matches(10, 4), range(10), 4, 999, "a")
    assert appearances(tables) == dict.fromkeys(range(10), FIRST_DEALS)
    assert tables == next_seatings(no_matches(10, 4), range(9, -1, -1), 4, 999, "a")
    assert tables != next_seatings(no_matches(10, 4), range(10), 4, 999, "b")


def test_a_newcomer_is_played_first():
    old = played([0] * 6, 3, 200)
    tables = next_seatings(Outcomes(7, old.seats, old.ranks, old.deals), range(7), 3, 999, "seed")
    assert appearances(tables)[6] == len(tables) == FIRST_DEALS


def test_groups_that_never_met_are_brought_together():
    old = played([0, 0, 0], 2, 90)
    apart = joined(old, Outcomes(6, old.seats + 3, old.ranks, old.deals))
    [(first, second)] = next_seatings(apart, range(6), 2, 1, "seed")
    assert first < 3 <= second


def test_of_two_doubts_the_one_nearer_the_top_gets_more():
    seen = appearances(
        next_seatings(played([2, 2, 1, 0, -1, -1], 2, 600), range(6), 2, 999, "seed")
    )
    assert min(seen[0], seen[1]) > 2 * max(seen[4], seen[5])


def test_only_the_top_places_need_settling():
    outcomes = played([3, 1.5, 0, 0, 0], 4, 100)
    assert next_seatings(outcomes, range(5), 4, 99, "seed", top=2) == []
    assert next_seatings(outcomes, range(5), 4, 99, "seed", top=3) != []


def test_rounds_grow_with_the_matches_played():
    early, late = (
        len(next_seatings(played([0] * 6, 2, deals), range(6), 2, 9999, "seed"))
        for deals in (100, 1000)
    )
    assert late > 5 * early


def test_a_ladder_stops_with_every_rank_certain():
    outcomes = climb(Game(3), -0.5 * np.arange(6), None, 2000, generator("stop"))
    assert outcomes.matches < 3 * 2000
    assessment = assess(outcomes)
    assert [assessment.rank_range(bot) for bot in range(6)] == [(n, n) for n in range(1, 7)]


def test_equal_bots_do_not_play_forever():
    assert climb(Game(2), np.zeros(2), None, 20_000, generator("equal")).matches < 2 * 5000


@pytest.mark.parametrize(("seats", "crashers"), [(2, 1), (4, 1), (2, 3), (5, 2)])
def test_bots_that_always_crash_get_no_more_than_their_share(seats, crashers):
    strengths = np.array([3, 2, 1, 0, *[ALWAYS_CRASHES] * crashers])
    outcomes = climb(Game(seats), strengths, None, 3000, generator("crash"))
    assert outcomes.matches < seats * 3000
    for matches in range(20 * seats, outcomes.matches + 1, seats):
        deals = first_matches(outcomes, matches).deals_played()
        assert deals[4:].max() <= deals.mean()


def test_rounding_noise_in_the_fit_changes_no_table(monkeypatch):
    # Every bot has the same record, so every choice is a tie for noise to break.
    seats = np.array([[a, b] for a in range(6) for b in range(6) if a != b] * 4)
    outcomes = Outcomes(6, seats, np.tile([1, 2], (len(seats), 1)), np.arange(len(seats)))
    expected = next_seatings(outcomes, range(6), 2, 99, "seed")
    random = generator("noise")

    def noisy(*arguments):
        assessment = assess(*arguments)
        assessment.strengths += random.normal(0, 1e-13, 6)
        assessment.covariance += random.normal(0, 1e-14, (6, 6))
        return assessment

    monkeypatch.setattr(ladder, "assess", noisy)
    assert len(expected) > 10
    for _ in range(5):
        assert next_seatings(outcomes, range(6), 2, 99, "seed") == expected
