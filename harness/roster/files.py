"""Decides which files are a bot's.

They are its `files:`, else its folder, else the files that its commands name. Left out are what
the ignore list names, what is another bot's or the harness's own, and what a build writes.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import json
from msgspec.structs import replace

from harness import limits
from harness.errors import UsageError
from harness.paths import first_bytes, holds_results, is_database_file, is_installed
from harness.roster.commands import calls_of, is_binary_program, named_paths, words_of
from harness.roster.spec import BotSpec

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# The default ignore list, as gitignore patterns. Letter case does not matter, and {a,b} is either.
# A bot needs none of these in order to play:
DISPOSABLE = """
    .git __pycache__/ core core.[0-9]* !core/ *.{pyc,o,tmp,pid,swp,bak,cache} *~ nohup.out
    *.log *.log.[0-9]* {,*[-_.]}log{,s}{,[0-9]*,[-_.][0-9]*}.{txt,json,jsonl,csv}
"""
# It may need these, but they do not make it another version:
UNCOUNTED = """
    .* node_modules/ /{build,dist,target}/ /{docs,tests}/
    /{readme,licence,license,copying}{,.md,.rst,.txt}
"""
# These are disposable too, unless code lies directly in them:
_SCRATCH = ("cache", "caches", "log", "logs", "tmp")
_BUILD_FOLDERS = ("build", "dist", "target")
_CODE = re.compile(
    r".*\.(py|[cm]?js|ts|c|cc|cpp|h|hpp|rs|java|go|rb|pl|lua|sh)|Makefile|package\.json"
)


def absolute(bot: BotSpec, *names: str) -> Path:
    return Path(os.path.normpath(os.path.join(bot.folder, *names)))


def named_files(bot: BotSpec) -> list[Path]:
    """The existing files that the bot's command and build name."""
    commands = () if bot.kind == "builtin" else (bot.command, bot.build)
    paths = {absolute(bot, name) for each in commands for name in named_paths(each, bot.folder)}
    return sorted(path for path in paths if os.path.isfile(path) and _is_within_reach(bot, path))


def listed_paths(bot: BotSpec, strict: bool = True) -> list[Path]:
    """The files and folders of its `files:` list, with patterns expanded."""
    paths = []
    for entry in bot.files:
        pattern = glob.escape(entry) if os.path.exists(absolute(bot, entry)) else entry
        if not (names := glob.glob(pattern, root_dir=bot.folder, recursive=True)) and strict:
            raise UsageError(f"files: nothing in {bot.folder} matches {entry}")
        paths += [absolute(bot, name) for name in sorted(names)]
    return [path for path in paths if _is_within_reach(bot, path)]


def _is_within_reach(bot: BotSpec, path: Path) -> bool:
    return not bot.self_described or Path(os.path.realpath(path)).is_relative_to(bot.folder)


class Claims:
    """Which paths are spoken for, where bots share a folder or one lies inside another."""

    def __init__(self, bots: Iterable[BotSpec], private: Iterable[Path]) -> None:
        """Note each bot's paths. The `private` ones, such as the config, are no bot's."""
        self.private = {form for path in private for form in (path.absolute(), path.resolve())}
        self.own: dict[str, set[Path]] = {}
        self.homes: dict[str, set[Path]] = {}  # The folders that the sandbox shows a bot.
        for bot in bots:
            folders = [Path(bot.folder)] if bot.kind != "builtin" else []
            paths = [*named_files(bot), *listed_paths(bot, strict=False)]
            if bot.owns_folder:
                paths += folders
            paths = [path for path in paths if not is_installed(path)]
            self.own[bot.name] = {form for path in paths for form in (path, path.resolve())}
            # A submission's folder does not exist, and a stored version's may have gone.
            self.homes[bot.name] = {p.parent if p.is_file() else p for p in paths or folders}
        self.all = self.private.union(*self.own.values())
        self._code: dict[Path, list[Path]] = {}

    def hidden(self) -> set[Path]:
        """What the sandbox keeps from all but its own bot. A `bin` folder holds tools too."""
        return self.all | {
            home for own in self.homes.values() for home in own if home.name != "bin"
        }

    def free_code(self, folder: Path) -> list[Path]:
        """The source files in a folder that nobody claims. Many bots may ask about one folder."""
        if folder not in self._code:
            code = (folder / name for name in _names(folder) if _CODE.fullmatch(name))
            self._code[folder] = [p for p in code if p not in self.all and p.is_file()]
        return self._code[folder]


