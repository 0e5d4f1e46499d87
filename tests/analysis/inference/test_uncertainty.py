import numpy as np
import pytest

from benchmarks.simulated.model import Game, generator, joined, round_robin
from harness.analysis.inference import uncertainty
from harness.analysis.inference.plackett_luce import fit
from harness.analysis.inference.uncertainty import assess
from harness.match.outcomes import Outcomes


def always_in_order(table, deals, bots=None):
    seats = np.tile(table, (deals * len(table), 1))
    ranks = np.tile(np.arange(1, len(table) + 1), (len(seats), 1))
    return Outcomes(bots or len(table), seats, ranks, np.arange(len(seats)) // len(table))


def played(strengths, deals, game=None):
    game, random = game or Game(3, score_step=0.5), generator("uncertainty")
    tables = round_robin(len(strengths), game.seats, deals, random)
    return game.play(np.array(strengths, dtype=float), tables, random)


def chance_better(assessment, a, b):
    return assessment.chances_better([a], [b])[0]


def width(interval):
    return interval[1] - interval[0]


@pytest.mark.parametrize("shape", [(0, 4), (0,)])
def test_with_no_matches_nothing_is_known(shape):
    assessment = assess(Outcomes(3, np.zeros(shape, int), np.zeros(shape, int), np.zeros(0, int)))
    assert assessment.strength(0) == 0
    assert chance_better(assessment, 0, 1) == 0.5
    assert assessment.rank_range(2) == (1, 3)
    assert width(assessment.strength_interval(1)) > 10


@pytest.mark.parametrize("seats", [2, 3, 4, 5])
def test_one_deal_settles_nothing(seats):
    assessment = assess(always_in_order(range(seats), 1))
    assert {assessment.rank_range(bot) for bot in range(seats)} == {(1, seats)}
    assert 0.5 < chance_better(assessment, 0, 1) < 0.8


@pytest.mark.parametrize("deals", [1, 2, 3, 5])
def test_a_clean_sweep_is_no_surer_than_so_many_heads_in_a_row(deals):
    assessment = assess(always_in_order([0, 1], deals))
    assert 0.7 < chance_better(assessment, 0, 1) < 1 - 0.5 ** (deals + 1) + 0.01
    assert assessment.rank_range(0) == (1, 2)


@pytest.mark.parametrize("seats", [2, 5])
def test_a_long_sweep_settles_the_order_but_not_the_size_of_the_gaps(seats):
    assessment = assess(always_in_order(range(seats), 200))
    assert [assessment.rank_range(bot) for bot in range(seats)] == [
        (rank, rank) for rank in range(1, seats + 1)
    ]
    assert width(assessment.difference_interval(0, 1)) > 2


def test_the_spread_is_that_of_refitting_resampled_deals():
    outcomes = played([0.6, 0.2, 0, -0.5], 300, Game(3, cards=0.05, fit=0.9, score_step=0.5))
    random, gaps = generator("resample"), []
    for _ in range(400):
        rows = (3 * random.integers(300, size=(300, 1)) + np.arange(3)).ravel()
        refit = fit(Outcomes(4, outcomes.seats[rows], outcomes.ranks[rows], rows)).strengths
        gaps.append(refit[0] - refit[3])
    reach = width(assess(outcomes).difference_interval(0, 3)) / 2
    assert reach == pytest.approx(1.96 * np.std(gaps), rel=0.1)


def test_repeating_the_matches_of_a_deal_adds_no_certainty():
    once = played([0.3, 0, -0.3], 200)
    rows = np.tile(np.arange(once.matches), 4)
    repeated = Outcomes(3, once.seats[rows], once.ranks[rows], once.deals[rows])
    assert assess(repeated).difference_interval(0, 2) == pytest.approx(
        assess(once).difference_interval(0, 2), abs=0.005
    )


def test_order_deal_ids_integer_widths_and_chunks_change_nothing(monkeypatch):
    outcomes = played(np.linspace(1, -1, 20), 200)
    expected = assess(outcomes).covariance
    rows = generator("shuffle").permutation(outcomes.matches)
    seats, ranks = outcomes.seats[rows].astype(np.int8), outcomes.ranks[rows].astype(np.uint8)
    monkeypatch.setattr(uncertainty, "_CHUNK_CELLS", 140)
    covariance = assess(Outcomes(20, seats, ranks, 5 - outcomes.deals[rows] * 10**12)).covariance
    assert covariance == pytest.approx(expected, abs=1e-9)


def test_unranked_bots_inform_the_fit_but_take_no_rank():
    through_retired = joined(always_in_order([0, 1], 50, 3), always_in_order([1, 2], 50, 3))
    assessment = assess(through_retired, among=[2, 0])
    assert [assessment.rank_range(0), assessment.rank_range(2)] == [(1, 1), (2, 2)]
    with pytest.raises(ValueError, match="not among the ranked"):
        assessment.rank_range(1)


def test_strengths_are_centred_on_the_ranked():
    assessment = assess(played([2, 1, 0], 100), among=[1, 2])
    assert assessment.strength(1) == pytest.approx(-assessment.strength(2))
    assert width(assessment.strength_interval(1)) == pytest.approx(
        width(assessment.difference_interval(1, 2)) / 2
    )


def test_a_bot_with_no_match_could_be_anywhere_and_blurs_no_other_strength():
    three = always_in_order([0, 1, 2], 100)
    assessment = assess(always_in_order([0, 1, 2], 100, bots=4))
    assert [assessment.rank_range(bot) for bot in range(4)] == [(1, 2), (2, 3), (3, 4), (1, 4)]
    assert assessment.strength_interval(0) == pytest.approx(assess(three).strength_interval(0))


def test_groups_that_never_met_cannot_be_compared():
    assessment = assess(joined(always_in_order([0, 1], 99, 4), always_in_order([2, 3], 99, 4)))
    assert chance_better(assessment, 0, 1) > 0.99
    assert chance_better(assessment, 0, 3) < 0.75
    assert assessment.rank_range(0) == (1, 3)


def test_the_best_of_many_all_but_equal_bots_keeps_first_place_in_its_range():
    random, game = generator("equals"), Game(2)
    fields = (game.play(np.zeros(20), round_robin(20, 2, 500, random), random) for _ in range(100))
    kept = [[each.rank_range(bot)[0] == 1 for bot in range(20)] for each in map(assess, fields)]
    assert np.mean(kept) > 0.95


def test_answers_are_plain_numbers_and_mirror_each_other():
    assessment = assess(played([0.2, 0, -0.2], 20))
    low, high = assessment.difference_interval(0, 1)
    assert assessment.difference_interval(1, 0) == pytest.approx((-high, -low))
    assert chance_better(assessment, 0, 1) + chance_better(assessment, 1, 0) == pytest.approx(1)
    assert chance_better(assessment, 1, 1) == 0.5
    numbers = (low, high, assessment.strength(0), *assessment.strength_interval(0))
    assert {type(number) for number in numbers} == {float}
    assert {type(rank) for rank in assessment.rank_range(0)} == {int}


def test_a_lone_ranked_bot_is_first():
    assert assess(always_in_order([0, 1], 3), among=[1]).rank_range(1) == (1, 1)


def with_a_loser(seats, deals, wins=0):
    """Twenty bots. Bot 19 plays that many deals, and is last in all but `wins` of its matches."""
    random = generator("loser", seats)
    tables = round_robin(20, seats, 1600 // seats**2, random)
    present = (tables == 19).any(axis=1)
    tables = tables[~present | (present.cumsum() <= deals)]
    outcomes = Game(seats).play(np.append(np.linspace(0.3, -0.3, 19), -np.inf), tables, random)
    for match in np.flatnonzero((outcomes.seats == 19).any(axis=1))[::seats][:wins]:
        outcomes.ranks[match] = outcomes.ranks[match] % seats + 1
    return outcomes


@pytest.mark.parametrize("seats, deals", [(2, 5), (3, 4), (4, 3), (2, 20), (4, 10)])
def test_losing_more_does_not_improve_the_best_rank(seats, deals):
    best = [assess(with_a_loser(seats, deals, wins)).rank_range(19)[0] for wins in (3, 2, 1, 0)]
    assert best == sorted(best)
    assert best[-1] > 10
    longer = [assess(with_a_loser(seats, n)).rank_range(19)[0] for n in range(1, 2 * deals)]
    assert longer == sorted(longer)


def test_winning_every_match_rules_out_last_place():
    outcomes = with_a_loser(2, 6)
    mirrored = Outcomes(20, outcomes.seats, 3 - outcomes.ranks, outcomes.deals)
    assert assess(mirrored).rank_range(19)[1] < 10


def test_losing_only_to_the_best_says_little_about_the_rest():
    field = joined(always_in_order([0, 1], 200, 4), always_in_order([1, 2], 200, 4))
    assert assess(joined(field, always_in_order([0, 3], 2, 4))).rank_range(3)[0] <= 2


def test_a_sole_leader_is_sure_of_first_place_and_only_then():
    for deals in range(20, 200, 6):
        assessment = assess(played([0.6, 0.1, 0, -0.1, -0.2, -0.3], deals))
        ranges = sorted(map(assessment.rank_range, range(6)))
        assert (ranges[0] == (1, 1)) == (ranges[1][0] > 1)


@pytest.mark.parametrize("deals", [0, 30, 90, 600])
def test_a_large_field_is_assessed_in_parts_as_it_would_be_whole(deals, monkeypatch):
    bots, random = 300, generator("parts")
    tables = np.array([random.choice(bots, 3, replace=False) for _ in range(deals)], int)
    each = Game(3).play(random.normal(0, 2, bots), tables.reshape(-1, 3), random)
    # Some tables share their deal with the next, as in a gauntlet.
    shared = each.deals - (each.deals % 7 == 1)
    veterans = always_in_order([3, 150, 299], 20, bots)
    outcomes = joined(veterans, Outcomes(bots, each.seats, each.ranks, shared))
    assert (len(list(outcomes.independent_parts())) > 1) == (deals < 600)
    in_parts = assess(outcomes, range(1, bots), last=[7])
    ranges = [in_parts.rank_range(bot) for bot in range(1, bots)]

    monkeypatch.setattr("harness.match.outcomes._PART_BOTS", bots)
    monkeypatch.setattr(uncertainty.Assessment, "_may_be_clear", lambda _, b: np.arange(bots) != b)
    whole = assess(outcomes, range(1, bots), last=[7])
    assert in_parts.strengths == pytest.approx(whole.strengths, abs=1e-6)
    assert np.allclose(in_parts.covariance, whole.covariance, atol=1e-4)
    assert ranges == [whole.rank_range(bot) for bot in range(1, bots)]
    assert chance_better(in_parts, 3, 150) == pytest.approx(chance_better(whole, 3, 150))
