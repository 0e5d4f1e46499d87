"""Every match plays a private copy that holds its version, and no bot's folder is written to."""

import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from harness import run_tournament
from harness.paths import cache_folder
from tests.support.bots import DUO, commit, contents, league, notes, noting, played, write
from tests.support.cli import (
    ROOT,
    exported,
    harness,
    harness_process,
    needs,
    plays_nothing,
    start_harness,
    stored,
    wait_until,
    write_config,
)
from tests.support.simulated import Listener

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
    """Make a change as the first match begins, so that all the others come after it."""
    done_at_the_change = []

    class Meddler(Listener):
        def progress(self, label, done, total):
            if not done_at_the_change:
                done_at_the_change.append(done)
                change()

    matches = run_tournament(config, jobs=1, reporter=Meddler()).matches()
    assert done_at_the_change == [0]
    assert [match.faults for match in matches] == [[]] * 4


@EITHER_WAY
@pytest.mark.slow
def test_edits_during_a_run_change_nothing_until_the_next(tmp_path, sandbox):
    write(
        tmp_path, {"mine/bot.py": noting("open('weights.json').read()"), "mine/weights.json": "1"}
    )
    config = league(tmp_path, MINE, 4, sandbox=sandbox)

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
    config = league(tmp_path, command.format(tmp_path), 4)
    during_a_run(config, lambda: shutil.rmtree(tmp_path / "bin"))
    assert not (tmp_path / "bin").exists()


def test_a_module_beside_a_lone_script_is_frozen_too(tmp_path):
    write(tmp_path, {"bot.py": noting("helper.NAME", "import helper"), "helper.py": "NAME = 1"})
    config = league(tmp_path, "bot.py", 4)
    during_a_run(config, lambda: write(tmp_path, {"helper.py": "NAME = 22"}))
    assert list(notes(config).values()) == [{"1"}]


def test_a_linked_program_finds_its_parts(tmp_path):
    source = f"#!/usr/bin/env python3\n{noting('part.NAME', 'import part')}"
    write(tmp_path, {"tools/cli": source, "tools/part.py": "NAME = 7"})
    (tmp_path / "bot").symlink_to("tools/cli")
    harness("tournament", config := league(tmp_path, "./bot"), "--fail-on-fault")
    assert list(notes(config).values()) == [{"7"}]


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
    monkeypatch.setattr("harness.versions.cache.SPARE_BYTES", 2 << 20)
    for note in range(5):
        write(tmp_path, {"mine/bot.py": noting(note)})
        run_tournament(league(tmp_path, MINE | {"build": "true"}), jobs=1)
    assert len(list((cache_folder() / "builds").iterdir())) == 3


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


def test_the_cache_may_lie_beside_a_bot(tmp_path):
    write(tmp_path, {"bot.py": noting(1)})
    env = {"XDG_CACHE_HOME": str(tmp_path / "copies")}
    harness("tournament", config := league(tmp_path, "bot.py"), "--fail-on-fault", env=env)
    assert len(exported(config)) == 2


VANDAL = """
import sqlite3
os.makedirs("new/deep", exist_ok=True)
for name in ("new.log", "old.log", "logs/a.log", "new/deep/a", "../above.log", "results.csv",
             ".env"):
    open(name, "a").write("x")
if os.path.exists("table.txt"):
    os.rename("table.txt", "table.old")
    with sqlite3.connect("book.sqlite") as book:
        book.execute("CREATE TABLE moves (a)")
"""
BEFORE = {"old.log": "0", "logs/a.log": "0", "results.csv": "0", "table.txt": "0", ".env": "A=1"}


def kept_in(said):
    return Path(re.search(r"is kept in (.*)", said)[1])


def test_what_a_bot_writes_stays_out_of_its_folder_and_its_version(tmp_path):
    write(tmp_path / "mine", BEFORE | {"bot.py": noting(1, VANDAL)})
    before = contents(tmp_path / "mine")
    for matches in (2, 4):
        config = league(tmp_path, MINE, matches)
        kept = kept_in(harness("tournament", config, "--jobs", 1, "--fail-on-fault").stderr)
        written = ("mine/results.csv", "mine/logs/a.log", "mine/table.old", "above.log")
        assert [(kept / name).read_text() for name in written] == ["0xx", "xx", "0", "xx"]
    assert (len(notes(config)), len(exported(config))) == (1, 4)
    assert contents(tmp_path / "mine") == before
    assert not (tmp_path / "above.log").exists()


