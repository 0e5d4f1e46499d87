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
from harness.versions.sources import with_local_files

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
    """No stored version has a label that begins with the given text."""


class Stored(NamedTuple):
    """The source of a stored version, by the beginning of its label."""

    database: Path
    bot: str
    beginning: str
    home: Path | None = None  # The bot's folder, which may have moved since.

    def snapshot(self, claims: Claims) -> Snapshot:
        """Read the version from the database.

        Raises NoSuchVersion if no label fits. Raises UsageError if several do, or if the version
        cannot play again.
        """
        with read_store(self.database) as store:
            bot = stored_snapshot(self.database, store, self._find(store))
        return with_local_files(bot, self.home or Path(bot.folder), claims)

    def _find(self, store: Store) -> StoredVersion:
        versions = {version.label: version for version in store.versions(self.bot)}
        fitting = sorted(label for label in versions if label.startswith(self.beginning))
        if not fitting:
            advice = suggest(self.beginning, versions)
            raise NoSuchVersion(f"no version {self.beginning} of {self.bot} is stored; {advice}")
        if len(fitting) > 1 and self.beginning not in versions:
            choices = " or ".join(fitting)
            raise UsageError(f"{self.bot}@{self.beginning} could be {choices}; give more of it")
        return versions[fitting[0]]  # An exact match sorts first.


def stored_snapshot(database: Path, store: Store, version: StoredVersion) -> Snapshot:
    """Read a stored version, ready to play again.

    Raises UsageError if its files are missing or damaged, or if it is a house bot that has changed
    since.
    """
    bot = store.snapshot(version) if version.stored_at else None
    files = FileStore(bots_folder(database))
    refusal = f"{version.bot}@{version.label} cannot play again"
    state = _state(bot, files)
    if bot is None or state != "stored":
        raise UsageError(f"{refusal}: {_WHY_NOT[state].format(folder=files.folder)}")
    manifest = bot.manifest
    if manifest.kind == "builtin" and command_digest(manifest) != bot.fingerprint.command:
        raise UsageError(
            f"{refusal}: this harness's builtin:{manifest.command[0]} plays differently"
        )
    return files.reading_from_here(replace(bot, local=Local(stored_as=version.bot)))


def with_stored_labels(roster: Roster, store: Store) -> Roster:
    """Give each bot the label of its stored version that has the same files and settings.

    A bot that has no such version gets a label that none of its stored versions has. A label that
    the user chose, or that was read from the store, is left as it is.
    """
    current = _current_versions(store)
    bots = dict(roster.bots)
    for name, bot in roster.bots.items():
        if bot.manifest.version or bot.local.stored_as:
            continue
        known = sorted(store.versions(name), key=lambda v: (name, v.label) not in current)
        same = (version.label for version in known if not bot.changes_since(version.fingerprint))
        # Since stored labels are reused, the bot's own label may already stand for other files.
        taken = {version.label for version in known}
        free_label = bot.label
        while free_label in taken:
            free_label = derive(free_label)[:12]
        bots[name] = replace(bot, label=next(same, free_label))
    return roster._replace(bots=bots)


def fallback_labels(store: Store, bot: str) -> list[str]:
    """List the labels of a bot's stored versions, the best to fall back on first.

    The version that plays in the contest comes first, and then the others, the latest first. Any
    that faulted in every one of its matches is moved to the end.
    """

    def always_faulted(label: str) -> bool:
        career = store.careers.get((bot, label))
        return career is not None and not career.has_clean_match

    labels = [s.playing for s in store.contest.submissions if s.bot == bot and s.playing]
    labels += [version.label for version in store.versions(bot)]
    return sorted(dict.fromkeys(labels), key=always_faulted)


def list_versions(database: Path) -> list[VersionInfo]:
    """Describe every stored version, by bot and then the latest first."""
    files = FileStore(bots_folder(database))
    described = []
    with read_store(database) as store:
        current = _current_versions(store)
        for version in sorted(store.versions(), key=lambda version: version.bot):
            key = version.bot, version.label
            bot = store.snapshot(version) if version.stored_at else None
            sizes = [file.size for file in bot.files.values()] if bot else []
            career = store.careers.get(key)
            described.append(
                VersionInfo(
                    bot=version.bot,
                    version=version.label,
                    current=key in current,
                    matches=career.matches if career else 0,
                    state=_state(bot, files),
                    files=len(sizes),
                    bytes=sum(sizes),
                    stored_at=version.stored_at,
                )
            )
    return described


def prune(database: Path, named: Collection[tuple[str, str]] = ()) -> int:
    """Delete the stored files that no run can need again, and return how many bytes that frees.

    `named` has the further versions to keep, each as a bot and the beginning of a label. Raises
    HarnessError if a run is using the database.
    """
    files = FileStore(bots_folder(database))
    with sole_writer(database), read_store(database) as store:
        wanted = _current_versions(store) | set(_fallbacks(store))
        needed: set[Path] = set()
        for version in store.versions():
            is_named = any(
                version.bot == bot and version.label.startswith(start) for bot, start in named
            )
            if version.stored_at and (is_named or (version.bot, version.label) in wanted):
                kept = store.snapshot(version).files.values()
                needed.update(files.path(file.digest) for file in kept)
        unneeded = {path: path.stat().st_size for path in {*files.folder.glob("??/*")} - needed}
        for path in unneeded:
            path.unlink()
    return sum(unneeded.values())


def _fallbacks(store: Store) -> Iterator[tuple[str, str]]:
    """Yield each version that would play if a hand-in failed, or a bot were let back in."""
    contest = store.contest
    for submission in contest.submissions:
        if submission.playing:
            yield submission.bot, submission.playing
    for bot in {submission.bot for submission in contest.submissions}.union(contest.disqualified):
        if labels := fallback_labels(store, bot):
            yield bot, labels[0]


def _current_versions(store: Store) -> set[tuple[str, str]]:
    """Return the bot and label of every entrant in the field of a current division."""
    fields = [division.field for division in store.divisions if division.current]
    return {(entrant.bot, entrant.version) for field in fields for entrant in field}


def _state(bot: Snapshot | None, files: FileStore) -> State:
    if bot is None:
        return "never stored"
    lacking = [file.digest for file in bot.files.values() if not files.has(file.digest)]
    if any(files.path(digest).exists() for digest in lacking):
        return "damaged"
    return "pruned" if lacking else "stored"
