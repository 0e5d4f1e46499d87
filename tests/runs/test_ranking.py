"""One ranking, from the matches among the versions that are on the leaderboard."""

import shutil
import tracemalloc

import pytest

from benchmarks.simulated import nights
from harness import open_results, run_tournament
from harness.analysis.leaderboard import ranks_in
from harness.contest.verification import Verifier
from harness.match.records import Fault
from harness.runs.formats import FORMATS
from harness.storage.store import read_store
from tests.support.cli import ROOT, harness, leaderboards, write_config
from tests.support.simulated import League, Listener, result_of, scored


def test_a_bot_that_never_changes_keeps_nothing_that_it_won_from_versions_that_are_gone(tmp_path):
    def judge(spec):
        strength = [
            2.5 if b == "b0" else int(v) for b, v in zip(spec.bots, spec.versions, strict=True)
        ]
        return scored([round(2 * each) for each in strength])

    league = League(tmp_path, 12, 2, matches_per_bot=44)
    league.judge = judge
    for night in range(1, 6):
        for name in list(league.bots)[1:]:
            league.bots[name]["version"] = min(night, 3)
        league.run()
    last = league.board().standings[-1]
    assert (last.bot, last.rank, last.matches, last.win_rate) == ("b0", 12, 44, 0)
    assert last.rating == last.mu
    assert len(league.board(old_versions=True).standings) == 34


def test_after_an_edit_only_the_new_versions_matches_are_played(tmp_path):
    league = League(tmp_path, 6, 2, matches_per_bot=30)
    league.run()
    before, count = league.board(), len(league.matches())
    league.bots["b2"]["version"] = 2
    league.run()
    assert ["b2" in match.bots for match in league.matches()[count:]] == [True] * 30
    assert set(league.counts().values()) == {30}
    everyone = {each.label: each.matches for each in league.board(old_versions=True).standings}
    assert (everyone["b2@1"], everyone["b2"]) == (30, 30)
    league.bots["b2"]["version"] = 1
    assert league.plays_nothing()
    assert league.board() == before


@pytest.mark.parametrize("name", ["swiss", "knockout"])
def test_undoing_an_edit_brings_a_contest_back(tmp_path, name):
    league = League(tmp_path, 6, 2, format=name, matches_per_bot=4)
    league.run()
    before = league.board().contest
    league.bots["b2"]["version"] = 2
    league.run()
    league.bots["b2"]["version"] = 1
    assert league.plays_nothing()
    assert league.board().contest == before


@pytest.mark.parametrize("name", FORMATS)
def test_the_rank_is_the_one_order_everywhere(tmp_path, name):
    league = League(
        tmp_path, ["b2", "b0", "b1", "b3", "b4", "b5"], 2, format=name, matches_per_bot=20
    )
    league.run()
    board = league.board()
    ranks = {each.bot: each.rank for each in board.standings}
    assert list(ranks.values()) == sorted(ranks.values())
    assert ranks_in(board) == ranks
    if board.contest:
        assert ranks == {each.bot: each.rank for each in board.contest.standings}
    else:
        assert [each.mu for each in board.standings] == sorted(
            (s.mu for s in board.standings), reverse=True
        )


def test_a_benched_bot_is_below_the_rest_whatever_its_mu(tmp_path):
    played = []

    def judge(spec):
        played.extend([spec] * ("b9" in spec.bots))
        if "b9" in spec.bots and len(played) > 60:
            return scored([0, 0], (Fault(spec.bots.index("b9"), "b9", "crash", "exited", 0),))
        return result_of(spec)

    league = League(tmp_path, ["b9", "b1", "b0"], 2, matches_per_bot=80)
    league.judge, league.settings = judge, {"bench_after": 2}
    league.run()
    *_, other, last = league.board().standings
    assert (last.bot, last.rank, last.benched, last.mu > other.mu) == ("b9", 3, True, True)


def test_a_leaderboards_memory_follows_what_is_shown(tmp_path):
    def peak(count):
        config = tmp_path / f"{count}.yaml"
        nights.play_contest(config, nights.Scenario("", 1.0, 60, count, 4), "memory")
        open_results(config).leaderboard()
        tracemalloc.start()
        open_results(config).leaderboard()
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(20) < 2 * peak(2)


