"""Writes results to the database. Only the coordinator of a run does so."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec import json, msgpack
from msgspec.structs import replace

from harness.match.records import NO_SETUP, MatchSpec, PackedMatch
from harness.storage.contest_rows import StoredContest
from harness.storage.database import empty_database, opened, present_run
from harness.storage.file_watch import FileWatch
from harness.storage.ratings import Tally, is_history_point
from harness.storage.rows import (
    Activity,
    Block,
    Entrant,
    Progress,
    Seating,
    StoredDivision,
    StoredExperiment,
)
from harness.storage.store import Store
from harness.versions.snapshot import Local, Snapshot

_encode = json.Encoder().encode


def _json(value: Any) -> str:
    return _encode(value).decode()


@contextmanager
def write_store(path: Path | None) -> Iterator["Writer"]:
    """Open the database for a run, which must `commit` what it saves.

    With no path, it is a scratch database, which keeps no moves and is gone at the end. Raises
    HarnessError if the database is damaged or cannot be written.
    """
    with opened(path, writing=True) if path else empty_database() as connection:
        yield Writer(connection, path)


class Writer(Store):
    """A store that can be written too. What it saves lasts only once it is committed."""

    def __init__(self, connection: sqlite3.Connection, path: Path | None) -> None:
        super().__init__(connection)
        self.is_scratch = path is None
        self._run_id = (present_run(path) or "") if path else ""
        self._last_id = self.last_match_id()
        self._unsaved_entrants: dict[tuple[int, int], Entrant] = {}  # By division and number.
        # This must follow a read, since the first read makes the log that is watched too.
        self._watch = FileWatch(path, connection) if path else None

    def _write(self, statement: str, *rows: Sequence[Any]) -> None:
        if not self.connection.in_transaction:
            self._query("BEGIN IMMEDIATE")
        self.connection.executemany(statement, rows)

    def commit(self) -> None:
        """Commit the matches and the ratings that follow from them, together or not at all.

        Raises DatabaseGone if the file has been moved, replaced or deleted.
        """
        if self._unsaved_entrants:
            self._write(
                "REPLACE INTO entrants VALUES (?, ?, ?)",
                *((*key, _json(entrant)) for key, entrant in self._unsaved_entrants.items()),
            )
            self._unsaved_entrants.clear()
        self.connection.commit()
        if self._watch:
            self._watch.check()

    def roll_back(self) -> None:
        """Drop what has not been committed. The divisions and entrants in memory stay changed."""
        self._unsaved_entrants.clear()
        self.connection.rollback()

    def save_setting(self, key: str, value: str) -> None:
        """Save a value in the `meta` table, in place of any that the key had."""
        self._write("REPLACE INTO meta VALUES (?, ?)", (key, value))

    def save_division(self, division: StoredDivision) -> None:
        """Save a division, which becomes the current one of its name."""
        self._write("UPDATE divisions SET current = FALSE WHERE name = ?", [division.name])
        self._write(
            "REPLACE INTO divisions VALUES (?, ?, ?, ?, ?, ?, TRUE, ?, ?, ?, ?)",
            (
                division.id,
                division.name,
                _json(division.conditions),
                division.format,
                _json(division.trueskill),
                _json(division.contest),
                _json(division.stage),
                _json(division.progress),
                _json(division.experiment),
                _json(division.limits),
            ),
        )

    def save_contest(self, contest: StoredContest) -> None:
        """Save what the config says of the contest."""
        self.contest = contest
        self.save_setting("contest", _json(contest))

    def save_activity(self, divisions: Sequence[int], playing: int | None) -> None:
        """Save the ids of the divisions that this run is to play, and of the one in play."""
        self.save_setting("activity", _json(Activity(self._run_id, tuple(divisions), playing)))

    def save_stop(self, division: StoredDivision, cause: str) -> None:
        """Save why a run stopped in a division. The rest of its row stays as it is stored."""
        query = "UPDATE divisions SET progress = json_set(progress, '$.stopped', ?) WHERE id = ?"
        self._write(query, (cause, division.id))

    def save_progress(self, division: StoredDivision, progress: Progress) -> None:
        """Give a division this progress, and save the division if that changes it."""
        if progress != division.progress:
            division.progress = progress
            self.save_division(division)

    def save_experiment(self, division: StoredDivision, experiment: StoredExperiment) -> None:
        """Give a division this experiment, and save the division if that changes it."""
        if experiment != division.experiment:
            division.experiment = experiment
            self.save_division(division)

    def save_entrant(self, division: StoredDivision, entrant: Entrant) -> None:
        """Have the next `commit` write an entrant, as it is by then."""
        self._unsaved_entrants[division.id, entrant.number] = entrant

    def save_version(self, name: str, bot: Snapshot) -> None:
        """Save a version under its label.

        If the label is stored with other files or settings, as when a user's own `version` hides an
        edit, the stored version is kept.
        """
        now = datetime.now(UTC).isoformat(timespec="seconds")
        row = (bot.label, _json(bot.fingerprint), replace(bot, local=Local()).to_json(), now)
        # An earlier version is saved under its bot's own name too, to be found after `--fresh`.
        for owner in dict.fromkeys(filter(None, [name, bot.local.stored_as])):
            stored = self.version(owner, bot.label)
            is_edited = stored and stored.stored_at and bot.changes_since(stored.fingerprint)
            if not is_edited:
                self._write(
                    "INSERT INTO versions VALUES (?, ?, ?, ?, ?) ON CONFLICT (bot, label) DO "
                    "UPDATE SET fingerprint = ?3, snapshot = ?4, "
                    "stored_at = coalesce(stored_at, ?5)",
                    (owner, *row),
                )

    def save_block(self, division: StoredDivision, block: Block) -> None:
        """Save a block that is not stored yet."""
        self._write(
            "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?)",
            (
                division.id,
                block.number,
                block.contest_key,
                _json(block.groups),
                _json(block.seatings),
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
        """Save a deal's matches, one for each rotation, and return the id of the first."""
        first_id = self._last_id + 1
        self._last_id += len(rotations)
        rows, plays = [], []
        for rotation, (seating, spec, match) in enumerate(rotations):
            result = match.result
            row = (
                first_id + rotation,
                division.id,
                block,
                position,
                rotation,
                spec.seed,
                _json(seating),
                _json(result.scores),
                _json(result.ranks),
                _json(result.faults) if result.faults else None,
                result.worker,
                match.signature,
                None if spec.setup == NO_SETUP else _json(spec.setup),
                match.played_at,
            )
            rows.append(row)
            plays.append((first_id + rotation, match.play))
        self._write("INSERT INTO matches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *rows)
        if not self.is_scratch:
            self._write("INSERT INTO plays VALUES (?, ?)", *plays)
        return first_id

    def save_ratings(self, division: StoredDivision, entrants: Sequence[Entrant]) -> None:
        """Save the entrants of a match that has just been rated."""
        for entrant in entrants:
            self.save_entrant(division, entrant)
            if is_history_point(entrant):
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
        """Read the finished matches that wait for earlier ones, by their saved keys."""
        rows = self._query("SELECT key, match FROM waiting")
        return {key: msgpack.decode(match, type=PackedMatch) for key, match in rows}

    def save_waiting(self, matches: Mapping[str, PackedMatch]) -> None:
        """Replace the waiting matches with these. Only new ones are written."""
        saved = {key for (key,) in self._query("SELECT key FROM waiting")}
        self._write(
            "DELETE FROM waiting WHERE key = ?", *((key,) for key in saved - matches.keys())
        )
        rows = ((key, msgpack.encode(matches[key])) for key in matches if key not in saved)
        self._write("INSERT INTO waiting VALUES (?, ?)", *rows)