def test_what_a_bot_wrote_is_kept_for_its_last_five_runs(tmp_path):
    write(tmp_path, {"mine/bot.py": noting(1, "open('a.log', 'a').write('x')")})
    listener = Listener()
    for run in range(1, 8):
        run_tournament(league(tmp_path, MINE, 2 * run), jobs=1, reporter=listener)
    kept = [kept_in(line).exists() for line in listener.said if "is kept in" in line]
    assert kept == [False] * 2 + [True] * 5


def test_a_killed_run_leaves_the_folder_alone_and_the_next_keeps_what_was_written(tmp_path):
    write(tmp_path / "mine", BEFORE | {"bot.py": noting(1, VANDAL)})
    before = contents(tmp_path / "mine")
    run = start_harness("tournament", league(tmp_path, MINE, 10**6), "--jobs", 1)
    wait_until(lambda: stored(tmp_path / "league.db"))
    run.kill()
    run.communicate()
    said = harness("match", "blokus", "builtin:random", "builtin:random").stderr
    assert "xx" in (kept_in(said) / "mine/new.log").read_text()
    assert contents(tmp_path / "mine") == before
    assert list((cache_folder() / "runs").iterdir()) == []


@pytest.mark.parametrize("build", [{}, {"build": "cp table.txt built.txt"}])
def test_no_two_runs_share_a_file(tmp_path, build):
    rewrite = "if os.environ.get('REWRITE'): [open(n, 'w').write('2') for n in glob.glob('*.txt')]"
    source = noting("{open(n).read() for n in glob.glob('*.txt')}", f"import glob\n{rewrite}")
    write(tmp_path / "mine", {"bot.py": source, "table.txt": "1"})
    config = league(tmp_path, MINE | build, 4)

    def match():
        apart = {"run": harness_process, "env": {"REWRITE": "1"}}
        assert played(tmp_path, "mine", "--config", config, **apart)[1] == "{'2'}"

    during_a_run(config, match)
    assert list(notes(config).values()) == [{"{'1'}"}]
    assert played(tmp_path, "mine", "--config", config)[1] == "{'1'}"


def test_a_second_run_copies_only_what_has_changed(tmp_path):
    def inode(comment):
        source = noting("os.stat('weights').st_ino, os.stat('weights').st_ctime_ns".join("()"))
        write(tmp_path, {"mine/bot.py": f"{source}# {comment}"})
        return played(tmp_path, "mine")[1]

    write(tmp_path / "mine", {"weights": "1", "bot.yaml": "command: bot.py"})
    assert inode(1) == inode(1) == inode(2)


def test_a_bot_has_its_env_file_and_its_packages_but_no_credentials(tmp_path):
    names = [".env", "node_modules/x/y", "../node_modules/z", ".ssh/id", "a.pem", "README.md"]
    write(tmp_path / "mine", dict.fromkeys(names, "hush"))
    write(tmp_path / "mine", {"bot.py": noting(f"[n for n in {names} if os.path.exists(n)]")})
    harness("tournament", config := league(tmp_path, MINE), "--fail-on-fault")
    assert list(notes(config).values()) == [{str(names[:3])}]
    for folder in (tmp_path / "league.db-bots", cache_folder()):
        assert not [p for p in folder.rglob("*") if p.is_file() and p.read_bytes() == b"hush"]


@EITHER_WAY
def test_a_build_sees_the_documents_and_stores_no_credentials(tmp_path, sandbox):
    secrets = dict.fromkeys([".env", "deploy.key", ".aws/config", "private.txt"], "hush")
    files = {"README.md": "1", "tests/a": "2", "bot.py": noting("open('made').read() + SEEN", SEES)}
    write(tmp_path / "mine", files | secrets | {"make.sh": "cat README.md tests/a > made"})
    entry = MINE | {"build": "sh make.sh", "ignore": "private.txt"}
    harness("tournament", config := league(tmp_path, entry, sandbox=sandbox), "--fail-on-fault")
    assert list(notes(config).values()) == [{"12False[]"}]
    assert b"hush" not in contents(tmp_path / "league.db-bots").values()
    assert (tmp_path / "league.db").stat().st_mode & 0o777 == 0o600


SEES = "SEEN = f\"{os.path.exists('README.md')}{os.listdir('tests')}\""


