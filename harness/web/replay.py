"""A match as the data that the viewers draw, and as a single page to send to someone.

The data holds no seed and no stderr.
"""

from base64 import b64encode
from collections.abc import Collection, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from msgspec import json

from harness.authoring.blunders.findings import Finding
from harness.games.presenter import Presenter, seat_names
from harness.match.records import MatchRecord
from harness.match.replay import presenter_of, steps
from harness.match.scenes import Scene, scenes
from harness.text import printable, printable_lines
from harness.web.assets import replay_files
from harness.web.rendering import Disclosure, content_policy, isolated, render


def replay_data(
    record: MatchRecord, seat: int | None = None, blunders: Sequence[Finding] = ()
) -> dict[str, Any]:
    """Give the match from one seat, or else whole and, if it has secrets, from each seat too."""
    start = next(steps(record))  # This checks that the record's conditions make sense.
    names = list(map(printable, seat_names(record.spec.bots)))
    presenter = presenter_of(record.spec.conditions, names)
    described = list(_steps(record, names, seat, blunders))
    data: dict[str, Any] = {
        "names": names,
        "facts": presenter.facts,
        "options": presenter.options,
        "marks": presenter.marks,
        "ranks": record.result.ranks,
        "viewpoint": seat,
        "steps": described,
        "seats": [],
    }
    differ = any(start.state.view(0) != start.state.view(each) for each in range(len(names)))
    has_secrets = differ or any(
        "secret" in step or any(len(event) > 2 for event in step["events"]) for step in described
    )
    if has_secrets and seat is None:
        # Most of what one seat sees, the others see too. So each step is sent once, and numbered.
        numbers: dict[bytes, int] = {}
        data["seats"] = [
            [
                numbers.setdefault(json.encode(step), len(numbers))
                for step in _steps(record, names, each, blunders)
            ]
            for each in range(len(names))
        ]
        data["seatSteps"] = list(map(json.decode, numbers))
    return data


def _steps(
    record: MatchRecord, names: list[str], seat: int | None, blunders: Sequence[Finding]
) -> Iterator[dict[str, Any]]:
    presenter = presenter_of(record.spec.conditions, list(map(isolated, names)))
    previous: dict[str, Any] = {}
    by_decision = {finding.blunder.decision: finding for finding in blunders}
    for scene in scenes(record, presenter, seat):
        position = _position(scene, presenter)
        step = _describe(scene, presenter) | {"delta": delta(previous, position)}
        # A seat's scenes hold only its own answers, so it is shown no rival's blunder.
        if scene.answer and scene.answer.decision in by_decision:
            step["blunder"] = _blunder(by_decision[scene.answer.decision])
        yield step
        previous = position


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
    values = {"record": record, "data": replay_data(record, seat, blunders)}
    return lone_page("match.html", files, disclosure=Disclosure(logs=show_logs), **values)


def lone_page(template: str, files: Collection[Path], **values: Any) -> str:
    """Render a page that belongs to no site, with its scripts and style sheets inside it."""
    script, style = (
        "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffix == suffix)
        for suffix in (".js", ".css")
    )
    policy = content_policy(_digest(script), _digest(style))
    inline = {"script": script, "style": style}
    return render(template, site=None, root="", policy=policy, inline=inline, **values)


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
