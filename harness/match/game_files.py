"""Reads a game's own files: books of openings, and matches that other programs wrote."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, cast

from harness import limits
from harness.errors import UsageError
from harness.games import Action, Game, find_game, game_names
from harness.games.contract import FileError
from harness.match.players import ExitInfo
from harness.match.protocol import BotFault
from harness.match.records import Clocks, Conditions, FaultKind, MatchRecord, MatchSpec
from harness.match.referee import Referee
from harness.seeds import Stream, derive
from harness.text import decode_text

Opening = tuple[Action, ...]


class Book(NamedTuple):
    """Openings that are all different, and legal under the conditions that they were read for."""

    openings: list[Opening]
    digest: str

    def draw(self, seed: str, number: int) -> Opening:
        """Return the opening of a run's nth deal. Each is used once before any is used again."""
        lap, place = divmod(number, len(self.openings))
        return self.openings[_order(seed, lap, len(self.openings))[place]]


@lru_cache(maxsize=4)
def _order(seed: str, lap: int, count: int) -> list[int]:
    return Stream(seed, "openings", lap).shuffled(range(count))


def read_book(path: Path, conditions: Conditions, most_moves: int | None = None) -> Book:
    """Read a file of openings, each cut to `most_moves` if that is given.

    Raises UsageError, with the line and column, if one is illegal, or if the file holds none.
    """
    game = find_game(conditions.game)
    with _reading(path) as text:
        found = game.read_openings(text, conditions.players, conditions.options, most_moves)
    distinct = {repr(opening): opening for opening in found if opening}
    if not distinct:
        raise UsageError(f"{path} holds no opening")
    return Book(list(distinct.values()), derive(*distinct)[:12])


def game_of_file(path: Path) -> Game | None:
    """Return the game whose own files have this file's suffix, or None."""
    if path.suffix.lower() in ("", ".yaml", ".yml", ".json", ".db"):
        return None  # Looking through other packages' games is slow.
    games = map(find_game, game_names())
    return next((game for game in games if game.file_suffix == path.suffix.lower()), None)


def import_match(path: Path, game: Game) -> MatchRecord:
    """Read a match from another program's file, and referee it as far as it goes.

    Raises UsageError, with the line and column, if the file cannot be read.
    """
    with _reading(path) as text:
        names, options, actions, forfeits = game.read_match(text)
    conditions = Conditions(
        game.name, len(names), game.with_defaults(options), game.rules_version, Clocks()
    )
    referee = Referee(MatchSpec(conditions, tuple(names), ("imported",) * len(names), "0"))
    for seat in range(len(names)):
        referee.admit(seat)
    for decision in range(1, len(actions) + 2):
        for seat, (kind, at) in forfeits.items():
            if min(max(at, 1), len(actions) + 1) == decision:
                fault = BotFault(cast(FaultKind, kind), f"so says {path.name}")
                referee.forfeit(seat, fault, ExitInfo())
        if decision <= len(actions):
            referee.apply(referee.state.to_act()[0], actions[decision - 1])
    return referee.record()


@contextmanager
def _reading(path: Path) -> Iterator[str]:
    """Give a file's text, and put the line and column on a FileError that comes of it."""
    try:
        with path.open("rb") as file:
            data = file.read(limits.GAME_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limits.GAME_FILE_BYTES:
        raise UsageError(f"{path} is larger than the limit of {limits.GAME_FILE_BYTES >> 20} MiB")
    text = decode_text(data, str(path))
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a\0")
    try:
        yield text
    except FileError as error:
        line = text.count("\n", 0, error.offset) + 1
        column = error.offset - text.rfind("\n", 0, error.offset)
        raise UsageError(f"{path}:{line}:{column}: {error}") from None
