"""One-way seeds, and random streams that stay the same in every Python version."""

from collections.abc import Callable, MutableSequence, Sequence
from functools import cached_property
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")


def derive(*parts: str | int) -> str:
    """Derive a seed: 128 bits, in hex, from which no part can be recovered."""
    framed = "".join([f"{len(text)}:{text}" for text in map(str, parts)])
    return _sha256(framed)[:32]


def commitment_to(seed: str) -> str:
    """What can be published before play, to show afterwards that the seed was not changed."""
    return _sha256(seed)


def _sha256(text: str) -> str:
    import hashlib  # Loading it is a tenth of a Python bot's start, and bots never need it.

    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


class Stream:
    """Random choices for anything that a stored match depends on.

    Python promises a stable sequence for `Random.random` alone, not for `shuffle` or `choice`.
    """

    def __init__(self, *parts: str | int) -> None:
        self._parts = parts

    @cached_property
    def _random(self) -> Callable[[], float]:
        # Seeding is slow, and many a stream is never drawn from.
        return Random(int(derive(*self._parts), 16)).random

    def below(self, count: int) -> int:
        return int(self._random() * count)

    def choice(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def shuffle(self, items: MutableSequence[Any]) -> None:
        for last in range(len(items) - 1, 0, -1):
            other = self.below(last + 1)
            items[last], items[other] = items[other], items[last]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        copy = list(items)
        self.shuffle(copy)
        return copy
