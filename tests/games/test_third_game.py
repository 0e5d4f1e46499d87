"""A game in another package needs only its entry point."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.cli import harness, write_config
from tests.support.conformance import CHECKS, every_setting

PACKAGE = str(Path(__file__).with_name("third_game"))


@pytest.mark.parametrize("check", CHECKS)
def test_it_passes_the_shared_suite(check, monkeypatch):
    monkeypatch.syspath_prepend(PACKAGE)
    settings = list(every_setting("lowest_unique"))
    assert len(settings) == 18
    for setting in settings:
        check(*setting.values, seed=1)


def test_the_commands_take_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", PACKAGE)
    bots = dict.fromkeys("abc", "builtin:random")
    divisions = [{"game": "Lowest Unique", "players": n, "matches_per_bot": 6} for n in (3, 7)]
    config = write_config(tmp_path, bots, divisions)
    assert "lowest_unique-7p" in harness("tournament", config).stdout
    assert "rounds" in harness("games").stdout
    assert '"picks"' in harness("replay", config, 1).stdout
    assert json.loads(harness("stats", config, "--format", "json").stdout)["divisions"][0]["time"]
    assert "lowest_unique.view" in harness("schema", "message").stdout
    played = harness("play", "lowest_unique", "builtin:random", input="1\n" * 5)
    assert "human" in played.stdout


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("self.picks[seat] = int(action)", "1 / 0", "ZeroDivisionError"),
        ("return Rounds(", "open('rules.txt'); return Rounds(", "FileNotFoundError"),
        ("return {}", "return {'what': object()}", "TypeError"),
        ("import copy", "import missing", "ModuleNotFoundError"),
    ],
)
def test_a_games_exception_is_reported_once_as_the_games(tmp_path, old, new, cause):
    source = shutil.copytree(PACKAGE, tmp_path / "game") / "lowest_unique.py"
    source.write_text(source.read_text().replace(old, new))
    config = write_config(tmp_path, {"a": "builtin:random"}, [{"game": "lowest_unique"}])
    said = harness("tournament", config, env={"PYTHONPATH": str(source.parent)}, status=1).stderr
    assert said.count(cause) == 1
    assert "the game lowest_unique" in said
