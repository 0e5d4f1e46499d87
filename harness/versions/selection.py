"""Decides which files are a bot's. docs/versions.md states the rules."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from harness import limits
from harness.errors import UsageError
from harness.paths import (
    first_bytes,
    holds_results,
    is_database_file,
    is_environment,
    is_shared_folder,
)
from harness.versions import ignoring
from harness.versions.commands import TOOLCHAINS, as_typed, calls_of, is_binary_program
from harness.versions.files import Claims, Tree, named_paths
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
# An ignored folder is left empty in a copy, except for these, which would mislead their tools.
_NEVER_CREATED = (".git", ".hg", ".svn", "__pycache__")
_FOLDER_IN_COMMAND = re.compile(r"(?<![\w./-])[\w.][\w./-]*(?=/)")  # The `out` of `-o out/bot`.


class Selection:
    """One bot's files and folders, by their original absolute paths.

    It starts empty, and one of the `add_` methods fills it. They raise UsageError if the bot has
    too many files, and OSError if a folder cannot be read.
    """

    def __init__(
        self, manifest: Manifest, folder: Path, tree: Tree, claims: Claims, bounds: Sequence[Path]
    ) -> None:
        """If there are any `bounds`, nothing outside those paths is ever taken."""
        self._manifest = manifest
        self._folder = folder
        self._tree = tree
        self._claims = claims
        self._bounds = bounds
        self._rules = _IgnoreRules(manifest, folder, tree)
        self.files: set[Path] = set()
        self.for_build: set[Path] = set()  # Documents, which only the build sees.
        self.tools: set[Path] = set()  # Files that count toward the version, but are not copied.
        self.folders: set[Path] = {folder}
        self.whole: set[Path] = set()  # The folders that were taken with all their contents.
        self.named = set(filter(self.may_reach, named_paths(manifest, folder, tree)))
        # The paths that lead to this bot's files. Another bot's claim does not keep these out.
        self._on_route = {folder, *folder.parents}.union(*(path.parents for path in self.named))
        self._claimed_by_others: list[Path] = []

    def may_reach(self, path: Path) -> bool:
        """Whether a path lies within the bounds, once its links are followed."""
        return not self._bounds or any(map(self._tree.resolve(path).is_relative_to, self._bounds))

    def add_listed(self, paths: Collection[Path]) -> None:
        """Take these files and folders, and those that the commands name."""
        self._on_route.update(*(path.parents for path in paths))
        for path in paths:
            self._add(path, is_explicit=True)
        self.add_named()
        if not self._claims.sandbox:  # A bot may import another bot's program.
            self._add_mentioned(p for p in self._claimed_by_others if not self._tree.is_folder(p))

    def add_named(self) -> None:
        """Take the paths that the commands name, and the folders that they may write into."""
        tree = self._tree
        for path in sorted(self.named - self.files):
            if _is_installed(path, self._folder):
                if not tree.is_folder(path):
                    self.tools.add(path)
            elif not tree.is_folder(path):
                is_program = os.access(tree.locate(path), os.X_OK)
                is_litter = matches(f"{ignoring.TEMPORARY} {ignoring.LOGS}", path.name)
                self._add(path, is_explicit=is_program or not is_litter)
            elif any(map(path.is_relative_to, self.whole)):
                # It has been considered already, unless its parent was skipped as a cache.
                if os.path.exists(tree.locate(path.parent / "CACHEDIR.TAG")):
                    self._add(path)
            elif path not in self._on_route:
                self._add(path)
        commands = f"{as_typed(self._manifest.command)} {as_typed(self._manifest.build)}"
        for name in _FOLDER_IN_COMMAND.findall(commands):
            self.folders.update(filter(tree.is_folder, tree.find(self._folder, name)))

    def add_neighbors(self) -> None:
        """Take the files that a lone program's commands name, and the neighbors that they mention.

        Raises UsageError if a tool such as `make` needs the bot's whole folder.
        """
        working_folders = {self._folder}
        for call in (*calls_of(self._manifest.command), *calls_of(self._manifest.build)):
            folder = Path(os.path.normpath(self._folder / call.folder))
            working_folders.add(folder)
            program, *arguments = call.words
            if _PROJECT_TOOLS.fullmatch(program) and not self._has_input(folder, arguments):
                if self._folder.is_relative_to(folder):
                    raise UsageError(f"`{program}` needs a whole folder; give the bot a `dir`")
                self._add(folder, is_explicit=True)
        self.add_named()
        self._add_mentioned(self._neighbors(working_folders))

    def _has_input(self, folder: Path, arguments: Sequence[str]) -> bool:
        """Whether a tool's arguments name any path other than the program that is built."""
        paths = {path for argument in arguments for path in self._tree.find(folder, argument)}
        return bool(paths & (self.named - self._rules.built_programs))

    def _neighbors(self, working_folders: set[Path]) -> list[Path]:
        """List the files and folders that a lone program gets if its files mention them."""
        tree = self._tree
        programs = self.files & self.named
        homes = {path.parent for path in (*programs, *map(tree.resolve, programs))}
        folders = homes if self._claims.sandbox else homes | working_folders
        paths = []
        for folder in filter(tree.is_folder, folders):
            paths += tree.entries(folder)
        # An editable install makes the packages in a project's src/ importable from beside it.
        for source in filter(tree.is_folder, [home / "src" for home in homes]):
            paths += filter(self._is_package, tree.entries(source))
        return list(filter(self._may_be_neighbor, paths))

    def _may_be_neighbor(self, path: Path) -> bool:
        if self._claims.sandbox:
            if path in self._claims.taken:
                return False
            if path.suffix not in _LANGUAGE_OF and is_shared_folder(path.parent):
                return False
        # `import harness` means the SDK, and a program may well mention the folder that it is in.
        return path.name != "harness" and (path not in self._on_route or self._is_package(path))

    def _is_package(self, path: Path) -> bool:
        return bool(self._tree.find(path, "__init__.py"))

    def _add_mentioned(self, candidates: Iterable[Path]) -> None:
        """Take each candidate that a taken file mentions, until the new files mention no more."""
        remaining = set(candidates) - self.files
        searched: set[Path] = set()
        while remaining and self.files - searched:
            for file in self.files - searched:
                searched.add(file)
                text = self._searchable_text(file)
                for path in [path for path in remaining if _mentions(file, text, path)]:
                    remaining.remove(path)
                    self._on_route.add(path)
                    self._add(path)

    def _searchable_text(self, file: Path) -> bytes:
        """Read the start of a file, without its `#!` line. Binary data gives b"", unlike code."""
        text = first_bytes(self._tree.locate(file), limits.SEARCHED_BYTES)
        is_code = file in self.named or file.suffix in (".class", ".so")
        if b"\0" in text and not is_code:
            return b""
        return text.partition(b"\n")[2] if text.startswith(b"#!") else text

    def _add(
        self,
        path: Path,
        is_explicit: bool = False,
        for_build: bool = False,
        ancestors: Sequence[Path] = (),
    ) -> None:
        """Take a file, or a folder with all in it, unless a rule leaves it out.

        `is_explicit` says that the user asked for this very path, which overrides most rules.
        `ancestors` are the real paths of the folders that led here, to detect a loop of links.
        """
        located = self._tree.locate(path)
        real = self._tree.resolve(path)
        is_folder = os.path.isdir(located)
        if not (is_folder or os.path.isfile(located)) or real in ancestors:
            return
        if (
            not self.may_reach(path)
            or {path, real} & self._claims.private
            or holds_results(located)
        ):
            return
        is_own = is_explicit or path in self._on_route or path in self.named
        if not is_own and {path, real} & self._claims.taken:
            self._claimed_by_others.append(path)
            return
        if self._rules.ignores(path, real, is_folder, is_explicit):
            if is_folder and path.name not in _NEVER_CREATED:
                self.folders.add(path)
            return
        if ancestors and self._rules.is_document(path, is_folder):
            for_build = True
        is_needed = bool(self._manifest.build) or not for_build
        if is_folder:
            self.folders.add(path)
            if not ancestors:
                self.whole.add(path)
            if is_needed:
                for entry in self._tree.entries(path):
                    self._add(entry, for_build=for_build, ancestors=(*ancestors, real))
            return
        if is_needed and not is_database_file(located):
            (self.for_build if for_build else self.files).add(path)
        if len(self.files) + len(self.for_build) + len(self.folders) > limits.BOT_FILES:
            raise UsageError(
                f"it has more than the limit of {limits.BOT_FILES:,} files; "
                "list the ones that matter under `files:`, or the others under `ignore:`"
            )


