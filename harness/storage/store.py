"""Reads results from the database.

Only whole deals are stored, and in schedule order, so the store always holds the start of the
schedule. Seats are then balanced at any moment, and no stored hand is still to be played.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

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
from harness.storage.contest_rows import StoredContest
from harness.storage.database import Damage, decoding, empty_database, opened
from harness.storage.filters import Among, in_valid_blocks, is_counted, is_valid, sql_list
from harness.storage.rows import (
    Activity,
    Block,
    Entrant,
    FormatStandings,
    Limits,
    Progress,
    Seating,
    StoredDivision,
    StoredExperiment,
    StoredMatch,
    StoredVersion,
)
from harness.storage.stage import Stage
from harness.versions.snapshot import Fingerprint, Snapshot

if TYPE_CHECKING:
    from harness.match.outcomes import Outcomes

_NO_BRACKETS = str.maketrans("", "", "[]")
_decode_numbers = json.Decoder(tuple[int, ...]).decode
_decode_seatings = json.Decoder(list[Seating]).decode
_decode_faults = json.Decoder(tuple[Fault, ...]).decode
_decode_setup = json.Decoder(MatchSetup).decode
_decode_entrant = json.Decoder(Entrant).decode
_decode_progress = json.Decoder(Progress | None).decode
_decode_experiment = json.Decoder(StoredExperiment | None).decode


class Career(NamedTuple):
    """What one version has played in all divisions, void matches included."""

    matches: int
    has_clean_match: bool  # Whether it got through any match without a fault.


@contextmanager
def read_store(path: Path | None) -> Iterator["Store"]:
    """Open the store as it is at one moment. It is empty if there is no path, or no file yet.

    Raises HarnessError if the database cannot be used, or if a read in the block finds damage.
    """
    database = opened(path, writing=False) if path and path.exists() else empty_database()
    with database as connection:
        yield Store(connection)


def _require(condition: object) -> None:
    """Raise ValueError, which `decoding` reports as damage, unless the condition holds."""
    if not condition:
        raise ValueError


def _decode_match(row: tuple[Any, ...], divisions: dict[int, StoredDivision]) -> StoredMatch:
    """Decode and check a row that `Store.matches` selected. The divisions are by id."""
    match_id, division_id, block, rotation, seed, seats, scores, ranks, faults = row[:9]
    worker, setup, position, played_at = row[9:]
    division = divisions[division_id]
    match = StoredMatch(
        match_id,
        division,
        block,
        rotation,
        seed,
        [division.entrants[number] for number in _decode_numbers(seats)],
        _decode_numbers(scores),
        _decode_numbers(ranks),
        _decode_faults(faults) if faults else (),
        worker,
        _decode_setup(setup) if setup else NO_SETUP,
        position,
        as_timestamp(played_at),
    )
    players = division.conditions.players
    _require(len(match.entrants) == len(match.scores) == len(match.ranks) == players)
    _require(type(seed) is type(worker) is str and 0 <= rotation < players)
    _require(not faults or all(0 <= fault.seat < players for fault in match.faults))
    return match


class Store:
    """The results in one open database.

    Unless a method says otherwise, it reads only a division's *counted* matches: those that are not
    void, and are among its current versions. An `among` argument names other entrants in place of
    the current ones. A row that makes no sense raises Damage.
    """

    @decoding("a division")
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._query = connection.execute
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
                progress=_decode_progress(row["progress"] or "null"),
                experiment=_decode_experiment(row["experiment"] or "null"),
                stage=json.decode(row["stage"] or "{}", type=Stage),
                limits=json.decode(row["limits"] or "null", type=Limits | None),
            )
            for row in rows.fetchall()
        ]

    def _entrants(self, division: int) -> list[Entrant]:
        rows = self._query(
            "SELECT tally FROM entrants WHERE division = ? ORDER BY number", [division]
        )
        entrants = [_decode_entrant(tally) for (tally,) in rows]
        _require(all(entrant.number == index for index, entrant in enumerate(entrants)))
        return entrants

    def add_division(self, name: str, conditions: Conditions, format_name: str) -> StoredDivision:
        """Begin a division with no entrants. Only a writer's `save_division` stores it."""
        last_id = max((division.id for division in self.divisions), default=0)
        division = StoredDivision(
            last_id + 1,
            name,
            conditions,
            format_name,
            trueskill=None,
            contest=None,
            current=True,
            entrants=[],
        )
        self.divisions.append(division)
        return division

    def setting(self, key: str) -> str | None:
        """Read a value of the `meta` table, or return None if the key is not there."""
        row = self._query("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    @cached_property
    def contest(self) -> StoredContest:
        """What the latest run's config said of the contest. It is empty if none has run."""
        return json.decode(self.setting("contest") or "{}", type=StoredContest)

    @property
    def activity(self) -> Activity:
        """What the latest run was doing."""
        return json.decode(self.setting("activity") or "{}", type=Activity)

    def versions(self, bot: str | None = None) -> Iterator[StoredVersion]:
        """Read one bot's versions, or every bot's, the latest first."""
        rows = self._query(
            "SELECT bot, label, fingerprint, stored_at FROM versions "
            f"{'' if bot is None else 'WHERE bot = :bot'} ORDER BY rowid DESC",
            {"bot": bot},
        )
        with decoding("a version"):
            for name, label, encoded, stored_at in rows:
                yield StoredVersion(name, label, json.decode(encoded, type=Fingerprint), stored_at)

    def version(self, bot: str, label: str) -> StoredVersion | None:
        """Find a bot's version by its whole label, or return None if it is not stored."""
        return next((version for version in self.versions(bot) if version.label == label), None)

    @decoding("a version")
    def snapshot(self, version: StoredVersion) -> Snapshot:
        """Read the manifest and the list of files of a version whose files were stored."""
        query = "SELECT snapshot FROM versions WHERE bot = ? AND label = ?"
        return Snapshot.from_json(self._query(query, [version.bot, version.label]).fetchone()[0])

    def last_match_id(self) -> int:
        """Return the last match's id. Ids have no gaps, so it is also the number of matches."""
        return int(self._query("SELECT coalesce(max(id), 0) FROM matches").fetchone()[0])

    def match_ids(self, division: StoredDivision) -> list[int]:
        """List the ids of a division's counted matches, in order."""
        rows = self._query(f"SELECT id FROM matches WHERE {is_counted(division)} ORDER BY id")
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
        """Read matches lazily, in the order in which they were stored.

        With a division, it reads that division's counted matches, or with `void` all that it has.
        Without one, it reads every match. `block`, `match_id` and `faulted` narrow the choice.
        """
        wanted = {"division": division.id if division else None, "block": block, "id": match_id}
        tests = [f"{column} = :{column}" for column, value in wanted.items() if value is not None]
        if division and not void:
            tests.append(is_counted(division, among))
        if faulted:
            tests.append("faults IS NOT NULL")
        rows = self._query(
            "SELECT id, division, block, rotation, seed, entrants, scores, ranks, faults, "
            "worker, setup, position, played_at "
            f"FROM matches WHERE {' AND '.join(tests) or 'TRUE'} "
            f"ORDER BY id {'DESC' if latest_first else 'ASC'}",
            wanted,
        )
        divisions = {stored.id: stored for stored in self.divisions}
        with decoding("a match"):
            for row in rows:
                yield _decode_match(row, divisions)

    def match(self, match_id: int) -> StoredMatch:
        """Read one match, even a void one. Raises UsageError if no match has that id."""
        last = self.last_match_id()
        if not 0 < match_id <= last:
            stored = f"they run from 1 to {last}" if last else "none has been played"
            raise UsageError(f"there is no match {match_id}; {stored}")
        match = next(self.matches(match_id=match_id), None)
        if match is None:
            raise Damage(f"match {match_id} is missing")
        return match

    def record(self, match: StoredMatch) -> MatchRecord:
        """Read a match's moves, and return its whole record."""
        with decoding(f"the moves of match {match.id}"):
            (play,) = self._query("SELECT play FROM plays WHERE match = ?", [match.id]).fetchone()
            moves = unpack_moves(play)
        return MatchRecord(
            match.spec,
            match.result,
            moves,
            match.id,
            match.division.name,
            played_at=match.played_at,
        )

    def results(
        self, division: StoredDivision
    ) -> Iterator[tuple[list[StoredMatch], list[PackedMatch]]]:
        """Read a division's counted deals, by block and then by position.

        Each deal comes in two forms: its stored matches, and the same matches as a worker sent
        them, but without their moves.
        """
        query = f"SELECT id, signature FROM matches WHERE {is_counted(division)}"
        rows = self._query(f"{query} ORDER BY block, position, id").fetchall()
        players = division.conditions.players
        for first in range(0, len(rows), players):
            stored, packed = [], []
            for match_id, signature in rows[first : first + players]:
                match = self.match(match_id)
                stored.append(match)
                packed.append(PackedMatch(match.result, signature, b""))
            yield stored, packed

    def deals_to_repeat(self, division: StoredDivision) -> list[list[StoredMatch]]:
        """Return the matches of each annulled deal that has not been played again yet."""
        if not division.stage.annulled:
            return []
        # A deal is still to be repeated if every match at its block and position is annulled.
        rows = self._query(
            f"SELECT max(id) FROM matches WHERE {in_valid_blocks(division)} GROUP BY block, "
            f"position HAVING min(id IN ({sql_list(division.stage.annulled)})) ORDER BY 1"
        )
        players = division.conditions.players
        deals = [range(last - players + 1, last + 1) for (last,) in rows]
        return [[self.match(match_id) for match_id in deal] for deal in deals]

    @cached_property
    def careers(self) -> dict[tuple[str, str], Career]:
        """Each version's career, by bot and label. A version that never played is left out."""
        own_fault = "SELECT 1 FROM json_each(faults) WHERE json_extract(value, '$.seat') = seat.key"
        rows = self._query(
            "SELECT division, seat.value, count(DISTINCT matches.id), "
            f"max(NOT EXISTS ({own_fault})) "
            "FROM matches, json_each(matches.entrants) AS seat GROUP BY 1, 2"
        )
        entrants = {division.id: division.entrants for division in self.divisions}
        careers: dict[tuple[str, str], Career] = {}
        with decoding("a match"):
            for division, number, count, has_clean_match in rows:
                entrant = entrants[division][number]
                key = entrant.bot, entrant.version
                so_far = careers.get(key, Career(0, False))
                careers[key] = Career(
                    so_far.matches + count, so_far.has_clean_match or bool(has_clean_match)
                )
        return careers

    @decoding("a match")
    def outcomes(self, division: StoredDivision, among: Among = None) -> "Outcomes":
        """Read a division's counted results as arrays, for the methods of inference.

        The entrants are numbered anew from 0, in their order. Matches with the same seed are one
        deal.
        """
        # NumPy is slow to load, and most commands do without it.
        import numpy as np

        from harness.match.outcomes import Outcomes

        # Fetching one string per column is several times faster than one tuple per row.
        count, *columns, seeds = self._query(
            "SELECT count(*), group_concat(entrants), group_concat(ranks), group_concat(seed) FROM "
            f"(SELECT * FROM matches WHERE {is_counted(division, among)} ORDER BY id)"
        ).fetchone()
        players = division.conditions.players
        seats, ranks = (
            np.array(_decode_numbers(f"[{(column or '').translate(_NO_BRACKETS)}]"), dtype=np.int64)
            for column in columns
        )
        _require(players > 1 and ((ranks >= 1) & (ranks <= players)).all())
        _require(count == 0 or (ranks.reshape(count, players) == 1).any(axis=1).all())
        match_seeds = seeds.split(",") if count else []
        deal_of = {seed: deal for deal, seed in enumerate(dict.fromkeys(match_seeds))}
        deals = [deal_of[seed] for seed in match_seeds]
        kept = [entrant.number for entrant in (division.field if among is None else among)]
        _require(np.isin(seats, kept).all())
        return Outcomes(
            len(kept),
            np.searchsorted(kept, seats).reshape(count, players),
            ranks.reshape(count, players),
            np.array(deals, dtype=np.int64),
        )

    def count_matches(self, division: StoredDivision, among: Among = None) -> int:
        """Return the number of a division's counted matches."""
        query = f"SELECT count(*) FROM matches WHERE {is_counted(division, among)}"
        return int(self._query(query).fetchone()[0])

    def count_void(self, division: StoredDivision) -> int:
        """Return the number of a division's void matches, whichever versions played them."""
        query = f"SELECT count(*) FROM matches WHERE division = ? AND NOT ({is_valid(division)})"
        return int(self._query(query, [division.id]).fetchone()[0])

    def count_deals(self, division: StoredDivision) -> int:
        """Count the division's deals, void ones included. Tables that share a seed are one."""
        query = "SELECT count(DISTINCT seed) FROM matches WHERE division = ?"
        return int(self._query(query, [division.id]).fetchone()[0])

    def repeated_matches(self, division: StoredDivision, among: Among = None) -> int:
        """Count the matches that are the same, move for move, as one of an earlier deal."""
        counted = is_counted(division, among)
        query = self._query(
            "SELECT count(*) FROM matches JOIN (SELECT signature, min(id - rotation) AS first "
            f"FROM matches WHERE {counted} GROUP BY signature HAVING count(*) > 1) "
            f"USING (signature) WHERE {counted} AND id - rotation > first"
        )
        return int(query.fetchone()[0])

    @decoding("a rating")
    def rating_history(self, division: StoredDivision) -> dict[int, list[tuple[int, float, float]]]:
        """Read each entrant's ratings over time, by its number, as (matches, mu, sigma)."""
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
        """Return the number that follows the division's stored blocks, void ones included."""
        query = "SELECT coalesce(max(number) + 1, 0) FROM blocks WHERE division = ?"
        return int(self._query(query, [division.id]).fetchone()[0])

    @decoding("a block")
    def last_block(self, division: StoredDivision) -> tuple[Block, int] | None:
        """Return the latest block that counts, and the position of its first unplayed deal.

        Returns None if no block that counts has a stored match.
        """
        row = self._query(
            f"SELECT block, position FROM matches WHERE {in_valid_blocks(division)} "
            "ORDER BY block DESC, position DESC LIMIT 1"
        ).fetchone()
        if row is None:
            return None
        number, position = row
        block = next(self.blocks(division), None)
        if not (block and block.number == number and 0 <= position < block.length):
            raise ValueError  # `decoding` reports it as damage.
        return block, position + 1

    def rounds(self, division: StoredDivision, contest_key: str) -> list[Block]:
        """Read the rounds of the latest Swiss or knockout with this key, the first round first.

        They are the last unbroken run of blocks that have the key.
        """
        since = dropwhile(lambda block: block.contest_key != contest_key, self.blocks(division))
        return list(takewhile(lambda block: block.contest_key == contest_key, since))[::-1]

    def block(self, division: StoredDivision, number: int) -> Block:
        """Read one block, even a void one. Raises Damage if it is not stored."""
        test = f"division = {division.id:d} AND number = {number:d}"
        block = next(self._blocks(division, test), None)
        if block is None:
            raise Damage("a block is missing")
        return block

    def blocks(self, division: StoredDivision, void: bool = False) -> Iterator[Block]:
        """Read a division's blocks, the latest first. `void` includes the void ones."""
        test = f"division = {division.id:d}" if void else in_valid_blocks(division, "number")
        return self._blocks(division, test)

    def _blocks(self, division: StoredDivision, test: str) -> Iterator[Block]:
        for number, contest_key, groups, seatings, length in self._query(
            "SELECT number, contest_key, groups, tables, length FROM blocks "
            f"WHERE {test} ORDER BY number DESC"
        ):
            with decoding("a block"):
                block = Block(
                    number,
                    contest_key,
                    _decode_seatings(groups),
                    _decode_seatings(seatings),
                    length,
                )
                seated = {bot for seating in block.seatings for bot in seating}
                grouped = {bot for group in block.groups for bot in group}
                _require(all(0 <= bot < len(division.entrants) for bot in seated | grouped))
                table_sizes = {len(seating) for seating in block.seatings}
                _require(table_sizes == {division.conditions.players})
            yield block
