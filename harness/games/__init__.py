"""The rules of the games. The names exported here are public, for adding a game."""

from harness.games.contract import Action, Event, Game, IllegalAction, Option, Options, State
from harness.games.registry import find_game, game_names
from harness.seeds import Stream

__all__ = [
    "Action",
    "Event",
    "Game",
    "IllegalAction",
    "Option",
    "Options",
    "State",
    "Stream",
    "find_game",
    "game_names",
]
