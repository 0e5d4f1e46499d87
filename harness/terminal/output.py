"""The ways to the terminal. Each keeps text from users and bots from acting as anything else."""

import json
import os
from collections.abc import Iterable
from typing import Any

import click
import msgspec

from harness.games.presenter import Line, Span
from harness.text import printable


def show(lines: Iterable[Line], err: bool = False) -> None:
    color = False if os.environ.get("NO_COLOR") else None
    if rendered := list(map(_render, lines)):
        click.echo("\n".join(rendered), err=err, color=color)


def _render(line: Line) -> str:
    spans = [Span(line)] if isinstance(line, str) else line
    return "".join(
        click.style(printable(text), fg=color, bold=bold) if color or bold else printable(text)
        for text, color, bold in spans
    )


def heading(text: str) -> Line:
    return [Span(text, bold=True)]


def to_json(value: Any, indent: int | None = None) -> str:
    """In ASCII, so that it is safe to print."""
    separators = None if indent else (",", ":")
    text = json.dumps(msgspec.to_builtins(value), indent=indent, separators=separators)
    return text.replace("\x7f", "\\u007f")
