"""The steps of a migration that SQL alone cannot take. A released one is never changed."""

import json
import os
import sqlite3
from typing import Any

import msgspec

from harness.match.records import Fault, TrueSkillSettings
from harness.seeds import derive
from harness.storage.ratings import Tally, is_on_the_curve
from harness.storage.rows import Entrant, Stage

_SETTINGS = {
    "its command": "command",
    "its parameters": "params",
    "its time": "time",
    "its version label": "pinned",
}


def versions_as_snapshots(connection: sqlite3.Connection) -> None:
    """Schema 4: part a version's settings from its files, and its manifest from its snapshot."""
    rows = connection.execute("SELECT rowid, label, fingerprint, snapshot, stored_at FROM versions")
    for rowid, label, digests, frozen, stored_at in rows.fetchall():
        files, bot = json.loads(digests), json.loads(frozen or "{}")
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
    """What `files` listed outside the bot's folder went by its name, and now goes by its path."""
    if not bot.get("files"):
        return digests
    files = bot["snapshot"]["files"]
    names = {path: os.path.basename(path) if path[:3] == "../" else path for path in files}
    counted = {path: derive("", files[path][0]) for path in files if names[path] in digests}
    return {name: digests[name] for name in digests.keys() - names.values()} | counted


def _snapshot(bot: dict[str, Any], label: str, fingerprint: dict[str, Any]) -> dict[str, Any]:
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
        # It found these folders in place, and may write to them.
        "folders": ["log", "logs", "tmp", "cache"],
        "whole": ["."] if bot["owns_folder"] else [],
        "is_confined": bot["self_described"],
        "is_tool": is_lone and bot["kind"] == "gtp",
    }


def rate_among_current_versions(connection: sqlite3.Connection) -> None:
    """Schema 4: take the matches against versions that have left out of the stored ratings."""
    query, decode = connection.execute, msgspec.json.decode
    for division, settings, stage in query("SELECT id, trueskill, stage FROM divisions").fetchall():
        rows = query("SELECT tally FROM entrants WHERE division = ?", [division])
        entrants = [decode(tally, type=Entrant) for (tally,) in rows]
        if not any(each.matches and not each.current for each in entrants):
            continue
        field = {each.number: each for each in entrants if each.current}
        tally = Tally(decode(settings, type=TrueSkillSettings | None))
        voids = decode(stage or "{}", type=Stage).voids
        for entrant in field.values():
            tally.reset(entrant)
        query("DELETE FROM rating_history WHERE division = ?", [division])
        columns = "id, block, entrants, scores, ranks, faults"
        matches = query(f"SELECT {columns} FROM matches WHERE division = ? ORDER BY id", [division])
        for number, block, *lists, faults in matches:
            seats, scores, ranks = (decode(each, type=tuple[int, ...]) for each in lists)
            if voids(number, block, seats) or not field.keys() >= set(seats):
                continue
            forfeits = decode(faults or "[]", type=list[Fault])
            rated = tally.add([field[seat] for seat in seats], scores, ranks, forfeits)
            for each in filter(is_on_the_curve, rated):
                point = (division, each.number, each.matches, each.mu, each.sigma)
                query("INSERT INTO rating_history VALUES (?, ?, ?, ?, ?)", point)
        for each in field.values():
            row = (msgspec.json.encode(each).decode(), division, each.number)
            query("UPDATE entrants SET tally = ? WHERE division = ? AND number = ?", row)
