"""Writes results. Only the coordinator of a run does."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import json, msgpack
from msgspec.structs import replace

from harness.match.records import NO_SETUP, MatchSpec, PackedMatch
from harness.storage.database import FileWatch, empty_database, opened, present_run
from harness.storage.ratings import Tally, is_on_the_curve
from harness.storage.rows import (
    Activity,
    Block,
    Entrant,
    Progress,
    Seating,
    StoredContest,
    StoredDivision,
    StoredExperiment,
)
from harness.storage.store import Store
from harness.versions.snapshot import Local, Snapshot

_encode = json.Encoder().encode


def _text(value: Any) -> str:
    return _encode(value).decode()


@contextmanager
def write_store(path: Path | None) -> Iterator["Writer"]:
    """Open the database for a run. What has not been committed when the block ends is dropped.

    With no path, it is a scratch database, which keeps no moves and is gone at the end.
    """
    with opened(path, writing=True) if path else empty_database() as connection:
        yield Writer(connection, path)


class Writer(Store):
    def __init__(self, connection: sqlite3.Connection, path: Path | None) -> None:
        super().__init__(connection)
        self.is_scratch = path is None
        self._run = (path and present_run(path)) or ""
        self._last_id = self.last_match_id()
        self._changed: dict[tuple[int, int], Entrant] = {}
        # After a read, which makes SQLite's log.
        self._watch = FileWatch(path, connection) if path else None

    def _write(self, statement: str, *rows: Sequence[Any]) -> None:
        if not self.connection.in_transaction:
            self._query("BEGIN IMMEDIATE")
        self.connection.executemany(statement, rows)

    def commit(self) -> None:
        """Save the matches and the ratings that follow from them, together or not at all."""
        if self._changed:
            self._write(
                "REPLACE INTO entrants VALUES (?, ?, ?)",
                *((*key, _text(entrant)) for key, entrant in self._changed.items()),
            )
            self._changed.clear()
        self.connection.commit()
        if self._watch:
            self._watch.check()

    def roll_back(self) -> None:
        self._changed.clear()
        self.connection.rollback()

    def save_setting(self, key: str, value: str) -> None:
        self._write("REPLACE INTO meta VALUES (?, ?)", (key, value))

    def save_division(self, division: StoredDivision) -> None:
        """Save a division, which becomes the current one of its name."""
        self._write("UPDATE divisions SET current = FALSE WHERE name = ?", [division.name])
        self._write(
            "REPLACE INTO divisions VALUES (?, ?, ?, ?, ?, ?, TRUE, ?, ?, ?, ?)",
            (
                division.id,
                division.name,
                _text(division.conditions),
                division.format,
                _text(division.trueskill),
                _text(division.contest),
                _text(division.stage),
                _text(division.progress),
                _text(division.experiment),
                _text(division.limits),
            ),
        )

    def save_contest(self, contest: StoredContest) -> None:
        self.contest = contest
        self.save_setting("contest", _text(contest))

    def save_activity(self, divisions: Sequence[int], playing: int | None) -> None:
        """Say which divisions this run is to play, and which of them it is playing."""
        self.save_setting("activity", _text(Activity(self._run, tuple(divisions), playing)))

    def save_stop(self, division: StoredDivision, cause: str) -> None:
        """Say what has stopped a run in a division, and leave all else as it was committed."""
        query = "UPDATE divisions SET progress = json_set(progress, '$.stopped', ?) WHERE id = ?"
        self._write(query, (cause, division.id))

    def save_progress(self, division: StoredDivision, progress: Progress) -> None:
        if progress != division.progress:
            division.progress = progress
            self.save_division(division)

    def save_experiment(self, division: StoredDivision, experiment: StoredExperiment) -> None:
        if experiment != division.experiment:
            division.experiment = experiment
            self.save_division(division)

    def save_entrant(self, division: StoredDivision, entrant: Entrant) -> None:
        self._changed[division.id, entrant.number] = entrant

    def save_version(self, name: str, bot: Snapshot) -> None:
        """Store a version under its label, unless a label of the user's own hides an edit."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        row = (bot.label, _text(bot.fingerprint), replace(bot, local=Local()).to_json(), now)
        # Under the name that the config knows it by too, so that it is found after `--fresh`.
        for owner in dict.fromkeys(filter(None, [name, bot.local.stored_as])):
            then = self.version(owner, bot.label)
            if not (then and then.stored_at and bot.changes_since(then.fingerprint)):
                self._write(
                    "INSERT INTO versions VALUES (?, ?, ?, ?, ?) ON CONFLICT (bot, label) DO "
                    "UPDATE SET fingerprint = ?3, snapshot = ?4, "
                    "stored_at = coalesce(stored_at, ?5)",
                    (owner, *row),
                )

    def save_block(self, division: StoredDivision, block: Block) -> None:
        self._write(
            "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?)",
            (
                division.id,
                block.number,
                block.contest_key,
                _text(block.groups),
                _text(block.seatings),
                block.length,
            ),
        )

    def save_deal(
        self,
        division: StoredDivision,
        block: int,
        position: int,
        rotations: Sequence[tuple[Seating, MatchSpec, PackedMatch]],
    ) -> int:
        """Save a deal's matches, and return the id of the first."""
        first = self._last_id + 1
        self._last_id += len(rotations)
        self._write(
            "INSERT INTO matches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(
                (
                    *(first + rotation, division.id, block, position, rotation, spec.seed),
                    *(_text(seats), _text(match.result.scores), _text(match.result.ranks)),
                    _text(match.result.faults) if match.result.faults else None,
                    *(match.result.worker, match.signature),
                    None if spec.setup == NO_SETUP else _text(spec.setup),
                    match.played_at,
                )
                for rotation, (seats, spec, match) in enumerate(rotations)
            ),
        )
        plays = ((number, match.play) for number, (*_, match) in enumerate(rotations, first))
        if not self.is_scratch:
            self._write("INSERT INTO plays VALUES (?, ?)", *plays)
        return first

    def save_ratings(self, division: StoredDivision, entrants: Sequence[Entrant]) -> None:
        """Save the entrants of a match that has just been rated."""
        for entrant in entrants:
            self.save_entrant(division, entrant)
            if is_on_the_curve(entrant):
                self._write(
                    "REPLACE INTO rating_history VALUES (?, ?, ?, ?, ?)",
                    (division.id, entrant.number, entrant.matches, entrant.mu, entrant.sigma),
                )

    def rate_again(self, division: StoredDivision) -> None:
        """Work out the totals and ratings of a division's field anew, from its counted matches."""
        tally = Tally(division.trueskill)
        self._write("DELETE FROM rating_history WHERE division = ?", [division.id])
        for entrant in division.field:
            tally.reset(entrant)
            self.save_entrant(division, entrant)
        for match in self.matches(division):
            rated = tally.add(match.entrants, match.scores, match.ranks, match.faults)
            self.save_ratings(division, rated)

    def waiting(self) -> dict[str, PackedMatch]:
        """Read the matches that finished ahead of their turn to be stored."""
        rows = self._query("SELECT key, match FROM waiting")
        return {key: msgpack.decode(match, type=PackedMatch) for key, match in rows}

    def save_waiting(self, matches: Mapping[str, PackedMatch]) -> None:
        """Make these the waiting matches, writing only those that are not there yet."""
        saved = {key for (key,) in self._query("SELECT key FROM waiting")}
        self._write(
            "DELETE FROM waiting WHERE key = ?", *((key,) for key in saved - matches.keys())
        )
        rows = ((key, msgpack.encode(matches[key])) for key in matches if key not in saved)
        self._write("INSERT INTO waiting VALUES (?, ?)", *rows)
