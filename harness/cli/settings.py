"""Turns the command line's words into what the rest of the harness takes."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from harness.config import values
from harness.config.bots import parse_bot
from harness.errors import UsageError
from harness.games import find_game
from harness.processes.program import Allowance
from harness.records import Clocks, Conditions
from harness.roster.prepare import Roster
from harness.roster.spec import BotSpec
from harness.tournament.venue import Venue

T = TypeVar("T")


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{subject}: {error}") from None


def _parsed(flag: str, text: str | None, parse: Callable[[str], T], default: T) -> T:
    with _about(flag):
        return default if text is None else parse(text)


class MatchSettings(NamedTuple):
    seed: str | None = None
    option: Sequence[str] = ()
    move_time: str | None = None
    bank: str | None = None
    startup_time: str | None = None
    memory: str | None = None
    cores: int = 1
    sandbox: bool = False

    def chosen_seed(self) -> str:
        return _parsed("--seed", self.seed, values.parse_seed, secrets.token_hex(16))

    def clocks(self) -> Clocks:
        usual = Clocks()
        return Clocks(
            _parsed("--move-time", self.move_time, values.parse_time, usual.move_ms),
            _parsed("--bank", self.bank, lambda text: values.parse_time(text, 0), usual.bank_ms),
            _parsed("--startup-time", self.startup_time, values.parse_time, usual.startup_ms),
        )

    def conditions(self, game_name: str, players: int | None) -> Conditions:
        game, given = find_game(game_name), {}
        for setting in self.option:
            key, equals, text = setting.partition("=")
            with _about(f"--option {setting}"):
                if not equals:
                    raise UsageError("write it as KEY=VALUE")
                name, value = game.parse_option(key, text)
            given[name] = value
        options = game.with_defaults(given)
        players = game.default_players(options) if players is None else players
        game.check_players(players, options)
        return Conditions(game.name, players, options, game.rules_version, self.clocks())

    def allowance(self, reuse: bool = True) -> Allowance:
        memory = _parsed("--memory", self.memory, values.parse_memory, Allowance().memory)
        return Allowance(memory, self.cores, reuse)

    def roster(self, bots: Sequence[BotSpec], game: str, private: Sequence[Path] = ()) -> Roster:
        for bot in bots:
            if not bot.plays(game):
                raise UsageError(f"{bot.name} plays {', '.join(bot.games)}, not {game}")
        return Roster(bots, private, self.sandbox)


def named_bots(texts: Sequence[str], taken: Sequence[str] = ()) -> list[BotSpec]:
    """A bot that is given twice keeps one name, and different bots get different names."""
    by_text: dict[str, BotSpec] = {}
    for text in dict.fromkeys(texts):
        bot = parse_bot(text, Path.cwd())
        used = {*taken, *(other.name for other in by_text.values())}
        names = (bot.name if n == 1 else f"{bot.name}-{n}" for n in range(1, len(used) + 2))
        by_text[text] = replace(bot, name=next(name for name in names if name not in used))
    return [by_text[text] for text in texts]


def venue_of(jobs: int | None, scheduler: str | None, insecure: bool) -> Venue:
    if jobs and scheduler:
        raise UsageError("--jobs is for this machine; on a cluster, each worker thread is a job")
    return Venue(jobs, scheduler, insecure)