class BotFiles:
    """One bot's files. `base` is put before every path where they are read from a checkout."""

    def __init__(self, bot: BotSpec, claims: Claims, base: str = "") -> None:
        self._claims, self._base = claims, base
        own = claims.own[bot.name]
        self._mine = own.union(*(path.parents for path in own))
        command, build = (
            tuple(
                base + word if os.path.isfile(base + word) and word[0] == "/" else word
                for word in words
            )
            for words in (bot.command, bot.build)
        )
        self.bot = bot = replace(bot, folder=base + bot.folder, command=command, build=build)
        self._folder = Path(bot.folder)
        # A build folder counts where it is all that there is to run.
        run_from = {Path(word).parts[0] for word in words_of(bot.command) if Path(word).parts}
        needed = [] if bot.build else [f"!/{name}/" for name in run_from & {*_BUILD_FOLDERS}]
        self._own_patterns = (*needed, *bot.ignore)

    @cached_property
    def named(self) -> list[Path]:
        named = (
            p
            for p in named_files(self.bot)
            if os.access(p, os.X_OK) or not _listed(DISPOSABLE, p.name)
        )
        return self._sources(named)

    def counted(self) -> list[Path]:
        """The files that make up its version."""
        found = self._sources(
            [*(() if self.bot.files else self.named), *self._below(everything=False)]
        )
        # A build such as `make` names nothing, and then only the code beside it can be meant.
        return found or (self._beside() if self.bot.build else [])

    def companions(self, everything: bool) -> list[Path]:
        """The files that are frozen with it although they do not count, such as a module beside it.

        With `everything`, it is all that the bot may need where its own folder cannot be reached.
        """
        return [
            *self.named,
            *self._beside(),
            *self._sources(self._below(True) if everything else ()),
        ]

    def named_from_folder(self) -> set[Path]:
        """The files that its commands name by a path from the folder that they run in."""
        return {*self.named} - {*named_files(replace(self.bot, folder="/dev/null"))}

    @cached_property
    def built_programs(self) -> list[Path]:
        """Where its build puts the programs that its command runs, if it has a build."""
        calls = calls_of(self.bot.command) if self.bot.build else ()
        return [absolute(self.bot, c.folder, c.words[0]) for c in calls if "/" in c.words[0]]

    def leaves_out(self, name: str) -> bool:
        """Whether a file at this path from its folder would not count, if there were one."""
        path = self._folder / name
        folders = [self._folder / folder for folder in Path(name).parents[:-1]]
        return self._is_left_out(path, False) or any(self._is_left_out(f, True) for f in folders)

    def is_output(self, path: Path) -> bool:
        """Whether a build wrote this file or folder, when it was run in the bot's own folder."""
        return path in self._outputs or bool(
            self.bot.build
            and (path.suffix in (".class", ".o") or os.path.exists(path / "CMakeCache.txt"))
        )

    @cached_property
    def _outputs(self) -> set[Path]:
        outputs = {absolute(self.bot, name) for name in _noted_outputs(self._folder)}
        outputs.update(filter(is_binary_program, self.built_programs))
        return outputs.union(map(self._folder.joinpath, _BUILD_FOLDERS if self.bot.build else ()))

    def _sources(self, paths: Iterable[Path]) -> list[Path]:
        found = {path for path in paths if not (self.is_output(path) or self._is_foreign(path))}
        return sorted(path for path in found if not is_database_file(path))

    def _beside(self) -> list[Path]:
        bot = self.bot
        if bot.kind == "builtin" or bot.owns_folder or bot.files:
            return []
        folders = {path.parent for path in self.named if _CODE.fullmatch(path.name)}
        folders |= {absolute(bot, call.folder) for call in calls_of(bot.build)}
        beside = (path for folder in folders for path in self._claims.free_code(folder))
        return self._sources(path for path in beside if not self._is_left_out(path, False))

    def _below(self, everything: bool) -> Iterator[Path]:
        bot, seen, count = self.bot, set(), 0
        owned = [self._folder] if bot.owns_folder and bot.kind != "builtin" else []
        roots = listed_paths(bot) or ([] if bot.files else owned)
        yield from filter(Path.is_file, roots)
        folders = list(filter(Path.is_dir, reversed(roots)))
        while folders:
            if (real := (folder := folders.pop()).resolve()) in seen:
                continue
            seen.add(real)
            paths = [folder / name for name in _names(folder)]
            if (count := count + len(paths)) > limits.BOT_FILES:
                raise UsageError(
                    f"its folder holds more than the limit of {limits.BOT_FILES:,} files; "
                    "list the ones that matter under `files:`, or the others under `ignore:`"
                )
            reachable = (p for p in paths if not p.is_symlink() or _is_within_reach(bot, p))
            kept = [p for p in reachable if not self._is_left_out(p, p.is_dir(), everything)]
            folders += filter(Path.is_dir, reversed(kept))
            yield from filter(Path.is_file, kept)

    def _is_foreign(self, path: Path) -> bool:
        usual = Path(str(path).removeprefix(self._base)) if self._base else path
        return usual in self._claims.private or (
            usual in self._claims.all and usual not in self._mine
        )

    def _is_left_out(self, path: Path, is_folder: bool, everything: bool = False) -> bool:
        if self._is_foreign(path) or (is_folder and holds_results(path)):
            return True
        end, relative = "/" if is_folder else "", os.path.relpath(path, self._folder)
        own, above = (
            gitignore(self._own_patterns).check_file(name).include
            for name in (relative + end, os.path.dirname(relative) + "/")
        )
        # `!docs/` brings a folder back, but not the logs and caches in it.
        if own is False and above is not False:
            return False
        name = f"{'' if path.parent == self._folder else '_/'}{path.name}{end}"
        inside = _names(path) if is_folder else []
        if (
            _listed(DISPOSABLE, name)
            or {"pyvenv.cfg", "CACHEDIR.TAG"} & {*inside}
            or self.is_output(path)
        ):
            return True
        if path.name in _SCRATCH and not any(map(_CODE.fullmatch, inside)):
            return True
        return not everything and bool(own or _listed(UNCOUNTED, name))


