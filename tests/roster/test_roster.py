import os
import shutil
import sys

import pytest

from harness.config.bots import parse_bot
from harness.config.load import load_config
from harness.errors import UsageError
from harness.paths import database_files
from harness.roster.commands import launch_argv
from harness.roster.prepare import Roster
from harness.roster.startable import check_startable
from tests.support.cli import ROOT, exported, harness, start_harness, wait_until, write_config

DUO = [{"game": "blokus", "players": 2, "matches_per_bot": 2}]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)


def roster(folder, bots):
    config = load_config(write_config(folder, bots, DUO))
    return Roster(list(config.bots.values()), [config.path, *database_files(config.database)])


@pytest.mark.parametrize(
    "text, name, argv",
    [
        ("my bots/a b.py", "a b", (sys.executable, "my bots/a b.py")),
        ("my bots\\a b.py", "a b", (sys.executable, "my bots/a b.py")),
        ("'my bots/a b.py' --deep", "a b", (sys.executable, "my bots/a b.py", "--deep")),
        ("run me", "run me", ("./run me",)),
        ("kit", "kit", (sys.executable, "bot.py")),
        ("kit/bot.yaml", "kit", (sys.executable, "bot.py")),
        ("cat 'a;b'", "cat", ("cat", "a;b")),
        ("cat | cat", "cat", ("/bin/sh", "-c", "cat | cat")),
        ("BUILTIN:Strong --effort=2", "strong-2", ("harness.bots", "strong", "--effort", "2")),
        ("gtp:run me", "run me", ("harness.gtp", "./run me")),
    ],
)
def test_the_ways_to_name_a_bot(tmp_path, text, name, argv):
    write(tmp_path, {"my bots/a b.py": "", "run me": "#!/bin/sh\n", "kit/bot.py": ""})
    write(tmp_path, {"kit/bot.yaml": "command: bot.py"})
    bot = parse_bot(text, tmp_path)
    check_startable(bot, built=True)
    assert (bot.name, launch_argv(bot)[-len(argv) :]) == (name, argv)


@pytest.mark.parametrize(
    "text, advice",
    [
        ("pyhton3 a.py", "no program called pyhton3"),
        ("python3 -u mnie.py", "no file mnie.py"),
        ("mnie.py", "no file mnie.py"),
        ("python3 mine.pu", "no file mine.pu"),
        ("python3 -W ignore mien", "no file mien"),
        ("python3 -m mien", "no module mien"),
        ("cd 'my bots' && python3 b.py 2>err", "no file b.py in .*my bots"),
        ("env X=1 timeout 60 python3 mien.py", "no file mien.py"),
        ("X=1 ./mien | cat", "no file ./mien"),
        ("python3 caf\udce9.py", "not UTF-8"),
        ("python3 my bots/a.py", 'needs quotes: "my bots/a.py"'),
        ("plain.txt", "chmod"),
        ("my-bot --fast", "write ./my-bot"),
        ("windows", "Windows line endings"),
        ("exotic", "needs no-such-language"),
        ("gtp:./engine", "no file ./engine"),
        ("my bots", "no bot.yaml"),
        ("builtin:greedy --effort 2", "no arguments"),
        ("python3 'a.py", "no closing quotation"),
        (" ", "empty"),
    ],
)
def test_a_bot_that_cannot_start_is_explained(tmp_path, text, advice):
    write(tmp_path, {"my bots/a.py": "", "plain.txt": "x", "my-bot": "#!/bin/sh\n"})
    write(tmp_path, {"windows": "#!/bin/sh\r\n", "exotic": "#!/usr/bin/env no-such-language\n"})
    with pytest.raises(UsageError, match=advice):
        check_startable(parse_bot(text, tmp_path), built=True)


@pytest.mark.parametrize(
    "text",
    [
        "~/bot 2>err.log",
        "umask 077; ./bot",
        "cd sub && exec python3 -u a.py",
        "timeout -s KILL 5 ./bot",
        "python3 -m json.tool",
        "python3 -c 'pass'",
        "python3 sub",
        "sh -e bot",
        "PATH=.:$PATH bot",
        "$HOME/bot",
        "(cd sub; python3 a.py)",
    ],
)
def test_a_sound_command_is_not_refused(tmp_path, monkeypatch, text):
    monkeypatch.setenv("HOME", str(tmp_path))
    write(tmp_path, {"bot": "#!/bin/sh\n", "sub/a.py": ""})
    assert Roster([parse_bot(text, tmp_path)]).prepare(print)


@pytest.mark.parametrize(
    "entry, counted, ignored",
    [
        (
            {"command": "mine.py", "dir": "."},
            [
                "mine.py",
                "data/weights.bin",
                "new.py",
                "log.py",
                "log_probs.json",
                "cache/__init__.py",
            ],
            [
                *("rival.py", "inner/bot.py", "league.db", "league.db-wal", "debug.log"),
                *("logs/1.txt", "game_log.txt", "__pycache__/a.pyc", ".git/HEAD", "build/x", "a.o"),
            ],
        ),
        ("python3 mine.py --weights=data/weights.bin", ["mine.py", "data/weights.bin"], ["new.py"]),
        ({"command": "mine.py", "files": ["data", "*.txt"]}, ["data/more", "b.txt"], ["mine.py"]),
        ("cd inner && python3 bot.py", ["inner/bot.py"], ["mine.py"]),
        ({"command": "./made", "build": "true"}, ["mine.py"], ["rival.py", "a.txt"]),
        ({"command": "mine.py", "version": "1.10"}, [], ["mine.py"]),
    ],
)
def test_what_makes_a_new_version(tmp_path, entry, counted, ignored):
    write(tmp_path, dict.fromkeys(["mine.py", "rival.py", "data/weights.bin", "a.txt"], ""))
    write(tmp_path, {"inner/bot.yaml": "command: bot.py", "inner/bot.py": ""})
    bots = {"mine": entry, "rival": "rival.py", "inner": "inner"}
    for name in ignored + counted:
        before = roster(tmp_path, bots).version("mine")
        write(tmp_path, {name: "changed"})
        assert (roster(tmp_path, bots).version("mine") != before) == (name in counted), name


