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
from harness.machine import lack_of_room
from harness.paths import DATABASE_MARK, bots_folder, database_files, link_or_copy
from harness.storage import schema

_APPLICATION_ID = int.from_bytes(DATABASE_MARK)
_START_OVER = "It is left as it is; `harness tournament --fresh` sets it aside and starts over."
_NEEDS_A_LOCAL_DISK = (
    "The database needs locks and shared memory, which a network file system may lack. "
    "Keep it on a local disk, with --database or the config's `database`."
)
_SHARING_ERRORS = ("SQLITE_IOERR_SHM", "SQLITE_IOERR_MMAP", "SQLITE_PROTOCOL", "SQLITE_NOLFS")


class Damage(Exception):
    """The rows do not fit together. Raised inside `opened`, it is explained like other damage."""


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """SQLite has no checksums, so any value may have been changed on disk."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, OSError):
        raise Damage(f"{what} cannot be read") from None


@contextmanager
def opened(path: Path, writing: bool) -> Iterator[sqlite3.Connection]:
    """Connect to the database. A new one can be read by its owner alone, since it holds the seed.

    A reader never changes the file: it reads an older schema from a migrated copy.
    """
    if path.is_dir():
        raise UsageError(f"the database {path} is a folder; name a file")
    try:
        with closing(_to_write(path)) if writing else _to_read(path) as connection:
            version = _version(connection, path)
            if writing:
                _check_whole(connection, version)
                if not version:  # In the file itself, and not only in its log.
                    connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                if connection.execute("PRAGMA journal_mode = WAL").fetchone() != ("wal",):
                    raise HarnessError(f"cannot use {path}. {_NEEDS_A_LOCAL_DISK}")
                # A crash of the whole machine may cost the last commits, which are played again.
                connection.execute("PRAGMA synchronous = NORMAL")
                _migrate(connection, version)
                yield connection
                connection.commit()
            else:
                is_old = version < schema.VERSION
                with closing(_migrated(connection, path) if is_old else connection) as reader:
                    reader.execute("PRAGMA query_only = ON")
                    reader.execute("BEGIN")
                    yield reader
    except (sqlite3.Error, zlib.error, msgspec.DecodeError, UnicodeDecodeError, Damage) as error:
        raise HarnessError(_explain(error, path, writing)) from None


@contextmanager
def empty_database() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect("", isolation_level=None)) as connection:
        _migrate(connection, 0)
        yield connection


def _connect(path: Path, query: str = "") -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{query}"
    return sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None)


def _to_write(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.touch(0o600)
    _, log, index, *_ = database_files(path)
    if strays := [file for file in (log, index) if file.exists() and not os.access(file, os.W_OK)]:
        names = " and ".join(file.name for file in strays)
        if log.exists() and log.stat().st_size:
            raise HarnessError(f"cannot write to {names}, beside {path}; make them writable")
        raise HarnessError(
            f"cannot write to {names}, which a reader left beside {path}. "
            "They hold no results: delete them, and run the same command again."
        )
    return _connect(path)


@contextmanager
def _to_read(path: Path) -> Iterator[sqlite3.Connection]:
    """A guest must not make SQLite's -wal and -shm files, which the owner could not write to."""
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
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            shutil.copyfile(log, f"{folder}/copy-wal")
            path, query = Path(shutil.copyfile(path, f"{folder}/copy")), "mode=rw"
        yield stack.enter_context(closing(_connect(path, query)))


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
        raise Damage("it has no version")
    return int(version)


def _check_whole(connection: sqlite3.Connection, version: int) -> None:
    """Look for damage before anything is written, so that a damaged file stays as it is."""
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise Damage(verdict.splitlines()[-1])
    for problem, query in schema.CHECKS.items() if version else ():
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


def _migrated(connection: sqlite3.Connection, path: Path) -> sqlite3.Connection:
    """Connect to an up-to-date copy of an older database. It is made again if that changes."""
    statuses = [file.stat() for file in database_files(path)[:2] if file.exists()]
    state = [(s.st_ino, s.st_size, s.st_ctime_ns) for s in statuses if s.st_size]
    with _copying:
        if _copies.get(path, [None])[0] != (state, schema.VERSION):
            folder = tempfile.TemporaryDirectory(prefix="harness-")
            with closing(_connect(Path(folder.name, "copy"))) as copy:
                connection.backup(copy)
                copy.execute("PRAGMA journal_mode = MEMORY")
                _migrate(copy, copy.execute("PRAGMA user_version").fetchone()[0])
                copy.commit()
            _copies[path] = (state, schema.VERSION), folder
        return _connect(Path(_copies[path][1].name, "copy"))


