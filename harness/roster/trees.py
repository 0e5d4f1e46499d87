"""Ties a tree of copied files to the originals around it.

Bots lean on their surroundings: a virtual environment, `../common`, a log. So whatever a tree lacks
becomes a link to the original, and what bots write into the tree is handed back after the run.
"""

import glob
import json
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.paths import holds_results, link_or_copy, replacing
from harness.roster.commands import is_binary_program

# By usual path: a file's size and time of change, or nothing for a folder.
Inventory = dict[str, list[int]]
_MOST_MIRRORED = 2000  # Entries, for each of the bots' folders.
_LARGEST_SHIELDED = 16 << 20  # Bytes.
# These stay links: logs so that they can be followed, and the rest because they are large.
_NEVER_MIRRORED = ("log", "logs", "node_modules", "__pycache__")


class Tree:
    """Where a run's bots play. They share one, unless their files clash."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._inventory: Inventory = {}

    def fits(self, inventory: Inventory) -> bool:
        return all(self._inventory.get(path, own) == own for path, own in inventory.items())

    def add(self, copy: Path, inventory: Inventory) -> None:
        self.root.mkdir(exist_ok=True)
        for path in sorted(path for path in inventory if path not in self._inventory):
            if inventory[path]:
                link_or_copy(f"{copy}{path}", f"{self.root}{path}")
            else:
                os.mkdir(f"{self.root}{path}")
        self._inventory |= inventory

    def open_up(self, frozen_at: int, homes: Iterable[Path]) -> None:
        """Link the tree to its surroundings, and note what `hand_back` needs, even after a kill."""
        for home in homes:
            self._inventory |= {str(folder): [] for folder in mirror_folders(self.root, home)}
        link_surroundings(self.root, lambda _: False)
        with replacing(self.root.with_suffix(".json")) as draft:
            draft.write_text(json.dumps([frozen_at, self._inventory]))


def _entries(root: Path) -> Iterator[str]:
    """The usual path of all that is really below a root, each folder before what it holds."""
    for folder, folders, files in os.walk(root):
        usual = folder.removeprefix(str(root))
        for path in (f"{usual}/{name}" for name in (*folders, *files)):
            if not (os.path.islink(f"{root}{path}") and os.readlink(f"{root}{path}") == path):
                yield path


def inventory_of(
    root: Path, among: Iterable[str] | None = None, without: Collection[Path] = ()
) -> Inventory:
    inventory, skipped = {}, set(map(str, without))
    for path in _entries(root) if among is None else among:
        status = os.lstat(f"{root}{path}")
        if path not in skipped and not (
            stat.S_ISFIFO(status.st_mode) or stat.S_ISSOCK(status.st_mode)
        ):
            inventory[path] = (
                [] if stat.S_ISDIR(status.st_mode) else [status.st_size, status.st_mtime_ns]
            )
    return inventory


def size_of(inventory: Path) -> int:
    with suppress(OSError, ValueError):
        return sum(each[0] for each in json.loads(inventory.read_bytes()).values() if each)
    return 0


def mirror_folders(root: Path, home: Path, without: Collection[Path] = ()) -> list[Path]:
    """Make real folders in a tree for those in a bot's `home`, and return their usual paths.

    Python does not search a linked folder, or remove one. An empty folder is there to be written
    to, so it stays a link, through which new files appear at once.
    """
    made, room = [], _MOST_MIRRORED
    for name, folders, files in os.walk(home):
        folder, room = Path(name), room - len(folders) - len(files)
        is_tools = {"pyvenv.cfg", "CMakeCache.txt"} & {*files} or holds_results(folder)
        is_empty = not (folders or files or folder.name == "tmp")
        if room < 0 or is_empty or (folder != home and (is_tools or root.is_relative_to(folder))):
            folders.clear()
            continue
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NEVER_MIRRORED)
        place = Path(f"{root}{folder}")
        if place.is_symlink() or (not place.is_dir() and (place.exists() or folder in without)):
            folders.clear()
        elif not place.exists():
            place.mkdir(parents=True)
            made.append(folder)
    return made


def shield(root: Path, home: Path) -> None:
    """Replace a tree's links to small files in a bot's `home` with copies that it may change."""
    for folder, _, files in os.walk(f"{root}{home}"):
        for link in (Path(folder, name) for name in files):
            with suppress(OSError):
                original = link.readlink()
                is_small = original.is_file() and original.stat().st_size <= _LARGEST_SHIELDED
                if is_small and f"{root}{original}" == str(link):
                    with replacing(link) as draft:
                        shutil.copy2(original, draft)


def link_surroundings(root: Path, is_kept_out: Callable[[Path], bool]) -> None:
    for folder, folders, files in os.walk(root):
        original, present = Path(folder.removeprefix(str(root)) or "/"), {*folders, *files}
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            # Python would take the original's bytecode for the copy's, by its size and time.
            for name in set(os.listdir(original)) - present - {"__pycache__"}:
                if not is_kept_out(original / name):
                    os.symlink(original / name, os.path.join(folder, name))


@contextmanager
def linked_for_now(root: Path, paths: Iterable[Path]) -> Iterator[None]:
    """Show here what the sandbox is going to mount, so that a command can be checked."""
    links = {Path(f"{root}{path}"): path for path in paths if not os.path.lexists(f"{root}{path}")}
    for link, path in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path)
    try:
        yield
    finally:
        for link in links:
            link.unlink()


def bring_in(root: Path, path: Path) -> bool:
    """Copy a program that a tree reaches only by a link into it. Returns whether it did."""
    real = path.resolve()
    if not path.is_relative_to(root) or real.is_relative_to(root) or not os.access(real, os.X_OK):
        return False
    next(part for part in reversed([path, *path.parents]) if part.is_symlink()).unlink()
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(real, path)
    return True


def hand_back_build(root: Path, folder: str, programs: Iterable[Path]) -> None:
    """Put the logs and compiled programs that a build wrote in a copy into the bot's own folder."""
    logs = [Path(folder, name) for name in glob.glob("*.log", root_dir=f"{root}{folder}")]
    for path in [*logs, *programs]:
        made = Path(f"{root}{path}")
        if made.resolve() == made and (path in logs or is_binary_program(made)):
            with suppress(OSError), replacing(path) as draft:
                shutil.copy2(made, draft)
            if path in logs:
                made.unlink()


