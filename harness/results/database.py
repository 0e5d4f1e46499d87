"""Opens, checks, locks and sets aside the database file, and explains what goes wrong."""

import fcntl
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from harness.errors import HarnessError, UsageError
from harness.paths import DATABASE_MARK, database_files
from harness.results import schema

_APPLICATION_ID = int.from_bytes(DATABASE_MARK)
_START_OVER = "It is left as it is; `harness tournament --fresh` sets it aside and starts over."


@contextmanager
def opened(path: Path, writing: bool) -> Iterator[sqlite3.Connection]:
    """A reader never changes the file: an older schema is migrated in a copy."""
    if path.is_dir():
        raise UsageError(f"the database {path} is a folder; name a file")
    try:
        with closing(_connect(path, writing)) as connection:
            version = _version(connection, path)
            if writing:
                _check_pages(connection, path)
                _migrate(connection, version)
                connection.execute("PRAGMA journal_mode = WAL")
                # A crash of the whole machine may cost the last commits, which are played again.
                connection.execute("PRAGMA synchronous = NORMAL")
                yield connection
            elif version == schema.VERSION:
                connection.execute("PRAGMA query_only = ON")
                connection.execute("BEGIN")
                yield connection
            else:
                with in_memory(connection, version) as copy:
                    yield copy
    except (sqlite3.Error, zlib.error, msgspec.DecodeError) as error:
        raise HarnessError(_explain(error, path, writing)) from None


@contextmanager
def in_memory(
    original: sqlite3.Connection | None = None, version: int = 0
) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
        if original and version:
            original.backup(copy)
        _migrate(copy, version)
        yield copy


def _connect(path: Path, writing: bool) -> sqlite3.Connection:
    uri = path.absolute().as_uri()
    if not writing:
        # SQLite cannot share a database in a folder where it may not make its index file.
        alone = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
        uri += "?immutable=1" if alone else "?mode=rw"
    return sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None)


def _version(connection: sqlite3.Connection, path: Path) -> int:
    mark, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if mark != _APPLICATION_ID and (mark or version or tables):
        raise HarnessError(f"{path} is another program's database; name a different file")
    if version > schema.VERSION:
        raise HarnessError(
            f"{path} comes from a newer harness (schema version {version}; this one reads up to "
            f"{schema.VERSION}). It is left as it is: upgrade the harness to use it."
        )
    # SQLite takes a one-byte file for an empty database.
    if version < 0 or (tables and not version) or path.stat().st_size == 1:
        raise HarnessError(f"{path} is damaged, or is no database. {_START_OVER}")
    return int(version)


def _check_pages(connection: sqlite3.Connection, path: Path) -> None:
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise HarnessError(f"{path} is damaged ({verdict.splitlines()[-1]}). {_START_OVER}")


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(schema.MIGRATIONS[version:], version + 1):
        connection.executescript(
            f"BEGIN; {script}; PRAGMA application_id = {_APPLICATION_ID}; "
            f"PRAGMA user_version = {number}; COMMIT;"
        )


def _explain(error: Exception, path: Path, writing: bool) -> str:
    code = getattr(error, "sqlite_errorname", "")
    if writing and code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return (
            f"cannot write to {path} ({error}); is the disk full? The stored matches are safe: "
            "make room, and run the same command again."
        )
    if code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY", "SQLITE_IOERR")):
        return f"cannot use {path}: {error}"
    return f"{path} is damaged, or is no database ({error}). {_START_OVER}"


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuses a second run. The system drops the lock however this process ends."""
    lock_path = Path(f"{path}-lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        while True:
            with lock_path.open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # The last holder may have removed the file just after we opened it.
                if os.fstat(lock.fileno()).st_nlink:
                    held = os.dup(lock.fileno())
                    break
    except BlockingIOError:
        raise HarnessError(
            f"another run is already using {path}; wait for it, or choose another --database"
        ) from None
    except OSError as error:
        raise HarnessError(f"cannot write beside {path}: {error.strerror}") from None
    try:
        yield
    finally:
        with suppress(OSError):
            lock_path.unlink()
        os.close(held)


def set_aside(path: Path) -> Path | None:
    """Rename the database, and give its new path."""
    if not path.is_file():
        return None
    # Fold the write-ahead log in first, so that one rename moves everything.
    with suppress(sqlite3.Error), closing(_connect(path, writing=True)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (f"{path.stem}.{stamp}{f'-{n}' if n else ''}{path.suffix}" for n in range(1000))
    aside = next(other for other in map(path.with_name, names) if not other.exists())
    for old, new in zip(database_files(path), database_files(aside), strict=True):
        if not old.name.endswith("-lock"):
            # A reader, such as `harness serve`, removes the log when it closes: at any moment.
            with suppress(FileNotFoundError):
                old.rename(new)
    return aside
