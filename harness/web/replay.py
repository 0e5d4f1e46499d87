"""A match as the data that the viewers draw, and as a single page to send to someone.

The data holds no seed and no stderr.
"""

from base64 import b64encode
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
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
from harness.web.rendering import Disclosure, content_policy, isolated, render


def replay_data(
    record: MatchRecord, seat: int | None = None, blunders: Sequence[Finding] = ()
) -> dict[str, Any]:
    """Give the match from one seat, or else whole and, if it has secrets, from each seat too."""
    described = _steps(record, partial(scenes, record, seat=seat), blunders)
    data = _data(record, seat, described, has_true_numbers(record, seat))
    if seat is None and has_secrets(record):
        # Most of what one seat sees, the others see too. So each step is sent once, and numbered.
        numbers: dict[bytes, int] = {}
        data["seats"] = [
            [
                numbers.setdefault(json.encode(step), len(numbers))
                for step in _steps(record, partial(seen_scenes, record, seat=each), blunders)
            ]
            for each in range(len(record.spec.bots))
        ]
        data["seatSteps"] = list(map(json.decode, numbers))
    return data


def seat_data(record: MatchRecord, seat: int) -> dict[str, Any]:
    """Give a match that is being played, from that seat's messages alone."""
    described = _steps(record, partial(heard_scenes, record, seat=seat), ())
    return _data(record, seat, described, are_decisions=False)


def _names(record: MatchRecord) -> list[str]:
    return list(map(printable, seat_names(record.spec.bots)))


def _data(
    record: MatchRecord, seat: int | None, steps: list[dict[str, Any]], are_decisions: bool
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
        "steps": steps,
        "seats": [],
    }


def _steps(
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
        step = _describe(scene, presenter) | {"delta": delta(previous, position)}
        # A seat's scenes hold only its own answers, so it is shown no rival's blunder.
        if scene.answer and scene.answer.decision in by_decision:
            step["blunder"] = _blunder(by_decision[scene.answer.decision])
        described.append(step)
        previous = position
    return described


def _blunder(finding: Finding) -> dict[str, Any]:
    blunder = finding.blunder
    return {
        "better": blunder.better,
        "loss": blunder.loss,
        "interval": blunder.loss_interval,
        "words": [printable(finding.describe(each)) for each in (blunder.played, blunder.better)],
    }


def _position(scene: Scene, presenter: Presenter) -> dict[str, Any]:
    """What all the known views agree on is sent once."""
    first, *others = scene.views.values()
    shared = dict(first)
    for view in others:
        shared = {key: value for key, value in shared.items() if key in view and view[key] == value}
    views = map(scene.views.get, range(len(presenter.names)))
    position = {
        "shared": shared,
        "own": [view and {key: view[key] for key in view if key not in shared} for view in views],
        "scores": scene.scores,
        "overlay": presenter.overlay(first),
    }
    # A copy in plain JSON types, since the next scene may change what a view holds.
    copy: dict[str, Any] = json.decode(json.encode(position))
    return copy


def _describe(scene: Scene, presenter: Presenter) -> dict[str, Any]:
    answer, said = scene.answer, scene.sentences(presenter)
    told = [(event, sentence) for event, sentence in said if event is not None]
    secret = next((sentence for event, sentence in said if event is None), None)
    fields = {
        "seat": scene.seat,
        "micros": answer and answer.micros,
        "inherited": scene.is_inherited or None,
        "note": printable_lines(answer.note) if answer and answer.note else None,
        "secret": answer and secret and [answer.action, secret],
        "faults": [[f.seat, f.kind, printable(f.message)] for f in scene.faults] or None,
        "events": [
            [
                event,
                "" if event.get("type") in presenter.drawn else sentence,
                *([] if only is None else [only]),
            ]
            for (only, _), (event, sentence) in zip(scene.events, told, strict=True)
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


def replay_page(
    record: MatchRecord,
    show_logs: bool = False,
    seat: int | None = None,
    blunders: Sequence[Finding] = (),
) -> str:
    """Render a match as one file. With a `seat`, the file holds only what that seat may know.

    The `blunders`, which must be this match's, are marked.
    """
    files = replay_files(record.spec.conditions.game).values()
    data, disclosure = replay_data(record, seat, blunders), Disclosure(logs=show_logs)
    return lone_page("match.html", files, record=record, data=data, disclosure=disclosure)


def lone_page(template: str, files: Collection[Path], is_live: bool = False, **values: Any) -> str:
    """Render a page that belongs to no site, with its scripts and style sheets inside it.

    Only one that `is_live` may make requests to its server.
    """
    script, style = (
        "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffix == suffix)
        for suffix in (".js", ".css")
    )
    policy = content_policy(_digest(script), _digest(style), is_live)
    inline = {"script": script, "style": style}
    return render(template, site=None, root="", policy=policy, inline=inline, **values)


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
