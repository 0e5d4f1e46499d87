"""Compares and tunes bots: checks the settings, and opens the pool and the database."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Generic, Unpack

from msgspec.structs import replace

from harness import limits
from harness.api.lineups import AnyBot, as_list
from harness.api.settings import Bots, MatchOptions, MatchSettings
from harness.config.rewriting import write_values
from harness.config.values import parse_real
from harness.errors import HarnessError, UsageError
from harness.execution.executor import Executor
from harness.execution.lineup import Lineup
from harness.execution.pool import Pool
from harness.games.failures import as_harness_errors
from harness.match.game_files import read_book
from harness.paths import StrPath, bots_folder, database_files
from harness.reporter import Reporter
from harness.runs.comparison import Comparison, ComparisonRun, elo_to_gap, matches_per_deal
from harness.runs.experiment import Dealer, Experiment, ResultT
from harness.runs.loop import Run
from harness.runs.tuning import Tuning, TuningRun, tunable
from harness.storage.contents import FileStore
from harness.storage.database import sole_writer
from harness.storage.store import read_store
from harness.storage.writer import write_store
from harness.versions.manifest import MANIFEST_NAME
from harness.versions.snapshot import Snapshot


class ExperimentOptions(MatchOptions, total=False):
    """The keyword arguments that `compare`, `tune` and `history` share. `compare` explains them."""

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

    def __init__(self, given: ExperimentOptions) -> None:
        super().__init__(given)
        self._experiment_options = given
        self.against = as_list(given.get("against") or ())
        if given.get("opening_moves") is not None and not given.get("openings"):
            raise UsageError("--opening-moves goes with --openings")
        self.margin = self._parsed("margin", _parse_margin, 0.02)
        self._executor = Executor(
            given.get("jobs"), given.get("scheduler"), given.get("insecure", False)
        )
        database = given.get("database")
        self.database = None if database is None else Path(os.path.realpath(database))
        self.private_files: list[Path] = []  # No bot gets these.
        if self.database:
            self.private_files = [*database_files(self.database), bots_folder(self.database)]

    def dealer(
        self, subjects: Mapping[str, AnyBot], reporter: Reporter
    ) -> tuple[list[str], Dealer]:
        """Freeze the bots, and return the subjects' names and a dealer that has their opponents.

        `subjects` maps each role, such as "new", to the bot under test. Unless `against` was given,
        the last subject is also the opponent. Raises UsageError for a wrong bot or setting.
        """
        bots = [*subjects.values()]
        everyone = [*bots, *(self.against or bots[-1:])]
        lineup = self.lineup(everyone, reporter, private=self.private_files, roles=[*subjects])
        names = lineup.names[: len(bots)]
        opponents = lineup.names[len(bots) :]
        return names, self.dealer_for(lineup, opponents, lineup.manifests)

    def dealer_for(self, lineup: Lineup, opponents: Sequence[str], playing: Bots) -> Dealer:
        """Make a dealer whose conditions suit all the `playing` bots, or raise UsageError."""
        given = self._experiment_options
        openings = given.get("openings")
        conditions, book = self.conditions_and_book(
            given.get("game"), given.get("players"), playing, is_series=not openings
        )
        if openings:
            book = read_book(Path(openings), conditions, given.get("opening_moves"))
            conditions = replace(conditions, openings=book.digest)
        return Dealer(lineup, opponents, conditions, book, self.seed)

    @contextmanager
    def lock_database(self) -> Iterator[None]:
        """Lock the database against other runs, if there is a database.

        Raises UsageError if it is a tournament's, and HarnessError if another run has it.
        """
        database = self.database
        if not database:
            yield
            return
        with sole_writer(database):
            with read_store(database) as store:
                holds_tournament = any(not division.experiment for division in store.divisions)
            if holds_tournament or (self.config and database == self.config.database):
                raise UsageError(f"{database} is a tournament's; give another --database")
            yield

    def store_files(self, lineup: Lineup) -> Lineup:
        """Store the bots' files beside any database, and return the lineup to play with."""
        if not self.database:
            return lineup
        return lineup._replace(roster=FileStore(bots_folder(self.database)).add(lineup.roster))

    def open_pool(self, lineup: Lineup, reporter: Reporter) -> AbstractContextManager[Pool]:
        """Open a pool for the lineup, on this machine or on the caller's cluster."""
        return self.pool(lineup, self._executor, reporter, reuse=True)

    @contextmanager
    def run(self, dealer: Dealer, reporter: Reporter) -> Iterator[Run]:
        """Lock the database, open a pool, and give the `Run` that plays and stores the matches."""
        with self.lock_database():
            lineup = self.store_files(dealer.lineup)
            with self.open_pool(lineup, reporter) as pool, write_store(self.database) as writer:
                yield Run(pool, lineup.roster, self.resources, writer, reporter)


