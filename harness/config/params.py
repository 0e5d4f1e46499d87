"""A bot's parameters: declared under `params`, set with `@share=0.6`, and written by `tune`."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from msgspec.structs import replace

from harness.config.document import Problems, encoding_of, read_document
from harness.config.keys import MANIFEST
from harness.config.values import parse_number
from harness.errors import UsageError, suggest
from harness.match.records import Params
from harness.paths import replacing
from harness.text import listed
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


def write_values(manifest: Path, values: Params, dry_run: bool = False) -> None:
    """Put values into a bot.yaml, or raise UsageError if that would change anything else in it."""
    expected = _read_keys(manifest)
    data = manifest.read_bytes()
    encoding = encoding_of(data)
    text = data.decode(encoding)
    try:
        params = _entry(yaml.compose(text, yaml.SafeLoader), "params")
    except yaml.YAMLError:
        params = None
    refusal = f"{manifest} has no plain value of its own for {{}}, so it cannot be written"
    spans = {}
    for name, value in values.items():
        entry = _entry(params, name)
        node = _entry(entry, "value") if isinstance(entry, yaml.MappingNode) else entry
        if node is None or name not in expected.get("params", ()):
            raise UsageError(refusal.replace("{}", name))
        start = node.start_mark.index
        # A block scalar takes in the line breaks after it.
        spans[start, start + len(text[start : node.end_mark.index].rstrip())] = _as_yaml(value)
        own = expected["params"][name]
        expected["params"][name] = own | {"value": value} if isinstance(own, dict) else value
    for (start, stop), number in sorted(spans.items(), reverse=True):
        text = text[:start] + number + text[stop:]
    is_right = False
    with TemporaryDirectory() as folder, suppress(UsageError):
        (trial := Path(folder, manifest.name)).write_bytes(text.encode(encoding))
        is_right = _read_keys(trial) == expected
    if not is_right:
        raise UsageError(refusal.replace("{}", listed(list(values), most=8, joiner="or")))
    if not dry_run:
        with replacing(manifest.resolve()) as draft:
            draft.write_bytes(text.encode(encoding))
            draft.chmod(manifest.stat().st_mode)


def _read_keys(manifest: Path) -> dict[str, Any]:
    problems = Problems()
    keys: dict[str, Any] = MANIFEST.read(read_document(manifest, problems), problems)
    problems.raise_if_any()
    return keys


def _entry(mapping: yaml.Node | None, key: str) -> yaml.Node | None:
    pairs = mapping.value if isinstance(mapping, yaml.MappingNode) else ()
    found = {name.value: value for name, value in pairs if isinstance(name.value, str)}
    return found.get(key) or next((found[name] for name in found if name.lower() == key), None)


def _as_yaml(value: float) -> str:
    """Write a number so that any YAML reader takes it for one, which `1e-05` is not."""
    return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
