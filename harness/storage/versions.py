"""The versions of bots that are kept with the results: finding, listing and pruning them.

The database lists each version's files, and a folder beside it holds their contents.
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from harness.errors import UsageError, suggest
from harness.paths import bots_folder
from harness.seeds import derive
from harness.storage.contents import FileStore
from harness.storage.database import sole_writer
from harness.storage.rows import StoredVersion
from harness.storage.store import Store, read_store
from harness.versions.files import Claims
from harness.versions.snapshot import Local, Roster, Snapshot, command_digest
from harness.versions.sources import with_surroundings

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


class NoSuchVersion(UsageError):
    """No stored version's label begins as was asked for."""


class Stored(NamedTuple):
    """The source of a stored version, by the beginning of its label."""

    database: Path
    bot: str
    beginning: str
    home: Path | None = None  # The bot's folder, which may have moved since.

    def snapshot(self, claims: Claims) -> Snapshot:
        with read_store(self.database) as store:
            bot = stored_snapshot(self.database, store, self._find(store))
        return with_surroundings(bot, self.home or Path(bot.folder), claims)

    def _find(self, store: Store) -> StoredVersion:
        versions = {each.label: each for each in store.versions(self.bot)}
        fitting = sorted(label for label in versions if label.startswith(self.beginning))
        if not fitting:
            advice = suggest(self.beginning, versions)
            raise NoSuchVersion(f"no version {self.beginning} of {self.bot} is stored; {advice}")
        if len(fitting) > 1 and self.beginning not in versions:
            choices = " or ".join(fitting)
            raise UsageError(f"{self.bot}@{self.beginning} could be {choices}; give more of it")
        return versions[fitting[0]]


def stored_snapshot(database: Path, store: Store, version: StoredVersion) -> Snapshot:
    """Read a version whose files are all there, or raise UsageError."""
    bot = store.snapshot(version) if version.stored_at else None
    files = FileStore(bots_folder(database))
    refusal, state = f"{version.bot}@{version.label} cannot play again", _state(bot, files)
    if bot is None or state != "stored":
        raise UsageError(f"{refusal}: {_WHY_NOT[state].format(folder=files.folder)}")
    manifest = bot.manifest
    if manifest.kind == "builtin" and command_digest(manifest) != bot.fingerprint.command:
        raise UsageError(
            f"{refusal}: this harness's builtin:{manifest.command[0]} plays differently"
        )
    return files.reading_from_here(replace(bot, local=Local(stored_as=version.bot)))


def with_stored_labels(roster: Roster, store: Store) -> Roster:
    """Give each bot the label of its stored version that has the same files and settings."""
    current, bots = _current(store), dict(roster.bots)
    for name, bot in roster.bots.items():
        if bot.manifest.version or bot.local.stored_as:
            continue
        known = sorted(store.versions(name), key=lambda each: (name, each.label) not in current)
        same = (each.label for each in known if not bot.changes_since(each.fingerprint))
        # A label that was kept in this way no longer stands for the files that it was made from.
        label, taken = bot.label, {each.label for each in known}
        while label in taken:
            label = derive(label)[:12]
        bots[name] = replace(bot, label=next(same, label))
    return roster._replace(bots=bots)


def labels_by_merit(store: Store, bot: str) -> list[str]:
    """List a bot's stored versions, the latest to play first, but those that only faulted last."""
    playing = [each.playing for each in store.contest.submissions if each.bot == bot]
    labels = [*filter(None, playing), *(each.label for each in store.versions(bot))]
    careers = store.careers
    return sorted(
        dict.fromkeys(labels), key=lambda each: not careers.get((bot, each), (0, True))[1]
    )


def list_versions(database: Path) -> list[VersionInfo]:
    """Describe every stored version, by bot and then the latest first."""
    files, found = FileStore(bots_folder(database)), []
    with read_store(database) as store:
        current = _current(store)
        for version in sorted(store.versions(), key=lambda each: each.bot):
            bot, key = store.snapshot(version) if version.stored_at else None, version[:2]
            sizes = [file.size for file in bot.files.values()] if bot else []
            found.append(
                VersionInfo(
                    *key,
                    key in current,
                    store.careers.get(key, (0, False))[0],
                    _state(bot, files),
                    len(sizes),
                    sum(sizes),
                    version.stored_at,
                )
            )
    return found


def prune(database: Path, named: Collection[tuple[str, str]] = ()) -> int:
    """Delete the files that no run can need again, and return how many bytes that frees.

    `named` has the bots and the beginnings of the labels that the config names.
    """
    files = FileStore(bots_folder(database))
    with sole_writer(database), read_store(database) as store:
        wanted = _current(store) | set(_fallbacks(store))
        kept = (
            store.snapshot(each)
            for each in store.versions()
            if each.stored_at
            if each[:2] in wanted
            or any(each.bot == bot and each.label.startswith(start) for bot, start in named)
        )
        needed = {files.path(file.digest) for bot in kept for file in bot.files.values()}
        unneeded = {path: path.stat().st_size for path in {*files.folder.glob("??/*")} - needed}
        for path in unneeded:
            path.unlink()
    return sum(unneeded.values())


def _fallbacks(store: Store) -> Iterator[tuple[str, str]]:
    """Yield what each entrant would play if its next hand-in failed, or if it were let back in."""
    contest = store.contest
    yield from ((each.bot, each.playing) for each in contest.submissions if each.playing)
    for bot in {*(each.bot for each in contest.submissions), *contest.disqualified}:
        yield from ((bot, label) for label in labels_by_merit(store, bot)[:1])


def _current(store: Store) -> set[tuple[str, str]]:
    entrants = (e for division in store.divisions if division.current for e in division.entrants)
    return {(entrant.bot, entrant.version) for entrant in entrants if entrant.current}


def _state(bot: Snapshot | None, files: FileStore) -> State:
    if bot is None:
        return "never stored"
    lacking = [file.digest for file in bot.files.values() if not files.has(file.digest)]
    if any(files.path(digest).exists() for digest in lacking):
        return "damaged"
    return "pruned" if lacking else "stored"
