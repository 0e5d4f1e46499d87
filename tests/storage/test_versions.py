"""Earlier versions play again: from git, and from what is stored with the results."""

import json
import shutil
import venv

import pytest

from tests.support.bots import commit, contents, git, league, notes, noting, played, write
from tests.support.cli import ROOT, harness, match_result, needs, plays_nothing
from tests.support.cluster import Cluster
from tests.support.hand_ins import SYNTAX_ERROR, student, unexecutable, write_contest

pytestmark = needs("git")
MANIFEST = {"bot.yaml": "command: bot.py"}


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
    assert plays_nothing(config)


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
        ("mybot@HEAD~1", "at the revision HEAD~1, mybot is a folder with no bot.yaml"),
        ("mybot/new.py@HEAD", "at the revision HEAD, there is no mybot/new.py"),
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
    assert said.count("git does not hold bot, so today's will play") == 1


def test_a_revision_has_its_own_hidden_files_caches_links_and_submodules(tmp_path):
    names = [".settings", "cache/table", "build/engine.so", "lib/eval", "relative", "absolute"]
    repository, reader = tmp_path / "repo", noting(f"''.join(open(n).read() for n in {names})")
    commit(tmp_path / "lib", {"eval": "1"})
    commit(repository, {"m/bot.py": reader, "m/bot.yaml": "command: bot.py"})
    git(
        repository,
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        tmp_path / "lib",
        "m/lib",
    )
    (repository / "m/relative").symlink_to("../weights")
    (repository / "m/absolute").symlink_to(repository / "weights")
    for number in "12":
        if number == "2":
            commit(repository / "m/lib", {"eval": number})
        commit(repository, dict.fromkeys([*(f"m/{n}" for n in names[:3]), "weights"], number))
    before = contents(repository / "m")
    assert played(repository, "m@HEAD~1")[1] == "111111"
    assert played(repository, "m@HEAD") == played(repository, "m")
    assert contents(repository / "m") == before
    git(repository, "submodule", "deinit", "--force", "m/lib")
    assert played(repository, "m@HEAD~1")[1] == "111111"
    shutil.rmtree(repository / ".git/modules")
    said = harness("match", "blokus", "m@HEAD~1", "builtin:random", cwd=repository, status=2).stderr
    assert "the submodule m/lib" in said


def test_a_configs_bot_at_a_revision_keeps_the_configs_settings(tmp_path):
    for number in (1, 2):
        commit(tmp_path, {"m/bot.py": noting(f"os.environ['A'] + '{number}'")})
    config = league(tmp_path, {"dir": "m", "command": "bot.py", "env": {"A": "a"}})
    assert played(tmp_path, "mine@HEAD~1", "--config", config)[1] == "a1"


@needs("bwrap", "g++")
@pytest.mark.slow
def test_a_bot_with_shared_code_builds_and_plays_everywhere(tmp_path):
    main = 'int main() { execlp("python3", "python3", "bot.py", NOTE, (char*)0); }'
    files = {
        "bot/main.cpp": f'#include <unistd.h>\n#include "../common/eval.hpp"\n{main}',
        "bot/bot.py": noting("sys.argv[1]"),
        "bot/bot.yaml": "command: ./bot\nbuild: g++ -o bot main.cpp\nfiles: [., ../common]",
    }
    commit(tmp_path, files | {"common/eval.hpp": '#define NOTE "1"'})
    first = played(tmp_path, "bot")
    harness("tournament", config := league(tmp_path, "bot"))
    write(tmp_path, {"common/eval.hpp": '#define NOTE "2"'})
    second = played(tmp_path, "bot")
    assert (first[1], second[1]) == ("1", "2")
    assert first[0] != second[0]
    assert played(tmp_path, "bot@HEAD") == first
    harness("versions", config, "--restore", f"mine@{first[0]}", "--output", tmp_path / "then")
    assert played(tmp_path, "then") == played(tmp_path, "then", "--sandbox") == first

    refusal = harness("tournament", league(tmp_path, "bot", sandbox=True), status=2).stderr
    assert "`files: [., ../common]` in a config too" in refusal
    config = league(tmp_path, {"dir": "bot", "files": [".", "../common"]}, sandbox=True)
    assert played(tmp_path, "mine", "--config", config) == second
    with Cluster(tmp_path / "cluster") as cluster:
        cluster.add_workers("one")
        harness("tournament", config, "--fresh", "--scheduler", cluster.address, "--fail-on-fault")
    assert notes(config) == {second[0]: {"2"}}


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "python3 {}/a.py", "env": {"A": "no"}, "params": {"x": 1e-7}},
        {"command": "cat | python3 a.py", "games": {"blokus": {"options": {"variant": "duo"}}}},
        {"dir": "own", "env": {"A": "no"}},
        "builtin:greedy@square_worth=3",
    ],
)
def test_a_restored_version_plays_as_it_is(tmp_path, entry):
    source = noting("os.environ.get('A'), helper.N".join("()"), "import helper")
    files = {"a.py": source, "helper.py": "N = 1"}
    write(tmp_path, files)
    write(tmp_path / "own", files | {"bot.yaml": "command: a.py"})
    entry = json.loads(json.dumps(entry).replace("{}", str(tmp_path)))
    harness("tournament", config := league(tmp_path, entry), "--fail-on-fault")
    flags = ["builtin:random", "--seed", 1, "--option", "variant=duo", "--option", "opening=0"]
    flags += ["--config", config, "--save", tmp_path / "m.json"]
    then = match_result("blokus", "mine", *flags), list(notes(tmp_path / "m.json").values())
    version = f"mine@{listing(config)[0]['version']}"
    harness("versions", config, "--restore", version, "--output", tmp_path / "then")
    write(tmp_path, {"helper.py": "N = 2", "a.py": "1 / 0"})
    now = match_result("blokus", tmp_path / "then", *flags)
    assert (now["scores"], now["setup"]) == (then[0]["scores"], then[0]["setup"])
    assert list(notes(tmp_path / "m.json").values()) == then[1]


@pytest.mark.slow
def test_pruning_keeps_what_the_config_may_still_need(tmp_path):
    def night(source, **settings):
        unexecutable(tmp_path / "handins", {"mine.py": source, "other.py": student(0)})
        harness("tournament", config := write_contest(tmp_path, sandbox=False, **settings))
        return config

    for skill in (0.1, 0.2, 0.3):
        config = night(student(skill))
    last, _, first = (each["version"] for each in listing(config))
    night(SYNTAX_ERROR, disqualified={"mine": "copied"})
    write_contest(tmp_path, sandbox=False, bots={"old": f"mine@{first[:6]}"})
    harness("versions", config, "--prune")
    assert [each["state"] for each in listing(config)] == ["stored", "pruned", "stored"]
    assert f"plays on as its earlier version {last}" in harness("tournament", config).stderr
