"""Writes tuned values into a bot.yaml, and leaves every other byte of it as it was."""

import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from harness.config.document import Problems
from harness.config.keys import MANIFEST
from harness.config.yaml_reader import encoding_of, read_document
from harness.errors import UsageError
from harness.match.records import Params
from harness.paths import replacing
from harness.text import listed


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
