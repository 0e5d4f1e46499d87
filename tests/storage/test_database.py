"""Whatever happens to a run or its file, no stored match is lost."""

import json
import os
import random
import re
import resource
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from harness.errors import HarnessError
from harness.storage import database, schema
from harness.storage.record_files import RECORD_FORMAT
from harness.storage.store import read_store
from harness.storage.writer import write_store
from tests.support.cli import (
    assert_holds,
    assert_same_results,
    exported,
    harness,
    house_bots,
    leaderboards,
    start_harness,
    stored,
    wait_until,
    write_config,
)
from tests.support.processes import misbehaving, workers_of
from tests.support.recorded import DATA
from tests.support.simulated import scored

DUO = {"game": "blokus", "players": 2, "options": {"variant": "duo"}}


def small_league(folder, matches=4, **settings):
    bots = house_bots("random", "greedy")
    return write_config(folder, bots, [DUO | {"matches_per_bot": matches}], **settings)


@pytest.mark.slow
def test_ten_kills_give_the_undisturbed_result(tmp_path):
    bots = house_bots("random", "greedy", "blocker") | {"crasher": misbehaving("raises")}
    divisions = [
        DUO | {"matches_per_bot": 150},
        DUO | {"name": "swiss", "format": "swiss", "matches_per_bot": 100},
        {"game": "modern_art", "players": 3, "matches_per_bot": 75},
    ]
    config, path = write_config(tmp_path, bots, divisions, seed=None), tmp_path / "league.db"
    rng, kept, kills = random.Random(0), 0, 0
    while kills < 10:
        run = start_harness("tournament", config, "--jobs", 2)
        if kills % 2:
            wait_until(lambda kept=kept, run=run: stored(path) > kept or run.poll() is not None)
        time.sleep(rng.uniform(0, 0.05 if kills % 2 else 0.5))
        assert run.poll() is None, "the league is too short to be killed ten times"
        for worker in workers_of(run.pid) if kills % 3 == 0 else ():
            worker.kill()
        run.kill()
        run.communicate()
        kills += 1
        assert stored(path) >= kept
        kept = stored(path)
    assert "Resuming" in harness("tournament", config).stderr
    disturbed = exported(config), leaderboards(config)

    with read_store(path) as store:
        config = write_config(tmp_path, bots, divisions, seed=store.setting("drawn_seed"))
    harness("tournament", config, "--fresh", "--jobs", 1)
    assert (exported(config), leaderboards(config)) == disturbed


@pytest.mark.slow
def test_a_full_disk_loses_nothing(tmp_path):
    config = small_league(tmp_path, 200)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    run = start_harness("tournament", config, "--jobs", 1, preexec_fn=small_disk)
    assert "is the disk full" in run.communicate()[1]
    assert run.returncode == 1
    before = exported(config)
    harness("tournament", config)
    harness("tournament", config, "--database", tmp_path / "other.db")
    after = exported(config)
    assert before
    assert after[: len(before)] == before
    assert after == exported(config, "--database", tmp_path / "other.db")


def test_a_second_run_is_refused_and_readers_are_not(tmp_path):
    config = small_league(tmp_path, 1_000_000)
    run = start_harness("tournament", config, "--jobs", 1)
    try:
        wait_until(lambda: stored(tmp_path / "league.db"))
        (tmp_path / "alias.db").symlink_to("league.db")
        for flags in (["--fresh"], ["--database", tmp_path / "alias.db"]):
            assert "another run" in harness("tournament", config, *flags, status=1).stderr
        (board,) = leaderboards(config)
        assert [standing["matches"] for standing in board["standings"]] == [board["matches"]] * 2
    finally:
        run.terminate()
        run.communicate()


def test_matches_that_finish_behind_a_slow_one_survive_an_interruption(tmp_path):
    # Only the very first process is slow. Each process notes its start.
    script = f"echo >> {tmp_path}/starts.log; mkdir {tmp_path}/first.log 2>/dev/null && sleep 60; "
    script += "exec python3 "
    bots = {"a": script + misbehaving("plain"), "b": "builtin:random"}
    config = write_config(tmp_path, bots, [DUO | {"matches_per_bot": 6}], time={"startup": "90s"})
    run = start_harness("tournament", config, "--jobs", 2)

    def waiting():
        with closing(sqlite3.connect(tmp_path / "league.db")) as connection:
            return connection.execute("SELECT count(*) FROM waiting").fetchone()[0]

    wait_until(lambda: (tmp_path / "starts.log").exists() and waiting() == 5)
    run.kill()
    run.communicate()
    harness("tournament", config, "--fail-on-fault")
    assert len(exported(config)) == 6
    assert len((tmp_path / "starts.log").read_text()) == 7


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.mark.parametrize(
    "spoil, complaint",
    [
        (lambda path: path.write_text("bots: {}\n" * 100), "damaged"),
        (lambda path: path.write_text("\n"), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096] + b"\xa5" * 60_000), "damaged"),
        (lambda path: run_sql(path, "UPDATE entrants SET tally = '{'"), "damaged"),
        (lambda path: run_sql(path, "PRAGMA user_version = 99"), "newer harness"),
        (lambda path: path.unlink() or run_sql(path, "CREATE TABLE notes (a)"), "another program"),
    ],
)
@pytest.mark.slow
def test_a_damaged_or_newer_database_is_left_untouched(tmp_path, spoil, complaint):
    config, path = small_league(tmp_path), tmp_path / "league.db"
    shutil.copy(DATA / "databases/version-1.db", path)
    spoil(path)
    before = path.read_bytes()
    for command in ("tournament", "leaderboard"):
        assert complaint in harness(command, config, status=1).stderr
        assert path.read_bytes() == before
    harness("tournament", config, "--fresh")
    assert [aside.read_bytes() for aside in tmp_path.glob("league.*.db")] == [before]


