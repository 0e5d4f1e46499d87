"""One-way seeds, and random streams that stay the same in every Python version."""

from collections.abc import Callable, MutableSequence, Sequence
from functools import cached_property
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")


def derive(*parts: str | int) -> str:
    """Derive a seed: 128 bits, in hex, from which no part can be recovered."""
    # Each part has its length before it, so that ("ab", "c") differs from ("a", "bc").
    framed = "".join([f"{len(text)}:{text}" for text in map(str, parts)])
    return _sha256(framed)[:32]


def commitment_to(seed: str) -> str:
    """Return a hash to publish before play, which later shows that the seed was not changed."""
    return _sha256(seed)


def _sha256(text: str) -> str:
    import hashlib  # Loading it is a tenth of a Python bot's start, and bots never need it.

    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


class Stream:
    """Random choices for anything that a stored match depends on. Equal parts give equal choices.

    Python promises a stable sequence only for `Random.random`, and not for `shuffle` or `choice`,
    so those are written here on top of it.

    >>> Stream("seed", 1).shuffled("abcde") == Stream("seed", 1).shuffled("abcde")
    True
    """

    def __init__(self, *parts: str | int) -> None:
        self._parts = parts

    @cached_property
    def _random(self) -> Callable[[], float]:
        # Seeding is slow, and many streams are never used.
        return Random(int(derive(*self._parts), 16)).random

    def below(self, count: int) -> int:
        """Return a whole number from 0 to `count - 1`."""
        return int(self._random() * count)

    def choice(self, items: Sequence[T]) -> T:
        """Return one of the items, or raise IndexError if there are none."""
        return items[self.below(len(items))]

    def shuffle(self, items: MutableSequence[Any]) -> None:
        """Shuffle the items in place."""
        for last in range(len(items) - 1, 0, -1):
            other = self.below(last + 1)
            items[last], items[other] = items[other], items[last]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        """Return the items as a new list, in random order."""
        copy = list(items)
        self.shuffle(copy)
        return copy
