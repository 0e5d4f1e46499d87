"""What a bot.yaml, or a bot's entry in a config, says about a bot."""

from typing import Literal

from msgspec import Struct

from harness.house import HOUSE_BOTS
from harness.match.records import Conditions, Params, TimeOdds

MANIFEST_NAME = "bot.yaml"


class Param(Struct, frozen=True, omit_defaults=True):
    """A number that a bot is sent. With a range, it can be tuned."""

    value: int | float
    min: int | float | None = None
    max: int | float | None = None
    game: str | None = None  # The only game that it is tuned for.

    @property
    def is_whole(self) -> bool:
        """Whether the parameter is tuned in whole numbers, as it is if `min` is an integer."""
        return isinstance(self.min, int)


class Variants(Struct, frozen=True, omit_defaults=True):
    """The table sizes and option values that a bot plays in one game. Empty means all."""

    players: tuple[int, ...] = ()
    options: dict[str, tuple[int | str, ...]] = {}

    def allow(self, conditions: Conditions) -> bool:
        """Whether the bot plays with this number of seats and these options."""
        if self.players and conditions.players not in self.players:
            return False
        return all(conditions.options.get(key) in self.options[key] for key in self.options)

    def __str__(self) -> str:
        limits = {"players": self.players, **self.options}
        return ", ".join(
            f"{name} {' or '.join(map(str, values))}" for name, values in limits.items() if values
        )


class Manifest(Struct, frozen=True, omit_defaults=True):
    """How a bot is built and started. It is stored, so a new field needs a default."""

    command: tuple[str, ...]  # For a house bot, its name and flags; for GTP, the engine's.
    kind: Literal["program", "builtin", "gtp"] = "program"
    build: tuple[str, ...] = ()
    env: dict[str, str] = {}
    games: dict[str, Variants] = {}  # Empty for every game.
    files: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    state: str = ""  # The folder that the bot keeps between matches and runs.
    version: str | None = None  # A label that the user gave it.
    params: dict[str, Param] = {}
    time: TimeOdds = {}

    def plays_game(self, game: str) -> bool:
        """Whether the bot plays this game in any variant."""
        return not self.games or game in self.games

    def plays(self, conditions: Conditions) -> bool:
        """Whether the bot plays this game with this number of seats and these options."""
        variants = self.games.get(conditions.game, Variants())
        return self.plays_game(conditions.game) and variants.allow(conditions)

    @property
    def values(self) -> Params:
        """The parameter values that the bot is sent. A house bot is not sent its defaults."""
        defaults = HOUSE_BOTS[self.command[0]].defaults if self.kind == "builtin" else {}
        return {name: p.value for name, p in self.params.items() if p.value != defaults.get(name)}
