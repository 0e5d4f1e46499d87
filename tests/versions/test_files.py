"""Which files make up a version."""

import os
import random
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from harness import UsageError, run_tournament
from harness.config.load import load_config
from harness.reporter import Reporter
from harness.runs.roster import freeze_config
from harness.versions import digests
from harness.versions.snapshot import Roster
from harness.versions.workspace import install
from tests.support.bots import DUO, league, notes, noting, played, write
from tests.support.cli import ROOT, harness, needs, plays_nothing, write_config


def frozen(folder, bots):
    return freeze_config(load_config(write_config(folder, bots, [DUO])), Reporter()).bots["mine"]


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
                *(
                    ".settings",
                    "cache/table",
                    "build/engine.so",
                    "readme_parser.py",
                    "catalog.json",
                    "caf\udce9.bin",
                ),
            ],
            [
                *("rival.py", "inner/bot.py", "league.db", "league.db-wal", "debug.log"),
                *(
                    "logs/1.txt",
                    "game_log.txt",
                    "__pycache__/a.pyc",
                    ".git/HEAD",
                    ".gitignore",
                    "a.o",
                ),
                *("README.md", "LICENSE", "docs/a.md", "tests/test_a.py", "core.123", "Log_2.TXT"),
                *(
                    "env/pyvenv.cfg",
                    "env/lib/a.py",
                    "node_modules/a/b.js",
                    ".env",
                    ".ssh/config",
                    "a/KEY.PEM",
                ),
            ],
        ),
        ("python3 mine.py --weights=data/weights.bin", ["mine.py", "data/weights.bin"], ["new.py"]),
        (
            {"command": "mine.py", "files": ["data", "*.txt"]},
            ["data/more", "b.txt", "mine.py"],
            ["new.py"],
        ),
        (
            {
                "command": "mine.py",
                "dir": ".",
                "ignore": ["notes/", "*.ipynb", "!README.md", "!docs/"],
            },
            ["README.md", "docs/a.md"],
            ["notes/a.txt", "data/a.ipynb", "docs/__pycache__/a.pyc", "docs/run.log"],
        ),
        ({"command": "sh dist/run", "dir": "."}, ["dist/run", "dist/lib", "build/x"], []),
        (
            {"command": "mine.py", "dir": ".", "build": "true"},
            ["a/build/x"],
            ["build/x", "A.class"],
        ),
        ({"command": "mine.py", "dir": ".", "state": "data"}, ["a.txt"], ["data/weights.bin"]),
        ("cd inner && python3 bot.py", ["inner/bot.py"], ["mine.py"]),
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
        before = frozen(tmp_path, bots).label
        write(tmp_path, {name: "changed"})
        assert (frozen(tmp_path, bots).label != before) == (name in counted), name


def test_a_version_survives_a_move_but_not_a_change_of_command(tmp_path):
    def version(folder, flag="", env=None):
        write(folder, {"mine.py": "pass"})
        entry = {"command": f"{sys.executable} {folder}/mine.py {flag}", "env": env}
        return frozen(folder, {"mine": entry}).label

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
    assert plays_nothing(config)


def test_a_file_that_becomes_ignored_makes_a_new_version_since_the_bot_loses_it(tmp_path):
    write(tmp_path, {"mine/bot.py": noting("os.path.exists('book')"), "mine/book": ""})
    for ignore in ("nothing", "book"):
        config = league(tmp_path, {"command": "bot.py", "dir": "mine", "ignore": ignore})
        harness("tournament", config)
    assert list(notes(config).values()) == [{"True"}, {"False"}]


def test_a_released_version_keeps_its_label_until_a_file_that_counts_changes(tmp_path):
    folder = shutil.copytree(ROOT / "tests/data/release-a37148a/league", tmp_path / "league")
    config = folder / "finished.yaml"
    write(folder, {"folder/README.md": "Edited."})  # The release counted this.
    assert plays_nothing(config)
    write(folder, {"folder/core/a.py": "2"})
    assert "as core/a.py changed" in harness("tournament", config, "--dry-run").stdout


def test_unchanged_files_are_not_read_again(tmp_path, monkeypatch):
    write(tmp_path, {"mine/bot.py": noting(1), "mine/weights": "1"})
    config = league(tmp_path, {"command": "bot.py", "dir": "mine"})
    time.sleep(0.05)  # A file that was changed a moment ago is not trusted to stay the same.
    run_tournament(config, jobs=1)
    with monkeypatch.context() as patch:
        patch.setattr(digests, "hashlib", None)
        assert (
            len(
                run_tournament(
                    league(tmp_path, {"command": "bot.py", "dir": "mine"}, 4), jobs=1
                ).matches()
            )
            == 4
        )
    before = (tmp_path / "mine/weights").stat()
    write(tmp_path, {"mine/weights": "2"})
    os.utime(tmp_path / "mine/weights", ns=(before.st_atime_ns, before.st_mtime_ns))
    run_tournament(config, jobs=1)
    assert len(notes(config)) == 2


