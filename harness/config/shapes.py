"""Descriptions of what a file may hold. Each both reads a node and gives its JSON Schema."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from harness.config import values
from harness.config.document import Node, Pairs, Place, Problems
from harness.errors import UsageError, suggest
from harness.text import name_key, shorten

Schema = dict[str, Any]


class Entries(dict[str, Any]):
    """A mapping's good values. Those that were wrong are in `places` alone."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self.places: dict[str, Place] = {}

    def where(self, key: str) -> Place:
        return self.places.get(key, self.place)

    def is_wrong(self, key: str) -> bool:
        return key in self.places and key not in self


class Shape(ABC):
    expects: type | tuple[type, ...]
    example: str

    def read(self, node: Node, problems: Problems) -> Any:
        """Read a node, or raise UsageError if it is of no use. Deeper errors go into `problems`."""
        if not isinstance(node.value, self.expects):
            found = {list: "a list", Pairs: "a mapping"}.get(type(node.value))
            found = found or shorten(str(node.value)) or "nothing"
            raise UsageError(f"expected {self.example}, found {found}")
        return self._read(node, problems)

    @abstractmethod
    def _read(self, node: Any, problems: Problems) -> Any: ...

    @abstractmethod
    def schema(self) -> Schema: ...


class Value(Shape):
    expects = str
    example = "a single value"

    def __init__(self, parse: Callable[[str], Any], **schema: Any) -> None:
        self._parse, self._schema = parse, schema

    def _read(self, node: Any, problems: Problems) -> Any:
        return self._parse(node.value)

    def schema(self) -> Schema:
        return self._schema


_ANY_SCALAR = ["string", "number", "boolean"]
TEXT = Value(values.parse_text, type=_ANY_SCALAR)
NAME = Value(lambda text: values.parse_name(values.parse_text(text)), type=_ANY_SCALAR)
FLAG = Value(values.parse_flag, type="boolean")


def whole(least: int, most: int) -> Value:
    schema = {"type": "integer", "minimum": least, "maximum": most}
    return Value(lambda text: values.parse_whole(text, least, most), **schema)


def real(least: float, most: float) -> Value:
    schema = {"type": "number", "minimum": least, "maximum": most}
    return Value(lambda text: values.parse_real(text, least, most), **schema)


def choice(*choices: str) -> Value:
    def parse(text: str) -> str:
        for each in choices:
            if name_key(text).replace("_", "") == each.replace("_", ""):
                return each
        raise UsageError(f"{shorten(text)} is unknown; {suggest(name_key(text), choices)}")

    return Value(parse, enum=list(choices))


class ListOf(Shape):
    expects = list

    def __init__(self, item: Shape, example: str) -> None:
        self._item, self.example = item, example

    def _read(self, node: Any, problems: Problems) -> list[Any]:
        if not node.value:
            raise UsageError(f"the list is empty; expected {self.example}")
        items = []
        for inner in node.value:
            with problems.at(inner.place):
                items.append(self._item.read(inner, problems))
        return items

    def schema(self) -> Schema:
        return {"type": "array", "items": self._item.schema(), "minItems": 1}


class OneOrMore(ListOf):
    """A list, of which a single item may stand alone."""

    expects = (list, str)  # type: ignore[assignment]

    def read(self, node: Node, problems: Problems) -> Any:
        if isinstance(node.value, str):
            return [self._item.read(node, problems)]
        return super().read(node, problems)

    def schema(self) -> Schema:
        return {"anyOf": [self._item.schema(), super().schema()]}


class Either(Shape):
    def __init__(self, *shapes: Shape) -> None:
        self._shapes = shapes
        self.expects = tuple(shape.expects for shape in shapes)  # type: ignore[misc]
        self.example = " or ".join(shape.example for shape in shapes)

    def _read(self, node: Any, problems: Problems) -> Any:
        shape = next(shape for shape in self._shapes if isinstance(node.value, shape.expects))
        return shape.read(node, problems)

    def schema(self) -> Schema:
        return {"anyOf": [shape.schema() for shape in self._shapes]}


class MapOf(Shape):
    """A mapping whose keys the user chooses."""

    expects = Pairs

    def __init__(self, value: Shape, example: str) -> None:
        self._value, self.example = value, example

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
                elif index < len(pairs.items):
                    raise UsageError(f"duplicate of line {seen[key].line}; remove or rename one")
        return entries

    def schema(self) -> Schema:
        return {"type": "object", "additionalProperties": self._value.schema()}


class Key(NamedTuple):
    shape: Shape
    help: str


class Fields(MapOf):
    """A mapping whose keys are fixed."""

    def __init__(self, example: str, keys: Mapping[str, Key], required: Collection[str] = ()):
        self.example, self.keys, self._required = example, keys, required

    def _key(self, text: str) -> str:
        key = name_key(text)
        if key in self.keys:
            return key
        if ":" in text:
            raise UsageError("unknown key; put a space after the colon")
        raise UsageError(f"unknown key; {suggest(key, self.keys)}")

    def _read_entry(self, entries: Entries, key: str, node: Node, problems: Problems) -> None:
        shape = self.keys[key].shape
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
        return {
            "type": "object",
            "properties": {
                name: {"description": key.help, **key.shape.schema()}
                for name, key in self.keys.items()
            },
            "required": list(self._required),
            "additionalProperties": False,
        }
