"""The seed's commitment, `harness verify`, and a decision put to a stored version again."""

import hashlib
import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.support.cli import ROOT, exported, harness, house_bots, write_config
from tests.support.guides import blocks
from tests.support.hand_ins import DUO, student, unexecutable, write_contest

DIVISIONS = [
    {"name": "art", "game": "modern_art", "players": 3, "matches_per_bot": 6},
    DUO | {"name": "gauntlet", "format": "gauntlet", "matches_per_bot": 4},
]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    bots = house_bots("greedy", "random") | {"third": "builtin:random"}
    config = write_config(tmp_path_factory.mktemp("played"), bots, DIVISIONS, seed=None)
    commitment, started = harness("seed", config).stdout.strip(), datetime.now(UTC)
    harness("tournament", config)
    return config, commitment, harness("seed", config, "--show").stdout.strip(), started


def test_the_commitment_made_before_play_is_to_the_seed_that_dealt(played):
    config, commitment, seed, _ = played
    assert hashlib.sha256(seed.encode()).hexdigest() == commitment
    said = harness("verify", config.with_suffix(".db"), "--seed", seed, "--commitment", commitment)
    assert "The seed gives all 4 deals" in said.stdout
    assert (
        "does not follow from the seed" in harness("verify", config, "--seed", 1, status=1).stdout
    )
    assert "not the given one" in harness("verify", config, "--commitment", "0", status=1).stdout


def test_the_documented_derivation_gives_the_deal(played):
    config, _, seed, _ = played
    names = {}
    exec(dict(blocks((ROOT / "docs" / "appeals.md").read_text()))["python"], names)
    matches = exported(config, "--division", "art")
    assert [names["deal_seed"](seed, m) for m in matches[::3]] == [m["seed"] for m in matches[::3]]


def test_a_match_records_when_it_was_played(played):
    config, *_, started = played
    for record in exported(config, "--format", "records"):
        when = datetime.fromisoformat(record["played_at"])
        assert started.replace(microsecond=0) <= when <= datetime.now(UTC)
    assert record["played_at"] in harness("matches", config).stdout


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("UPDATE matches SET scores = '[1,2,3]' WHERE id = 2", "match 2: the record's scores"),
        ("UPDATE matches SET seed = 'mine' WHERE id >= 9", "match 9: its deal does not follow"),
        ("UPDATE matches SET seed = 'mine' WHERE id = 8", "changes between its rotations"),
        ("UPDATE matches SET entrants = '[0,0]' WHERE id = 7", "each rotation"),
        ("DELETE FROM matches WHERE id IN (4, 5, 6)", "3 of the matches have been removed"),
        (
            "UPDATE entrants SET tally = json_set(tally, '$.mu', 99) WHERE number = 0",
            "not rated by",
        ),
    ],
)
def test_verify_finds_what_was_changed(played, tmp_path, change, words):
    copy = shutil.copy(played[0].with_suffix(".db"), tmp_path)
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.execute(change)
    assert words in harness("verify", copy, status=1).stdout


def test_the_releases_database_verifies(tmp_path):
    league = shutil.copytree(ROOT / "tests/data/release-a37148a/league", tmp_path / "league")
    harness("verify", league / "finished.yaml")


@pytest.mark.slow
def test_a_timeout_is_put_to_the_version_that_had_it_on_the_clock(tmp_path):
    slow = student("time.sleep(1.2 * (message['id'] == 3)) or 1")
    unexecutable(tmp_path / "handins", {"team.py": slow})
    settings = {"time": {"move": "400ms", "bank": "200ms"}, "sandbox": False}
    config = write_contest(tmp_path, bots=house_bots("greedy"), **settings)
    harness("tournament", config)
    unexecutable(tmp_path / "handins", {"team.py": student(1)})
    harness("tournament", config)
    (fault,) = exported(config, "--match", 1)[0]["faults"]
    said = harness("debug", config, 1, "--on-clock", status=1).stdout
    assert re.search(rf"decision {fault['decision']}: timeout: no reply in 600 ms", said)
    assert "was a fault" in harness("debug", config, 1).stdout
    assert (
        json.loads(
            harness("match", "blokus", "team", "greedy", "--config", config, "--json").stdout
        )["faults"]
        == []
    )
