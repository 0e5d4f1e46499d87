"""Failures that are explained to the user, with no traceback."""

from collections.abc import Iterable


class HarnessError(Exception):
    """A call or a command could not finish. A bot's fault in a match is not such an error."""

    exit_status = 1


class UsageError(HarnessError):
    """An argument, a command or a config is wrong."""

    exit_status = 2


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """Return advice for an error message: the choice that is closest, or else a list of them.

    >>> suggest("blockus", ["blokus", "modern_art"])
    'did you mean blokus?'
    >>> suggest("chess", ["blokus", "modern_art"])
    'choose from blokus, modern_art'
    """
    from difflib import get_close_matches

    choices = list(choices)
    if not choices:
        return "there are none"
    close = get_close_matches(wrong[:100].lower(), choices, n=1)
    if close:
        return f"did you mean {close[0]}?"
    more = ", ..." if len(choices) > 20 else ""
    return f"choose from {', '.join(choices[:20])}{more}"
