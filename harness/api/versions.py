"""Restores and prunes stored versions."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from harness.api.results import Results
from harness.config.manifests import as_yaml, read_manifest
from harness.errors import UsageError
from harness.storage import versions
from harness.versions.digests import copy_content
from harness.versions.files import Claims, Tree
from harness.versions.launching import with_own_paths
from harness.versions.manifest import MANIFEST_NAME
from harness.versions.snapshot import Snapshot


def restore(database: Path, name_and_version: str, output: Path) -> Snapshot:
    """Write a stored version into a new folder, ready to play, and return that version.

    `name_and_version` is `NAME@VERSION`, where the beginning of a label will do. Raises UsageError
    if no one stored version fits, or if `output` is not empty.
    """
    name, _, label_prefix = name_and_version.rpartition("@")
    if not (name and label_prefix):
        raise UsageError(f"write {name_and_version} as NAME@VERSION; `harness versions` lists them")
    bot = versions.Stored(database, name, label_prefix).snapshot(Claims())
    if output.is_dir() and any(output.iterdir()):
        raise UsageError(f"{output} is not empty; give a new folder")
    output = output.resolve()
    folders = [bot.path(folder) for folder in (".", *bot.folders, *map(os.path.dirname, bot.files))]
    top = os.path.commonpath(folders)  # Above the bot's own folder, if it has files outside that.
    for folder in folders:
        (output / os.path.relpath(folder, top)).mkdir(parents=True, exist_ok=True)
    for path, file in bot.files.items():
        target = output / os.path.relpath(bot.path(path), top)
        if file.link:
            target.symlink_to(file.link)
        else:
            copy_content(bot.local.contents[file.digest], target, file.digest)
            target.chmod(0o755 if file.executable else 0o644)
    _write_manifest(bot, name, top, output / MANIFEST_NAME)
    return bot


def _write_manifest(bot: Snapshot, name: str, top: str, path: Path) -> None:
    """Write the bot.yaml of a restored version, unless the restored one already describes it."""
    manifest = with_own_paths(bot, lambda file: f"./{os.path.relpath(file, bot.folder)}")
    is_at_top = top == bot.folder
    if is_at_top:
        with suppress(UsageError):
            restored, _ = read_manifest(path, Tree())
            if restored.manifest == replace(manifest, time={}):
                return

    # Files outside the bot's folder belong to a version only if `files` lists them.
    outside = [entry for entry in (*bot.whole, *bot.files) if entry.startswith("../")]
    whole_folders = tuple(f"{folder}/" for folder in bot.whole)
    outermost = [entry for entry in outside if not entry.startswith(whole_folders)]
    if outermost and not manifest.files:
        manifest = replace(manifest, files=(".", *outermost))
    # A bot.yaml that the version never had must not count as one of its files, or change its label.
    if is_at_top and not path.exists():
        manifest = replace(manifest, ignore=(*manifest.ignore, "/bot.yaml"))
    dir_key = {} if is_at_top else {"dir": os.path.relpath(bot.folder, top)}
    text = as_yaml(manifest, name=name, **dir_key)
    path.unlink(missing_ok=True)
    path.touch(0o600 if manifest.env else 0o666)  # The variables may hold secrets.
    path.write_text(text, encoding="utf-8")


def prune(results: Results) -> int:
    """Delete the stored files that no result or config needs, and return the bytes freed."""
    config = results.config
    return versions.prune(results.database, config.stored_versions if config else ())
