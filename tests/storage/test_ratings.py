import itertools
import math

import pytest
import trueskill

from harness.match.records import Fault, TrueSkillSettings
from harness.storage.ratings import Tally
from harness.storage.rows import Entrant


def field(count, **settings):
    tally = Tally(TrueSkillSettings(**settings))
    entrants = [Entrant(number, f"bot{number}", "1") for number in range(count)]
    for entrant in entrants:
        tally.reset(entrant)
    return tally, entrants


def ratings(entrants):
    return [(entrant.mu, entrant.sigma) for entrant in entrants]


@pytest.mark.parametrize("settings", [{}, {"tau": 0.5}])
@pytest.mark.parametrize("results", [[(2, 1, 3), (3, 1, 2)], [(1, 1), (2, 1), (1, 1), (1, 2)]])
def test_it_is_the_packages_update_with_tau_zero_unless_set(settings, results):
    tally, entrants = field(len(results[0]), **settings)
    environment = trueskill.TrueSkill(**{"tau": 0} | settings)
    expected = [(environment.create_rating(),)] * len(entrants)
    for ranks in results:
        tally.add(entrants, [0] * 3, ranks, [])
        expected = environment.rate(expected, ranks)
    assert ratings(entrants) == [pytest.approx((r.mu, r.sigma)) for (r,) in expected]


@pytest.mark.parametrize("ranks", [(1, 1, 1, 1), (1, 2, 2, 4), (2, 2, 2, 1), (1, 1, 3, 3)])
def test_tied_bots_with_equal_ratings_stay_equal(ranks):
    tally, entrants = field(4)
    for _ in range(20):
        tally.add(entrants, [0] * 4, ranks, [])
    for one, other in itertools.combinations(range(4), 2):
        assert (ratings(entrants)[one] == ratings(entrants)[other]) == (ranks[one] == ranks[other])
    assert all(entrant.sigma < 25 / 3 for entrant in entrants)


def test_the_order_of_seats_does_not_matter_in_a_tie():
    results = set()
    for order in itertools.permutations(range(3)):
        tally, entrants = field(3)
        tally.add(entrants, [0] * 3, (1, 2, 3), [])
        tally.add([entrants[index] for index in order], [0] * 3, (1, 1, 1), [])
        results.add(tuple(ratings(entrants)))
    assert len(results) == 1


def test_copies_count_once_at_their_mean_place():
    tally, (a, b) = field(2)
    tally.add([a, b, b, a], [90, 70, 60, 10], (1, 2, 3, 4), [])
    assert a.mu == b.mu == pytest.approx(25)
    assert (a.matches, a.place_total, a.score_total, a.wins) == (1, 2.5, 50, 1)


@pytest.mark.parametrize("gap", [50, 235, 10_000])
@pytest.mark.parametrize("ranks", [(1, 2, 3), (3, 2, 1), (1, 1, 1), (1, 2), (2, 1), (1, 1)])
def test_no_gap_raises_or_spoils_a_rating(gap, ranks):
    tally, entrants = field(len(ranks))
    for index, entrant in enumerate(entrants):
        entrant.mu, entrant.sigma = gap * index, 0.5
    tally.add(entrants, [0] * 3, ranks, [])
    assert all(math.isfinite(mu) and 0 < sigma <= 0.51 for mu, sigma in ratings(entrants))


def test_nobody_wins_when_all_forfeit():
    tally, entrants = field(2)
    tally.add(entrants, [0, 0], (1, 1), [Fault(seat, "", "crash", "", 0) for seat in range(2)])
    assert [(e.wins, e.faults, e.faults_in_a_row) for e in entrants] == [(0, {"crash": 1}, 1)] * 2
