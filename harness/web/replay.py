"""A match as the data that the viewers draw, and as a single page to send to someone.

The data holds no seed and no stderr.
"""

from base64 import b64encode
from hashlib import sha256
from typing import Any

from msgspec import json

from harness.games import State
from harness.games.presenter import Presenter, seat_names
from harness.match.records import MatchRecord
from harness.match.replay import Step, presenter_of, steps
from harness.text import printable, printable_lines
from harness.web.assets import replay_files
from harness.web.rendering import Disclosure, content_policy, render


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


def delta(old: Any, new: Any) -> Any:
    """The difference between two JSON values, which `static/frames.js` applies. It is one of:

    {key: delta}              changes within an object or an array
    []                        this key is gone
    [value]                   a new value
    [start, count, items]     a splice of an array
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
    start = _shared_beginning(old, new)
    end = _shared_beginning(old[start:][::-1], new[start:][::-1])
    return [start, len(old) - start - end, new[start : len(new) - end]]


def _shared_beginning(one: list[Any], other: list[Any]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def replay_page(record: MatchRecord, show_logs: bool = False) -> str:
    files = replay_files(record.spec.conditions.game).values()
    script, style = (
        "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffix == suffix)
        for suffix in (".js", ".css")
    )
    return render(
        "match.html",
        site=None,
        root="",
        policy=content_policy(_digest(script), _digest(style)),
        inline={"script": script, "style": style},
        disclosure=Disclosure(logs=show_logs),
        record=record,
        data=replay_data(record),
    )


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
