"""A match as the data that the viewers draw. It holds no seed and no stderr."""

from typing import Any

from msgspec import json

from harness.games import State
from harness.games.presenter import Presenter, seat_names
from harness.records import MatchRecord
from harness.referee.replay import Step, presenter_of, steps
from harness.text import printable, printable_lines
from harness.web.deltas import delta


def replay_data(record: MatchRecord) -> dict[str, Any]:
    conditions, names = record.spec.conditions, list(map(printable, seat_names(record.spec.bots)))
    described: list[dict[str, Any]] = []
    previous: dict[str, Any] = {}
    presenter: Presenter | None = None
    has_secrets = False
    for step in steps(record):
        # Not before the first step, which checks that the record's conditions make sense.
        presenter = presenter or presenter_of(conditions, names)
        position = _position(step.state, presenter)
        described.append(_describe(step, presenter) | {"delta": delta(previous, position)})
        has_secrets |= any(position["own"]) or any(only is not None for only, _ in step.events)
        previous = position
    return {
        "names": names,
        "facts": presenter and presenter.facts,
        "ranks": record.result.ranks,
        "hasSecrets": has_secrets,
        "steps": described,
    }


def _position(state: State, presenter: Presenter) -> dict[str, Any]:
    """What all views agree on is sent once."""
    views = [state.view(seat) for seat in range(len(presenter.names))]
    shared = dict(views[0])
    for view in views[1:]:
        shared = {key: value for key, value in shared.items() if key in view and view[key] == value}
    to_act = state.to_act()
    position = {
        "shared": shared,
        "own": [{key: view[key] for key in view if key not in shared} for view in views],
        "scores": state.scores(),
        "toAct": to_act,
        "turn": state.turn(to_act[0]) if to_act else None,
        "overlay": presenter.overlay(state),
    }
    # A copy in plain JSON types, since the next step may change what a view holds.
    copy: dict[str, Any] = json.decode(json.encode(position))
    return copy


def _describe(step: Step, presenter: Presenter) -> dict[str, Any]:
    fields = {
        "seat": step.seat,
        "micros": None if step.by_stand_in or step.seat is None else step.micros,
        "note": printable_lines(step.note) if step.note else None,
        # An action that nobody is told of, like a sealed bid, is not among the events.
        "secret": None if step.events else step.action,
        "faults": [[f.seat, f.kind, printable(f.message)] for f in step.faults] or None,
        "events": [
            [event, presenter.narrate(event), *([] if only is None else [only])]
            for only, event in step.events
        ],
    }
    return {key: value for key, value in fields.items() if value is not None}
