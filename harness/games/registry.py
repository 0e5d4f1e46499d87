"""Finds games by name: the folders beside this file, and other packages' entry points."""

import os
from functools import cache
from importlib import import_module
from typing import cast

from harness.errors import HarnessError, UsageError, suggest
from harness.games.contract import Game
from harness.games.failures import describe_failure
from harness.text import name_key

ENTRY_POINT_GROUP = "harness.games"


@cache
def _bundled() -> list[str]:
    here = os.path.dirname(__file__)
    return sorted(name for name in os.listdir(here) if os.path.isfile(f"{here}/{name}/game.py"))


def game_names() -> list[str]:
    """List the games' names: the bundled ones, and then those of other packages."""
    # Importing this costs more than a house bot's whole start, so bundled games do without.
    from importlib.metadata import entry_points

    return _bundled() + sorted(entry_points(group=ENTRY_POINT_GROUP).names - set(_bundled()))


@cache
def find_game(name: str) -> Game:
    """Return the game of that name, in any letter case.

    Raises UsageError if there is none, and HarnessError if another package's game fails to load.
    """
    key = name_key(name)
    if key in _bundled():
        return cast(Game, import_module(f"harness.games.{key}.game").GAME)

    from importlib.metadata import entry_points

    for entry_point in entry_points(group=ENTRY_POINT_GROUP, name=key):
        try:
            return cast(Game, entry_point.load())
        except Exception as error:
            message = f"the game {key} cannot be loaded.\n{describe_failure(error)}"
            raise HarnessError(message) from None
    raise UsageError(f"there is no game {name}; {suggest(key, game_names())}")
