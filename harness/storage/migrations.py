"""The migration steps that SQL alone cannot do. A released step must keep its behavior."""

import json
import os
import sqlite3
from typing import Any

import msgspec

from harness.match.records import Fault, TrueSkillSettings
from harness.seeds import derive
from harness.storage.ratings import Tally, is_history_point
from harness.storage.rows import Entrant
from harness.storage.stage import Stage

# Before schema 4, a fingerprint listed the settings among the files, under these keys.
_SETTINGS = {
    "its command": "command",
    "its parameters": "params",
    "its time": "time",
    "its version label": "pinned",
}


def versions_as_snapshots(connection: sqlite3.Connection) -> None:
    """Schema 4: rewrite each stored version as a `Fingerprint` and a `Snapshot`."""
    rows = connection.execute("SELECT rowid, label, fingerprint, snapshot, stored_at FROM versions")
    for rowid, label, digests, frozen, stored_at in rows.fetchall():
        files = json.loads(digests)
        bot = json.loads(frozen or "{}")
        fingerprint = {field: files.pop(key) for key, field in _SETTINGS.items() if key in files}
        fingerprint |= {"files": _by_path(files, bot), "saw_ignored": True}
        snapshot = json.dumps(_snapshot(bot, label, fingerprint)) if bot else None
        values = (json.dumps(fingerprint), snapshot)
        connection.execute(
            "UPDATE versions SET (fingerprint, snapshot) = (?, ?) WHERE rowid = ?", (*values, rowid)
        )
        if bot.get("former_name"):
            connection.execute(
                "INSERT OR IGNORE INTO versions VALUES (?, ?, ?, ?, ?)",
                (bot["former_name"], label, *values, stored_at),
            )


def _by_path(digests: dict[str, str], bot: dict[str, Any]) -> dict[str, str]:
    """Key the digests of files outside the bot's folder by path. They were keyed by name."""
    if not bot.get("files"):
        return digests
    files = bot["snapshot"]["files"]
    names = {path: os.path.basename(path) if path[:3] == "../" else path for path in files}
    counted = {path: derive("", files[path][0]) for path in files if names[path] in digests}
    return {name: digests[name] for name in digests.keys() - names.values()} | counted


def _snapshot(bot: dict[str, Any], label: str, fingerprint: dict[str, Any]) -> dict[str, Any]:
    """Convert a frozen bot of schema 3 to the JSON of a `Snapshot`."""
    kept = ("kind", "env", "files", "ignore", "version", "params", "time")
    manifest = {key: bot[key] for key in kept if key in bot}
    for key in ("command", "build"):
        manifest[key] = [word.replace("\0", "") for word in bot[key]]
    manifest["games"] = {game: {} for game in bot["games"]}
    is_lone = not (bot["owns_folder"] or bot["files"] or bot["build"])
    return {
        "manifest": manifest,
        "folder": bot["folder"],
        "fingerprint": fingerprint,
        "label": label,
        "files": bot["snapshot"]["files"],
        # An old version was given these folders, and may write to them.
        "folders": ["log", "logs", "tmp", "cache"],
        "whole": ["."] if bot["owns_folder"] else [],
        "is_confined": bot["self_described"],
        "is_tool": is_lone and bot["kind"] == "gtp",
    }


def rate_among_current_versions(connection: sqlite3.Connection) -> None:
    """Schema 4: rate each division again, from only the matches among its current versions."""
    query = connection.execute
    decode = msgspec.json.decode
    for division, settings, stage in query("SELECT id, trueskill, stage FROM divisions").fetchall():
        rows = query("SELECT tally FROM entrants WHERE division = ?", [division])
        entrants = [decode(tally, type=Entrant) for (tally,) in rows]
        if not any(entrant.matches and not entrant.current for entrant in entrants):
            continue
        field = {entrant.number: entrant for entrant in entrants if entrant.current}
        tally = Tally(decode(settings, type=TrueSkillSettings | None))
        voids = decode(stage or "{}", type=Stage).voids
        for entrant in field.values():
            tally.reset(entrant)
        query("DELETE FROM rating_history WHERE division = ?", [division])
        columns = "id, block, entrants, scores, ranks, faults"
        matches = query(f"SELECT {columns} FROM matches WHERE division = ? ORDER BY id", [division])
        for match_id, block, *lists, faults in matches:
            seats, scores, ranks = (decode(text, type=tuple[int, ...]) for text in lists)
            if voids(match_id, block, seats) or not field.keys() >= set(seats):
                continue
            forfeits = decode(faults or "[]", type=list[Fault])
            rated = tally.add([field[seat] for seat in seats], scores, ranks, forfeits)
            for entrant in filter(is_history_point, rated):
                point = (division, entrant.number, entrant.matches, entrant.mu, entrant.sigma)
                query("INSERT INTO rating_history VALUES (?, ?, ?, ?, ?)", point)
        for entrant in field.values():
            row = (msgspec.json.encode(entrant).decode(), division, entrant.number)
            query("UPDATE entrants SET tally = ? WHERE division = ? AND number = ?", row)
