"""A bot's version: a digest of its command and its files."""

import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from harness.errors import UsageError
from harness.house import HOUSE_BOTS
from harness.roster.files import absolute
from harness.roster.spec import BotSpec
from harness.seeds import derive

# The digest of each part of a bot, by a label that a person can read.
Digests = dict[str, str]
LABEL = "its version label"


def digests_of(bot: BotSpec, files: Collection[Path]) -> Digests:
    """It stays the same when the bot is moved: its files go in by their short names."""

    def portable(word: str) -> str:
        movable = os.path.isabs(word) and absolute(bot, word) in files
        return os.path.basename(word) if movable else word

    settings = [bot.kind, *map(portable, bot.command), "\0", *map(portable, bot.build)]
    settings += [f"{name}={value}" for name, value in sorted(bot.env.items())]
    if bot.kind == "builtin":
        settings.append(str(HOUSE_BOTS[bot.command[0]].revision))
    digests = {"its command": derive(*settings)}
    for path in files:
        inside = path.is_relative_to(bot.folder)
        label = os.fsencode(path.relative_to(bot.folder) if inside else path.name)
        key = label.decode(errors="replace")
        digests[key] = derive(digests.get(key, ""), file_digest(bot, path))
    return digests


def file_digest(bot: BotSpec, path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(f"bot {bot.name}: cannot read {path}: {error.strerror}") from None


def fingerprint(digests: Digests) -> str:
    return derive(*(part for entry in sorted(digests.items()) for part in entry))[:12]


def differences(old: Digests, new: Digests) -> Iterable[str]:
    return sorted(label for label in old.keys() | new.keys() if old.get(label) != new.get(label))
