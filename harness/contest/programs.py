"""Finds the program in an unpacked hand-in. docs/submissions.md states the rule."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path, PurePath
from typing import NamedTuple

from harness.contest.file_names import (
    ARCHIVE_KINDS,
    MANIFEST,
    is_archive,
    is_code,
    is_source,
)
from harness.contest.layout import PACKAGE_FOLDERS, files_below, folder_names, text_of
from harness.contest.recipes import CARGO, recipe_for
from harness.contest.unpacking import names_in
from harness.errors import UsageError
from harness.text import listed, shorten


class _Language(NamedTuple):
    """Patterns for what a source file does."""

    reads: str  # Matches if the file reads standard input.
    main: str  # Matches if it has a main function, or a block that runs only as the program.
    imports: str = r"(?!)"  # Matches its imports, whose words may name other files.
    is_compiled: bool = False


_MAIN_FUNCTION = r"\b(int|fn|void|auto)\s+main\s*\("
_PYTHON = _Language(
    r"\.stdin\b(?!\.(write|flush|close))|import .*\bstdin\b|/dev/stdin|\b(file)?input\("
    r"|\b(open|read|fdopen)\(0\b|(?s:\bharness\b.*\bsdk\b.*\brun\()",
    r"__main__",
    r"(?m)^\s*(?:from|import)\s.*",
)
_JAVASCRIPT = _Language(
    r"\bstdin\b(?!\.(write|end))|(read\w*Sync|createReadStream)\(0",
    r"require\.main|import\.meta",
    r"""(?:require\(|import\(?|from)\s*["'][^"']*""",
)
_C = _Language(
    r"\b(w?cin|stdin|scanf|getchar|STDIN_FILENO)\b|\bread\(0",
    _MAIN_FUNCTION,
    r'#\s*include\s*".*',
    is_compiled=True,
)
_LANGUAGES = {
    ".py": _PYTHON,
    **dict.fromkeys((".js", ".mjs", ".cjs"), _JAVASCRIPT),
    **dict.fromkeys((".c", ".cpp", ".cc", ".cxx", ".h", ".hh", ".hpp", ".hxx"), _C),
    ".rs": _Language(r"\bstdin\b", _MAIN_FUNCTION, r"\bmod\s+\w+", is_compiled=True),
    ".java": _Language(
        r"System\s*\.\s*in\b|FileDescriptor\.in\b", _MAIN_FUNCTION, r"\b[A-Z]\w*", is_compiled=True
    ),
    ".sh": _Language(r"(?m)^[^#\n]*\bread\b", r""),
    ".rb": _Language(r"(?i)\bstdin\b|\bgets\b|\bARGF\b", r"__FILE__", r"\brequire_relative\b.*"),
    ".pl": _Language(r"\bSTDIN\b|<>", r"\bcaller\b", r"\brequire\b.*"),
}
_USUAL_NAMES = ("bot", "main", "__main__")
_TEST_NAME = re.compile(r"(test_.*|.*_tests?|tests?|conftest|setup|.*\.(test|spec)|.*[a-z]Tests?)")
_TEST_LIBRARY = re.compile(
    r"(?m)^\s*(import\s+(static\s+)?(org\.junit|junit|org\.testng)\b"
    r'|#\s*include\s*[<"](gtest|gmock|catch2?|doctest)\b)'
)
_SKIPPED_FOLDERS = {*PACKAGE_FOLDERS, "test", "tests"}


class Program(NamedTuple):
    """Where a hand-in's program is."""

    folder: Path  # Where it runs.
    manifest: Path | None  # Its bot.yaml, if it has one.
    main: Path | None  # The file to run or build. None if the manifest has the command.


def find_program(top: Path) -> Program:
    """Find the one program below a folder. Raises UsageError if there is none, or several."""
    files = _own_files(top)
    manifests = _manifests(files, top)
    with_command = [
        path for path in manifests.values() if re.search(r"(?i)\bcommand\W*:", text_of(path))
    ]
    if manifests.get(top) in with_command:
        return Program(top, manifests[top], None)
    projects = _outermost([*with_command, *(path for path in files if path.name == CARGO)])
    loose = [path for path in files if not any(_is_part_of(path, each) for each in projects)]
    sources = _Sources(loose)
    archives = [path for path in loose if is_archive(path.name) and _may_hold_code(path)]
    candidates = (
        [*projects, *sources.input_readers()] or sources.fallbacks() or _other_programs(loose)
    )
    if not candidates:
        raise _no_program(files, archives, top)
    if len(candidates) + len(archives) > 1:
        raise _several_programs(sorted([*candidates, *archives]), top)
    (chosen,) = candidates
    if chosen in with_command:
        return Program(chosen.parent, chosen, None)
    folder = next((parent for parent in chosen.parents if parent in manifests), top)
    return Program(chosen.parent if chosen.name == CARGO else folder, manifests.get(folder), chosen)


def compiled_with(main: Path, folder: Path) -> list[Path]:
    """List the other source files to compile with `main`. Other programs and tests are left out.

    The list is empty for a language that is not compiled.
    """
    language = _LANGUAGES.get(main.suffix.lower())
    if not (language and language.is_compiled):
        return []
    texts = {
        path: text_of(path)
        for path in _own_files(folder)
        if is_source(path) and _LANGUAGES[path.suffix.lower()] is language
    }
    return [
        path
        for path, text in texts.items()
        if not (path == main or re.search(language.main, text) or _TEST_LIBRARY.search(text))
    ]


class _Sources:
    """The source files of a hand-in that are not tests, and which of them import which."""

    def __init__(self, files: Collection[Path]) -> None:
        texts = {path: text_of(path) for path in files if is_code(path)}
        not_tests = {path: text for path, text in texts.items() if not _is_test(path, text)}
        self._texts = not_tests or texts
        by_name = defaultdict(list)
        for path in self._texts:
            name = path.parent.name if path.stem in ("__init__", "index", "mod") else path.stem
            by_name[name, _language(path)].append(path)
        self._importers: dict[Path, set[Path]] = defaultdict(set)
        for path, text in self._texts.items():
            imports = " ".join(re.findall(_language(path).imports, text))
            for word in set(re.findall(r"[\w-]+", imports)):
                for other in by_name.get((word, _language(path)), ()):
                    if other != path:
                        self._importers[other].add(path)

    def input_readers(self) -> list[Path]:
        """List the runnable files that read standard input, themselves or through an import."""
        readers = {
            path for path, text in self._texts.items() if re.search(_language(path).reads, text)
        }
        candidates = self._with_importers(readers)
        # A trainer that only imports the bot is not a second bot.
        for path in readers:
            if path.stem.lower() in _USUAL_NAMES and self._has_main(path):
                importers = self._with_importers({path}) - {path}
                candidates -= importers - self._with_importers(readers - {path})
        return sorted(filter(self._can_be_run, candidates))

    def fallbacks(self) -> list[Path]:
        """List the likeliest programs, for when no file is seen to read standard input."""
        runnable = list(filter(self._can_be_run, self._texts))
        if not runnable:
            return list(filter(is_source, self._texts))
        # A shell script beside a program usually builds or tests it.
        programs = [path for path in runnable if path.suffix != ".sh"] or runnable
        return list(filter(self._has_main, programs)) or programs

    def _with_importers(self, paths: set[Path]) -> set[Path]:
        """Return these files and all that import them, directly or not."""
        reached = set(paths)
        queue = list(paths)
        while queue:
            new = self._importers[queue.pop()] - reached
            reached |= new
            queue += new
        return reached

    def _has_main(self, path: Path) -> bool:
        return bool(re.search(_language(path).main, self._texts[path]))

    def _can_be_run(self, path: Path) -> bool:
        is_script = not (_language(path).is_compiled or self._importers[path])
        return is_source(path) and (is_script or self._has_main(path))


def _language(path: Path) -> _Language:
    return _LANGUAGES[path.suffix.lower()]


def _is_test(path: Path, text: str) -> bool:
    return bool(_TEST_NAME.fullmatch(path.stem) or _TEST_LIBRARY.search(text))


def _own_files(top: Path) -> list[Path]:
    """List the files that are not in a hidden folder, or in a folder of tests or packages."""

    def is_skipped(folder: str) -> bool:
        return folder in _SKIPPED_FOLDERS or folder.startswith(".")

    return [path for path in files_below(top) if not any(map(is_skipped, folder_names(path, top)))]


def _manifests(files: Collection[Path], top: Path) -> dict[Path, Path]:
    """Return each folder's bot.yaml. Raises UsageError if a folder has two that differ."""
    by_folder: dict[Path, Path] = {}
    for path in (path for path in files if MANIFEST.fullmatch(path.name)):
        first = by_folder.setdefault(path.parent, path)
        if first.read_bytes() != path.read_bytes():
            raise UsageError(f"it has several manifests, {_listed([first, path], top)}; keep one")
    return by_folder


def _outermost(projects: list[Path]) -> list[Path]:
    """Drop each bot.yaml or Cargo.toml that lies inside another's project."""
    outermost: list[Path] = []
    for path in sorted(projects, key=lambda path: len(path.parts)):
        if not any(_is_part_of(path, each) for each in outermost):
            outermost.append(path)
    return outermost


def _is_part_of(path: Path, project: Path) -> bool:
    """Whether a file belongs to the project of that bot.yaml or Cargo.toml."""
    is_its_kind = project.name != CARGO or path.suffix == ".rs" or path.name == CARGO
    return is_its_kind and path.is_relative_to(project.parent)


def _may_hold_code(archive: Path) -> bool:
    try:
        paths = map(PurePath, names_in(archive))
    except UsageError:
        return True
    return any(is_source(p) or is_archive(p.name) or MANIFEST.fullmatch(p.name) for p in paths)


def _other_programs(files: Collection[Path]) -> list[Path]:
    """List the executables, and the Python files to which Notepad has added its suffix."""
    return [path for path in files if os.access(path, os.X_OK) or path.name.endswith(".py.txt")]


def _no_program(files: Collection[Path], archives: list[Path], top: Path) -> UsageError:
    if archives:
        return UsageError(
            f"its code is in {_listed(archives, top)}, and an archive is unpacked only if it is "
            f"alone; hand in one {ARCHIVE_KINDS} with everything in it"
        )
    lack = "no program" if files else "no files"
    return UsageError(f"it holds {lack}; hand in a source file, a folder, or a {ARCHIVE_KINDS}")


def _several_programs(candidates: list[Path], top: Path) -> UsageError:
    message = f"its program could be {_listed(candidates, top, 'or')}; remove all but one"
    example = next(filter(is_source, candidates), None)
    if example:
        line = recipe_for(example, compiled_with(example, top), top).as_manifest()
        return UsageError(f"{message}, or name it in a bot.yaml at the top, as in `{line}`")
    return UsageError(f"{message}, or put a bot.yaml with its `command` at the top")


def _listed(paths: list[Path], top: Path, joiner: str = "and") -> str:
    return listed([shorten(str(path.relative_to(top))) for path in paths], 8, joiner)
