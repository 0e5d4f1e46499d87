"""Puts a game into words and pictures for people, with no I/O of its own.

`Presenter` shows any game as JSON, and a game may extend it. docs/adding-a-game.md lists the
members that are public.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple, Protocol

from harness.games.contract import Action, Event
from harness.text import printable


class Span(NamedTuple):
    text: str
    color: str | None = None  # One of the terminal's eight.
    bold: bool = False


Line = str | list[Span]
_MOST_LISTED_CHARACTERS = 2000  # Of the actions in a description.


class Dialog(Protocol):
    def show(self, lines: Sequence[Line]) -> None: ...

    def ask(self, prompt: str) -> str: ...


class Measures(NamedTuple):
    """What `harness stats` averages over matches."""

    by_seat: list[dict[str, float]]
    payments: dict[tuple[int, int], int]  # From one seat to another.


class Outcome(NamedTuple):
    """How a match ended, by seat."""

    scores: Sequence[int]
    ranks: Sequence[int]
    faults: Mapping[int, str]  # The kind of fault, for the seats that forfeited.
    options: Mapping[str, int | str] = {}
    unfinished: bool = False  # If so, the scores and ranks are only those so far.


class Amount(NamedTuple):
    """What one seat adds, in one match, to a cell of a table of `harness stats --bot`."""

    seat: int
    table: str
    row: dict[str, int | str]
    column: str
    amount: float


class Mistake(NamedTuple):
    """A decision that cost its seat something. `harness stats --bot` lists the costliest."""

    seat: int
    table: str
    decision: int
    cost: float
    details: dict[str, int | str]


class Review(NamedTuple):
    """Where the seats of one match gained and lost."""

    amounts: list[Amount]
    mistakes: list[Mistake]


class Purchase(NamedTuple):
    """Money that one seat paid another, and what it got for that in the end."""

    buyer: int
    seller: int
    decision: int
    paid: float
    fetched: float


def seat_names(bots: Sequence[str]) -> list[str]:
    """Name each seat, telling copies of a bot apart."""
    return [f"{name}#{seat}" if bots.count(name) > 1 else name for seat, name in enumerate(bots)]


def plain_text(lines: Iterable[Line]) -> str:
    """Join lines into text with no color, in which no control character can take effect."""
    texts = (line if isinstance(line, str) else "".join(s.text for s in line) for line in lines)
    return "\n".join(map(printable, texts))


class Presenter:
    review_titles: ClassVar[Mapping[str, str]] = {}  # For the tables of `review`, in order.
    # By type of event: "minor" or "major" for a mark on a replay's scrubber.
    marks: ClassVar[Mapping[str, str]] = {}
    # The types of event that a web viewer draws, and that need no sentence beside it.
    drawn: ClassVar[Collection[str]] = ()
    typing_help: ClassVar[Sequence[str]] = ()  # What a person may type at `choose`.
    options: Mapping[str, int | str] = {}  # Set before it is used.

    def __init__(self, facts: Mapping[str, Any], names: Sequence[str]) -> None:
        self.facts, self.names = facts, list(names)

    def narrate(self, event: Event) -> str:
        """The sentence for a match's next event. After a forfeit, the seat is a stand-in's."""
        sentence = self.event(event)
        if event.get("type") == "forfeit":
            self.names[event["seat"]] += "'s stand-in"
        return sentence

    def event(self, event: Event) -> str:
        if event.get("type") == "forfeit":
            return f"{self.names[event['seat']]} forfeits, and a stand-in takes the seat"
        return json.dumps(event)

    def secret(self, seat: int, action: Action) -> str:
        """The sentence for an action that no event tells of."""
        return f"{self.names[seat]} decides in secret: {json.dumps(action)}"

    def mover(self, event: Event) -> int | None:
        """The seat whose move an event tells of, or None if it only follows from one."""
        seat = event.get("seat")
        return seat if isinstance(seat, int) and event.get("type") != "forfeit" else None

    def follow(self, seat: int, events: Sequence[Event]) -> Iterable[Any]:
        """Work out a seat's view from its own events: before the first, and then after each."""
        return ()

    def scores(self, seat: int, view: Any) -> Sequence[int | None]:
        """The scores that a seat's view shows."""
        return [None] * len(self.names)

    def position(self, views: Mapping[int, Any], events: Sequence[Event]) -> list[Line]:
        """What these seats see between them, just after those events."""
        return [f"{self.names[seat]}: {json.dumps(view)}" for seat, view in views.items()]

    def overlay(self, view: Any) -> dict[str, Any]:
        """What a web viewer draws that the rules make of a view, such as open corners."""
        return {}

    def is_milestone(self, event: Event) -> bool:
        """Whether a replay shown whole should draw the table after this."""
        return False

    def choose(self, act: Mapping[str, Any], seat: int, dialog: Dialog) -> Action:
        """Ask a person until they give a legal action. Only the message may be drawn on."""
        legal = act["legal"]
        dialog.show([f"{number}. {json.dumps(a)}" for number, a in enumerate(legal, 1)])
        passing = next((n for n, a in enumerate(legal) if a in ("pass", {"type": "pass"})), None)
        return legal[ask_number(dialog, "Your action", len(legal), passing)]

    def describe(self, seat: int, turn: Any, view: Any, legal: Sequence[Action]) -> str:
        """Put a seat's decision into plain text: the rules, the position and the choices."""
        parts = [self.rules(), self.position({seat: view}, ()), self.choices(turn, view, legal)]
        return "\n\n".join(plain_text(part) for part in parts if part)

    def rules(self) -> list[Line]:
        """The rules in brief, under this match's options, and how to read the position."""
        return []

    def choices(self, turn: Any, view: Any, legal: Sequence[Action]) -> list[Line]:
        """What a seat is asked, and its actions as it would send them. A long list is cut."""
        actions = [json.dumps(action) for action in legal]
        lengths = accumulate(map(len, actions))
        shown = max(1, sum(length <= _MOST_LISTED_CHARACTERS for length in lengths))
        asked = f"You are asked: {json.dumps(turn)}"
        return [asked, f"Legal actions ({shown} of {len(legal)}):", *actions[:shown]]

    def measure(self, events: Sequence[Event]) -> Measures:
        """Measure each seat's play, from all of a match's events."""
        return Measures([{} for _ in self.names], {})

    def review(self, events: Sequence[tuple[int, Event]]) -> Review:
        """Find where each seat gained and lost, from all events, each after its decision."""
        return Review([], [])

    def purchases(self, events: Sequence[tuple[int, Event]]) -> list[Purchase]:
        """List what the seats bought from each other, for finding pairs that collude."""
        return []

    def export(self, format_name: str, events: Sequence[Event], result: Outcome) -> str | None:
        """The match in another program's format, or None if that is not one of this game's."""
        return None


def whole_number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


def ask_number(dialog: Dialog, prompt: str, count: int, passing: int | None = None) -> int:
    """Ask for one of a list that was numbered from 1, and return its index.

    If one of them is a pass, `passing` is its index, and Enter chooses it.
    """
    prompt += f" (1-{count}{'' if passing is None else ', or Enter to pass'})"
    while True:
        answer = dialog.ask(prompt)
        if passing is not None and answer.lower() in ("", "p", "pass"):
            return passing
        if 1 <= (number := whole_number(answer) or 0) <= count:
            return number - 1
        dialog.show([f"Type a number from 1 to {count}."])
