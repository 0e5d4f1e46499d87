"""Reads results.

Only whole deals are stored, and in schedule order, so the store always holds a beginning
of the schedule: seats are balanced at any moment, and no stored hand is one still to be played.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import dropwhile, takewhile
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
    PackedMatch,
    TrueSkillSettings,
    as_timestamp,
    unpack_moves,
)
from harness.storage.database import Damage, decoding, empty_database, opened
from harness.storage.rows import (
    Activity,
    Block,
    Entrant,
    FormatStandings,
    Limits,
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

Among = Sequence[Entrant] | None  # None stands for the division's present field.
_SEATED = "SELECT 1 FROM json_each(matches.entrants) WHERE value"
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


def _is_valid(division: StoredDivision) -> str:
    """An SQL test for a division's matches that are not void."""
    stage, test = division.stage, _in_blocks_that_count(division)
    if stage.annulled:
        test += f" AND id NOT IN ({_listed(stage.annulled)})"
    if without := stage.periods[-1].without:
        test += f" AND NOT EXISTS ({_SEATED} IN ({_listed(without)}))"
    return test


def _counts(division: StoredDivision, among: Among = None) -> str:
    """An SQL test for a division's matches that are not void, and are among those entrants.

    Unless earlier versions are among them, only the Swiss or knockout that stands is counted.
    """
    among = division.field if among is None else among
    test = _is_valid(division)
    if all(entrant.current for entrant in among):
        for first, last in division.stage.other_contests:
            test += f" AND block NOT BETWEEN {first:d} AND {last:d}"
    if len(among) == len(division.entrants):
        return test
    numbers = _listed(entrant.number for entrant in among)
    # The test of the first seat alone is much quicker, and settles most matches.
    first_seat = f"CAST(substr(entrants, 2) AS INTEGER) IN ({numbers})"
    return f"{first_seat} AND {test} AND NOT EXISTS ({_SEATED} NOT IN ({numbers}))"


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(f"{number:d}" for number in numbers)