def _names(folder: Path) -> list[str]:
    return sorted(os.listdir(folder)) if os.access(folder, os.R_OK) and folder.is_dir() else []


def is_disposable(path: str) -> bool:
    """Whether no bot needs the file at this path from its folder."""
    return _listed(DISPOSABLE, path)


def _listed(patterns: str, name: str) -> bool:
    return _compiled(patterns).match_file(name.lower())


@cache
def gitignore(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    """Compile gitignore patterns."""
    from pathspec import GitIgnoreSpec  # It is slow to import, and most commands do without.

    return GitIgnoreSpec.from_lines(patterns)


@cache
def _compiled(patterns: str) -> "GitIgnoreSpec":
    return gitignore(tuple(_expanded(patterns.split())))


def _expanded(patterns: Sequence[str]) -> Iterator[str]:
    for pattern in patterns:
        if found := re.fullmatch(r"(.*?)\{(.*?)\}(.*)", pattern):
            yield from _expanded([found[1] + choice + found[3] for choice in found[2].split(",")])
        else:
            yield pattern


def _noted_outputs(folder: Path) -> list[str]:
    """What a release that built bots in place noted as its builds' outputs."""
    try:
        notes = json.decode(first_bytes(folder / ".harness-builds.json", 16 * limits.MIB))
        return [str(name) for note in notes.values() for name in note["outputs"]]
    except (ValueError, LookupError, AttributeError, TypeError):
        return []
