"""Writes pages into a folder, touching only the files that an earlier report wrote there.

An inventory in the folder lists those files.
"""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from harness.errors import UsageError
from harness.paths import REPORT_INVENTORY

# Anyone may have edited the inventory, so only paths of this form, inside the folder, are trusted.
_REPORT_PATH = re.compile(
    r"index\.html|(assets|bots|divisions|matches|rounds)/[\w-]+\.(html|css|js)"
)


def replace_report(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files, by their paths in the folder, and remove the earlier report's others.

    Raises UsageError, before writing anything, if a file is in the way that no report wrote.
    """
    earlier = _read_inventory(folder)
    for name in files.keys() - earlier:
        if os.path.lexists(folder / name):
            raise UsageError(
                f"{folder / name} was not written by an earlier report, and is left as it is; "
                "move it, or choose another --output"
            )
    folder.mkdir(parents=True, exist_ok=True)
    # The files are listed before they are written, so that an interrupted report can be redone.
    _write_inventory(folder, earlier | files.keys())
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        _write(folder / name, content)
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
    _write_inventory(folder, files)


def remove_report(folder: Path) -> None:
    """Remove the files that a report wrote, and its folder unless something else is in it."""
    names = _read_inventory(folder)
    for name in (*names, REPORT_INVENTORY):
        (folder / name).unlink(missing_ok=True)
    parents = {(folder / name).parent for name in names}
    for directory in sorted({folder, *parents}, reverse=True):  # The deepest first.
        with suppress(OSError):
            directory.rmdir()


def _read_inventory(folder: Path) -> set[str]:
    try:
        lines = (
            (folder / REPORT_INVENTORY).read_text(encoding="utf-8", errors="replace").splitlines()
        )
    except FileNotFoundError:
        return set()
    return {line for line in lines if _REPORT_PATH.fullmatch(line)}


def _write_inventory(folder: Path, names: Iterable[str]) -> None:
    _write(folder / REPORT_INVENTORY, "".join(f"{name}\n" for name in sorted(names)).encode())


def _write(path: Path, content: bytes) -> None:
    """Write a file. A symbolic link is replaced, and not followed out of the folder."""
    if path.is_symlink():
        path.unlink()
    path.write_bytes(content)
