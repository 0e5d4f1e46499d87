"""Turns what a caller typed into a match's conditions and limits, and into bots that can play."""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypedDict, TypeVar

from msgspec.structs import replace

from harness.api.results import StrPath
from harness.config import values
from harness.config.bots import KnownBots, parse_bot
from harness.config.load import load_config
from harness.errors import UsageError, suggest
from harness.execution.executor import Executor, Guest, Lineup, warn_if_guessable
from harness.execution.pool import Pool
from harness.games import Game, Options, find_game, game_names
from harness.limits import JOBS
from harness.match.players import InProcessPlayer
from harness.match.records import Clocks, Conditions
from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.roster.snapshot import Roster
from harness.roster.spec import BotSpec
from harness.sdk import Bot
from harness.storage.store import read_store
from harness.storage.versions import keep_labels
from harness.submissions.packages import with_packages
from harness.tournament.settings import Config

T = TypeVar("T")


AnyBot = StrPath | Callable[[], Bot] | Guest | BotSpec


class MatchOptions(TypedDict, total=False):
    """The keyword arguments that `play_match`, `compare` and `tune` share."""

    seed: int | str | None
    options: Mapping[str, int | str] | None
    move_time: str | None
    bank: str | None
    startup_time: str | None
    memory: str | None
    cores: int | None
    sandbox: bool
    config: StrPath | Config | None