_copies: dict[Path, tuple[object, tempfile.TemporaryDirectory[str]]] = {}
_copying = threading.Lock()


def _explain(error: Exception, path: Path, writing: bool) -> str:
    code = getattr(error, "sqlite_errorname", "")
    may_be_space = writing and code.startswith(("SQLITE_IOERR", "SQLITE_CANTOPEN"))
    if code == "SQLITE_FULL" or (may_be_space and lack_of_room(path.parent)):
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


class DatabaseGone(HarnessError):
    """The open database is no longer at its path, so nothing more can be stored."""


class FileWatch:
    """Notices that an open database was moved, replaced or deleted, which SQLite does not."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path, self._connection = path, connection
        self._mode = path.stat().st_mode & 0o777
        self._identities = {file: _identity(file) for file in database_files(path)[:3]}

    def check(self) -> None:
        """Make sure that the file is still there after a commit. If not, save a copy and raise."""
        gone = [file for file, was in self._identities.items() if _identity(file) != was]
        if not gone:
            return
        copy = self._rescue()
        # The log goes into the file itself, wherever that now is, and not into its successor.
        with suppress(sqlite3.Error, OSError):
            if not self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                for file in self._identities.keys() - {self._path, *gone}:
                    file.unlink()
        raise DatabaseGone(
            f"{gone[0]} was moved, replaced or deleted during the run. Every match so far is "
            f"saved in {copy}. To go on, move that file to {self._path}, or give it as --database."
        )

    def _rescue(self) -> Path:
        for folder in (self._path.parent, Path(), Path(tempfile.gettempdir())):
            with suppress(OSError, sqlite3.Error):
                copy = _unused_name(folder.absolute() / self._path.name, "rescued-")
                copy.touch(self._mode | 0o600, exist_ok=False)
                with closing(_connect(copy)) as target:
                    self._connection.backup(target)
                return copy
        raise DatabaseGone(f"{self._path} went away during the run, and no copy could be saved")


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Lock the database against a second run. The system drops the lock however this one ends."""
    lock_path = Path(f"{path}-lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        while True:
            with lock_path.open("a") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    # If it can be shared, it was only `present_run` taking a look.
                    fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    continue
                # The last holder may have removed the file just after we opened it.
                if os.fstat(lock.fileno()).st_nlink:
                    held = os.dup(lock.fileno())
                    break
    except BlockingIOError:
        raise HarnessError(
            f"another run is already using {path}; wait for it, or choose another --database"
        ) from None
    except OSError as error:
        if error.errno in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise HarnessError(f"cannot lock {path}. {_NEEDS_A_LOCAL_DISK}") from None
        raise HarnessError(f"cannot write beside {path}: {error.strerror}") from None
    try:
        with suppress(OSError):  # A full disk is told of when results cannot be written.
            os.ftruncate(held, 0)
            os.write(held, f"{os.getpid()}-{time.time_ns()}".encode())
        yield
    finally:
        with suppress(OSError):
            if os.path.samestat(lock_path.stat(), os.fstat(held)):
                lock_path.unlink()
        os.close(held)


def present_run(path: Path) -> str | None:
    """Give the mark of the run that is using the database at this moment, or None if none is."""
    with suppress(OSError), open(f"{path}-lock", errors="replace") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return lock.read(100)
    return None


def set_aside(path: Path) -> Path | None:
    """Rename the database, and give its new path."""
    if not path.is_file():
        return None
    # Fold the write-ahead log in first, so that one rename moves everything.
    with suppress(sqlite3.Error), closing(_connect(path)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    aside = _unused_name(path)
    for old, new in zip(database_files(path), database_files(aside), strict=True):
        if not old.name.endswith("-lock"):
            # A reader, such as `harness serve`, removes the log when it closes: at any moment.
            with suppress(FileNotFoundError):
                old.rename(new)
    if bots_folder(path).is_dir():
        # Both databases need the files. Stored files never change, so they can be shared.
        shutil.copytree(bots_folder(path), bots_folder(aside), copy_function=link_or_copy)
    return aside


def _unused_name(path: Path, prefix: str = "") -> Path:
    stamp = prefix + time.strftime("%Y%m%d-%H%M%S")
    names = (f"{path.stem}.{stamp}{f'-{n}' if n else ''}{path.suffix}" for n in range(1000))
    return next(other for other in map(path.with_name, names) if not other.exists())
