"""Reads and writes what describes a bot: its command, its bot.yaml, and a config's keys for it."""

import os
import re
import unicodedata
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from harness.config import params
from harness.config.document import Problems
from harness.config.keys import MANIFEST
from harness.config.shapes import Entries
from harness.config.values import parse_whole
from harness.errors import UsageError, suggest
from harness.games import find_game
from harness.house import ANY_GAME, HOUSE_BOTS
from harness.text import name_key
from harness.versions.commands import SHELL, is_interpreter, is_script, split_command, words_of
from harness.versions.files import Tree
from harness.versions.manifest import Manifest, Param, Variants
from harness.versions.sources import Folder

Settings = Mapping[str, Any]  # A bot's keys, or under `values` those that follow its `@`.


def read_manifest(path: Path, tree: Tree) -> tuple[Folder, str]:
    """Read a bot.yaml. Returns the bot and its name."""
    # PyYAML is slow to import, and a match between lone programs or house bots does without it.
    from harness.config.yaml_reader import read_document

    problems = Problems()
    document = read_document(tree.locate(path), problems)
    with problems.at(document.place):
        entries = MANIFEST.read(document, problems)
    problems.raise_if_any()
    folder = path.parent
    if "dir" in entries:
        folder = tree.resolve(folder / entries["dir"])
        if not (folder.is_relative_to(path.parent) and tree.is_folder(folder)):
            problems.add(entries.where("dir"), f"dir: there is no such folder in {path.parent}")
            raise problems.error()
    bot = Folder(manifest_from_entries(entries, folder), folder, True, path, tree=tree)
    return bot, entries.get("name", path.parent.name)


def manifest_from_entries(entries: Entries, folder: Path) -> Manifest:
    problems = Problems()
    with problems.at(entries.where("command"), "command"):
        manifest = from_command(entries["command"], folder)
    problems.raise_if_any()
    for key in entries.keys() - {"params"}:
        with problems.at(entries.where(key)):
            edited(manifest, {key: entries[key]}, "it")
    for name, entry in entries.get("params", {}).items():
        with problems.at(entries["params"].where(name)):
            params.declared(manifest, {name: entry}, "it")
    problems.raise_if_any()
    return edited(manifest, entries, "it")


def with_settings(bot: Folder, settings: Settings, name: str) -> Folder:
    """Apply a config's keys, or values, to the bot of that name."""
    return replace(
        bot,
        manifest=edited(bot.manifest, settings, name),
        is_own=bot.is_own or "dir" in settings,
        granted=tuple(settings.get("files", bot.granted)),
    )


def edited(manifest: Manifest, settings: Settings, name: str) -> Manifest:
    build = settings.get("build", manifest.build)
    env = manifest.env | settings.get("env", {})
    for variable in env:
        if "=" in variable:
            raise UsageError(f"{variable} cannot name a variable; write NAME: value")
    games = _games(settings["games"]) if "games" in settings else manifest.games
    if manifest.kind != "program" and manifest.games and not games.keys() <= manifest.games.keys():
        raise UsageError(f"it plays only {', '.join(manifest.games)}; leave games out")
    manifest = replace(
        manifest,
        build=(*SHELL, build) if isinstance(build, str) else tuple(build),
        env=env,
        games=games,
        files=tuple(settings.get("files", manifest.files)),
        ignore=(*manifest.ignore, *settings.get("ignore", ())),
        state=settings.get("state", manifest.state),
        version=settings.get("version", manifest.version),
        params=params.declared(manifest, settings.get("params", {}), name),
        time=manifest.time | {f"{key}_ms": ms for key, ms in settings.get("time", {}).items()},
    )
    return params.with_values(manifest, settings.get("values", {}), name)


def _games(given: list[str] | Mapping[str, Settings]) -> dict[str, Variants]:
    if isinstance(given, list):
        return dict.fromkeys(given, Variants())
    games = {}
    for name, limits in given.items():
        game, options = find_game(name), {}
        for key, texts in limits.get("options", {}).items():
            parsed = [game.parse_option(key, text) for text in texts]
            options[parsed[0][0]] = tuple(value for _, value in parsed)
        choices = [dict(zip(options, each, strict=True)) for each in product(*options.values())]
        sizes = {size for each in choices for size in game.table_sizes(game.with_defaults(each))}
        for players in set(limits.get("players", ())) - sizes:
            game.check_players(players, game.with_defaults(choices[0]))
        games[game.name] = Variants(tuple(limits.get("players", ())), options)
    return games


def as_yaml(manifest: Manifest, **other_keys: object) -> str:
    """Write a manifest as a bot.yaml. Its clocks are left out, since only a config has those."""
    import yaml  # Late, as in `read_manifest`.

    keys = msgspec.to_builtins(replace(manifest, kind="program", time={}))
    for key in {"command", "build"} & keys.keys():
        if keys[key][:2] == SHELL and (key == "build" or split_command(keys[key][2])[:2] == SHELL):
            keys[key] = keys[key][2]
    if manifest.kind != "program":
        keys["command"] = [f"{manifest.kind}:{manifest.command[0]}", *manifest.command[1:]]
    return yaml.safe_dump(
        other_keys | keys, allow_unicode=True, sort_keys=False, default_flow_style=None
    )


def spelling_of(text: str, folder: Path) -> str | None:
    """A path may be typed with Windows' slashes, or in another Unicode form than the disk's."""
    spellings = (text, text.replace("\\", "/"), unicodedata.normalize("NFC", text))
    expanded = map(os.path.expanduser, dict.fromkeys(spellings))
    return next((name for name in expanded if name and os.path.exists(folder / name)), None)


def from_command(command: str | list[str], folder: Path) -> Manifest:
    first = (command if isinstance(command, str) else "".join(command[:1])).strip()
    scheme, colon, rest = first.partition(":")
    scheme = scheme.lower() if colon else ""
    if scheme in ("builtin", "gtp"):
        command = rest if isinstance(command, str) else [rest, *command[1:]]
    if scheme == "builtin":
        return _house_bot(command.split() if isinstance(command, str) else command)
    if scheme == "gtp":
        return Manifest(_words(command, folder), "gtp", games={"blokus": Variants()})
    return Manifest(_words(command, folder))


def _words(command: str | list[str], folder: Path) -> tuple[str, ...]:
    if isinstance(command, list):
        words = tuple(command)
    elif (spelling := spelling_of(command.strip(), folder)) and (folder / spelling).is_file():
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


def default_name(manifest: Manifest) -> str:
    """Name a bot after what it runs."""
    if manifest.kind == "builtin":
        return "-".join([manifest.command[0], *manifest.command[2:]])
    words = words_of(manifest.command) or list(manifest.command)
    script = next((word for word in words if Path(word).suffix[1:].isalpha()), words[0])
    return Path(script).stem[:40] or "bot"


def _house_bot(words: list[str]) -> Manifest:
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
    games = {} if ANY_GAME in house.classes else dict.fromkeys(house.classes, Variants())
    own = {name: Param(*fields) for name, fields in house.params.items()}
    return Manifest((key, *flags), "builtin", games=games, params=own)
