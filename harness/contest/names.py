"""Finds who is meant by an id or a name, however a spreadsheet or a platform has written it."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Generic, TypeVar

from harness.contest.downloads import owner_in
from harness.contest.file_names import name_of
from harness.errors import UsageError
from harness.storage.rows import StoredContest
from harness.text import listed, name_key

T = TypeVar("T")


class Directory(Generic[T]):
    """Looks values up by text, in any letter case.

    If nothing fits so, a number's leading zeros do not count, nor do a name's accents, its
    punctuation, or whether the family name comes first.
    """

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._exact: dict[str, set[T]] = defaultdict(set)
        self._loose: dict[str, set[T]] = defaultdict(set)
        for text, value in entries:
            words = name_key(text).split("_")
            self._exact["_".join(words)].add(value)
            for first in range(len(words)):
                self._loose[_loose_key(" ".join(words[first:] + words[:first]))].add(value)

    def find(self, text: str) -> set[T]:
        key, loose = name_key(text), _loose_key(text)
        return (key and self._exact.get(key)) or (loose and self._loose.get(loose)) or set()


def _loose_key(text: str) -> str:
    if text.isdecimal():
        return text.lstrip("0")
    if any(map(str.isdecimal, text)):
        return ""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text.casefold())))


class BotNames:
    """Finds the bot that a config or a file of aliases means."""

    def __init__(self, contest: StoredContest, own_bots: Collection[str]) -> None:
        self.current = {*own_bots, *(each.bot for each in contest.submissions)}
        self._groups = [self.current, set(contest.withdrawn)]
        self._directories = [
            Directory(
                (text, name) for name in group for text in (name, *contest.known_as.get(name, ()))
            )
            for group in self._groups
        ]

    def fitting(self, text: str) -> set[str]:
        """Give the bots that a name, an id or a file's name fits. Withdrawn ones come last."""
        for group, directory in zip(self._groups, self._directories, strict=True):
            if text in group:
                return {text}
            for spelling in (text, owner_in(text) or name_of(text)):
                if found := directory.find(spelling):
                    return found
        return set()

    def resolve(self, text: str) -> str:
        """Give the bot's own name, or the text if it fits none. Raises UsageError if several do."""
        found = self.fitting(text)
        if len(found) > 1:
            raise UsageError(f"{text} could be {listed(sorted(found), 6, 'or')}; give one of those")
        return next(iter(found), text)
