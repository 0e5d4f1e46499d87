"""Every match plays a built copy, which still reaches what lies around the original."""

import shutil
import venv

import pytest

from harness import run_tournament
from harness.paths import cache_folder
from tests.support.bots import DUO, league, notes, noting, write
from tests.support.cli import (
    ROOT,
    exported,
    harness,
    needs,
    start_harness,
    stored,
    wait_until,
    write_config,
)

EITHER_WAY = pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs("bwrap"))])
MINE = {"command": "bot.py", "dir": "mine"}
SDK_BOT = """
import importlib.util
from harness.sdk import run
from harness.sdk.blokus import BlokusBot
class Mine(BlokusBot):
    def act(self, decision):
        decision.note = str(importlib.util.find_spec("msgspec"))
        return self.state(decision).moves(decision.turn["color"])[0]
run(Mine)
"""


def during_a_run(config, change):
    """Make a change once the run has begun, and let it play on. Returns what it said."""
    run = start_harness("tournament", config, "--jobs", 1, "--fail-on-fault")
    before = wait_until(lambda: stored(config.with_suffix(".db")))
    change()
    said = run.communicate(timeout=200)[1]
    assert run.returncode == 0, said
    assert len(exported(config)) > before + 4
    return said


@EITHER_WAY
@pytest.mark.slow
def test_edits_during_a_run_change_nothing_until_the_next(tmp_path, sandbox):
    write(
        tmp_path, {"mine/bot.py": noting("open('weights.json').read()"), "mine/weights.json": "1"}
    )
    config = league(tmp_path, MINE, 20, sandbox=sandbox)

    def edit():
        write(tmp_path, {"mine/weights.json": "2"})
        with (tmp_path / "mine/bot.py").open("a") as file:
            file.write("# A comment.")

    during_a_run(config, edit)
    harness("tournament", league(tmp_path, MINE, 2, sandbox=sandbox))
    assert list(notes(config).values()) == [{"1"}, {"2"}]


@pytest.mark.parametrize(
    "command",
    ["bin/bot", "{}/bin/bot", "cd {}/bin && ./bot 2>/dev/null", "sh -c 'exec {}/bin/bot'"],
)
@pytest.mark.slow
def test_a_program_that_is_removed_during_a_run_plays_on(tmp_path, command):
    write(tmp_path, {"bin/bot": f"#!/usr/bin/env python3\n{noting(1)}"})
    config = league(tmp_path, command.format(tmp_path), 20)
    during_a_run(config, lambda: shutil.rmtree(tmp_path / "bin"))
    assert not (tmp_path / "bin").exists()


def test_a_module_beside_a_lone_script_is_frozen_too(tmp_path):
    write(tmp_path, {"bot.py": noting("helper.NAME", "import helper"), "helper.py": "NAME = 1"})
    config = league(tmp_path, "bot.py", 20)
    during_a_run(config, lambda: write(tmp_path, {"helper.py": "NAME = 22"}))
    assert list(notes(config).values()) == [{"1"}]


def test_a_bot_reaches_what_lies_beside_and_above_it(tmp_path):
    names = [".env", "node_modules/x/y", "docs/book", "../common/a", "../rival/b", "../../top"]
    home = tmp_path / "bots/mine"
    home.mkdir(parents=True)
    write(
        home, dict.fromkeys(names, "x") | {"bot.py": noting(f"[open(n).read() for n in {names}]")}
    )
    write(
        tmp_path, {"bots/rival/bot.yaml": "command: python3 ../mine/bot.py", "bots/rival/.env": ""}
    )
    config = league(tmp_path, {"command": "bot.py", "dir": "bots/mine"})
    harness("tournament", config, "--fail-on-fault")
    assert list(notes(config).values()) == [{str(["x"] * len(names))}]


def test_a_linked_program_finds_its_parts(tmp_path):
    source = f"#!/usr/bin/env python3\n{noting('part.NAME', 'import part')}"
    write(tmp_path, {"tools/cli": source, "tools/part.py": "NAME = 7"})
    (tmp_path / "bot").symlink_to("tools/cli")
    harness("tournament", config := league(tmp_path, "./bot"), "--fail-on-fault")
    assert list(notes(config).values()) == [{"7"}]


