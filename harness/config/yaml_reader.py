"""Reads a YAML file as a tree of `Node`s, which hold raw text with line numbers.

PyYAML's own loaders would let a duplicate key win, read `no` as false and `1.10` as 1.1, and
expand an alias bomb, so only its parser is used.
"""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import yaml

from harness import limits
from harness.config.document import Node, Pairs, Place, Problems
from harness.errors import UsageError

_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_LINE_BREAK = re.compile(r"\r*\n|\r")
# What word processors and web pages put in place of a space, or in addition.
_ODD_SPACES = dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f"), " ") | {0xFEFF: "", 0x200B: ""}
_SYNTAX_ADVICE = {
    "nesting depth": f"keep within the limit of {limits.CONFIG_DEPTH} levels",
    "mapping values": "check the indentation, and quote any value that holds a colon and a space",
    "escape": "use single quotes around a value that holds backslashes",
    "expected ':'": "a key needs a colon and a space after it",
    "start any token": "put the value in quotes, or remove the line if it is not YAML",
}


def read_document(path: Path, problems: Problems) -> Node:
    """Read a YAML file into a tree of nodes. An empty file gives an empty mapping.

    Errors that do not stop the reading, such as a tab in the indentation, go into `problems`.
    Raises UsageError if the file cannot be opened, or cannot be parsed to its end.
    """
    try:
        with path.open("rb") as file:
            data = file.read(limits.CONFIG_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return _Reader(str(path), problems).read(data)


def encoding_of(data: bytes) -> str:
    """Name a YAML file's encoding, which by its standard follows from its first bytes."""
    for encoding in _ENCODINGS:
        if data.startswith("\ufeff".encode(encoding)):
            return encoding
    if b"\0" not in data[:2]:
        return "utf-8"
    # In UTF-16 with no byte order mark, one byte of the first character is zero.
    return "utf-16-le" if data[0] else "utf-16-be"


class _Reader:
    def __init__(self, file: str, problems: Problems) -> None:
        self._file = file
        self._problems = problems
        self._anchors: dict[str, tuple[Node, int]] = {}  # Each with the number of values in it.
        self._value_count = 0

    def read(self, data: bytes) -> Node:
        if len(data) > limits.CONFIG_BYTES:
            self._fail(1, "the file is larger than the limit of 1 MiB")
        text = self._tidy(self._decode(data))
        documents = []
        try:
            events = yaml.parse(text, _PARSER)
            for event in events:
                if isinstance(event, yaml.NodeEvent):
                    documents.append(self._node(event, events, 1))
        except yaml.MarkedYAMLError as error:
            self._fail_on_syntax(error)
        except (yaml.YAMLError, ValueError, OverflowError) as error:
            self._fail(1, f"this is not YAML: {error}")
        documents = [document for document in documents if not document.is_empty]
        if len(documents) > 1:
            self._fail(documents[1].place.line, "a second document begins here; remove the ---")
        return documents[0] if documents else Node(Place(self._file, 1), Pairs([], []))

    def _decode(self, data: bytes) -> str:
        try:
            return data.decode(encoding_of(data))
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            self._fail(line, "this line is not UTF-8 or UTF-16 text; save the file as UTF-8")

    def _tidy(self, text: str) -> str:
        """Normalize line breaks and spaces, and report tabs and control characters."""
        lines = []
        # Ctrl-Z ends a file for some Windows programs.
        for number, line in enumerate(_LINE_BREAK.split(text.rstrip("\x1a\0")), 1):
            line = line.translate(_ODD_SPACES).rstrip(" \t")
            content = line.lstrip(" \t")
            indent = line[: len(line) - len(content)]
            if "\t" in indent and not content.startswith("#"):
                self._problems.add(Place(self._file, number), "a tab indents this; use spaces")
            control = yaml.reader.Reader.NON_PRINTABLE.search(content)
            if control:
                self._fail(number, f"remove the control character {control.group()!a}")
            lines.append(indent.expandtabs(2) + content)
        return "\n".join(lines) + "\n"

    def _node(self, event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Node:
        """Build the node that `event` begins, and consume the events of all that is inside it."""
        assert isinstance(event, yaml.NodeEvent)
        assert event.start_mark
        place = Place(self._file, event.start_mark.line + 1)
        if depth > limits.CONFIG_DEPTH:
            self._fail(place.line, f"nested deeper than the limit of {limits.CONFIG_DEPTH} levels")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                self._fail(
                    place.line, f"no &{event.anchor} comes before this; quote it if it is text"
                )
            node, size = self._anchors[event.anchor]
            self._count(size, place)
            return node
        before = self._value_count
        self._count(1, place)
        tag = getattr(event, "tag", None)
        if tag and tag.removeprefix("tag:yaml.org,2002:") not in ("str", "int", "map", "seq"):
            self._problems.add(place, f"the tag {tag} has no meaning here; quote it if it is text")
        if isinstance(event, yaml.ScalarEvent):
            node = Node(place, event.value, bool(event.style or tag))
        else:
            items = []
            for inner in events:
                if isinstance(inner, yaml.CollectionEndEvent):
                    break
                items.append(self._node(inner, events, depth + 1))
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = Node(place, items if is_list else self._pairs(items))
        if event.anchor:
            self._anchors[event.anchor] = node, self._value_count - before
        return node

    def _pairs(self, items: list[Node]) -> Pairs:
        """Pair up a mapping's alternating keys and values, and follow its `<<` merges."""
        pairs = Pairs([], [])
        for key, value in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key.value, str):
                self._problems.add(key.place, "a key must be plain text; put it in quotes")
            elif key.value != "<<" or key.quoted:
                name = unicodedata.normalize("NFC", key.value)
                pairs.items.append((key._replace(value=name), value))
            else:
                sources = value.value if isinstance(value.value, list) else [value]
                for source in sources:
                    if isinstance(source.value, Pairs):
                        pairs.merged.extend(source.value.items + source.value.merged)
                    else:
                        self._problems.add(key.place, "<< takes a mapping, such as *defaults")
        return pairs

    def _count(self, values: int, place: Place) -> None:
        self._value_count += values
        if self._value_count > limits.CONFIG_VALUES:
            limit = f"{limits.CONFIG_VALUES:,}"
            self._fail(place.line, f"past the limit of {limit} values, with aliases expanded")

    def _fail_on_syntax(self, error: yaml.MarkedYAMLError) -> NoReturn:
        problem = error.problem or "this is not YAML"
        advice = next(
            (advice for sign, advice in _SYNTAX_ADVICE.items() if sign in problem),
            "check the indentation, quotes and brackets",
        )
        error_line = error.problem_mark.line + 1 if error.problem_mark else 1
        context_line = error.context_mark.line + 1 if error.context_mark else 1
        # An unclosed quote or bracket is noticed far from where it is.
        if (
            error.context
            and error.context_mark
            and context_line < error_line
            and "block" not in error.context
        ):
            self._fail(context_line, f"{problem} {error.context} that begins here; {advice}")
        self._fail(error_line, f"{problem}; {advice}")

    def _fail(self, line: int, message: str) -> NoReturn:
        self._problems.add(Place(self._file, line), message)
        raise self._problems.error() from None
