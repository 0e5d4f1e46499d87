"""The database's tables. docs/results.md describes them."""

from collections.abc import Callable
from sqlite3 import Connection

from harness.storage import migrations

# Script n takes a database from version n to n + 1. A released script is never changed, and each
# version keeps a fixture in tests/data/databases/.
MIGRATIONS = [
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE divisions (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        conditions TEXT NOT NULL,
        format TEXT NOT NULL,
        trueskill TEXT NOT NULL,
        contest TEXT NOT NULL,
        current INTEGER NOT NULL
    );
    CREATE TABLE entrants (
        division INTEGER NOT NULL REFERENCES divisions,
        number INTEGER NOT NULL,
        digests TEXT NOT NULL,
        tally TEXT NOT NULL,
        PRIMARY KEY (division, number)
    );
    CREATE TABLE blocks (
        division INTEGER NOT NULL REFERENCES divisions,
        number INTEGER NOT NULL,
        contest_key TEXT NOT NULL,
        groups TEXT NOT NULL,
        tables TEXT NOT NULL,
        PRIMARY KEY (division, number)
    );
    CREATE TABLE matches (
        id INTEGER PRIMARY KEY,
        division INTEGER NOT NULL REFERENCES divisions,
        block INTEGER NOT NULL,
        position INTEGER NOT NULL,
        rotation INTEGER NOT NULL,
        seed TEXT NOT NULL,
        entrants TEXT NOT NULL,
        scores TEXT NOT NULL,
        ranks TEXT NOT NULL,
        faults TEXT,
        worker TEXT NOT NULL,
        signature INTEGER NOT NULL
    );
    CREATE INDEX matches_by_block ON matches (division, block);
    CREATE TABLE plays (match INTEGER PRIMARY KEY REFERENCES matches, play BLOB NOT NULL);
    CREATE TABLE rating_history (
        division INTEGER NOT NULL REFERENCES divisions,
        entrant INTEGER NOT NULL,
        matches INTEGER NOT NULL,
        mu REAL NOT NULL,
        sigma REAL NOT NULL,
        PRIMARY KEY (division, entrant, matches)
    ) WITHOUT ROWID;
    CREATE TABLE waiting (key TEXT PRIMARY KEY, match BLOB NOT NULL);
    """,
    """
    ALTER TABLE blocks ADD length INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE matches ADD setup TEXT;
    UPDATE blocks SET length = json_array_length(tables);
    CREATE TABLE versions (
        bot TEXT NOT NULL,
        label TEXT NOT NULL,
        digests TEXT NOT NULL,
        frozen TEXT,
        stored_at TEXT,
        PRIMARY KEY (bot, label)
    );
    INSERT OR IGNORE INTO versions (bot, label, digests)
    SELECT json_extract(tally, '$.bot'), json_extract(tally, '$.version'), digests FROM entrants;
    """,
    "ALTER TABLE matches ADD played_at INTEGER",
    """
    ALTER TABLE entrants DROP digests;
    ALTER TABLE versions RENAME digests TO fingerprint;
    ALTER TABLE versions RENAME frozen TO snapshot;
    ALTER TABLE divisions ADD stage TEXT;
    ALTER TABLE divisions ADD progress TEXT;
    ALTER TABLE divisions ADD experiment TEXT;
    ALTER TABLE divisions ADD limits TEXT;
    CREATE INDEX matches_by_division ON matches (division);
    UPDATE divisions SET
        stage = (SELECT value FROM meta WHERE key = 'stage ' || id),
        progress = (SELECT value FROM meta WHERE key = 'progress ' || id),
        experiment = (SELECT value FROM meta WHERE key = 'experiment ' || id);
    DELETE FROM meta WHERE key GLOB '* [0-9]*';
    """,
]
VERSION = len(MIGRATIONS)
# By schema version: the Python steps to run after the script that leads to that version.
FURTHER_STEPS: dict[int, list[Callable[[Connection], None]]] = {
    4: [migrations.versions_as_snapshots, migrations.rate_among_current_versions],
}

# Each query finds a row only if the database has the damage that its key describes.
# They must work on every version of the schema.
CHECKS = {
    "a match is missing": "SELECT 1 WHERE (SELECT count(*) != max(id) FROM matches)",
    "a match's moves are missing": "SELECT id FROM matches EXCEPT SELECT match FROM plays",
    "the last match is missing": "SELECT match FROM plays EXCEPT SELECT id FROM matches",
    "a block is missing": "SELECT division, block FROM matches "
    "EXCEPT SELECT division, number FROM blocks",
    "a division is missing": "SELECT division FROM entrants EXCEPT SELECT id FROM divisions",
}
