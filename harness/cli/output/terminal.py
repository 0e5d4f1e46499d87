"""Lines and tables for a terminal or Markdown.

Text from users and bots is escaped, so that it cannot act as a control code or as markup.
"""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from harness.games.presenter import Line, Span
from harness.text import formatted, printable


def show(lines: Iterable[Line], err: bool = False) -> None:
    """Print lines to stdout, or with `err` to stderr. No lines print nothing at all."""
    color = False if os.environ.get("NO_COLOR") else None
    rendered = list(map(_render, lines))
    if rendered:
        click.echo("\n".join(rendered), err=err, color=color)


def _render(line: Line) -> str:
    spans = [Span(line)] if isinstance(line, str) else line
    return "".join(
        click.style(printable(text), fg=color, bold=bold) if color or bold else printable(text)
        for text, color, bold in spans
    )


def heading(text: str) -> Line:
    """Return the text as a bold line."""
    return [Span(text, bold=True)]


def path_argument(path: Path) -> str:
    """Write a path as one word of a command, which cannot be mistaken for a flag or expanded.

    >>> print(path_argument(Path("my bot")), path_argument(Path("-bot")))
    'my bot' ./-bot
    """
    text = str(path)
    return shlex.quote(f"./{text}" if text.startswith(("-", "~", " ")) else text)


_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]|~#!$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|\w+:)|(?<=www)\.")
_HTML_MARKS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Figure(str):
    """A number already written out. It is aligned right, and needs no escaping."""


def figure(value: float | None, layout: str) -> Figure:
    """Write a number by a format specification, or a dash for None.

    >>> figure(0.256, ".0%"), figure(None, ".0%")
    ('26%', '-')
    """
    return Figure("-" if value is None else formatted(value, layout))


def _cell(value: Any) -> str:
    if isinstance(value, Figure):
        return value
    if isinstance(value, str):
        return printable(value)
    return figure(value, ",.2f" if isinstance(value, float) else ",")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _columns(header: Sequence[str], rows: list[list[str]]) -> list[tuple[int, bool]]:
    """Return each column's width, and whether the column holds only numbers."""
    return [
        (max(map(_width, column)), all(isinstance(cell, Figure) for cell in column[1:]))
        for column in zip(header, *rows, strict=True)
    ]


def _aligned(row: Sequence[str], columns: list[tuple[int, bool]]) -> list[str]:
    gaps = [" " * (width - _width(cell)) for cell, (width, _) in zip(row, columns, strict=True)]
    return [
        gap + cell if numeric else cell + gap
        for cell, gap, (_, numeric) in zip(row, gaps, columns, strict=True)
    ]


def text_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[Line]:
    """Lay out a table under a bold header.

    Numbers are aligned right, a float has two decimals, and None is a dash.

    >>> text_table(["bot", "rating"], [["greedy", 24.4], ["new", None]])[1:]
    ['greedy   24.40', 'new          -']
    """
    cells = [list(map(_cell, row)) for row in rows]
    columns = _columns(header, cells)
    top, *body = ("  ".join(_aligned(row, columns)).rstrip() for row in [header, *cells])
    return [heading(top), *body]


def markdown_text(text: str) -> str:
    """Escape text, so that Markdown shows it as it is and makes no link or mention of it."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", printable(text)).translate(_HTML_MARKS)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[Line]:
    """Lay out a table in Markdown, with cells as `text_table` writes them."""
    cells = [list(map(_markdown_cell, row)) for row in rows]
    header = list(map(markdown_text, header))
    columns = _columns(header, cells)
    rule = ["-" * (width - 1) + (":" if numeric else "-") for width, numeric in columns]
    return [f"| {' | '.join(_aligned(row, columns))} |" for row in [header, rule, *cells]]


def _markdown_cell(value: Any) -> str:
    cell = _cell(value)
    return cell if isinstance(cell, Figure) else markdown_text(cell)
