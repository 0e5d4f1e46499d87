"""Runs the very commands and code of the authors' guides and of docs/sdk.md."""

import json
import re
from importlib import import_module
from textwrap import indent

import pytest

from harness import sdk
from harness.games import Stream, find_game
from harness.sdk.blokus import BlokusBot
from harness.sdk.modern_art import ModernArtBot
from tests.support.cli import ROOT, leaderboards, match_result
from tests.support.guides import blocks, follow

SDK_PAGE = (ROOT / "docs" / "sdk.md").read_text()


@pytest.mark.slow
def test_the_tutorial_goes_as_it_says(tmp_path):
    def replace_the_class(code):
        source = tmp_path / "mybot" / "bot.py"
        before, _, rest = source.read_text().partition("class Blokus(")
        source.write_text(f"{before}{code}\n\n{rest[rest.index('class ModernArt(') :]}")

    def write_the_config(text):
        # The guide's config has no seed, so that nobody copies a guessable one.
        (tmp_path / "league.yaml").write_text(f"seed: 1\n{text}")

    follow("tutorial.md", tmp_path, python=replace_the_class, yaml=write_the_config)
    assert json.loads((tmp_path / "lost.json").read_text())["result"]["ranks"] == [2, 1]
    (board,) = leaderboards(tmp_path / "league.yaml")
    assert board["standings"][0]["bot"] == "mybot"


@pytest.mark.slow
def test_the_guide_to_improving_a_bot_goes_as_it_says(tmp_path):
    def replace_the_line(code):
        source = tmp_path / "mybot" / "bot.py"
        old = "worth = .*" if code.startswith("worth") else r"return self.random.choice\(\[a .*"
        line = re.search(f"( +){old}\n", source.read_text())
        source.write_text(source.read_text().replace(line[0], indent(code, line[1])))

    def find_in_the_manifest(text):
        assert text.splitlines()[-1] in (tmp_path / "mybot" / "bot.yaml").read_text()

    follow("improving.md", tmp_path, python=replace_the_line, yaml=find_in_the_manifest)
    assert "value: 0.5," not in (tmp_path / "mybot" / "bot.yaml").read_text()


@pytest.mark.parametrize(
    "code", [code for _, code in blocks(SDK_PAGE)], ids=lambda c: re.search(r"class (\w+)", c)[1]
)
def test_an_sdk_example_plays(tmp_path, code):
    (tmp_path / "example.py").write_text(code)
    game = "modern_art" if "modern_art" in code else "blokus"
    bots = ["example.py", "builtin:random", "builtin:random"]
    assert match_result(game, *bots, "--seed", 1, "--bank", "60s", cwd=tmp_path)["faults"] == []


def listed(text, heading):
    """The names in the first column of the table with that heading."""
    rows = re.search(rf"^\| {heading} \| Meaning \|\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)[1]
    return {name for row in rows.splitlines() for name in re.findall(r"`(\w+)", row.split("|")[1])}


@pytest.mark.parametrize("name", ["harness.sdk", "harness.sdk.blokus", "harness.sdk.modern_art"])
def test_the_sdk_page_lists_what_each_module_exports(name):
    section = SDK_PAGE.partition(f"## `{name}`")[2]
    assert listed(section, "Name") == set(import_module(name).__all__)


def test_every_attribute_that_the_sdk_page_promises_exists():
    def new_state(name):
        game = find_game(name)
        return game.new_state(4, game.with_defaults({}), Stream(1))

    blokus, modern_art = new_state("blokus"), new_state("modern_art")
    bot = sdk.Bot()
    start = {"type": "start", "game": "", "options": {}, "players": 1, "seat": 0, "facts": {}}
    sdk.Responder(lambda: bot).respond(start | {"seed": 1})
    for heading, example in [
        ("Bot", bot),
        ("Decision", sdk.Decision({"turn": {}, "move_ms": 1, "bank_ms": 1})),
        ("Responder", sdk.Responder),
        ("State", blokus),
        ("State", modern_art),
        ("BlokusBot", BlokusBot),
        ("BlokusState", blokus),
        ("Board", blokus.board),
        ("Move", blokus.board.move("a1")),
        ("ModernArtBot", ModernArtBot),
        ("ModernArtState", modern_art),
    ]:
        assert listed(SDK_PAGE, f"`{heading}`") <= set(dir(example)), heading
