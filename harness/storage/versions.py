"""The versions of bots that are kept with the results: finding, restoring and pruning them.

The database lists each version's files, and a folder beside it holds their contents.
"""

import os
from collections import Counter
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from harness.errors import UsageError, suggest
from harness.paths import bots_folder
from harness.roster.commands import as_typed
from harness.roster.files import absolute
from harness.roster.snapshot import LABEL, FileStore, Roster, command_digest, copy_content
from harness.roster.spec import BotSpec, rooted
from harness.seeds import derive
from harness.storage.database import sole_writer
from harness.storage.rows import StoredVersion
from harness.storage.store import Store, read_store

State = Literal["stored", "pruned", "damaged", "never stored"]
_WHY_NOT = {
    "pruned": "its files were pruned, or deleted from {folder}",
    "damaged": "its files in {folder} are damaged",
    "never stored": "it played before the harness kept bots' files",
}


class VersionInfo(Struct):
    """A stored version, with the fields of `harness versions --format json`."""

    bot: str
    version: str
    current: bool
    matches: int
    state: State
    files: int
    bytes: int
    stored_at: str | None


def keep_labels(store: Store, roster: Roster) -> None:
    """Give each bot the label of a stored version that differs only in files that do not count."""
    current = _current(store)
    for name, bot in roster.bots.items():
        if bot.version or (bot.is_past and not bot.checkout):
            continue
        known = sorted(store.versions(name), key=lambda each: (name, each.label) not in current)
        same = (
            each.label
            for each in known
            if LABEL not in each.digests
            and not roster.changes(name, each.digests, bool(each.stored_at))
        )
        # A label that was kept in this way no longer stands for the files that it was made from.
        label, taken = bot.snapshot.label, {each.label for each in known}
        while label in taken:
            label = derive(label)[:12]
        roster.bots[name] = replace(bot, snapshot=replace(bot.snapshot, label=next(same, label)))


def list_versions(database: Path) -> list[VersionInfo]:
    """Describe every stored version, by bot and then the latest first."""
    files, found = FileStore(bots_folder(database)), []
    with read_store(database) as store:
        current, matches = _current(store), Counter[tuple[str, str]]()
        for entrant in (each for division in store.divisions for each in division.entrants):
            matches[entrant.bot, entrant.version] += entrant.matches
        for version in sorted(store.versions(), key=lambda each: each.bot):
            bot, key = store.frozen(version) if version.stored_at else None, version[:2]
            sizes = [file.size for file in bot.snapshot.files.values()] if bot else []
            found.append(
                VersionInfo(
                    *key,
                    key in current,
                    matches[key],
                    _state(bot, files),
                    len(sizes),
                    sum(sizes),
                    version.stored_at,
                )
            )
    return found


def stored_bot(database: Path, name: str, beginning: str) -> BotSpec | None:
    """Find a bot's version by the beginning of its label, ready to play. None if there is none."""
    with read_store(database) as store:
        # After `--fresh`, a version may be stored only under the name that a config gave it.
        versions = [*store.versions(name), *store.versions()]
        exact = [each for each in versions if each.label == beginning and each.bot == name]
        own = [each for each in versions if each.label.startswith(beginning) and each.bot == name]
        if not (
            fitting := exact or own or _stored_under_other_names(store, versions, name, beginning)
        ):
            return None
        if len(labels := sorted({each.label for each in fitting})) > 1:
            raise UsageError(f"{name}@{beginning} could be {' or '.join(labels)}; give more of it")
        bot = store.frozen(fitting[0]) if fitting[0].stored_at else None
    files, refusal = FileStore(bots_folder(database)), f"{name}@{labels[0]} cannot play again"
    if (state := _state(bot, files)) != "stored" or bot is None:
        raise UsageError(f"{refusal}: {_WHY_NOT[state].format(folder=files.folder)}")
    if bot.kind == "builtin" and command_digest(bot) not in bot.snapshot.digests.values():
        raise UsageError(f"{refusal}: this harness's builtin:{bot.command[0]} plays differently")
    return files.reading_from_here(bot)


def _stored_under_other_names(
    store: Store, versions: list[StoredVersion], name: str, beginning: str
) -> list[StoredVersion]:
    fitting = (each for each in versions if each.label.startswith(beginning) and each.stored_at)
    return [each for each in fitting if store.frozen(each).former_name == name]


def no_such_version(database: Path, name: str, beginning: str) -> UsageError:
    with read_store(database) as store:
        labels = [each.label for each in store.versions(name)]
    return UsageError(f"no version {beginning} of {name} is stored; {suggest(beginning, labels)}")


def restore(database: Path, name_and_version: str, output: Path) -> tuple[Path, str]:
    """Write a stored version's files into a new folder. Returns where it runs, and its command."""
    name, _, beginning = name_and_version.rpartition("@")
    if not (name and beginning):
        raise UsageError(f"write {name_and_version} as NAME@VERSION; `harness versions` lists them")
    if (bot := stored_bot(database, name, beginning)) is None:
        raise no_such_version(database, name, beginning)
    if output.is_dir() and any(output.iterdir()):
        raise UsageError(f"{output} is not empty; give a new folder")
    paths = {absolute(bot, name): file for name, file in bot.snapshot.files.items()}
    top = os.path.commonpath([bot.folder, *(path.parent for path in paths)])
    (folder := output / os.path.relpath(bot.folder, top)).mkdir(parents=True, exist_ok=True)
    for path, file in paths.items():
        (target := output / path.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
        copy_content(bot.snapshot.sources[file.digest], target, file.digest)
        target.chmod(0o755 if file.executable else 0o644)
    return folder, as_typed(rooted(bot.command, ""))


def prune(database: Path) -> int:
    """Delete the files that no current version needs, and return how many bytes that frees."""
    files = FileStore(bots_folder(database))
    with sole_writer(database), read_store(database) as store:
        current = _current(store)
        kept = (
            store.frozen(each)
            for each in store.versions()
            if each[:2] in current and each.stored_at
        )
        needed = {files.path(file.digest) for bot in kept for file in bot.snapshot.files.values()}
        unneeded = {path: path.stat().st_size for path in {*files.folder.glob("??/*")} - needed}
        for path in unneeded:
            path.unlink()
    return sum(unneeded.values())


def _current(store: Store) -> set[tuple[str, str]]:
    entrants = (e for division in store.divisions if division.current for e in division.entrants)
    return {(entrant.bot, entrant.version) for entrant in entrants if entrant.current}


def _state(bot: BotSpec | None, files: FileStore) -> State:
    if bot is None:
        return "never stored"
    lacking = [file.digest for file in bot.snapshot.files.values() if not files.has(file.digest)]
    if any(files.path(digest).exists() for digest in lacking):
        return "damaged"
    return "pruned" if lacking else "stored"
