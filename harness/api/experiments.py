"""Compares and tunes bots: checks the settings, and opens the pool and the database."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Generic, Unpack

from msgspec.structs import replace

from harness import limits
from harness.api.results import StrPath
from harness.api.settings import AnyBot, MatchOptions, MatchSettings, as_list
from harness.authoring.compare import Comparison, ComparisonRun, matches_a_deal
from harness.authoring.experiment import Dealer, Experiment, ResultT, Runner
from harness.authoring.tune import Tuning, TuningRun, tunable
from harness.config.bots import MANIFEST_NAME
from harness.config.params import write_values
from harness.config.values import parse_real
from harness.errors import HarnessError, UsageError
from harness.execution.dispatcher import Dispatcher
from harness.execution.executor import Executor
from harness.games.registry import own_errors
from harness.match.game_files import read_book
from harness.paths import bots_folder, database_files
from harness.reporter import Reporter
from harness.roster.snapshot import FileStore
from harness.roster.spec import BotSpec
from harness.storage.database import sole_writer
from harness.storage.store import read_store
from harness.storage.writer import write_store


class ExperimentOptions(MatchOptions, total=False):
    """The keyword arguments that `compare` and `tune` share."""

    game: str | None
    players: int | None
    against: Sequence[AnyBot]
    margin: float | str
    max_matches: int | None
    openings: StrPath | None
    opening_moves: int | None
    database: StrPath | None
    jobs: int | None
    scheduler: str | None
    insecure: bool


class ExperimentSettings(MatchSettings):
    """An experiment's settings, checked."""

    keys = ExperimentOptions.__optional_keys__

    def __init__(self, subject: AnyBot, given: ExperimentOptions, *others: AnyBot) -> None:
        super().__init__(given)
        self.against = as_list(given.get("against") or ())
        game = given.get("game") or self.only_game([subject, *others, *self.against])
        self._conditions, self._book = self.conditions(game, given.get("players")), None
        self.game = self._conditions.game
        if (moves := given.get("opening_moves")) is not None and not given.get("openings"):
            raise UsageError("--opening-moves goes with --openings")
        if openings := given.get("openings"):
            self._book = read_book(Path(openings), self._conditions, moves)
            self._conditions = replace(self._conditions, openings=self._book.digest)
        self.margin = self._parsed("margin", lambda text: parse_real(text, 0.001, 0.5), 0.02)
        self._executor = Executor(
            given.get("jobs"), given.get("scheduler"), given.get("insecure", False)
        )
        database = given.get("database")
        self.database = None if database is None else Path(os.path.realpath(database))

    def dealer(self, subjects: Sequence[AnyBot], default: AnyBot) -> tuple[list[str], Dealer]:
        """Freeze the bots. Returns the subjects' names, and a dealer with their opponents."""
        database, count = self.database, len(subjects)
        lineup = self.lineup(
            [*subjects, *(self.against or [default])],
            self.game,
            private=[*database_files(database), bots_folder(database)] if database else (),
            travelling=bool(self._executor.scheduler),
            first_apart=True,
        )
        opponents = lineup.names[count:]
        return lineup.names[:count], Dealer(
            lineup, opponents, self._conditions, self._book, self.seed
        )

    @contextmanager
    def runner(self, dealer: Dealer, reporter: Reporter) -> Iterator[Runner]:
        database, lineup = self.database, dealer.lineup
        with ExitStack() as stack:
            if database:
                stack.enter_context(sole_writer(database))
                with read_store(database) as store:
                    is_taken = any(not division.experiment for division in store.divisions)
                if is_taken or (self.config and database == self.config.database):
                    raise UsageError(f"{database} is a tournament's; give another --database")
                lineup.roster.store(FileStore(bots_folder(database)))
            pool = stack.enter_context(self.pool(lineup, self._executor, reporter, reuse=True))
            writer = stack.enter_context(write_store(database, self.sandbox)) if database else None
            yield Runner(Dispatcher(pool, reporter), writer, reporter)


