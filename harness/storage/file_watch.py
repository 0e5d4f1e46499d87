"""Rescues a run's results if its database is moved, replaced or deleted while it is open."""

import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from harness.errors import HarnessError
from harness.paths import database_files
from harness.storage.database import connect, unused_name


class DatabaseGone(HarnessError):
    """The open database is no longer at its path, so nothing more can be stored."""


class FileWatch:
    """Notices that an open database was moved, replaced or deleted, which SQLite does not."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path = path
        self._connection = connection
        self._mode = path.stat().st_mode & 0o777
        self._identities = {file: _identity(file) for file in database_files(path)[:3]}

    def check(self) -> None:
        """Raise DatabaseGone, after saving a copy, if any of the database's files has gone.

        Call it after a commit.
        """
        gone = [file for file, was in self._identities.items() if _identity(file) != was]
        if not gone:
            return
        copy = self._rescue()
        # Empty the log into the open file, wherever that now is, and remove the log. Otherwise
        # SQLite would apply it to the next database at this path.
        with suppress(sqlite3.Error, OSError):
            is_busy = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            if not is_busy:
                for file in self._identities.keys() - {self._path, *gone}:
                    file.unlink()
        raise DatabaseGone(
            f"{gone[0]} was moved, replaced or deleted during the run. Every match so far is "
            f"saved in {copy}. To go on, move that file to {self._path}, or give it as --database."
        )

    def _rescue(self) -> Path:
        """Copy the open database into the first folder that takes it, and return the copy."""
        for folder in (self._path.parent, Path(), Path(tempfile.gettempdir())):
            with suppress(OSError, sqlite3.Error):
                copy = unused_name(folder.absolute() / self._path.name, "rescued-")
                copy.touch(self._mode | 0o600, exist_ok=False)
                with closing(connect(copy)) as target:
                    self._connection.backup(target)
                return copy
        raise DatabaseGone(f"{self._path} went away during the run, and no copy could be saved")


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
