"""Decides which files are a bot's. docs/versions.md states the rules."""

import glob
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from harness import limits
from harness.errors import UsageError
from harness.paths import first_bytes, holds_results, is_database_file, is_environment, is_too_wide
from harness.versions import ignoring
from harness.versions.commands import (
    TOOLCHAINS,
    as_typed,
    calls_of,
    is_binary_program,
    possible_paths,
)
from harness.versions.ignoring import gitignore, matches
from harness.versions.manifest import Manifest

_LANGUAGES = (
    ".py .so", ".js .mjs .cjs .ts .json", ".c .cc .cpp .cxx .h .hpp", ".java .class",
    ".rs", ".go", ".rb", ".pl .pm", ".lua", ".php", ".sh",
)  # fmt: skip
_LANGUAGE_OF = {suffix: language for language in _LANGUAGES for suffix in language.split()}
# These work on the whole folder that they run in, unless they are given a path.
_PROJECT_TOOLS = re.compile(r"g?make|cmake|ninja|meson|cargo|go|mvn|gradle|dotnet|p?npm|yarn")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")


class Tree(NamedTuple):
    """Where files are read: in place, or those of the work tree `top` below a `checkout`."""

    top: Path = Path("/")
    checkout: str = ""

    def locate(self, path: Path) -> Path:
        is_moved = self.checkout and path.is_relative_to(self.top)
        return Path(f"{self.checkout}{path}") if is_moved else path

    def resolve(self, path: Path) -> Path:
        return Path(os.path.realpath(self.locate(path)).removeprefix(self.checkout))

    def find(self, folder: Path, pattern: str) -> list[Path]:
        """List what a path, or else a pattern, stands for."""
        path = Path(os.path.normpath(folder / pattern))
        if os.path.exists(self.locate(path)):
            return [path]
        start = next(each for each in path.parents if os.path.isdir(self.locate(each)))
        found = glob.glob(str(path.relative_to(start)), root_dir=self.locate(start), recursive=True)
        return [start / name for name in sorted(found)]

    def entries(self, folder: Path) -> list[Path]:
        return [folder / name for name in sorted(os.listdir(self.locate(folder)))]

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(self.locate(path))


class Claims(NamedTuple):
    """What is not just any bot's to take, in a run of several."""

    private: frozenset[Path] = frozenset()  # Such as the config and the results.
    taken: frozenset[Path] = frozenset()  # Each bot's folder and state, and the files it names.
    sandbox: bool = False


def named_paths(manifest: Manifest, folder: Path, tree: Tree) -> set[Path]:
    """Find the files, and the folders near by, that a bot's commands and variables name."""
    if manifest.kind == "builtin":
        return set()
    found = set()
    texts = [*manifest.env.values(), *re.findall(r"\b\w+=(\S+)", as_typed(manifest.command))]
    names = [(folder, name) for text in texts for name in text.split(":") if name]
    for call in (*calls_of(manifest.command), *calls_of(manifest.build)):
        names += [(folder / call.folder, name) for name in possible_paths(call)]
    for place, name in names:
        if "*" in name or os.path.exists(tree.locate(Path(os.path.normpath(place / name)))):
            for path in tree.find(place, name):
                is_near = path.is_relative_to(folder) or not os.path.isabs(name)
                if os.path.isfile(tree.locate(path)) or (is_near and path not in place.parents):
                    found.add(path)
    return found - {folder, *folder.parents}


def is_installed(path: Path, folder: Path) -> bool:
    """Whether it is a tool or lies among packages, and so belongs to the machine."""
    if any(each.name == "node_modules" or is_environment(each) for each in path.parents):
        return True
    on_path = str(path.parent) in os.get_exec_path() or path.name in TOOLCHAINS
    return str(path.parent) in _SYSTEM_FOLDERS or (on_path and not path.is_relative_to(folder))