def test_the_config_is_never_taken_for_the_database(tmp_path):
    config = small_league(tmp_path)
    harness("tournament", config, "--database", config, "--fresh", status=2)
    assert list(tmp_path.iterdir()) == [config]


def test_reading_before_any_run_creates_nothing(tmp_path):
    config = small_league(tmp_path)
    assert "no results yet" in harness("leaderboard", config).stderr
    assert "no database" in harness("export", config, "--database", "typo.db", status=2).stderr
    assert list(tmp_path.iterdir()) == [config]


@pytest.mark.parametrize("version", range(1, schema.VERSION + 1))
@pytest.mark.slow
def test_the_fixture_of_each_schema_version_opens_whole_and_plays_on(tmp_path, version):
    fixture = DATA / "databases" / f"version-{version}"
    config = shutil.copy(fixture.with_suffix(".yaml"), tmp_path)
    shutil.copy(fixture.with_suffix(".db"), tmp_path)
    expected = json.loads(fixture.with_suffix(".json").read_text())
    assert_holds(expected["records"], exported(config, "--format", "records"))
    assert_same_results(expected["ratings"], leaderboards(config, "--all"))
    for record in expected["records"][::4]:
        harness("replay", config, record["id"], "--verify")
    more = fixture.with_suffix(".yaml").read_text().replace("per_bot: 2", "per_bot: 8")
    (tmp_path / f"version-{version}.yaml").write_text(more)
    harness("tournament", config)
    after = exported(config, "--format", "records")
    assert len(after) > len(expected["records"])
    assert_holds(expected["records"], after[: len(expected["records"])])


@pytest.mark.parametrize("number", range(1, RECORD_FORMAT + 1))
def test_the_fixture_of_each_record_format_verifies(number):
    harness("replay", DATA / f"databases/record-{number}.json", "--verify")


def test_a_migration_changes_the_file_only_for_a_writer(tmp_path, monkeypatch):
    path = tmp_path / "old.db"
    shutil.copy(DATA / "databases/version-1.db", path)
    before, count = path.read_bytes(), stored(path)
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "ALTER TABLE matches ADD mood"])
    monkeypatch.setattr(schema, "VERSION", schema.VERSION + 1)
    for writing in (False, True):
        with database.opened(path, writing) as connection:
            assert len(connection.execute("SELECT mood FROM matches").fetchall()) == count
        assert (path.read_bytes() != before) == writing


