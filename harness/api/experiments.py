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
from harness.execution.executor import Executor, Lineup
from harness.execution.pool import Pool
from harness.games.registry import own_errors
from harness.match.game_files import read_book
from harness.paths import StrPath, bots_folder, database_files
from harness.reporter import Reporter
from harness.runs.comparison import Comparison, ComparisonRun, gap_of, matches_a_deal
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
    """The keyword arguments that `compare`, `tune` and `history` share."""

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
        self.against, self._series = as_list(given.get("against") or ()), given
        if given.get("opening_moves") is not None and not given.get("openings"):
            raise UsageError("--opening-moves goes with --openings")
        self.margin = self._parsed("margin", _parse_margin, 0.02)
        self._executor = Executor(
            given.get("jobs"), given.get("scheduler"), given.get("insecure", False)
        )
        database = given.get("database")
        self.database = path = None if database is None else Path(os.path.realpath(database))
        self.private_files = [*database_files(path), bots_folder(path)] if path else []

    def dealer(
        self, subjects: Mapping[str, AnyBot], reporter: Reporter
    ) -> tuple[list[str], Dealer]:
        """Freeze the bots. Returns the subjects' names, and a dealer with their opponents.

        The subjects are by their roles. Unless others were given, the last is the opponent.
        """
        bots = [*subjects.values()]
        everyone = [*bots, *(self.against or bots[-1:])]
        lineup = self.lineup(everyone, reporter, private=self.private_files, roles=[*subjects])
        names, opponents = lineup.names[: len(bots)], lineup.names[len(bots) :]
        return names, self.dealer_for(lineup, opponents, lineup.manifests)

    def dealer_for(self, lineup: Lineup, opponents: Sequence[str], playing: Bots) -> Dealer:
        """Make a dealer for a table that all the `playing` bots can sit at."""
        given = self._series
        openings, game, players = given.get("openings"), given.get("game"), given.get("players")
        conditions, book = self.table(game, players, playing, is_varied=not openings)
        if openings:
            book = read_book(Path(openings), conditions, given.get("opening_moves"))
            conditions = replace(conditions, openings=book.digest)
        return Dealer(lineup, opponents, conditions, book, self.seed)

    @contextmanager
    def own_database(self) -> Iterator[None]:
        """Keep other runs from the database, if there is one. A tournament's is refused."""
        database = self.database
        if not database:
            yield
            return
        with sole_writer(database):
            with read_store(database) as store:
                is_taken = any(not division.experiment for division in store.divisions)
            if is_taken or (self.config and database == self.config.database):
                raise UsageError(f"{database} is a tournament's; give another --database")
            yield

    def keep_files(self, lineup: Lineup) -> Lineup:
        """Store the bots' files beside the database, if there is one."""
        if not self.database:
            return lineup
        return lineup._replace(roster=FileStore(bots_folder(self.database)).add(lineup.roster))

    def open_pool(self, lineup: Lineup, reporter: Reporter) -> AbstractContextManager[Pool]:
        return self.pool(lineup, self._executor, reporter, reuse=True)

    @contextmanager
    def run(self, dealer: Dealer, reporter: Reporter) -> Iterator[Run]:
        with self.own_database():
            lineup = self.keep_files(dealer.lineup)
            with self.open_pool(lineup, reporter) as pool, write_store(self.database) as writer:
                yield Run(pool, lineup.roster, self.resources, writer, reporter)


def _parse_margin(text: str) -> float:
    """Read a gap in place score, or one in Elo such as `10 Elo`."""
    in_elo = re.fullmatch(r"(?i)(.*?)\s*elo\s*", text)
    if in_elo:
        return gap_of(parse_real(in_elo[1], 1, 1000))
    try:
        return parse_real(text, 0.001, 0.5)
    except UsageError as error:
        raise UsageError(f"{error}, or one in Elo such as 10elo") from None


