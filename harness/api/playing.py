"""Plays a match or a tournament.

Neither prints, forks its caller, or touches any process but those that it starts. What they have to
say goes to a `Reporter`: the commands' own, or else the one that logs it.
"""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from harness.api.results import Results
from harness.config.load import load_config
from harness.config.settings import Config
from harness.contest.admission import Admission
from harness.contest.entrants import Roll, read_roll
from harness.errors import HarnessError, UsageError
from harness.execution.executor import Executor
from harness.games.registry import own_errors
from harness.paths import StrPath
from harness.processes.sandbox import find_bubblewrap
from harness.reporter import Reporter
from harness.runs.enrolment import DivisionPlan
from harness.runs.tournament import TournamentRun
from harness.storage.database import sole_writer
from harness.storage.rows import StoredContest
from harness.storage.store import read_store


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
