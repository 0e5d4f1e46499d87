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

RECORD_FORMAT = 1  # The newest format of a saved record that this harness reads.


def to_json(value: Any, indent: int | None = None) -> str:
    """Write a value as JSON in ASCII, which is safe to print."""
    separators = None if indent else (",", ":")
    text = json.dumps(msgspec.to_builtins(value), indent=indent, separators=separators)
    return text.replace("\x7f", "\\u007f")


def summary(spec: MatchSpec, result: Result) -> dict[str, Any]:
    """Return a match's setup and result as the fields of its JSON, without the moves."""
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
    """Return a record as it is saved, with a mark for each decision that a stand-in made."""
    takeovers = stand_in_from(record.result)
    marks = []
    for decision, seat in enumerate(record.play.seats, 1):
        takeover = takeovers[seat]
        marks.append(takeover is not None and decision >= takeover)
    return asdict(record) | {"play": asdict(record.play) | {"by_stand_in": marks}}


def stored_summary(match: StoredMatch) -> dict[str, Any]:
    """Return a stored match's `summary`, with its id and its place in the schedule."""
    identity = {"id": match.id, "division": match.division.name}
    in_schedule = {
        "block": match.block,
        "position": match.position,
        "deal": match.deal,
        "void": match.void,
    }
    return identity | summary(match.spec, match.result) | in_schedule


def is_record_file(path: Path) -> bool:
    """Whether a file begins as a saved record does, or has the suffix of a game's own format."""
    beginning = first_bytes(path, 200).lstrip(b"\xef\xbb\xbf{ \t\r\n")
    return beginning.startswith((b'"spec"', b'"format"')) or bool(game_of_file(path))


class _Header(msgspec.Struct):
    format: int


def _read_record(path: Path) -> MatchRecord:
    try:
        if path.stat().st_size > limits.RECORD_BYTES:
            raise UsageError(f"{path} is over the limit of {limits.RECORD_BYTES >> 20} MiB")
        text = path.read_text(encoding="utf-8-sig")
        header = msgspec.json.decode(text, type=_Header)
        if header.format > RECORD_FORMAT:
            raise UsageError(
                f"{path} has record format {header.format}; upgrade the harness to read it"
            )
        record = msgspec.json.decode(text, type=MatchRecord)
        if len(record.spec.bots) != len(record.spec.versions):
            raise ValueError("its bots and their versions do not fit together")
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise UsageError(f"{path} is not a match record: {error}") from None
    return record


class RecordFile:
    """A file of one match, read through the same methods as a `Store`.

    The file is as `harness match --save` writes it, or in its game's own format. Raises UsageError
    if it cannot be read as a match.
    """

    def __init__(self, path: Path) -> None:
        game = game_of_file(path)
        record = import_match(path, game) if game else _read_record(path)
        spec, result = record.spec, record.result
        seats = list(zip(spec.bots, spec.versions, strict=True))
        entrants = {key: Entrant(number, *key) for number, key in enumerate(dict.fromkeys(seats))}
        division = StoredDivision(
            id=1,
            name=record.division or f"{spec.conditions.game}-{spec.conditions.players}p",
            conditions=spec.conditions,
            format="",
            trueskill=None,
            contest=None,
            current=True,
            entrants=list(entrants.values()),
        )
        self._record = record
        self.divisions = [division]
        self.only = StoredMatch(
            id=record.id or 1,
            division=division,
            block=0,
            rotation=spec.rotation,
            seed=spec.seed,
            entrants=[entrants[seat] for seat in seats],
            scores=result.scores,
            ranks=result.ranks,
            faults=result.faults,
            worker=result.worker,
            setup=spec.setup,
            played_at=record.played_at,
        )

    def matches(self) -> Iterator[StoredMatch]:
        """Yield the file's one match."""
        yield self.only

    def match(self, match_id: int) -> StoredMatch:
        """Return the file's match. Raises UsageError if it has another id."""
        if match_id != self.only.id:
            raise UsageError("the file holds one match; leave out the match's id")
        return self.only

    def record(self, match: StoredMatch) -> MatchRecord:
        """Return the whole record of the file's match."""
        return self._record
