import json
import re

import pytest

import harness as api
from tests.support.bots import commit, write
from tests.support.cli import (
    exported,
    harness,
    house_bots,
    start_harness,
    stored,
    wait_until,
    write_config,
)
from tests.support.processes import misbehaving

DUO = ["--game", "blokus", "--option", "variant=duo", "--seed", 1]


def compare(*args, **settings):
    result = harness("compare", *args, "--json", **settings)
    return json.loads(result.stdout), result.stderr


@pytest.mark.slow
def test_against_others_both_versions_get_the_same_deals_seats_and_opponents(tmp_path):
    others = [f"--against=builtin:greedy@centre_pull={pull}" for pull in (1, 2, 3, 4)]
    flags = ["--game", "blokus", "--matches", 80, "--database", tmp_path / "c.db", "--seed", 1]
    compare("builtin:blocker", "builtin:expander", *others, *flags)
    matches = exported(tmp_path / "c.db")
    deals = [matches[first : first + 8] for first in range(0, len(matches), 8)]
    assert len({deal[0]["seed"] for deal in deals}) == 10
    assert len({tuple(deal[0]["bots"]) for deal in deals}) > 5
    for deal in deals:
        assert sorted(match["bots"].index("blocker") for match in deal[:4]) == [0, 1, 2, 3]
        for new, old in zip(deal[:4], deal[4:], strict=True):
            assert (new["seed"], new["rotation"]) == (old["seed"], old["rotation"])
            assert " ".join(new["bots"]).replace("blocker", "expander") == " ".join(old["bots"])


def test_against_copies_of_old_every_match_is_news_and_the_words_say_what_equal_is(tmp_path):
    flags = ["builtin:greedy", "builtin:random", *DUO, "--matches", 39]
    result, _ = compare(*flags, "--database", tmp_path / "c.db")
    assert (result["matches"], result["deals"]) == (40, 20)
    own = api.open_results(tmp_path / "c.db").rows(bot="greedy")
    share = sum(row["win"] for row in own) / 40
    assert (len(own), result["effect"]) == (40, pytest.approx(share - 0.5))
    low, high = result["elo_interval"]
    assert 0 < low < result["elo"] <= high
    said = harness("compare", *flags).stdout
    assert f"It wins {share:.0%} of its matches, where an equal bot would win 50%." in said


def test_elo():
    result = api.compare("builtin:blocker", "builtin:greedy", players=2, matches=20, seed=1, jobs=1)
    assert 1 / (1 + 10 ** (-result.elo / 400)) == pytest.approx(0.5 + result.effect)
    assert result.effect


@pytest.fixture(scope="module")
def close_contest():
    return compare("builtin:blocker", "builtin:greedy", *DUO)[0]


def test_short_of_a_clean_sweep_the_effect_lies_inside_its_interval(close_contest):
    low, high = close_contest["interval"]
    assert 0 < low < close_contest["effect"] < high


@pytest.mark.slow
def test_a_stored_comparison_resumes_after_a_kill_and_opens_everywhere(tmp_path):
    database, bots = tmp_path / "c.db", ["builtin:blocker", "builtin:greedy"]
    flags = [*bots, *DUO[:4], "--matches", 160]
    run = start_harness("compare", *flags, "--jobs", 1, "--database", database)
    wait_until(lambda: database.exists() and stored(database))
    run.kill()
    run.communicate()
    assert stored(database) < 160
    result, said = compare(*flags, "--database", database)
    assert "Resuming comparison-1" in said
    assert result == compare(*flags, "--seed", result["seed"])[0] | {"division": "comparison-1"}
    assert stored(database) == 160

    lost = harness("matches", database, "--bot", "blocker", "--lost").stdout.split("\n")[1].split()
    harness("replay", database, lost[0], "--verify")
    debugged = harness("debug", database, lost[0], "--seat", 0).stdout
    assert re.search(r"same, .* \([\d.]+ ms, was [\d.]+\)", debugged)
    assert "by opponent" in harness("stats", database, "--bot", "blocker").stdout
    harness("report", database, "--output", tmp_path / "site", "--replays", 2)
    assert f"{result['verdict'].title()}: " in (tmp_path / "site/index.html").read_text()


def test_an_edit_begins_another_comparison_in_the_same_database(tmp_path):
    source = "from harness.bots.blokus.simple import *\nfrom harness.sdk import run\nrun({})\n"
    manifest = "command: bot.py\ngames: blokus\nversion: pinned"
    commit(tmp_path, {"bot.py": source.format("Greedy"), "bot.yaml": manifest})
    flags = [".", ".@HEAD", "--players", 2, "--matches", 8, "--seed", 1, "--database", "c.db"]
    first, again = (compare(*flags, cwd=tmp_path)[0] for _ in range(2))
    assert (first, first["effect"], stored(tmp_path / "c.db")) == (again, 0, 8)
    write(tmp_path, {"bot.py": source.format("Blocker")})
    assert compare(*flags, cwd=tmp_path)[0]["division"] == "comparison-2"
    assert stored(tmp_path / "c.db") == 16


