"""Reads CSV files as spreadsheets save them, and writes ones in which text stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness import limits
from harness.errors import UsageError
from harness.text import decode_text, name_key, printable

_SEPARATORS = "\t;,"  # Between equals, the last is the likeliest to be part of a name.
_WORKBOOK_MARKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_SEPARATOR_LINE = re.compile(r'"?sep=."?\s*', re.IGNORECASE)
_NUMBER_OR_DASH = re.compile(r"-(\d+([.,]\d+)?)?")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """The header, and the rows below it, all of one width. Empty rows and columns are left out."""

    header: list[str]  # Empty if the file has none.
    rows: list[Row]

    def column(self, *names: str) -> int | None:
        """Find the first of these columns that it has, in any letter case."""
        keys = [name_key(cell) for cell in self.header]
        return next((keys.index(name) for name in names if name in keys), None)


def read_table(path: Path, is_header: Callable[[set[str]], bool]) -> Table:
    """Read a CSV file, or raise UsageError.

    The header is the first row whose cells, as `name_key` gives them, satisfy `is_header`. The
    separator is the one that gives such a row, and otherwise the one that is on the most lines.
    """
    lines = _read_lines(path)
    readings = [_split(path, lines, separator) for separator in _SEPARATORS]
    headed = [rows for rows in (_from_header(each, is_header) for each in readings) if rows]
    if not headed:
        rows = max(readings, key=lambda rows: sum(len(row.cells) > 1 for row in rows))
        return Table([], _squared(rows))
    header, *rows = _squared(max(headed, key=lambda rows: len(rows[0].cells)))
    return Table(header.cells, rows)


def _read_lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            data = file.read(limits.SPREADSHEET_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith(_WORKBOOK_MARKS):
        raise UsageError(f"{path} is a workbook; save it as CSV")
    if len(data) > limits.SPREADSHEET_BYTES:
        raise UsageError(f"{path} is over the limit of {limits.SPREADSHEET_BYTES >> 20} MiB")
    text = decode_text(data, str(path)).replace("\ufeff", "").rstrip("\x1a\0")
    lines = io.StringIO(text, newline=None).readlines()
    return ["" if _SEPARATOR_LINE.fullmatch(line) else line for line in lines]


def _split(path: Path, lines: list[str], separator: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = [
            Row(reader.line_num, [unicodedata.normalize("NFC", cell).strip() for cell in cells])
            for cells in reader
        ]
    except csv.Error as error:
        raise UsageError(f"{path}:{reader.line_num}: {error}") from None
    return [row for row in rows if any(row.cells)]


def _from_header(rows: list[Row], is_header: Callable[[set[str]], bool]) -> list[Row]:
    for index, row in enumerate(rows):
        if is_header({name_key(cell) for cell in row.cells}):
            return rows[index:]
    return []


def _squared(rows: list[Row]) -> list[Row]:
    filled = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    if len(filled) * len(rows) > limits.SPREADSHEET_BYTES:
        raise UsageError(f"a table may have {limits.SPREADSHEET_BYTES:,} cells at most")
    return [
        Row(line, [cells[column] if column < len(cells) else "" for column in filled])
        for line, cells in rows
    ]


def csv_table(
    header: Sequence[str] | None, rows: Iterable[Sequence[Any]], keep_lines: bool = False
) -> str:
    """Write rows as CSV. With `keep_lines`, a cell's line breaks stay, and are not escaped."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    if header:
        writer.writerow([_cell(each, keep_lines) for each in header])
    writer.writerows([_cell(each, keep_lines) for each in row] for row in rows)
    return out.getvalue()


def _cell(value: Any, keep_lines: bool) -> Any:
    if not isinstance(value, str):
        return str(value).lower() if isinstance(value, bool) else value
    if _NUMBER_OR_DASH.fullmatch(value):
        return value
    lines = value.split("\n") if keep_lines else [value]
    return "\n".join(_without_formulas(printable(line)) for line in lines)


def _without_formulas(text: str) -> str:
    # Some spreadsheets split at semicolons, so a formula could begin after one too.
    return ";".join(f"'{piece}" if _is_formula(piece) else piece for piece in text.split(";"))


def _is_formula(text: str) -> bool:
    return unicodedata.normalize("NFKC", text).lstrip(' "').startswith(("=", "+", "-", "@"))