def test_a_releases_ratings_are_those_among_its_current_versions_before_any_run(tmp_path):
    folder = shutil.copytree(ROOT / "tests/data/release-f8a29a3/league", tmp_path / "league")
    board = leaderboards(folder / "league.yaml")[0]
    versions = {each["bot"]: each["version"] for each in board["standings"]}
    matches = open_results(folder / "league.yaml").matches(division="league")
    among = [m for m in matches if [versions[bot] for bot in m.bots] == m.versions]
    assert 0 < board["matches"] == len(among) < len(matches)
    for each in board["standings"]:
        assert each["matches"] == sum(each["bot"] in match.bots for match in among)
    harness("verify", folder / "league.yaml")
    harness("report", folder / "compare.db", "--output", tmp_path / "site")


def forfeits_for(kind, limit):
    """A judge under which `b9` forfeits some of its matches while the limit is low."""

    def judge(spec):
        if "b9" in spec.bots and limit["is_low"] and int(spec.seed, 16) % 3 == 0:
            return scored([0, 0], (Fault(spec.bots.index("b9"), "b9", kind, "over", 1),))
        return result_of(spec)

    return judge


@pytest.mark.parametrize("change", [{"memory": "150MB"}, {"cores": 2}])
def test_less_memory_or_other_cores_begin_a_division_afresh_on_the_same_deals(tmp_path, change):
    league = League(tmp_path, 3, 2, matches_per_bot=8)
    league.run()
    first = league.matches()
    league.settings = change
    assert f"the {next(iter(change))} changed" in league.run()
    assert [match.spec for match in league.matches()] == [match.spec for match in first] * 2
    league.settings = {}
    assert league.plays_nothing()


@pytest.mark.parametrize("name", ["round_robin", "swiss", "knockout"])
def test_more_memory_plays_only_the_deals_with_a_memory_forfeit_again(tmp_path, name):
    bots, limit = ["b9", "b1", "b2", "b3"], {"is_low": True}
    league = League(tmp_path / "raised", bots, 2, format=name, matches_per_bot=24)
    league.judge, league.settings = forfeits_for("memory", limit), {"memory": "150MB"}
    league.run()
    before = league.matches()
    spoilt = {match.deal for match in before if match.faults}
    limit["is_low"], league.settings = False, {"memory": "1GB"}
    league.run(stop_after=2)
    league.run()
    again = league.matches()[len(before) :]
    repeated = [match.spec for match in before if match.deal in spoilt]
    if name == "round_robin":
        assert [match.spec for match in again] == repeated != []
        assert set(league.counts().values()) == {24}
    else:  # The rounds that were drawn from the forfeits are held again.
        assert again[0].spec == repeated[0]
        assert league.board().contest.finished
    first = league.board().standings[0]
    assert (first.bot, first.faults) == ("b9", 0)
    assert league.plays_nothing()
    with read_store(league.folder / "league.db") as store:
        problems = Verifier(store, "1", [], Listener()).run(None).problems
    # Simulated matches have no moves, which is all that may be wrong with them.
    assert [each for each in problems if "do not fit together" not in each] == []


def test_an_earlier_version_can_still_be_reviewed(tmp_path):
    for version in (1, 2):
        bots = {
            "mine": {"command": "builtin:random", "version": version},
            "other": "builtin:random",
        }
        config = write_config(
            tmp_path, bots, [{"game": "blokus", "players": 2, "matches_per_bot": 2 * version}]
        )
        results = run_tournament(config, jobs=1)
    for bot, matches in (("mine@1", 2), ("mine", 4), ("other", 4)):
        assert sum(row["matches"] for row in results.review(bot)["blokus-2p"]["by_seat"]) == matches


def test_a_stored_timeout_from_a_busy_machine_is_played_again(tmp_path):
    league = League(tmp_path, 2, 2, matches_per_bot=2)
    league.judge = lambda spec: scored(
        [0, 0], (Fault(0, spec.bots[0], "timeout", "", 1, stalled=True),)
    )
    league.run()
    league.judge = result_of
    league.run()
    assert [(each.matches, each.faults) for each in league.board().standings] == [(2, 0)] * 2