class Selection:
    """One bot's files and folders, by their usual absolute paths."""

    def __init__(
        self, manifest: Manifest, folder: Path, tree: Tree, claims: Claims, bounds: Sequence[Path]
    ) -> None:
        """Begin with nothing. If there are `bounds`, nothing beyond them is ever taken."""
        self._manifest, self._folder, self._tree = manifest, folder, tree
        self._claims, self._bounds = claims, bounds
        self.files: set[Path] = set()
        self.for_build: set[Path] = set()
        self.tools: set[Path] = set()  # Files that count, but run where they are.
        self.folders: set[Path] = {folder}
        self.whole: set[Path] = set()
        self.named = set(filter(self.may_reach, named_paths(manifest, folder, tree)))
        self._on_the_way = {folder, *folder.parents}.union(*(p.parents for p in self.named))
        self._others: list[Path] = []  # What was left out because another bot names it.
        self._state = Path(os.path.normpath(folder / manifest.state)) if manifest.state else None
        built = calls_of(manifest.command) if manifest.build else ()
        self._built = {path for c in built for path in tree.find(folder / c.folder, c.words[0])}

    def may_reach(self, path: Path) -> bool:
        return not self._bounds or any(map(self._tree.resolve(path).is_relative_to, self._bounds))

    def add_listed(self, paths: Collection[Path]) -> None:
        """Take these files and folders, and what the commands name."""
        self._on_the_way.update(*(path.parents for path in paths))
        for path in paths:
            self._add(path, is_wanted=True)
        self.add_named()
        if not self._claims.sandbox:
            self._follow([path for path in self._others if not self._tree.is_folder(path)])

    def add_named(self) -> None:
        """Take what the commands name, and make room for what they write."""
        for path in sorted(self.named - self.files):
            is_folder = self._tree.is_folder(path)
            if is_installed(path, self._folder):
                self.tools.update([] if is_folder else [path])
            elif is_folder and any(map(path.is_relative_to, self.whole)):
                if os.path.exists(self._tree.locate(path.parent / "CACHEDIR.TAG")):
                    self._add(path)
            elif not is_folder or path not in self._on_the_way:
                is_program = not is_folder and os.access(self._tree.locate(path), os.X_OK)
                is_litter = matches(f"{ignoring.LITTER} {ignoring.LOGS}", path.name)
                self._add(path, is_wanted=not is_folder and (is_program or not is_litter))
        text = f"{as_typed(self._manifest.command)} {as_typed(self._manifest.build)}"
        for name in re.findall(r"(?<![\w./-])[\w.][\w./-]*(?=/)", text):
            self.folders.update(filter(self._tree.is_folder, self._tree.find(self._folder, name)))

    def add_neighbours(self) -> None:
        """Take what a lone program's commands name, and the neighbours that those files name."""
        tree, sandbox = self._tree, self._claims.sandbox
        working = {self._folder}
        for call in (*calls_of(self._manifest.command), *calls_of(self._manifest.build)):
            place = Path(os.path.normpath(self._folder / call.folder))
            working.add(place)
            named = {path for name in call.words[1:] for path in tree.find(place, name)}
            if _PROJECT_TOOLS.fullmatch(call.words[0]) and not named & self.named - self._built:
                if self._folder.is_relative_to(place):
                    raise UsageError(
                        f"`{call.words[0]}` needs a whole folder; give the bot a `dir`"
                    )
                self._add(place, is_wanted=True)
        self.add_named()
        beside = {
            p.parent for named in self.files & self.named for p in (named, tree.resolve(named))
        }
        places = filter(tree.is_folder, beside if sandbox else beside | working)
        neighbours = [path for place in places for path in tree.entries(place)]
        # An editable install makes a project's src/ importable from beside it.
        for source in filter(tree.is_folder, [place / "src" for place in beside]):
            neighbours += [p for p in tree.entries(source) if tree.find(p, "__init__.py")]
        if sandbox:
            neighbours = [
                path
                for path in neighbours
                if path not in self._claims.taken
                and (path.suffix in _LANGUAGE_OF or not is_too_wide(path.parent))
            ]
        # Neither `import harness` nor the way to the program itself names a neighbour.
        self._follow(
            path
            for path in neighbours
            if path.name != "harness"
            and (path not in self._on_the_way or tree.find(path, "__init__.py"))
        )

    def _follow(self, neighbours: Iterable[Path]) -> None:
        """Take each of the neighbours that a file names, until the new files name no more."""
        left, read = set(neighbours) - self.files, set[Path]()
        while left and (unread := self.files - read):
            read |= unread
            for file in unread:
                is_program = file in self.named or file.suffix in (".class", ".so")
                text = first_bytes(self._tree.locate(file), limits.SEARCHED_BYTES)
                if b"\0" in text and not is_program:
                    continue
                text = text.partition(b"\n")[2] if text.startswith(b"#!") else text
                for path in [path for path in left if _names(file, text, path)]:
                    left.remove(path)
                    self._on_the_way.add(path)
                    self._add(path)

    def _add(
        self,
        path: Path,
        is_wanted: bool = False,
        for_build: bool = False,
        above: Sequence[Path] = (),
    ) -> None:
        """Take a file, or a folder with all in it. If it `is_wanted`, few rules leave it out."""
        located, real = self._tree.locate(path), self._tree.resolve(path)
        is_folder = os.path.isdir(located)
        if not (is_folder or os.path.isfile(located)) or real in above or not self.may_reach(path):
            return
        if {path, real} & self._claims.private or holds_results(located):
            return
        is_own = is_wanted or path in self._on_the_way or path in self.named
        if not is_own and {path, real} & self._claims.taken:
            self._others.append(path)
            return
        verdict = self._own_verdict(path, is_folder)
        if verdict is not False and self._is_ignored(path, real, is_folder, is_wanted, verdict):
            self.folders.update([path] if is_folder and path.name not in _NOT_KEPT else [])
            return
        is_document = path.parent == self._folder and matches(
            ignoring.DOCUMENTS, path.name, is_folder
        )
        for_build |= is_document and verdict is None and not is_wanted and bool(above)
        if not is_folder:
            if not is_database_file(located) and (self._manifest.build or not for_build):
                (self.for_build if for_build else self.files).add(path)
            if len(self.files) + len(self.for_build) + len(self.folders) > limits.BOT_FILES:
                raise UsageError(
                    f"it has more than the limit of {limits.BOT_FILES:,} files; "
                    "list the ones that matter under `files:`, or the others under `ignore:`"
                )
            return
        self.folders.add(path)
        self.whole.update([] if above else [path])
        if self._manifest.build or not for_build:
            for entry in self._tree.entries(path):
                self._add(entry, for_build=for_build, above=(*above, real))

    def _own_verdict(self, path: Path, is_folder: bool) -> bool | None:
        """Whether the bot's own patterns ignore it. None if they have nothing to say."""
        if not self._manifest.ignore:
            return None
        check = gitignore(self._manifest.ignore).check_file
        name = os.path.relpath(path, self._folder)
        verdict = check(name + "/" * is_folder).include
        # `!docs/` brings a folder back, but not the logs and caches in it.
        is_inherited = check(os.path.dirname(name) + "/").include is False
        return None if verdict is False and is_inherited else verdict

    def _is_ignored(
        self, path: Path, real: Path, is_folder: bool, is_wanted: bool, by_own: bool | None
    ) -> bool:
        located, has_build = self._tree.locate(path), bool(self._manifest.build)
        if self._state and path.is_relative_to(self._state):
            return True
        if any(matches(ignoring.CREDENTIALS, each.name, is_folder) for each in (path, real)):
            return True
        if real != path and ignoring.matches_path(ignoring.CREDENTIALS, str(real / "_")):
            return True
        # What a build wrote in place would look up to date.
        if path in self._built and is_binary_program(located):
            return True
        is_output = has_build and matches(ignoring.BUILD_FOLDERS, path.name, is_folder)
        if is_output and path.parent == self._folder and not is_wanted:
            return True
        if is_folder and is_environment(located):
            return True
        if is_wanted:
            return False
        if by_own or matches(ignoring.ANYWHERE, path.name, is_folder):
            return True
        if not is_folder:
            return has_build and path.suffix == ".class"
        inside = os.listdir(located) if os.access(located, os.R_OK) else []
        if matches(ignoring.LOG_FOLDERS, path.name, True):
            return not any(Path(name).suffix in _LANGUAGE_OF.keys() - {".json"} for name in inside)
        return "CACHEDIR.TAG" in inside or (has_build and "CMakeCache.txt" in inside)


# Tools would take an empty one of these for their own.
_NOT_KEPT = (".git", ".hg", ".svn", "__pycache__")


def _names(file: Path, text: bytes, neighbour: Path) -> bool:
    """Whether a file's text holds a neighbour's name, or its module's if their language is one."""
    name, stem = os.fsencode(neighbour.name), os.fsencode(neighbour.name.partition(".")[0])
    if (stem or name) not in text:
        return False
    is_binary = b"\0" in text
    # A compiled program's strings may run into one another.
    if is_binary and b"." in name and name in text:
        return True
    language, own = _LANGUAGE_OF.get(neighbour.suffix), _LANGUAGE_OF.get(file.suffix)
    if language and stem and (language == own or not (own or is_binary)):
        return bool(re.search(rb"(?<![\w-])%b(?![\w-])" % re.escape(stem), text))
    return bool(re.search(rb"(?<![\w.-])%b(?![\w-])" % re.escape(name), text))
