"""Collects what is wrong in the user's files, so that all of it is reported at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from harness.errors import UsageError
from harness.text import printable, shorten

_MOST_SHOWN = 100


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class ConfigError(UsageError):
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
    def __init__(self) -> None:
        self._found: list[tuple[Place, str]] = []

    def __len__(self) -> int:
        return len(self._found)

    def add(self, place: Place, message: str) -> None:
        self._found.append((place, message))

    @contextmanager
    def at(self, place: Place, subject: str = "") -> Iterator[None]:
        """Note a UsageError from the block, and go on after it."""
        try:
            yield
        except ConfigError as error:
            self._found += error.problems
        except UsageError as error:
            self.add(place, f"{subject}: {error}" if subject else str(error))

    def raise_if_any(self) -> None:
        if self._found:
            raise self.error()

    def error(self) -> ConfigError:
        return ConfigError(self._found)
