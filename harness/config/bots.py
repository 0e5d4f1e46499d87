"""Reads a BOT, or a bot's entry in a config, as a `BotSpec`."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from harness.config import params
from harness.config.manifests import (
    Settings,
    default_name,
    from_command,
    read_manifest,
    spelling_of,
    with_settings,
)
from harness.config.shapes import Entries
from harness.errors import UsageError
from harness.versions.commands import SHELL, split_command
from harness.versions.files import Tree
from harness.versions.manifest import MANIFEST_NAME
from harness.versions.sources import Folder

_WORKING_TREE = Tree()


class BotSpec(NamedTuple):
    """A bot as the user named it. No database or repository has been asked about it yet."""

    name: str
    command: str | list[str]  # A path or a command. Empty for a bot that only the database has.
    folder: Path  # The folder that its paths are relative to.
    settings: tuple[Settings, ...] = ()  # A config's keys and `@` values, applied in order.
    version: str = ""  # A git revision, or the beginning of a stored version's label.
    stored_as: str = ""  # The bot's name in the database, if `version` may be a stored one.
    later_settings: tuple[Settings, ...] = ()  # The settings that apply on top of `version`.

    def given(self, settings: Settings) -> "BotSpec":
        """Return a copy with these settings added, to be applied after the others."""
        if self.version:
            return self._replace(later_settings=(*self.later_settings, settings))
        return self._replace(settings=(*self.settings, settings))

    @property
    def path(self) -> Path | None:
        """The file or folder that the bot was named by, or None if there is no such path now."""
        return _existing_path(self.command, self.folder) if isinstance(self.command, str) else None

    @property
    def git_place(self) -> Path:
        """A folder inside the git work tree that holds the bot's revisions."""
        path = self.path
        if path is None:
            return self.folder
        return path if path.is_dir() else path.parent

    def read(self, tree: Tree = _WORKING_TREE) -> Folder:
        """Read the bot's manifest and folder from the files on disk, or from a revision's `tree`.

        Raises UsageError if the bot is missing there, or its bot.yaml or its settings are wrong.
        """
        path = self.path
        if path and (path.is_dir() or path.name == MANIFEST_NAME):
            home = (path if path.is_dir() else path.parent).resolve()
            if not tree.locate(home / MANIFEST_NAME).is_file():
                advice = "" if tree.checkout else "; add one, or give a command"
                raise UsageError(f"{self.command} is a folder with no {MANIFEST_NAME}{advice}")
            bot, _ = read_manifest(home / MANIFEST_NAME, tree)
        elif path and not tree.locate(path.parent.resolve() / path.name).exists():
            raise UsageError(f"there is no {self.command}")
        else:
            bot = Folder(from_command(self.command, self.folder), self.folder, tree=tree)
        for settings in (*self.settings, *self.later_settings):
            bot = with_settings(bot, settings, self.name)
        return bot


def parse_bot(
    bot: str | list[str], folder: Path, known: Mapping[str, BotSpec] | None = None
) -> BotSpec:
    """Read a BOT whose paths are relative to `folder`, and name it after what it runs.

    `known` holds the config's bots by name. It is None if there is no config, and so no database
    that could have stored versions. Raises UsageError if the BOT or its bot.yaml is wrong.

    >>> bot = parse_bot("builtin:greedy@share=0.6", Path())
    >>> bot.name, bot.command
    ('greedy@share=0.6', 'builtin:greedy')
    """
    text = bot.strip() if isinstance(bot, str) else ""
    # A path or a program keeps its meaning, whatever its name holds.
    if "@" in text and not (_existing_path(text, folder) or shutil.which(text)):
        variant = _parse_with_values(text, folder, known) or _parse_with_version(
            text, folder, known
        )
        if variant:
            return variant
    return _current_bot(text or bot, folder)