def test_a_version_survives_a_move_but_not_a_change_of_command(tmp_path):
    def version(folder, flag="", env=None):
        write(folder, {"mine.py": "pass"})
        entry = {"command": f"{sys.executable} {folder}/mine.py {flag}", "env": env}
        return roster(folder, {"mine": entry}).version("mine")

    here = version(tmp_path / "a")
    assert here == version(tmp_path / "b")
    assert (
        len({here, version(tmp_path / "a", "--deep"), version(tmp_path / "a", env={"A": 1})}) == 3
    )


@pytest.mark.parametrize("own_folder", [True, False])
def test_a_build_runs_once_for_each_state_of_the_sources(tmp_path, own_folder):
    write(tmp_path, {"bot.sh": "#!/bin/sh\n"})
    entry = {"command": "./made", "build": "cp bot.sh made && date +%N >> made"}
    bots = {"mine": entry | ({"dir": "."} if own_folder else {})}
    builds = []

    def prepare():
        each = roster(tmp_path, bots)
        each.prepare(builds.append)
        return each.version("mine"), len(builds)

    unbuilt = roster(tmp_path, bots).version("mine")
    assert prepare() == prepare() == (unbuilt, 1)
    (tmp_path / "made").unlink()
    assert prepare() == (unbuilt, 2)
    write(tmp_path, {"bot.sh": "#!/bin/sh\n# edited\n"})
    version, count = prepare()
    assert version != unbuilt and count == 3 and "edited" in (tmp_path / "made").read_text()


def test_undoing_a_change_of_the_build_builds_again(tmp_path):
    for word in ("one", "two", "one"):
        bots = {"mine": {"command": "sh made", "build": f"echo {word} > made", "dir": "."}}
        roster(tmp_path, bots).prepare(print)
        assert (tmp_path / "made").read_text() == f"{word}\n"


def test_bots_may_share_a_build_but_not_overwrite_each_others(tmp_path):
    write(tmp_path, {"s/source": ""})
    bots = {
        name: {"command": f"sh made {name}", "build": "echo > made", "dir": "s"} for name in "ab"
    }
    bots["plain"] = {"command": "sh source", "dir": "s"}
    before, builds = roster(tmp_path, bots).version("plain"), []
    for _ in range(2):
        roster(tmp_path, bots).prepare(builds.append)
    assert builds == ["Building a"] and roster(tmp_path, bots).version("plain") == before
    bots["b"]["build"] = "echo other > made"
    with pytest.raises(UsageError, match="bot a: another bot's build overwrites its made"):
        roster(tmp_path, bots).prepare(print)


def test_a_source_that_changes_during_a_build_is_built_and_stays_a_source(tmp_path):
    write(tmp_path, {"source": "first\n"})
    build = "cp source made; [ -e saved.log ] || { touch saved.log; echo second > source; }"
    bots = {"mine": {"command": "sh made", "build": build, "dir": "."}}
    for text in ("second\n", "third\n"):
        roster(tmp_path, bots).prepare(print)
        assert (tmp_path / "made").read_text() == text
        write(tmp_path, {"source": "third\n"})


def test_an_edit_during_a_run_stops_it_before_versions_are_mixed(tmp_path):
    bot = shutil.copy(ROOT / "tests/misbehaving/plain.py", tmp_path)
    config = write_config(tmp_path, {"a": "plain.py"}, [DUO[0] | {"matches_per_bot": 10**6}])
    run = start_harness("tournament", config)
    wait_until(lambda: exported(config))
    with open(bot, "a") as file:
        file.write("a syntax error")
    assert "plain.py changed" in run.communicate(timeout=60)[1] and run.returncode == 1
    assert not any(match["faults"] for match in exported(config))


def test_a_failed_build_stops_the_run_and_shows_its_output(tmp_path):
    bots = {
        "broken": {"command": "./a", "build": "echo 'a.c:1: error' >&2; exit 1"},
        "idle": {"command": "./b", "build": "true"},
    }
    error = harness("tournament", write_config(tmp_path, bots, DUO), status=2).stderr
    assert "bot broken" in error and "\na.c:1: error" in error
    del bots["broken"]
    assert (
        "no file ./b" in harness("tournament", write_config(tmp_path, bots, DUO), status=2).stderr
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
    write_config(tmp_path / "my configs", bots, DUO, database="../out put/r.db")
    harness("tournament", "my configs/league.yaml", "--fail-on-fault", cwd=tmp_path)
    assert (tmp_path / "out put/r.db").exists()


@pytest.mark.parametrize("command", ["engine --fast", "nice engine --fast 2>/dev/null"])
def test_a_namesake_on_the_path_is_pointed_out(tmp_path, command):
    write(tmp_path, dict.fromkeys(["own/engine", "installed/engine"], "#!/bin/sh\n"))
    config = write_config(tmp_path, {"mine": {"command": command, "dir": "own"}}, DUO)
    env = {"PATH": f"{tmp_path}/installed:{os.environ['PATH']}"}
    assert "two programs called engine" in harness("tournament", config, env=env).stderr
