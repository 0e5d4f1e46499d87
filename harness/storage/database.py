"""Opens, checks, locks and sets aside the database file, and explains what goes wrong."""

import errno
import fcntl
import os
import shutil
import sqlite3
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import msgspec

from harness.errors import HarnessError, UsageError
from harness.machine import why_disk_is_full
from harness.paths import DATABASE_MARK, bots_folder, database_files, link_or_copy
from harness.storage import schema

_APPLICATION_ID = int.from_bytes(DATABASE_MARK)
_START_OVER = "It is left as it is; `harness tournament --fresh` sets it aside and starts over."
_NEEDS_A_LOCAL_DISK = (
    "The database needs locks and shared memory, which a network file system may lack. "
    "Keep it on a local disk, with --database or the config's `database`."
)
_SHARING_ERRORS = ("SQLITE_IOERR_SHM", "SQLITE_IOERR_MMAP", "SQLITE_PROTOCOL", "SQLITE_NOLFS")

# By database: its state when it was last copied, and the folder that holds the migrated copy.
_copies: dict[Path, tuple[object, tempfile.TemporaryDirectory[str]]] = {}
_copying = threading.Lock()


class Damage(Exception):
    """A row cannot be read, or the rows do not fit together.

    `opened` turns it into a HarnessError that names the file.
    """


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Turn any error in reading `what`, such as "a match", into Damage.

    SQLite has no checksums, so any value may have been changed on disk.
    """
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError):
        raise Damage(f"{what} cannot be read") from None


@contextmanager
def opened(path: Path, writing: bool) -> Iterator[sqlite3.Connection]:
    """Connect to the database. A new one can be read by its owner alone, since it holds the seed.

    A writer migrates an older schema, and commits if the block ends without an error. A reader
    never changes the file: it reads an older schema from a migrated copy.

    Raises UsageError if the path is a folder. Raises HarnessError if the file is damaged, is
    another program's or a newer harness's, or if SQLite fails, even inside the block.
    """
    if path.is_dir():
        raise UsageError(f"the database {path} is a folder; name a file")
    try:
        with _writing(path) if writing else _reading(path) as connection:
            yield connection
    except (sqlite3.Error, zlib.error, msgspec.DecodeError, UnicodeDecodeError, Damage) as error:
        raise HarnessError(_explain(error, path, writing)) from None


@contextmanager
def _writing(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(_connect_to_write(path)) as connection:
        version = _schema_version(connection, path)
        _check_for_damage(connection, version)
        if not version:  # Set before WAL mode, so that it is in the file itself and not its log.
            connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        if connection.execute("PRAGMA journal_mode = WAL").fetchone() != ("wal",):
            raise HarnessError(f"cannot use {path}. {_NEEDS_A_LOCAL_DISK}")
        # A crash of the whole machine may cost the last commits, which are played again.
        connection.execute("PRAGMA synchronous = NORMAL")
        _migrate(connection, version)
        yield connection
        connection.commit()


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    with _connect_to_read(path) as connection:
        is_old = _schema_version(connection, path) < schema.VERSION
        reader = _connect_to_migrated_copy(connection, path) if is_old else connection
        with closing(reader):
            reader.execute("PRAGMA query_only = ON")
            reader.execute("BEGIN")  # So that every query sees the same moment.
            yield reader


@contextmanager
def empty_database() -> Iterator[sqlite3.Connection]:
    """Connect to a temporary database that has the tables and no rows."""
    with closing(sqlite3.connect("", isolation_level=None)) as connection:
        _migrate(connection, 0)
        yield connection


def connect(path: Path, query: str = "") -> sqlite3.Connection:
    """Connect to a file, with no checks. `query` holds SQLite's URI parameters."""
    uri = f"{path.absolute().as_uri()}?{query}"
    return sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None)


