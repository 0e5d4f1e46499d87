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

_LIVE = Tree()


class BotSpec(NamedTuple):
    """A bot as the user named it. No database or repository has been asked about it yet."""

    name: str
    command: str | list[str]  # A path, or a command. Empty for one that can only be stored.
    folder: Path  # Where its paths are from.
    settings: tuple[Settings, ...] = ()
    version: str = ""  # A revision, or the beginning of a stored version's label.
    stored_as: str = ""  # The bot of the config whose version that may be.
    later_settings: tuple[Settings, ...] = ()  # Those that were given after the version.

    def given(self, settings: Settings) -> "BotSpec":
        if self.version:
            return self._replace(later_settings=(*self.later_settings, settings))
        return self._replace(settings=(*self.settings, settings))

    @property
    def path(self) -> Path | None:
        """The file or folder that it was named by, if it is there now."""
        return _existing(self.command, self.folder) if isinstance(self.command, str) else None

    @property
    def git_place(self) -> Path:
        """A folder of the work tree that its revisions are in."""
        path = self.path
        return self.folder if path is None else path if path.is_dir() else path.parent

    def describe(self, tree: Tree = _LIVE) -> Folder:
        """Read what the bot is in these files: today's, or a revision's."""
        path = self.path
        if path and (path.is_dir() or path.name == MANIFEST_NAME):
            home = (path if path.is_dir() else path.parent).resolve()
            if not tree.locate(home / MANIFEST_NAME).is_file():
                advice = "" if tree.checkout else "; add one, or give a command"
                raise UsageError(f"{self.command} is a folder with no {MANIFEST_NAME}{advice}")
            bot = read_manifest(home / MANIFEST_NAME, tree)[0]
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
    """Read a BOT whose paths are from `folder`, and name it after what it runs.

    `known` has the bots of a config, if there is one, and so a database to look in.
    """
    text = bot.strip() if isinstance(bot, str) else ""
    # A path or a program keeps its meaning, whatever its name holds.
    if "@" in text and not (_existing(text, folder) or shutil.which(text)):
        variant = _with_values(text, folder, known) or _earlier(text, folder, known)
        if variant:
            return variant
    return _present(text or bot, folder)


def bot_from_entry(name: str, entry: Any, folder: Path, known: Mapping[str, BotSpec]) -> BotSpec:
    if not isinstance(entry, Entries):
        return parse_bot(entry, folder, known)._replace(name=name)
    if "dir" in entry:
        own = _existing(entry["dir"], folder)
        if own is None or not own.is_dir():
            raise UsageError(f"there is no folder {entry['dir']} in {folder}")
        folder = own.resolve()
    elif "command" not in entry:
        raise UsageError(f"add a command, or a dir that holds a {MANIFEST_NAME}")
    command = entry.get("command", ".")
    # What a build is going to write may have an @ in its name.
    bot = _present(command, folder) if "build" in entry else parse_bot(command, folder, known)
    return bot._replace(name=name).given(entry)


def _present(command: str | list[str], folder: Path) -> BotSpec:
    bot = BotSpec("", command, folder)
    described = bot.describe()
    if described.manifest_file:
        return bot._replace(name=read_manifest(described.manifest_file, _LIVE)[1])
    return bot._replace(name=default_name(described.manifest))


def _with_values(text: str, folder: Path, known: Mapping[str, BotSpec] | None) -> BotSpec | None:
    """Read a BOT that ends in values, as in `mybot@share=0.6`. None if it is not one."""
    found = params.VALUES.search(text)
    if not found or (found[0][0] == "," and "@" not in text[: found.start()]):
        return None
    base = text[: found.start()]
    if known and base in known:
        bot = known[base]
    elif _existing(base, folder) or base.lower().startswith("builtin:"):
        bot = _present(base, folder)
    elif earlier := _earlier(base, folder, known):
        bot = earlier
    else:
        return None
    values = params.parse_values(found[1])
    name = f"{bot.name}@{params.format_values(values)}"
    return bot._replace(name=name).given({"values": values})


def _earlier(text: str, folder: Path, known: Mapping[str, BotSpec] | None) -> BotSpec | None:
    """Read a BOT that ends in a version or a revision. None if it is not one, but a command."""
    splits = [(text[: at.start()], text[at.end() :]) for at in re.finditer("@", text)]
    for base, version in splits:
        if not (base and version) or len(re.sub(r"\{.*\}", "", version).split()) > 1:
            continue
        path, stored_as = _existing(base, folder), "" if known is None else base
        if known and base in known:
            bot = known[base]._replace(settings=known[base].settings + known[base].later_settings)
        elif path and path.is_dir() and not (path / MANIFEST_NAME).exists():
            bot = BotSpec(path.resolve().name, base, folder)
        elif path:
            bot = _present(base, folder)
        elif known is not None and not _is_command(text, folder):
            bot = BotSpec(base, "", folder)
        else:
            continue
        name = f"{bot.name}@{version}"
        return bot._replace(name=name, version=version, stored_as=stored_as, later_settings=())
    return None


def _is_command(text: str, folder: Path) -> bool:
    try:
        words = split_command(text)
    except UsageError:
        return False
    has_scheme = text.lower().startswith(("builtin:", "gtp:"))
    is_program = words[:2] == SHELL or shutil.which(words[0]) or _existing(words[0], folder)
    return bool(has_scheme or is_program)


def _existing(text: str, folder: Path) -> Path | None:
    spelling = spelling_of(text.strip(), folder)
    return folder / spelling if spelling else None