def states_of(paths: Iterable[Path]) -> Inventory:
    return inventory_of(Path("/"), among=[str(path) for path in paths if os.path.lexists(path)])


def hand_back(run: Path) -> tuple[list[Path], list[str]]:
    """Put what bots wrote in a run's trees where it belongs. Returns those paths, and warnings."""
    written, warnings = [], []
    for notes in run.glob("*.json"):
        (frozen_at, before), root = json.loads(notes.read_bytes()), notes.with_suffix("")
        for name, state in inventory_of(root).items():
            path, source = Path(name), Path(f"{root}{name}")
            # What the user has deleted stays deleted, and what a build wrote has no original.
            is_gone = not path.parent.is_dir() or (name in before and not path.exists())
            if before.get(name) == state or is_gone or "__pycache__" in path.parts:
                continue
            if not state:
                path.mkdir(exist_ok=True)
                continue
            if path.exists() and path.stat().st_ctime_ns > frozen_at:
                theirs, path = path, path.with_name(f"{path.name}.{run.name}-{root.name}.bak")
                warnings.append(
                    f"{theirs} changed during the run, and a bot wrote to it too. "
                    f"It is left as it is, and the bot's is in {path.name}"
                )
            with replacing(path if source.is_symlink() else path.resolve()) as draft:
                shutil.copy2(source, draft, follow_symlinks=False)
            written.append(path)
    return written, warnings