class MatchSettings:
    """Settings that have been checked. What was left out is the config's, or else the default."""

    keys = MatchOptions.__optional_keys__

    def __init__(self, given: MatchOptions, clocks: Clocks | None = None) -> None:
        """Check the settings. `clocks` take the place of the config's and the default ones."""
        for key in given.keys() - self.keys:
            raise UsageError(f"there is no setting {key}; {suggest(key, sorted(self.keys))}")
        self._given, source = given, given.get("config")
        if source is not None and not isinstance(source, Config):
            source = load_config(Path(source), run_here=False)
        self.config = config = source
        clocks = clocks or (config.clocks if config else Clocks())
        limits = config.resources if config else ResourceLimits()
        self.seed_is_drawn = given.get("seed") is None
        self.seed = self._parsed("seed", values.parse_seed, secrets.token_hex(16))
        self.sandbox = bool(given.get("sandbox") or (config and config.sandbox))
        self.clocks = Clocks(
            self._parsed("move_time", values.parse_time, clocks.move_ms),
            self._parsed("bank", partial(values.parse_time, least_ms=0), clocks.bank_ms),
            self._parsed("startup_time", values.parse_time, clocks.startup_ms),
        )
        self.resources = ResourceLimits(
            self._parsed("memory", values.parse_memory, limits.memory),
            self._parsed("cores", partial(values.parse_whole, least=1, most=JOBS), limits.cores),
        )

    def conditions(self, game_name: str, players: int | None) -> Conditions:
        game = find_game(game_name)
        options = game.with_defaults(self._given_options(game))
        players = game.default_players(options) if players is None else players
        game.check_players(players, options)
        return Conditions(game.name, players, options, game.rules_version, self.clocks)

    def conditions_as(self, earlier: Conditions, game_name: str, players: int) -> Conditions:
        """Take an earlier match's conditions, which only the clocks given here may differ from."""
        game = find_game(game_name)
        if game.name != earlier.game:
            raise UsageError(f"that match is of {earlier.game}, not {game.name}")
        if players != earlier.players:
            raise UsageError(f"that match has {earlier.players} seats, not {players}")
        options = game.with_defaults(earlier.options)
        for key, value in self._given_options(game).items():
            if value != options[key]:
                raise UsageError(f"that match has {key}={options[key]}, not {value}")
        return replace(earlier, clocks=self.clocks)

    def only_game(self, bots: Sequence[AnyBot]) -> str:
        """Find the one game that all these bots play, and that the config has, if there is one."""
        specs = [each for bot in bots if isinstance(each := self._entrant(bot, None), BotSpec)]
        configured = self.config and [each.conditions.game for each in self.config.divisions]
        games = [
            game
            for game in dict.fromkeys(configured or game_names())
            if all(spec.plays(game) for spec in specs)
        ]
        if len(games) != 1:
            raise UsageError(
                f"choose a --game: {' or '.join(games)}" if games else "these bots share no game"
            )
        return games[0]

    def bot(self, text: str) -> BotSpec:
        """Find the config's bot of that name, or else read the text as a BOT."""
        config = self.config
        if config and text in config.bots:
            return config.bots[text]
        return parse_bot(text, Path.cwd(), known=config and KnownBots(config.bots, config.database))

    def lineup(
        self,
        bots: Sequence[AnyBot],
        game: str | None,
        *,
        private: Sequence[Path] = (),
        travelling: bool = False,
        first_apart: bool = False,
    ) -> Lineup:
        """Name and freeze the bots. One given twice keeps one name, unless `first_apart`."""
        others = self.config.bots if self.config else {}
        given = [os.fspath(bot) if isinstance(bot, os.PathLike) else bot for bot in bots]
        keys = [
            (id(bot) if isinstance(bot, BotSpec) else bot, first_apart and not index)
            for index, bot in enumerate(given)
        ]
        by_key = dict(zip(keys, given, strict=True))
        named: dict[object, BotSpec | Guest] = {}
        # A guest keeps its own name, and the first bot is renamed before any other.
        for key in sorted(by_key, key=lambda key: (not isinstance(key[0], Guest), key[1])):
            bot = self._entrant(by_key[key], game)
            own_name = bot.name if bot is others.get(bot.name) else None
            used = {each.name for each in named.values()} | others.keys() - {own_name}
            names = (bot.name if n == 1 else f"{bot.name}-{n}" for n in range(1, len(used) + 2))
            name = next(name for name in names if name not in used)
            named[key] = (
                bot._replace(name=name) if isinstance(bot, Guest) else replace(bot, name=name)
            )
        specs = {b.name: with_packages(b) for b in named.values() if isinstance(b, BotSpec)}
        private = [*private, *(self.config.private_files if self.config else ())]
        roster = Roster([*(others | specs).values()], private, self.sandbox, specs, travelling)
        if self.config:
            with read_store(self.config.database) as store:
                keep_labels(store, roster)
        guests = {bot.name: bot for bot in named.values() if isinstance(bot, Guest)}
        return Lineup([named[key].name for key in keys], roster, guests)

    @contextmanager
    def pool(
        self, lineup: Lineup, executor: Executor, reporter: Reporter, reuse: bool
    ) -> Iterator[Pool]:
        warn_if_guessable(self.seed, self.sandbox, reporter)
        guests = {name: guest.make for name, guest in lineup.guests.items()}
        with executor.open(
            lineup.roster, replace(self.resources, reuse=reuse), reporter, guests
        ) as pool:
            yield pool

    def _given_options(self, game: Game) -> Options:
        given = self._given.get("options") or {}
        return dict(game.parse_option(key, str(given[key])) for key in given)

    def _entrant(self, bot: object, game: str | None) -> BotSpec | Guest:
        if isinstance(bot, Guest):
            return bot
        if isinstance(bot, os.PathLike):
            bot = os.fspath(bot)
        if callable(bot):
            name = getattr(getattr(bot, "func", bot), "__name__", "bot")
            return Guest(name, "in-process", partial(InProcessPlayer, bot))
        if not isinstance(bot, str | BotSpec):
            raise UsageError(f"a bot is a BOT string or an SDK class, and {bot!r} is neither")
        spec = self.bot(bot) if isinstance(bot, str) else bot
        if game and not spec.plays(game):
            raise UsageError(f"{spec.name} plays {', '.join(spec.games)}, not {game}")
        return spec

    def _parsed(self, key: str, parse: Callable[[str], T], default: T) -> T:
        try:
            return default if (value := self._given.get(key)) is None else parse(str(value))
        except UsageError as error:
            raise UsageError(f"{key.replace('_', ' ')}: {error}") from None


def as_list(bots: Sequence[AnyBot]) -> list[AnyBot]:
    """Take one bot on its own for a list of one, and not for a list of letters."""
    return list(bots) if isinstance(bots, Sequence) and not isinstance(bots, str) else [bots]
