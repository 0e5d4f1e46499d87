"""Turns what a caller typed into a match's conditions and limits, and into bots that can play."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from typing import TypedDict, TypeVar

from msgspec.structs import replace

from harness.api.lineups import AnyBot, BotFinder
from harness.config import values
from harness.config.settings import Config, Division
from harness.errors import UsageError, suggest
from harness.execution.executor import Executor, Lineup, warn_if_guessable
from harness.execution.pool import Pool
from harness.games import Game, Options, find_game, game_names
from harness.limits import JOBS
from harness.match.game_files import Book
from harness.match.records import Clocks, Conditions
from harness.paths import StrPath
from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.text import listed
from harness.versions.manifest import Manifest

T = TypeVar("T")
Bots = Mapping[str, Manifest]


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
    division: str | None


class MatchSettings:
    """Settings that have been checked. What was left out is the config's, or else the default."""

    keys = MatchOptions.__optional_keys__

    def __init__(self, given: MatchOptions) -> None:
        for key in given.keys() - self.keys:
            raise UsageError(f"there is no setting {key}; {suggest(key, sorted(self.keys))}")
        self._given, source = given, given.get("config")
        if source is not None and not isinstance(source, Config):
            from harness.config.load import load_config  # A match with none starts faster.

            source = load_config(Path(source), run_here=False)
        self.config = config = source
        self.finder = BotFinder(config)
        self.database = config.database if config else None  # Where stored versions are.
        self.division = self._named_division(given.get("division"))
        self.divisions = [self.division] if self.division else config.divisions if config else ()
        limits = config.resources if config else ResourceLimits()
        self.seed_is_drawn = given.get("seed") is None
        self.seed = self._parsed("seed", values.parse_seed, secrets.token_hex(16))
        self.sandbox = bool(given.get("sandbox") or (config and config.sandbox))
        self.clocks = self.clocks_from(config.clocks if config else Clocks())
        self.resources = ResourceLimits(
            self._parsed("memory", values.parse_memory, limits.memory),
            self._parsed("cores", partial(values.parse_whole, least=1, most=JOBS), limits.cores),
        )

    def _named_division(self, name: str | None) -> Division | None:
        if name is None:
            return None
        if not self.config:
            raise UsageError("--division goes with --config")
        divisions = {each.name: each for each in self.config.divisions}
        if name not in divisions:
            raise UsageError(f"there is no division called {name}; {suggest(name, divisions)}")
        return divisions[name]

    def clocks_from(self, inherited: Clocks) -> Clocks:
        return Clocks(
            self._parsed("move_time", values.parse_time, inherited.move_ms),
            self._parsed("bank", partial(values.parse_time, least_ms=0), inherited.bank_ms),
            self._parsed("startup_time", values.parse_time, inherited.startup_ms),
        )

    def division_for(self, game: str | None, players: int | None, bots: Bots) -> Division | None:
        """Find the config's division that is meant, or raise UsageError if several could be."""
        name = game and find_game(game).name
        fitting = [each for each in self.divisions if name in (None, each.conditions.game)]
        if self.division and not fitting:
            raise UsageError(
                f"{self.division.name} is of {self.division.conditions.game}, not {name}"
            )
        tests: list[Callable[[Conditions], bool]] = [
            lambda each: all(bot.plays(each) for bot in bots.values()),
            lambda each: players in (None, each.players),
            lambda each: self.given_options(find_game(each.game)).items() <= each.options.items(),
        ]
        for test in tests[: None if name else 2]:
            fitting = [each for each in fitting if test(each.conditions)] or fitting
        outcomes = [self._overridden(each.conditions, players, bool(name)) for each in fitting]
        if any(each != outcomes[0] for each in outcomes):
            raise UsageError(f"choose a --division: {listed([d.name for d in fitting], 20, 'or')}")
        return next(iter(fitting), None)

    def _overridden(
        self, conditions: Conditions, players: int | None, has_game: bool
    ) -> Conditions:
        options = self.given_options(find_game(conditions.game)) if has_game else {}
        clocks, players = self.clocks_from(conditions.clocks), players or conditions.players
        return replace(
            conditions, players=players, options=conditions.options | options, clocks=clocks
        )

    def conditions_of(self, division: Division, players: int | None, bots: Bots) -> Conditions:
        """Take a division's conditions, but for what was given here."""
        conditions, game = division.conditions, find_game(division.conditions.game)
        options = conditions.options | self.given_options(game)
        if players is None and conditions.players not in game.table_sizes(options):
            players = game.default_players(options)
        return _checked(self._overridden(conditions, players, True), bots)

    def conditions(
        self, game_name: str, players: int | None, bots: Bots, defaults: Options | None = None
    ) -> Conditions:
        """Take what was given here, else what all these bots play, and else the defaults."""
        game = find_game(game_name)
        given, claims = (
            self.given_options(game),
            [bot.games.get(game.name) for bot in bots.values()],
        )
        usual = game.with_defaults((defaults or {}) | given)
        open_to = {
            key: [usual[key], *(v for c in claims if c for v in c.options.get(key, ()))]
            for key in usual.keys() - given.keys()
        }
        candidates = [
            Conditions(game.name, size, options, game.rules_version, self.clocks)
            for choice in product(*open_to.values())
            for options in [usual | dict(zip(open_to, choice, strict=True))]
            for size in (
                [game.default_players(options), *game.table_sizes(options)]
                if players is None
                else [players]
            )
        ]
        playable = (c for c in candidates if all(bot.plays(c) for bot in bots.values()))
        return _checked(next(playable, candidates[0]), bots)

    def conditions_as(
        self, earlier: Conditions, game_name: str | None, players: int, bots: Bots
    ) -> Conditions:
        """Take an earlier match's conditions, which only the clocks given here may differ from."""
        game = find_game(game_name or earlier.game)
        if game.name != earlier.game:
            raise UsageError(f"that match is of {earlier.game}, not {game.name}")
        if players != earlier.players:
            raise UsageError(f"that match has {earlier.players} seats, not {players}")
        options = game.with_defaults(earlier.options)
        for key, value in self.given_options(game).items():
            if value != options[key]:
                raise UsageError(f"that match has {key}={options[key]}, not {value}")
        return _checked(replace(earlier, clocks=self.clocks_from(earlier.clocks)), bots)

    def table(
        self, game: str | None, players: int | None, bots: Bots, is_varied: bool = False
    ) -> tuple[Conditions, Book | None]:
        """Settle what is played, and any book of openings. `is_varied` is for a series."""
        if division := self.division_for(game, players, bots):
            conditions, own = self.conditions_of(division, players, bots), division.conditions
            has_changed = (conditions.options, conditions.players) != (own.options, own.players)
            if division.book and not has_changed:
                return conditions, division.book
            return replace(conditions, openings=""), None
        game = game or _only_shared_game(bots)
        defaults = dict(find_game(game).series_options) if is_varied else {}
        return self.conditions(game, players, bots, defaults), None

    def lineup(
        self,
        bots: Sequence[AnyBot],
        reporter: Reporter,
        *,
        private: Sequence[Path] = (),
        roles: Sequence[str] = (),
        tell_new: bool = True,
    ) -> Lineup:
        """Name and freeze the bots under these settings, as `BotFinder.lineup` describes."""
        return self.finder.lineup(
            bots,
            reporter,
            database=self.database,
            sandbox=self.sandbox,
            private=private,
            roles=roles,
            tell_new=tell_new,
        )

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

    def given_options(self, game: Game) -> Options:
        given = self._given.get("options") or {}
        return dict(game.parse_option(key, str(given[key])) for key in given)

    def _parsed(self, key: str, parse: Callable[[str], T], default: T) -> T:
        try:
            return default if (value := self._given.get(key)) is None else parse(str(value))
        except UsageError as error:
            raise UsageError(f"{key.replace('_', ' ')}: {error}") from None


def _only_shared_game(bots: Bots) -> str:
    games = [name for name in game_names() if all(bot.plays_game(name) for bot in bots.values())]
    if not games:
        raise UsageError("these bots share no game")
    if len(games) > 1:
        raise UsageError(f"choose a --game: {' or '.join(games)}")
    return games[0]


def _checked(conditions: Conditions, bots: Bots) -> Conditions:
    """Make sure that the game, and each of the bots, can be played under these conditions."""
    game = conditions.game
    find_game(game).check_players(conditions.players, conditions.options)
    for name, bot in bots.items():
        if not bot.plays_game(game):
            raise UsageError(f"{name} plays {', '.join(bot.games)}, not {game}")
        if not bot.plays(conditions):
            raise UsageError(f"{name} plays {game} only with {bot.games[game]}")
    return conditions
