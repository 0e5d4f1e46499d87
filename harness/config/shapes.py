"""The shapes that a YAML file's values may have. Each reads a node, and has a JSON Schema."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from harness.config import values
from harness.config.document import Node, Pairs, Place, Problems
from harness.errors import UsageError, suggest
from harness.text import name_key, shorten

Schema = dict[str, Any]


class Entries(dict[str, Any]):
    """A mapping's valid values. `places` has the line of every key, even one with a wrong value."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.places: dict[str, Place] = {}

    def where(self, key: str) -> Place:
        """Return the place of a key, or of the whole mapping if the key is absent."""
        return self.places.get(key, self.place)

    def is_wrong(self, key: str) -> bool:
        """Return whether the key was given, but with a value that could not be read."""
        return key in self.places and key not in self


class Shape(ABC):
    """The form that a value must have, such as a number or a list of names."""

    expects: type | tuple[type, ...]  # The types that the node's value may have.
    example: str  # What an error message says was expected.

    def read(self, node: Node, problems: Problems) -> Any:
        """Return a node's value, or raise UsageError if the node as a whole is wrong.

        Errors in the items of a list or a mapping go into `problems`, and those items are left out.
        """
        if not isinstance(node.value, self.expects):
            raise UsageError(f"expected {self.example}, found {_in_words(node)}")
        return self._read(node, problems)

    @abstractmethod
    def _read(self, node: Any, problems: Problems) -> Any: ...

    @abstractmethod
    def schema(self) -> Schema:
        """Return the JSON Schema of this shape."""


def _in_words(node: Node) -> str:
    if isinstance(node.value, Pairs):
        return "a mapping"
    if isinstance(node.value, list):
        return "a list"
    return shorten(node.value) or "nothing"


class Value(Shape):
    """A single value, whose text `parse` reads. The other keywords are its JSON Schema."""

    expects = str
    example = "a single value"

    def __init__(self, parse: Callable[[str], Any], **schema: Any) -> None:
        self._parse = parse
        self._schema = schema

    def _read(self, node: Any, problems: Problems) -> Any:
        return self._parse(node.value)

    def schema(self) -> Schema:
        """Return the schema that the value was made with."""
        return self._schema


_ANY_SCALAR = ["string", "number", "boolean"]
TEXT = Value(values.parse_text, type=_ANY_SCALAR)
NAME = Value(lambda text: values.parse_name(values.parse_text(text)), type=_ANY_SCALAR)
FLAG = Value(values.parse_flag, type="boolean")


def whole(least: int, most: int) -> Value:
    """Return the shape of a whole number from `least` to `most`."""
    schema = {"type": "integer", "minimum": least, "maximum": most}
    return Value(lambda text: values.parse_whole(text, least, most), **schema)


def real(least: float, most: float) -> Value:
    """Return the shape of any number from `least` to `most`."""
    schema = {"type": "number", "minimum": least, "maximum": most}
    return Value(lambda text: values.parse_real(text, least, most), **schema)


def choice(*choices: str) -> Value:
    """Return the shape of one of these words, in any case and with any spaces or hyphens."""

    def parse(text: str) -> str:
        for word in choices:
            if name_key(text).replace("_", "") == word.replace("_", ""):
                return word
        raise UsageError(f"{shorten(text)} is unknown; {suggest(name_key(text), choices)}")

    return Value(parse, enum=list(choices))


class ListOf(Shape):
    """A list of one or more items of the same shape."""

    expects = list

    def __init__(self, item: Shape, example: str) -> None:
        self._item = item
        self.example = example

    def _read(self, node: Any, problems: Problems) -> list[Any]:
        if not node.value:
            raise UsageError(f"the list is empty; expected {self.example}")
        items = []
        for inner in node.value:
            with problems.at(inner.place):
                items.append(self._item.read(inner, problems))
        return items

    def schema(self) -> Schema:
        """Return the schema of an array that is not empty."""
        return {"type": "array", "items": self._item.schema(), "minItems": 1}


