"""One version of a bot, and the label that is made from it."""

import json
import os
from collections.abc import Collection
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
    digest: str
    size: int
    executable: bool
    mtime_ns: int  # Kept so that `make` sees in a copy what it would see in place.
    link: str | None = None  # Where it leads, if it is a link to another of the bot's files.
    for_build: bool = False  # Whether only the build sees it, as it does a README.


class Fingerprint(Struct, frozen=True, omit_defaults=True):
    """The digests of all that counts towards a version."""

    command: str = ""  # With the build and the environment.
    files: dict[str, str] = {}
    params: str = ""
    time: str = ""
    pinned: str = ""  # The label, if the user gave one.
    # Set by a migration, for a version that could read its ignored files when it played.
    saw_ignored: bool = False

    def parts(self) -> dict[str, str]:
        """Give all the digests by name, as labels and keys are made from them."""
        return _settings(self) | self.files


class Local(Struct, frozen=True, omit_defaults=True):
    """What goes with a snapshot on this machine. It is in no version, and is never stored."""

    contents: dict[str, str] = {}  # By digest: where that content can be read.
    home: str = ""  # The bot's folder as it is now.
    # By path from the bot's folder: the original.
    packages: dict[str, str] = {}
    env_files: dict[str, str] = {}
    state: str = ""
    shares_state: bool = False  # If not, it gets a private copy.
    manifest_file: str = ""  # The bot.yaml that describes it now.
    stored_as: str = ""  # The bot that it is a stored version of.
    remarks: tuple[str, ...] = ()  # What the user should know of how it was frozen.


class Snapshot(Struct, frozen=True, omit_defaults=True):
    """A manifest and files. It is stored, so a new field needs a default."""

    manifest: Manifest
    folder: str  # Where its commands ran when it was frozen. Other paths are from there.
    fingerprint: Fingerprint
    label: str = ""
    files: dict[str, File] = {}
    folders: tuple[str, ...] = ()  # Those that must be there even if they are empty.
    whole: tuple[str, ...] = ()  # The folders that it has the whole of.
    is_confined: bool = False  # Whether a stranger may have written its manifest.
    is_tool: bool = False  # Whether it runs where it is, as a GTP engine does.
    # The packages that a submission still lacks, by the folder that they go in.
    requirements: dict[str, list[str]] = {}
    local: Local = Local()

    @property
    def is_handed_in(self) -> bool:
        """Whether it is a contest's, and so runs in the sandbox unless a config says otherwise."""
        return self.folder == HANDED_IN

    def path(self, name: str) -> str:
        """Give the absolute path of one that is from the bot's folder."""
        return os.path.normpath(os.path.join(self.folder, name))

    def with_manifest(self, manifest: Manifest) -> Self:
        """Give the version that has these files, and that manifest's values and clocks."""
        params, time = (
            derive(repr(sorted(given.items()))) if given else ""
            for given in (manifest.values, manifest.time)
        )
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

    def changes_since(self, then: Fingerprint) -> list[str]:
        """Name the settings and the files that differ from another version's."""
        now, ignore = self.fingerprint, self.manifest.ignore
        files = [
            name
            for name in _differing(then.files, now.files)
            if name in now.files or not (then.saw_ignored and was_ignorable(name, ignore))
        ]
        return _differing(_settings(then), _settings(now)) + files

    def to_json(self) -> str:
        """Encode it with the standard library, which takes file names that are not UTF-8."""
        return json.dumps(msgspec.to_builtins(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return msgspec.convert(json.loads(text), cls)


class Roster(NamedTuple):
    """The bots of one run by name, all frozen at its start."""

    bots: dict[str, Snapshot]
    sandbox: bool = False
    hidden: frozenset[Path] = frozenset()  # What the sandbox must not show along with a tool.


def command_digest(manifest: Manifest, counted: Collection[Path] = (), own: str = "") -> str:
    """Digest how a bot is run. Its `counted` files go in by name, so that it can be moved.

    `own` names a program of the bot's that is run in place of one on the PATH.
    """

    def movable(word: str) -> str:
        return os.path.basename(word) if Path(os.path.normpath(word)) in counted else word

    words = [manifest.kind, *map(movable, manifest.command), "\0", *map(movable, manifest.build)]
    words += [f"{name}={value}" for name, value in sorted(manifest.env.items())]
    if manifest.kind == "builtin":
        words.append(str(HOUSE_BOTS[manifest.command[0]].revision))
    return derive(*words, *filter(None, [own]))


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
