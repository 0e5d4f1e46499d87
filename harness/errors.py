"""Failures that are explained to the user, with no traceback."""

from collections.abc import Iterable


class HarnessError(Exception):
    """The run could not finish. It is never a bot's fault."""

    exit_status = 1


class UsageError(HarnessError):
    """A wrong command or config."""

    exit_status = 2


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """The closest of the choices, or else the list of them."""
    from difflib import get_close_matches

    choices = list(choices)
    close = get_close_matches(wrong[:100].lower(), choices, n=1)
    if close:
        return f"did you mean {close[0]}?"
    more = ", ..." if len(choices) > 20 else ""
    return f"choose from {', '.join(choices[:20])}{more}" if choices else "there are none"
