"""Finds the documents, pictures and logs of a hand-in that its bot cannot be reading."""

import re
from pathlib import Path

from harness.contest.file_names import is_incidental
from harness.contest.layout import PACKAGE_FOLDERS, files_below, folder_names, text_of
from harness.versions.commands import is_binary_program

_WORD = re.compile(r"[^\W_]+")
_LISTS_A_FOLDER = re.compile(
    r"(list|scan|iter|open|read_?)dir|\b(walk|[ir]?glob|ls)\b|directory_?(iterator|stream)"
    r"|listfiles|files\.list"
)


def unused_files(folder: Path) -> set[Path]:
    """Find the incidental files whose suffix and folders no file of the bot mentions.

    There are none if the bot lists a folder or was handed in compiled, since it may then read
    anything.
    """
    files = [
        path
        for path in files_below(folder)
        if PACKAGE_FOLDERS.isdisjoint(folder_names(path, folder))
    ]
    unused = {path for path in files if is_incidental(path.name)}
    if not unused or any(map(_is_compiled, files)):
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


def _is_compiled(path: Path) -> bool:
    return path.suffix in (".jar", ".class") or is_binary_program(path)


def _mentions(text: str) -> set[str]:
    """Return a text's words, and its possible file suffixes with their dots.

    A word after a dot or in quotes may be a suffix, but a call such as `.log(` is not.
    """
    suffixes = re.findall(r"""\.(\w+)\b(?!\()|["'](\w+)["']""", text)
    return {*_WORD.findall(text), *(f".{dotted or quoted}" for dotted, quoted in suffixes)}


def _clues(path: Path, top: Path) -> list[set[str]]:
    """List the ways in which code might refer to a file, each as the mentions that it takes."""
    names = list(folder_names(path, top))
    if not path.suffix:
        names.append(path.name)
    return [{path.suffix.lower()}, *(set(_WORD.findall(name.lower())) for name in names)]