class _IgnoreRules:
    """Applies the lists of `ignoring`, and a bot's own `ignore` patterns, to that bot's paths."""

    def __init__(self, manifest: Manifest, folder: Path, tree: Tree) -> None:
        self._patterns = manifest.ignore
        self._has_build = bool(manifest.build)
        self._folder = folder
        self._tree = tree
        self._state = Path(os.path.normpath(folder / manifest.state)) if manifest.state else None
        self.built_programs: set[Path] = set()  # What the command runs, if the bot has a build.
        if manifest.build:
            for call in calls_of(manifest.command):
                self.built_programs.update(tree.find(folder / call.folder, call.words[0]))

    def ignores(self, path: Path, real: Path, is_folder: bool, is_explicit: bool) -> bool:
        """Whether to leave out a path, whose links lead to `real`."""
        verdict = self._own_verdict(path, is_folder)
        if verdict is False:
            return False
        located = self._tree.locate(path)
        if self._state and path.is_relative_to(self._state):
            return True
        if _is_credential(path, real, is_folder) or (is_folder and is_environment(located)):
            return True
        # A program that was built in place would look up to date to the build in the copy.
        if path in self.built_programs and is_binary_program(located):
            return True
        if is_explicit:
            return False
        if verdict or matches(ignoring.ANYWHERE, path.name, is_folder):
            return True
        if is_folder:
            return self._is_generated_folder(path, located)
        return self._has_build and path.suffix == ".class"

    def is_document(self, path: Path, is_folder: bool) -> bool:
        """Whether only a build needs this path, as with a README that no `!` pattern names."""
        return (
            path.parent == self._folder
            and matches(ignoring.DOCUMENTS, path.name, is_folder)
            and self._own_verdict(path, is_folder) is None
        )

    def _is_generated_folder(self, path: Path, located: Path) -> bool:
        """Whether a folder holds a build's output, logs or a cache."""
        is_top = path.parent == self._folder
        if (
            self._has_build
            and is_top
            and matches(ignoring.BUILD_FOLDERS, path.name, is_folder=True)
        ):
            return True
        names = os.listdir(located) if os.access(located, os.R_OK) else []
        if matches(ignoring.LOG_FOLDERS, path.name, is_folder=True):
            source_suffixes = _LANGUAGE_OF.keys() - {".json"}
            return not any(Path(name).suffix in source_suffixes for name in names)
        return "CACHEDIR.TAG" in names or (self._has_build and "CMakeCache.txt" in names)

    def _own_verdict(self, path: Path, is_folder: bool) -> bool | None:
        """True if the bot's patterns ignore a path, False if a `!` takes it back, and else None."""
        if not self._patterns:
            return None
        check = gitignore(self._patterns).check_file
        name = os.path.relpath(path, self._folder)
        verdict = check(f"{name}/" if is_folder else name).include
        # `!docs/` brings a folder back, but not the logs and caches in it.
        is_inherited = check(os.path.dirname(name) + "/").include is False
        return None if verdict is False and is_inherited else verdict


