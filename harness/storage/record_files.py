"""Matches as files and JSON: what `--save` and `export` write, and how a saved one is read."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from harness import limits
from harness.errors import UsageError
from harness.match.game_files import game_of_file, import_match
from harness.match.records import MatchRecord, MatchSpec, Result, stand_in_from
from harness.paths import first_bytes
from harness.storage.rows import Entrant, StoredDivision, StoredMatch


def to_json(value: Any, indent: int | None = None) -> str:
    """Write a value as JSON in ASCII, which is safe to print."""
    separators = None if indent else (",", ":")
    text = json.dumps(msgspec.to_builtins(value), indent=indent, separators=separators)
    return text.replace("\x7f", "\\u007f")


def summary(spec: MatchSpec, result: Result) -> dict[str, Any]:
    conditions = spec.conditions
    return {
        "bots": spec.bots,
        "scores": result.scores,
        "ranks": result.ranks,
        "faults": result.faults,
        "versions": spec.versions,
        "game": conditions.game,
        "options": conditions.options,
        "rules_version": conditions.rules_version,
        "clocks": conditions.clocks,
        "seed": spec.seed,
        "rotation": spec.rotation,
        "worker": result.worker,
        "stand_in_from": stand_in_from(result),
        "setup": spec.setup,
    }


def whole_record(record: MatchRecord) -> dict[str, Any]:
    """A record as it is saved, with a mark for each decision that a stand-in made."""
    since = stand_in_from(record.result)
    marks = [
        (first := since[seat]) is not None and decision >= first
        for decision, seat in enumerate(record.play.seats, 1)
    ]
    return asdict(record) | {"play": asdict(record.play) | {"by_stand_in": marks}}


def stored_summary(match: StoredMatch) -> dict[str, Any]:
    place = {"id": match.id, "division": match.division.name}
    counting = {
        "block": match.block,
        "position": match.position,
        "deal": match.deal,
        "void": match.void,
    }
    return place | summary(match.spec, match.result) | counting


RECORD_FORMAT = 1


def is_record_file(path: Path) -> bool:
    beginning = first_bytes(path, 200).lstrip(b"\xef\xbb\xbf{ \t\r\n")
    return beginning.startswith((b'"spec"', b'"format"')) or bool(game_of_file(path))


class _Header(msgspec.Struct):
    format: int


def _read_record(path: Path) -> MatchRecord:
    try:
        if path.stat().st_size > limits.RECORD_BYTES:
            raise UsageError(f"{path} is over the limit of {limits.RECORD_BYTES >> 20} MiB")
        text = path.read_text(encoding="utf-8-sig")
        if (found := msgspec.json.decode(text, type=_Header).format) > RECORD_FORMAT:
            raise UsageError(f"{path} has record format {found}; upgrade the harness to read it")
        record = msgspec.json.decode(text, type=MatchRecord)
        if len(record.spec.bots) != len(record.spec.versions):
            raise ValueError("its bots and their versions do not fit together")
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise UsageError(f"{path} is not a match record: {error}") from None
    return record


class RecordFile:
    """One match, as `harness match --save` writes it, or in its game's own format."""

    def __init__(self, path: Path) -> None:
        game = game_of_file(path)
        self._record = record = import_match(path, game) if game else _read_record(path)
        seats = list(zip(record.spec.bots, record.spec.versions, strict=True))
        spec, result = record.spec, record.result
        entrants = {key: Entrant(number, *key) for number, key in enumerate(dict.fromkeys(seats))}
        name = record.division or f"{spec.conditions.game}-{spec.conditions.players}p"
        division = StoredDivision(
            1, name, spec.conditions, "", None, None, True, [*entrants.values()]
        )
        self.divisions = [division]
        self.only = StoredMatch(
            *(record.id or 1, division, 0, spec.rotation, spec.seed),
            [entrants[seat] for seat in seats],
            *(result.scores, result.ranks, result.faults, result.worker, spec.setup),
            played_at=record.played_at,
        )

    def matches(self) -> Iterator[StoredMatch]:
        yield self.only

    def match(self, match_id: int) -> StoredMatch:
        if match_id != self.only.id:
            raise UsageError("the file holds one match; leave out the match's id")
        return self.only

    def record(self, match: StoredMatch) -> MatchRecord:
        return self._record