WRITER = """
os.makedirs("logs/deep", exist_ok=True)
for name in ("new.log", "old.log", "logs/deep/a", "../above.log", "learned.txt"):
    open(name, "a").write("x")
open("draft.tmp", "w").write("swapped")
os.replace("draft.tmp", ".state")
"""


def test_what_a_bot_writes_ends_up_in_its_own_folder(tmp_path):
    files = {"bot.py": noting(1, WRITER), "old.log": "0", "learned.txt": "0", ".state": "0"}
    write(tmp_path / "mine", files)
    said = harness("tournament", league(tmp_path, MINE), "--jobs", 1, "--fail-on-fault").stderr
    names = ("new.log", "old.log", "logs/deep/a", "../above.log", "learned.txt", ".state")
    written = [(tmp_path / "mine" / name).read_text() for name in names]
    assert written == ["xx", "0xx", "xx", "xx", "0xx", "swapped"]
    assert "mine wrote to its own files" in said
    # The stored version, and its copy, are as they were before the bot wrote.
    (label,) = notes(tmp_path / "league.yaml")
    harness(
        "versions", "league.yaml", "--restore", f"mine@{label}", "--output", "then", cwd=tmp_path
    )
    assert (tmp_path / "then/learned.txt").read_text() == "0"
    write(tmp_path, {"mine/learned.txt": "0"})
    harness("tournament", league(tmp_path, MINE, 4), "--jobs", 1)
    assert (tmp_path / "mine/learned.txt").read_text() == "0xx"


def test_a_file_that_both_the_bot_and_its_author_changed_is_kept_twice(tmp_path):
    write(tmp_path / "mine", {"bot.py": noting(1, "open('a.txt', 'a').write('x')"), "a.txt": ""})
    said = during_a_run(league(tmp_path, MINE, 20), lambda: write(tmp_path, {"mine/a.txt": "mine"}))
    assert (tmp_path / "mine/a.txt").read_text() == "mine"
    (bots,) = (tmp_path / "mine").glob("a.txt.*.bak")
    assert bots.read_text() == "x" * 20
    assert bots.name in said


def test_what_a_killed_run_left_is_handed_back_by_the_next(tmp_path):
    write(tmp_path, {"mine/bot.py": noting(1, "open('new.log', 'a').write('x')")})
    run = start_harness("tournament", league(tmp_path, MINE, 10**6))
    wait_until(lambda: stored(tmp_path / "league.db"))
    run.kill()
    run.communicate()
    harness("match", "blokus", "builtin:random", "builtin:random")
    assert "xx" in (tmp_path / "mine/new.log").read_text()
    assert list((cache_folder() / "runs").iterdir()) == []


@EITHER_WAY
def test_a_bot_in_its_own_environment_imports_the_sdk(tmp_path, sandbox):
    write(tmp_path, {"mine/bot.py": SDK_BOT, "mine/bot.yaml": "command: .venv/bin/python bot.py"})
    venv.create(tmp_path / "mine/.venv", symlinks=True)
    harness("tournament", config := league(tmp_path, "mine", sandbox=sandbox), "--fail-on-fault")
    assert list(notes(config).values()) == [{"None"}]


@pytest.mark.parametrize("own_folder", [True, False])
@pytest.mark.slow
def test_a_build_runs_once_for_each_state_of_the_sources(tmp_path, own_folder):
    entry = {"command": "python3 made", "build": "cp source.py made"} | (
        {"dir": "."} if own_folder else {}
    )

    def builds(note, entry=entry):
        write(tmp_path, {"source.py": noting(note)})
        config = league(tmp_path, entry, others={"twin": entry})
        return harness("tournament", config, "--fail-on-fault").stderr.count("Building")

    assert [builds(1), builds(1), builds(2), builds(1)] == [1, 0, 1, 0]
    assert builds(1, entry | {"build": "sed s/str.1./3/ source.py > made"}) == 1
    assert list(notes(tmp_path / "league.yaml").values()) == [{"1"}, {"2"}, {"3"}]
    assert not (tmp_path / "made").exists()


def test_builds_in_one_folder_do_not_overwrite_each_other(tmp_path):
    write(tmp_path, {"s/source": noting("NAME")})
    bots = {
        name: {"command": "python3 made", "build": f"sed s/NAME/{name}/ source > made", "dir": "s"}
        for name in "12"
    }
    harness("tournament", config := write_config(tmp_path, bots, [DUO]), "--fail-on-fault")
    assert [list(notes(config, name).values()) for name in "12"] == [[{"1"}], [{"2"}]]


