"""Which files make up a bot's version, and which it needs in order to run elsewhere."""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from harness import limits
from harness.errors import UsageError
from harness.paths import REPORT_LIST, is_database_file
from harness.roster import stamps
from harness.roster.commands import calls_of, is_binary_program, is_interpreter, words_of
from harness.roster.spec import BotSpec

_SCRATCH_FOLDERS = frozenset(["cache", "caches", "log", "logs", "tmp"])
_BUILD_FOLDERS = frozenset(["build", "dist", "target"])
_MARKS_OF_A_TOOLS_FOLDER = ("pyvenv.cfg", "CACHEDIR.TAG", REPORT_LIST)
_LITTER = re.compile(
    r".*\.(log(\.\d+)?|pyc|o|tmp|pid|swp|bak|cache)|(.*[-_.])?logs?[-_.\d]*\.(txt|jsonl?|csv)"
    r"|.*~|core(\.\d+)?|nohup\.out|logs?",
    re.IGNORECASE,
)
_CODE = re.compile(
    r".*\.(py|[cm]?js|ts|c|cc|cpp|h|hpp|rs|java|go|rb|pl|lua|sh)|Makefile|package\.json"
)


def is_code(path: Path) -> bool:
    return bool(_CODE.fullmatch(path.name))


def is_litter(path: Path) -> bool:
    return bool(_LITTER.fullmatch(path.name))


def absolute(bot: BotSpec, *names: str) -> Path:
    return Path(os.path.normpath(os.path.join(bot.folder, *names)))


def named_files(bot: BotSpec, by_build_too: bool = True) -> list[Path]:
    """The existing files that the bot's command and build name."""
    commands = [bot.command, bot.build if by_build_too else ()] if bot.kind != "builtin" else []
    paths: dict[Path, None] = {}
    for words, folder, _ in (call for command in commands for call in calls_of(command)):
        for last, word in zip(["", *words], words, strict=False):
            if last == "-m":
                module = glob.escape(word.replace(".", "/"))
                names = _matches(bot, folder, f"{module}.py", f"{module}/**/*.py")
            elif "*" in word:
                names = _matches(bot, folder, word)
            else:
                names = [] if is_interpreter(word) else [word, word.partition("=")[2]]
            paths |= dict.fromkeys(absolute(bot, folder, name) for name in names if name)
    return [path for path in paths if os.path.isfile(path) and _is_within_reach(bot, path)]


def _matches(bot: BotSpec, folder: str, *patterns: str) -> list[str]:
    root = absolute(bot, folder)
    return sorted(n for each in patterns for n in glob.glob(each, root_dir=root, recursive=True))


def _is_within_reach(bot: BotSpec, path: Path) -> bool:
    return not bot.self_described or Path(os.path.realpath(path)).is_relative_to(bot.folder)


def listed_paths(bot: BotSpec) -> list[Path]:
    """The files and folders of its `files:` list, patterns expanded."""
    paths = []
    for entry in bot.files:
        names = [entry] if os.path.exists(absolute(bot, entry)) else _matches(bot, "", entry)
        if not names:
            raise UsageError(f"bot {bot.name}: files: nothing in {bot.folder} matches {entry}")
        paths += [absolute(bot, name) for name in names]
    return [path for path in paths if _is_within_reach(bot, path)]


def roots_of(bot: BotSpec) -> list[Path]:
    """Its `files:`, else its own folder, else nothing."""
    if bot.kind == "builtin":
        return []
    return listed_paths(bot) if bot.files else [Path(bot.folder)] if bot.owns_folder else []


def source_files(bot: BotSpec, foreign: Collection[Path]) -> list[Path]:
    """The files of its version."""
    # A build folder counts where it is all that there is to run.
    run_from = {Path(word).parts[0] for word in words_of(bot.command) if Path(word).parts}
    skipped = {"node_modules", *(_BUILD_FOLDERS if bot.build else _BUILD_FOLDERS - run_from)}
    found = _inputs(
        bot,
        foreign,
        [] if bot.files else named_files(bot),
        lambda path: path.name.startswith(".") or (path.name in skipped and path.is_dir()),
    )
    # A build such as `make` names nothing, and then only the code beside it can be meant.
    return found or (_neighbors(bot, foreign, is_code) if bot.build else [])


