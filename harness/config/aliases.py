"""Reads the aliases of a contest's entrants from a CSV file, as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from harness.config.hand_ins import name_of
from harness.errors import UsageError
from harness.text import decode_text, name_key


def read_aliases(path: Path, bots: Collection[str]) -> dict[str, str]:
    """Read a CSV of names and aliases. A header with `alias` says which columns those are."""
    rows = [(line, row) for line, row in _csv_rows(path) if any(row)]
    filled = sorted({column for _, row in rows for column, cell in enumerate(row) if cell})
    rows = [(line, [row[n] if n < len(row) else "" for n in filled]) for line, row in rows]
    name_at, alias_at = 0, 1
    # A title may come before the header.
    headers = [list(map(name_key, row)) for _, row in rows]
    if header := next((each for each in headers if "alias" in each), None):
        alias_at, rows = header.index("alias"), rows[headers.index(header) + 1 :]
        named = [header.index(key) for key in ("submission", "bot", "name") if key in header]
        name_at = named[0] if named else int(alias_at == 0)
    aliases: dict[str, str] = {}
    owners, spelled = {bot: bot for bot in bots}, {name_key(bot): bot for bot in sorted(bots)}
    for line, row in rows:
        name, alias = ([*row, ""][column] for column in (name_at, alias_at))
        if name not in bots:  # It may be in another letter case, or be the name of the file.
            name = spelled.get(name_key(name)) or spelled.get(name_key(name_of(name)), name)
        if not (name and alias):
            continue
        if aliases.setdefault(name, alias) != alias:
            raise UsageError(f"{path}:{line}: {name} already has the alias {aliases[name]}")
        if owners.setdefault(alias, name) != name:
            raise UsageError(f"{path}:{line}: {alias} already stands for {owners[alias]}")
    if rows and not aliases:
        raise UsageError(f"{path} holds no alias; give a name and its alias on each line")
    return aliases


def _csv_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise UsageError(f"{path} is a workbook; save it as CSV")
    text = decode_text(data, str(path))
    lines = io.StringIO(text.replace("\ufeff", "").rstrip("\x1a\0"), newline=None).readlines()
    # Between equals, a comma is the likeliest to be part of a name.
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]
    separator = max("\t;,", key=lambda mark: sum(mark in line for line in unquoted))
    lines = ["" if re.fullmatch(r'"?sep=."?\s*', line, re.I) else line for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [unicodedata.normalize("NFC", cell).strip() for cell in row]
    except csv.Error as error:
        raise UsageError(f"{path}:{reader.line_num}: {error}") from None
