"""Makes a house bot from its name, importing only the game that is being played."""

from functools import partial
from importlib import import_module

from harness.house import ANY_GAME, HOUSE_BOTS
from harness.sdk import Bot
from harness.sdk.loop import MakeBot


def makers(name: str, effort: int | None = None) -> tuple[MakeBot | None, dict[str, MakeBot]]:
    """Return the arguments that make `run` or `Responder` play a house bot.

    They are the maker for any game, or None, and the makers by game. An `effort` of None is the
    bot's default. Raises KeyError if there is no such house bot.
    """
    by_game: dict[str, MakeBot] = {
        game: partial(_make, path, effort) for game, path in HOUSE_BOTS[name].classes.items()
    }
    return by_game.pop(ANY_GAME, None), by_game


def _make(path: str, effort: int | None) -> Bot:
    module, name = path.split(":")
    bot_class = getattr(import_module(f".{module}", __package__), name)
    bot: Bot = bot_class() if effort is None else bot_class(effort)
    return bot