@pytest.mark.parametrize(
    "entry",
    [
        {"dir": "mine", "build": "cat ../common/head source > bot.py", "command": "bot.py"},
        {"dir": "mine", "build": "cd build && sh steps", "command": "build/bot"},
        {"build": "cd mine/build && sh steps", "command": "mine/build/bot"},
        {"build": "make -C mine", "command": "mine/build/bot"},
    ],
)
@pytest.mark.slow
def test_a_build_may_lean_on_its_surroundings(tmp_path, entry):
    write(tmp_path, {"common/head": "#!/usr/bin/env python3\n", "mine/source": noting(1)})
    write(tmp_path, {"mine/build/steps": "cat ../../common/head ../source > bot; chmod +x bot"})
    write(tmp_path, {"mine/Makefile": "all:\n\tcd build && sh steps\n"})
    harness("tournament", config := league(tmp_path, entry), "--fail-on-fault")
    assert list(notes(config).values()) == [{"1"}]


def test_an_edit_during_another_bots_build_changes_nothing(tmp_path):
    write(tmp_path, {"first/bot.py": noting(1), "second/bot.py": noting(2)})
    write(
        tmp_path, {"first/bot.yaml": f"command: bot.py\nbuild: echo 1/0 > {tmp_path}/second/bot.py"}
    )
    write(tmp_path, {"second/bot.yaml": "command: bot.py"})
    harness("match", "blokus", "first", "second", "--save", "m.json", cwd=tmp_path)
    assert list(notes(tmp_path / "m.json", "second").values()) == [{"2"}]


def test_two_runs_share_a_cache(tmp_path):
    write(tmp_path, {"mine/source": noting(1)})
    entry = {"dir": "mine", "command": "bot.py", "build": "sleep 1; cp source bot.py"}
    flags = ["--jobs", 1, "--fail-on-fault", "--database"]
    runs = [start_harness("tournament", league(tmp_path, entry, 4), *flags, tmp_path / "a.db")]
    runs.append(start_harness("tournament", tmp_path / "league.yaml", *flags, tmp_path / "b.db"))
    assert "".join(run.communicate()[1] for run in runs).count("Building") == 1
    assert [run.returncode for run in runs] == [0, 0]


