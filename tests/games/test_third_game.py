"""A game in another package needs only its entry point."""

import json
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
