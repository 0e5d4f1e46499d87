"""Makes a house bot from its name, importing only the game that is being played."""

from functools import partial
from importlib import import_module

from harness.house import ANY_GAME, HOUSE_BOTS
from harness.sdk import Bot
from harness.sdk.loop import MakeBot


def makers(name: str, effort: int | None = None) -> tuple[MakeBot | None, dict[str, MakeBot]]:
    """The arguments for `run` or `Responder`."""
    by_game: dict[str, MakeBot] = {
        game: partial(_make, path, effort) for game, path in HOUSE_BOTS[name].classes.items()
    }
    return by_game.pop(ANY_GAME, None), by_game


def _make(path: str, effort: int | None) -> Bot:
    module, name = path.split(":")
    kind = getattr(import_module(f".{module}", __package__), name)
    bot: Bot = kind() if effort is None else kind(effort)
    return bot
