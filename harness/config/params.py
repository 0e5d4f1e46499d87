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
# The values that end a BOT. They may follow a revision after a comma, too.
VALUES = re.compile(rf"(?:@|(?<=[^\s,]),) *({_SETTING}(?:, *{_SETTING})*)$")


def declared(bot: Manifest, entries: Mapping[str, Any], owner: str) -> dict[str, Param]:
    """Add the entries of a `params` key to the bot's parameters."""
    params = dict(bot.params)
    for name, entry in entries.items():
        fields = entry if isinstance(entry, Mapping) else {"value": entry}
        if bot.kind == "builtin":
            _check_known(bot, name, owner)
        if "value" in fields:  # If not, that has been reported.
            params[name] = _param(name, **fields)
    return params


def _param(name: str, value: float, game: str | None = None, **ends: float) -> Param:
    if not re.fullmatch(r"[^\s@=,]+", name):
        raise UsageError(f"params: the name {name} cannot hold a space, @, = or a comma")
    if not ends:
        return Param(value)
    if len(ends) == 1:
        raise UsageError(f"params: {name} needs both `min` and `max`, or neither")
    least, most = ends["min"], ends["max"]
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
    """Read values as in `share=0.6,depth=3`."""
    values: Params = {}
    for name, _, number in (each.strip().partition("=") for each in text.split(",")):
        if name.strip() in values:
            raise UsageError(f"{text} gives {name} twice")
        values[name.strip()] = parse_number(number)
    return values


def format_values(values: Params) -> str:
    return ",".join(f"{name}={value}" for name, value in values.items())


def with_values(bot: Manifest, values: Params, owner: str) -> Manifest:
    """Give a manifest with those values for its parameters. `owner` names its bot in errors."""
    params = dict(bot.params)
    for name, value in values.items():
        _check_known(bot, name, owner)
        params[name] = _with_value(name, params[name], value)
    return replace(bot, params=params)