class Store:
    """What is asked of one division is about its counted matches: those among its field, and not
    void."""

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
                limits=json.decode(row["limits"] or "null", type=Limits | None),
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

    def add_division(self, name: str, conditions: Conditions, format_name: str) -> StoredDivision:
        """Begin a division with no entrants. Only a writer's `save_division` stores it."""
        number = max((each.id for each in self.divisions), default=0) + 1
        self.divisions.append(
            StoredDivision(number, name, conditions, format_name, None, None, True, [])
        )
        return self.divisions[-1]

    def setting(self, key: str) -> str | None:
        row = self._query("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    @cached_property
    def contest(self) -> StoredContest:
        return json.decode(self.setting("contest") or "{}", type=StoredContest)

    @property
    def activity(self) -> Activity:
        return json.decode(self.setting("activity") or "{}", type=Activity)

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
        among: Among = None,
        void: bool = False,
    ) -> Iterator[StoredMatch]:
        """Read matches in schedule order, as they are needed.

        A division's are those `among` some of its entrants, or with `void`, all that it has.
        """
        equal = {"division": division and division.id, "block": block, "id": match_id}
        tests = [f"{column} = :{column}" for column, value in equal.items() if value is not None]
        tests += [
            _counts(division, among) if division and not void else "TRUE",
            *(["faults IS NOT NULL"] if faulted else []),
        ]
        rows = self._query(
            "SELECT id, division, block, rotation, seed, entrants, scores, ranks, faults, "
            "worker, setup, position, played_at "
            f"FROM matches WHERE {' AND '.join(tests)} ORDER BY id {'DESC' * latest_first}",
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

    def results(
        self, division: StoredDivision
    ) -> Iterator[tuple[list[StoredMatch], list[PackedMatch]]]:
        """Read a division's deals in the order of their places, with results but no moves."""
        query = f"SELECT id, signature FROM matches WHERE {_counts(division)}"
        rows = self._query(f"{query} ORDER BY block, position, id").fetchall()
        players = division.conditions.players
        for first in range(0, len(rows), players):
            deal = [
                (self.match(number), signature)
                for number, signature in rows[first : first + players]
            ]
            yield [m for m, _ in deal], [PackedMatch(m.result, each, b"") for m, each in deal]

    def deals_to_repeat(self, division: StoredDivision) -> list[list[StoredMatch]]:
        """Find the annulled deals that have not been played again yet."""
        if not division.stage.annulled:
            return []
        rows = self._query(
            f"SELECT max(id) FROM matches WHERE {_in_blocks_that_count(division)} GROUP BY block, "
            f"position HAVING min(id IN ({_listed(division.stage.annulled)})) ORDER BY 1"
        )
        turns = range(1 - division.conditions.players, 1)
        return [[self.match(last + turn) for turn in turns] for (last,) in rows]

    @cached_property
    def careers(self) -> dict[tuple[str, str], tuple[int, bool]]:
        """By bot and version: all its matches, and whether it got through any without a fault."""
        own_fault = "SELECT 1 FROM json_each(faults) WHERE json_extract(value, '$.seat') = seat.key"
        rows = self._query(
            "SELECT division, seat.value, count(DISTINCT matches.id), "
            f"max(NOT EXISTS ({own_fault})) "
            "FROM matches, json_each(matches.entrants) AS seat GROUP BY 1, 2"
        )
        entrants = {division.id: division.entrants for division in self.divisions}
        found: dict[tuple[str, str], tuple[int, bool]] = {}
        with decoding("a match"):
            for division, number, count, is_sound in rows:
                key = entrants[division][number].bot, entrants[division][number].version
                matches, was_sound = found.get(key, (0, False))
                found[key] = matches + count, was_sound or bool(is_sound)
        return found

    @decoding("a match")
    def outcomes(self, division: StoredDivision, among: Among = None) -> "Outcomes":
        """Read the results among some entrants, who are numbered anew in their order.

        Matches with one seed are one deal.
        """
        import numpy as np

        from harness.match.outcomes import Outcomes

        # One string a column is several times faster than one tuple a row.
        count, *columns, seeds = self._query(
            "SELECT count(*), group_concat(entrants), group_concat(ranks), group_concat(seed) FROM "
            f"(SELECT * FROM matches WHERE {_counts(division, among)} ORDER BY id)"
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
        kept = [entrant.number for entrant in (division.field if among is None else among)]
        _require(np.isin(seats, kept).all())
        return Outcomes(
            len(kept),
            np.searchsorted(kept, seats).reshape(count, players),
            ranks.reshape(count, players),
            np.array(deals, dtype=np.int64),
        )

    def count_matches(self, division: StoredDivision, among: Among = None) -> int:
        query = f"SELECT count(*) FROM matches WHERE {_counts(division, among)}"
        return int(self._query(query).fetchone()[0])

    def count_void(self, division: StoredDivision) -> int:
        query = f"SELECT count(*) FROM matches WHERE division = ? AND NOT ({_is_valid(division)})"
        return int(self._query(query, [division.id]).fetchone()[0])

    def count_deals(self, division: StoredDivision) -> int:
        """Count the division's deals, void ones included. Tables that share a seed are one."""
        query = "SELECT count(DISTINCT seed) FROM matches WHERE division = ?"
        return int(self._query(query, [division.id]).fetchone()[0])

    def repeated_matches(self, division: StoredDivision, among: Among = None) -> int:
        """Count the matches that are the same, move for move, as one of an earlier deal."""
        counts = _counts(division, among)
        query = self._query(
            "SELECT count(*) FROM matches JOIN (SELECT signature, min(id - rotation) AS first "
            f"FROM matches WHERE {counts} GROUP BY signature HAVING count(*) > 1) "
            f"USING (signature) WHERE {counts} AND id - rotation > first"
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
            "ORDER BY block DESC, position DESC LIMIT 1"
        ).fetchone()
        if row is None:
            return None
        block = next(self.blocks(division), None)
        if not (block and block.number == row[0] and 0 <= row[1] < block.length):
            raise ValueError
        return block, row[1] + 1

    def rounds(self, division: StoredDivision, contest_key: str) -> list[Block]:
        """Read the rounds of the latest contest with that key, as far as another broke it off."""
        since = dropwhile(lambda block: block.contest_key != contest_key, self.blocks(division))
        return list(takewhile(lambda block: block.contest_key == contest_key, since))[::-1]

    def block(self, division: StoredDivision, number: int) -> Block:
        for block in self._blocks(division, f"division = {division.id:d} AND number = {number:d}"):
            return block
        raise Damage("a block is missing")

    def blocks(self, division: StoredDivision, void: bool = False) -> Iterator[Block]:
        """Read a division's blocks, the latest first. With `void`, those that do not count too."""
        test = f"division = {division.id:d}" if void else _in_blocks_that_count(division, "number")
        return self._blocks(division, test)

    def _blocks(self, division: StoredDivision, test: str) -> Iterator[Block]:
        for number, contest_key, groups, seatings, length in self._query(
            "SELECT number, contest_key, groups, tables, length FROM blocks "
            f"WHERE {test} ORDER BY number DESC"
        ):
            with decoding("a block"):
                block = Block(number, contest_key, _seatings(groups), _seatings(seatings), length)
                seated = {bot for seating in block.seatings for bot in seating}
                grouped = {bot for group in block.groups for bot in group}
                _require(all(0 <= bot < len(division.entrants) for bot in seated | grouped))
                _require(
                    {len(seating) for seating in block.seatings} == {division.conditions.players}
                )
            yield block


_NO_BRACKETS = str.maketrans("", "", "[]")
