"""Finds who is meant by an id or a name, however a spreadsheet or a platform has written it."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Generic, TypeVar

from harness.contest.downloads import owner_in
from harness.contest.file_names import is_file_name, name_of
from harness.errors import UsageError
from harness.storage.contest_rows import StoredContest
from harness.text import listed, name_key

T = TypeVar("T")


class Directory(Generic[T]):
    """Looks values up by a name or an id, in any letter case.

    If nothing fits exactly, it ignores a number's leading zeros, and a name's accents, its
    punctuation, and whether the family name comes first.

    >>> Directory([("Zoë Smith", 1), ("007", 2)]).find("smith, zoe")
    {1}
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
        """Return the values that the text fits. The set is empty if it fits none."""
        for key, index in ((name_key(text), self._exact), (_loose_key(text), self._loose)):
            if key and key in index:
                return index[key]
        return set()


def _loose_key(text: str) -> str:
    """Reduce a number or a name to its essentials. A mix of digits and letters has no key."""
    if text.isdecimal():
        return text.lstrip("0")
    if any(map(str.isdecimal, text)):
        return ""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text.casefold())))


class BotNames:
    """Finds the bot that a config or a file of aliases means."""

    def __init__(self, contest: StoredContest, own_bots: Collection[str]) -> None:
        """Index a contest's submissions, past and present, and the config's `own_bots`."""
        self.current = {*own_bots, *(each.bot for each in contest.submissions)}
        self._groups = [self.current, set(contest.withdrawn)]
        self._directories = [_directory_of(group, contest) for group in self._groups]

    def fitting(self, text: str) -> set[str]:
        """Return the bots that a name, an id or an upload's name fits.

        Withdrawn bots are tried only if no current one fits.
        """
        uploader = owner_in(text) or name_of(text, is_folder=not is_file_name(text))
        for group, directory in zip(self._groups, self._directories, strict=True):
            if text in group:
                return {text}
            for spelling in (text, uploader):
                if bots := directory.find(spelling):
                    return bots
        return set()

    def resolve(self, text: str) -> str:
        """Return the name of the bot that the text fits, or the text itself if it fits none.

        Raises UsageError if it fits several.
        """
        bots = self.fitting(text)
        if len(bots) > 1:
            raise UsageError(f"{text} could be {listed(sorted(bots), 6, 'or')}; give one of those")
        return next(iter(bots), text)


def _directory_of(bots: Iterable[str], contest: StoredContest) -> Directory[str]:
    entries = []
    for bot in bots:
        entries += [(text, bot) for text in (bot, *contest.known_as.get(bot, ()))]
    return Directory(entries)