class Prepared(Generic[ResultT]):
    """An experiment that is ready to be played. Its `run` has a result at any time."""

    def __init__(self, run: Experiment[ResultT], settings: ExperimentSettings) -> None:
        self.run, self.settings = run, settings

    def play(self, reporter: Reporter) -> ResultT:
        with self.settings.runner(self.run.dealer, reporter) as runner:
            self.run.play(runner, self.settings.seed_is_drawn)
        return self.run.result()

    def play_or_raise(self) -> ResultT:
        result = self.play(Reporter())
        if self.run.failure:
            raise HarnessError(self.run.failure)
        return result


class PreparedTuning(Prepared[Tuning]):
    manifest: Path | None = None  # Where to write values that prove better.

    def play(self, reporter: Reporter) -> Tuning:
        result = super().play(reporter)
        if self.manifest and result.improved:
            try:
                write_values(self.manifest, {name: result.params[name] for name in result.details})
                result.written_to = str(self.manifest)
            except (UsageError, OSError) as error:
                # The file was changed during the run, which must not cost its result.
                reporter.warn(f"the values were not written: {error}")
        return result


def prepare_comparison(
    new: AnyBot, old: AnyBot, matches: int | None, given: ExperimentOptions
) -> Prepared[Comparison]:
    settings, budget = ExperimentSettings(new, given, old), given.get("max_matches")
    if matches is not None and budget is not None:
        raise UsageError("--matches plays a fixed number, so leave out --max-matches")
    (new, old), dealer = settings.dealer([new, old], default=old)
    step = matches_a_deal(dealer, old)
    if matches is not None and matches < 1:
        raise UsageError("--matches must be 1 or more")
    if budget is not None and budget < step:
        raise UsageError(f"--max-matches: one deal alone takes {step} matches")
    budget = step * math.ceil(matches / step) if matches else budget or limits.COMPARE_MATCHES
    run = ComparisonRun(new, old, dealer, settings.margin, budget, is_fixed=bool(matches))
    return Prepared(run, settings)


def prepare_tuning(bot: AnyBot, write: bool, given: ExperimentOptions) -> PreparedTuning:
    if not isinstance(bot, str | os.PathLike):
        raise UsageError("a tuning needs a BOT string, since the ranges are in its bot.yaml")
    settings = ExperimentSettings(bot, given)
    spec = settings.bot(os.fspath(bot))
    manifest = _manifest_to_write(spec, settings.game) if write else None
    copies = [replace(spec, name=f"{spec.name}@{role}") for role in ("trial", "tuned")]
    (trial, tuned, start), dealer = settings.dealer([*copies, bot], default=bot)
    budget = (
        limits.TUNE_MATCHES if (given_budget := given.get("max_matches")) is None else given_budget
    )
    run = TuningRun((start, trial, tuned), dealer, settings.margin, budget)
    prepared = PreparedTuning(run, settings)
    prepared.manifest = manifest
    return prepared


def _manifest_to_write(bot: BotSpec, game: str) -> Path:
    """Make sure, before any match is played, that the values will have somewhere to go."""
    values = {name: param.value for name, param in tunable(bot, game).items()}
    if bot.is_past or not bot.self_described:
        lack = "is an earlier version" if bot.is_past else f"has no {MANIFEST_NAME}"
        raise UsageError(f"--write: {bot.name} {lack}, so there is nowhere to put the values")
    write_values(manifest := Path(bot.folder, MANIFEST_NAME), values, dry_run=True)
    return manifest


@own_errors()
def compare(
    new: AnyBot, old: AnyBot, *, matches: int | None = None, **settings: Unpack[ExperimentOptions]
) -> Comparison:
    """Find out whether one bot is better than another, as `harness compare` does.

    It raises HarnessError if a bot faults in match after match.
    """
    return prepare_comparison(new, old, matches, settings).play_or_raise()


@own_errors()
def tune(bot: StrPath, *, write: bool = False, **settings: Unpack[ExperimentOptions]) -> Tuning:
    """Search for better values of a bot's parameters, and check them, as `harness tune` does.

    It raises HarnessError if a bot faults in match after match, whatever the values.
    """
    return prepare_tuning(bot, write, settings).play_or_raise()