@needs("npm")
@pytest.mark.slow
def test_npm_ci_leaves_the_real_packages_alone(tmp_path):
    lock = '{"name": "m", "lockfileVersion": 3, "packages": {"": {"name": "m"}}}'
    files = {"package.json": '{"name": "m"}', "package-lock.json": lock, "bot.py": noting(1)}
    write(tmp_path / "mine", files | {"node_modules/x/index.js": "1"})
    before = contents(tmp_path / "mine")
    config = league(tmp_path, MINE | {"build": "npm ci --offline --no-audit"})
    harness("tournament", config, "--fail-on-fault")
    assert contents(tmp_path / "mine") == before


@needs("node")
def test_a_node_build_may_use_the_packages_which_stay_the_machines(tmp_path):
    files = {"bot.py": noting("open('made').read() + open('node_modules/n').read()")}
    write(tmp_path / "mine", files | {"node_modules/x/index.js": "console.log(7)"})
    config = league(tmp_path, MINE | {"build": "node node_modules/x > made"})
    for number in "12":
        write(tmp_path / "mine", {"node_modules/n": number})
        assert played(tmp_path, "mine", "--config", config)[1] == f"7\n{number}"


FINDER = """
import importlib.util, sys
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {!r}) if name == "mypkg" else None
sys.meta_path.append(Finder)
"""


@needs("git")
@EITHER_WAY
@pytest.mark.parametrize("by_finder", [False, True])
def test_an_editable_install_resolves_to_the_copy(tmp_path, by_finder, sandbox):
    mine = tmp_path / "mine"
    files = {"bot.yaml": "command: .venv/bin/python bot.py", ".gitignore": ".venv"}
    files["bot.py"] = noting("mypkg.NAME", "import mypkg")
    commit(mine, files | {"src/mypkg/__init__.py": "NAME = 1"})
    venv.create(mine / ".venv", symlinks=True)
    finder = FINDER.format(str(mine / "src/mypkg/__init__.py"))
    install = {"__editable___mypkg.py": finder, "a.pth": "import __editable___mypkg"}
    write(
        next(mine.glob(".venv/lib/*/site-packages")),
        install if by_finder else {"a.pth": f"{mine}/src"},
    )
    write(mine, {"src/mypkg/__init__.py": "NAME = 22"})
    flags = ["--sandbox"] * sandbox
    assert [played(tmp_path, bot, *flags)[1] for bot in ("mine@HEAD", "mine")] == ["1", "22"]


def test_uv_never_syncs_the_real_environment_and_makes_a_missing_one_in_a_build(tmp_path):
    project = '[project]\nname = "m"\nversion = "1"\nreadme = "README.md"'
    files = {"pyproject.toml": project, "README.md": "", "bot.yaml": "command: uv run bot.py"}
    write(tmp_path / "mine", files | {"bot.py": noting("'.venv' in sys.prefix")})
    env = {"PATH": f"{sys.prefix}/bin:{os.environ['PATH']}", "UV_OFFLINE": "1"}
    env |= {"UV_PYTHON": os.path.realpath(sys.executable)}
    for _ in ("with none", "with one"):
        before = contents(tmp_path / "mine")
        assert played(tmp_path, "mine", env=env)[1] == "True"
        assert contents(tmp_path / "mine") == before
        if ".venv" not in before:
            subprocess.run(["uv", "sync"], cwd=tmp_path / "mine", env=os.environ | env, check=True)
            write(tmp_path / "mine", {"pyproject.toml": f'{project}\ndependencies = ["absent"]'})


@EITHER_WAY
def test_a_gtp_engine_runs_where_it_is(tmp_path, sandbox):
    check = "import os, sys; open(os.path.dirname(sys.argv[0]) + '/opening.blksgf')"
    engine = (ROOT / "tests/support/gtp_engine.py").read_text()
    write(tmp_path, {"tool/engine": f"#!{sys.executable}\n{check}\n{engine}", "own/a": ""})
    write(tmp_path, {"tool/opening.blksgf": ""})
    others = {"housed": {"dir": "own", "command": "gtp:../tool/engine"}}
    config = league(tmp_path, "gtp:tool/engine", others=others, sandbox=sandbox)
    harness("tournament", config, "--fail-on-fault")
    write(tmp_path, {"tool/opening.blksgf": "another"})
    assert plays_nothing(config)
