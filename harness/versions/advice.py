"""Finds the file that a failed bot lacked, and says how to give it that file."""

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
    """Say what to add, if an error names a file that lies around the bot but is not in it."""
    if not bot.local.home:
        return ""
    lines = [line for line in error.splitlines()[-200:] if not _STACK_FRAME.match(line)]
    names = [a or b for line in reversed(lines) for a, b in _NAME.findall(line)]
    for name in list(dict.fromkeys(names))[:100]:
        for path in _candidates(bot, name.replace("\0", "")):
            if advice := _cure(bot, os.path.relpath(path, bot.local.home), is_build):
                return advice
    if _NOT_FOUND.search(error) and not (bot.files or bot.whole or bot.is_tool):
        return "Its command names no file, so it has none. If it needs its folder, give it a `dir`."
    return ""


def _candidates(bot: Snapshot, name: str) -> list[Path]:
    """List what a name may stand for: a path, a module, or a file in a folder close by."""
    home = Path(bot.local.home)
    if name.startswith((sys.prefix, sys.base_prefix, "/usr/", "/bin/", "/lib", "/dev/", "/proc/")):
        return []
    module = name.replace(".", "/") if re.fullmatch(r"[\w.]+", name) else name
    spellings = [glob.escape(each) for each in (name, f"{module}.py", f"{name}.js")]
    own = {os.path.dirname(file) or "." for file in list(bot.files)[:20]}
    places = [".", *map(glob.escape, sorted(own)), "..", "*", "../*"]
    for place in places[: 1 if os.path.isabs(name) else None]:
        patterns = (os.path.join(place, each) for each in spellings)
        found = [path for each in patterns for path in sorted(glob.glob(each, root_dir=home))]
        if found:
            paths = [Path(os.path.normpath(home / path)) for path in found]
            return [path for path in paths if not home.is_relative_to(path)][:1]
    return []


def _cure(bot: Snapshot, name: str, is_build: bool) -> str:
    path, manifest = Path(bot.local.home, name), bot.manifest
    if any(Path(name).is_relative_to(each) for each in bot.local.packages):
        cure = f"{name} is installed on this machine, and a build never uses that. Have it install"
        return f"{cure} its own." if is_build else ""
    has = [file for file, details in bot.files.items() if is_build or not details.for_build]
    if any(Path(each).is_relative_to(name) for each in (*has, *bot.local.env_files)):
        return ""
    if any(holds_results(each) or is_environment(each) for each in (path, *path.parents)):
        return ""
    if manifest.state and Path(name).is_relative_to(manifest.state):
        return ""
    lack = f"{name} exists, but is not in the bot's version"
    if ignoring.matches(ignoring.ENV_FILES, path.name):
        return f"{lack}, and a bot in the sandbox never gets it. Give it its values under `env`."
    if ignoring.matches_path(ignoring.CREDENTIALS, name):
        return (
            f'{lack}, as it looks like a credential. If it is none, add `ignore: ["!{path.name}"]`.'
        )
    folder = os.path.dirname(name)
    is_shared = name.startswith("../") and not Path(bot.local.home).is_relative_to(
        path.resolve().parent
    )
    loose = [each for each in has if not any(Path(each).is_relative_to(w) for w in bot.whole)]
    entries = [*(manifest.files or [*bot.whole, *loose]), folder if is_shared else name]
    quoted = [each if re.fullmatch(r"[\w./-]+", each) else f'"{each}"' for each in entries]
    return f"{lack}. If the bot needs it, add `files: [{', '.join(quoted)}]`."
