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
from harness.contest.layout import PACKAGE_FOLDERS, files_below, text_of
from harness.contest.recipes import CARGO, recipe_for
from harness.contest.unpacking import names_in
from harness.errors import UsageError
from harness.text import listed, shorten


class _Language(NamedTuple):
    """Patterns for what a source file does."""

    reads: str  # It reads standard input.
    main: str  # It has a part that runs only if it is the program.
    imports: str = r"(?!)"  # The words of each match may name other files.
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
    True,
)
_LANGUAGES = {
    ".py": _PYTHON,
    **dict.fromkeys((".js", ".mjs", ".cjs"), _JAVASCRIPT),
    **dict.fromkeys((".c", ".cpp", ".cc", ".cxx", ".h", ".hh", ".hpp", ".hxx"), _C),
    ".rs": _Language(r"\bstdin\b", _MAIN_FUNCTION, r"\bmod\s+\w+", True),
    ".java": _Language(
        r"System\s*\.\s*in\b|FileDescriptor\.in\b", _MAIN_FUNCTION, r"\b[A-Z]\w*", True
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
_OTHERS_FOLDERS = {*PACKAGE_FOLDERS, "test", "tests"}


class Program(NamedTuple):
    folder: Path  # Where it runs.
    manifest: Path | None
    main: Path | None  # None if the manifest has the command.


def find_program(top: Path) -> Program:
    """Find a hand-in's one program, or raise UsageError with the candidates."""
    files = _own_files(top)
    manifests = _manifests(files, top)
    deciding = [
        path for path in manifests.values() if re.search(r"(?i)\bcommand\W*:", text_of(path))
    ]
    if manifests.get(top) in deciding:
        return Program(top, manifests[top], None)
    projects = _outermost([*deciding, *(path for path in files if path.name == CARGO)])
    loose = [path for path in files if not any(_is_part_of(path, each) for each in projects)]
    sources = _Sources(loose)
    archives = [path for path in loose if is_archive(path.name) and _may_hold_code(path)]
    found = [*projects, *sources.players()] or sources.fallbacks() or _other_programs(loose)
    if not found:
        raise _no_program(files, archives, top)
    if len(found) + len(archives) > 1:
        raise _several(sorted([*found, *archives]), top)
    if found[0] in deciding:
        return Program(found[0].parent, found[0], None)
    main = found[0]
    folder = next((each for each in main.parents if each in manifests), top)
    return Program(main.parent if main.name == CARGO else folder, manifests.get(folder), main)


def parts_of(main: Path, folder: Path) -> list[Path]:
    """List the source files to compile with a program: not other programs, and not tests."""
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
        own = {path: text for path, text in texts.items() if not _is_test(path, text)}
        self._texts = own or texts
        by_name = defaultdict(list)
        for path in self._texts:
            name = path.parent.name if path.stem in ("__init__", "index", "mod") else path.stem
            by_name[name, _language(path)].append(path)
        self._importers: dict[Path, set[Path]] = defaultdict(set)
        for path, text in self._texts.items():
            imports = " ".join(re.findall(_language(path).imports, text))
            for word in set(re.findall(r"[\w-]+", imports)):
                for other in by_name.get((word, _language(path)), ()):
                    self._importers[other] |= {path} - {other}

    def players(self) -> list[Path]:
        """List those that can be run and read standard input, themselves or through an import."""
        readers = {p for p, text in self._texts.items() if re.search(_language(p).reads, text)}
        found = self._with_importers(readers)
        # A trainer that only imports the bot is not a second bot.
        for path in readers:
            if path.stem.lower() in _USUAL_NAMES and self._has_main(path):
                found -= (
                    self._with_importers({path}) - self._with_importers(readers - {path}) - {path}
                )
        return sorted(filter(self._can_be_run, found))

    def fallbacks(self) -> list[Path]:
        """List those that can be run, for when none is seen to read its input."""
        found = list(filter(self._can_be_run, self._texts))
        # A shell script beside a program usually builds or tests it.
        found = [path for path in found if path.suffix != ".sh"] or found
        return list(filter(self._has_main, found)) or found or list(filter(is_source, self._texts))

    def _with_importers(self, paths: set[Path]) -> set[Path]:
        found, queue = set(paths), list(paths)
        while queue:
            new = self._importers[queue.pop()] - found
            found |= new
            queue += new
        return found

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
    """List the files that are not in a hidden folder, or one of tests or packages."""
    return [
        path
        for path in files_below(top)
        if not any(
            name in _OTHERS_FOLDERS or name.startswith(".")
            for name in path.relative_to(top).parts[:-1]
        )
    ]


def _manifests(files: Collection[Path], top: Path) -> dict[Path, Path]:
    """Find each folder's bot.yaml, in any spelling."""
    found: dict[Path, Path] = {}
    for path in (path for path in files if MANIFEST.fullmatch(path.name)):
        first = found.setdefault(path.parent, path)
        if first.read_bytes() != path.read_bytes():
            raise UsageError(f"it has several manifests, {_names([first, path], top)}; keep one")
    return found


def _outermost(projects: list[Path]) -> list[Path]:
    found: list[Path] = []
    for path in sorted(projects, key=lambda path: len(path.parts)):
        if not any(_is_part_of(path, each) for each in found):
            found.append(path)
    return found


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
            f"its code is in {_names(archives, top)}, and an archive is unpacked only if it is "
            f"alone; hand in one {ARCHIVE_KINDS} with everything in it"
        )
    lack = "no program" if files else "no files"
    return UsageError(f"it holds {lack}; hand in a source file, a folder, or a {ARCHIVE_KINDS}")


def _several(candidates: list[Path], top: Path) -> UsageError:
    message = f"its program could be {_names(candidates, top, 'or')}; remove all but one"
    for path in filter(is_source, candidates):
        line = recipe_for(path, parts_of(path, top), top).as_manifest()
        return UsageError(f"{message}, or name it in a bot.yaml at the top, as in `{line}`")
    return UsageError(f"{message}, or put a bot.yaml with its `command` at the top")


def _names(paths: list[Path], top: Path, joiner: str = "and") -> str:
    return listed([shorten(str(path.relative_to(top))) for path in paths], 8, joiner)
