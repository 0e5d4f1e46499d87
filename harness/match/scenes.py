"""A match as a series of scenes, for the terminal and the web pages to show.

Seen whole, a scene is a decision. For one seat of a match with secrets, the scenes are made from
that seat's messages and its own answers, and from nothing else. It cannot tell a rival who chose to
pass from one who had to, so each move that it hears of is a scene, and those are not decisions.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from harness.games import Action, Event
from harness.games.presenter import Presenter
from harness.match.protocol import Act, End, as_plain
from harness.match.records import Fault, MatchRecord
from harness.match.referee import initial_state
from harness.match.replay import final_state, messages, presenter_of, steps

View = Mapping[str, Any]


class Choice(NamedTuple):
    """A decision, as far as it is known."""

    seat: int
    action: Action
    micros: int | None  # None unless the seat's bot made it in this match, on the clock.
    note: str | None
    decision: int  # Its number in the whole match, which a seat is never told.


class Scene(NamedTuple):
    """A move and what follows from it. The first scene is the set-up."""

    seat: int | None  # Whose move it is.
    answer: Choice | None
    events: list[tuple[int | None, Event]]  # Each with the one seat that sees it, if not all do.
    faults: list[Fault]  # Those that are known. Every forfeit is among the events.
    views: dict[int, View]  # By seat, after the events. They hold until the next scene is made.
    scores: Sequence[int | None]
    is_inherited: bool  # Whether it was taken over from an earlier match, which others played.

    def sentences(self, presenter: Presenter) -> list[tuple[Event | None, str]]:
        """Narrate each event. A move that none tells of, like a sealed bid, gets a sentence too."""
        events = [event for _, event in self.events]
        told: list[tuple[Event | None, str]] = [(e, presenter.narrate(e)) for e in events]
        # Any forfeits come before the move, so the event after them would be the one to tell of it.
        at = len(list(takewhile(_is_forfeit, events)))
        is_told = at < len(events) and presenter.mover(events[at]) == self.seat
        if self.answer and not is_told:
            told.insert(at, (None, presenter.secret(self.answer.seat, self.answer.action)))
        return told


def _is_forfeit(event: Event) -> bool:
    return event.get("type") == "forfeit"


def scenes(record: MatchRecord, presenter: Presenter, seat: int | None) -> Iterator[Scene]:
    """Yield the scenes of a match as one seat saw it, or for None, with all its secrets."""
    if seat is None:
        return _whole(record)
    if has_secrets(record):
        return heard_scenes(record, presenter, seat)
    return seen_scenes(record, presenter, seat)


def has_true_numbers(record: MatchRecord, seat: int | None) -> bool:
    """Whether the nth of the `scenes` is the nth decision."""
    return seat is None or not has_secrets(record)


def has_secrets(record: MatchRecord) -> bool:
    """Whether the seats' views differ at first, or any move or event is not known to all."""
    presenter = presenter_of(record.spec.conditions, record.spec.bots)
    for step in steps(record):
        if any(only is not None for only, _ in step.events):
            return True
        if step.decision:
            told = (event for _, event in step.events if not _is_forfeit(event))
            if presenter.mover(next(told, {"type": "forfeit"})) != step.seat:
                return True
        elif any(
            step.state.view(0) != step.state.view(seat) for seat in range(len(presenter.names))
        ):
            return True
    return False


def seen_scenes(record: MatchRecord, presenter: Presenter, seat: int) -> Iterator[Scene]:
    """Yield a scene for each decision, with only what one seat saw of it.

    The number of scenes tells more than the seat knew, so use this only where nothing must be kept
    secret.
    """
    last = None if record.unfinished else len(record.play.seats)
    for number, scene in enumerate(_whole(record)):
        view = scene.views[seat]
        yield scene._replace(
            answer=scene.answer if scene.seat == seat else None,
            events=[(None, event) for only, event in scene.events if only in (None, seat)],
            faults=[fault for fault in scene.faults if fault.seat == seat],
            views={seat: view},
            scores=record.result.scores if number == last else presenter.scores(seat, view),
        )


def _answer(record: MatchRecord, decision: int) -> Choice:
    play, index = record.play, decision - 1
    seat = play.seats[index]
    has_forfeited = any(f.seat == seat and f.decision <= decision for f in record.result.faults)
    is_its_own = not has_forfeited and decision > len(record.spec.setup.history)
    micros = play.micros[index] if is_its_own and play.micros[index] else None
    return Choice(seat, play.actions[index], micros, play.notes.get(index), decision)


