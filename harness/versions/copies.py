"""A private copy of a bot's files.

A copy has a root folder, and each file lies at its original absolute path below that root, as in
`ROOT/home/ann/bot/main.py`. So relative paths between the files work as they do in place.
"""

import json
import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from harness.paths import remove_tree
from harness.versions.digests import copy_content
from harness.versions.snapshot import Snapshot


class Entry(NamedTuple):
    """What to put at one path. With neither a source nor a link, it is a folder."""

    key: str = ""  # Identifies the contents. A file without a key is deleted after the run.
    source: str = ""  # The file to copy.
    link: str = ""  # The target of a symbolic link.
    executable: bool = False
    mtime_ns: int = 0
    digest: str = ""  # If given, the source must still have this digest.


class Note(NamedTuple):
    """What a copy remembers of a file that it wrote."""

    key: str  # The key of the file's `Entry`.
    stamp: str  # The file's size and times, which change if anyone writes to it.


def entries_of(bot: Snapshot, for_build: bool) -> dict[str, Entry]:
    """List a snapshot's folders and files by their original paths.

    The files that only a build sees, such as a README, are left out unless `for_build` is set.
    """
    entries = dict.fromkeys(map(bot.path, (".", *bot.folders)), Entry())
    for name, file in bot.files.items():
        if for_build or not file.for_build:
            entries[bot.path(name)] = Entry(
                key=f"{file.digest} {file.executable} {file.link}",
                source=bot.local.contents[file.digest],
                link=file.link or "",
                executable=file.executable,
                mtime_ns=file.mtime_ns,
                digest=file.digest,
            )
    return entries


def entries_below(source: str, place: str) -> dict[str, Entry]:
    """List the entries that reproduce the file or folder `source` at the path `place`.

    They have no keys, so they last for one run. A source that is missing gives no entries.
    """
    entries = {}
    source = os.path.realpath(source)
    for path, status in _walk(source):
        entry = Entry()
        if stat.S_ISLNK(status.st_mode):
            entry = Entry(link=os.readlink(path))
        elif stat.S_ISREG(status.st_mode):
            executable = bool(status.st_mode & stat.S_IXUSR)
            entry = Entry(source=path, executable=executable, mtime_ns=status.st_mtime_ns)
        entries[place + path.removeprefix(source)] = entry
    return entries


def env_files_of(bot: Snapshot) -> dict[str, Entry]:
    """List the entries for a bot's `.env` files, whose copies last for one run."""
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
    """A folder of copied files, with notes from which it can tell which files a bot has changed.

    Every path that its methods take or give is an original path, without the root.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.root = str(folder / "root")
        self.notes: dict[str, Note] = {}
        self.is_complete = False  # Whether the notes were saved after the last change.
        self.has_grown = False  # Whether `fill` has added a file that outlasts the run.
        self._notes_file = folder / "notes.json"
        with suppress(OSError, ValueError):
            saved = json.loads(self._notes_file.read_bytes())
            self.notes = {path: Note(*note) for path, note in saved.items()}
            self.is_complete = True

    @property
    def size(self) -> int:
        """The total size of the noted files, in bytes."""
        return sum(int(note.stamp.split()[0]) for note in self.notes.values())

    def stamps(self) -> dict[str, str]:
        """Return the present stamp of each file and link, by path."""
        return {
            path.removeprefix(self.root): _stamp(status)
            for path, status in _walk(self.root)
            if not stat.S_ISDIR(status.st_mode)
        }

    def unchanged(self) -> dict[str, Note]:
        """Return the notes of the files that are still as they were written, by path."""
        stamps = self.stamps()
        return {path: note for path, note in self.notes.items() if stamps.get(path) == note.stamp}

    def fill(self, entries: Mapping[str, Entry]) -> None:
        """Make the copy hold these entries and nothing else, copying only what it lacks.

        Raises UsageError if a source no longer has its digest, and OSError if a write fails.
        """
        notes = {
            path: note
            for path, note in self.unchanged().items()
            if note.key and path in entries and entries[path].key == note.key
        }
        self.mark_incomplete()
        self._remove_all_but(notes)
        missing = sorted(entries.keys() - notes.keys())
        for path in missing:
            target = Path(self.root + path)
            # An untrusted build may have left a link that would lead the write out of the copy.
            if os.path.realpath(target) == str(target) and _write(entries[path], target):
                notes[path] = Note(entries[path].key, _stamp(target.lstat()))
        self.save(notes)
        self.has_grown |= any(entries[path].key for path in missing)

    def _remove_all_but(self, files: Iterable[str]) -> None:
        kept = {str(path) for file in files for path in (file, *Path(file).parents)}
        for path, _ in _walk(self.root):
            original = path.removeprefix(self.root) or "/"
            if original not in kept:
                remove_tree(Path(path))

    def mark_incomplete(self) -> None:
        """Delete the saved notes, so that no later run trusts a copy that was left half made."""
        self._notes_file.unlink(missing_ok=True)

    def save(self, notes: dict[str, Note]) -> None:
        """Replace the notes, and mark the copy as complete."""
        self.notes = notes
        self.is_complete = True
        self._notes_file.write_text(json.dumps(notes))


def _write(entry: Entry, path: Path) -> bool:
    """Write an entry, unless something is in its way. Returns whether a file or link was made."""
    folder = path.parent if entry.source or entry.link else path
    try:
        folder.mkdir(parents=True, exist_ok=True)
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