def _parse_margin(text: str) -> float:
    """Read a gap in place score, or one in Elo such as `10 Elo`."""
    in_elo = re.fullmatch(r"(?i)(.*?)\s*elo\s*", text)
    if in_elo:
        return elo_to_gap(parse_real(in_elo[1], 1, 1000))
    try:
        return parse_real(text, 0.001, 0.5)
    except UsageError as error:
        raise UsageError(f"{error}, or one in Elo such as 10elo") from None


class Prepared(Generic[ResultT]):
    """An experiment that is ready to play. After an interruption, `experiment` has a result."""

    def __init__(self, experiment: Experiment[ResultT], settings: ExperimentSettings) -> None:
        self.experiment = experiment
        self.settings = settings

    def play(self, reporter: Reporter) -> ResultT:
        """Play the experiment and return its result, even if `experiment.failure` cut it short."""
        with self.settings.run(self.experiment.dealer, reporter) as run:
            self.experiment.play(run, self.settings.seed_is_drawn)
        return self.experiment.result()

    def play_or_raise(self) -> ResultT:
        """Play the experiment for a script. Raises HarnessError if a bot's faults cut it short."""
        result = self.play(Reporter())
        if self.experiment.failure:
            raise HarnessError(self.experiment.failure)
        return result


class PreparedTuning(Prepared[Tuning]):
    """A tuning that is ready to play."""

    manifest: Path | None = None  # Where to write values that prove better.

    def play(self, reporter: Reporter) -> Tuning:
        """Play the tuning, and write the values into `manifest` if they prove better."""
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
    new: AnyBot, old: AnyBot, matches: int | None, given: ExperimentOptions, reporter: Reporter
) -> Prepared[Comparison]:
    """Check the arguments of `compare` and freeze the bots, or raise UsageError."""
    settings = ExperimentSettings(given)
    budget = given.get("max_matches")
    if matches is not None and budget is not None:
        raise UsageError("--matches plays a fixed number, so leave out --max-matches")
    (new, old), dealer = settings.dealer({"new": new, "old": old}, reporter)
    deal_size = matches_per_deal(dealer, old)
    if matches is not None and matches < 1:
        raise UsageError("--matches must be 1 or more")
    if budget is not None and budget < deal_size:
        raise UsageError(f"--max-matches: one deal alone takes {deal_size} matches")
    if matches:
        budget = deal_size * math.ceil(matches / deal_size)
    elif budget is None:
        budget = limits.COMPARE_MATCHES
    run = ComparisonRun(new, old, dealer, settings.margin, budget, is_fixed=bool(matches))
    return Prepared(run, settings)


