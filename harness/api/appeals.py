"""Commits to a tournament's seed before play, and verifies its results afterwards."""

from pathlib import Path

from harness.api.results import Results
from harness.config.load import load_config
from harness.config.values import parse_seed
from harness.contest.verification import Verification, Verifier
from harness.errors import UsageError
from harness.match.game_files import Book
from harness.paths import is_sqlite_file
from harness.reporter import Reporter
from harness.runs.tournament import settle_seed
from harness.storage.database import sole_writer
from harness.storage.store import read_store
from harness.storage.writer import write_store


def seed_of(source: Path, database: Path | None, reporter: Reporter) -> str:
    """Return a tournament's seed. If it has none yet, one is drawn and stored for its first run.

    `source` is a config or a database. Raises UsageError for a database that does not hold its
    seed.
    """
    is_config = not is_sqlite_file(source)
    config = load_config(source, database=database, need_bots=False) if is_config else None
    results = Results(source, config)
    with read_store(results.database) as store:
        seed = results.seed(store)
    if seed:
        return seed
    if config is None:
        raise UsageError(f"{source} does not hold its seed; give the config that has it")
    with sole_writer(config.database), write_store(config.database) as writer:
        seed = settle_seed(config, writer, reporter)
        writer.commit()
    return seed


def verify_results(
    results: Results, seed: str | None, commitment: str | None, reporter: Reporter
) -> Verification:
    """Check all stored matches against a published `seed`, or by default the tournament's own.

    A `commitment` is the hash of the seed that was published before play. Raises UsageError for a
    saved record, if there is no database, or if there is a commitment but no seed.
    """
    if results.record_file:
        raise UsageError(f"{results.path} is one match; use `harness replay --verify`")
    if not results.database.exists():
        raise UsageError("there is nothing to verify")
    with read_store(results.database) as store:
        seed = results.seed(store) if seed is None else parse_seed(seed)
        if commitment and seed is None:
            raise UsageError("--commitment needs the --seed")
        return Verifier(store, seed, _books(results), reporter).run(commitment)


def _books(results: Results) -> list[Book]:
    # They are read only along with the bots, which whoever verifies may not have.
    """Read the config's books of openings, or return none if the config cannot be read whole."""
    if not results.config:
        return []
    # Books are loaded only along with the bots, which whoever verifies may not have.
    try:
        config = load_config(results.path, run_here=False)
    except UsageError:
        return []
    return [division.book for division in config.divisions if division.book]
