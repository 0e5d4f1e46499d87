"""Turns what a caller typed into a match's conditions and limits, and into bots that can play."""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import product
from pathlib import Path
from typing import TypedDict, TypeVar

from msgspec.structs import replace

from harness.api.naming import distinct_names
from harness.api.results import StrPath
from harness.config import values
from harness.config.bots import BotSpec, parse_bot
from harness.config.load import load_config
from harness.config.settings import Config, Division
from harness.contest.entrants import Roll, read_roll
from harness.contest.hand_ins import HandedIn
from harness.errors import UsageError, suggest
from harness.execution.executor import Executor, Guest, Lineup, warn_if_guessable
from harness.execution.pool import Pool
from harness.games import Game, Options, find_game, game_names
from harness.limits import JOBS
from harness.match.game_files import Book
from harness.match.players import InProcessPlayer
from harness.match.records import Clocks, Conditions
from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.runs.roster import freeze, source_of, tell_new_versions
from harness.sdk import Bot
from harness.storage.store import read_store
from harness.storage.versions import with_stored_labels
from harness.text import listed
from harness.versions.manifest import Manifest
from harness.versions.sources import Source

T = TypeVar("T")
Bots = Mapping[str, Manifest]


AnyBot = StrPath | Callable[[], Bot] | Guest | BotSpec | HandedIn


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
            source = load_config(Path(source), run_here=False)
        self.config = config = source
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
        games = [g for g in game_names() if all(bot.plays_game(g) for bot in bots.values())]
        if game is None and len(games) != 1:
            choose = f"choose a --game: {' or '.join(games)}"
            raise UsageError(choose if games else "these bots share no game")
        game = game or games[0]
        defaults = dict(find_game(game).series_options) if is_varied else {}
        return self.conditions(game, players, bots, defaults), None

    def knows(self, name: str) -> bool:
        """Whether the config has a bot or a submission of that name."""
        return bool(self.config and name in self.config.bots) or self._submission(name) is not None

    @cached_property
    def _roll(self) -> Roll:
        given = self.config and self.config.submissions
        has_folder = given and given.folder and given.folder.exists()
        return read_roll(self.config) if self.config and has_folder else Roll({})

    def _submission(self, name: str) -> HandedIn | None:
        contestant = self._roll.contestants.get(name)
        if not (contestant and contestant.hand_ins and self.config and self.config.submissions):
            return None
        return HandedIn(name, contestant.hand_ins, self.config.submissions.dependencies)

    def lineup(
        self,
        bots: Sequence[AnyBot],
        reporter: Reporter,
        *,
        private: Sequence[Path] = (),
        roles: Sequence[str] = (),
        tell_new: bool = True,
    ) -> Lineup:
        """Name and freeze the bots. The first few may have `roles`, such as "new" and "old".

        One that is given twice keeps one name, unless it has two roles.
        """
        given = [os.fspath(bot) if isinstance(bot, os.PathLike) else bot for bot in bots]
        # An opponent that is the last of the bots with a role is that very bot.
        keys = [
            (bot if isinstance(bot, str) else id(bot), min(index, max(0, len(roles) - 1)))
            for index, bot in enumerate(given)
        ]
        by_key = dict(zip(keys, given, strict=True))
        found = [self._entrant(bot) for bot in by_key.values()]
        texts = [bot if isinstance(bot, str) else "" for bot in by_key.values()]
        names = distinct_names([name for name, _ in found], texts, roles)
        named = dict(zip(names, (bot for _, bot in found), strict=True))
        guests = {n: bot._replace(name=n) for n, bot in named.items() if isinstance(bot, Guest)}
        sources = {name: bot for name, bot in named.items() if not isinstance(bot, Guest)}
        config = self.config
        others = [source_of(bot, config.database) for bot in config.bots.values()] if config else []
        private = [*private, *(config.private_files if config else ())]
        roster = freeze(sources, others, private, self.sandbox, reporter)
        with read_store(self.database) as store:
            roster = with_stored_labels(roster, store)
            new = {
                name: bot
                for name, bot in roster.bots.items()
                if not store.version(bot.local.stored_as or name, bot.label)
            }
        tell_new_versions(new if tell_new else {}, reporter)
        name_of = dict(zip(by_key, names, strict=True))
        return Lineup([name_of[key] for key in keys], roster, guests)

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

    def _entrant(self, bot: object) -> tuple[str, Source | Guest]:
        config = self.config
        if isinstance(bot, Guest):
            return bot.name, bot
        if callable(bot):
            name = getattr(getattr(bot, "func", bot), "__name__", "bot")
            return name, Guest(name, "in-process", partial(InProcessPlayer, bot))
        if isinstance(bot, str):
            bot = self._submission(bot) or bot
        if isinstance(bot, HandedIn):
            return bot.name, bot
        if isinstance(bot, str):
            known = config.bots if config else None
            bot = known[bot] if known and bot in known else parse_bot(bot, Path.cwd(), known)
        if not isinstance(bot, BotSpec):
            raise UsageError(f"a bot is a BOT string or an SDK class, and {bot!r} is neither")
        return bot.name, source_of(bot, self.database)

    def _parsed(self, key: str, parse: Callable[[str], T], default: T) -> T:
        try:
            return default if (value := self._given.get(key)) is None else parse(str(value))
        except UsageError as error:
            raise UsageError(f"{key.replace('_', ' ')}: {error}") from None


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


def as_list(bots: Sequence[AnyBot]) -> list[AnyBot]:
    """Take one bot on its own for a list of one, and not for a list of letters."""
    return list(bots) if isinstance(bots, Sequence) and not isinstance(bots, str) else [bots]