def test_the_cache_keeps_only_so_many_spare_copies(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    monkeypatch.setattr("harness.roster.workspace._SPARE_BYTES", 2 << 20)
    for note in range(5):
        write(tmp_path, {"mine/bot.py": noting(note)})
        run_tournament(league(tmp_path, MINE))
    assert len(list((cache_folder() / "copies").iterdir())) == 3


def test_a_user_with_no_usable_cache_can_play(tmp_path):
    write(tmp_path, {"mine/bot.py": noting(1), "file": "", "tmp/.keep": ""})
    env = {"XDG_CACHE_HOME": str(tmp_path / "file"), "TMPDIR": str(tmp_path / "tmp")}
    harness("tournament", config := league(tmp_path, MINE), "--fail-on-fault", env=env)
    assert len(exported(config)) == 2


def test_a_failed_build_stops_the_run_and_shows_its_output(tmp_path):
    bots = {
        "broken": {"command": "./a", "build": "echo 'a.c:1: error' >&2; exit 1"},
        "idle": {"command": "./b", "build": "true"},
    }
    error = harness("tournament", write_config(tmp_path, bots, [DUO]), status=2).stderr
    assert "bot broken" in error
    assert "\na.c:1: error" in error
    del bots["broken"]
    assert (
        "no file ./b" in harness("tournament", write_config(tmp_path, bots, [DUO]), status=2).stderr
    )
    assert not (tmp_path / "league.db").exists()


def test_paths_are_relative_to_the_config_wherever_the_run_starts(tmp_path):
    (tmp_path / "my bots/plain one").mkdir(parents=True)
    (tmp_path / "my configs").mkdir()
    shutil.copy(ROOT / "tests/misbehaving/plain.py", tmp_path / "my bots/plain one")
    bots = {
        "a": "../my bots/plain one/plain.py",
        "b": {"dir": "../my bots/plain one", "command": ["plain.py"]},
    }
    write_config(tmp_path / "my configs", bots, [DUO], database="../out put/r.db")
    harness("tournament", "my configs/league.yaml", "--fail-on-fault", cwd=tmp_path)
    assert (tmp_path / "out put/r.db").exists()


def test_a_traceback_names_the_bots_own_files(tmp_path):
    write(tmp_path, {"mine/bot.py": "1 / 0"})
    harness("tournament", config := league(tmp_path, MINE))
    assert f'File "{tmp_path}/mine/bot.py"' in exported(config)[0]["faults"][0]["stderr"]


@pytest.mark.parametrize("command", ["bot.py", "python3 -u bot.py", "./bot.py --fast"])
def test_a_lone_program_runs_in_the_original_folder(tmp_path, command):
    write(tmp_path, {"bot.py": "#!/usr/bin/env python3\n" + noting("os.getcwd()")})
    harness("tournament", config := league(tmp_path, command), "--fail-on-fault")
    assert list(notes(config).values()) == [{str(tmp_path)}]


def test_a_bot_may_search_and_clear_folders_that_do_not_count(tmp_path):
    clear = "import pathlib, shutil; shutil.rmtree('tmp'); os.mkdir('tmp')"
    source = noting("[p.name for p in pathlib.Path().rglob('*.pt')]", clear)
    write(tmp_path / "mine", {"bot.py": source, "models/deep/a.pt": "", "tmp/x": ""})
    config = league(tmp_path, MINE | {"files": ["bot.py"]})
    harness("tournament", config, "--fail-on-fault", "--jobs", 1)
    assert list(notes(config).values()) == [{"['a.pt']"}]


def test_a_build_may_make_a_virtual_environment_that_is_already_there(tmp_path):
    write(tmp_path, {"mine/bot.py": noting(1)})
    venv.create(tmp_path / "mine/.venv", symlinks=True)
    entry = {"command": ".venv/bin/python bot.py", "build": "python3 -m venv --without-pip .venv"}
    harness("tournament", config := league(tmp_path, MINE | entry), "--fail-on-fault")
    assert list(notes(config).values()) == [{"1"}]


def test_a_build_does_not_see_the_folder_that_cmake_made_in_place(tmp_path):
    write(tmp_path / "mine", {"bot.py": noting(1), "out/CMakeCache.txt": ""})
    config = league(tmp_path, MINE | {"build": "test ! -e ./ou?/CMakeCache.txt"})
    harness("tournament", config, "--fail-on-fault")
    assert list(notes(config).values()) == [{"1"}]


LAUNCHER = """#include <unistd.h>
#include "../common/note.h"
int main() { execlp("python3", "python3", "bot.py", NOTE, (char*)0); }"""


@needs("g++")
@pytest.mark.parametrize("program", ["./bot", "{}/mine/bot"])
@pytest.mark.slow
def test_removing_a_built_program_builds_it_again(tmp_path, program):
    write(tmp_path / "mine", {"bot.cpp": LAUNCHER, "bot.py": noting("sys.argv[1]")})
    entry = {"dir": "mine", "command": program.format(tmp_path), "build": "g++ -o bot bot.cpp"}

    def builds(note, matches):
        write(tmp_path, {"common/note.h": f'#define NOTE "{note}"'})
        config = league(tmp_path, entry, matches)
        return harness("tournament", config, "--fail-on-fault").stderr.count("Building")

    assert [builds(1, 2), builds(1, 4)] == [1, 0]
    (tmp_path / "mine/bot").unlink()
    assert builds(2, 6) == 1
    assert list(notes(tmp_path / "league.yaml").values()) == [{"1", "2"}]
    write(tmp_path, {"mine/bot.py": noting(3)})
    others = {"unbuilt": {"dir": "mine", "command": "./bot"}}
    said = harness("tournament", league(tmp_path, entry, others=others)).stderr
    assert "bot unbuilt: bot was rebuilt after this bot was frozen" in said


def test_the_cache_may_lie_beside_a_bot(tmp_path):
    write(tmp_path, {"bot.py": noting(1)})
    env = {"XDG_CACHE_HOME": str(tmp_path / "copies")}
    harness("tournament", config := league(tmp_path, "bot.py"), "--fail-on-fault", env=env)
    assert len(exported(config)) == 2