@pytest.mark.parametrize("mishap", ["move", "delete", "delete all", "replace", "move folder"])
@pytest.mark.slow
def test_a_database_that_goes_away_during_a_run_is_saved(tmp_path, mishap):
    config, path = small_league(tmp_path, 10**6, database="out/r.db"), tmp_path / "out/r.db"
    run = start_harness("tournament", config, "--jobs", 1, cwd=tmp_path)
    try:
        before = wait_until(lambda: stored(path))
        if mishap == "move":
            path.rename(tmp_path / "moved.db")
        elif mishap == "move folder":
            path.parent.rename(tmp_path / "elsewhere")
        elif mishap == "replace":
            shutil.copy(DATA / "databases/version-1.db", tmp_path / "other.db")
            (tmp_path / "other.db").rename(path)
        else:
            for file in path.parent.glob("r.db*" if mishap == "delete all" else "r.db"):
                file.unlink()
        said = run.communicate(timeout=30)[1]
    finally:
        run.kill()
    assert run.returncode == 1
    rescued = Path(re.search(r"saved in (\S+)\. To go on", said)[1])
    assert stored(rescued) >= before
    if mishap == "move":
        assert stored(tmp_path / "moved.db") == stored(rescued)
    if mishap == "replace":
        assert exported(config) == exported(DATA / "databases/version-1.yaml")
    path.parent.mkdir(exist_ok=True)
    rescued.rename(path)
    small_league(tmp_path, wanted := stored(path) + 4, database="out/r.db")
    harness("tournament", config)
    assert stored(path) == wanted


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize("guest", ["another user", "no write permission"])
def test_a_guest_reads_everything_and_leaves_no_file(tmp_path, monkeypatch, guest, killed):
    for file in (DATA / "release-a37148a/league").glob("killed-knockout.db*"):
        shutil.copy(file, tmp_path)
    path = tmp_path / "killed-knockout.db"
    if not killed:
        with database.opened(path, writing=True):
            pass
    before = set(tmp_path.iterdir())
    # The tests may run as root, whom no permission stops.
    if guest == "another user":
        monkeypatch.setattr(os, "geteuid", lambda: path.stat().st_uid + 1)
    else:
        monkeypatch.setattr(os, "access", lambda file, _: Path(file) != path)
    with read_store(path) as store:
        assert store.last_match_id() == 9
        assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    "code, advice",
    [
        ("SQLITE_FULL", "disk full"),
        ("SQLITE_IOERR_SHMMAP", "network file system"),
        ("SQLITE_IOERR_LOCK", "network file system"),
        ("SQLITE_IOERR_FSYNC", "reported an error"),
    ],
)
def test_each_kind_of_failure_gets_its_own_advice(tmp_path, code, advice):
    error = sqlite3.OperationalError("disk I/O error")
    error.sqlite_errorname = code
    with pytest.raises(HarnessError, match=advice), database.opened(tmp_path / "a.db", True):
        raise error


def test_a_file_system_without_shared_memory_is_named_as_the_cause(tmp_path, monkeypatch):
    connect = sqlite3.connect
    # SQLite's own driver for file systems that have no locks.
    monkeypatch.setattr(
        sqlite3, "connect", lambda uri, /, **k: connect(f"{uri}&vfs=unix-none", **k)
    )
    with pytest.raises(HarnessError, match="local disk"), database.opened(tmp_path / "a.db", True):
        pass


@pytest.mark.parametrize(
    "script, command",
    [
        ("DELETE FROM plays WHERE match = 2", ["replay", 2]),
        ("DELETE FROM plays WHERE match = 2", ["stats"]),
        ("DELETE FROM plays WHERE match = 2", ["tournament"]),
        ("DELETE FROM matches WHERE id = 2", ["replay", 2]),
        ("DELETE FROM blocks", ["tournament"]),
        ("DELETE FROM blocks", ["tournament", "--dry-run"]),
        ("DELETE FROM entrants WHERE number = 1", ["leaderboard"]),
        ("UPDATE matches SET entrants = '[0,9]' WHERE id = 1", ["matches"]),
        ("UPDATE matches SET ranks = '[1.2]' WHERE id = 1", ["leaderboard"]),
    ],
)
def test_a_missing_or_spoilt_row_is_damage(tmp_path, script, command):
    for suffix in (".db", ".yaml"):
        config = shutil.copy(DATA / f"databases/version-1{suffix}", tmp_path)
    run_sql(tmp_path / "version-1.db", script)
    assert "is damaged" in harness(command[0], config, *command[1:], status=1).stderr


@pytest.mark.slow
def test_no_flipped_bit_gives_a_traceback(tmp_path):
    config = shutil.copy(DATA / "databases/version-1.yaml", tmp_path)
    path, rng = tmp_path / "version-1.db", random.Random(1)
    whole = (DATA / "databases/version-1.db").read_bytes()
    # The rows, less the compressed moves, which have a checksum.
    places = [n for run in re.finditer(rb"[ -~]{12,}", whole) for n in range(*run.span())]
    places = [n - rng.choice([0, 12]) for n in places if n > 4096]
    commands = [
        ["leaderboard"],
        ["matches"],
        ["stats"],
        ["tournament", "--dry-run"],
        ["replay", "3"],
    ]
    complaints = 0
    for place in rng.sample(places, int(os.environ.get("FLIPS", 60))):
        spoilt = bytearray(whole)
        spoilt[place] ^= 1 << rng.randrange(8)
        path.write_bytes(spoilt)
        for name, *flags in commands:
            complaints += "is damaged" in harness(name, config, *flags, status=None).stderr
    assert complaints > 30


def test_a_waiting_match_is_written_once(tmp_path):
    backlog = {str(number): scored([number, 0]) for number in range(100)}
    with write_store(tmp_path / "a.db") as writer:
        writer.save_waiting(backlog)
        before = writer.connection.total_changes
        del backlog["0"]
        writer.save_waiting(backlog := backlog | {"new": scored([1, 1])})
        assert writer.connection.total_changes - before == 2
        assert writer.waiting() == backlog