@pytest.mark.parametrize(
    "command, files, own",
    [
        (
            "mine.py",
            {"mine.py": "import helper, harness", "helper.py": "open('book.json')\nimport pkg.a"},
            ["book.json", "helper.py", "mine.py", "pkg/a.py"],
        ),
        ("node a.js", {"a.js": "require('./helper')", "helper.js": ""}, ["a.js", "helper.js"]),
        ("a.js", {"a.js": "", "package.json": '{"type": "module"}'}, ["a.js", "package.json"]),
        ("sh run", {"run": "exec python3 helper.py"}, ["helper.py", "run"]),
        ("python3 -m pkg.a", {}, ["pkg/a.py"]),
        (
            "BOOK=book.json python3 helper.py 2>>out.txt",
            {"out.txt": ""},
            ["book.json", "helper.py"],
        ),
        (
            "sub/b.py",
            {"sub/b.py": "import c, sub; 'book.json'", "sub/c.py": "", "sub/d.py": ""},
            ["book.json", "sub/b.py", "sub/c.py"],
        ),
        ("java Bot", {"Bot.class": "\0Json.class", "Json.class": ""}, ["Bot.class", "Json.class"]),
        ("mine.py", {"mine.py": "import rival"}, ["mine.py", "rival.py"]),
    ],
)
def test_a_lone_program_has_the_neighbours_that_it_names(tmp_path, command, files, own):
    around = ["helper.py", "book.json", "pkg/a.py", "unrelated.py", "rival.py", "harness/a.py"]
    write(tmp_path, dict.fromkeys(around, "") | files)
    config = load_config(
        write_config(tmp_path, {"mine": command, "r": "rival.py"}, [DUO]), run_here=False
    )
    assert sorted(freeze_config(config, Reporter()).bots["mine"].files) == own


def test_editing_a_lone_programs_module_gives_a_new_version_and_says_so(tmp_path):
    write(tmp_path, {"mine.py": noting("helper.N", "import helper"), "helper.py": "N = 1"})
    said = harness("tournament", config := league(tmp_path, "mine.py")).stderr
    assert "of helper.py and mine.py" in said
    write(tmp_path, {"helper.py": "N = 2"})
    assert "as helper.py changed" in harness("tournament", config).stderr
    assert list(notes(config).values()) == [{"1"}, {"2"}]


def test_a_tagged_cache_counts_only_for_what_the_command_names(tmp_path):
    files = {"target/CACHEDIR.TAG": "", "target/release/bot": "#!/bin/sh", "target/release/x": ""}
    write(tmp_path / "m", files)
    bot = frozen(tmp_path, {"mine": {"dir": "m", "command": "target/release/bot"}})
    assert list(bot.files) == ["target/release/bot"]


def test_a_command_that_needs_its_folder_is_told_to_give_a_dir(tmp_path):
    write(tmp_path, {"Makefile": "bot:\n\ttouch bot", "unrelated.py": ""})
    with pytest.raises(UsageError, match="give the bot a `dir`"):
        frozen(tmp_path, {"mine": {"command": "./bot", "build": "make"}})


@pytest.mark.parametrize(
    "before, build, line",
    [
        ("open('../common/book')", None, "files: [., ../common]"),
        ("sys.path.append('../common'); import shared", None, "files: [., ../common]"),
        (
            "open(os.path.dirname(os.path.abspath(__file__)) + '/docs/a')",
            None,
            "files: [., docs/a]",
        ),
        ("open('model.key')", None, 'ignore: ["!model.key"]'),
        ("", "cat ../common/book", "files: [., ../common]"),
    ],
)
def test_a_bot_that_lacks_a_file_is_given_the_line_that_cures_it(tmp_path, before, build, line):
    write(
        tmp_path, dict.fromkeys(["common/book", "common/shared.py", "m/docs/a", "m/model.key"], "")
    )
    manifest = "command: bot.py\n" + ("build: sh make.sh\n" if build else "")
    write(
        tmp_path / "m", {"bot.py": noting(1, before), "bot.yaml": manifest, "make.sh": str(build)}
    )
    for command in (["match", "blokus", "m", "builtin:random"], ["check-bot", "m"]):
        result = harness(*command, cwd=tmp_path, status=None)
        assert line in " ".join((result.stdout + result.stderr).split())
    write(tmp_path / "m", {"bot.yaml": manifest + line})
    assert played(tmp_path, "m")[1] == "1"


NAMES = [
    *("a.py", "helper.py", "book.json", ".hidden", "README.md", "a.log", "b.pem", ".env", "x.o"),
    *("cache", "build", "docs", "tests", "logs", "data", "node_modules", "learned", "tmp", ".git"),
]


@pytest.mark.parametrize("seed", range(16))
def test_changing_any_file_that_a_bot_can_read_gives_a_new_version(tmp_path, seed):
    chance = random.Random(seed)
    for number in range(60):
        path = tmp_path.joinpath(
            chance.choice(["m", "m", "common", "."]), *chance.sample(NAMES, chance.randint(1, 3))
        )
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x") as file:
                file.write(f"{number} {chance.choice(NAMES)}")
    write(tmp_path, {"m/bot.py": " ".join(chance.sample(NAMES, 5)), "common/c": "c"})
    originals = [p for p in tmp_path.rglob("*") if p.is_file()]
    (tmp_path / "m/link").symlink_to(os.path.relpath(chance.choice(originals), tmp_path / "m"))
    choices = {
        "files": [".", "../common"],
        "state": "learned",
        "build": "true",
        "ignore": ["!docs/", "data"],
    }
    entry = {key: choices[key] for key in chance.sample(sorted(choices), chance.randint(0, 4))}
    with suppress(OSError):
        (tmp_path / "m/learned").unlink()
    bots = {"mine": chance.choice(["m/bot.py", *[entry | {"dir": "m", "command": "bot.py"}] * 3])}
    bot = frozen(tmp_path, bots)
    with install(Roster({"mine": bot}), Reporter()) as (program,):
        readable = [
            Path(folder.removeprefix(program.root), name)
            for folder, _, names in os.walk(program.root)  # Packages and the state are links.
            for name in names
            if not name.startswith(".env")
        ]
    assert tmp_path / "m/bot.py" in readable
    for path in readable:
        before = path.read_text()
        path.write_text(f"{before} changed")
        assert frozen(tmp_path, bots).label != bot.label, path
        path.write_text(before)
