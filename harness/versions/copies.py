"""A folder that holds a bot's files, each at its usual absolute path below one root."""

import json
import os
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.paths import remove_tree
from harness.versions.digests import copy_content
from harness.versions.snapshot import Snapshot


class Entry(NamedTuple):
    """What to put at one path. With neither a source nor a link, it is a folder."""

    key: str = ""  # Equal for equal contents. A file with none lasts for one run.
    source: str = ""
    link: str = ""
    executable: bool = False
    mtime_ns: int = 0
    digest: str = ""  # If given, the source is checked against it.


def entries_of(bot: Snapshot, for_build: bool) -> dict[str, Entry]:
    """List a snapshot's folders and files by their usual paths."""
    entries = dict.fromkeys(map(bot.path, (".", *bot.folders)), Entry())
    for name, file in bot.files.items():
        if for_build or not file.for_build:
            key = f"{file.digest} {file.executable} {file.link}"
            details = (file.link or "", file.executable, file.mtime_ns, file.digest)
            entries[bot.path(name)] = Entry(key, bot.local.contents[file.digest], *details)
    return entries


def entries_below(source: str, place: str) -> dict[str, Entry]:
    """List a file, or a folder with all in it, as it is to be at another place."""
    entries, source = {}, os.path.realpath(source)
    for path, status in _walk(source):
        entry = Entry()
        if stat.S_ISLNK(status.st_mode):
            entry = Entry(link=os.readlink(path))
        elif stat.S_ISREG(status.st_mode):
            entry = Entry("", path, "", bool(status.st_mode & stat.S_IXUSR), status.st_mtime_ns)
        entries[place + path.removeprefix(source)] = entry
    return entries


def env_files_of(bot: Snapshot) -> dict[str, Entry]:
    """List a bot's `.env` files. It gets copies, which last for one run."""
    entries: dict[str, Entry] = {}
    for name, original in bot.local.env_files.items():
        entries |= entries_below(original, bot.path(name))
    return entries


def _walk(top: str) -> Iterator[tuple[str, os.stat_result]]:
    """Yield a path and all below it, each folder before what it holds. No link is followed."""
    paths = [top]
    while paths:
        with suppress(OSError):
            path = paths.pop()
            status = os.lstat(path)
            yield path, status
            if stat.S_ISDIR(status.st_mode):
                paths += [f"{path}/{name}" for name in os.listdir(path)]


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Copy:
    """It notes the status of each file that it writes, and so can tell what a bot has changed."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.root = folder, str(folder / "root")
        self._notes = folder / "notes.json"
        self.noted: dict[str, list[str]] = {}  # By usual path: the key and the stamp.
        self.is_complete = self.has_grown = False
        with suppress(OSError, ValueError):
            self.noted, self.is_complete = json.loads(self._notes.read_bytes()), True

    @property
    def size(self) -> int:
        return sum(int(stamp.split()[0]) for _, stamp in self.noted.values())

    def stamps(self) -> dict[str, str]:
        """Give the present stamp of each file and link, by usual path."""
        return {
            path.removeprefix(self.root): _stamp(status)
            for path, status in _walk(self.root)
            if not stat.S_ISDIR(status.st_mode)
        }

    def unchanged(self) -> dict[str, list[str]]:
        stamps = self.stamps()
        return {path: note for path, note in self.noted.items() if stamps.get(path) == note[1]}

    def fill(self, entries: Mapping[str, Entry]) -> None:
        """Make it hold these entries and nothing else, copying only what it lacks."""
        kept = {
            path: note
            for path, note in self.unchanged().items()
            if note[0] and path in entries and entries[path].key == note[0]
        }
        self.forget()
        needed = {str(folder) for path in kept for folder in Path(path).parents}
        for found, _ in _walk(self.root):
            usual = found.removeprefix(self.root) or "/"
            if usual not in kept and usual not in needed:
                remove_tree(Path(found))
        missing = sorted(entries.keys() - kept.keys())
        for usual in missing:
            path = Path(self.root + usual)
            # A stranger's build may have left a link on the way.
            if os.path.realpath(path) == str(path) and _write(entries[usual], path):
                kept[usual] = [entries[usual].key, _stamp(path.lstat())]
        self.save(kept)
        self.has_grown |= any(entries[usual].key for usual in missing)

    def forget(self) -> dict[str, list[str]]:
        """Mark it as incomplete until the next `save`, and return what had been noted."""
        self._notes.unlink(missing_ok=True)
        return self.noted

    def save(self, noted: dict[str, list[str]]) -> None:
        self.noted, self.is_complete = noted, True
        self._notes.write_text(json.dumps(noted))


def _write(entry: Entry, path: Path) -> bool:
    """Write an entry, unless something is in its way. Returns whether a file or link was made."""
    try:
        (path.parent if entry.source or entry.link else path).mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        return False
    if path.exists():
        return False
    if entry.link:
        path.symlink_to(entry.link)
        return True
    if entry.digest:
        copy_content(entry.source, path, entry.digest)
    else:
        shutil.copyfile(entry.source, path)
    path.chmod(0o755 if entry.executable else 0o644)
    os.utime(path, ns=(entry.mtime_ns, entry.mtime_ns))
    return True
