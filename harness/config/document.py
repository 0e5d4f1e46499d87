"""The tree that a config is read into, and the list of problems that are found in it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any, NamedTuple

from harness import limits
from harness.errors import UsageError
from harness.text import printable, shorten

_MOST_SHOWN = 100


class Place(NamedTuple):
    """A line of a file, for error messages. The line is 0 if the config is not a file."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class ConfigError(UsageError):
    """All that is wrong with a config or a bot.yaml. `problems` lists it in order of place."""

    def __init__(self, problems: list[tuple[Place, str]]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem[0])
        lines = [
            f"{printable(str(place))}: {printable(shorten(message, 500))}"
            for place, message in self.problems[:_MOST_SHOWN]
        ]
        if len(self.problems) > _MOST_SHOWN:
            lines.append(f"and {len(self.problems) - _MOST_SHOWN:,} more")
        if len(lines) > 1:
            lines.insert(0, f"{len(self.problems):,} problems:")
        super().__init__("\n".join(lines))


class Problems:
    """Collects errors, so that they can all be reported at once. It is false while it has none."""

    def __init__(self) -> None:
        self._problems: list[tuple[Place, str]] = []

    def __len__(self) -> int:
        return len(self._problems)

    def add(self, place: Place, message: str) -> None:
        """Note one error."""
        self._problems.append((place, message))

    @contextmanager
    def at(self, place: Place, subject: str = "") -> Iterator[None]:
        """Note any UsageError from the `with` block, prefixed by `subject`, and go on after it."""
        try:
            yield
        except ConfigError as error:
            self._problems += error.problems
        except UsageError as error:
            self.add(place, f"{subject}: {error}" if subject else str(error))

    def raise_if_any(self) -> None:
        """Raise ConfigError if any error has been noted."""
        if self._problems:
            raise self.error()

    def error(self) -> ConfigError:
        """Return a ConfigError that lists the errors so far."""
        return ConfigError(self._problems)


class Node(NamedTuple):
    """A YAML value with its place: raw text, a list, or a mapping."""

    place: Place
    value: "str | list[Node] | Pairs"
    quoted: bool = False  # Quoted text is never read as null.

    @property
    def is_empty(self) -> bool:
        """Whether this is YAML's null: nothing at all, `~` or `null`, without quotes."""
        return not self.quoted and self.value in ("", "~", "null", "Null", "NULL")


class Pairs(NamedTuple):
    """A YAML mapping's keys and values, in order and with any duplicates."""

    items: list[tuple[Node, Node]]
    merged: list[tuple[Node, Node]]  # From `<<`; the mapping's own keys override them.


def as_document(value: Any, depth: int = 0) -> Node:
    """Turn Python values into nodes, or raise UsageError for what YAML could not hold."""
    place = Place("the config", 0)
    if depth > limits.CONFIG_DEPTH:
        raise UsageError(f"{place} is nested deeper than the limit of {limits.CONFIG_DEPTH} levels")
    if isinstance(value, Mapping):
        items = [(Node(place, str(key)), as_document(value[key], depth + 1)) for key in value]
        return Node(place, Pairs(items, []))
    if isinstance(value, list | tuple):
        return Node(place, [as_document(item, depth + 1) for item in value])
    if value is None:
        return Node(place, "")
    if isinstance(value, str | Real | os.PathLike):
        return Node(place, str(value), quoted=True)
    raise UsageError(f"{place} holds {value!r}; it takes only what YAML can, and no classes")
