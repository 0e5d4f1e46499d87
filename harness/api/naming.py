"""Names the bots of a match or an experiment, so that no two share a name."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from harness import limits
from harness.text import shorten


def distinct_names(names: Sequence[str], texts: Sequence[str], roles: Sequence[str]) -> list[str]:
    """Return a different name for each bot, given its usual name and the text typed for it.

    Bots that share a name are named after their texts, less the folders that those share. If the
    texts are the same too, the first bots get their `roles`, such as "new", and others a number.

    >>> distinct_names(["bot", "bot", "x"], ["/a/new/bot", "/a/old/bot", "x.py"], [])
    ['new/bot', 'old/bot', 'x']
    >>> distinct_names(["x", "x"], ["x.py", "x.py"], ["new", "old"])
    ['x (new)', 'x (old)']
    """
    texts_by_name = defaultdict(set)
    for name, text in zip(names, texts, strict=True):
        texts_by_name[name].add(text)
    chosen = []
    for name, text in zip(names, texts, strict=True):
        if text and len(texts_by_name[name]) > 1:
            ending = _without_shared_folders(text, texts_by_name[name])
            chosen.append(shorten(ending, limits.NAME_CHARACTERS - 10))  # Room for a suffix.
        else:
            chosen.append(name)
    return _with_suffixes(chosen, roles)


def _without_shared_folders(text: str, texts: Collection[str]) -> str:
    """Remove the leading folders that all the texts share. A command line is kept whole."""
    prefixes = [text[: index + 1] for index, char in enumerate(text[:-1]) if char == "/"]
    shared = [prefix for prefix in prefixes if all(other.startswith(prefix) for other in texts)]
    longest = max(shared, key=len, default="")
    is_command = " " in longest and not os.path.exists(text)
    return text if is_command else text.removeprefix(longest)


def _with_suffixes(names: Sequence[str], roles: Sequence[str]) -> list[str]:
    """Tell repeated names apart by the bot's role if it has one, or else by a number."""
    counts = Counter(names)
    result: list[str] = []
    for index, name in enumerate(names):
        unique = f"{name} ({roles[index]})" if counts[name] > 1 and index < len(roles) else name
        number = 1
        # A numbered name must not take the name of a later bot either.
        while unique in result or (number > 1 and unique in counts):
            number += 1
            unique = f"{name}-{number}"
        result.append(unique)
    return result
