"""Unpacks a hand-in, undoes what Windows does to its files, and finds the bot's own folder."""

import codecs
import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from harness import limits
from harness.contest.file_names import MANIFEST, is_archive, is_code, is_incidental
from harness.contest.unpacking import Omission, copy_out, extract
from harness.errors import UsageError
from harness.paths import first_bytes
from harness.text import decode_text
from harness.versions.commands import is_binary_program

_MOST_ARCHIVES = 3  # One inside another, as a platform packs what a student has packed.
_BUILD_FILES = re.compile(r"(?i)makefile|cmakelists\.txt|cargo\.toml|package\.json|.*\.py\.txt")
_CODING_LINE = re.compile(rb"\A(.*\n)?[ \t]*#.*coding[:=]")
PACKAGE_FOLDERS = {"node_modules", "vendor"}


def files_below(folder: Path) -> list[Path]:
    """List the files at any depth below a folder, the shallowest first. Links are left out."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    files = (path for path in paths if not path.is_symlink())
    return sorted(files, key=lambda path: (len(path.parts), path))


def text_of(path: Path) -> str:
    """Read as much of a file as is searched. The text is empty if the file is binary."""
    data = first_bytes(path, limits.SEARCHED_BYTES)
    return "" if b"\0" in data[: limits.KIB] else data.decode(errors="replace")


def unpack(files: Mapping[str, Path], top: Path) -> tuple[Path, list[Omission]]:
    """Write a hand-in's files below `top`, and go down through any wrapping folders and archives.

    Returns the innermost folder, and what was left out. Raises UsageError if an archive cannot be
    read, has an unsafe path, or is over a limit.
    """
    (name, first), *others = files.items()
    is_one_archive = not others and is_archive(name) and first.is_file() and is_archive(first.name)
    omissions = extract(first, top) if is_one_archive else copy_out(files, top)
    _repair_files(top)
    folder = top
    archives = 1 if is_one_archive else 0
    while inner := _wrapped_entry(folder):
        if inner.is_dir():
            folder = inner
        elif is_archive(inner.name) and archives < _MOST_ARCHIVES:
            with tempfile.TemporaryDirectory(dir=top.parent) as scratch:
                omissions += extract(inner.rename(Path(scratch, inner.name)), folder)
            _repair_files(folder)
            archives += 1
        else:
            break
    return folder, omissions


def _wrapped_entry(folder: Path) -> Path | None:
    """Return the one entry that a folder only wraps, or None if the folder holds more.

    Hidden files do not count. Nor do incidental ones, unless the code inside names them.
    """
    entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
    beside = [path for path in entries if path.is_file() and is_incidental(path.name)]
    inside = set(entries).difference(beside)
    if len(inside) != 1:
        return None
    inner = inside.pop()
    if beside and inner.is_dir() and not any(map(MANIFEST.fullmatch, os.listdir(inner))):
        # As with `src/bot.py`, which opens the `book.txt` beside `src`.
        below = files_below(inner)
        wanted = {path.name for path in beside} - {path.name for path in below}
        texts = map(text_of, filter(is_code, below))
        if any(name in text for text in texts for name in wanted):
            return None
    return inner


def folder_names(path: Path, top: Path) -> tuple[str, ...]:
    """Return the names of the folders that lie between `top` and a file."""
    return path.relative_to(top).parts[:-1]


def entries_outside(folder: Path, top: Path) -> list[Path]:
    """List the files and folders below `top` that neither hold `folder` nor are inside it."""
    ancestors = [parent for parent in folder.parents if parent.is_relative_to(top)]
    entries = [path for parent in ancestors for path in sorted(parent.iterdir())]
    return [path for path in entries if path != folder and path not in ancestors]


def _repair_files(folder: Path) -> None:
    """Undo what Windows does to source files and scripts, and make programs executable."""
    for path in files_below(folder):
        # Cargo refuses a vendored crate whose files have changed.
        is_own = "vendor" not in folder_names(path, folder)
        name = path.name
        if is_own and (is_code(path) or _BUILD_FILES.fullmatch(name) or MANIFEST.fullmatch(name)):
            _save_as_utf_8(path)
        start = first_bytes(path, 5).removeprefix(codecs.BOM_UTF8)
        is_script = start.startswith(b"#!") or path.suffix == ".sh"
        if is_own and (is_script or name.lower() == "makefile"):
            _save_for_unix(path, is_script)
        path.chmod(0o755 if is_script or is_binary_program(path) else 0o644)


def _save_as_utf_8(path: Path) -> None:
    data = path.read_bytes()
    if data.isascii() or (path.suffix == ".py" and _CODING_LINE.match(data)):
        return
    with suppress(UsageError):  # If it cannot be decoded, the compiler will say so.
        path.write_bytes(decode_text(data, path.name).removeprefix("\ufeff").encode())


def _save_for_unix(path: Path, is_script: bool) -> None:
    """Remove a text's byte order mark and carriage returns, and give a script a `#!` line."""
    data = path.read_bytes()
    if b"\0" not in data:
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        needs_shell = is_script and not data.startswith(b"#!")
        path.write_bytes(b"#!/bin/sh\n" + data if needs_shell else data)
