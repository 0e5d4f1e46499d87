"""Turns a BOT, or a bot's entry in a config, into a BotSpec."""

import os
import re
import shutil
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from harness.config import params
from harness.config.document import Problems, read_document
from harness.config.keys import MANIFEST
from harness.config.shapes import Entries
from harness.config.values import parse_whole
from harness.errors import UsageError, suggest
from harness.house import ANY_GAME, HOUSE_BOTS
from harness.roster.commands import SHELL, is_interpreter, is_script, split_command, words_of
from harness.roster.revisions import check_out
from harness.roster.spec import IN_COPY, BotSpec, Param
from harness.storage.versions import no_such_version, stored_bot
from harness.text import name_key

MANIFEST_NAME = "bot.yaml"


class KnownBots(NamedTuple):
    """A config's bots, and the database that holds their versions."""

    bots: Mapping[str, BotSpec]
    database: Path


def parse_bot(
    bot: str | list[str], folder: Path, name: str | None = None, known: KnownBots | None = None
) -> BotSpec:
    """Read a BOT whose paths are from `folder`. Without a name, it is named after what it runs."""
    text = bot.strip() if isinstance(bot, str) else ""
    # A path or a program keeps its meaning, whatever its name holds.
    if "@" in text and not (_existing(text, folder) or shutil.which(text)):
        variant = _with_values(text, folder, known) or _earlier(text, folder, known)
        if variant:
            return replace(variant, name=name or variant.name)
    return _present_bot(bot, folder, name)


def _with_values(text: str, folder: Path, known: KnownBots | None) -> BotSpec | None:
    """Read a BOT that ends in values, as in `mybot@share=0.6`. None if it is not one."""
    if not (found := params.VALUES.search(text)) or (
        found[0][0] == "," and "@" not in text[: found.start()]
    ):
        return None
    base = text[: found.start()]
    if known and base in known.bots:
        bot = known.bots[base]
    elif _existing(base, folder) or base.lower().startswith("builtin:"):
        bot = _present_bot(base, folder, None)
    elif earlier := _earlier(base, folder, known):
        bot = earlier
    else:
        return None
    values = params.parse_values(found[1])
    name = f"{bot.name}@{params.format_values(values)}"
    return replace(params.with_values(bot, values), name=name)


def _earlier(text: str, folder: Path, known: KnownBots | None) -> BotSpec | None:
    """Read a BOT that ends in a version or a revision. None if it is not one."""
    for at in re.finditer("@", text):
        base, version = text[: at.start()], text[at.end() :]
        if base and version and (past := _past_version(base, version, folder, known)):
            return replace(past, name=f"{past.name}@{version}")
    return None


def _past_version(base: str, version: str, folder: Path, known: KnownBots | None) -> BotSpec | None:
    """Find a stored version or a git revision. None if this is neither, but part of a command."""
    present = known.bots.get(base) if known else None
    if known and (stored := stored_bot(known.database, base, version)):
        # The project may have moved since, unless the command itself says where it is.
        can_move = present and IN_COPY not in "".join(stored.command + stored.build)
        home = present.folder if present and can_move else stored.folder
        return replace(stored, name=base, former_name=base, folder=home)
    path = _existing(base, folder)
    if len(re.sub(r"\{.*\}", "", version).split()) > 1 or not (present or path):
        return None
    try:
        return _at_revision(present or path or folder, version, folder, base)
    except UsageError as error:
        if known and present:
            raise UsageError(
                f"{no_such_version(known.database, base, version)} ({error})"
            ) from None
        raise


