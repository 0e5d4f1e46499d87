"""What a leaderboard says, in cases where the truth is known."""

import csv
import io
import json
import random

import pytest

from tests.support.cli import harness, leaderboards, write_config
from tests.support.processes import misbehaving
from tests.support.simulated import League, scored


def test_repeated_matches_count_everywhere(tmp_path):
    bots = {"mostly": misbehaving("sometimes_random"), "fixed": misbehaving("plays_medium")}
    options = {"variant": "duo", "opening": 0}
    division = {"game": "blokus", "options": options, "matches_per_bot": 120}
    config = write_config(tmp_path, bots, [division])
    assert "`opening`" in harness("tournament", config).stdout
    (board,) = leaderboards(config)
    first = board["standings"][0]
    assert (first["bot"], first["rank_range"]) == ("mostly", [1, 1])
    assert first["chance_better_than_next"] > 0.99
    assert board["repeated_matches"] > 60
    (stats,) = json.loads(harness("stats", config, "--format", "json").stdout)["divisions"]
    (wins,) = (row for row in stats["wins"] if row["bot"] == "mostly")
    assert (wins["matches"], wins["win_rate"]) == (120, pytest.approx(first["win_rate"]))
    assert {row["ahead"] + row["tied"] + row["behind"] for row in stats["head_to_head"]} == {120}


@pytest.mark.parametrize("bench_after", [1, 10])
@pytest.mark.parametrize("seats", [2, 3, 4, 5])
def test_a_bot_that_always_crashes_is_last_and_no_leader(tmp_path, seats, bench_after):
    league = League(
        tmp_path, ["crash", *(f"b{'0' * n}" for n in range(1, 20))], seats, matches_per_bot=20
    )
    league.settings = {"bench_after": bench_after}
    league.run()
    board = league.board()
    ranges = {standing.bot: standing.rank_range for standing in board.standings}
    assert ranges.pop("crash") == (20, 20)
    assert max(worst for _, worst in ranges.values()) == 19
    leaders = [bot for bot, (best, _) in ranges.items() if best == 1]
    assert board.notes[0].endswith(f": {', '.join(leaders[:5])} and {len(leaders) - 5} more.")


def test_the_leaders_note_names_those_whose_range_has_first_place(tmp_path):
    league = League(tmp_path, 6, 3)
    for matches in (6, 30, 60, 120, 240):
        league.division["matches_per_bot"] = matches
        league.run()
        board = league.board()
        leaders = {each.bot for each in board.standings if each.rank_range[0] == 1}
        named = {bot for bot in league.bots if bot in " ".join(board.notes)}
        assert named == (leaders if len(leaders) > 1 else set())
    assert leaders == {"b5"}


def test_a_cycle_is_pointed_out(tmp_path):
    beats = {"rock": "scissors", "scissors": "paper", "paper": "rock"}

    def judge(spec):
        one, other = (bot.rstrip("2") for bot in spec.bots)
        scores = [beats[one] == other, beats[other] == one]
        return scored(list(map(int, scores)), signature=random.getrandbits(62))

    league = League(tmp_path, ["rock", "rock2", "paper", "scissors"], 2, matches_per_bot=60)
    league.judge = judge
    league.run()
    (note,) = (note for note in league.board().notes if "contradict" in note)
    assert "scissors finishes ahead of paper in 100% of their meetings" in note


@pytest.mark.parametrize("name", ["knockout", "swiss"])
def test_every_format_of_the_leaderboard_ranks_by_the_rounds(tmp_path, name):
    for seed in range(50):
        league = League(
            tmp_path / str(seed),
            [f"b{'0' * n}" for n in range(1, 7)],
            2,
            format=name,
            matches_per_bot=4,
        )
        league.settings = {"seed": seed}
        league.run()
        board = league.board()
        places = {placing.bot: placing.rank for placing in board.contest.standings}
        if places[max(board.standings, key=lambda each: each.rating).bot] != 1:
            break
    else:
        pytest.fail("the best rating always won")
    config, winner = league.folder / "league.yaml", board.contest.standings[0].bot
    assert {s["bot"]: s["rank"] for s in leaderboards(config)[0]["standings"]} == places
    rows = csv.DictReader(io.StringIO(harness("leaderboard", config, "--format", "csv").stdout))
    assert {row["bot"]: int(row["rank"]) for row in rows} == places
    for layout in ("table", "markdown"):
        text = harness("leaderboard", config, "--format", layout).stdout
        assert next(word for word in text.split() if word in places) == winner


def test_a_knockout_under_way_ranks_those_still_in_it_first(tmp_path):
    league = League(tmp_path, 8, 2, format="knockout", matches_per_bot=2)
    assert league.run(stop_after=10) is None
    board = league.board()
    assert not board.contest.finished
    assert {s.bot: s.rank for s in board.standings} == {
        placing.bot: placing.rank for placing in board.contest.standings
    }


def test_each_figure_of_a_standing(tmp_path):
    results = iter([[30, 20, 10], [5, 5, 1], [0, 9, 9]])
    league = League(tmp_path, ["a", "b", "c"], 3, matches_per_bot=3)
    by_rotation = dict(enumerate(results))
    league.judge = lambda spec: scored(
        [by_rotation[spec.rotation]["abc".index(b)] for b in spec.bots]
    )
    league.settings = {"rating": "plackett_luce"}
    league.run()
    standings = league.board().standings
    assert [(s.rank, s.bot, s.win_rate, s.mean_place, s.mean_score) for s in standings] == [
        (1, "b", pytest.approx(1 / 3), pytest.approx(5 / 3), pytest.approx(34 / 3)),
        (2, "a", 0.5, pytest.approx(5.5 / 3), pytest.approx(35 / 3)),
        (3, "c", pytest.approx(1 / 6), 2.5, pytest.approx(20 / 3)),
    ]
    for each in standings:
        low, high = each.strength_interval
        assert (low + high) / 2 == pytest.approx(each.strength, abs=1e-4)
        assert each.sigma == pytest.approx((high - low) / 3.92, abs=1e-4)
    assert 0.5 < standings[0].chance_better_than_next < standings[1].chance_better_than_next < 0.8
