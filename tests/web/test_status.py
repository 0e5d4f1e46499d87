"""What the pages say of runs while they play, and of how they ended."""

import re

import pytest
from msgspec.structs import replace

from harness import HarnessError, open_results
from harness.api.experiments import prepare_comparison, prepare_tuning
from harness.api.tournaments import run_tournament
from harness.reporter import Reporter
from harness.storage.database import sole_writer
from harness.web.addresses import bot_path, division_path, round_path
from harness.web.data import Cache, open_site_data
from harness.web.rendering import Disclosure, figure
from harness.web.server import create_app
from tests.support.bots import write
from tests.support.cli import house_bots, needs, write_config
from tests.support.hand_ins import DUO, student
from tests.support.simulated import League, result_of
from tests.web.support import serving

DUO_FLAGS = {"game": "blokus", "options": {"variant": "duo"}, "seed": 1, "jobs": 1}


def states(path):
    """The state of the whole, and of each division."""
    with open_site_data(open_results(path), None, Cache()) as data:
        found = [data.status(), *map(data.status, data.divisions.values())]
    return [each and each.state for each in found]


def words(path, address="index.html"):
    response = create_app(open_results(path), Disclosure(), None).test_client().get(f"/{address}")
    assert response.status_code == 200
    return " ".join(re.sub("<.*?>", "", response.text.partition("<main")[2]).split())


class Watcher(Reporter):
    """Looks whenever progress is reported, and interrupts the run once `look` returns true."""

    def __init__(self, look):
        self.look = look

    def progress(self, label, done, total):
        if self.look(done):
            raise KeyboardInterrupt


def test_a_tournament_is_in_progress_before_its_first_result_and_its_later_divisions_wait(tmp_path):
    write(tmp_path, {"slow.py": student(1, before="time.sleep(2)")})
    divisions = [DUO | {"name": name} for name in "ab"]
    config, seen = write_config(tmp_path, house_bots("random") | {"slow": "slow.py"}, divisions), []
    assert states(config) == ["not started"]
    with pytest.raises(KeyboardInterrupt):
        run_tournament(config, reporter=Watcher(lambda _: not seen.extend(states(config))))
    assert seen == ["in progress", "in progress", "waiting"]
    assert states(config) == ["stopped", "stopped", "not started"]
    with sole_writer(config.with_suffix(".db")):
        assert states(config) == ["preparing", "stopped", "not started"]


def test_a_run_that_an_error_ends_says_so(tmp_path):
    def fail(spec):
        raise HarnessError("a private detail")

    league = League(tmp_path, 2, 2)
    league.judge = fail
    with pytest.raises(HarnessError):
        league.run()
    assert "Stopped at 0 of 100 matches, by an error" in words(tmp_path / "league.yaml")


@pytest.mark.slow
def test_a_stopped_comparison_keeps_its_figures_while_a_tuning_runs_in_its_database(tmp_path):
    database, seen = tmp_path / "c.db", []
    given = DUO_FLAGS | {"database": database}
    comparison = prepare_comparison("builtin:blocker", "builtin:greedy", 5000, given, Reporter())
    with pytest.raises(KeyboardInterrupt):
        comparison.play(Watcher(lambda done: done > 30))
    said = comparison.experiment.result_so_far()
    assert said.matches == len(open_results(database).matches()) > 0
    assert said.sentences()[-2] in words(database, division_path("comparison-1"))

    def look(done):
        seen.extend([states(database), words(database)])
        return True

    with pytest.raises(KeyboardInterrupt):
        prepare_tuning("builtin:greedy", False, given, Reporter()).play(Watcher(look))
    assert seen[0] == ["in progress", "stopped", "in progress"]
    assert "still running" in seen[1]
    assert "did not finish" not in seen[1]
    assert "did not finish" in words(database)


@pytest.mark.slow
def test_a_comparison_that_a_crash_ended_has_no_verdict_and_its_version_is_marked(tmp_path):
    database = tmp_path / "c.db"
    for source in ("raise SystemExit('a private log')", student(1)):
        write(tmp_path, {"mine.py": source})
        given = DUO_FLAGS | {"database": database}
        prepare_comparison(tmp_path / "mine.py", "builtin:random", 20, given, Reporter()).play(
            Reporter()
        )
    assert states(database) == [None, "failed", "final"]
    home, own = words(database), words(database, bot_path("mine"))
    assert re.search("comparison-2 Final.*comparison-1 earlier version Failed at 10", home)
    assert "No verdict: mine faulted in 10 matches in a row." in home
    assert "private" not in home
    assert "no faults in this version 10 in earlier versions" in own


def test_a_knockout_that_is_held_again_counts_only_its_own_matches(tmp_path):
    again, fresh = (League(tmp_path / n, 8, 2, format="knockout", matches_per_bot=4) for n in "ab")
    again.run()
    first = again.board()
    for league in (again, fresh):
        league.bots["b8"] = league.bots["b7"]
    again.run(stop_after=2)
    config = again.folder / "league.yaml"
    assert "has no such round now" in words(config, round_path("d", 3))
    again.run()
    fresh.run()
    assert again.board().matches == fresh.board().matches == 32
    del again.bots["b8"]
    assert again.plays_nothing()
    assert again.board().standings == first.standings


def test_home_says_who_is_out_of_a_knockout_under_way(tmp_path):
    league = League(tmp_path, 4, 2, format="knockout", matches_per_bot=20)
    league.run(stop_after=42)
    assert sorted(re.findall(r"(b\d) out", words(tmp_path / "league.yaml"))) == ["b0", "b1"]


def test_a_gauntlets_page_names_its_challengers(tmp_path):
    League(tmp_path, 4, 2, format="gauntlet", challengers=["b1", "b3"], matches_per_bot=4).run()
    page = words(tmp_path / "league.yaml", division_path("d"))
    assert sorted(re.findall(r"(b\d) challenger", page)) == ["b1", "b3"]


def test_a_list_of_some_losses_says_how_many_there_are(tmp_path):
    league = League(tmp_path, 2, 2, matches_per_bot=60)
    league.run()
    losses = sum(not match.was_won_by("b0") for match in league.matches())
    assert f"did not win 15 of {losses}:" in words(tmp_path / "league.yaml", bot_path("b0"))


def test_a_large_value_has_all_its_figures():
    assert [figure(value, "g") for value in (1494771, 1494771.4, 0.25)] == [
        *["1494771"] * 2,
        "0.25",
    ]


@needs("chromium")
@pytest.mark.slow
def test_a_live_update_keeps_the_focus_on_the_same_bot(page, tmp_path):
    league = League(tmp_path, 3, 2, matches_per_bot=4)
    league.run()
    with serving(tmp_path / "league.yaml") as address:
        page.goto(address + division_path("d"))
        first = page.locator(".leaderboard tbody a").first
        leader = first.inner_text()
        first.focus()
        league.judge = lambda spec: result_of(replace(spec, bots=spec.bots[::-1]))
        league.division["matches_per_bot"] = 100
        league.run()
        page.locator(".heading").get_by_text("150 matches", exact=True).wait_for()
        assert first.inner_text() != leader
        assert page.locator(".leaderboard a:focus").inner_text() == leader
        page.goto("about:blank")
