import random
import resource
from collections import Counter, defaultdict
from itertools import combinations, permutations

import pytest

from harness.runs.formats import FORMATS
from harness.runs.formats.swiss_draw import draw
from tests.support.cli import harness, start_harness, write_config
from tests.support.simulated import League


def seats_are_balanced(matches):
    seats = Counter((bot, seat) for m in matches for seat, bot in enumerate(m.bots))
    return all(seats[bot, seat] == seats[bot, 0] for bot, seat in seats)


@pytest.mark.parametrize("bots", [2, 3, 9])
@pytest.mark.parametrize("seats", range(2, 6))
@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.slow
def test_the_same_whatever_the_jobs_and_interruptions(tmp_path, name, seats, bots):
    names = [*(f"b{n}" for n in range(bots)), *(["crash"] if bots > 2 else [])]
    calm, rough = (
        League(tmp_path / n, names, seats, format=name, matches_per_bot=25) for n in "ab"
    )
    calm.run()
    while rough.run(jobs=5, stop_after=23) is None:
        assert seats_are_balanced(rough.matches())
    assert calm.history()
    assert calm.history() == rough.history()
    assert calm.board() == rough.board()
    assert seats_are_balanced(calm.matches())
    assert calm.plays_nothing()
    assert calm.history() == rough.history()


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
    assert contest.finished
    assert len(set(pairs)) == len(pairs) == 4 * 8
    assert sum(placing.points for placing in contest.standings) == pytest.approx(4 * 8)
    assert contest.standings[0].bot in ("b15", "b14")
    assert set(league.counts().values()) == {40}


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


def test_a_knockouts_table_marks_its_winner(tmp_path):
    bots = {"random": "builtin:random", "greedy": "builtin:greedy"}
    cup = {"game": "blokus", "players": 2, "format": "knockout", "matches_per_bot": 2}
    rows = harness("tournament", write_config(tmp_path, bots, [cup], seed=1)).stdout.splitlines()
    assert [row.split()[1] for row in rows if row.rstrip().endswith("winner")] == ["greedy"]


def test_a_ladder_stops_once_the_order_is_settled(tmp_path):
    league = League(tmp_path, ["b0", "b3", "b6", "b9"], 2, format="ladder", matches_per_bot=5000)
    league.run()
    assert list(league.counts()) == ["b9", "b6", "b3", "b0"]
    assert len(league.matches()) < 1000


def test_a_ladder_keeps_to_its_budget_and_a_crasher_to_its_share(tmp_path):
    league = League(tmp_path, ["crash", *(f"b{'0' * n}" for n in range(1, 8))], 3, format="ladder")
    league.run(benching=False)
    counts = league.counts()
    assert 800 <= sum(counts.values()) < 809
    assert counts["crash"] <= 100


@pytest.mark.parametrize("bots, rounds", [(8, None), (9, 5), (12, 8)])
def test_a_swiss_of_pairs_has_no_rematch(tmp_path, bots, rounds):
    for seed in range(6):
        league = League(
            tmp_path / str(seed), bots, 2, format="swiss", rounds=rounds, matches_per_bot=1
        )
        league.settings = {"seed": seed}
        league.run()
        pairs = [frozenset(match.bots) for match in league.matches() if match.rotation == 0]
        assert len(set(pairs)) == len(pairs) == (rounds or 5) * ((bots + 1) // 2)


def partitions(bots, seats):
    if len(bots) <= seats:
        yield [tuple(bots)]
        return
    for table in combinations(bots, seats):
        if len(bots) % seats or table[0] == bots[0]:
            for rest in partitions([bot for bot in bots if bot not in table], seats):
                yield [table, *rest]


@pytest.mark.parametrize("bots, seats", [(8, 2), (7, 2), (9, 3), (7, 3), (8, 4), (10, 5), (12, 4)])
def test_a_swiss_draw_has_as_few_rematches_as_any(bots, seats):
    rng, met = random.Random(bots), defaultdict(Counter)

    def rematches(table):
        return sum(met[a][b] for a, b in combinations(table, 2))

    def at_best(table):
        others = set(range(bots)) - set(table)
        return min(rematches(table + more) for more in combinations(others, seats - len(table)))

    for _ in range(9):
        order = rng.sample(range(bots), bots)
        groups, fillers = draw(order, seats, met)
        assert sorted(bot for group in groups for bot in group) == sorted(order)
        tables = [*groups[:-1], groups[-1] + fillers]
        least = min(sum(map(at_best, each)) for each in partitions(order, seats))
        assert sum(map(rematches, tables)) == least
        for a, b in (pair for table in tables for pair in permutations(table, 2)):
            met[a][b] += 1


@pytest.mark.parametrize("seats, bots", [(2, 4), (3, 5), (4, 8), (4, 14), (5, 4)])
def test_all_in_a_gauntlet_meet_the_same_deals(tmp_path, seats, bots):
    league = League(tmp_path, bots, seats, format="gauntlet", challengers=["b0", "b1"])
    league.run()
    matches = league.matches()
    deals = {match.seed for match in matches}
    blocks = len({match.block for match in matches})
    assert (len(deals) > blocks) == (bots >= 8)  # Where a part of a block seats everyone.
    for bot in league.bots:
        assert {match.seed for match in matches if bot in match.bots} == deals
    faced = [
        sorted(
            (m.seed, m.rotation, [b if b != own else "" for b in m.bots])
            for m in matches
            if own in m.bots
        )
        for own in ("b0", "b1")
    ]
    assert faced[0] == faced[1]


@pytest.mark.parametrize("name, matches", [("knockout", "630,000,000"), ("swiss", "320,000,000")])
def test_the_longest_rounds_are_planned_without_listing_their_deals(tmp_path, name, matches):
    league = League(tmp_path, 64, 2, format=name, matches_per_bot=10_000_000)
    config = write_config(tmp_path, league.bots, [league.division])

    def little_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    run = start_harness("tournament", config, "--dry-run", preexec_fn=little_memory)
    try:
        assert f"In all, {matches} matches" in run.communicate(timeout=60)[0]
    finally:
        run.kill()
    for _ in range(2):
        assert league.run(stop_after=100) is None
    assert len(league.matches()) > 150
    assert (tmp_path / "league.db").stat().st_size < 1 << 20
