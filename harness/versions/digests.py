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
    """Whether a file changed so long ago that another change would give it a new timestamp."""
    has_fractions = changed_ns % 10**9 != 0  # Some file systems count whole seconds, or even two.
    tick_ns = 2e7 if has_fractions else 2e9
    return time.time_ns() > changed_ns + tick_ns


class Hasher:
    """Digests files, and remembers each digest for as long as the file's status is the same."""

    def __init__(self, folder: str | Path, is_linked: bool = False) -> None:
        """Load the digests that were saved for this folder.

        Set `is_linked` if the files get hard links. A new link changes a file's ctime, so the ctime
        is then disregarded.
        """
        self._is_linked = is_linked
        self._path = cache_folder() / "digests" / derive(str(folder))
        self._known: dict[str, tuple[str, str]] = {}  # By path: the file's status, and its digest.
        self._is_dirty = False
        with suppress(OSError, ValueError):
            self._known = json.decode(self._path.read_bytes(), type=dict[str, tuple[str, str]])

    def digest(self, path: Path, just_written: str | None = None) -> str:
        """Return a file's SHA-256 in hexadecimal. Raises OSError if the file cannot be read.

        A caller that has just written the file passes its digest as `just_written`, to save a read.
        """
        key = ascii(str(path))
        status = path.stat()
        stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
        if not self._is_linked:
            stamp += f" {status.st_ctime_ns}"
        known_stamp, known_digest = self._known.get(key, ("", ""))
        if known_stamp == stamp:
            return known_digest
        can_remember = just_written or is_settled(status.st_ctime_ns)
        with path.open("rb") as file:
            digest = just_written or hashlib.file_digest(file, "sha256").hexdigest()
        if can_remember:
            self._known[key] = (stamp, digest)
            self._is_dirty = True
        return digest

    def file_record(self, path: Path) -> File:
        """Return a snapshot's record of a file. Raises OSError if the file cannot be read."""
        status = path.stat()
        return File(self.digest(path), status.st_size, os.access(path, os.X_OK), status.st_mtime_ns)

    def save(self) -> None:
        """Save any new digests in the cache. A failure to write them is ignored."""
        if self._is_dirty:
            with suppress(OSError), replacing(self._path) as draft:
                draft.write_bytes(json.encode(self._known))
            self._is_dirty = False


def copy_content(source: str, target: Path, digest: str) -> None:
    """Copy a file. Raises UsageError if it has gone, or no longer has this digest."""
    checksum = hashlib.sha256()
    with suppress(FileNotFoundError), open(source, "rb") as old, target.open("wb") as new:
        while data := old.read(1 << 20):
            checksum.update(data)
            new.write(data)
    if checksum.hexdigest() != digest or not target.exists():
        raise UsageError(f"{source} changed while it was being copied; run the command again")
