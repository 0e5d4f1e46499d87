"""One version of a bot, and the label that is made from it."""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from harness.house import HOUSE_BOTS
from harness.seeds import derive
from harness.versions.ignoring import was_ignorable
from harness.versions.manifest import Manifest

HANDED_IN = "/handed-in"  # The made-up folder of every submission.


class File(Struct, frozen=True, array_like=True):
    """One file of a snapshot. Its contents are stored elsewhere, under their digest."""

    digest: str
    size: int
    executable: bool
    mtime_ns: int  # Kept so that `make` sees in a copy what it would see in place.
    link: str | None = None  # Where it leads, if it is a link to another of the bot's files.
    for_build: bool = False  # Whether only the build sees it, as it does a README.


class Fingerprint(Struct, frozen=True, omit_defaults=True):
    """The digests of all that counts toward a version."""

    command: str = ""  # It covers the build and the environment too.
    files: dict[str, str] = {}
    params: str = ""
    time: str = ""
    pinned: str = ""  # The label, if the user gave one.
    # Set by a migration, for a version that could read its ignored files when it played.
    saw_ignored: bool = False

    def parts(self) -> dict[str, str]:
        """Return all the digests by name. Labels and keys are made from these."""
        return _settings(self) | self.files


class Local(Struct, frozen=True, omit_defaults=True):
    """What a snapshot has only on this machine. It is no part of the version, and is not stored."""

    contents: dict[str, str] = {}  # By digest: where that content can be read.
    home: str = ""  # The bot's folder as it is now.
    # These two map a path relative to the bot's folder to the absolute path of the original.
    packages: dict[str, str] = {}
    env_files: dict[str, str] = {}
    state: str = ""  # The absolute path of the bot's state folder.
    shares_state: bool = False  # Whether the bot gets the real state folder, and not a copy.
    manifest_file: str = ""  # The bot.yaml that describes the bot now.
    stored_as: str = ""  # For a version from the store, the name that its bot has there.
    remarks: tuple[str, ...] = ()  # What the user should know of how it was frozen.


class Snapshot(Struct, frozen=True, omit_defaults=True):
    """One version of a bot, with its files. It is stored, so a new field needs a default."""

    manifest: Manifest
    folder: str  # Where its commands ran when it was frozen. Other paths are relative to this.
    fingerprint: Fingerprint
    label: str = ""
    files: dict[str, File] = {}
    folders: tuple[str, ...] = ()  # The folders that a copy must have, even if they are empty.
    whole: tuple[str, ...] = ()  # The folders that were taken with all their contents.
    is_confined: bool = False  # Whether its manifest may have an untrusted author.
    is_tool: bool = False  # Whether it runs where it is, as a GTP engine does.
    # The packages that a submission still lacks, by the folder that they go in.
    requirements: dict[str, list[str]] = {}
    local: Local = Local()

    @property
    def is_handed_in(self) -> bool:
        """Whether the bot is a submission to a contest, which by default runs in the sandbox."""
        return self.folder == HANDED_IN

    def path(self, name: str) -> str:
        """Return the absolute path for one that is relative to the bot's folder."""
        return os.path.normpath(os.path.join(self.folder, name))

    def with_manifest(self, manifest: Manifest) -> Self:
        """Return a snapshot of the same files with another manifest.

        The label changes if the parameter values or the clocks do. The manifest's commands must be
        those of this snapshot, since they are not digested again.
        """
        params = _settings_digest(manifest.values)
        time = _settings_digest(manifest.time)
        fingerprint = replace(self.fingerprint, params=params, time=time)
        if self.label and fingerprint == self.fingerprint:
            return replace(self, manifest=manifest)
        if manifest.version:
            # A label of the user's own stands in for the files, but not for the settings.
            suffix = f"+{derive(*filter(None, [params, time]))[:6]}" if params or time else ""
            fingerprint = replace(fingerprint, pinned=manifest.version + suffix)
        parts = sorted(fingerprint.parts().items())
        label = fingerprint.pinned or derive(*(word for part in parts for word in part))[:12]
        return replace(self, manifest=manifest, fingerprint=fingerprint, label=label)

    def changes_since(self, earlier: Fingerprint) -> list[str]:
        """Name the settings and the files that differ from an earlier version's."""
        now = self.fingerprint
        changes = _differing(_settings(earlier), _settings(now))
        for name in _differing(earlier.files, now.files):
            # A migrated version may list a file that has not gone, but is ignored today.
            may_be_ignored = earlier.saw_ignored and name not in now.files
            if not (may_be_ignored and was_ignorable(name, self.manifest.ignore)):
                changes.append(name)
        return changes

    def to_json(self) -> str:
        """Encode the snapshot as JSON. msgspec's encoder would refuse names that are not UTF-8."""
        return json.dumps(msgspec.to_builtins(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Decode what `to_json` wrote."""
        return msgspec.convert(json.loads(text), cls)


class Roster(NamedTuple):
    """The bots of one run by name, all frozen at its start."""

    bots: dict[str, Snapshot]
    sandbox: bool = False
    hidden: frozenset[Path] = frozenset()  # What the sandbox must not show along with a tool.


def command_digest(manifest: Manifest, counted: Collection[Path] = (), own: str = "") -> str:
    """Digest a bot's command, build and environment.

    A word that is the path of one of the `counted` files goes in as the file's name alone, so that
    moving the bot does not change its version. `own` names the bot's own programs that are run
    instead of those on the PATH.
    """

    def movable(word: str) -> str:
        return os.path.basename(word) if Path(os.path.normpath(word)) in counted else word

    words = [manifest.kind, *map(movable, manifest.command), "\0", *map(movable, manifest.build)]
    words += [f"{name}={value}" for name, value in sorted(manifest.env.items())]
    if manifest.kind == "builtin":
        words.append(str(HOUSE_BOTS[manifest.command[0]].revision))
    return derive(*words, *filter(None, [own]))


def _settings_digest(settings: Mapping[str, object]) -> str:
    return derive(repr(sorted(settings.items()))) if settings else ""


def _settings(fingerprint: Fingerprint) -> dict[str, str]:
    # Labels are made from these names too, so they must never change.
    named = {
        "its command": fingerprint.command,
        "its parameters": fingerprint.params,
        "its time": fingerprint.time,
        "its version label": fingerprint.pinned,
    }
    return {name: digest for name, digest in named.items() if digest}


def _differing(first: dict[str, str], second: dict[str, str]) -> list[str]:
    return sorted({name for name, _ in first.items() ^ second.items()})
