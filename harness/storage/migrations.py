"""The steps of a migration that SQL alone cannot take. A released one is never changed."""

import json
import os
import sqlite3
from typing import Any

from harness.seeds import derive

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
