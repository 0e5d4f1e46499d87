"""Qualifying, disqualifying, the overall standings, and what makes a table fair."""

import json
from types import SimpleNamespace

import pytest

from harness.analysis.leaderboard import qualifiers
from harness.contest.standings import overview
from harness.storage.contest_rows import StoredContest, Submission
from tests.support.bots import write
from tests.support.cli import harness, house_bots, write_config
from tests.support.simulated import League

FRIEND = """
from harness.bots.modern_art.simple import Greedy
from harness.sdk import run

class Friend(Greedy):
    '''Overpays whoever has once asked 1.'''
    omit = ()
    def start(self):
        self.friends, self.has_signalled = set(), False
    def observe(self, events):
        self.friends |= {e["seat"] for e in events if e["type"] == "price" and e["amount"] == 1}
    def act(self, decision):
        if decision.turn["phase"] == "set_price" and not self.has_signalled:
            self.has_signalled = True
            return {"type": "price", "amount": min(1, decision.view["money"])}
        is_friend = decision.view["auctioneer"] in self.friends - {self.seat}
        self.params = {"share": 2, "raise_by": 1} if is_friend else Greedy.params
        return super().act(decision)
    def appeal(self, decision, offer):
        return super().appeal(decision, offer) + 99 * (offer["auction"] == "fixed_price")

run(Friend)
"""


def board(name, **ranks):
    rows = [SimpleNamespace(bot=b, rank=r, current=True, matches=1) for b, r in ranks.items()]
    return SimpleNamespace(name=name, standings=rows, contest=None, has_rounds=False)


def test_groups_send_their_winners_first():
    groups = [board("A", a1=1, a2=2, a3=3), board("B", b1=1, out=2, b3=3), board("C", a1=1)]
    assert qualifiers(groups, 2, {"a1", "a2", "a3", "b1", "b3"}) == ("a1", "b1", "a2", "b3")


def test_overall_points_follow_the_stated_rule():
    boards = [board("league", a=1, b=2, c=2, d=4), board("final", b=1, a=2)]
    contest = StoredContest([Submission("absent")], overall={"league": 1, "final": 2, "later": 5})
    rows = overview(boards, contest, is_final=False).overall
    assert [(row.rank, row.bot, row.points) for row in rows] == [
        (1, "b", 2.625),
        (2, "a", 2),
        (3, "c", 0.625),
        (4, "d", 0.25),
        (5, "absent", 0),
    ]


def test_equal_sums_tie_however_they_are_made_up():
    boards = [board("x", a=1, b=2, c=3, d=4, e=5, f=6), board("y", a=6, b=5, c=4, d=3, e=2, f=1)]
    rows = overview(boards, StoredContest(overall={"x": 1, "y": 1}), is_final=True).overall
    assert {(row.rank, row.points) for row in rows} == {(1, 1.1667)}


@pytest.mark.slow
def test_a_round_robin_says_when_not_every_pair_has_met(tmp_path):
    league = League(tmp_path, 20, 4, matches_per_bot=16)
    league.run()
    met = {frozenset((a, b)) for m in league.matches() for a in m.bots for b in m.bots if a != b}
    assert f"Not every pair of bots has met: {len(met)} of 190 have." in league.board().notes
    league.division["matches_per_bot"] = 600
    league.run()
    assert not [note for note in league.board().notes if "pair of bots" in note]


@pytest.mark.parametrize("format_", ["round_robin", "gauntlet", "swiss", "knockout", "ladder"])
@pytest.mark.parametrize("seats", [2, 4])
@pytest.mark.slow
def test_a_disqualification_is_as_if_the_bot_had_never_played_and_can_be_undone(
    tmp_path, format_, seats
):
    league = League(tmp_path, 8, seats, format=format_, matches_per_bot=24)
    league.run()
    before, history = league.board(), league.history()

    league.settings["disqualified"] = {"b3": "cheated"}
    assert "b3 is disqualified: cheated" in league.run()
    without, played = league.board(), league.history()
    counted = [match for match in league.matches() if not match.void]
    assert played[: len(history)] == history
    assert not any("b3" in match.bots for match in counted)
    if format_ in ("swiss", "knockout"):  # It is held again, and only that time counts.
        counted = league.matches()[len(history) :]
    assert league.counts() == {
        b: sum(b in m.bots for m in counted) for b in league.bots if b != "b3"
    }
    assert format_ != "round_robin" or min(league.counts().values()) >= 24

    for disqualified, then in (({}, before), ({"b3": "again"}, without)):
        league.settings["disqualified"] = disqualified
        assert league.plays_nothing()
        assert (league.board().standings, league.board().contest) == (then.standings, then.contest)


@pytest.mark.parametrize("format_", ["round_robin", "swiss", "knockout"])
def test_a_run_that_was_stopped_goes_on_after_a_disqualification_is_undone(tmp_path, format_):
    whole, stopped = (League(tmp_path / n, 8, 2, format=format_, matches_per_bot=12) for n in "ab")
    whole.run()
    assert stopped.run(stop_after=12) is None
    for disqualified in ({"b1": "for now"}, {}):
        stopped.settings["disqualified"] = disqualified
        stopped.run()
    if format_ == "round_robin":
        assert min(stopped.counts().values()) >= 12
    else:
        # Its later rounds have other deals, since the void ones have used up their numbers.
        now, undisturbed = stopped.board(), whole.board()
        assert now.contest.finished
        assert now.contest.rounds[0] == undisturbed.contest.rounds[0]
        assert len(now.contest.rounds) == len(undisturbed.contest.rounds)
        assert now.matches == undisturbed.matches


@pytest.mark.slow
def test_stats_name_a_pair_that_overpays_and_then_nobody(tmp_path):
    write(tmp_path, {"friend.py": FRIEND})
    bots = house_bots("greedy", "bold", "cautious", "collector") | {
        "x": "friend.py",
        "y": "friend.py",
    }
    divisions = [{"game": "modern_art", "players": 4, "matches_per_bot": 80}]
    harness("tournament", config := write_config(tmp_path, bots, divisions))
    (row,) = json.loads(harness("stats", config, "--format", "json").stdout)["divisions"][0][
        "collusion"
    ]
    assert (row["bot"], row["partner"], row["matches"]) == ("x", "y", 48)
    assert row["lots"].count("decision") == 3
    assert "collusion,x,y,matches,48" in harness("stats", config, "--format", "csv").stdout

    divisions[0]["matches_per_bot"] = 40  # The matches without x are nearly enough.
    write_config(tmp_path, bots, divisions, disqualified={"x": "overpaid y"})
    assert "`disqualified` has changed" in harness("leaderboard", config).stderr
    harness("tournament", config)
    assert "no pair of bots stands out" in harness("stats", config).stdout
