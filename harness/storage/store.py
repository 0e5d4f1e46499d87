"""Reads results.

Only whole deals are stored, and strictly in schedule order, so the store always holds a beginning
of the schedule: seats are balanced at any moment, and no stored hand is one still to be played.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import convert, json

from harness.errors import UsageError
from harness.match.records import (
    NO_SETUP,
    Conditions,
    Fault,
    MatchRecord,
    MatchSetup,
    MatchSpec,
    PackedMatch,
    TrueSkillSettings,
    as_timestamp,
    unpack_moves,
)
from harness.storage.database import Damage, decoding, empty_database, opened
from harness.storage.rows import (
    Block,
    Entrant,
    FormatStandings,
    Progress,
    Seating,
    Stage,
    StoredContest,
    StoredDivision,
    StoredExperiment,
    StoredMatch,
    StoredVersion,
)
from harness.versions.snapshot import Fingerprint, Snapshot

if TYPE_CHECKING:
    from harness.match.outcomes import Outcomes

_numbers = json.Decoder(tuple[int, ...]).decode
_seatings = json.Decoder(list[Seating]).decode
_faults = json.Decoder(tuple[Fault, ...]).decode
_setup = json.Decoder(MatchSetup).decode
_entrant = json.Decoder(Entrant).decode
_progress = json.Decoder(Progress | None).decode
_experiment = json.Decoder(StoredExperiment | None).decode


@contextmanager
def read_store(path: Path | None) -> Iterator["Store"]:
    """Open the store as it is at one moment. It is empty if there is no path, or no file yet."""
    with opened(path, writing=False) if path and path.exists() else empty_database() as connection:
        yield Store(connection)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _in_blocks_that_count(division: StoredDivision, column: str = "block") -> str:
    """An SQL test for a division's rows, less those of its void blocks."""
    void = division.stage.void_blocks()
    tests = (f" AND {column} NOT BETWEEN {each[0]:d} AND {each[-1]:d}" for each in void if each)
    return f"division = {division.id:d}{''.join(tests)}"


def _counts(division: StoredDivision) -> str:
    """An SQL test for a division's matches that are not void."""
    test = _in_blocks_that_count(division)
    if numbers := ", ".join(f"{number:d}" for number in division.stage.periods[-1].without):
        seated = "SELECT 1 FROM json_each(matches.entrants)"
        test += f" AND NOT EXISTS ({seated} WHERE value IN ({numbers}))"
    return test


