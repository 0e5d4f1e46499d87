"""The class that a bot extends, and the question that it answers."""

from collections.abc import Mapping, Sequence
from random import Random
from time import monotonic
from typing import Any, Generic, TypeVar, cast

Action = Any  # Any JSON value; protocol.md gives each game's.
TurnT = TypeVar("TurnT")
ViewT = TypeVar("ViewT")


class _Omitted:
    """Raises a helpful error for a part of a message that was not sent.

    A part that was sent is an attribute of the instance, and so hides this descriptor.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, decision: object, owner: type) -> Any:
        if decision is None:
            return self
        raise LookupError(f"this bot asked not to be sent {self._name}: take it out of `omit`")


class Decision(Generic[TurnT, ViewT]):
    """An `act` message. Set `note` to leave a remark in the replay."""

    # Bots read these many times in a decision, so they are plain attributes and not properties.
    view = cast(ViewT, _Omitted())
    legal = cast(list[Action], _Omitted())
    events = cast(list[dict[str, Any]], _Omitted())

    def __init__(self, message: Mapping[str, Any]) -> None:
        self._received = monotonic()
        self.turn: TurnT = message["turn"]
        self.move_ms: int = message["move_ms"]
        self.bank_ms: int = message["bank_ms"]
        self.note: str | None = None
        if "view" in message:
            self.view = message["view"]
        if "legal" in message:
            self.legal = message["legal"]
        if "events" in message:
            self.events = message["events"]

    def ms_left(self) -> float:
        """Return what remains of the move time. Below 0, the bot is drawing on its bank."""
        return self.move_ms - (monotonic() - self._received) * 1000


class Bot:
    """A player of one seat in one match. Extend it, and write `act`. Each match gets a new one."""

    reuse = True  # Whether the process may play further matches.
    omit: Sequence[str] = ()  # Any of "events", "view" and "legal" that the bot never reads.
    # The values of its parameters. Any that a subclass gives here are its defaults.
    params: dict[str, Any] = {}  # noqa: RUF012

    # Set before `start` is called:
    game: str
    options: dict[str, int | str]
    players: int
    seat: int
    facts: Mapping[str, Any]
    random: Random  # Seeded by the harness, so that matches can be repeated.

    def start(self) -> None:
        """Get ready for a match. It is called once, on the start-up clock."""

    def observe(self, events: list[dict[str, Any]]) -> None:
        """Take in the new events. It is called before each `act`, and before `end`."""

    def act(self, decision: Decision[Any, Any]) -> Action:
        """Return an action, such as an entry of `decision.legal`."""
        raise NotImplementedError(f"{type(self).__name__} needs an `act` method")

    def end(self, scores: list[int], ranks: list[int]) -> None:
        """Take in the result. It is called when the match is over."""

    def describe(self, decision: Decision[Any, Any]) -> str:
        """Return the rules in brief, the position and the choices, as plain text.

        It needs `view` and `legal`, and raises LookupError if the bot omits either.
        """
        from harness.games import find_game  # Few bots need it, and importing it takes time.

        names = ["you" if seat == self.seat else f"seat {seat}" for seat in range(self.players)]
        presenter = find_game(self.game).presenter(self.facts, names)
        presenter.options = self.options
        return presenter.describe(self.seat, decision.turn, decision.view, decision.legal)

    def _take_seat(self, start: Mapping[str, Any]) -> None:
        self.game = start["game"]
        self.options = start["options"]
        self.players = start["players"]
        self.seat = start["seat"]
        self.facts = start["facts"]
        self.random = Random(start["seed"])
        if "params" in start:  # A bot that declares none may use the name for something else.
            self.params = self.params | start["params"]

    def _take_events(self, events: list[dict[str, Any]]) -> None:
        self.observe(events)
