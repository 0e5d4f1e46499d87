"""Unpacks a hand-in, finds the bot's own folder in it, and the files that the bot never uses."""

import codecs
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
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
_WORD = re.compile(r"[^\W_]+")
_LISTS_A_FOLDER = re.compile(
    r"(list|scan|iter|open|read_?)dir|\b(walk|[ir]?glob|ls)\b|directory_?(iterator|stream)"
    r"|listfiles|files\.list"
)
PACKAGE_FOLDERS = {"node_modules", "vendor"}


def files_below(folder: Path) -> list[Path]:
    """List a folder's files, the shallowest first. Links are not followed."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted((p for p in paths if not p.is_symlink()), key=lambda p: (len(p.parts), p))


def text_of(path: Path) -> str:
    """Read a file to search it. It is empty if the file is not text."""
    data = first_bytes(path, limits.SEARCHED_BYTES)
    return "" if b"\0" in data[: limits.KIB] else data.decode(errors="replace")


def unpack(files: Mapping[str, Path], top: Path) -> tuple[Path, list[Omission]]:
    """Write a hand-in below `top`, and go down through the folders and archives that only wrap it.

    Returns the folder that is left, and what was left out. Raises UsageError.
    """
    (name, first), *others = files.items()
    is_one_archive = not others and is_archive(name) and first.is_file() and is_archive(first.name)
    omissions = extract(first, top) if is_one_archive else copy_out(files, top)
    _mend_all(top)
    folder, archives = top, int(is_one_archive)
    while inner := _wrapped(folder):
        if inner.is_dir():
            folder = inner
        elif is_archive(inner.name) and archives < _MOST_ARCHIVES:
            with tempfile.TemporaryDirectory(dir=top.parent) as scratch:
                omissions += extract(inner.rename(Path(scratch, inner.name)), folder)
            _mend_all(folder)
            archives += 1
        else:
            break
    return folder, omissions


def _wrapped(folder: Path) -> Path | None:
    """Give a folder's one entry, if all beside it are hidden or incidental files."""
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


def unused_files(folder: Path) -> set[Path]:
    """Find the incidental files whose suffix and folders no other file mentions.

    There are none if the bot lists a folder, or is compiled, since it may then read anything.
    """
    files = [p for p in files_below(folder) if PACKAGE_FOLDERS.isdisjoint(_folders(p, folder))]
    unused = {path for path in files if is_incidental(path.name)}
    if not unused or any(p.suffix in (".jar", ".class") or is_binary_program(p) for p in files):
        return set()
    clues = {path: _clues(path, folder) for path in unused}
    to_search = [path for path in files if path not in unused]
    while to_search and unused:
        text = text_of(to_search.pop()).lower()
        if _LISTS_A_FOLDER.search(text):
            return set()
        words = _mentions(text)
        used = {path for path in unused if any(clue <= words for clue in clues[path])}
        unused -= used
        to_search += used
    return unused


def _folders(path: Path, top: Path) -> tuple[str, ...]:
    return path.relative_to(top).parts[:-1]


def _mentions(text: str) -> set[str]:
    """List a text's words, and with their dots those that may be suffixes. `.log(` is a call."""
    suffixes = re.findall(r"""\.(\w+)\b(?!\()|["'](\w+)["']""", text)
    return {*_WORD.findall(text), *(f".{dotted or quoted}" for dotted, quoted in suffixes)}


def _clues(path: Path, top: Path) -> list[set[str]]:
    """List each set of mentions by which a program might find a file."""
    names = [*_folders(path, top), *([] if path.suffix else [path.name])]
    return [{path.suffix.lower()}, *(set(_WORD.findall(name.lower())) for name in names)]


def outside(folder: Path, top: Path) -> Iterable[Path]:
    """List what lies beside the way from `top` down to a folder."""
    way = [each for each in (folder, *folder.parents) if each.is_relative_to(top)]
    return (path for each in way[1:] for path in sorted(each.iterdir()) if path not in way)


def _mend_all(folder: Path) -> None:
    """Undo what Windows does to source files and scripts, and make programs executable."""
    for path in files_below(folder):
        is_own = "vendor" not in _folders(path, folder)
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
    with suppress(UsageError):  # The compiler then says what is wrong with it.
        path.write_bytes(decode_text(data, path.name).removeprefix("\ufeff").encode())


def _save_for_unix(path: Path, is_script: bool) -> None:
    data = path.read_bytes()
    if b"\0" not in data:
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        needs_shell = is_script and not data.startswith(b"#!")
        path.write_bytes(b"#!/bin/sh\n" + data if needs_shell else data)
