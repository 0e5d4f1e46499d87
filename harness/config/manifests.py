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
from harness.games import Game, find_game
from harness.house import ANY_GAME, HOUSE_BOTS
from harness.text import name_key
from harness.versions.commands import SHELL, is_interpreter, is_script, split_command, words_of
from harness.versions.files import Tree
from harness.versions.manifest import Manifest, Param, Variants
from harness.versions.sources import Folder

# A bot's keys in a config or a bot.yaml. The values that follow a BOT's `@` are under `values`.
Settings = Mapping[str, Any]


def read_manifest(path: Path, tree: Tree) -> tuple[Folder, str]:
    """Read a bot.yaml in the `tree`, and return the bot and its name, or raise UsageError."""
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
    bot = Folder(
        manifest_from_entries(entries, folder), folder, is_own=True, manifest_file=path, tree=tree
    )
    return bot, entries.get("name", path.parent.name)


def manifest_from_entries(entries: Entries, folder: Path) -> Manifest:
    """Make a manifest of a bot.yaml's keys, or raise a ConfigError that lists what is wrong."""
    problems = Problems()
    with problems.at(entries.where("command"), "command"):
        manifest = from_command(entries["command"], folder)
    problems.raise_if_any()
    # Each key and parameter is first tried alone, so that every error is noted at its own line.
    for key in entries.keys() - {"params"}:
        with problems.at(entries.where(key)):
            edited(manifest, {key: entries[key]}, "it")
    for name, entry in entries.get("params", {}).items():
        with problems.at(entries["params"].where(name)):
            params.declared(manifest, {name: entry}, "it")
    problems.raise_if_any()
    return edited(manifest, entries, "it")


def with_settings(bot: Folder, settings: Settings, name: str) -> Folder:
    """Apply the settings to a bot, or raise UsageError. `name` names the bot in errors."""
    return replace(
        bot,
        manifest=edited(bot.manifest, settings, name),
        is_own=bot.is_own or "dir" in settings,
        granted=tuple(settings.get("files", bot.granted)),
    )


def edited(manifest: Manifest, settings: Settings, name: str) -> Manifest:
    """Return the manifest with the settings applied. `name` names the bot in errors.

    `env`, `ignore`, `params` and `time` add to what the manifest has, and the other keys replace
    it. Raises UsageError for a wrong setting.
    """
    build = settings.get("build", manifest.build)
    env = manifest.env | settings.get("env", {})
    for variable in env:
        if "=" in variable:
            raise UsageError(f"{variable} cannot name a variable; write NAME: value")
    games = _read_games(settings["games"]) if "games" in settings else manifest.games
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


def _read_games(given: list[str] | Mapping[str, Settings]) -> dict[str, Variants]:
    if isinstance(given, list):
        return dict.fromkeys(given, Variants())
    games = {}
    for name, entry in given.items():
        game = find_game(name)
        games[game.name] = _read_variants(game, entry)
    return games


def _read_variants(game: Game, entry: Settings) -> Variants:
    """Read the numbers of seats and the options with which a bot plays one game."""
    options = {}
    for key, texts in entry.get("options", {}).items():
        parsed = [game.parse_option(key, text) for text in texts]
        name, _ = parsed[0]
        options[name] = tuple(value for _, value in parsed)
    choices = [
        game.with_defaults(dict(zip(options, values, strict=True)))
        for values in product(*options.values())
    ]
    possible_sizes = {size for choice in choices for size in game.table_sizes(choice)}
    sizes = tuple(entry.get("players", ()))
    for impossible in set(sizes) - possible_sizes:
        game.check_players(impossible, choices[0])  # For the game's own error message.
    return Variants(sizes, options)


def as_yaml(manifest: Manifest, **other_keys: object) -> str:
    """Return a manifest as a bot.yaml's text, less its clocks, which only a config can give."""
    import yaml  # Late, as in `read_manifest`.

    keys = msgspec.to_builtins(replace(manifest, kind="program", time={}))
    for key in {"command", "build"} & keys.keys():
        words = keys[key]
        # A shell command is written as its one line, if that line is read back as a shell command.
        if words[:2] == SHELL and (key == "build" or split_command(words[2])[:2] == SHELL):
            keys[key] = words[2]
    if manifest.kind != "program":
        keys["command"] = [f"{manifest.kind}:{manifest.command[0]}", *manifest.command[1:]]
    return yaml.safe_dump(
        other_keys | keys, allow_unicode=True, sort_keys=False, default_flow_style=None
    )


def spelling_of(text: str, folder: Path) -> str | None:
    """Return the spelling under which a typed path exists in `folder`, or None if it does not.

    A path may be typed with Windows' backslashes, with `~`, or in another Unicode form than the
    disk's.
    """
    spellings = (text, text.replace("\\", "/"), unicodedata.normalize("NFC", text))
    expanded = map(os.path.expanduser, dict.fromkeys(spellings))
    return next((name for name in expanded if name and os.path.exists(folder / name)), None)


def from_command(command: str | list[str], folder: Path) -> Manifest:
    """Make a manifest of a command alone, which may begin with `builtin:` or `gtp:`.

    Raises UsageError if the command is empty or a glob pattern, or if it is not right for a house
    bot.
    """
    first = command if isinstance(command, str) else "".join(command[:1])
    scheme, colon, rest = first.strip().partition(":")
    scheme = scheme.lower()
    if not colon or scheme not in ("builtin", "gtp"):
        return Manifest(_command_words(command, folder))
    command = rest if isinstance(command, str) else [rest, *command[1:]]
    if scheme == "builtin":
        return _house_bot(command.split() if isinstance(command, str) else command)
    return Manifest(_command_words(command, folder), "gtp", games={"blokus": Variants()})


def _command_words(command: str | list[str], folder: Path) -> tuple[str, ...]:
    words = tuple(command) if isinstance(command, list) else _split(command, folder)
    if not words or not words[0]:
        raise UsageError("the command is empty; give one, such as `python3 mine.py`")
    program = words[1] if is_interpreter(words[0]) and words[1:] else words[0]
    if re.search(r"[*?]", program) and program[0] != "-" and not os.path.exists(folder / program):
        raise UsageError(
            f"{program} is a pattern, and a bot is one program. To enter each folder or file in a "
            f"folder as a bot, use the key `submissions: {os.path.dirname(program) or 'FOLDER'}`"
        )
    return words


def _split(command: str, folder: Path) -> tuple[str, ...]:
    """Split a command line into words. The path of a file is one word, even if it has spaces."""
    path = spelling_of(command.strip(), folder)
    if not (path and (folder / path).is_file()):
        return split_command(command)
    # Without a slash, an executable would be looked for on the PATH.
    return (path if "/" in path or is_script(path) else f"./{path}",)


def default_name(manifest: Manifest) -> str:
    """Name a bot after what it runs.

    >>> default_name(from_command("python3 bots/mine.py --fast", Path()))
    'mine'
    """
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
    house_params = {name: Param(*fields) for name, fields in house.params.items()}
    return Manifest((key, *flags), "builtin", games=games, params=house_params)
