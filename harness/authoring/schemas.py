"""JSON Schemas, generated from the types that the harness itself reads and writes."""

from collections.abc import Iterable
from itertools import chain
from types import UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from harness.config.keys import CONFIG, MANIFEST
from harness.games import Game, find_game, game_names
from harness.match.protocol import Act, End, ForfeitEvent, Start, WellFormedReply

Schema = dict[str, Any]
_DIALECT = "https://json-schema.org/draft/2020-12/schema"
# msgspec takes no union of several TypedDicts, so the parts of a message that depend on the game
# go in as placeholders, and are defined apart.
_PLACEHOLDERS = {name: type(name, (), {}) for name in ("facts", "turn", "event", "view", "action")}
# Each generic message type, with the parts that fill its type parameters.
_MESSAGES: dict[Any, tuple[str, ...]] = {
    Start: ("facts",),
    Act: ("turn", "event", "view", "action"),
    End: ("event",),
}


def all_schemas() -> dict[str, Schema]:
    """Return the schemas of a config, a bot.yaml, a message and a reply, by name."""
    games = [find_game(name) for name in game_names()]
    needs_bots = {"anyOf": [{"required": ["bots"]}, {"required": ["submissions"]}]}
    schemas = {
        "config": CONFIG.schema() | needs_bots,
        "bot": MANIFEST.schema(),
        "message": _for_any_game(games, _MESSAGES),
        "reply": _for_any_game(games, {WellFormedReply: ("action",)}),
    }
    return {
        name: {"$schema": _DIALECT, "title": f"harness {name}", **schema}
        for name, schema in schemas.items()
    }


def _for_any_game(games: Iterable[Game], envelopes: dict[Any, tuple[str, ...]]) -> Schema:
    """Return a schema that accepts each of the envelopes, filled with the parts of any one game."""
    filled = [
        envelope[tuple(_PLACEHOLDERS[part] for part in parts)]
        for envelope, parts in envelopes.items()
    ]
    choices: list[Schema] = []
    definitions: Schema = {}
    for game in games:
        prefix = f"{game.name}."
        choices += _define(filled, prefix, definitions)
        for part in dict.fromkeys(chain.from_iterable(envelopes.values())):
            kind = game.message_types.get(part, Any)
            kinds = [*get_args(kind)] if get_origin(kind) in (Union, UnionType) else [kind]
            if part == "event":
                kinds.append(ForfeitEvent)
            definitions[prefix + part] = {"anyOf": _define(kinds, prefix, definitions)}
    return {"anyOf": choices, "$defs": definitions}


def _define(kinds: list[Any], prefix: str, definitions: Schema) -> list[Schema]:
    """Return a schema for each type, and add what those refer to into `definitions`."""
    schemas, components = msgspec.json.schema_components(
        kinds,
        ref_template=f"#/$defs/{prefix}{{name}}",
        schema_hook=lambda part: {"$ref": f"#/$defs/{prefix}{part.__name__}"},
    )
    definitions.update({prefix + name: component for name, component in components.items()})
    return list(schemas)
