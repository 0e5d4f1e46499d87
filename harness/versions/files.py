"""Finds the paths that a bot names, on the disk or in a checkout of an earlier revision."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.versions.commands import as_typed, calls_of, possible_paths
from harness.versions.manifest import Manifest


class Tree(NamedTuple):
    """The files that a bot is read from. By default, those are the files on the disk as they are.

    For a git revision, a path inside the work tree `top` is read from below the folder `checkout`
    instead. The methods take and give original paths, except that `locate` gives the path to read.
    """

    top: Path = Path("/")
    checkout: str = ""

    def locate(self, path: Path) -> Path:
        """Return where a path's contents can be read."""
        is_moved = self.checkout and path.is_relative_to(self.top)
        return Path(f"{self.checkout}{path}") if is_moved else path

    def resolve(self, path: Path) -> Path:
        """Follow a path's links within this tree."""
        return Path(os.path.realpath(self.locate(path)).removeprefix(self.checkout))

    def find(self, folder: Path, pattern: str) -> list[Path]:
        """List the paths that match a name or glob pattern, which is relative to `folder`."""
        path = Path(os.path.normpath(folder / pattern))
        if os.path.exists(self.locate(path)):
            return [path]
        start = next(parent for parent in path.parents if os.path.isdir(self.locate(parent)))
        names = glob.glob(str(path.relative_to(start)), root_dir=self.locate(start), recursive=True)
        return [start / name for name in sorted(names)]

    def entries(self, folder: Path) -> list[Path]:
        """List the paths in a folder, in order. Raises OSError if it cannot be read."""
        return [folder / name for name in sorted(os.listdir(self.locate(folder)))]

    def is_folder(self, path: Path) -> bool:
        """Whether a path is a folder, or a link to one."""
        return os.path.isdir(self.locate(path))


class Claims(NamedTuple):
    """The paths that a bot may not take freely, because they belong to the run or to other bots."""

    private: frozenset[Path] = frozenset()  # No bot gets these, such as the config and the results.
    # Each bot's folder, state and named files. Another bot gets them only by asking for them.
    taken: frozenset[Path] = frozenset()
    sandbox: bool = False  # Whether the run is sandboxed, which makes the rules stricter.


def named_paths(manifest: Manifest, folder: Path, tree: Tree) -> set[Path]:
    """Find the existing files and folders that a bot's commands and variables name.

    The folders above the bot's do not count, nor does an outside folder with an absolute path.
    """
    if manifest.kind == "builtin":
        return set()
    paths = set()
    for base, name in _possible_names(manifest, folder):
        if "*" not in name and not os.path.exists(tree.locate(Path(os.path.normpath(base / name)))):
            continue
        for path in tree.find(base, name):
            is_near = path.is_relative_to(folder) or not os.path.isabs(name)
            if os.path.isfile(tree.locate(path)) or (is_near and path not in base.parents):
                paths.add(path)
    return paths - {folder, *folder.parents}


def _possible_names(manifest: Manifest, folder: Path) -> Iterator[tuple[Path, str]]:
    """Yield each word of a manifest that may be a path, after the folder that it is relative to."""
    assigned = re.findall(r"\b\w+=(\S+)", as_typed(manifest.command))
    for value in (*manifest.env.values(), *assigned):
        for name in filter(None, value.split(":")):
            yield folder, name
    for call in (*calls_of(manifest.command), *calls_of(manifest.build)):
        for name in possible_paths(call):
            yield folder / call.folder, name
