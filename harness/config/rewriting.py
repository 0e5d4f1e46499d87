"""Writes tuned values into a bot.yaml, and leaves every other byte of it as it was."""

import re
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
    """Put parameters' values into a bot.yaml. With `dry_run`, only check that this is possible.

    Raises UsageError if the file is wrong, or if writing a value would change anything else in it,
    as through a YAML alias.
    """
    expected = _read_keys(manifest)
    data = manifest.read_bytes()
    encoding = encoding_of(data)
    text = data.decode(encoding)
    try:
        params = _entry(yaml.compose(text, yaml.SafeLoader), "params")
    except yaml.YAMLError:
        params = None
    replacements = {}  # The new text for each span of the old.
    for name, value in values.items():
        entry = _entry(params, name)
        node = _entry(entry, "value") if isinstance(entry, yaml.MappingNode) else entry
        if node is None or name not in expected.get("params", ()):
            raise _refusal(manifest, [name])
        start = node.start_mark.index
        # The node of a block scalar includes the line breaks after it, which must stay.
        old_text = text[start : node.end_mark.index].rstrip()
        replacements[start, start + len(old_text)] = _as_yaml(value)
        param = expected["params"][name]
        expected["params"][name] = param | {"value": value} if isinstance(param, dict) else value
    for (start, stop), number in sorted(replacements.items(), reverse=True):
        text = text[:start] + number + text[stop:]
    new_data = text.encode(encoding)
    if not _reads_as(new_data, expected):
        raise _refusal(manifest, list(values))
    if not dry_run:
        with replacing(manifest.resolve()) as draft:
            draft.write_bytes(new_data)
            draft.chmod(manifest.stat().st_mode)


def _refusal(manifest: Path, names: list[str]) -> UsageError:
    which = listed(names, most=8, joiner="or")
    return UsageError(
        f"{manifest} has no plain value of its own for {which}, so it cannot be written"
    )


def _reads_as(data: bytes, expected: dict[str, Any]) -> bool:
    """Return whether a bot.yaml with this content would have exactly the expected keys."""
    with TemporaryDirectory() as folder:
        trial = Path(folder, "bot.yaml")
        trial.write_bytes(data)
        try:
            return _read_keys(trial) == expected
        except UsageError:
            return False


def _read_keys(manifest: Path) -> dict[str, Any]:
    problems = Problems()
    keys: dict[str, Any] = MANIFEST.read(read_document(manifest, problems), problems)
    problems.raise_if_any()
    return keys


def _entry(mapping: yaml.Node | None, key: str) -> yaml.Node | None:
    """Return the value of a key, which may have capitals in the file, or None if it is absent."""
    pairs = mapping.value if isinstance(mapping, yaml.MappingNode) else ()
    entries = {name.value: value for name, value in pairs if isinstance(name.value, str)}
    return entries.get(key) or next(
        (entries[name] for name in entries if name.lower() == key), None
    )


def _as_yaml(value: float) -> str:
    """Write a number so that any YAML reader takes it for one, which `1e-05` is not."""
    return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