def test_a_tournaments_database_is_refused(tmp_path):
    bots = house_bots("greedy", "random")
    harness("tournament", write_config(tmp_path, bots, [{"game": "blokus", "matches_per_bot": 1}]))
    flags = [*DUO, "--database", tmp_path / "league.db"]
    assert "is a tournament's" in harness("compare", *bots.values(), *flags, status=2).stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "choose a --game: blokus or modern_art"),
        ([*DUO, "--matches", 0], "1 or more"),
        ([*DUO, "--matches", 9, "--max-matches", 9], "leave out --max-matches"),
        ([*DUO, "--max-matches", 1], "one deal alone takes 2"),
        ([*DUO, "--opening-moves", 2], "goes with --openings"),
        (["--game", "modern_art", "--openings", __file__], "has no openings"),
    ],
)
def test_wrong_settings(flags, cause):
    assert cause in harness("compare", "builtin:greedy", "builtin:random", *flags, status=2).stderr


def test_better_whatever_the_jobs():
    one, two = (
        compare("builtin:greedy", "builtin:random", *DUO, "--require", "better", "-j", n)[0]
        for n in (1, 2)
    )
    assert one == two
    assert one["verdict"] == "better"
    new, old = one["new_results"], one["old_results"]
    assert new["place_score"] - old["place_score"] == pytest.approx(one["effect"])
    assert new["win_rate"] == pytest.approx(new["place_score"])
    assert new["mean_score"] > 50
    # It won every match, and no effect can be larger than that.
    assert 0 < one["interval"][0] < one["effect"] == one["interval"][1] == 0.5
    said = harness("compare", "builtin:greedy", "builtin:random", *DUO).stdout
    assert f"only a bound: at least {one['elo_interval'][0]:+.0f} Elo" in said


def test_worse_in_plain_words_and_as_an_exit_status():
    table = ["--game", "modern_art", "--players", 3, "--against", "builtin:bold", "--seed", 1]
    result = harness(
        "compare", "builtin:random", "builtin:greedy", *table, "--require", "not-worse", status=1
    )
    assert "Worse: random is weaker than greedy" in result.stdout
    assert "places lower" in result.stdout


def test_a_bot_equals_itself():
    result, _ = compare("builtin:random", "builtin:random", *DUO, "--require", "not-worse")
    assert (result["verdict"], result["effect"]) == ("equal", 0)


def test_undecided_when_the_budget_is_spent(close_contest):
    result, _ = compare("builtin:blocker", "builtin:greedy", *DUO, "--max-matches", 15)
    assert (result["verdict"], result["matches"]) == ("undecided", 14)
    needed = close_contest["matches"]
    assert needed / 4 < result["matches_to_decide"] < needed * 4


def test_a_wide_gap_is_expected_to_be_decided_soon():
    early, _ = compare("builtin:random", "builtin:greedy", *DUO, "--max-matches", 10)
    needed = compare("builtin:random", "builtin:greedy", *DUO)[0]["matches"]
    assert needed / 1.5 < early["matches_to_decide"] < needed * 1.5


def test_repeated_deals_count_and_are_warned_of():
    plain = misbehaving("plain", "reuse")
    result, warning = compare(plain, f"{plain} too", *DUO, "--option", "opening=0")
    assert (result["verdict"], result["deals"], result["repeated_matches"]) == ("equal", 87, 172)
    assert "`opening`" in warning


def test_a_bot_that_mostly_wins_in_one_fixed_way_is_better():
    bots = misbehaving("sometimes_random"), misbehaving("plays_medium")
    result, _ = compare(*bots, *DUO, "--option", "opening=0")
    assert result["verdict"] == "better"
    assert result["repeated_matches"] > 0


@pytest.mark.parametrize(
    "bots",
    [
        ["builtin:greedy", misbehaving("raises")],
        ["builtin:greedy", misbehaving("raises"), "--max-matches", 4],
        [misbehaving("raises"), "builtin:greedy"],
        ["builtin:greedy", "builtin:random", "--against", misbehaving("raises")],
    ],
)
def test_a_bot_that_faults_match_after_match_leaves_no_verdict(bots):
    result, said = compare(*bots, *DUO, "--require", "better", status=1)
    assert result["verdict"] == "undecided"
    assert re.search("Error: raises faulted in .* in a row.*ZeroDivisionError", said)


def test_fail_on_fault(tmp_path):
    once = f"mkdir {tmp_path}/once.log && exit 1; exec python3 {misbehaving('plain', 'reuse')}"
    bots = ["builtin:greedy", once, *DUO, "--max-matches", 8, "--fail-on-fault"]
    assert compare(*bots, cwd=tmp_path, status=1)[0]["faults"] == {"once": {"crash": 1}}
    assert compare(*bots, cwd=tmp_path)[0]["faults"] == {}