def prepare_tuning(
    bot: AnyBot, write: bool, given: ExperimentOptions, reporter: Reporter
) -> PreparedTuning:
    """Check the arguments of `tune` and freeze the bots, or raise UsageError."""
    if not isinstance(bot, str | os.PathLike):
        raise UsageError("a tuning needs a BOT string, since the ranges are in its bot.yaml")
    settings = ExperimentSettings(given)
    (start,), dealer = settings.dealer({"start": bot}, reporter)
    # The same snapshot also plays under two more names, with other values for its parameters.
    trial = f"{start}@trial"
    tuned = f"{start}@tuned"
    bots = dealer.lineup.roster.bots
    bots[trial] = bots[tuned] = bots[start]
    manifest = _manifest_to_write(start, bots[start], dealer.conditions.game) if write else None
    budget = given.get("max_matches")
    if budget is None:
        budget = limits.TUNE_MATCHES
    run = TuningRun((start, trial, tuned), dealer, settings.margin, budget)
    prepared = PreparedTuning(run, settings)
    prepared.manifest = manifest
    return prepared


def _manifest_to_write(name: str, bot: Snapshot, game: str) -> Path:
    """Return the bot.yaml for the tuned values, or raise UsageError if it could not take them."""
    params = tunable(name, bot.manifest, game).items()
    # The dry run shifts each value by a different amount. With the present values, it would not
    # notice a YAML alias through which writing one value changes another.
    values = {key: param.value + shift for shift, (key, param) in enumerate(params, 1)}
    if not bot.local.manifest_file:
        lack = f"has no {MANIFEST_NAME}, or is an earlier version"
        raise UsageError(f"--write: {name} {lack}, so there is nowhere to put the values")
    manifest = Path(bot.local.manifest_file)
    write_values(manifest, values, dry_run=True)
    return manifest


@as_harness_errors()
def compare(
    new: AnyBot, old: AnyBot, *, matches: int | None = None, **settings: Unpack[ExperimentOptions]
) -> Comparison:
    """Find out whether the bot `new` is better than `old`, as `harness compare` does.

    Each bot is a BOT string or an SDK class. They play until there is a verdict, or the budget is
    spent. The keywords of `play_match` apply, and so do these:

    - `matches` plays this many, rounded up to whole deals, whatever the results.
    - `max_matches` is the budget, which is 50,000 by default. It cannot go with `matches`.
    - `game` may be left out if the bots share only one. `players` is the number of seats.
    - `against` lists the opponents, from which each deal draws. By default, the opponent is `old`.
    - `margin` is the gap below which the bots count as equal. It is a place score, 0.02 by default,
      or text such as "10elo".
    - `openings` is a file of openings to start from, and `opening_moves` is how many moves of each
      to use.
    - `database` is a file in which the matches are stored, and from which a second call resumes.
    - `jobs`, `scheduler` and `insecure` say where to play, as for `run_tournament`.

    Returns a `Comparison`, whose `verdict` on `new` is "better", "worse", "equal" or "undecided".
    Its attributes are the fields of `--json`, and `print` puts it into words. Raises UsageError for
    a wrong argument or bot, and HarnessError if the run cannot finish, as when a bot faults in
    match after match.

    >>> compare("builtin:greedy", "builtin:random", game="blokus", players=2, seed=1).verdict
    'better'
    """
    return prepare_comparison(new, old, matches, settings, Reporter()).play_or_raise()


@as_harness_errors()
def tune(bot: StrPath, *, write: bool = False, **settings: Unpack[ExperimentOptions]) -> Tuning:
    """Search for better values of a bot's parameters, and check them, as `harness tune` does.

    `bot` is a BOT string, and cannot be a class. The parameters that have a `min` and a `max` for
    this game are tuned. With `write=True`, values that prove better are put into the bot's
    bot.yaml. The other keywords are those of `compare`, except for `matches`. `max_matches` is
    20,000 by default, and the default opponent is the bot with its present values.

    Returns a `Tuning`. Its `params` are the values that were found, and `improved` says whether
    they beat the present ones. Raises UsageError for a wrong argument, if there is nothing to tune,
    or if `write` has nowhere to put the values. Raises HarnessError if the run cannot finish, as
    when the bot faults in match after match, whatever the values.

    >>> tuning = tune("builtin:greedy", game="modern_art", max_matches=80, seed=1)
    >>> list(tuning.details)
    ['share', 'raise_by']
    """
    return prepare_tuning(bot, write, settings, Reporter()).play_or_raise()
