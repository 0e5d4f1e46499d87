"""Turns what a caller typed into a match's conditions and limits, and into bots that can play."""

import secrets
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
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
from harness.execution.executor import Executor, warn_if_guessable
from harness.execution.lineup import Lineup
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
    """The keyword arguments that `play_match`, `compare`, `tune` and `history` share."""

    seed: int | str | None  # By default, a secret one is drawn.
    options: Mapping[str, int | str] | None  # The game's rule options.
    move_time: str | None  # For each decision. The clocks need their units, as in "500ms".
    bank: str | None  # The reserve that a slower decision draws on.
    startup_time: str | None  # For the answer to the start message.
    memory: str | None  # Each bot's limit, as in "512MB".
    cores: int | None  # How many cores each match runs on.
    sandbox: bool  # False does not switch off a config's sandbox.
    config: StrPath | Config | None  # Its bots can be named, and its settings are the defaults.
    division: str | None  # The config's division to take the settings from.


def refuse_unknown_settings(given: Mapping[str, object], known: Collection[str]) -> None:
    """Raise UsageError if a keyword argument is not one of the `known` ones."""
    for key in given:
        if key not in known:
            raise UsageError(f"there is no setting {key}; {suggest(key, sorted(known))}")


class MatchSettings:
    """A caller's settings, checked. One that was left out is the config's, or else the default."""

    keys = MatchOptions.__optional_keys__

    def __init__(self, given: MatchOptions) -> None:
        """Raise UsageError for an unknown keyword, a wrong value or a wrong config."""
        refuse_unknown_settings(given, self.keys)
        self._given = given
        config = given.get("config")
        if config is not None and not isinstance(config, Config):
            from harness.config.load import load_config  # A match with no config starts faster.

            config = load_config(Path(config), run_here=False)
        self.config = config
        self.finder = BotFinder(config)
        self.database = config.database if config else None  # Where stored versions are.

        self.division = self._named_division(given.get("division"))
        # The divisions that a match may take its conditions from.
        self.divisions = config.divisions if config else ()
        if self.division:
            self.divisions = (self.division,)

        self.seed_is_drawn = given.get("seed") is None
        self.seed = self._parsed("seed", values.parse_seed, secrets.token_hex(16))
        self.sandbox = bool(given.get("sandbox") or (config and config.sandbox))
        self.clocks = self.clocks_from(config.clocks if config else Clocks())
        limits = config.resources if config else ResourceLimits()
        self.resources = ResourceLimits(
            self._parsed("memory", values.parse_memory, limits.memory),
            self._parsed("cores", partial(values.parse_whole, least=1, most=JOBS), limits.cores),
        )

    def _named_division(self, name: str | None) -> Division | None:
        if name is None:
            return None
        if not self.config:
            raise UsageError("--division goes with --config")
        divisions = {division.name: division for division in self.config.divisions}
        if name not in divisions:
            raise UsageError(f"there is no division called {name}; {suggest(name, divisions)}")
        return divisions[name]

    def clocks_from(self, inherited: Clocks) -> Clocks:
        """Return the caller's clocks, with the `inherited` value for any that was left out."""
        return Clocks(
            self._parsed("move_time", values.parse_time, inherited.move_ms),
            self._parsed("bank", partial(values.parse_time, least_ms=0), inherited.bank_ms),
            self._parsed("startup_time", values.parse_time, inherited.startup_ms),
        )

    def division_for(self, game: str | None, players: int | None, bots: Bots) -> Division | None:
        """Return the config's division that the caller means, or None if it has none of the game.

        The divisions are narrowed down to those that all the bots play, then to those with this
        many seats, and then to those with the given options. A step that would leave no division
        is skipped. Raises UsageError if the remaining ones would lead to different conditions, or
        if the division that the caller named is of another game.
        """
        if game:
            game = find_game(game).name
        candidates = [d for d in self.divisions if game in (None, d.conditions.game)]
        if self.division and not candidates:
            raise UsageError(
                f"{self.division.name} is of {self.division.conditions.game}, not {game}"
            )
        if not candidates:
            return None
        # Options can be parsed only for a known game.
        options = self.given_options(find_game(game)) if game else {}
        candidates = _preferring(candidates, lambda conditions: _all_play(bots, conditions))
        candidates = _preferring(candidates, lambda conditions: conditions.players == players)
        candidates = _preferring(
            candidates, lambda conditions: options.items() <= conditions.options.items()
        )
        first, *others = (self._overridden(d.conditions, players, options) for d in candidates)
        if any(conditions != first for conditions in others):
            names = [division.name for division in candidates]
            raise UsageError(f"choose a --division: {listed(names, 20, 'or')}")
        return candidates[0]

    def _overridden(
        self, conditions: Conditions, players: int | None, options: Options
    ) -> Conditions:
        """Return the conditions with these seats and options, and with the caller's clocks."""
        return replace(
            conditions,
            players=players or conditions.players,
            options=conditions.options | options,
            clocks=self.clocks_from(conditions.clocks),
        )

    def conditions_of(self, division: Division, players: int | None, bots: Bots) -> Conditions:
        """Return a division's conditions, overridden by the caller's seats, options and clocks.

        If `players` is None and the new options rule out the division's number of seats, the
        game's default is used. Raises UsageError if the game or a bot cannot be played like that.
        """
        conditions = division.conditions
        game = find_game(conditions.game)
        given = self.given_options(game)
        options = conditions.options | given
        if players is None and conditions.players not in game.table_sizes(options):
            players = game.default_players(options)
        return _checked(self._overridden(conditions, players, given), bots)

    def conditions(
        self, game_name: str, players: int | None, bots: Bots, defaults: Options | None = None
    ) -> Conditions:
        """Choose the conditions of a match that belongs to no division.

        The caller's options and `players` are kept. The rest take the game's defaults, with
        `defaults` laid over them, unless a bot plays only with other values. Raises UsageError if
        nothing suits the game and all the bots.
        """
        game = find_game(game_name)
        candidates: list[Conditions] = []
        for options in self._option_choices(game, bots, defaults or {}):
            if players is None:
                sizes = [game.default_players(options), *game.table_sizes(options)]
            else:
                sizes = [players]
            candidates += (
                Conditions(game.name, size, options, game.rules_version, self.clocks)
                for size in sizes
            )
        playable = (conditions for conditions in candidates if _all_play(bots, conditions))
        # If none is playable, checking the defaults raises an error that names a bot.
        return _checked(next(playable, candidates[0]), bots)

    def _option_choices(self, game: Game, bots: Bots, defaults: Options) -> list[Options]:
        """List the sets of options to try: the defaults first, then values that the bots list."""
        given = self.given_options(game)
        usual = game.with_defaults(defaults | given)
        variants = [bot.games[game.name] for bot in bots.values() if game.name in bot.games]
        choices = {key: [value] for key, value in usual.items()}
        for key in usual.keys() - given.keys():
            for variant in variants:
                choices[key] += variant.options.get(key, ())
        return [dict(zip(choices, chosen, strict=True)) for chosen in product(*choices.values())]

    def conditions_continuing(
        self, earlier: Conditions, game_name: str | None, players: int, bots: Bots
    ) -> Conditions:
        """Return the conditions of an earlier match that is to go on, with the caller's clocks.

        Raises UsageError if the caller asks for another game, number of seats or option, or if a
        bot does not play under those conditions.
        """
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

    def conditions_and_book(
        self, game: str | None, players: int | None, bots: Bots, is_series: bool = False
    ) -> tuple[Conditions, Book | None]:
        """Choose the conditions and the book of openings, from the config's division if one fits.

        The book is None if there is none to use. With no `game`, it is the division's, or the only
        one that the bots share. `is_series` turns on the options with which a game varies a series
        of matches. Raises UsageError if the choice is ambiguous, or a bot cannot play it.
        """
        division = self.division_for(game, players, bots)
        if not division:
            game = game or _only_shared_game(bots)
            defaults = dict(find_game(game).series_options) if is_series else {}
            return self.conditions(game, players, bots, defaults), None
        original = division.conditions
        conditions = self.conditions_of(division, players, bots)
        # The book's openings may be illegal with other options or another number of seats.
        book_fits = (conditions.options, conditions.players) == (original.options, original.players)
        if division.book and book_fits:
            return conditions, division.book
        return replace(conditions, openings=""), None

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
        """Open a pool for the lineup. With `reuse`, a bot's process may play several matches."""
        warn_if_guessable(self.seed, self.sandbox, reporter)
        guests = {name: guest.make for name, guest in lineup.guests.items()}
        with executor.open(
            lineup.roster, replace(self.resources, reuse=reuse), reporter, guests
        ) as pool:
            yield pool

    def given_options(self, game: Game) -> Options:
        """Parse the caller's options for this game, or raise UsageError. No default is added."""
        given = self._given.get("options") or {}
        return dict(game.parse_option(key, str(given[key])) for key in given)

    def _parsed(self, key: str, parse: Callable[[str], T], default: T) -> T:
        """Parse one keyword argument, or return the default if it is missing or None."""
        value = self._given.get(key)
        if value is None:
            return default
        try:
            return parse(str(value))
        except UsageError as error:
            raise UsageError(f"{key.replace('_', ' ')}: {error}") from None


def _all_play(bots: Bots, conditions: Conditions) -> bool:
    return all(bot.plays(conditions) for bot in bots.values())


def _preferring(divisions: list[Division], fits: Callable[[Conditions], bool]) -> list[Division]:
    """Keep the divisions whose conditions fit, or all of them if none does."""
    fitting = [division for division in divisions if fits(division.conditions)]
    return fitting or divisions


def _only_shared_game(bots: Bots) -> str:
    games = [name for name in game_names() if all(bot.plays_game(name) for bot in bots.values())]
    if not games:
        raise UsageError("these bots share no game")
    if len(games) > 1:
        raise UsageError(f"choose a --game: {' or '.join(games)}")
    return games[0]


def _checked(conditions: Conditions, bots: Bots) -> Conditions:
    """Return the conditions, or raise UsageError if the game or a bot cannot be played so."""
    game = conditions.game
    find_game(game).check_players(conditions.players, conditions.options)
    for name, bot in bots.items():
        if not bot.plays_game(game):
            raise UsageError(f"{name} plays {', '.join(bot.games)}, not {game}")
        if not bot.plays(conditions):
            raise UsageError(f"{name} plays {game} only with {bot.games[game]}")
    return conditions
