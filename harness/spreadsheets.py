"""Reads CSV files as spreadsheets save them, and writes CSV that holds no formula."""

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

_SEPARATORS = "\t;,"  # The first wins a tie, since a comma is the likeliest to be in a name.
_WORKBOOK_MARKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")  # How .xlsx and .xls files begin.
_SEPARATOR_LINE = re.compile(r'"?sep=."?\s*', re.IGNORECASE)
_NUMBER_OR_DASH = re.compile(r"-(\d+([.,]\d+)?)?")


class Row(NamedTuple):
    """The cells of one row, and the number of the line on which the row ends."""

    line: int
    cells: list[str]


class Table(NamedTuple):
    """The header, and the rows below it, all of one width. Empty rows and columns are left out."""

    header: list[str]  # Empty if the file has none.
    rows: list[Row]

    def column(self, *names: str) -> int | None:
        """Return the index of the first of these columns that the table has, or None.

        The names must be written as `name_key` gives them, so the header's letter case does not
        matter.
        """
        keys = [name_key(cell) for cell in self.header]
        return next((keys.index(name) for name in names if name in keys), None)


def read_table(path: Path, is_header: Callable[[set[str]], bool]) -> Table:
    """Read a CSV file. Raises UsageError if it is unreadable, too large, or a workbook.

    The header is the first row whose cells, as `name_key` gives them, satisfy `is_header`. The
    separator is the one that gives such a row, and otherwise the one that is on the most lines.
    """
    lines = _read_lines(path)
    readings = [_split(path, lines, separator) for separator in _SEPARATORS]
    from_header = [_from_header(rows, is_header) for rows in readings]
    if not any(from_header):
        rows = max(readings, key=lambda rows: sum(len(row.cells) > 1 for row in rows))
        return Table([], _rectangular(rows))
    widest = max(filter(None, from_header), key=lambda rows: len(rows[0].cells))
    header, *rows = _rectangular(widest)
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
    """Return the header and the rows below it, or nothing if there is no header."""
    for index, row in enumerate(rows):
        if is_header({name_key(cell) for cell in row.cells}):
            return rows[index:]
    return []


def _rectangular(rows: list[Row]) -> list[Row]:
    """Drop the empty columns, and pad the rows to one width."""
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
    """Return rows as CSV, with a quote before any text that a spreadsheet would run as a formula.

    With `keep_lines`, a cell's line breaks stay. Otherwise they are escaped.

    >>> csv_table(["bot", "late"], [["=1+1", True]]).splitlines()
    ['bot,late', "'=1+1,true"]
    """
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    if header:
        writer.writerow([_safe_cell(value, keep_lines) for value in header])
    writer.writerows([_safe_cell(value, keep_lines) for value in row] for row in rows)
    return out.getvalue()


def _safe_cell(value: Any, keep_lines: bool) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str) or _NUMBER_OR_DASH.fullmatch(value):
        return value
    lines = value.split("\n") if keep_lines else [value]
    return "\n".join(_without_formulas(printable(line)) for line in lines)


def _without_formulas(text: str) -> str:
    # Some spreadsheets split at semicolons, so a formula could begin after one too.
    return ";".join(f"'{piece}" if _is_formula(piece) else piece for piece in text.split(";"))


def _is_formula(text: str) -> bool:
    return unicodedata.normalize("NFKC", text).lstrip(' "').startswith(("=", "+", "-", "@"))
