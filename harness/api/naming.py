"""Names the bots of a match or an experiment, so that no two share a name."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence

from harness import limits
from harness.text import shorten


def distinct_names(names: Sequence[str], texts: Sequence[str], roles: Sequence[str]) -> list[str]:
    """Rename namesakes after what was typed for them, less the folders that they share.

    If that is the same too, they get their `roles`, such as "new", or else numbers in their order.

    >>> distinct_names(["bot", "bot", "x"], ["/a/new/bot", "/a/old/bot", "x.py"], [])
    ['new/bot', 'old/bot', 'x']
    """
    typed = defaultdict(set)
    for name, text in zip(names, texts, strict=True):
        typed[name].add(text)
    chosen = []
    for name, text in zip(names, texts, strict=True):
        starts = [at + 1 for at, mark in enumerate(text[:-1]) if mark == "/"]
        shared = max((n for n in starts if all(t[:n] == text[:n] for t in typed[name])), default=0)
        own = text if " " in text[:shared] and not os.path.exists(text) else text[shared:]
        is_ambiguous = len(typed[name]) > 1 and own
        chosen.append(shorten(own, limits.NAME_CHARACTERS - 10) if is_ambiguous else name)
    counts, result = Counter(chosen), list[str]()
    for index, name in enumerate(chosen):
        unique = f"{name} ({roles[index]})" if counts[name] > 1 and index < len(roles) else name
        number = 1
        while unique in result or (number > 1 and unique in counts):
            number += 1
            unique = f"{name}-{number}"
        result.append(unique)
    return result