def build_inputs(bot: BotSpec, foreign: Collection[Path]) -> list[Path]:
    """Its sources, and the code beside them that they may include."""
    return sorted({*source_files(bot, foreign), *_neighbors(bot, foreign, is_code)})


def travelling_files(bot: BotSpec, foreign: Collection[Path], with_data: bool) -> list[Path]:
    """All that a copy of it needs. Of what lies beside a bot with no folder, that is a guess."""
    found = _inputs(
        bot, foreign, named_files(bot), lambda path: path.name in (".git", stamps.FILE_NAME)
    )
    beside = _neighbors(bot, foreign, lambda path: with_data or is_code(path))
    return sorted({*found, *beside})


def _inputs(
    bot: BotSpec, foreign: Collection[Path], named: list[Path], skip: Callable[[Path], bool]
) -> list[Path]:
    found = {path for path in named if not is_litter(path)}
    for root in roots_of(bot):
        below = walk(bot, root, lambda path: path in foreign or is_litter(path) or skip(path))
        found.update([root] if root.is_file() else below)
    return _without_outputs(bot, found - set(foreign))


def _neighbors(bot: BotSpec, foreign: Collection[Path], keep: Callable[[Path], bool]) -> list[Path]:
    if bot.kind == "builtin" or bot.owns_folder or bot.files:
        return []
    folders = {path.parent for path in named_files(bot) if is_code(path)}
    folders |= {absolute(bot, call.folder) for call in calls_of(bot.build)}
    beside = (path for folder in folders if folder.is_dir() for path in folder.iterdir())
    visible = (p for p in beside if not (p in foreign or p.name.startswith(".") or is_litter(p)))
    return _without_outputs(bot, {path for path in visible if keep(path) and path.is_file()})


def _without_outputs(bot: BotSpec, paths: set[Path]) -> list[Path]:
    paths -= stamps.all_outputs(bot)
    if bot.build:
        # These may have been built before the harness first did.
        programs = {absolute(bot, c.folder, c.words[0]) for c in calls_of(bot.command)}
        paths = {p for p in paths if p.suffix != ".class"} - {*filter(is_binary_program, programs)}
    return sorted(path for path in paths if not is_database_file(path))


def walk(bot: BotSpec, root: Path, skip: Callable[[Path], bool]) -> Iterator[Path]:
    """The files below a folder, but for those of tools, caches and logs."""
    count, visited = 0, set()
    for name, folders, names in os.walk(root, followlinks=True):
        folder, real = Path(name), os.path.realpath(name)
        if real in visited or (folder != root and _is_disposable(folder, names)):
            folders.clear()
            continue
        visited.add(real)
        count += len(names)
        if count > limits.BOT_FILES:
            raise UsageError(
                f"bot {bot.name}: {root} holds more than the limit of {limits.BOT_FILES:,} files; "
                "list the ones that matter under `files:`"
            )
        wanted = [
            path
            for path in map(folder.joinpath, sorted(folders + names))
            if (path.name in _SCRATCH_FOLDERS and path.is_dir()) or not skip(path)
            if not path.is_symlink() or _is_within_reach(bot, path)
        ]
        folders[:] = [path.name for path in wanted if path.is_dir()]
        yield from filter(Path.is_file, wanted)


def _is_disposable(folder: Path, names: list[str]) -> bool:
    if folder.name in _SCRATCH_FOLDERS and not any(map(_CODE.fullmatch, names)):
        return True
    return folder.name == "__pycache__" or any(mark in names for mark in _MARKS_OF_A_TOOLS_FOLDER)
