"""Which files make up a version."""

import os
import shutil
import sys
import time

import pytest

from harness import run_tournament
from harness.config.load import load_config
from harness.roster import snapshot
from harness.roster.snapshot import Roster
from tests.support.bots import DUO, league, notes, noting, write
from tests.support.cli import ROOT, exported, harness, needs, write_config


def roster(folder, bots):
    config = load_config(write_config(folder, bots, [DUO]))
    return Roster(list(config.bots.values()), config.private_files)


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
                *("core/strategy.py", "lib/core/a.py", "lib/target/aim.py", "lib/tests/data.txt"),
                *("readme_parser.py", "catalog.json", "caf\udce9.bin"),
            ],
            [
                *("rival.py", "inner/bot.py", "league.db", "league.db-wal", "debug.log"),
                *("logs/1.txt", "game_log.txt", "__pycache__/a.pyc", ".git/HEAD", "build/x", "a.o"),
                *("README.md", "LICENSE", "docs/a.md", "tests/test_a.py", "core.123", "Log_2.TXT"),
                *("env/pyvenv.cfg", "env/lib/a.py", "node_modules/a/b.js", "tmp/scratch.bin"),
            ],
        ),
        ("python3 mine.py --weights=data/weights.bin", ["mine.py", "data/weights.bin"], ["new.py"]),
        ({"command": "mine.py", "files": ["data", "*.txt"]}, ["data/more", "b.txt"], ["mine.py"]),
        (
            {
                "command": "mine.py",
                "dir": ".",
                "ignore": ["notes/", "*.ipynb", "!README.md", "!docs/"],
            },
            ["README.md", "docs/a.md"],
            ["notes/a.txt", "data/a.ipynb", "docs/__pycache__/a.pyc", "docs/run.log"],
        ),
        (
            {"command": "sh dist/run", "dir": ".", "build": None},
            ["dist/run", "dist/lib"],
            ["build/x"],
        ),
        ("cd inner && python3 bot.py", ["inner/bot.py"], ["mine.py"]),
        ({"command": "./made", "build": "true"}, ["mine.py"], ["rival.py", "a.txt"]),
        ({"command": "mine.py", "version": "1.10"}, [], ["mine.py"]),
    ],
)
def test_what_makes_a_new_version(tmp_path, entry, counted, ignored):
    write(
        tmp_path,
        dict.fromkeys(["mine.py", "rival.py", "data/weights.bin", "a.txt", "dist/run"], ""),
    )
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


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs("bwrap"))])
@pytest.mark.slow
def test_a_package_called_core_is_part_of_the_bot(tmp_path, sandbox):
    write(tmp_path, {"mine/bot.py": noting("NAME", "from core.strategy import NAME")})
    config = league(
        tmp_path, {"command": "bot.py", "dir": "mine", "build": "true"}, sandbox=sandbox
    )
    for name in ("first", "second"):
        write(tmp_path, {"mine/core/strategy.py": f"NAME = {name!r}"})
        harness("tournament", config, "--fail-on-fault")
    assert list(notes(config).values()) == [{"first"}, {"second"}]


def test_a_readme_or_a_test_resets_no_rating(tmp_path):
    write(tmp_path, {"mine/bot.py": noting(1), "mine/bot.yaml": "command: bot.py", "mine/a.md": ""})
    harness("tournament", config := league(tmp_path, "mine"))
    write(tmp_path, {"mine/README.md": "Mine.", "mine/tests/test_bot.py": "pass"})
    assert "Nothing left to play" in harness("tournament", config).stderr
    write(tmp_path, {"mine/a.md": "edited"})
    config = league(tmp_path, {"command": "mine", "ignore": "*.md"})
    assert "Nothing left to play" in harness("tournament", config).stderr


def test_a_released_version_keeps_its_label_until_a_file_that_counts_changes(tmp_path):
    folder = shutil.copytree(ROOT / "tests/data/release-a37148a/league", tmp_path / "league")
    config = folder / "finished.yaml"
    # The release counted the README, and did not count a package called core.
    write(folder, {"folder/README.md": "Edited.", "folder/core/a.py": "1"})
    assert "Nothing left to play" in harness("tournament", config).stderr
    write(folder, {"folder/core/a.py": "2"})
    assert "as core/a.py changed" in harness("tournament", config, "--dry-run").stdout
    shutil.rmtree(folder / "folder/core")
    assert "as core/a.py changed" in harness("tournament", config, "--dry-run").stdout


def test_what_a_release_built_in_place_is_no_source(tmp_path):
    write(
        tmp_path,
        {"mine/source": noting(1), "mine/bot.yaml": "{build: cp source a.py, command: a.py}"},
    )
    harness("tournament", config := league(tmp_path, "mine"))
    stamp = '{"key": {"sources": "", "outputs": {"a.py": ""}}}'
    write(tmp_path, {"mine/a.py": "stale", "mine/.harness-builds.json": stamp})
    harness("tournament", league(tmp_path, "mine", 4), "--fail-on-fault")
    assert len(notes(config)) == 1
    assert len(exported(config)) == 4


def test_unchanged_files_are_not_read_again(tmp_path, monkeypatch):
    write(tmp_path, {"mine/bot.py": noting(1), "mine/weights": "1"})
    config = league(tmp_path, {"command": "bot.py", "dir": "mine"})
    time.sleep(0.05)  # A file that was changed a moment ago is not trusted to stay the same.
    run_tournament(config)
    with monkeypatch.context() as patch:
        patch.setattr(snapshot, "hashlib", None)
        assert (
            len(run_tournament(league(tmp_path, {"command": "bot.py", "dir": "mine"}, 4)).matches())
            == 4
        )
    before = (tmp_path / "mine/weights").stat()
    write(tmp_path, {"mine/weights": "2"})
    os.utime(tmp_path / "mine/weights", ns=(before.st_atime_ns, before.st_mtime_ns))
    run_tournament(config)
    assert len(notes(config)) == 2