class OneOrMore(ListOf):
    """A list, of which a single item may stand alone."""

    expects = (list, str)  # type: ignore[assignment]

    def read(self, node: Node, problems: Problems) -> Any:
        """Return a list, even if the node is a single item."""
        if isinstance(node.value, str):
            return [self._item.read(node, problems)]
        return super().read(node, problems)

    def schema(self) -> Schema:
        """Return a schema that allows one item, or an array of them."""
        return {"anyOf": [self._item.schema(), super().schema()]}


class Either(Shape):
    """One of several shapes, chosen by whether the node is text, a list or a mapping."""

    def __init__(self, *shapes: Shape) -> None:
        self._shapes = shapes
        self.expects = tuple(shape.expects for shape in shapes)  # type: ignore[misc]
        self.example = " or ".join(shape.example for shape in shapes)

    def _read(self, node: Any, problems: Problems) -> Any:
        shape = next(shape for shape in self._shapes if isinstance(node.value, shape.expects))
        return shape.read(node, problems)

    def schema(self) -> Schema:
        """Return a schema that allows any of the shapes."""
        return {"anyOf": [shape.schema() for shape in self._shapes]}


class MapOf(Shape):
    """A mapping whose keys the user chooses."""

    expects = Pairs

    def __init__(self, value: Shape, example: str) -> None:
        self._value = value
        self.example = example

    def _key(self, text: str) -> str:
        return values.parse_name(values.parse_text(text))

    def _read_entry(self, entries: Entries, key: str, node: Node, problems: Problems) -> None:
        entries[key] = self._value.read(node, problems)

    def _read(self, node: Any, problems: Problems) -> Entries:
        entries = Entries(node.place)
        seen: dict[str, Place] = {}
        pairs = node.value
        for index, (key_node, inner) in enumerate(pairs.items + pairs.merged):
            with problems.at(key_node.place, shorten(key_node.value)):
                key = self._key(key_node.value)
                if key not in seen:
                    seen[key] = entries.places[key] = key_node.place
                    self._read_entry(entries, key, inner, problems)
                elif index < len(pairs.items):  # A key from `<<` is overridden, and no duplicate.
                    raise UsageError(f"duplicate of line {seen[key].line}; remove or rename one")
        return entries

    def schema(self) -> Schema:
        """Return the schema of an object with any keys."""
        return {"type": "object", "additionalProperties": self._value.schema()}


class Key(NamedTuple):
    """One key of `Fields`: the shape of its value, and a description for errors and editors."""

    shape: Shape
    help: str


class Fields(MapOf):
    """A mapping whose keys are fixed."""

    def __init__(self, example: str, keys: Mapping[str, Key], required: Collection[str] = ()):
        self.example = example
        self.keys = keys
        self._required = required

    def _key(self, text: str) -> str:
        key = name_key(text)
        if key in self.keys:
            return key
        if ":" in text:
            raise UsageError("unknown key; put a space after the colon")
        raise UsageError(f"unknown key; {suggest(key, self.keys)}")

    def _read_entry(self, entries: Entries, key: str, node: Node, problems: Problems) -> None:
        shape = self.keys[key].shape
        # A name may be the word `null`. Most other empty keys count as left out.
        if not node.is_empty or (shape is NAME and node.value):
            entries[key] = shape.read(node, problems)
        elif key in self._required or shape is FLAG:
            raise UsageError(f"it is empty; give {self.keys[key].help}")
        else:
            del entries.places[key]

    def _read(self, node: Any, problems: Problems) -> Entries:
        entries = super()._read(node, problems)
        for key in self._required:
            if key not in entries.places:
                problems.add(node.place, f"{key} is missing; add it, with {self.keys[key].help}")
        return entries

    def schema(self) -> Schema:
        """Return the schema of an object with these keys and no others."""
        return {
            "type": "object",
            "properties": {
                name: {"description": key.help, **key.shape.schema()}
                for name, key in self.keys.items()
            },
            "required": list(self._required),
            "additionalProperties": False,
        }