def bot_from_entry(name: str, entry: Any, folder: Path, known: Mapping[str, BotSpec]) -> BotSpec:
    """Read one entry under a config's `bots`, a BOT or a mapping, or raise UsageError."""
    if not isinstance(entry, Entries):
        return parse_bot(entry, folder, known)._replace(name=name)
    if "dir" in entry:
        bots_dir = _existing_path(entry["dir"], folder)
        if bots_dir is None or not bots_dir.is_dir():
            raise UsageError(f"there is no folder {entry['dir']} in {folder}")
        folder = bots_dir.resolve()
    elif "command" not in entry:
        raise UsageError(f"add a command, or a dir that holds a {MANIFEST_NAME}")
    command = entry.get("command", ".")
    # A file that a build has yet to write may have an @ in its name, which is then no version.
    bot = _current_bot(command, folder) if "build" in entry else parse_bot(command, folder, known)
    return bot._replace(name=name).given(entry)


def _current_bot(command: str | list[str], folder: Path) -> BotSpec:
    """Read a path or a command that has no version or values after it."""
    bot = BotSpec("", command, folder)
    described = bot.read()
    if described.manifest_file:
        _, name = read_manifest(described.manifest_file, _WORKING_TREE)
        return bot._replace(name=name)
    return bot._replace(name=default_name(described.manifest))


def _parse_with_values(
    text: str, folder: Path, known: Mapping[str, BotSpec] | None
) -> BotSpec | None:
    """Read a BOT that ends in values, as in `mybot@share=0.6`, or return None if it does not."""
    suffix = params.VALUES.search(text)
    if not suffix:
        return None
    base = text[: suffix.start()]
    # Values may follow a comma only after a version, as in `mybot@HEAD,share=0.6`.
    if suffix[0].startswith(",") and "@" not in base:
        return None
    if known and base in known:
        bot = known[base]
    elif _existing_path(base, folder) or base.lower().startswith("builtin:"):
        bot = _current_bot(base, folder)
    else:
        earlier = _parse_with_version(base, folder, known)
        if not earlier:
            return None
        bot = earlier
    values = params.parse_values(suffix[1])
    name = f"{bot.name}@{params.format_values(values)}"
    return bot._replace(name=name).given({"values": values})


def _parse_with_version(
    text: str, folder: Path, known: Mapping[str, BotSpec] | None
) -> BotSpec | None:
    """Read a BOT that ends in a version or a revision, or return None if it is a command."""
    # The bot's own name may hold an @ too, so each one is tried, from the left.
    for at_sign in re.finditer("@", text):
        base = text[: at_sign.start()]
        version = text[at_sign.end() :]
        # A revision has spaces only inside braces, as in `main@{2 days ago}`.
        has_spaces = len(re.sub(r"\{.*\}", "", version).split()) > 1
        if not base or not version or has_spaces:
            continue
        path = _existing_path(base, folder)
        if known and base in known:
            bot = known[base]
            bot = bot._replace(settings=bot.settings + bot.later_settings)
        elif path and path.is_dir() and not (path / MANIFEST_NAME).exists():
            bot = BotSpec(path.resolve().name, base, folder)
        elif path:
            bot = _current_bot(base, folder)
        elif known is not None and not _is_command(text, folder):
            bot = BotSpec(base, "", folder)
        else:
            continue
        name = f"{bot.name}@{version}"
        stored_as = "" if known is None else base
        return bot._replace(name=name, version=version, stored_as=stored_as, later_settings=())
    return None


def _is_command(text: str, folder: Path) -> bool:
    try:
        words = split_command(text)
    except UsageError:
        return False
    has_scheme = text.lower().startswith(("builtin:", "gtp:"))
    is_program = words[:2] == SHELL or shutil.which(words[0]) or _existing_path(words[0], folder)
    return bool(has_scheme or is_program)


def _existing_path(text: str, folder: Path) -> Path | None:
    spelling = spelling_of(text.strip(), folder)
    return folder / spelling if spelling else None
