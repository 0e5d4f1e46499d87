"""A house bot's revision is its version, so its play must not change without it."""

import json

import pytest

from harness.bots.launch import makers
from harness.house import ANY_GAME, HOUSE_BOTS
from harness.seeds import derive
from tests.support.matches import house, play

# When one of these fails, raise the bot's revision in harness/house.py, and put its new play here.
PLAY_BY_REVISION = {
    ("random", 1): "364cc771f446",
    ("greedy", 1): "552fac9a8a77",
    ("expander", 1): "2071f26ddd31",
    ("blocker", 1): "27dbb9b8c68e",
    ("cautious", 1): "748ccf59a543",
    ("bold", 1): "22147063fb5d",
    ("collector", 1): "bc6d2787fe5e",
    ("strong", 1): "c86bf5fd590f",
}


def digest_of_play(name):
    bot = HOUSE_BOTS[name]
    games = ["blokus", "modern_art"] if ANY_GAME in bot.classes else bot.classes
    effort = 2 if bot.efforts else None
    records = [play(game, [house(name, effort) for _ in range(3)]) for game in games]
    return derive(json.dumps([record.play.actions for record in records]))[:12]


@pytest.mark.parametrize("name", HOUSE_BOTS)
def test_the_play_is_that_of_its_revision(name):
    assert digest_of_play(name) == PLAY_BY_REVISION[name, HOUSE_BOTS[name].revision]


@pytest.mark.parametrize("name", [name for name, bot in HOUSE_BOTS.items() if bot.params])
def test_the_listed_parameters_are_those_that_it_plays_with(name):
    for game, make in makers(name)[1].items():
        listed = {key: p.value for key, p in HOUSE_BOTS[name].params.items() if p.game == game}
        assert make().params == listed
