"""Plays a contest's closing run, and writes its gradebook."""

from pathlib import Path

from harness.api.results import Results
from harness.api.tournaments import play_config
from harness.config.load import load_config
from harness.contest.entrants import read_roll
from harness.contest.gradebook import Gradebook, check_gradable
from harness.errors import UsageError
from harness.execution.executor import Executor
from harness.paths import replacing
from harness.reporter import Reporter
from harness.storage.store import read_store


def grade(
    source: Path,
    output: Path,
    database: Path | None,
    executor: Executor,
    reporter: Reporter,
    again: bool = False,
) -> Results:
    """Play what the closing run still lacks, write the gradebook to `output`, and open the results.

    `source` is the config, and `again` retries the submissions whose builds have failed. Raises
    UsageError, before anything is played, if the config cannot give a gradebook or `output` is one
    of the contest's own files.
    """
    config = load_config(source, database=database, run_here=not executor.scheduler)
    if any(output.resolve().is_relative_to(path.resolve()) for path in config.private_files):
        raise UsageError(f"{output} is one of the contest's own files; give another --output")
    roll = read_roll(config)
    check_gradable(config, roll)
    played = play_config(config, roll, executor, reporter, again=again, closing=True)
    results = Results(config.path, config)
    with read_store(config.database) as store:
        boards = {d.name: results.leaderboard_in(store, d) for d in results.shown_divisions(store)}
        overview = results.overview_of(store, store.contest, lambda division: boards[division.name])
        gradebook = Gradebook(played, roll, store.contest, overview, boards)
    with replacing(output) as draft:
        draft.touch(0o600)
        draft.write_bytes(gradebook.as_csv())
    return results
