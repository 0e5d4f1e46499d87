"""Digests and copies the contents of files."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from msgspec import json

from harness.errors import UsageError
from harness.paths import cache_folder, replacing
from harness.seeds import derive
from harness.versions.snapshot import File


def is_settled(changed_ns: int) -> bool:
    """Whether a file's clock has ticked since it changed, so that another change would show."""
    return time.time_ns() > changed_ns + (2e7 if changed_ns % 10**9 else 2e9)


class Hasher:
    """Digests files, and remembers the digests by each file's status so as not to read it again."""

    def __init__(self, folder: str | Path, is_linked: bool = False) -> None:
        """Load what is known of a folder. A new hard link to a file changes its ctime."""
        self._is_linked = is_linked
        self._path = cache_folder() / "digests" / derive(str(folder))
        self._known: dict[str, tuple[str, str]] = {}
        self._has_news = False
        with suppress(OSError, ValueError):
            self._known = json.decode(self._path.read_bytes(), type=dict[str, tuple[str, str]])

    def digest(self, path: Path, just_written: str | None = None) -> str:
        status, key = path.stat(), ascii(str(path))
        state = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
        state += "" if self._is_linked else f" {status.st_ctime_ns}"
        if self._known.get(key, "?")[0] == state:
            return self._known[key][1]
        can_remember = just_written or is_settled(status.st_ctime_ns)
        with path.open("rb") as file:
            digest = just_written or hashlib.file_digest(file, "sha256").hexdigest()
        if can_remember:
            self._known[key], self._has_news = (state, digest), True
        return digest

    def describe(self, path: Path) -> File:
        status = path.stat()
        return File(self.digest(path), status.st_size, os.access(path, os.X_OK), status.st_mtime_ns)

    def save(self) -> None:
        if self._has_news:
            with suppress(OSError), replacing(self._path) as draft:
                draft.write_bytes(json.encode(self._known))
            self._has_news = False


def copy_content(source: str, target: Path, digest: str) -> None:
    """Copy a file, and make sure that it still holds what was digested."""
    found = hashlib.sha256()
    with suppress(FileNotFoundError), open(source, "rb") as old, target.open("wb") as new:
        while data := old.read(1 << 20):
            found.update(data)
            new.write(data)
    if found.hexdigest() != digest or not target.exists():
        raise UsageError(f"{source} changed while it was being copied; run the command again")
