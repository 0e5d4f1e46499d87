"""Running the same command again, after something has changed."""

import sys

import pytest

from harness.runs.formats import FORMATS
from tests.runs.test_formats import seats_are_balanced
from tests.support.simulated import League


@pytest.fixture
def league(tmp_path):
    league = League(tmp_path / "league", 4, 3, matches_per_bot=18)
    league.run()
    return league


def played_since(league, before):
    assert league.history()[: len(before)] == before
    return league.matches()[len(before) :]


def test_a_new_bot_gets_its_matches_and_the_rest_are_kept(league):
    before = league.history()
    league.bots["b9"] = "builtin:random"
    assert "b9 is new" in league.run()
    new = played_since(league, before)
    assert len(new) == league.counts()["b9"] == 18
    assert seats_are_balanced(new)


def test_a_new_version_is_rated_apart_on_new_deals_and_the_old_stays_viewable(league):
    before, seeds = league.history(), {match.seed for match in league.matches()}
    old = next(standing for standing in league.board().standings if standing.bot == "b2")
    league.bots["b2"]["version"] = 2
    assert "b2 is now version 2" in league.run()
    assert seeds.isdisjoint(match.seed for match in played_since(league, before))
    assert league.counts()["b2"] == 18
    both = {s.version: s for s in league.board(old_versions=True).standings if s.bot == "b2"}
    assert (both["1"].mu, both["1"].current, both["2"].current) == (old.mu, False, True)

    league.bots["b2"]["version"] = 1
    assert league.plays_nothing()


def test_a_removed_bot_leaves_the_leaderboard_and_its_matches_stay(league):
    before = league.history()
    del league.bots["b0"]
    assert "b0 was removed" in league.run()
    assert league.history()[: len(before)] == before
    assert league.counts() == {"b1": 18, "b2": 18, "b3": 18}


@pytest.mark.parametrize(
    "change, word", [({"options": {"opening": 2}}, "options"), ({"time": {"bank": "1s"}}, "clocks")]
)
def test_other_conditions_are_never_mixed(league, change, word):
    before, original = league.board(), dict(league.division)
    league.division |= change
    assert f"the {word} changed" in league.run()
    assert set(league.counts().values()) == {18}
    assert len(league.matches()) == 2 * before.matches
    league.division = original
    assert league.plays_nothing()
    assert league.board() == before


def test_raising_the_budget_gives_what_the_larger_run_would_have(league, tmp_path):
    league.division["matches_per_bot"] = 50
    league.run()
    direct = League(tmp_path / "direct", ["b3", "b1", "b0", "b2"], 3, matches_per_bot=50)
    direct.run()
    assert league.history() == direct.history()


def test_new_rating_settings_rate_the_stored_matches_again(league, tmp_path):
    before = league.board()
    direct = League(tmp_path / "direct", 4, 3, matches_per_bot=18)
    league.settings = direct.settings = {"trueskill": {"tau": 1}}
    league.run(), direct.run()
    assert before != league.board() == direct.board()


def test_plackett_luce_ranks_without_trueskill(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "trueskill", None)
    league = League(tmp_path, ["b0", "b9", "b3"], 2, format="ladder")
    league.settings = {"rating": "Plackett-Luce"}
    league.run()
    board = league.board()
    assert board.rating == "plackett_luce"
    assert list(league.counts()) == ["b9", "b3", "b0"]
    assert all(standing.rating == standing.strength for standing in board.standings)


def test_a_gauntlet_plays_a_new_opponent_too(tmp_path):
    league = League(tmp_path, 4, 2, format="gauntlet", matches_per_bot=12)
    league.run()
    league.bots["b9"] = "builtin:random"
    league.run()
    assert league.counts() == {"b0": 16, "b1": 4, "b2": 4, "b3": 4, "b9": 4}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_takes_a_newcomer(tmp_path, name):
    league = League(tmp_path, 5, 3, format=name, matches_per_bot=12)
    league.run()
    before = league.history()
    league.bots["b0"]["version"] = 2
    league.run()
    assert seats_are_balanced(played_since(league, before))
    assert league.counts()["b0"] >= 12


