"""What a run leaves in the store about how far it has got."""

import fcntl

import pytest

from harness.storage import database
from harness.storage.database import present_run, sole_writer
from harness.storage.store import read_store
from tests.support.simulated import League


def progress_of(league):
    with read_store(league.folder / "league.db") as store:
        return store.divisions[0].progress


@pytest.mark.parametrize("name", ["round_robin", "swiss", "knockout", "ladder"])
def test_a_division_is_finished_only_when_nothing_is_left(tmp_path, name):
    league = League(tmp_path, 8, 2, format=name, matches_per_bot=14)
    league.run(stop_after=10)
    progress = progress_of(league)
    assert not progress.finished
    assert 0 < len(league.matches()) < progress.total
    assert bool(progress.draw) == (name in ("swiss", "knockout"))
    league.run()
    progress = progress_of(league)
    assert (progress.finished, progress.total, progress.draw) == (True, len(league.matches()), None)
    league.bots["b9"] = league.bots["b0"]
    league.run(stop_after=0)
    assert not progress_of(league).finished


def test_a_look_at_the_lock_finds_a_run_and_keeps_none_out(tmp_path, monkeypatch):
    path, flock = tmp_path / "league.db", fcntl.flock
    assert present_run(path) is None
    with open(f"{path}-lock", "w") as look:  # As a killed run leaves it.
        assert present_run(path) is None
        flock(look, fcntl.LOCK_SH)

        def look_away_once_in_the_way(file, how):
            try:
                flock(file, how)
            finally:
                look.close()

        monkeypatch.setattr(database.fcntl, "flock", look_away_once_in_the_way)
        with sole_writer(path):
            assert present_run(path)
    assert present_run(path) is None
