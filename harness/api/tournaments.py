"""Plays a tournament, or works out what it would play.

Nothing here prints, forks its caller, or touches any process but those that it starts. Messages go
to a `Reporter`: the command's own, or else the default one, which logs them.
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
from harness.games.failures import as_harness_errors
from harness.paths import StrPath
from harness.processes.sandbox import find_bubblewrap
from harness.reporter import Reporter
from harness.runs.enrollment import DivisionPlan
from harness.runs.tournament import TournamentRun
from harness.storage.contest_rows import StoredContest
from harness.storage.database import sole_writer
from harness.storage.store import read_store


@as_harness_errors()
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
    """Play what a config has left to play, as `harness tournament` does, and return its `Results`.

    `config` is the path of a YAML file, or a mapping of the same keys. A mapping's paths are
    relative to the working folder, and its database is `tournament.db` unless it names another.
    Matches are stored as they finish, so a second call plays only those that are still missing.

    - `database` takes the place of the config's database.
    - `fresh=True` starts over. The old database is kept, renamed with the date and time.
    - `bench=False` lets benched bots play, and benches none, however often they fault.
    - `again=True` retries the submissions whose builds have failed.
    - `jobs` is how many matches are played at once. By default, it follows from the cores.
    - `scheduler` is the address of a Dask scheduler whose cluster plays the matches, in place of
      this machine. `insecure=True` allows a remote scheduler without TLS.
    - `reporter` is for the commands, which draw the progress. By default, it is logged.

    Raises UsageError if the config or an argument is wrong, or one of the config's bots cannot be
    built. Raises HarnessError if the run cannot finish, as when another run is using the database.
    A bot's fault raises nothing, and is stored with its match.

    >>> import tempfile
    >>> config = {
    ...     "seed": 1,
    ...     "bots": {"greedy": "builtin:greedy", "random": "builtin:random"},
    ...     "divisions": [{"game": "blokus", "players": 2, "matches_per_bot": 4}],
    ... }
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     results = run_tournament(config, database=f"{folder}/league.db")
    ...     results.leaderboard().standings[0].bot, len(results.matches())
    ('greedy', 4)
    """
    source = config if isinstance(config, Mapping) else Path(config)
    database = None if database is None else Path(database)
    loaded = load_config(source, database=database, run_here=not scheduler)
    executor = Executor(jobs, scheduler, insecure)
    roll = read_roll(loaded)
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
    """Admit the bots, play what is left, and return the config with the admitted bots in it.

    `closing` makes this a contest's closing run. The other flags and the errors are as for
    `run_tournament`.
    """
    if config.sandbox and not executor.scheduler:
        find_bubblewrap()
    with sole_writer(config.database):
        with _admission(config, roll, reporter, fresh=fresh, closing=closing) as admission:
            admitted, roster = admission.examine(executor.jobs, again)
        TournamentRun(admitted, roster, reporter, fresh=fresh, benching=bench).play(executor)
    return admitted


def plan_tournament(
    config: Config, fresh: bool, bench: bool, reporter: Reporter
) -> list[DivisionPlan]:
    """Work out what `run_tournament` would play, if every submission that can be read works."""
    with _admission(config, read_roll(config), reporter, fresh=fresh, closing=False) as admission:
        admitted, roster = admission.assume()
    return TournamentRun(admitted, roster, reporter, fresh=fresh, benching=bench).plan()


@contextmanager
def _admission(
    config: Config, roll: Roll, reporter: Reporter, *, fresh: bool, closing: bool
) -> Iterator[Admission]:
    """Open the admission, with the stored contest and versions if the config needs them.

    Even a fresh start reads the old database, so that a submission can fall back on a stored
    version. If that database is damaged, a fresh start goes on without it.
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
        # A folder that has been emptied is a failed download, and not a class that has left.
        had_hand_ins = any(not submission.is_absent for submission in store.contest.submissions)
        if closing or (had_hand_ins and not fresh):
            roll.require_hand_ins(config)
        # None lets a closing run that has begun go on, which a fresh start must not.
        is_closing = closing if closing or fresh else None
        yield Admission(config, store, reporter, roll, is_closing)