@pytest.mark.parametrize("name", ["swiss", "knockout"])
def test_a_round_that_was_broken_off_never_counts_as_played(tmp_path, name):
    league = League(tmp_path, 8, 2, format=name, matches_per_bot=2)
    assert league.run(stop_after=3) is None
    assert 0 < len(league.matches()) < 8
    for version in (2, 1):
        league.bots["b3"]["version"] = version
        league.run()
    rounds = league.board().contest.rounds
    assert all(line.mean_place for each in rounds for group in each for line in group)


def test_a_swiss_table_that_goes_unplayed_is_no_loss(tmp_path):
    unplayed = 0
    for seed in range(8):
        league = League(
            tmp_path / str(seed),
            ["b1", "b2", "crash"],
            2,
            format="swiss",
            rounds=1,
            matches_per_bot=2,
        )
        league.settings = {"seed": seed, "bench_after": 2}
        league.run()
        contest = league.board().contest
        for line in (line for group in contest.rounds[0] for line in group if not line.mean_place):
            unplayed += 1
            assert [p.points for p in contest.standings if p.bot == line.bot] == [0.5]
    assert unplayed


def test_a_bot_that_keeps_failing_is_benched_until_a_flag_lifts_it(tmp_path):
    league = League(tmp_path, ["b0", "b1", "b2", "crash"], 4, matches_per_bot=40)
    assert "crash is benched in d after faults in 12 matches in a row" in league.run(jobs=4)
    counts = league.counts()
    assert counts.pop("crash") == 12
    assert min(counts.values()) >= 40
    assert [s.bot for s in league.board().standings if s.benched] == ["crash"]
    assert "stays benched" in league.run()
    assert league.counts()["crash"] == 12
    league.run(benching=False)
    assert league.counts()["crash"] == 40
    assert not any(s.benched for s in league.board().standings)


def test_leaders_that_cannot_be_told_apart_are_said_to_be(tmp_path):
    league = League(tmp_path, ["b9", "b09", "b0"], 2, matches_per_bot=40)
    league.run()
    board = league.board()
    assert "cannot be told apart" in board.notes[0]
    assert "b0 " not in board.notes[0]
    assert [standing.rank_range for standing in board.standings] == [(1, 2), (1, 2), (3, 3)]
    del league.bots["b09"]
    league.run()
    assert league.board().notes == []


def test_a_newcomer_to_a_ladder_plays_though_the_budget_was_lowered(tmp_path):
    league = League(tmp_path, 5, 2, format="ladder", matches_per_bot=60)
    league.run()
    league.bots["b5"], league.division["matches_per_bot"] = "builtin:random", 10
    assert "b5 is new, and is given its matches" in league.run()
    assert league.counts()["b5"] == 8
    assert league.plays_nothing()


def test_a_bot_is_promised_matches_only_if_it_gets_them(tmp_path):
    league = League(tmp_path, ["b1", "crash"], 2, matches_per_bot=20)
    league.run()
    league.bots["b2"] = (left := league.bots.pop("b1"))
    assert "b2 is new, and is given its matches" in league.run()
    assert league.counts()["b2"] > 0
    league.bots["b1"] = left
    assert "b1 is back" in league.run()


def test_a_newcomer_among_the_benched_is_told_that_it_has_nobody_to_play(tmp_path):
    league = League(tmp_path, ["crash", "crash2"], 2, matches_per_bot=20)
    league.run()
    league.bots["b2"] = league.bots["crash"]
    assert "b2 is new, but has nobody to play" in league.run()


def test_an_edit_behind_a_version_label_is_warned_of(tmp_path):
    league = League(tmp_path, 2, 2, matches_per_bot=2)
    league.bots["b1"] = {"command": "mine.py", "version": "v1"}
    for text, label, warned in [
        ("a", "v1", False),
        ("b", "v1", True),
        ("b", "v1", True),
        ("a", "v1", False),
        ("b", "v2", False),
    ]:
        (tmp_path / "mine.py").write_text(text)
        league.bots["b1"]["version"] = label
        assert ("version v1, although mine.py changed" in league.run()) == warned


def test_raising_bench_after_lifts_a_bench(tmp_path):
    league = League(tmp_path, ["b1", "crash"], 2, matches_per_bot=40)
    league.run()
    league.settings = {"bench_after": 20}
    assert "crash is no longer benched" in league.run()
    assert league.counts()["crash"] == 20
