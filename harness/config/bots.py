"""Turns a BOT, or a bot's entry in a config, into a BotSpec."""

import os
import unicodedata
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from harness.config.document import read_document
from harness.config.keys import MANIFEST
from harness.config.problems import Problems
from harness.config.shapes import Entries
from harness.config.values import parse_whole
from harness.errors import UsageError, suggest
from harness.house import ANY_GAME, HOUSE_BOTS
from harness.roster.commands import SHELL, is_script, split_command, words_of
from harness.roster.spec import BotSpec
from harness.text import name_key

MANIFEST_NAME = "bot.yaml"


def parse_bot(bot: str | list[str], folder: Path, name: str | None = None) -> BotSpec:
    """Paths are relative to `folder`. Without a name, the bot is named after what it runs."""
    if isinstance(bot, str) and (path := _existing(bot.strip(), folder)):
        if path.name == MANIFEST_NAME:
            return _from_manifest(path, name)
        if os.path.isfile(path / MANIFEST_NAME):
            return _from_manifest(path / MANIFEST_NAME, name)
        if path.is_dir():
            raise UsageError(
                f"{bot} is a folder with no {MANIFEST_NAME}; add one, or give a command"
            )
    return _from_command(bot, folder, name)


def bot_from_entry(name: str, entry: Any, folder: Path) -> BotSpec:
    if not isinstance(entry, Entries):
        return parse_bot(entry, folder, name)
    if "dir" in entry:
        own = _existing(entry["dir"], folder)
        if own is None or not own.is_dir():
            raise UsageError(f"there is no folder {entry['dir']} in {folder}")
        folder = own.resolve()
    elif "command" not in entry:
        raise UsageError(f"add a command, or a dir that holds a {MANIFEST_NAME}")
    bot = parse_bot(entry.get("command", "."), folder, name)
    return _with_settings(replace(bot, owns_folder=bot.owns_folder or "dir" in entry), entry)


def _spelling(text: str, folder: Path) -> str | None:
    """A path may be typed with Windows' slashes, or in another Unicode form than the disk's."""
    spellings = (text, text.replace("\\", "/"), unicodedata.normalize("NFC", text))
    expanded = map(os.path.expanduser, spellings)
    return next((name for name in expanded if name and os.path.exists(folder / name)), None)


def _existing(text: str, folder: Path) -> Path | None:
    spelling = _spelling(text, folder)
    return folder / spelling if spelling else None


def _from_manifest(path: Path, name: str | None) -> BotSpec:
    problems = Problems()
    document = read_document(path, problems)
    with problems.at(document.place):
        entries = MANIFEST.read(document, problems)
    problems.raise_if_any()
    folder = path.parent.resolve()
    with problems.at(entries.where("command"), "command"):
        bot = _from_command(entries["command"], folder, name or entries.get("name", folder.name))
        return _with_settings(replace(bot, owns_folder=True, self_described=True), entries)
    raise problems.error()


def _with_settings(bot: BotSpec, entries: Entries) -> BotSpec:
    build = entries.get("build", bot.build)
    env = bot.env | entries.get("env", {})
    for variable in env:
        if "=" in variable:
            raise UsageError(f"{variable} cannot name a variable; write NAME: value")
    games = tuple(entries.get("games", bot.games))
    if bot.kind != "program" and bot.games and not set(games) <= set(bot.games):
        raise UsageError(f"it plays only {', '.join(bot.games)}; leave games out")
    return replace(
        bot,
        build=(*SHELL, build) if isinstance(build, str) else tuple(build),
        env=env,
        games=games,
        files=tuple(entries.get("files", bot.files)),
        version=entries.get("version", bot.version),
    )


def _from_command(command: str | list[str], folder: Path, name: str | None) -> BotSpec:
    first = (command if isinstance(command, str) else "".join(command[:1])).strip()
    scheme, colon, rest = first.partition(":")
    scheme = scheme.lower() if colon else ""
    if scheme in ("builtin", "gtp"):
        command = rest if isinstance(command, str) else [rest, *command[1:]]
    if scheme == "builtin":
        return _house_bot(command.split() if isinstance(command, str) else command, folder, name)
    words = _words(command, folder)
    name = name or _name_after(words_of(words) or list(words))
    if scheme == "gtp":
        return BotSpec(name, words, str(folder), kind="gtp", games=("blokus",))
    return BotSpec(name, words, str(folder))


def _words(command: str | list[str], folder: Path) -> tuple[str, ...]:
    if isinstance(command, list):
        words = tuple(command)
    elif (spelling := _spelling(command.strip(), folder)) and (folder / spelling).is_file():
        words = (spelling if "/" in spelling or is_script(spelling) else f"./{spelling}",)
    else:
        words = split_command(command)
    if not words or not words[0]:
        raise UsageError("the command is empty; give one, such as `python3 mine.py`")
    return words


def _name_after(words: list[str]) -> str:
    script = next((word for word in words if Path(word).suffix[1:].isalpha()), words[0])
    return Path(script).stem[:40] or "bot"


def _house_bot(words: list[str], folder: Path, name: str | None) -> BotSpec:
    key = name_key("".join(words[:1]))
    if key not in HOUSE_BOTS:
        raise UsageError(f"there is no builtin:{key}; {suggest(key, HOUSE_BOTS)}")
    house = HOUSE_BOTS[key]
    flags = " ".join(words[1:]).replace("=", " ").split()
    if house.efforts and len(flags) == 2 and flags[0] == "--effort":
        flags[1] = str(parse_whole(flags[1], house.efforts[0], house.efforts[-1]))
    elif flags:
        takes = "only --effort N" if house.efforts else "no arguments"
        raise UsageError(f"builtin:{key} takes {takes}")
    games = () if ANY_GAME in house.classes else tuple(house.classes)
    name = name or "-".join([key, *flags[1:]])
    return BotSpec(name, (key, *flags), str(folder), kind="builtin", games=games)
