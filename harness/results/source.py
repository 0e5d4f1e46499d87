"""Matches to look at, from a store or from a saved record."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import msgspec

from harness.errors import UsageError
from harness.records import MatchRecord
from harness.results.rows import Entrant, StoredDivision, StoredMatch

RECORD_FORMAT = 1


class Source(Protocol):
    divisions: list[StoredDivision]

    def matches(self, division: StoredDivision | None = None) -> Iterator[StoredMatch]: ...

    def match(self, match_id: int) -> StoredMatch: ...

    def record(self, match: StoredMatch) -> MatchRecord: ...


class _Header(msgspec.Struct):
    format: int


class RecordFile:
    """One match, as `harness match --save` writes it."""

    def __init__(self, path: Path) -> None:
        try:
            text = path.read_text(encoding="utf-8-sig")
            if (found := msgspec.json.decode(text, type=_Header).format) > RECORD_FORMAT:
                raise UsageError(
                    f"{path} has record format {found}; upgrade the harness to read it"
                )
            self._record = record = msgspec.json.decode(text, type=MatchRecord)
            seats = list(zip(record.spec.bots, record.spec.versions, strict=True))
        except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
            raise UsageError(f"{path} is not a match record: {error}") from None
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
            *(result.scores, result.ranks, result.faults, result.worker),
        )

    def matches(self, division: StoredDivision | None = None) -> Iterator[StoredMatch]:
        yield self.only

    def match(self, match_id: int) -> StoredMatch:
        if match_id != self.only.id:
            raise UsageError("the file holds one match; leave out the match's id")
        return self.only

    def record(self, match: StoredMatch) -> MatchRecord:
        return self._record