def _is_credential(path: Path, real: Path, is_folder: bool) -> bool:
    """Whether a path, or the `real` one that its links lead to, looks like a credential."""
    if any(matches(ignoring.CREDENTIALS, name, is_folder) for name in (path.name, real.name)):
        return True
    return real != path and any(matches(ignoring.CREDENTIALS, part, True) for part in real.parts)


def _is_installed(path: Path, folder: Path) -> bool:
    """Whether a path is a tool or part of a package, and so belongs to the machine."""
    if any(parent.name == "node_modules" or is_environment(parent) for parent in path.parents):
        return True
    on_path = str(path.parent) in os.get_exec_path() or path.name in TOOLCHAINS
    return str(path.parent) in _SYSTEM_FOLDERS or (on_path and not path.is_relative_to(folder))


def _mentions(file: Path, text: bytes, neighbor: Path) -> bool:
    """Whether a file's text has a neighbor's name. In the same language, it may lack its suffix."""
    name = os.fsencode(neighbor.name)
    stem = name.partition(b".")[0]
    if (stem or name) not in text:
        return False
    is_binary = b"\0" in text
    # A compiled program's strings may run into one another.
    if is_binary and b"." in name and name in text:
        return True
    language = _LANGUAGE_OF.get(neighbor.suffix)
    file_language = _LANGUAGE_OF.get(file.suffix)
    may_be_any_language = not (file_language or is_binary)
    if language and stem and (language == file_language or may_be_any_language):
        return bool(re.search(rb"(?<![\w-])%b(?![\w-])" % re.escape(stem), text))
    return bool(re.search(rb"(?<![\w.-])%b(?![\w-])" % re.escape(name), text))
