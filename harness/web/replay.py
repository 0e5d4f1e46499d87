"""A match as the data that the viewers draw, and as a single page to send to someone.

The data holds no seed and no stderr.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from msgspec import json

from harness.authoring.blunders.findings import Finding
from harness.games.presenter import Presenter, seat_names
from harness.match.records import MatchRecord
from harness.match.replay import presenter_of, steps
from harness.match.scenes import (
    Scene,
    has_secrets,
    has_true_numbers,
    heard_scenes,
    scenes,
    seen_scenes,
)
from harness.text import printable, printable_lines
from harness.web.assets import replay_files
from harness.web.rendering import Disclosure, isolated, standalone_page


def replay_data(
    record: MatchRecord, seat: int | None = None, blunders: Sequence[Finding] = ()
) -> dict[str, Any]:
    """Return the data of a replay, as one seat saw the match or, if `seat` is None, in full.

    The full data of a game with secrets also holds each seat's own view. Raises ReplayError if the
    record breaks the rules.
    """
    described = _describe_steps(record, partial(scenes, record, seat=seat), blunders)
    data = _data(record, seat, described, has_true_numbers(record, seat))
    if seat is None and has_secrets(record):
        data["seats"], data["seatSteps"] = _steps_by_seat(record, blunders)
    return data


def _steps_by_seat(
    record: MatchRecord, blunders: Sequence[Finding]
) -> tuple[list[list[int]], list[Any]]:
    """Return each seat's steps, as indexes into a list of distinct steps, and that list.

    Most of what one seat sees, the others see too, so this makes the page much smaller.
    """
    index_of: dict[bytes, int] = {}
    by_seat = []
    for seat in range(len(record.spec.bots)):
        indexes = []
        for step in _describe_steps(record, partial(seen_scenes, record, seat=seat), blunders):
            indexes.append(index_of.setdefault(json.encode(step), len(index_of)))
        by_seat.append(indexes)
    return by_seat, list(map(json.decode, index_of))


def seat_data(record: MatchRecord, seat: int) -> dict[str, Any]:
    """Return the data of a match that is being played, from one seat's messages alone."""
    described = _describe_steps(record, partial(heard_scenes, record, seat=seat), ())
    return _data(record, seat, described, are_decisions=False)


def _names(record: MatchRecord) -> list[str]:
    return list(map(printable, seat_names(record.spec.bots)))


def _data(
    record: MatchRecord, seat: int | None, described: list[dict[str, Any]], are_decisions: bool
) -> dict[str, Any]:
    presenter = presenter_of(record.spec.conditions, _names(record))
    return {
        "names": presenter.names,
        "facts": presenter.facts,
        "options": presenter.options,
        "marks": presenter.marks,
        "ranks": None if record.unfinished else record.result.ranks,
        "viewpoint": seat,
        "noun": "Decision" if are_decisions else "Move",
        "steps": described,
        "seats": [],
    }


def _describe_steps(
    record: MatchRecord,
    make_scenes: Callable[[Presenter], Iterator[Scene]],
    blunders: Sequence[Finding],
) -> list[dict[str, Any]]:
    next(steps(record))  # This checks that the record's conditions make sense.
    presenter = presenter_of(record.spec.conditions, list(map(isolated, _names(record))))
    previous: dict[str, Any] = {}
    by_decision = {finding.blunder.decision: finding for finding in blunders}
    described = []
    for scene in make_scenes(presenter):
        position = _position(scene, presenter)
        step = _describe_scene(scene, presenter) | {"delta": delta(previous, position)}
        # A seat's scenes hold only its own answers, so it is shown no rival's blunder.
        if scene.answer and scene.answer.decision in by_decision:
            step["blunder"] = _blunder(by_decision[scene.answer.decision])
        described.append(step)
        previous = position
    return described


def _blunder(finding: Finding) -> dict[str, Any]:
    blunder = finding.blunder
    choices = (blunder.played, blunder.better)
    return {
        "better": blunder.better,
        "loss": blunder.loss,
        "interval": blunder.loss_interval,
        "words": [printable(finding.describe(action)) for action in choices],
    }


def _position(scene: Scene, presenter: Presenter) -> dict[str, Any]:
    """Return what the viewer draws of a scene. What all the known views agree on is sent once."""
    first, *others = scene.views.values()
    shared = dict(first)
    for view in others:
        shared = {key: value for key, value in shared.items() if key in view and view[key] == value}
    own: list[dict[str, Any] | None] = [None] * len(presenter.names)
    for seat, view in scene.views.items():
        own[seat] = {key: value for key, value in view.items() if key not in shared}
    position = {
        "shared": shared,
        "own": own,
        "scores": scene.scores,
        "overlay": presenter.overlay(first),
    }
    # A copy in plain JSON types, since the next scene may change what a view holds.
    copy: dict[str, Any] = json.decode(json.encode(position))
    return copy


def _describe_scene(scene: Scene, presenter: Presenter) -> dict[str, Any]:
    """Return a step's commentary. Fields with nothing to say are left out, to save space."""
    answer = scene.answer
    sentences = scene.sentences(presenter)
    narration = [sentence for event, sentence in sentences if event is not None]
    # A move that no event tells of, such as a sealed bid, has a sentence of its own.
    secret = next((sentence for event, sentence in sentences if event is None), None)
    events = []
    for (audience, event), sentence in zip(scene.events, narration, strict=True):
        text = "" if event.get("type") in presenter.drawn else sentence
        events.append([event, text] if audience is None else [event, text, audience])
    fields = {
        "seat": scene.seat,
        "micros": answer.micros if answer else None,
        "inherited": scene.is_inherited or None,
        "note": printable_lines(answer.note) if answer and answer.note else None,
        "secret": [answer.action, secret] if answer and secret else None,
        "faults": [[f.seat, f.kind, printable(f.message)] for f in scene.faults] or None,
        "events": events,
    }
    return {key: value for key, value in fields.items() if value is not None}


def delta(old: Any, new: Any) -> Any:
    """Return the difference between two JSON values, which `static/frames.js` applies.

    It is one of these:

        {key: delta}              changes within an object or an array
        []                        this key is gone
        [value]                   a new value
        [start, count, items]     a splice of an array

    >>> delta({"round": 1, "hand": [3, 5, 8], "bid": 9}, {"round": 2, "hand": [3, 8]})
    {'round': [2], 'hand': [1, 1, []], 'bid': []}
    """
    if isinstance(old, dict) and isinstance(new, dict):
        changed = {
            key: delta(old.get(key), value)
            for key, value in new.items()
            if key not in old or old[key] != value
        }
        return changed | {key: [] for key in old if key not in new}
    if not (isinstance(old, list) and isinstance(new, list)):
        return [new]
    if len(old) == len(new):
        return delta(dict(enumerate(old)), dict(enumerate(new)))
    start = _common_prefix_length(old, new)
    end = _common_prefix_length(old[start:][::-1], new[start:][::-1])
    return [start, len(old) - start - end, new[start : len(new) - end]]


def _common_prefix_length(one: list[Any], other: list[Any]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def replay_page(
    record: MatchRecord,
    show_logs: bool = False,
    seat: int | None = None,
    blunders: Sequence[Finding] = (),
) -> str:
    """Render a match as one file. With a `seat`, the file holds only what that seat may know.

    The `blunders`, which must be this match's, are marked. Raises ReplayError if the record breaks
    the rules.
    """
    files = replay_files(record.spec.conditions.game).values()
    data = replay_data(record, seat, blunders)
    disclosure = Disclosure(logs=show_logs)
    return standalone_page("match.html", files, record=record, data=data, disclosure=disclosure)
