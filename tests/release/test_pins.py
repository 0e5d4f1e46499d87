"""Nothing that a release promised may drift. Mend the code, never these files."""

import gzip
import json
import shutil

import pytest

from harness.games import Stream, find_game
from harness.sdk import Responder
from harness.sdk.blokus import BlokusState
from harness.sdk.modern_art import ModernArtBot
from tests.release import observe
from tests.support.cli import (
    ROOT,
    assert_holds,
    assert_same_results,
    exported,
    harness,
    leaderboards,
    match_result,
)

RELEASE = ROOT / "tests/data/release-a37148a"


def pinned(name):
    if (path := RELEASE / f"{name}.json").exists():
        return json.loads(path.read_text())
    return json.loads(gzip.decompress((RELEASE / f"{name}.json.gz").read_bytes()))


@pytest.fixture
def league(tmp_path):
    return shutil.copytree(RELEASE / "league", tmp_path / "league")


def test_random_streams():
    stream = Stream("pin", 1)
    drawn = [stream.below(1000), stream.choice("abcdef"), stream.shuffled(range(8))]
    assert drawn == pinned("streams")


@pytest.mark.slow
def test_a_round_robins_seeds_seatings_and_scores(tmp_path):
    assert observe.round_robin_deals(tmp_path) == pinned("deals")


@pytest.mark.parametrize("name", observe.MATCHES)
@pytest.mark.slow
def test_every_message_of_a_match(tmp_path, name):
    assert observe.messages(tmp_path, name) == pinned("messages")[name]


@pytest.mark.slow
def test_version_labels(tmp_path):
    then, now = pinned("versions"), observe.version_labels(tmp_path)
    # That one has a hidden file, which it can read and which therefore counts.
    assert [bot for bot in then if now[bot] != then[bot]] == ["manifest"]


def test_commands_keep_their_arguments_and_flags():
    now = observe.commands()
    for name, then in pinned("commands").items():
        assert len(now[name]["arguments"]) == len(then["arguments"])
        for flag, details in then["flags"].items():
            details.pop("default")  # What a flag defaults to is tested by what it does.
            assert_holds(details, now[name]["flags"][flag])


def test_configs_keep_their_keys():
    assert set(pinned("keys")) - set(observe.config_keys()) == set()


@pytest.mark.slow
def test_outputs_keep_their_fields(league):
    then, now = pinned("fields"), observe.output_fields(league / "finished.yaml")
    for name, fields in then["json"].items():
        assert set(fields) - set(now["json"][name]) == set(), name
    for name, columns in then["csv"].items():
        assert set(columns) - set(now["csv"][name]) == set()


def test_python_names_keep_their_parameters():
    for name, then in pinned("names").items():
        now = observe.parameters(name)
        assert then is None or now[: len(then)] == then, name


def test_python_objects_keep_their_attributes():
    start, act = map(json.loads, pinned("messages")["art-3p"]["0"][:2])
    seen = {}

    class Keeper(ModernArtBot):
        def act(self, decision):
            seen.update(Bot=self, Decision=decision, ModernArtState=self.sample(decision))

    responder = Responder(Keeper)
    responder.respond(start)
    responder.respond(act)
    state = BlokusState(2, find_game("blokus").with_defaults({}))
    seen.update(BlokusState=state, Board=state.board, Move=state.board.move("a1"))
    seen.update(Game=find_game("blokus"), Card=seen["Bot"].unseen[0])
    for kind, names in pinned("attributes").items():
        assert [name for name in names if not hasattr(seen[kind], name)] == [], kind


def test_a_database_of_all_five_formats_opens_whole_and_is_finished(league):
    config, then = league / "finished.yaml", pinned("finished")
    assert len({board["format"] for board in then["leaderboards"]}) == 5
    for _ in ("as released", "after a run"):
        assert_holds(then["records"], exported(config, "--format", "records"))
        assert_same_results(then["leaderboards"], leaderboards(config, "--all"))
        said = harness("tournament", config).stderr
        assert "Nothing left to play" in said
        assert "is now version" not in said
    for record in then["records"][::40]:
        harness("replay", config, record["id"], "--verify")


@pytest.mark.parametrize("name", ["killed-round-robin", "killed-knockout"])
@pytest.mark.slow
def test_a_killed_run_goes_on_as_the_release_would_have(league, name):
    config, then = league / f"{name}.yaml", pinned(name)
    # The changelog's step for a Blokus division that was stored without an opening.
    config.write_text(config.read_text().replace("knockout,", "knockout, options: {opening: 0},"))
    assert 0 < len(exported(config)) == then["stored"] < len(then["matches"])
    assert "Resuming" in harness("tournament", config).stderr
    assert_holds(then["matches"], exported(config))
    assert_same_results(then["leaderboards"], leaderboards(config))


@pytest.mark.parametrize("name", ["blokus", "modern_art"])
def test_saved_records_open_whole(name):
    path = RELEASE / f"record-{name}.json"
    harness("replay", path, "--verify")
    (again,) = exported(path, "--format", "records")
    assert_holds(pinned(f"record-{name}"), again)


def test_the_stored_versions_of_the_second_release_open_whole_and_keep_their_labels(tmp_path):
    release = ROOT / "tests/data/release-f8a29a3"
    config = shutil.copytree(release / "league", tmp_path / "league") / "league.yaml"
    records = gzip.decompress((release / "records.jsonl.gz").read_bytes()).splitlines()
    versions = json.loads((release / "versions.json").read_text())
    assert_holds(list(map(json.loads, records)), exported(config, "--format", "records"))
    boards = json.loads(gzip.decompress((release / "leaderboards.json.gz").read_bytes()))
    assert_same_results(boards["divisions"], leaderboards(config, "--all"))
    assert json.loads(harness("versions", config, "--format", "json").stdout) == versions
    for each in versions["versions"]:
        bot = f"{each['bot']}@{each['version']}"
        if not each["current"] or each["bot"] in ("own", "sharing", "ada"):
            flags = ["--config", config, "--division", "league"]
            assert match_result("blokus", bot, "greedy", *flags)["faults"] == []
    assert "is now version" not in harness("tournament", config, "--fail-on-fault").stderr
