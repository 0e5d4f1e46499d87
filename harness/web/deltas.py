"""The difference between two JSON values. `static/frames.js` applies it.

A delta is one of:
    {key: delta}              changes within an object or an array
    []                        this key is gone
    [value]                   a new value
    [start, count, items]     a splice of an array
"""

from typing import Any


def delta(old: Any, new: Any) -> Any:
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
