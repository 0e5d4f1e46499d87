"""Explains an exception that came out of a game's code, so that no bot is blamed for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.errors import HarnessError
from harness.games.contract import Game, State


@contextmanager
def as_harness_errors() -> Iterator[None]:
    """Raise a game's failure, or the system's, as a HarnessError that explains it."""
    try:
        yield
    except Exception as error:
        if is_games_failure(error):
            message = f"the game failed. No bot is blamed.\n{describe_failure(error)}"
            raise HarnessError(message) from error
        if isinstance(error, OSError):
            place = f"{error.filename}: " if error.filename else ""
            raise HarnessError(f"{place}{error.strerror or error}") from error
        raise


def is_games_failure(error: BaseException) -> bool:
    """Whether it was raised inside a game's own code, and is not meant for the user."""
    from traceback import walk_tb

    from harness.games.analyst import Analyst

    owners = (frame.f_locals.get("self") for frame, _ in walk_tb(error.__traceback__))
    is_games = any(isinstance(owner, Game | State | Analyst) for owner in owners)
    return is_games and not isinstance(error, HarnessError)


def describe_failure(error: BaseException) -> str:
    """Return an exception with the last calls that led to it, as text for a game's author."""
    import traceback

    calls = traceback.format_tb(error.__traceback__, limit=-4)
    return "".join([*calls, *traceback.format_exception_only(error)]).rstrip()
