"""Keeps the file that a command writes from replacing anything of another kind.

A command overwrites only an empty file, or one like those that the same flag writes. So it cannot
destroy a database, a config or a bot's file, however the path is spelled. A flag's file is checked
while the flags are parsed, so that a typo does not cost the match whose record it was for.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from harness.errors import UsageError


class OutputFile(click.Path):
    """The type of a flag that names a file to write.

    `kind` says in words what is written, and `is_of_kind` recognizes such a file.
    """

    def __init__(self, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
        super().__init__(dir_okay=False, path_type=Path)
        self._kind = kind
        self._is_of_kind = is_of_kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Return the path, or fail if its folder is missing or writing it would destroy a file."""
        from harness.paths import belongs_to_database

        path = Path(value)
        if not path.parent.is_dir():
            self.fail(f"there is no folder {str(path.parent)!r}", param, ctx)
        converted = super().convert(value, param, ctx)
        name = repr(str(path))
        if belongs_to_database(path):
            self.fail(f"{name} is a database, or part of one; give another file", param, ctx)
        if _has_content(path) and not self._is_of_kind(path):
            problem = f"{name} already exists and is not {self._kind}, so it is left as it is"
            self.fail(f"{problem}; give another file", param, ctx)
        return converted


def is_same_file(first: Path, second: Path) -> bool:
    """Return whether two paths lead to one file, which need not exist yet."""
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def check_export(path: Path, text: str, source: Path) -> None:
    """Raise UsageError unless `export` may write `text`, a match of `source`, to this file."""
    from harness.paths import belongs_to_database

    if belongs_to_database(path):
        problem = "is a database, or part of one"
    elif is_same_file(path, source):
        problem = "is the file that is being exported"
    elif _has_content(path) and not _is_export(path) and path.read_bytes() != text.encode():
        problem = "already exists and is not an export, so it is left as it is"
    else:
        return
    raise UsageError(f"{path} {problem}; give another --output")


def _has_content(path: Path) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _is_export(path: Path) -> bool:
    from harness.storage.record_files import RecordFile

    beginnings = (
        rb'\{"id":\d+,"division":',  # jsonl
        rb'\{"match":\d+,"division":',  # decisions
        rb"match,division,game,",  # seats
        rb"\(;GM\[.*\]CA\[UTF-8\]P.*\]RE\[",  # blksgf
    )
    text = _beginning(path)
    if any(re.match(beginning, text) for beginning in beginnings):
        return True
    if not _is_record(path):
        return False
    # A record that `--save` wrote has no id, and is the only copy of its match.
    file = RecordFile(path)
    return file.record(file.only).id is not None


def _is_record(path: Path) -> bool:
    from harness.storage.record_files import RecordFile

    # A game's own file, such as Pentobi's, can be read as a record but is not written as one.
    if not _beginning(path).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
        return False
    try:
        RecordFile(path)
    except UsageError:
        return False
    return True


def _is_saved_blunders(path: Path) -> bool:
    from harness.authoring.blunders.saved import read_findings

    read_findings(path)  # Its UsageError says just what is wrong with the file.
    return True


def _is_page(path: Path) -> bool:
    return b'<meta name="generator" content="tabletop-harness">' in _beginning(path)[:300]


def _is_messages(path: Path) -> bool:
    return _beginning(path).startswith(b'{"type":"start",')


def _is_gradebook(path: Path) -> bool:
    header = _beginning(path).partition(b"\n")[0]
    return b"points low" in header and b"points high" in header


def _beginning(path: Path) -> bytes:
    from harness.paths import first_bytes

    return first_bytes(path, 1 << 16)


RECORD = OutputFile("a match record that the harness wrote", _is_record)
SAVED_BLUNDERS = OutputFile("a file of saved blunders", _is_saved_blunders)
PAGE = OutputFile("a page that the harness wrote", _is_page)
MESSAGES = OutputFile("a file of a seat's messages", _is_messages)
GRADEBOOK = OutputFile("a gradebook that the harness wrote", _is_gradebook)
