"""A game in another package needs only its entry point."""

import json
import re
import shutil

import pytest

from harness.games import Option
from harness.games.presenter import Presenter
from tests.support.cli import ROOT, harness, harness_process, write_config
from tests.support.conformance import CHECKS, every_setting


@pytest.mark.parametrize("check", CHECKS)
def test_it_passes_the_shared_suite(check, with_third_game):
    settings = list(every_setting("lowest_unique"))
    assert len(settings) == 18
    for setting in settings:
        check(*setting.values, seed=1)


def edited(third_game, folder, old, new):
    """Copy the installed package with one change, and give the folder to import it from."""
    source = shutil.copytree(third_game, folder / "game") / "lowest_unique" / "__init__.py"
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))
    return str(folder / "game")


def test_it_puts_itself_into_words(tmp_path, with_third_game):
    bots = ["builtin:random"] * 2
    harness("match", "lowest_unique", *bots, "--save", tmp_path / "match.json")
    whole, own = (
        harness("replay", tmp_path / "match.json", *f).stdout for f in ([], ["--seat", 0])
    )
    for text in (whole, own):
        assert len(re.findall(r"random#0 picked \d, random#1 picked \d", text)) == 5
        assert "Rounds left: 0" in text
        assert "random#0 picks" in text
    assert "passed" in harness("check-bot", bots[0], "--game", "lowest_unique").stdout
    harness("replay", tmp_path / "match.json", "--verify")
    assert "random#1 picks" in whole
    assert "random#1 picks" not in own


def test_an_option_may_list_numbers():
    assert Option((11, 21), "stones").describe() == "11 or 21"


def test_every_member_of_a_presenter_that_the_page_promises_exists():
    section = (ROOT / "docs/adding-a-game.md").read_text().split("## The presenter")[1]
    rows = re.findall(r"^\| (`.*?) \|", section.split("\n## ")[0], re.MULTILINE)
    names = {name for row in rows for name in re.findall(r"`(\w+)", row)}
    assert {"event", "position", "follow"} < names <= set(dir(Presenter({}, [])))


def test_the_commands_take_it_with_no_presenter(tmp_path, third_game, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", edited(third_game, tmp_path, "def presenter", "def unused"))
    bots = dict.fromkeys("abc", "builtin:random")
    divisions = [{"game": "Lowest Unique", "players": n, "matches_per_bot": 6} for n in (3, 7)]
    config = write_config(tmp_path, bots, divisions)
    assert "lowest_unique-7p" in harness_process("tournament", config, "--jobs", 1).stdout
    assert "rounds" in harness_process("games").stdout
    assert '"picks"' in harness_process("replay", config, 1).stdout
    assert json.loads(harness_process("stats", config, "--format", "json").stdout)["divisions"][0][
        "time"
    ]
    assert "lowest_unique.view" in harness_process("schema", "message").stdout
    played = harness_process("play", "lowest_unique", "builtin:random", input="1\n" * 5)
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
def test_a_games_exception_is_reported_once_as_the_games(tmp_path, third_game, old, new, cause):
    package = edited(third_game, tmp_path, old, new)
    config = write_config(tmp_path, {"a": "builtin:random"}, [{"game": "lowest_unique"}])
    said = harness_process(
        "tournament", config, "--jobs", 1, env={"PYTHONPATH": package}, status=1
    ).stderr
    assert said.count(cause) == 1
    assert "the game lowest_unique" in said
