"""The harness's own files on disk."""

import os
from pathlib import Path

# SQLite's application id, at a fixed place in the header of every results database.
DATABASE_MARK = b"TTHN"
_MARK_AT = 68
REPORT_LIST = ".harness-report"  # In a report's folder: the files that the report wrote.
_DATABASE_COMPANIONS = ("-wal", "-shm", "-journal", "-lock")


def database_files(database: Path) -> list[Path]:
    return [database, *(Path(f"{database}{suffix}") for suffix in _DATABASE_COMPANIONS)]


def is_database_file(path: Path) -> bool:
    """Whether it is a results database under any name, or a file that goes with one."""
    if path.name.endswith(_DATABASE_COMPANIONS):
        path = path.with_name(path.name.rpartition("-")[0] or path.name)
    return first_bytes(path, 72)[_MARK_AT:] == DATABASE_MARK


def first_bytes(path: Path, count: int) -> bytes:
    """Empty for anything but a regular file that can be read."""
    if not os.path.isfile(path):
        return b""
    try:
        with path.open("rb") as file:
            return file.read(count)
    except OSError:
        return b""


def home() -> Path:
    """Unlike `Path.home`, it does not fail for a container's user who has none."""
    return Path(os.path.expanduser("~"))


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or home() / ".cache") / "tabletop-harness"
