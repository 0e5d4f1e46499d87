"""What builds have been made from and have written, kept in a hidden file in the bot's folder."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from harness import limits
from harness.paths import first_bytes
from harness.roster.spec import BotSpec
from harness.seeds import derive

FILE_NAME = ".harness-builds.json"


class Stamp(msgspec.Struct, frozen=True):
    sources: str = ""  # Empty after a failure.
    outputs: dict[str, str] = {}  # Each one's digest, by its path from the folder.


def _key(bot: BotSpec) -> str:
    return derive(*bot.build, *map("=".join, sorted(bot.env.items())))


def _read_all(bot: BotSpec) -> dict[str, Stamp]:
    text = first_bytes(Path(bot.folder, FILE_NAME), 16 * limits.MIB)
    try:
        return msgspec.json.decode(text, type=dict[str, Stamp])
    except (ValueError, msgspec.DecodeError):
        return {}


def read_stamp(bot: BotSpec) -> Stamp:
    return _read_all(bot).get(_key(bot), Stamp())


def all_outputs(bot: BotSpec) -> set[Path]:
    """Of any build in the bot's folder, other bots' and earlier ones included."""
    names = {name for stamp in _read_all(bot).values() for name in stamp.outputs}
    return {Path(os.path.normpath(os.path.join(bot.folder, name))) for name in names}


def write_stamp(bot: BotSpec, sources: str, outputs: Mapping[Path, str]) -> None:
    relative = {os.path.relpath(path, bot.folder): digest for path, digest in outputs.items()}
    stamps = _read_all(bot) | {_key(bot): Stamp(sources, relative)}
    path, draft = Path(bot.folder, FILE_NAME), Path(bot.folder, f"{FILE_NAME}.new")
    # In a folder that cannot be written, the build just runs every time.
    with suppress(OSError):
        # A build may have left a link under that name.
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            file.write(msgspec.json.encode(stamps))
        draft.replace(path)
