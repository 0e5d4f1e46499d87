"""The harness's own files on disk, and safe ways to share them between runs."""

import fcntl
import os
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.errors import HarnessError

StrPath = str | os.PathLike[str]

# SQLite's application id, at a fixed place in the header of every results database.
DATABASE_MARK = b"TTHN"
_MARK_AT = 68
REPORT_INVENTORY = ".harness-report"  # In a report's folder: the files that the report wrote.
STORE_MARK = ".harness-bots"  # In the folder that holds the files of stored versions.
_DATABASE_COMPANIONS = ("-wal", "-shm", "-journal", "-lock")


def database_files(database: Path) -> list[Path]:
    """List a database with its logs and its lock, whether or not they exist."""
    return [database, *(Path(f"{database}{suffix}") for suffix in _DATABASE_COMPANIONS)]


def bots_folder(database: Path) -> Path:
    """Return the folder beside a database that holds the files of its bots' versions."""
    return Path(f"{database}-bots")


def holds_results(folder: Path) -> bool:
    """Return whether a folder holds a report, or the files of stored versions."""
    return any(os.path.exists(folder / mark) for mark in (REPORT_INVENTORY, STORE_MARK))


def is_environment(folder: Path) -> bool:
    """Return whether a folder is a Python or conda virtual environment."""
    return any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))


def is_shared_folder(folder: Path) -> bool:
    """Return whether a folder is /tmp, the home folder or above it, and so is not one bot's."""
    return home().is_relative_to(folder) or folder == Path("/tmp")


def is_database_file(path: Path) -> bool:
    """Return whether a file is a results database under any name, or the log or lock of one."""
    if path.name.endswith(_DATABASE_COMPANIONS):
        path = path.with_name(path.name.rpartition("-")[0] or path.name)
    return first_bytes(path, _MARK_AT + len(DATABASE_MARK))[_MARK_AT:] == DATABASE_MARK


def belongs_to_database(path: Path) -> bool:
    """Return whether writing to a path would damage a SQLite database, whoever made it.

    That holds for the database, for its logs and its lock even if they are not there now, and for
    anything in its folder of stored versions. Links are followed.
    """
    real = Path(os.path.realpath(path))
    databases = [Path(str(real).removesuffix(suffix)) for suffix in _DATABASE_COMPANIONS]
    is_stored = any(os.path.exists(folder / STORE_MARK) for folder in real.parents)
    return is_stored or any(map(is_sqlite_file, databases))


def is_sqlite_file(path: Path) -> bool:
    """Return whether a file is a SQLite database, of this program or any other."""
    return first_bytes(path, 16) == b"SQLite format 3\0"


def first_bytes(path: Path, count: int) -> bytes:
    """Read the start of a file, or return b"" if it is not a regular file that can be read."""
    if not os.path.isfile(path):
        return b""
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError:
        return b""


def home() -> Path:
    """Return the home folder. Unlike `Path.home`, this does not fail for a user who has none."""
    return Path(os.path.expanduser("~"))


def cache_folder() -> Path:
    """Return the harness's cache folder, making it if it is missing.

    A temporary folder takes its place if the usual one cannot be written, or has a path that would
    need quoting in a shell. Raises HarnessError if neither can be used.
    """
    from platformdirs import user_cache_dir

    fallback = os.path.join(tempfile.gettempdir(), f"tabletop-harness-{os.getuid()}")
    for name in (user_cache_dir("tabletop-harness"), fallback):
        folder = Path(os.path.realpath(name))
        if os.path.isabs(name) and re.fullmatch(r"[\w/.@+-]+", str(folder)):
            with suppress(OSError):
                folder.mkdir(0o700, parents=True, exist_ok=True)
                if folder.stat().st_uid == os.getuid() and os.access(folder, os.W_OK):
                    return folder
    raise HarnessError("there is nowhere to copy the bots to; set XDG_CACHE_HOME to a folder")


@contextmanager
def locked(folder: Path, kind: int, wait: bool = True, make: bool = True) -> Iterator[Path]:
    """Hold a lock on a folder. `kind` is `fcntl.LOCK_SH` or `fcntl.LOCK_EX`.

    With `make`, a missing folder is created. Raises OSError if the folder cannot be opened, or if
    `wait` is False and the lock cannot be taken at once.
    """
    if make:
        folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if wait:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(descriptor, kind)
        else:
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        yield folder
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, which then replaces `path` in one step.

    If the block raises an exception, `path` is left as it was.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def link_or_copy(source: str, target: str) -> None:
    """Make a hard link to a file, or a copy if the file system refuses the link."""
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, target, follow_symlinks=False)


def remove_tree(path: Path) -> None:
    """Remove a file, a link, or a folder with all in it, even folders that were made read-only."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(0o700)
        for entry in path.iterdir():
            remove_tree(entry)
        path.rmdir()


def forget_unused(cache: Path) -> None:
    """Remove the folders of a cache that nothing has touched for a month."""
    month_ago = time.time() - 30 * 24 * 60 * 60
    with suppress(OSError):
        for folder in cache.iterdir():
            if folder.stat().st_mtime < month_ago:
                remove_tree(folder)
