"""Which files make up a bot."""

import glob
import json
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from harness import limits
from harness.errors import UsageError
from harness.paths import is_database_file
from harness.roster.commands import is_binary_program, is_interpreter, words_of
from harness.roster.spec import BotSpec
from harness.seeds import derive

_CACHE_FOLDERS = frozenset(["__pycache__", "node_modules", "cache", "caches", "log", "logs", "tmp"])
_BUILD_FOLDERS = frozenset(["build", "dist", "target"])
_LITTER = re.compile(
    r"(.*\.(log(\.\d+)?|pyc|o|tmp|pid|swp|bak|cache)|(.*[-_.])?logs?([-_.].*)?\.(txt|jsonl?|csv)"
    r"|.*~|core(\.\d+)?|nohup\.out|logs?)",
    re.IGNORECASE,
)
_CODE = re.compile(
    r".*\.(py|[cm]?js|ts|c|cc|cpp|h|hpp|rs|java|go|rb|pl|lua|sh)|Makefile|package\.json"
)


def absolute(bot: BotSpec, name: str) -> Path:
    return Path(os.path.normpath(os.path.join(bot.folder, name)))


def named_files(bot: BotSpec) -> list[Path]:
    """The existing files that the bot's command and build name."""
    names = []
    for command in (bot.command, bot.build) if bot.kind != "builtin" else ():
        words = words_of(command)
        for last, word in zip(["", *words], words, strict=False):
            if last == "-m":
                module = word.replace(".", "/")
                names += [f"{module}.py", *_matches(bot, f"{glob.escape(module)}/**/*.py")]
            elif not is_interpreter(word):
                names += [
                    word,
                    word.partition("=")[2],
                    *(_matches(bot, word) if "*" in word else ()),
                ]
    paths = dict.fromkeys(absolute(bot, name) for name in names if name)
    return [path for path in paths if os.path.isfile(path) and is_within_reach(bot, path)]


def _matches(bot: BotSpec, pattern: str) -> list[str]:
    return sorted(glob.glob(pattern, root_dir=bot.folder, recursive=True))


def is_within_reach(bot: BotSpec, path: Path) -> bool:
    return not bot.self_described or path.resolve().is_relative_to(bot.folder)


def listed_paths(bot: BotSpec) -> list[Path]:
    """The files and folders of its `files:` list, patterns expanded."""
    paths = []
    for entry in bot.files:
        names = [entry] if os.path.exists(absolute(bot, entry)) else _matches(bot, entry)
        if not names:
            raise UsageError(f"bot {bot.name}: files: nothing in {bot.folder} matches {entry}")
        paths += [absolute(bot, name) for name in names]
    return [path for path in paths if is_within_reach(bot, path)]


def source_files(bot: BotSpec, foreign: Collection[Path]) -> list[Path]:
    """The files of its version: its `files:`, else its own folder, else those that it names."""
    if bot.kind == "builtin":
        return []
    named = [path for path in named_files(bot) if not _LITTER.fullmatch(path.name)]
    if bot.files:
        roots, named = listed_paths(bot), []
    else:
        roots = [Path(bot.folder)] if bot.owns_folder else []
    found = {*named, *(root for root in roots if root.is_file())}
    # A build folder counts where it is all that there is to run.
    run_from = {Path(word).parts[0] for word in words_of(bot.command) if Path(word).parts}
    skipped = _CACHE_FOLDERS | (_BUILD_FOLDERS if bot.build else _BUILD_FOLDERS - run_from)
    for root in roots:
        found.update(p for p in walk(bot, root, skipped, foreign) if not _LITTER.fullmatch(p.name))
    outputs = set(read_stamp(bot)[1])
    return sorted(
        path
        for path in found - outputs
        if path not in foreign and not is_database_file(path) and not _looks_built(bot, path)
    )


def _looks_built(bot: BotSpec, path: Path) -> bool:
    """For output from before the harness first built the bot."""
    if not bot.build:
        return False
    return path.suffix == ".class" or (
        path == absolute(bot, bot.command[0]) and is_binary_program(path)
    )


def companion_files(bot: BotSpec, foreign: Collection[Path]) -> list[Path]:
    """Code beside a bot that has no folder of its own, which it may import or include."""
    if bot.kind == "builtin" or bot.owns_folder or bot.files:
        return []
    folders = {path.parent for path in named_files(bot) if _CODE.fullmatch(path.name)}
    outputs = set(read_stamp(bot)[1])
    return sorted(
        path
        for folder in folders | ({Path(bot.folder)} if bot.build else set())
        for path in folder.iterdir()
        if _CODE.fullmatch(path.name) and path.is_file()
        if path not in foreign and path not in outputs
    )


def walk(
    bot: BotSpec, root: Path, skipped: Collection[str], foreign: Collection[Path]
) -> Iterator[Path]:
    """The regular files below a folder, but for hidden ones and those of tools and other bots."""
    count = 0
    for folder, folders, names in os.walk(root):
        if Path(folder) != root and {"pyvenv.cfg", "CACHEDIR.TAG"} & set(names):
            folders.clear()
            continue
        folders[:] = [
            name
            for name in folders
            if not (name.startswith(".") or name in skipped or Path(folder, name) in foreign)
        ]
        count += len(names)
        if count > limits.BOT_FILES:
            raise UsageError(
                f"bot {bot.name}: {root} holds more than the limit of {limits.BOT_FILES:,} files; "
                "list the ones that matter under `files:`"
            )
        for name in names:
            path = Path(folder, name)
            if not name.startswith(".") and path.is_file() and is_within_reach(bot, path):
                yield path


def stamp_path(bot: BotSpec) -> Path:
    """Where a build notes what it was made from and what it wrote."""
    return Path(bot.folder, f".harness-build-{derive(*bot.build)[:8]}.json")


def read_stamp(bot: BotSpec) -> tuple[str, list[Path]]:
    try:
        stamp = json.loads(stamp_path(bot).read_bytes()) if bot.build else {}
        return stamp["sources"], [absolute(bot, name) for name in stamp["outputs"]]
    except (OSError, ValueError, LookupError, TypeError):
        return "", []


def write_stamp(bot: BotSpec, sources: str, outputs: Collection[Path]) -> None:
    names = sorted(os.path.relpath(path, bot.folder) for path in outputs)
    stamp_path(bot).write_text(json.dumps({"sources": sources, "outputs": names}) + "\n")
