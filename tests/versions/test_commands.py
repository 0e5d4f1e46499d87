"""The ways to name a bot, and what is said of one that cannot start."""

import os
import sys

import pytest

from harness.config.bots import parse_bot
from harness.errors import UsageError
from harness.reporter import Reporter
from harness.versions.commands import launch_argv
from harness.versions.files import Claims
from harness.versions.snapshot import Roster
from harness.versions.startable import check_startable
from harness.versions.workspace import install
from tests.support.bots import league, notes, noting, write
from tests.support.cli import harness


def startable(text, folder):
    bot = parse_bot(text, folder).read()
    check_startable(bot.manifest, str(bot.path), built=True, is_confined=False)
    return bot.manifest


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
    assert (bot.name, launch_argv(startable(text, tmp_path))[-len(argv) :]) == (name, argv)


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
        ("plain.txt --fast", "chmod"),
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
        startable(text, tmp_path)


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
    roster = Roster({"bot": parse_bot(text, tmp_path).read().snapshot(Claims())})
    with install(roster, Reporter()) as programs:
        assert len(programs) == 1


@pytest.mark.parametrize("command", ["engine --fast", "nice engine --fast 2>/dev/null"])
def test_a_bots_own_program_plays_before_one_on_the_path(tmp_path, command):
    for place in ("own", "installed"):
        write(tmp_path, {f"{place}/engine": f"#!/usr/bin/env python3\n{noting(repr(place))}"})
    config = league(tmp_path, {"command": command, "dir": "own"})
    harness("tournament", config, env={"PATH": f"{tmp_path}/installed:{os.environ['PATH']}"})
    assert list(notes(config).values()) == [{"own"}]
