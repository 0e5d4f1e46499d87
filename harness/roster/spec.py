"""A bot as the user described it."""

from typing import Literal

from msgspec import Struct


class BotSpec(Struct, frozen=True):
    name: str
    command: tuple[str, ...]  # For a house bot, its name and flags; for GTP, the engine's.
    folder: str  # Where its commands run. Absolute, with links resolved.
    kind: Literal["program", "builtin", "gtp"] = "program"
    owns_folder: bool = False
    # From a bot.yaml, which a stranger may have written: it has no say outside its folder.
    self_described: bool = False
    build: tuple[str, ...] = ()
    env: dict[str, str] = {}
    games: tuple[str, ...] = ()  # Empty for every game.
    files: tuple[str, ...] = ()
    version: str | None = None

    def plays(self, game: str) -> bool:
        return not self.games or game in self.games