def _at_revision(bot: BotSpec | Path, revision: str, folder: Path, text: str) -> BotSpec:
    """Make the bot that a config's bot, or a path, was at a git revision."""
    if isinstance(bot, BotSpec):
        checkout = check_out(Path(bot.folder), revision, whole=True)
        if not bot.self_described:
            return replace(bot, is_past=True, checkout=checkout)
        # The config's own settings for it are kept. Those of its bot.yaml are the revision's.
        manifest = Path(bot.folder, MANIFEST_NAME)
        now, then = (_manifest_at(top, manifest, revision) for top in ("", checkout))
        own = {key: value for key, value in asdict(bot).items() if value != getattr(now, key)}
        return replace(then, **own | {"folder": bot.folder, "is_past": True, "checkout": checkout})
    path = bot.parent.resolve() / bot.name if bot.is_file() else bot.resolve()
    if path.is_dir() or path.name == MANIFEST_NAME:
        home = path if path.is_dir() else path.parent
        checkout = check_out(home, revision, whole=True)
        then = _manifest_at(checkout, home / MANIFEST_NAME, revision)
        return replace(then, folder=str(home), is_past=True, checkout=checkout)
    checkout = check_out(path.parent, revision, whole=False)
    if not os.path.lexists(f"{checkout}{path}"):
        raise UsageError(f"there is no {text} at the revision {revision}")
    return replace(_present_bot(text, folder, None), is_past=True, checkout=checkout)


def _manifest_at(checkout: str, path: Path, revision: str) -> BotSpec:
    if not os.path.isfile(f"{checkout}{path}"):
        raise UsageError(f"{path.parent} has no {MANIFEST_NAME} at the revision {revision}")
    return _from_manifest(Path(f"{checkout}{path}"), None)


def _present_bot(bot: str | list[str], folder: Path, name: str | None) -> BotSpec:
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


def bot_from_entry(name: str, entry: Any, folder: Path, known: KnownBots) -> BotSpec:
    if not isinstance(entry, Entries):
        return parse_bot(entry, folder, name, known)
    if "dir" in entry:
        own = _existing(entry["dir"], folder)
        if own is None or not own.is_dir():
            raise UsageError(f"there is no folder {entry['dir']} in {folder}")
        folder = own.resolve()
    elif "command" not in entry:
        raise UsageError(f"add a command, or a dir that holds a {MANIFEST_NAME}")
    command = entry.get("command", ".")
    # What a build is going to write may have an @ in its name.
    bot = (
        _present_bot(command, folder, name)
        if "build" in entry
        else parse_bot(command, folder, name, known)
    )
    if bot.snapshot.label and (settings := entry.keys() - {"command", "games"}):
        raise UsageError(
            f"a stored version plays as it was; leave out {', '.join(sorted(settings))}"
        )
    return _with_settings(replace(bot, owns_folder=bot.owns_folder or "dir" in entry), entry)


def _spelling(text: str, folder: Path) -> str | None:
    """A path may be typed with Windows' slashes, or in another Unicode form than the disk's."""
    spellings = (text, text.replace("\\", "/"), unicodedata.normalize("NFC", text))
    expanded = map(os.path.expanduser, dict.fromkeys(spellings))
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
    return bot_from_manifest_entries(entries, folder, name or entries.get("name", folder.name))


def bot_from_manifest_entries(entries: Entries, folder: Path, name: str) -> BotSpec:
    problems = Problems()
    with problems.at(entries.where("command"), "command"):
        bot = _from_command(entries["command"], folder, name)
        for key, entry in entries.get("params", {}).items():
            with problems.at(entries["params"].where(key)):
                params.declared(bot, {key: entry})
        problems.raise_if_any()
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
        ignore=(*bot.ignore, *entries.get("ignore", ())),
        version=entries.get("version", bot.version),
        params=params.declared(bot, entries.get("params", {})),
        time=bot.time | {f"{clock}_ms": ms for clock, ms in entries.get("time", {}).items()},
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
    program = words[1] if is_interpreter(words[0]) and words[1:] else words[0]
    if re.search(r"[*?]", program) and program[0] != "-" and not os.path.exists(folder / program):
        raise UsageError(
            f"{program} is a pattern, and a bot is one program. To enter each folder or file in a "
            f"folder as a bot, use the key `submissions: {os.path.dirname(program) or 'FOLDER'}`"
        )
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
    own = {name: Param(*fields) for name, fields in house.params.items()}
    name = name or "-".join([key, *flags[1:]])
    return BotSpec(name, (key, *flags), str(folder), kind="builtin", games=games, params=own)
