"""What every encoding provides: a seat's messages as arrays, and its actions as numbers.

Trained weights depend on every detail of an encoding, so a released one never changes. A change
is a new subclass, with the next version in `policy.ENCODERS`.
"""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from harness.games import Action, IllegalAction, Options

Observation = NDArray[np.float32]
Mask = NDArray[np.bool_]


class Encoder(ABC):
    """Encodes one seat's decisions in one match. Give it each of them once, in order."""

    actions: int  # The size of the action space.
    layout: dict[str, tuple[int, ...]]  # The shapes of an observation's parts, in order.
    highest: float = 1.0  # No value in an observation is greater, and none is below 0.
    omit: Sequence[str] = ()  # The parts of a message that it never reads.

    def __init__(self, players: int, options: Options, seat: int) -> None:
        self._players, self._options, self._seat = players, options, seat

    @cached_property
    def size(self) -> int:
        """The length of an observation."""
        return sum(map(math.prod, self.layout.values()))

    def encode(self, decision: Any) -> tuple[Observation, Mask]:
        """Give the observation and the action mask for the seat's next decision.

        It takes anything with `turn`, `events`, `view` and `legal`, as attributes or as keys.
        """
        if isinstance(decision, Mapping):
            decision = SimpleNamespace(**decision)
        return self._encode(decision)

    def action(self, index: SupportsIndex) -> Action:
        """Return the action that an index stands for at the last decision, legal or not.

        Raises IllegalAction if it is not an index of the action space.
        """
        try:
            number = operator.index(index)
            if 0 <= number < self.actions:
                return self._action(number)
        except TypeError:
            pass
        raise IllegalAction(
            f"an action is a whole number from 0 to {self.actions - 1}, not {index!r}"
        )

    @abstractmethod
    def index(self, action: Action) -> int:
        """Give the index of a legal action at the last decision, or of the nearest that has one."""

    def split(self, observation: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """Cut an observation, or a batch of them, into its named parts."""
        parts, start = {}, 0
        for name, shape in self.layout.items():
            end = start + math.prod(shape)
            parts[name] = observation[..., start:end].reshape(*observation.shape[:-1], *shape)
            start = end
        return parts

    @abstractmethod
    def _encode(self, decision: Any) -> tuple[Observation, Mask]:
        """Take in the new events, and encode the rest. `turn` is None if the seat is not asked."""

    @abstractmethod
    def _action(self, index: int) -> Action: ...