def _whole(record: MatchRecord) -> Iterator[Scene]:
    seats = range(len(record.spec.bots))
    for step in steps(record):
        answer = _answer(record, step.decision) if step.decision else None
        views = {seat: step.state.view(seat) for seat in seats}
        is_inherited = 0 < step.decision <= len(record.spec.setup.history)
        yield Scene(
            step.seat, answer, step.events, step.faults, views, step.state.scores(), is_inherited
        )


class _Heard(NamedTuple):
    """All that one seat was told, and what it answered."""

    events: list[Event]
    # By how many events had come: the view that it was sent then, and its answer.
    questions: dict[int, list[tuple[View, Choice]]]
    scores: Sequence[int]
    next_view: View | None = None  # If the match has stopped at its turn.


def _heard_by(record: MatchRecord, seat: int) -> _Heard:
    events: list[Event] = []
    questions: dict[int, list[tuple[View, Choice]]] = {}
    scores: Sequence[int] = ()
    for _, message, decision in (s for s in messages(record, everything=True) if s.seat == seat):
        if isinstance(message, Act | End):
            events += as_plain(message.events)
        if isinstance(message, Act) and decision:
            asked = as_plain(message.view), _answer(record, decision)
            questions.setdefault(len(events), []).append(asked)
        elif isinstance(message, End):
            scores = message.scores
    if record.unfinished:  # It is about to be sent this view.
        state = final_state(record)
        if seat in state.to_act():
            return _Heard(events, questions, scores, as_plain(state.view(seat)))
    return _Heard(events, questions, scores)


def heard_scenes(record: MatchRecord, presenter: Presenter, seat: int) -> Iterator[Scene]:
    """Give a scene for each move that a seat heard of, from its messages alone."""
    heard = _heard_by(record, seat)
    start = initial_state(record.spec)
    followed = list(presenter.follow(seat, heard.events))
    own_faults = [fault for fault in record.result.faults if fault.seat == seat]
    view = as_plain(start.view(seat))
    opening = len(start.events(seat))  # The events of the set-up.
    told = 0  # The events that the scenes so far have covered.
    for action in record.spec.setup.history:
        start.apply(start.to_act()[0], action)
    inherited = range(opening, len(start.events(seat)))
    for mover, answer, count in _moves(heard, presenter, opening):
        is_inherited = told in inherited and not answer
        events = heard.events[told : told + count]
        told += count
        # A game that cannot follow its events shows the view that the seat was last sent.
        if followed:
            view = followed[told]
        elif told == len(heard.events) and heard.next_view:
            view = heard.next_view
        elif told in heard.questions:
            view, _ = heard.questions[told][0]
        has_forfeited = any(_is_forfeit(event) and event["seat"] == seat for event in events)
        is_over = told == len(heard.events) and not record.unfinished
        scores = heard.scores if is_over else presenter.scores(seat, view)
        seen: list[tuple[int | None, Event]] = [(None, event) for event in events]
        faults = own_faults if has_forfeited else []
        yield Scene(mover, answer, seen, faults, {seat: view}, scores, is_inherited)


def _moves(
    heard: _Heard, presenter: Presenter, opening: int
) -> list[tuple[int | None, Choice | None, int]]:
    """Cut a seat's events into scenes: whose move each is, its own answer, and how many events."""
    found: list[tuple[int | None, Choice | None, int]] = [(None, None, opening)]
    answers: list[Choice] = []  # Those that no event has told of yet.
    forfeits = 0  # They belong to the move that comes next.
    # An empty event at the end closes the last scene.
    for index, event in list(enumerate([*heard.events, {}]))[opening:]:
        answers += [answer for _, answer in heard.questions.get(index, ())]
        if _is_forfeit(event):
            forfeits += 1
            continue
        mover = presenter.mover(event) if event else None
        own = answers.pop() if answers and answers[-1].seat == mover else None
        for secret in answers:
            found.append((secret.seat, secret, forfeits))
            forfeits = 0
        count = forfeits + 1 if index < len(heard.events) else forfeits
        if mover is not None or (answers and count):
            found.append((mover, own, count))
        else:
            last_mover, last_answer, last_count = found[-1]
            found[-1] = (last_mover, last_answer, last_count + count)
        answers, forfeits = [], 0
    return found
