"""`harness new-bot`, and each kit as its user meets it."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from itertools import product, starmap

import pytest

from harness.authoring.kits import kit_files
from harness.cli.new_bot import LANGUAGES
from harness.config.bots import parse_bot
from harness.versions.commands import launch_argv
from tests.support.cli import ROOT, harness, match_result, needs
from tests.support.kits import kits

KITS = kits(*LANGUAGES)
LIMITS = ["--memory", "512MB", "--move-time", "30s", "--startup-time", "60s"]
AWKWARD = {
    "text": 'é € 😀 "quoted" \\ / \b\f\n\r\t \x01 ] } ,',
    "values": [0, -12, 2**31 - 1, 1.5e-7, True, False, None, [], {}, [[{"": ""}]]],
}


def new_bot(parent, language, *flags):
    folder = parent / "my bots" / "it's new"
    harness("new-bot", folder, "--language", language, *flags)
    return folder


@pytest.mark.parametrize("language", KITS)
@pytest.mark.slow
def test_a_kit_builds_cleanly_passes_every_check_and_reads_any_json(tmp_path, language):
    folder = new_bot(tmp_path, language)
    manifest, log, built = folder / "bot.yaml", tmp_path / "build.log", tmp_path / "built"
    # The harness builds a copy. Keep that, so as not to build again.
    watched = rf"build: exec >{log} 2>&1; \1 && cp -R . {built}"
    manifest.write_text(re.sub("build: (.*)", watched, manifest.read_text()))

    *checks, _, verdict = harness("check-bot", folder, *LIMITS).stdout.splitlines()

    assert [line for line in checks if not line.startswith("ok")] == []
    assert {"ok    blokus: deterministic", "ok    modern_art: deterministic"} < set(checks)
    assert "ok    reuse" in checks
    assert verdict.startswith("it's new passed")
    bot = parse_bot(".", folder).read().manifest
    if bot.build:
        assert "warning" not in log.read_text().lower()
        folder = built

    # A kit sends an id back as it came, which takes any value through its reader and writer.
    message = {"type": "echo", "id": AWKWARD}
    lines = [json.dumps(message), json.dumps(message, ensure_ascii=False).replace("/", "\\/")]
    replies = subprocess.check_output(launch_argv(bot), cwd=folder, input="\n".join(lines).encode())
    assert list(map(json.loads, replies.splitlines())) == [{"id": AWKWARD}] * 2


@needs("bwrap")
@pytest.mark.parametrize("language", KITS)
@pytest.mark.slow
def test_a_kit_builds_and_plays_in_the_sandbox(tmp_path, language):
    folder = new_bot(tmp_path, language)
    written = set(folder.rglob("*"))
    for game, rivals in (("blokus", 1), ("modern_art", 2)):
        bots = [folder, *["builtin:random"] * rivals]
        result = match_result(game, *bots, "--sandbox", "--seed", 1, *LIMITS)
        assert result["faults"] == []
        assert result["ranks"][0] == 1
    assert set(folder.rglob("*")) == written


@pytest.mark.parametrize("language", KITS)
@pytest.mark.slow
def test_a_searching_kit_builds_cleanly_wins_and_watches_its_clock(tmp_path, language):
    folder = new_bot(tmp_path, language, "--search")
    manifest, log = folder / "bot.yaml", tmp_path / "build.log"
    manifest.write_text(manifest.read_text().replace("build: ", f"build: exec >{log} 2>&1; "))
    plays_both = language in ("python", "cpp", "rust")
    quick = f"{folder}@nodes=40" + ",playouts=2" * plays_both

    *checks, _, _ = harness("check-bot", quick, *LIMITS).stdout.splitlines()

    assert [line for line in checks if not line.startswith("ok")] == []
    assert ("ok    modern_art: deterministic" in checks) == plays_both
    assert not log.exists() or "warning" not in log.read_text().lower()

    duo = ["builtin:expander", "--option", "variant=duo", "--seed", 1]
    result = match_result("blokus", f"{folder}@nodes=1500", *duo, *LIMITS)
    assert result["ranks"] == [1, 2]
    # Only the clock can end these searches. The bank leaves room for a busy machine.
    endless = f"{folder}@nodes=1000000000" + ",playouts=1000000000" * plays_both
    hurry = ["--move-time", "5ms", "--bank", "60s", "--startup-time", "60s"]
    assert match_result("blokus", endless, *duo, *hurry)["faults"] == []
    if plays_both:
        result = match_result("modern_art", endless, *["builtin:random"] * 2, "--seed", 1, *hurry)
        assert result["faults"] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_searching_kit_is_offered_the_games_that_it_plays(tmp_path, language):
    printed = harness("new-bot", tmp_path, "--language", language, "--search").stdout
    assert ("match modern_art" in printed) == (language in ("python", "cpp", "rust"))
    assert "match blokus" in printed


def test_a_language_model_has_no_searching_kit(tmp_path):
    harness("new-bot", tmp_path / "new", "--language", "llm", "--search", status=2)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["a $bot's name", "-dash"])
def test_the_printed_commands_can_be_pasted(tmp_path, name):
    printed = harness("new-bot", "--", name, cwd=tmp_path).stdout.splitlines()
    check, blokus, _ = (shlex.split(line)[1:] for line in printed[1:])
    assert check == ["check-bot", blokus[2]]
    assert match_result(*blokus[1:], *LIMITS, cwd=tmp_path)["bots"] == [name, "greedy"]


@pytest.mark.parametrize("name", ["bot.py", ".hidden"])
def test_a_folder_with_anything_in_it_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert "is not empty" in harness("new-bot", tmp_path, status=2).stderr
    assert "is a file" in harness("new-bot", tmp_path / name, status=2).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


@pytest.mark.parametrize(
    ("language", "tool", "source"),
    [
        ("javascript", "Node.js", "bot.js"),
        ("cpp", "a C++ compiler", "bot.cpp"),
        ("rust", "Rust", "src/main.rs"),
        ("java", "a Java development kit", "Bot.java"),
    ],
)
def test_a_missing_toolchain_is_named(tmp_path, language, tool, source):
    result = harness("new-bot", ".", "--language", language, cwd=tmp_path, env={"PATH": "/none"})
    assert f"install {tool}" in result.stderr
    assert f"is in {source}." in result.stdout
    assert (tmp_path / source).is_file()


def test_the_package_carries_every_file_of_every_kit(tmp_path):
    """`build_py` gathers what goes into a wheel, and needs no download."""
    pytest.importorskip("setuptools")
    for name in ("harness", "bots", "examples"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    build = [sys.executable, "-c", "import setuptools; setuptools.setup()", "build_py", "-d", "out"]
    subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    package = tmp_path / "out" / "harness"
    packed = {
        path.relative_to(package) for path in package.glob("bots/kits/**/*") if path.is_file()
    }
    every_kit = [kit_files("llm"), *starmap(kit_files, product(LANGUAGES, (False, True)))]
    assert packed == {path.relative_to(ROOT) for kit in every_kit for path in kit.values()}
