"""A bot's parameters, which are declared under `params` and set as in `mybot@share=0.6`."""

import math
import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from harness.config.values import parse_number
from harness.errors import UsageError, suggest
from harness.match.records import Params
from harness.versions.manifest import Manifest, Param

_SETTING = r"[^\s@=,]+ *=[^@=,]*"
# The values that end a BOT, as in `mybot@share=0.6,depth=3` or `mybot@HEAD,share=0.6`.
VALUES = re.compile(rf"(?:@|(?<=[^\s,]),) *({_SETTING}(?:, *{_SETTING})*)$")


def declared(bot: Manifest, entries: Mapping[str, Any], owner: str) -> dict[str, Param]:
    """Return the bot's parameters, with the entries of a `params` key added or replaced.

    `owner` names the bot in errors. Raises UsageError for a wrong name or range, or for a parameter
    that a house bot does not have.
    """
    params = dict(bot.params)
    for name, entry in entries.items():
        fields = entry if isinstance(entry, Mapping) else {"value": entry}
        if bot.kind == "builtin":
            _check_known(bot, name, owner)
        if "value" in fields:  # A missing value has already been reported.
            params[name] = _param(name, **fields)
    return params


def _param(name: str, value: float, game: str | None = None, **bounds: float) -> Param:
    if not re.fullmatch(r"[^\s@=,]+", name):
        raise UsageError(f"params: the name {name} cannot hold a space, @, = or a comma")
    if not bounds:
        return Param(value)
    if len(bounds) == 1:
        raise UsageError(f"params: {name} needs both `min` and `max`, or neither")
    least = bounds["min"]
    most = bounds["max"]
    if not least < most or math.isinf(most - least):
        raise UsageError(f"params: the `min` of {name}, {least}, must be below its `max`, {most}")
    kind = int if all(isinstance(number, int) for number in (value, least, most)) else float
    return _with_value(name, Param(value, kind(least), kind(most), game), value)


def _with_value(name: str, param: Param, value: float) -> Param:
    if param.min is None or param.max is None:
        return replace(param, value=value)
    if not param.min <= value <= param.max:
        raise UsageError(f"{name} is {value}, outside its range of {param.min} to {param.max}")
    if param.is_whole and value % 1:
        raise UsageError(f"{name} is a whole number, so it cannot be {value}")
    return replace(param, value=int(value) if param.is_whole else float(value))


def _check_known(bot: Manifest, name: str, owner: str) -> None:
    if name not in bot.params:
        advice = suggest(name, bot.params) if bot.params else "it has no `params`"
        raise UsageError(f"{owner.partition('@')[0]} has no parameter {name}; {advice}")


def parse_values(text: str) -> Params:
    """Read parameters' values, or raise UsageError for a wrong number or a repeated name.

    >>> parse_values("share=0.6, depth=3")
    {'share': 0.6, 'depth': 3}
    """
    values: Params = {}
    for setting in text.split(","):
        name, _, number = setting.strip().partition("=")
        if name.strip() in values:
            raise UsageError(f"{text} gives {name} twice")
        values[name.strip()] = parse_number(number)
    return values


def format_values(values: Params) -> str:
    """Write values as they follow a BOT's `@`, which is the form that `parse_values` reads."""
    return ",".join(f"{name}={value}" for name, value in values.items())


def with_values(bot: Manifest, values: Params, owner: str) -> Manifest:
    """Return the manifest with these values for its parameters. `owner` names the bot in errors.

    Raises UsageError for an unknown parameter, or a value that its range does not allow.
    """
    params = dict(bot.params)
    for name, value in values.items():
        _check_known(bot, name, owner)
        params[name] = _with_value(name, params[name], value)
    return replace(bot, params=params)
