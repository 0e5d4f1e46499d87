"""Finds the file that a failed bot lacked, and tells the user how to add it to the bot."""

import glob
import os
import re
import sys
from pathlib import Path

from harness.paths import holds_results, is_environment
from harness.versions import ignoring
from harness.versions.snapshot import Snapshot

# A quoted name, or a word with a dot or a slash in it.
_NAME = re.compile(r"""['"`‘]([^'"`’\n]{1,300})['"`’]|([\w.+/-]*[\w.][./][\w.+/-]*\w)""")
_NOT_FOUND = re.compile(r"(?i)no such|no module|not found|not find|ENOENT")
_STACK_FRAME = re.compile(r'\s*(File "|at )')


def advise(bot: Snapshot, error: str, is_build: bool = False) -> str:
    """Say what to add to a bot whose `error` names a file that its version lacks.

    The file must exist in or near the bot's folder. `is_build` says that the error came from the
    build. The result is empty if there is no advice.
    """
    if not bot.local.home:
        return ""
    lines = [line for line in error.splitlines()[-200:] if not _STACK_FRAME.match(line)]
    names = [quoted or bare for line in reversed(lines) for quoted, bare in _NAME.findall(line)]
    for name in list(dict.fromkeys(names))[:100]:
        path = _find_nearby(bot, name.replace("\0", ""))
        if path is None:
            continue
        if advice := _advice_for(bot, os.path.relpath(path, bot.local.home), is_build):
            return advice
    if _NOT_FOUND.search(error) and not (bot.files or bot.whole or bot.is_tool):
        return "Its command names no file, so it has none. If it needs its folder, give it a `dir`."
    return ""


def _find_nearby(bot: Snapshot, name: str) -> Path | None:
    """Find the file, folder or module that a name in an error may mean, near the bot's folder."""
    home = Path(bot.local.home)
    if name.startswith((sys.prefix, sys.base_prefix, "/usr/", "/bin/", "/lib", "/dev/", "/proc/")):
        return None
    module = name.replace(".", "/") if re.fullmatch(r"[\w.]+", name) else name
    spellings = [glob.escape(spelling) for spelling in (name, f"{module}.py", f"{name}.js")]
    folders = ["."]
    if not os.path.isabs(name):
        bot_folders = {os.path.dirname(file) or "." for file in list(bot.files)[:20]}
        folders += [*map(glob.escape, sorted(bot_folders)), "..", "*", "../*"]
    for folder in folders:
        matches = []
        for spelling in spellings:
            matches += sorted(glob.glob(os.path.join(folder, spelling), root_dir=home))
        if matches:
            paths = (Path(os.path.normpath(home / match)) for match in matches)
            return next((path for path in paths if not home.is_relative_to(path)), None)
    return None


def _advice_for(bot: Snapshot, name: str, is_build: bool) -> str:
    """Say how to give the bot this path, or return "" if it has the path or must not get it."""
    relative = Path(name)
    path = bot.local.home / relative
    if any(map(relative.is_relative_to, bot.local.packages)):
        problem = f"{name} is installed on this machine, and a build never uses that"
        return f"{problem}. Have it install its own." if is_build else ""
    present = [file for file, details in bot.files.items() if is_build or not details.for_build]
    if any(Path(file).is_relative_to(name) for file in (*present, *bot.local.env_files)):
        return ""
    if any(holds_results(folder) or is_environment(folder) for folder in (path, *path.parents)):
        return ""
    if bot.manifest.state and relative.is_relative_to(bot.manifest.state):
        return ""
    problem = f"{name} exists, but is not in the bot's version"
    if ignoring.matches(ignoring.ENV_FILES, path.name):
        return f"{problem}, and a bot in the sandbox never gets it. Give it its values under `env`."
    if ignoring.matches_path(ignoring.CREDENTIALS, name):
        setting = f'ignore: ["!{path.name}"]'
        return f"{problem}, as it looks like a credential. If it is none, add `{setting}`."
    return f"{problem}. If the bot needs it, add `{_files_setting(bot, name, present)}`."


def _files_setting(bot: Snapshot, name: str, present: list[str]) -> str:
    """Write a `files` setting that keeps the bot's `present` files, and adds `name`."""
    entries = list(bot.manifest.files)
    if not entries:
        loose = [file for file in present if not any(map(Path(file).is_relative_to, bot.whole))]
        entries = [*bot.whole, *loose]
    # For a file in a folder beside the bot's, such as ../common, suggest that whole folder.
    home = Path(bot.local.home)
    is_beside = name.startswith("../") and not home.is_relative_to((home / name).resolve().parent)
    entries.append(os.path.dirname(name) if is_beside else name)
    quoted = [entry if re.fullmatch(r"[\w./-]+", entry) else f'"{entry}"' for entry in entries]
    return f"files: [{', '.join(quoted)}]"
