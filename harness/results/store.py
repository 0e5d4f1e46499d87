"""Reads results.

Only whole deals are stored, and strictly in schedule order, so the store always holds a beginning
of the schedule: seats are balanced at any moment, and no stored hand is one still to be played.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import json

from harness.errors import UsageError
from harness.packing import unpack_play
from harness.records import Conditions, Fault, MatchRecord, TrueSkillSettings
from harness.results.database import in_memory, opened
from harness.results.rows import Block, Contest, Entrant, StoredDivision, StoredMatch, Table

if TYPE_CHECKING:
    from harness.inference.outcomes import Outcomes

_numbers = json.Decoder(tuple[int, ...]).decode
_tables = json.Decoder(list[Table]).decode
_faults = json.Decoder(tuple[Fault, ...]).decode
_entrant = json.Decoder(Entrant).decode


@contextmanager
def read_store(path: Path | None) -> Iterator["Store"]:
    """One consistent snapshot. It is empty if there is no path, or no file there yet."""
    with opened(path, writing=False) if path and path.exists() else in_memory() as connection:
        yield Store(connection)


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._query = connection.execute
        self.divisions: list[StoredDivision] = [
            StoredDivision(
                id=number,
                name=name,
                conditions=json.decode(conditions, type=Conditions),
                format=format_name,
                trueskill=json.decode(trueskill, type=TrueSkillSettings | None),
                contest=json.decode(contest, type=Contest | None),
                current=bool(current),
                entrants=self._entrants(number),
            )
            for number, name, conditions, format_name, trueskill, contest, current in self._query(
                "SELECT id, name, conditions, format, trueskill, contest, current "
                "FROM divisions ORDER BY id"
            ).fetchall()
        ]

    def _entrants(self, division: int) -> list[Entrant]:
        rows = self._query(
            "SELECT tally FROM entrants WHERE division = ? ORDER BY number", [division]
        )
        return [_entrant(tally) for (tally,) in rows]

    def current_divisions(self, names: Iterable[str]) -> list[StoredDivision]:
        """Those of these names that have been run, as they were last run."""
        current = {division.name: division for division in self.divisions if division.current}
        return [current[name] for name in names if name in current]

    def setting(self, key: str) -> str | None:
        row = self._query("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def digests(self, division: StoredDivision, entrant: Entrant) -> dict[str, str]:
        (text,) = self._query(
            "SELECT digests FROM entrants WHERE division = ? AND number = ?",
            [division.id, entrant.number],
        ).fetchone()
        return json.decode(text, type=dict[str, str])

    def last_match_id(self) -> int:
        """Ids count from 1 with no gaps, so this is also the number of matches."""
        return int(self._query("SELECT coalesce(max(id), 0) FROM matches").fetchone()[0])

    def match_ids(self, division: StoredDivision) -> list[int]:
        rows = self._query("SELECT id FROM matches WHERE division = ? ORDER BY id", [division.id])
        return [number for (number,) in rows]

    def matches(
        self,
        division: StoredDivision | None = None,
        *,
        block: int | None = None,
        match_id: int | None = None,
        faulted: bool = False,
        latest_first: bool = False,
    ) -> Iterator[StoredMatch]:
        """In schedule order, read as they are needed."""
        equal = {"division": division and division.id, "block": block, "id": match_id}
        tests = [f"{column} = :{column}" for column, value in equal.items() if value is not None]
        tests.append("faults IS NOT NULL" if faulted else "TRUE")
        # Blocks are played in order, and this way the index needs no sorting.
        order = ["block", "id"] if division else ["id"]
        rows = self._query(
            "SELECT id, division, block, rotation, seed, entrants, scores, ranks, faults, worker "
            f"FROM matches WHERE {' AND '.join(tests)} ORDER BY "
            + ", ".join(f"{column} DESC" if latest_first else column for column in order),
            equal,
        )
        divisions = {each.id: each for each in self.divisions}
        for number, within, block_number, rotation, seed, seats, scores, ranks, faults, by in rows:
            entrants = divisions[within].entrants
            yield StoredMatch(
                number,
                divisions[within],
                block_number,
                rotation,
                seed,
                [entrants[entrant] for entrant in _numbers(seats)],
                _numbers(scores),
                _numbers(ranks),
                _faults(faults) if faults else (),
                by,
            )

    def match(self, match_id: int) -> StoredMatch:
        last = self.last_match_id()
        for match in self.matches(match_id=match_id) if 0 < match_id <= last else ():
            return match
        stored = f"they run from 1 to {last}" if last else "none has been played"
        raise UsageError(f"there is no match {match_id}; {stored}")

    def record(self, match: StoredMatch) -> MatchRecord:
        (play,) = self._query("SELECT play FROM plays WHERE match = ?", [match.id]).fetchone()
        return MatchRecord(
            match.spec, match.result, unpack_play(play), match.id, match.division.name
        )

    def outcomes(
        self, division: StoredDivision, keep_repeats: bool = False
    ) -> tuple["Outcomes", int]:
        """The division's results for fitting, and how many were left out as exact repeats."""
        import numpy as np

        from harness.inference.outcomes import Outcomes

        # One string a column is several times faster than one tuple a row.
        columns = self._query(
            "SELECT group_concat(entrants), group_concat(ranks), group_concat(id - rotation), "
            "group_concat(signature) FROM "
            "(SELECT * FROM matches WHERE division = ? ORDER BY block, id)",
            [division.id],
        ).fetchone()
        seats, ranks, deals, signatures = (
            np.fromstring((column or "").translate(_NO_BRACKETS), dtype=np.int64, sep=",")
            for column in columns
        )
        _, first, inverse = np.unique(signatures, return_index=True, return_inverse=True)
        new = (deals == deals[first][inverse]) | keep_repeats
        shape = (-1, division.conditions.players)
        kept = Outcomes(
            len(division.entrants), seats.reshape(shape)[new], ranks.reshape(shape)[new], deals[new]
        )
        return kept, int(len(new) - new.sum())

    def rating_history(self, division: StoredDivision) -> dict[int, list[tuple[int, float, float]]]:
        """By entrant: its matches so far, mu and sigma, at ever wider steps."""
        history: dict[int, list[tuple[int, float, float]]] = {}
        for entrant, matches, mu, sigma in self._query(
            "SELECT entrant, matches, mu, sigma FROM rating_history WHERE division = ? "
            "ORDER BY entrant, matches",
            [division.id],
        ):
            history.setdefault(entrant, []).append((matches, mu, sigma))
        return history

    def last_block(self, division: StoredDivision) -> tuple[Block, int] | None:
        """With the position of its first table that is not behind us."""
        row = self._query(
            "SELECT position FROM matches WHERE division = ? ORDER BY block DESC, id DESC LIMIT 1",
            [division.id],
        ).fetchone()
        return row and (next(self._latest_blocks(division)), row[0] + 1)

    def rounds(self, division: StoredDivision, contest_key: str) -> list[Block]:
        """Those of the contest under way. One that was broken off is never taken up again."""
        blocks = takewhile(lambda b: b.contest_key == contest_key, self._latest_blocks(division))
        return list(blocks)[::-1]

    def _latest_blocks(self, division: StoredDivision) -> Iterator[Block]:
        for number, contest_key, groups, tables in self._query(
            "SELECT number, contest_key, groups, tables FROM blocks WHERE division = ? "
            "ORDER BY number DESC",
            [division.id],
        ):
            yield Block(number, contest_key, _tables(groups), _tables(tables))


_NO_BRACKETS = str.maketrans("", "", "[]")