class Prepared(Generic[ResultT]):
    """An experiment that is ready to be played. Its `experiment` has a result at any time."""

    def __init__(self, experiment: Experiment[ResultT], settings: ExperimentSettings) -> None:
        self.experiment, self.settings = experiment, settings

    def play(self, reporter: Reporter) -> ResultT:
        with self.settings.run(self.experiment.dealer, reporter) as run:
            self.experiment.play(run, self.settings.seed_is_drawn)
        return self.experiment.result()

    def play_or_raise(self) -> ResultT:
        result = self.play(Reporter())
        if self.experiment.failure:
            raise HarnessError(self.experiment.failure)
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
    new: AnyBot, old: AnyBot, matches: int | None, given: ExperimentOptions, reporter: Reporter
) -> Prepared[Comparison]:
    settings, budget = ExperimentSettings(given), given.get("max_matches")
    if matches is not None and budget is not None:
        raise UsageError("--matches plays a fixed number, so leave out --max-matches")
    (new, old), dealer = settings.dealer({"new": new, "old": old}, reporter)
    step = matches_a_deal(dealer, old)
    if matches is not None and matches < 1:
        raise UsageError("--matches must be 1 or more")
    if budget is not None and budget < step:
        raise UsageError(f"--max-matches: one deal alone takes {step} matches")
    budget = step * math.ceil(matches / step) if matches else budget or limits.COMPARE_MATCHES
    run = ComparisonRun(new, old, dealer, settings.margin, budget, is_fixed=bool(matches))
    return Prepared(run, settings)


def prepare_tuning(
    bot: AnyBot, write: bool, given: ExperimentOptions, reporter: Reporter
) -> PreparedTuning:
    if not isinstance(bot, str | os.PathLike):
        raise UsageError("a tuning needs a BOT string, since the ranges are in its bot.yaml")
    settings = ExperimentSettings(given)
    (start,), dealer = settings.dealer({"start": bot}, reporter)
    bots, trial, tuned = dealer.lineup.roster.bots, f"{start}@trial", f"{start}@tuned"
    bots[trial] = bots[tuned] = bots[start]
    manifest = _manifest_to_write(start, bots[start], dealer.conditions.game) if write else None
    budget = (
        limits.TUNE_MATCHES if (given_budget := given.get("max_matches")) is None else given_budget
    )
    run = TuningRun((start, trial, tuned), dealer, settings.margin, budget)
    prepared = PreparedTuning(run, settings)
    prepared.manifest = manifest
    return prepared


def _manifest_to_write(name: str, bot: Snapshot, game: str) -> Path:
    """Make sure, before any match is played, that the values will have somewhere to go."""
    # Other values than the present ones, which would hide that an alias changes with them.
    params = tunable(name, bot.manifest, game).items()
    values = {key: each.value + number for number, (key, each) in enumerate(params, 1)}
    if not bot.local.manifest_file:
        lack = f"has no {MANIFEST_NAME}, or is an earlier version"
        raise UsageError(f"--write: {name} {lack}, so there is nowhere to put the values")
    write_values(manifest := Path(bot.local.manifest_file), values, dry_run=True)
    return manifest


@own_errors()
def compare(
    new: AnyBot, old: AnyBot, *, matches: int | None = None, **settings: Unpack[ExperimentOptions]
) -> Comparison:
    """Find out whether one bot is better than another, as `harness compare` does.

    It raises HarnessError if a bot faults in match after match.
    """
    return prepare_comparison(new, old, matches, settings, Reporter()).play_or_raise()


@own_errors()
def tune(bot: StrPath, *, write: bool = False, **settings: Unpack[ExperimentOptions]) -> Tuning:
    """Search for better values of a bot's parameters, and check them, as `harness tune` does.

    It raises HarnessError if a bot faults in match after match, whatever the values.
    """
    return prepare_tuning(bot, write, settings, Reporter()).play_or_raise()
