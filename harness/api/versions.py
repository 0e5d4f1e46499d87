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
    """Write a stored version into a new folder that plays as it is, and return that version."""
    name, _, beginning = name_and_version.rpartition("@")
    if not (name and beginning):
        raise UsageError(f"write {name_and_version} as NAME@VERSION; `harness versions` lists them")
    bot = versions.Stored(database, name, beginning).snapshot(Claims())
    if output.is_dir() and any(output.iterdir()):
        raise UsageError(f"{output} is not empty; give a new folder")
    output = output.resolve()
    folders = [bot.path(name) for name in (".", *bot.folders, *map(os.path.dirname, bot.files))]
    top = os.path.commonpath(folders)
    for folder in folders:
        (output / os.path.relpath(folder, top)).mkdir(parents=True, exist_ok=True)
    for path, file in bot.files.items():
        target = output / os.path.relpath(bot.path(path), top)
        if file.link:
            target.symlink_to(file.link)
        else:
            copy_content(bot.local.contents[file.digest], target, file.digest)
            target.chmod(0o755 if file.executable else 0o644)
    _describe(bot, name, top, output / MANIFEST_NAME)
    return bot


def _describe(bot: Snapshot, name: str, top: str, path: Path) -> None:
    """Write the bot.yaml of a restored version, unless it has one that says all there is."""
    manifest = with_own_paths(bot, lambda own: f"./{os.path.relpath(own, bot.folder)}")
    with suppress(UsageError):
        if top == bot.folder and read_manifest(path, Tree())[0].manifest == replace(
            manifest, time={}
        ):
            return
    outside = [each for each in (*bot.whole, *bot.files) if each.startswith("../")]
    outermost = [e for e in outside if not any(e.startswith(f"{each}/") for each in bot.whole)]
    files = manifest.files or ((".", *outermost) if outermost else ())
    # So that its label stays the same.
    ignore = (
        manifest.ignore if path.exists() or top != bot.folder else (*manifest.ignore, "/bot.yaml")
    )
    place = {} if top == bot.folder else {"dir": os.path.relpath(bot.folder, top)}
    text = as_yaml(replace(manifest, files=files, ignore=ignore), name=name, **place)
    path.unlink(missing_ok=True)
    path.touch(0o600 if manifest.env else 0o666)
    path.write_text(text, encoding="utf-8")


def prune(results: Results) -> int:
    """Delete the files that these results and their config cannot need, and count their bytes."""
    config = results.config
    return versions.prune(results.database, config.stored_versions if config else ())
