"""Puts a game into words and pictures for people, with no I/O of its own."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple, Protocol

from harness.games.state import Action, Event
from harness.text import printable


class Span(NamedTuple):
    """A piece of a line of text, in one style."""

    text: str
    color: str | None = None  # One of the terminal's eight.
    bold: bool = False


Line = str | list[Span]
_MOST_LISTED_CHARACTERS = 2000  # Of the actions in a description.
_PASSES = ("pass", {"type": "pass"})


class Dialog(Protocol):
    """A conversation with the person who plays a seat."""

    def show(self, lines: Sequence[Line]) -> None:
        """Print these lines."""

    def ask(self, prompt: str) -> str:
        """Return what the person types in answer to the prompt."""


class Measures(NamedTuple):
    """What `harness stats` averages over matches."""

    by_seat: list[dict[str, float]]
    payments: dict[tuple[int, int], int]  # By the seat that paid, and the seat that was paid.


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
    """Money that one seat paid another, and what the goods later `fetched`."""

    buyer: int
    seller: int
    decision: int
    paid: float
    fetched: float


def seat_names(bots: Sequence[str]) -> list[str]:
    """Name each seat after its bot, adding the seat's number if the bot has several.

    >>> seat_names(["ann", "bob", "ann"])
    ['ann#0', 'bob', 'ann#2']
    """
    return [f"{name}#{seat}" if bots.count(name) > 1 else name for seat, name in enumerate(bots)]


def plain_text(lines: Iterable[Line]) -> str:
    """Join lines into text with no color, in which no control character can take effect."""
    texts = []
    for line in lines:
        text = line if isinstance(line, str) else "".join(span.text for span in line)
        texts.append(printable(text))
    return "\n".join(texts)


class Presenter:
    """Shows one match of any game as JSON. A game extends it to use words and pictures.

    docs/adding-a-game.md lists the members that are public.
    """

    review_titles: ClassVar[Mapping[str, str]] = {}  # For the tables of `review`, in order.
    # By type of event: "minor" or "major" for a mark on a replay's scrubber.
    marks: ClassVar[Mapping[str, str]] = {}
    # The types of event that a web viewer draws, and that need no sentence beside it.
    drawn: ClassVar[Collection[str]] = ()
    typing_help: ClassVar[Sequence[str]] = ()  # What a person may type at `choose`.
    options: Mapping[str, int | str] = {}  # The match's, which the presenter's maker sets.

    def __init__(self, facts: Mapping[str, Any], names: Sequence[str]) -> None:
        self.facts = facts
        self.names = list(names)

    def narrate(self, event: Event) -> str:
        """Return the sentence for the match's next event. Call it once for each, in order.

        After a forfeit, the seat's name becomes that of a stand-in.
        """
        sentence = self.event(event)
        if event.get("type") == "forfeit":
            self.names[event["seat"]] += "'s stand-in"
        return sentence

    def event(self, event: Event) -> str:
        """Return the sentence for an event."""
        if event.get("type") == "forfeit":
            return f"{self.names[event['seat']]} forfeits, and a stand-in takes the seat"
        return json.dumps(event)

    def secret(self, seat: int, action: Action) -> str:
        """Return the sentence for an action that no event tells of, such as a sealed bid."""
        return f"{self.names[seat]} decides in secret: {json.dumps(action)}"

    def mover(self, event: Event) -> int | None:
        """Return the seat whose move an event tells of, or None if the event is no move."""
        seat = event.get("seat")
        return seat if isinstance(seat, int) and event.get("type") != "forfeit" else None

    def follow(self, seat: int, events: Sequence[Event]) -> Iterable[Any]:
        """Yield the seat's view before its first event, and again after each.

        The default yields nothing, which means that the game cannot rebuild views from events.
        """
        return ()

    def scores(self, seat: int, view: Any) -> Sequence[int | None]:
        """Return the scores that a seat's view shows, with None for each that it hides."""
        return [None] * len(self.names)

    def position(self, views: Mapping[int, Any], events: Sequence[Event]) -> list[Line]:
        """Draw the table from these seats' views. `events` are those that have just happened."""
        return [f"{self.names[seat]}: {json.dumps(view)}" for seat, view in views.items()]

    def overlay(self, view: Any) -> dict[str, Any]:
        """Return anything more that a web viewer needs to draw a view, such as open corners."""
        return {}

    def is_milestone(self, event: Event) -> bool:
        """Whether `harness replay` should draw the table after this event."""
        return False

    def choose(self, act: Mapping[str, Any], seat: int, dialog: Dialog) -> Action:
        """Ask a person until they give a legal action. Show only what is in the `act` message."""
        legal = act["legal"]
        dialog.show([f"{number}. {json.dumps(action)}" for number, action in enumerate(legal, 1)])
        passes = [index for index, action in enumerate(legal) if action in _PASSES]
        passing = passes[0] if passes else None
        return legal[ask_number(dialog, "Your action", len(legal), passing)]

    def describe(self, seat: int, turn: Any, view: Any, legal: Sequence[Action]) -> str:
        """Put a seat's decision into plain text: the rules, the position and the choices."""
        parts = [self.rules(), self.position({seat: view}, ()), self.choices(turn, view, legal)]
        return "\n\n".join(plain_text(part) for part in parts if part)

    def rules(self) -> list[Line]:
        """Give the rules in brief, under this match's options, and say how to read the position."""
        return []

    def choices(self, turn: Any, view: Any, legal: Sequence[Action]) -> list[Line]:
        """Say what a seat is asked, and list its actions as JSON. A long list is cut short."""
        actions = [json.dumps(action) for action in legal]
        lengths = accumulate(map(len, actions))
        shown = max(1, sum(length <= _MOST_LISTED_CHARACTERS for length in lengths))
        asked = f"You are asked: {json.dumps(turn)}"
        return [asked, f"Legal actions ({shown} of {len(legal)}):", *actions[:shown]]

    def measure(self, events: Sequence[Event]) -> Measures:
        """Measure each seat's play, from all of a match's events."""
        return Measures([{} for _ in self.names], {})

    def review(self, events: Sequence[tuple[int, Event]]) -> Review:
        """Find where each seat gained and lost. Each event is paired with its decision's number."""
        return Review([], [])

    def purchases(self, events: Sequence[tuple[int, Event]]) -> list[Purchase]:
        """List what the seats bought from each other, which helps to find pairs that collude.

        Each event is paired with its decision's number.
        """
        return []

    def export(self, format_name: str, events: Sequence[Event], result: Outcome) -> str | None:
        """Write the match in another program's format, or return None if the game lacks it."""
        return None


def whole_number(text: str) -> int | None:
    """Read a number of up to nine digits, or return None if the text is anything else.

    >>> whole_number("42"), whole_number("-1")
    (42, None)
    """
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


def ask_number(dialog: Dialog, prompt: str, count: int, passing: int | None = None) -> int:
    """Ask for one of `count` choices that were numbered from 1, and return its index from 0.

    If one of the choices is a pass, `passing` is its index, and Enter chooses it.
    """
    prompt += f" (1-{count})" if passing is None else f" (1-{count}, or Enter to pass)"
    while True:
        answer = dialog.ask(prompt)
        if passing is not None and answer.lower() in ("", "p", "pass"):
            return passing
        number = whole_number(answer)
        if number is not None and 1 <= number <= count:
            return number - 1
        dialog.show([f"Type a number from 1 to {count}."])
