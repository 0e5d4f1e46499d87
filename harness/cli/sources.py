"""Finds the results that a command was pointed at."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.config.bots import parse_bot
from harness.config.load import load_config
from harness.config.model import Config
from harness.errors import UsageError, suggest
from harness.paths import database_files, first_bytes, is_database_file
from harness.records import MatchRecord
from harness.results.rows import StoredDivision
from harness.results.source import RecordFile, Source
from harness.results.store import Store, read_store
from harness.roster.prepare import Roster
from harness.terminal.output import show


def config_for_reading(path: Path, database: Path | None) -> Config:
    if is_database_file(path):
        raise UsageError(f"{path} is a database; give its config, and this as --database")
    config = load_config(path, database=database, need_bots=False)
    if not config.database.exists():
        if database:
            raise UsageError(f"there is no database {database}")
        show([f"There are no results yet: run `harness tournament {path}`"], err=True)
    return config


def is_record_file(path: Path) -> bool:
    return (
        first_bytes(path, 200).lstrip(b"\xef\xbb\xbf{ \t\r\n").startswith((b'"spec"', b'"format"'))
    )


@contextmanager
def open_source(path: Path, database: Path | None) -> Iterator[Source]:
    """`path` is a config, or a record that `harness match --save` wrote."""
    if is_record_file(path):
        yield RecordFile(path)
    else:
        with read_store(config_for_reading(path, database).database) as store:
            yield store


def find_record(path: Path, database: Path | None, match_id: int | None) -> MatchRecord:
    with open_source(path, database) as source:
        if match_id is not None:
            return source.record(source.match(match_id))
        if isinstance(source, RecordFile):
            return source.record(source.only)
    raise UsageError(f"add the match's id; `harness matches {path}` lists them")


def roster_of_one(
    path: Path, database: Path | None, name: str | None, bot: str | None, sandbox: bool
) -> Roster:
    """The config's bot of that `name`, or `bot`, which is such a name or any BOT."""
    if not is_record_file(path):
        config = config_for_reading(path, database)
        if (key := name or bot or "") in config.bots:
            private = [path, *database_files(config.database)]
            return Roster([*config.bots.values()], private, sandbox or config.sandbox, [key])
    if bot is None:
        raise UsageError(f"{path} does not say how to start {name}; give it as --bot BOT")
    return Roster([parse_bot(bot, Path.cwd())], [path], sandbox)


def named_divisions(divisions: list[StoredDivision], name: str | None) -> list[StoredDivision]:
    chosen = [division for division in divisions if name in (None, division.name)]
    if name is not None and not chosen:
        names = dict.fromkeys(division.name for division in divisions)
        raise UsageError(f"no division called {name} has been run; {suggest(name, names)}")
    return chosen


def shown_divisions(
    store: Store, config: Config, name: str | None, everything: bool = False
) -> list[StoredDivision]:
    current = store.current_divisions(division.name for division in config.divisions)
    earlier = [d for d in store.divisions if everything and d not in current]
    if store.divisions and not (current or earlier or name):
        show(["None of this config's divisions has been run; see `leaderboard --all`"], err=True)
    return named_divisions(current + earlier, name)
