from collections import Counter

import pytest

from harness.config.model import FORMATS
from tests.support.simulated import League


def seats_are_balanced(matches):
    seats = Counter((bot, seat) for m in matches for seat, bot in enumerate(m.bots))
    return all(seats[bot, seat] == seats[bot, 0] for bot, seat in seats)


@pytest.mark.parametrize("bots", [2, 3, 9])
@pytest.mark.parametrize("seats", range(2, 6))
@pytest.mark.parametrize("name", FORMATS)
def test_the_same_whatever_the_jobs_and_interruptions(tmp_path, name, seats, bots):
    names = [*(f"b{n}" for n in range(bots)), *(["crash"] if bots > 2 else [])]
    calm, rough = (
        League(tmp_path / n, names, seats, format=name, matches_per_bot=25) for n in "ab"
    )
    calm.run()
    while rough.run(jobs=5, stop_after=23) is None:
        assert seats_are_balanced(rough.matches())
    assert calm.history() and calm.history() == rough.history()
    assert calm.board() == rough.board()
    assert seats_are_balanced(calm.matches())
    assert "Nothing left to play" in calm.run() and calm.history() == rough.history()


def test_round_robin_plays_each_deal_through_every_rotation(tmp_path):
    league = League(tmp_path, 5, 4, matches_per_bot=20)
    assert "40 matches, 32 per bot (rounded up from 20" in league.run()
    assert set(league.counts().values()) == {32}
    matches = league.matches()
    assert len({match.seed for match in matches}) == 10
    for match in matches:
        first = matches[match.deal - 1]
        assert match.seed == first.seed
        assert match.bots == first.bots[match.rotation :] + first.bots[: match.rotation]


def test_a_gauntlet_plays_only_the_challengers_tables(tmp_path):
    league = League(tmp_path, 6, 3, format="gauntlet", challengers=["b1", "b4"], matches_per_bot=30)
    league.run()
    assert all(len({"b1", "b4"} & set(match.bots)) == 1 for match in league.matches())
    assert league.counts() == dict.fromkeys(league.bots, 36)


@pytest.mark.parametrize("seats", range(3, 6))
def test_a_challenger_has_every_neighbor_equally_often(tmp_path, seats):
    league = League(tmp_path, seats, seats, format="gauntlet", matches_per_bot=24 * seats)
    league.run()
    after = Counter(match.bots[1] for match in league.matches() if match.bots[0] == "b0")
    assert list(after.values()) == [24 // (seats - 1)] * (seats - 1)


def test_swiss_avoids_rematches_and_has_its_own_standings(tmp_path):
    league = League(tmp_path, 16, 2, format="swiss", rounds=4, matches_per_bot=40)
    league.run()
    contest = league.board().contest
    pairs = [frozenset(line.bot for line in group) for each in contest.rounds for group in each]
    assert contest.finished and len(set(pairs)) == len(pairs) == 4 * 8
    assert sum(placing.points for placing in contest.standings) == pytest.approx(4 * 8)
    assert contest.standings[0].bot in ("b15", "b14") and set(league.counts().values()) == {40}


def test_swiss_gives_no_bye_and_no_extra_points(tmp_path):
    league = League(tmp_path, ["b0", "b20", "b40"], 2, format="swiss", rounds=1, matches_per_bot=2)
    league.run()
    assert sorted(league.counts().values()) == [2, 2, 4]
    assert all(0 <= placing.points <= 1 for placing in league.board().contest.standings)


def test_knockout_gives_byes_to_the_top_seeds_and_advances_the_best(tmp_path):
    seeding = ["b0", "b90", "b80", "b70", "b60", "b50", "b40", "b30", "b20", "b10"]
    league = League(tmp_path, seeding, 4, format="knockout", matches_per_bot=8)
    league.run()
    contest = league.board().contest
    rounds = [[[line.bot for line in group] for group in each] for each in contest.rounds]
    assert rounds == [
        [["b0"], ["b90"], ["b80", "b50", "b40", "b10"], ["b70", "b60", "b30", "b20"]],
        [["b80"], ["b70"], ["b90", "b60", "b50", "b0"]],
        [["b90", "b80", "b70", "b60"]],
    ]
    assert [(p.rank, p.bot) for p in contest.standings[:5]] == list(enumerate(seeding[1:6], 1))
    assert contest.finished


def test_a_ladder_stops_once_the_order_is_settled(tmp_path):
    league = League(tmp_path, ["b0", "b3", "b6", "b9"], 2, format="ladder", matches_per_bot=5000)
    league.run()
    assert list(league.counts()) == ["b9", "b6", "b3", "b0"] and len(league.matches()) < 1000


def test_a_ladder_keeps_to_its_budget_and_a_crasher_to_its_share(tmp_path):
    league = League(tmp_path, ["crash", *(f"b{'0' * n}" for n in range(1, 8))], 3, format="ladder")
    league.run(benching=False)
    counts = league.counts()
    assert 800 <= sum(counts.values()) < 809 and counts["crash"] <= 100
