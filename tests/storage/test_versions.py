"""Earlier versions play again: from git, and from what is stored with the results."""

import json
import shutil
import venv

import pytest

from tests.support.bots import commit, git, league, notes, noting, write
from tests.support.cli import ROOT, harness, match_result, needs

pytestmark = needs("git")
MANIFEST = {"bot.yaml": "command: bot.py"}


def played(folder, bot, *flags):
    """The version that a BOT plays as, and what it notes."""
    flags = ["--option", "variant=duo", "--save", folder / "m.json", *flags]
    result = match_result("blokus", bot, "builtin:greedy", *flags, cwd=folder)
    assert result["faults"] == []
    ((label, (note,)),) = notes(folder / "m.json", result["bots"][0]).items()
    (folder / "m.json").unlink()
    return label, note


def listing(config):
    versions = json.loads(harness("versions", config, "--format", "json").stdout)["versions"]
    return [each for each in versions if each["bot"] == "mine"]


@pytest.fixture
def history(tmp_path):
    """A league in which `mine` has noted 1 and then 2. Gives the config and both labels."""
    for note in (1, 2):
        write(tmp_path / "mine", MANIFEST | {"bot.py": noting("open('n').read()"), "n": str(note)})
        harness("tournament", config := league(tmp_path, "mine", time={"move": "3s"}))
    return config, *notes(config)


@pytest.mark.parametrize("flags", [[], pytest.param(["--sandbox"], marks=needs("bwrap"))])
@pytest.mark.slow
def test_a_revision_plays_with_the_work_trees_environment_and_weights(tmp_path, flags):
    mine, note = tmp_path / "mybot", "({}, open('weights').read(), os.path.exists('later.py'))"
    write(mine, {".gitignore": "weights\n.venv", "weights": "w"})
    venv.create(mine / ".venv", symlinks=True)
    check = "assert '.venv' in sys.prefix; open('/dev/null')"
    commit(
        mine,
        {"bot.yaml": "command: .venv/bin/python bot.py", "bot.py": noting(note.format(1), check)},
    )
    commit(mine, {"bot.py": noting(note.format(2), check), "later.py": ""})
    assert played(tmp_path, "mybot@HEAD", *flags) == played(tmp_path, "mybot", *flags)
    write(mine, {"bot.py": "broken"})
    status = git(mine, "status", "--short", "--ignored")
    assert played(tmp_path, "mybot@HEAD~1", *flags)[1] == "(1, 'w', False)"
    assert played(mine, ".@HEAD", *flags)[1] == "(2, 'w', True)"
    assert git(mine, "status", "--short", "--ignored") == status


def test_a_lone_script_at_a_revision_has_the_modules_of_that_revision(tmp_path):
    for number in (1, 2):
        commit(tmp_path, {"src/bot.py": noting("h.N", "import h"), "src/h.py": f"N = {number}"})
        git(tmp_path, "tag", f"v{number}")
    assert played(tmp_path, "src/bot.py@v1")[1] == "1"
    assert played(tmp_path, f"{tmp_path}/src/bot.py@v1")[1] == "1"
    assert played(tmp_path, "src/bot.py@HEAD@{0}")[1] == "2"


def test_a_revision_is_built_and_plays_in_a_config_beside_its_successor(tmp_path):
    for note in (1, 2):
        commit(
            tmp_path,
            {"mine/bot.yaml": "{build: cp a bot.py, command: bot.py}", "mine/a": noting(note)},
        )
    config = league(tmp_path, "mine", others={"old": "mine@HEAD~1"})
    harness("tournament", config, "--fail-on-fault")
    assert [list(notes(config, bot).values()) for bot in ("old", "mine")] == [[{"1"}], [{"2"}]]
    assert "Nothing left to play" in harness("tournament", config).stderr


