"""A match in progress, and the values that pass in and out of it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Self

from harness.seeds import Stream

Action = Any  # Any JSON value.
Event = Mapping[str, Any]
Options = dict[str, int | str]


class IllegalAction(Exception):
    """The rules refuse an action. The message tells the bot's author why."""


class State(ABC):
    """A match in progress. Seats count from 0."""

    def __init__(self) -> None:
        # Each event comes after the one seat that sees it, or after None if every seat does.
        self.log: list[tuple[int | None, Event]] = []

    def announce(self, event: Event) -> None:
        """Log an event that every seat sees."""
        self.log.append((None, event))

    def tell(self, seat: int, event: Event) -> None:
        """Log an event that only this seat sees."""
        self.log.append((seat, event))

    def events(self, seat: int, since: int = 0) -> list[Event]:
        """Return the events that the seat may see, from the index `since` of the log on."""
        seen = []  # For a few events a loop is faster than a comprehension, and this is hot.
        for audience, event in self.log[since:]:
            if audience is None or audience == seat:
                seen.append(event)
        return seen

    @abstractmethod
    def to_act(self) -> Sequence[int]:
        """Return the seats that owe a decision: several if they decide at once, none at the end."""

    @abstractmethod
    def turn(self, seat: int) -> Mapping[str, Any]:
        """Return what a seat in `to_act` is being asked."""

    @abstractmethod
    def legal(self, seat: int) -> list[Action]:
        """List the actions of a seat in `to_act`, in a fixed order. Each is ready to apply."""

    @abstractmethod
    def apply(self, seat: int, action: Action) -> Action:
        """Play an action, and return it in its standard form.

        Raises IllegalAction, and changes nothing, if the rules refuse the action.
        """

    @abstractmethod
    def view(self, seat: int) -> Mapping[str, Any]:
        """Return what the seat sees at the table, built only from what it may see."""

    @abstractmethod
    def scores(self) -> list[int]:
        """Return the scores by seat. Higher is better."""

    @abstractmethod
    def copy(self) -> Self:
        """Return an independent copy, whose log starts empty."""

    def stand_in(self, seat: int, stream: Stream) -> Action:
        """Choose an action for a seat whose bot has forfeited. By default it is a random one."""
        return stream.choice(self.legal(seat))
