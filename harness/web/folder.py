"""Puts a report into a folder, touching only files that an earlier report wrote there."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.errors import UsageError
from harness.paths import REPORT_LIST

# The inventory is a file that anyone may have changed, and must not lead out of the folder.
_OWN_PATH = re.compile(r"index\.html|(assets|bots|divisions|matches)/[\w-]+\.(html|css|js)")


def replace_report(folder: Path, files: Mapping[str, bytes]) -> None:
    earlier = _read_inventory(folder)
    for name in files.keys() - earlier:
        if os.path.lexists(folder / name):
            raise UsageError(
                f"{folder / name} was not written by an earlier report, and is left as it is; "
                "move it, or choose another --output"
            )
    folder.mkdir(parents=True, exist_ok=True)
    # Listed first, so that a report that is cut short can be written again.
    _write_inventory(folder, earlier | files.keys())
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        _write(folder / name, content)
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
    _write_inventory(folder, files)


def _read_inventory(folder: Path) -> set[str]:
    try:
        lines = (folder / REPORT_LIST).read_text(encoding="utf-8", errors="replace").splitlines()
    except FileNotFoundError:
        return set()
    return {line for line in lines if _OWN_PATH.fullmatch(line)}


def _write_inventory(folder: Path, names: Iterable[str]) -> None:
    _write(folder / REPORT_LIST, "".join(f"{name}\n" for name in sorted(names)).encode())


def _write(path: Path, content: bytes) -> None:
    if path.is_symlink():
        path.unlink()
    path.write_bytes(content)