@pytest.mark.parametrize("text", ["a@b.py", "a@b.py me@home", "python3 a@b.py", "a x@y"])
@pytest.mark.slow
def test_a_path_or_command_with_an_at_sign_keeps_its_meaning(tmp_path, text, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    write(tmp_path, {"a@b.py": noting(1), "a": f"#!/usr/bin/env python3\n{noting(1)}"})
    assert played(tmp_path, text)[1] == "1"


@pytest.mark.parametrize(
    "text, advice",
    [
        ("mybot@nowhere", "no revision nowhere"),
        ("mybot@--all", "no revision --all"),
        ("mybot@HEAD~1", "has no bot.yaml at the revision HEAD~1"),
        ("mybot/new.py@HEAD", "no mybot/new.py at the revision HEAD"),
        ("loose.py@HEAD", "not a git repository"),
    ],
)
def test_a_revision_that_cannot_be_had_is_explained(tmp_path, text, advice):
    commit(tmp_path / "mybot", {"bot.py": ""})
    commit(tmp_path / "mybot", MANIFEST)
    write(tmp_path, {"mybot/new.py": "", "loose.py": ""})
    assert advice in harness("match", "blokus", text, text, cwd=tmp_path, status=2).stderr


@pytest.mark.slow
def test_a_stored_version_plays_again_though_its_folder_has_gone(history, tmp_path):
    config, first, second = history
    assert played(tmp_path, "mine", "--config", config) == (second, "2")
    assert played(tmp_path, f"mine@{first[:6]}", "--config", config) == (first, "1")
    result = match_result("blokus", "mine", "greedy", "--config", config, "--bank", "9s")
    assert result["clocks"] == {"move_ms": 3000, "bank_ms": 9000, "startup_ms": 10_000}

    shutil.rmtree(tmp_path / "mine")
    config = league(tmp_path, "builtin:random", others={"old": f"mine@{first[:6]}"})
    for flags in (["--fresh"], ["--fresh"]):
        harness("tournament", config, "--fail-on-fault", *flags)
        assert notes(config, "old") == {first: {"1"}}


def test_debug_says_when_its_bot_is_not_the_version_that_played(history):
    config, first, _ = history
    now = harness("debug", config, 1, "--bot", "mine")
    assert f"not the version that played: that was mine@{first}" in now.stderr
    assert "note: 2" in now.stdout
    then = harness("debug", config, 1, "--bot", f"mine@{first}")
    assert (then.stderr, "note: 1" in then.stdout) == ("", True)
    assert harness("debug", config, 3, "--bot", "mine").stderr == ""


@pytest.mark.slow
def test_versions_are_listed_restored_and_pruned(history, tmp_path):
    config, first, second = history
    fields = ("version", "current", "matches", "files", "state")
    assert [[each[field] for field in fields] for each in listing(config)] == [
        [second, True, 2, 3, "stored"],
        [first, False, 2, 3, "stored"],
    ]
    assert len(list((tmp_path / "league.db-bots").glob("??/*"))) == 4
    restore = ["versions", config, "--restore", f"mine@{first[:4]}", "--output", tmp_path / "then"]
    harness(*restore)
    assert played(tmp_path, "then") == (first, "1")
    assert "not empty" in harness(*restore, status=2).stderr

    assert "Freed 1 bytes" in harness("versions", tmp_path / "league.db", "--prune").stderr
    assert [each["state"] for each in listing(config)] == ["stored", "pruned"]
    old = ["match", "blokus", f"mine@{first}", "greedy", "--config", config]
    assert "were pruned" in harness(*old, status=2).stderr
    assert "no version 0x of mine" in harness(*old[:2], "mine@0x", *old[3:], status=2).stderr


def test_damaged_files_are_named_and_mended_where_the_bot_still_has_them(history, tmp_path):
    config, first, _ = history
    for path in (tmp_path / "league.db-bots").glob("??/*"):
        if path.read_text() in "12":
            path.write_text("7")
    harness("tournament", config)
    assert [each["state"] for each in listing(config)] == ["stored", "damaged"]
    said = harness(
        "match", "blokus", f"mine@{first}", "greedy", "--config", config, status=2
    ).stderr
    assert "are damaged" in said


def test_a_version_from_before_files_were_kept_says_so(tmp_path):
    folder = shutil.copytree(ROOT / "tests/data/release-a37148a/league", tmp_path / "league")
    flags = [
        "match",
        "modern_art",
        "lone@v1",
        "greedy",
        "greedy",
        "--config",
        folder / "finished.yaml",
    ]
    assert "before the harness kept" in harness(*flags, status=2).stderr


def test_an_earlier_version_does_not_write_over_the_present_ones_state(tmp_path):
    state = {"state.json": "new", "cache/table": "new"}
    overwrite = f"for name in {list(state)}: open(name, 'w').write('old')"
    files = {".gitignore": "state.json\ncache", "bot.py": noting(1, overwrite)}
    commit(tmp_path / "m", files | {"bot.yaml": "command: bot.py\nignore: state.json"})
    write(tmp_path / "m", state)
    played(tmp_path, "m@HEAD")
    assert {name: (tmp_path / "m" / name).read_text() for name in state} == state


def test_a_revision_warns_of_a_program_that_git_does_not_hold(tmp_path):
    commit(tmp_path / "m", {".gitignore": "bot", "bot.yaml": "command: ./bot"})
    shutil.copy(shutil.which("true"), tmp_path / "m/bot")
    said = harness("match", "blokus", "m@HEAD", "m", cwd=tmp_path).stderr
    assert said.count("bot is not in git, so today's plays") == 1