class Store:
    """What is asked of one division leaves its void matches out."""

    @decoding("a division")
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection, self._query = connection, connection.execute
        rows = self._query("SELECT * FROM divisions ORDER BY id")
        rows.row_factory = sqlite3.Row
        self.divisions: list[StoredDivision] = [
            StoredDivision(
                id=row["id"],
                name=convert(row["name"], str),
                conditions=json.decode(row["conditions"], type=Conditions),
                format=convert(row["format"], str),
                trueskill=json.decode(row["trueskill"], type=TrueSkillSettings | None),
                contest=json.decode(row["contest"], type=FormatStandings | None),
                current=bool(row["current"]),
                entrants=self._entrants(row["id"]),
                progress=_progress(row["progress"] or "null"),
                experiment=_experiment(row["experiment"] or "null"),
                stage=json.decode(row["stage"] or "{}", type=Stage),
            )
            for row in rows.fetchall()
        ]

    def _entrants(self, division: int) -> list[Entrant]:
        rows = self._query(
            "SELECT tally FROM entrants WHERE division = ? ORDER BY number", [division]
        )
        entrants = [_entrant(tally) for (tally,) in rows]
        _require(all(entrant.number == index for index, entrant in enumerate(entrants)))
        return entrants

    def setting(self, key: str) -> str | None:
        row = self._query("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    @cached_property
    def contest(self) -> StoredContest:
        return json.decode(self.setting("contest") or "{}", type=StoredContest)

    def versions(self, bot: str | None = None) -> Iterator[StoredVersion]:
        """Read one bot's versions, or every bot's, the latest first."""
        rows = self._query(
            "SELECT bot, label, fingerprint, stored_at FROM versions "
            f"WHERE {'TRUE OR' if bot is None else ''} bot = ? ORDER BY rowid DESC",
            [bot],
        )
        with decoding("a version"):
            for name, label, digests, stored_at in rows:
                yield StoredVersion(name, label, json.decode(digests, type=Fingerprint), stored_at)

    def version(self, bot: str, label: str) -> StoredVersion | None:
        return next((each for each in self.versions(bot) if each.label == label), None)

    @decoding("a version")
    def snapshot(self, version: StoredVersion) -> Snapshot:
        """Read the manifest and the list of files of a version whose files were stored."""
        query = "SELECT snapshot FROM versions WHERE bot = ? AND label = ?"
        return Snapshot.from_json(self._query(query, [version.bot, version.label]).fetchone()[0])

    def last_match_id(self) -> int:
        """The last match's id, which is also the number of matches, since ids have no gaps."""
        return int(self._query("SELECT coalesce(max(id), 0) FROM matches").fetchone()[0])

    def match_ids(self, division: StoredDivision) -> list[int]:
        rows = self._query(f"SELECT id FROM matches WHERE {_counts(division)} ORDER BY id")
        return [number for (number,) in rows]

    def matches(
        self,
        division: StoredDivision | None = None,
        *,
        block: int | None = None,
        match_id: int | None = None,
        faulted: bool = False,
        latest_first: bool = False,
        void: bool = False,
    ) -> Iterator[StoredMatch]:
        """Read matches in schedule order, as they are needed.

        A division's void ones are among them only with `void`.
        """
        equal = {"division": division and division.id, "block": block, "id": match_id}
        tests = [f"{column} = :{column}" for column, value in equal.items() if value is not None]
        tests += [
            _counts(division) if division and not void else "TRUE",
            *(["faults IS NOT NULL"] if faulted else []),
        ]
        # Blocks are played in order, and this way the index needs no sorting.
        order = ["block", "id"] if division else ["id"]
        rows = self._query(
            "SELECT id, division, block, rotation, seed, entrants, scores, ranks, faults, "
            "worker, setup, position, played_at "
            f"FROM matches WHERE {' AND '.join(tests)} ORDER BY "
            + ", ".join(f"{column} DESC" if latest_first else column for column in order),
            equal,
        )
        divisions = {each.id: each for each in self.divisions}
        with decoding("a match"):
            for number, within, in_block, rotation, seed, seats, *rest in rows:
                scores, ranks, faults, by, setup, position, played_at = rest
                entrants, players = divisions[within].entrants, divisions[within].conditions.players
                match = StoredMatch(
                    *(number, divisions[within], in_block, rotation, seed),
                    [entrants[entrant] for entrant in _numbers(seats)],
                    *(_numbers(scores), _numbers(ranks), _faults(faults) if faults else (), by),
                    *(_setup(setup) if setup else NO_SETUP, position, as_timestamp(played_at)),
                )
                _require(len(match.entrants) == len(match.scores) == len(match.ranks) == players)
                _require(type(seed) is type(by) is str and 0 <= rotation < players)
                _require(not faults or all(0 <= fault.seat < players for fault in match.faults))
                yield match

    def match(self, match_id: int) -> StoredMatch:
        last = self.last_match_id()
        for match in self.matches(match_id=match_id) if 0 < match_id <= last else ():
            return match
        if 0 < match_id <= last:
            raise Damage(f"match {match_id} is missing")
        stored = f"they run from 1 to {last}" if last else "none has been played"
        raise UsageError(f"there is no match {match_id}; {stored}")

    def record(self, match: StoredMatch) -> MatchRecord:
        with decoding(f"the moves of match {match.id}"):
            (play,) = self._query("SELECT play FROM plays WHERE match = ?", [match.id]).fetchone()
            moves = unpack_moves(play)
        place = (match.id, match.division.name)
        return MatchRecord(match.spec, match.result, moves, *place, played_at=match.played_at)

    def results(self, division: StoredDivision) -> Iterator[tuple[MatchSpec, PackedMatch]]:
        """Read a division's matches as a worker gave them, but without their moves."""
        query = f"SELECT signature FROM matches WHERE {_counts(division)} ORDER BY block, id"
        signatures = self._query(query)
        for match, (signature,) in zip(self.matches(division), signatures, strict=True):
            yield match.spec, PackedMatch(match.result, signature, b"")

    @decoding("a match")
    def outcomes(self, division: StoredDivision) -> "Outcomes":
        """The division's results for fitting. Matches with one seed are one deal."""
        import numpy as np

        from harness.match.outcomes import Outcomes

        # One string a column is several times faster than one tuple a row.
        count, *columns, seeds = self._query(
            "SELECT count(*), group_concat(entrants), group_concat(ranks), group_concat(seed) FROM "
            f"(SELECT * FROM matches WHERE {_counts(division)} ORDER BY block, id)"
        ).fetchone()
        players = division.conditions.players
        seats, ranks = (
            np.array(_numbers(f"[{(column or '').translate(_NO_BRACKETS)}]"), dtype=np.int64)
            for column in columns
        )
        _require(players > 1 and ((ranks >= 1) & (ranks <= players)).all())
        _require(count == 0 or (ranks.reshape(count, players) == 1).any(axis=1).all())
        numbers: dict[str, int] = {}
        deals = (
            [numbers.setdefault(seed, len(numbers)) for seed in seeds.split(",")] if count else []
        )
        return Outcomes(
            len(division.entrants),
            seats.reshape(count, players),
            ranks.reshape(count, players),
            np.array(deals, dtype=np.int64),
        )

    def count_matches(self, division: StoredDivision) -> int:
        query = f"SELECT count(*) FROM matches WHERE {_counts(division)}"
        return int(self._query(query).fetchone()[0])

    def count_void(self, division: StoredDivision) -> int:
        query = f"SELECT count(*) FROM matches WHERE division = ? AND NOT ({_counts(division)})"
        return int(self._query(query, [division.id]).fetchone()[0])

    def count_deals(self, division: StoredDivision) -> int:
        """Count the division's deals, void ones included. Tables that share a seed are one."""
        query = "SELECT count(DISTINCT seed) FROM matches WHERE division = ?"
        return int(self._query(query, [division.id]).fetchone()[0])

    def repeated_matches(self, division: StoredDivision) -> int:
        """Count the matches that are the same, move for move, as one of an earlier deal."""
        query = self._query(
            "SELECT count(*) FROM matches JOIN (SELECT signature, min(id - rotation) AS first "
            f"FROM matches WHERE {_counts(division)} GROUP BY signature HAVING count(*) > 1) "
            f"USING (signature) WHERE {_counts(division)} AND id - rotation > first"
        )
        return int(query.fetchone()[0])

    @decoding("a rating")
    def rating_history(self, division: StoredDivision) -> dict[int, list[tuple[int, float, float]]]:
        """By entrant: its matches so far, mu and sigma, at ever wider steps."""
        history: dict[int, list[tuple[int, float, float]]] = {}
        for entrant, matches, mu, sigma in self._query(
            "SELECT entrant, matches, mu, sigma FROM rating_history WHERE division = ? "
            "ORDER BY entrant, matches",
            [division.id],
        ):
            history.setdefault(entrant, []).append((int(matches), float(mu), float(sigma)))
        return history

    @decoding("a block")
    def next_block_number(self, division: StoredDivision) -> int:
        query = "SELECT coalesce(max(number) + 1, 0) FROM blocks WHERE division = ?"
        return int(self._query(query, [division.id]).fetchone()[0])

    @decoding("a block")
    def last_block(self, division: StoredDivision) -> tuple[Block, int] | None:
        """The latest block that counts, with the position of its first table still to play."""
        row = self._query(
            f"SELECT block, position FROM matches WHERE {_in_blocks_that_count(division)} "
            "ORDER BY block DESC, id DESC LIMIT 1"
        ).fetchone()
        if row is None:
            return None
        block = next(self.blocks(division), None)
        if not (block and block.number == row[0] and 0 <= row[1] < block.length):
            raise ValueError
        return block, row[1] + 1

    def rounds(self, division: StoredDivision, contest_key: str) -> list[Block]:
        """Read the rounds of the contest under way. One that was broken off is never resumed."""
        return list(takewhile(lambda b: b.contest_key == contest_key, self.blocks(division)))[::-1]

    def blocks(self, division: StoredDivision, void: bool = False) -> Iterator[Block]:
        """Read a division's blocks, the latest first. With `void`, those that do not count too."""
        test = f"division = {division.id:d}" if void else _in_blocks_that_count(division, "number")
        for number, contest_key, groups, seatings, length in self._query(
            "SELECT number, contest_key, groups, tables, length FROM blocks "
            f"WHERE {test} ORDER BY number DESC"
        ):
            with decoding("a block"):
                block = Block(number, contest_key, _seatings(groups), _seatings(seatings), length)
                seated = {bot for seating in block.seatings for bot in seating}
                grouped = {bot for group in block.groups for bot in group}
                _require(seated | grouped <= set(range(len(division.entrants))))
                _require(
                    {len(seating) for seating in block.seatings} == {division.conditions.players}
                )
            yield block


_NO_BRACKETS = str.maketrans("", "", "[]")