def _connect_to_write(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.touch(0o600)
    _, log, index, *_ = database_files(path)
    unwritable = [file for file in (log, index) if file.exists() and not os.access(file, os.W_OK)]
    if unwritable:
        names = " and ".join(file.name for file in unwritable)
        if log.exists() and log.stat().st_size:
            raise HarnessError(f"cannot write to {names}, beside {path}; make them writable")
        raise HarnessError(
            f"cannot write to {names}, which a reader left beside {path}. "
            "They hold no results: delete them, and run the same command again."
        )
    return connect(path)


@contextmanager
def _connect_to_read(path: Path) -> Iterator[sqlite3.Connection]:
    """Connect in a way that leaves nothing behind for the database's owner to trip on.

    If another user made SQLite's -wal and -shm files, the owner could not write to them.
    """
    _, log, index, *_ = database_files(path.resolve())
    is_owner = path.stat().st_uid == os.geteuid()
    with ExitStack() as stack:
        if is_owner and os.access(path, os.W_OK) and os.access(log.parent, os.W_OK):
            query = "mode=rw"
        elif not log.exists():
            query = "immutable=1"
        elif index.exists():
            query = "mode=ro&readonly_shm=1"
        else:
            # Reading the log would make the missing index, so read a copy.
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            shutil.copyfile(log, f"{folder}/copy-wal")
            path = Path(shutil.copyfile(path, f"{folder}/copy"))
            query = "mode=rw"
        yield stack.enter_context(closing(connect(path, query)))


def _schema_version(connection: sqlite3.Connection, path: Path) -> int:
    """Read the schema's version, which is 0 for a new file. Refuse a file that is not usable."""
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
        raise Damage("it has no version")
    return int(version)


def _check_for_damage(connection: sqlite3.Connection, version: int) -> None:
    """Look for damage before anything is written, so that a damaged file stays as it is."""
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise Damage(verdict.splitlines()[-1])
    if not version:  # A new file has no tables to check.
        return
    for problem, query in schema.CHECKS.items():
        if connection.execute(query).fetchone():
            raise Damage(problem)


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    """Bring the schema up to date, and leave that uncommitted in case the rows prove damaged."""
    if version == schema.VERSION:
        return
    connection.execute("BEGIN")
    for number, script in enumerate(schema.MIGRATIONS[version:], version + 1):
        for statement in script.split(";"):
            connection.execute(statement)
        for step in schema.FURTHER_STEPS.get(number, ()):
            with decoding("a row of an earlier schema"):
                step(connection)
    connection.execute(f"PRAGMA user_version = {schema.VERSION}")


def _connect_to_migrated_copy(connection: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    """Connect to a migrated copy of an older database. The copy lasts until the file changes."""
    statuses = [file.stat() for file in database_files(path)[:2] if file.exists()]
    state = [(s.st_ino, s.st_size, s.st_ctime_ns) for s in statuses if s.st_size], schema.VERSION
    with _copying:
        copied_state, folder = _copies.get(path, (None, None))
        if folder is None or copied_state != state:
            folder = tempfile.TemporaryDirectory(prefix="harness-")
            with closing(connect(Path(folder.name, "copy"))) as copy:
                connection.backup(copy)
                copy.execute("PRAGMA journal_mode = MEMORY")
                _migrate(copy, copy.execute("PRAGMA user_version").fetchone()[0])
                copy.commit()
            _copies[path] = state, folder
        return connect(Path(folder.name, "copy"))


def _explain(error: Exception, path: Path, writing: bool) -> str:
    code = getattr(error, "sqlite_errorname", "")
    may_be_space = writing and code.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN"))
    if code == "SQLITE_FULL" or (may_be_space and why_disk_is_full(path.parent)):
        return (
            f"cannot write to {path} ({error}); is the disk full? The stored matches are safe: "
            "make room, and run the same command again."
        )
    if code.startswith(_SHARING_ERRORS) or (code.startswith("SQLITE_IOERR") and "LOCK" in code):
        return f"cannot use {path} ({code}). {_NEEDS_A_LOCAL_DISK}"
    if code.startswith("SQLITE_IOERR"):
        return f"cannot use {path}: the disk or its file system reported an error ({code})"
    if code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY", "SQLITE_PERM")):
        private = "" if os.access(path, os.R_OK) else "; you have no permission to read it"
        return f"cannot use {path}: {error}{private}"
    return f"{path} is damaged, or is no database ({error}). {_START_OVER}"


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Lock the database against a second run. The system drops the lock however this run ends.

    Raises HarnessError if another run holds the lock, or if the lock cannot be made.
    """
    lock_path = Path(f"{path}-lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = _take_lock(lock_path)
    except BlockingIOError:
        raise HarnessError(
            f"another run is already using {path}; wait for it, or choose another --database"
        ) from None
    except OSError as error:
        if error.errno in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise HarnessError(f"cannot lock {path}. {_NEEDS_A_LOCAL_DISK}") from None
        raise HarnessError(f"cannot write beside {path}: {error.strerror}") from None
    try:
        with suppress(OSError):  # A full disk is reported later, when results cannot be written.
            os.ftruncate(lock, 0)
            os.write(lock, f"{os.getpid()}-{time.time_ns()}".encode())  # The run's id.
        yield
    finally:
        with suppress(OSError):
            if os.path.samestat(lock_path.stat(), os.fstat(lock)):
                lock_path.unlink()
        os.close(lock)


def _take_lock(lock_path: Path) -> int:
    """Return a descriptor that holds the lock. Raises BlockingIOError if another run holds it."""
    while True:
        with lock_path.open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                # If the lock can be shared, its holder was only `present_run` taking a look.
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                continue
            # The last holder may have removed the file just after we opened it.
            if os.fstat(lock.fileno()).st_nlink:
                return os.dup(lock.fileno())


def present_run(path: Path) -> str | None:
    """Return the id of the run that holds the database's lock now, or None if no run does."""
    with suppress(OSError), open(f"{path}-lock", errors="replace") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return lock.read(100)
    return None


def set_aside(path: Path) -> Path | None:
    """Rename the database with a timestamp, and return its new path. None if there is no file."""
    if not path.is_file():
        return None
    # Fold the write-ahead log in first, so that one rename moves everything.
    with suppress(sqlite3.Error), closing(connect(path)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    aside = unused_name(path)
    for old, new in zip(database_files(path), database_files(aside), strict=True):
        if not old.name.endswith("-lock"):
            # A reader, such as `harness serve`, removes the log when it closes: at any moment.
            with suppress(FileNotFoundError):
                old.rename(new)
    if bots_folder(path).is_dir():
        # Both databases need the files. Stored files never change, so they can be shared.
        shutil.copytree(bots_folder(path), bots_folder(aside), copy_function=link_or_copy)
    return aside


def unused_name(path: Path, prefix: str = "") -> Path:
    """Return a free path beside `path`, with the prefix and a timestamp before its suffix."""
    stamp = prefix + time.strftime("%Y%m%d-%H%M%S")
    endings = ["", *(f"-{number}" for number in range(1, 1000))]
    paths = (path.with_name(f"{path.stem}.{stamp}{ending}{path.suffix}") for ending in endings)
    return next(candidate for candidate in paths if not candidate.exists())
