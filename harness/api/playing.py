"""Plays a match or a tournament.

Neither prints, forks its caller, or touches any process but those that it starts. What they have to
say goes to a `Reporter`: the commands' own, or else the one that logs it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from msgspec.structs import replace

from harness.api.results import Match, Results, StrPath
from harness.api.settings import AnyBot, MatchOptions, MatchSettings, as_list
from harness.config.load import load_config
from harness.config.settings import Config
from harness.contest.admission import Admission
from harness.contest.entrants import Roll, read_roll
from harness.errors import HarnessError, UsageError
from harness.execution.dispatcher import Dispatcher
from harness.execution.executor import Executor
from harness.games import find_game
from harness.games.registry import own_errors
from harness.match.records import MatchRecord, MatchSpec
from harness.match.replay import final_state, verify
from harness.processes.sandbox import find_bubblewrap
from harness.reporter import Reporter
from harness.runs.enrolment import DivisionPlan
from harness.runs.tournament import TournamentRun
from harness.seeds import derive
from harness.storage.database import sole_writer
from harness.storage.rows import StoredContest
from harness.storage.store import read_store

PERSON = "person"  # The version of a guest who cannot be asked to play a match again.


class Position(NamedTuple):
    """The moment of a stored match just before one of its decisions."""

    record: MatchRecord
    decision: int

    @classmethod
    def of(cls, match: Match, decision: int) -> "Position":
        verify(record := match.record)
        last = len(record.play.actions) + record.unfinished
        if decision not in range(1, 1 + last):
            raise UsageError(f"there is no decision {decision}; this match has 1 to {last}")
        return cls(record, decision)

    @property
    def seat(self) -> int:
        """The seat whose decision it is."""
        seats = [*self.record.play.seats, *final_state(self.record).to_act()]
        return seats[self.decision - 1]


class SingleMatch:
    """One match outside any tournament, ready to be played."""

    def __init__(
        self,
        game: str | None,
        bots: Sequence[AnyBot],
        given: MatchOptions,
        reporter: Reporter,
        private: Sequence[Path] = (),
        start: Position | None = None,
    ) -> None:
        self._settings = settings = MatchSettings(given)
        game = game and find_game(game).name
        self._reporter, self._lineup = reporter, settings.lineup(bots, reporter, private=private)
        self._start, self._book, manifests = start, None, self._lineup.manifests
        if start:
            earlier = start.record.spec.conditions
            self._conditions = settings.conditions_as(earlier, game, len(bots), manifests)
        else:
            self._conditions, self._book = settings.table(game, len(bots), manifests)
        self.spec = self.spec_of(0)

    def spec_of(self, rematch: int) -> MatchSpec:
        """Describe the match, or with a number above 0, another between the same bots."""
        settings, lineup, start = self._settings, self._lineup, self._start
        seed = derive(settings.seed, "rematch", rematch) if rematch else settings.seed
        opening = self._book.draw(settings.seed, rematch) if self._book else ()
        spec = lineup.match_spec(self._conditions, lineup.names, seed, opening=opening)
        if not start:
            return spec
        # The cards must stay as they were, so a new seed is for the bots alone.
        earlier = start.record.spec
        setup = replace(
            spec.setup,
            opening=earlier.setup.opening,
            history=tuple(start.record.play.actions[: start.decision - 1]),
            bot_seed=earlier.setup.bot_seed if settings.seed_is_drawn and not rematch else seed,
        )
        return replace(spec, seed=earlier.seed, rotation=earlier.rotation, setup=setup)

    def play(self, spec: MatchSpec | None = None) -> Match:
        """Play the match, or another between the same bots."""
        lineup, reporter, spec = self._lineup, self._reporter, spec or self.spec
        has_person = any(guest.version == PERSON for guest in lineup.guests.values())
        with self._settings.pool(lineup, Executor(jobs=1), reporter, reuse=False) as pool:
            dispatcher = Dispatcher(pool, lineup.roster, reporter, once=has_person)
            _, (match,) = next(filter(None, dispatcher.play([_Alone([spec])])))
        return Match.of(match.record(spec))


class _Alone(NamedTuple):
    """One match, as the dispatcher takes a group of them."""

    specs: list[MatchSpec]


@own_errors()
def play_match(game: str, bots: Sequence[AnyBot], **settings: Unpack[MatchOptions]) -> Match:
    """Play one match, with the bots seated in the order given.

    A bot is a BOT string, or an SDK class, which plays in this process with no clock.
    """
    return SingleMatch(game, as_list(bots), settings, Reporter()).play()


@own_errors()
def run_tournament(
    config: StrPath | Mapping[str, Any],
    *,
    database: StrPath | None = None,
    fresh: bool = False,
    bench: bool = True,
    again: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    insecure: bool = False,
    reporter: Reporter | None = None,
) -> Results:
    """Play what a config has left to play, as `harness tournament` does, and open its results.

    The config is a file, or a mapping of the same keys whose paths are from the working folder.
    """
    source = config if isinstance(config, Mapping) else Path(config)
    other = None if database is None else Path(database)
    loaded = load_config(source, database=other, run_here=not scheduler)
    executor, roll = Executor(jobs, scheduler, insecure), read_roll(loaded)
    play_config(
        loaded, roll, executor, reporter or Reporter(), fresh=fresh, bench=bench, again=again
    )
    return Results(loaded.path, loaded)


def play_config(
    config: Config,
    roll: Roll,
    executor: Executor,
    reporter: Reporter,
    *,
    fresh: bool = False,
    bench: bool = True,
    again: bool = False,
    closing: bool = False,
) -> Config:
    """Admit the bots, play what is left, and return the config as it was played."""
    if config.sandbox and not executor.scheduler:
        find_bubblewrap()
    with sole_writer(config.database):
        with _admission(config, roll, fresh, closing, reporter) as admission:
            admitted, roster = admission.examine(executor.jobs, again)
        TournamentRun(admitted, roster, reporter, fresh=fresh, benching=bench).play(executor)
    return admitted


def plan_tournament(
    config: Config, fresh: bool, bench: bool, reporter: Reporter
) -> list[DivisionPlan]:
    """Work out what `run_tournament` would play, if every submission that can be read works."""
    with _admission(config, read_roll(config), fresh, False, reporter) as admission:
        admitted, roster = admission.assume()
    return TournamentRun(admitted, roster, reporter, fresh=fresh, benching=bench).plan()


@contextmanager
def _admission(
    config: Config, roll: Roll, fresh: bool, closing: bool, reporter: Reporter
) -> Iterator[Admission]:
    """Open the admission, which can fall back on stored versions even for a fresh start.

    A fresh start may be meant to get rid of a damaged database, and then does without.
    """
    with ExitStack() as stack:
        store = stack.enter_context(read_store(None))
        if config.submissions or config.contest != StoredContest():
            try:
                store = stack.enter_context(read_store(config.database))
            except HarnessError:
                if not fresh:
                    raise
        for id in config.contest.rematch:
            if fresh or id > store.last_match_id():
                when = "after --fresh" if fresh else "stored"
                raise UsageError(
                    f"{config.path}: rematch: there is no match {id} {when}; remove it"
                )
        yield Admission(config, store, reporter, roll, closing or (False if fresh else None))
