"""Finds the program in an unpacked submission, and mends what another system did to its scripts."""

import codecs
import os
import re
import shlex
import tomllib
from pathlib import Path
from typing import NamedTuple

from harness import limits
from harness.config.hand_ins import is_source
from harness.contest.unpacking import TEXT
from harness.errors import UsageError
from harness.paths import first_bytes
from harness.text import listed, shorten
from harness.versions.commands import is_binary_program

_MANIFEST = re.compile(r"bot\.ya?ml(\.txt)?", re.IGNORECASE)  # Notepad may add the last part.
_CPP = (".cpp", ".cc", ".cxx")
# By suffix: what marks a source file as one that can be run.
_ENTRY_POINTS = {
    ".py": r"__main__|\bstdin\b|\binput\(|(?s:harness\.sdk.*\brun\()",
    **dict.fromkeys((".js", ".mjs", ".cjs"), r"\bstdin\b|readFileSync\(0"),
    **dict.fromkeys((".c", *_CPP, ".rs", ".java"), r"\b(int|fn|void|auto)\s+main\s*\("),
    **dict.fromkeys((".sh", ".rb", ".pl"), r""),
}
_RUN_WITH = {".mjs": "node", ".cjs": "node", ".sh": "bash", ".rb": "ruby", ".pl": "perl"}
_USUAL_NAMES = ("bot", "main", "__main__")
_IMPORT = r"(?m)^\s*(?:from|import)\s+(\w+)"
_NO_PROGRAM = re.compile(r"(test_.*|.*_test|conftest|setup)\.py|.*\.test\.js")
_NOT_ITS_OWN = {"node_modules", "vendor", "test", "tests"}


class Recipe(NamedTuple):
    """What a bot.yaml would have said."""

    command: list[str]
    build: str = ""


def files_below(folder: Path) -> list[Path]:
    """List a folder's files, the shallowest first. Links are not followed."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted((p for p in paths if not p.is_symlink()), key=lambda p: (len(p.parts), p))


def find_manifest(top: Path) -> Path | None:
    """Find the shallowest bot.yaml, in any spelling."""
    found = _shallowest([path for path in _own_files(top) if _MANIFEST.fullmatch(path.name)])
    if len(found) > 1 and len({path.read_bytes() for path in found}) > 1:
        raise UsageError(f"it has several manifests, {_names(found, top)}; keep one")
    # One that lies below all the code is a file of the bot's own settings.
    code = [path for path in _own_files(top) if is_source(path)]
    if found and code and not any(path.is_relative_to(found[0].parent) for path in code):
        return found[0] if re.search(r"(?im)^\W*command\b", _text(found[0])) else None
    return found[0] if found else None


def bots_own_folder(top: Path) -> Path:
    """Go down through the folders that only wrap another, perhaps with a text beside it."""
    while True:
        inside = [path for path in top.iterdir() if not TEXT.fullmatch(path.name)]
        if len(inside) != 1 or not inside[0].is_dir():
            return top
        top = inside[0]


def mend(path: Path) -> None:
    """Give a script Unix line ends, and make whatever can be run executable."""
    start = first_bytes(path, 5).removeprefix(codecs.BOM_UTF8)
    is_script = start.startswith(b"#!") or path.suffix == ".sh"
    is_text = is_script or path.name.lower() == "makefile"
    if is_text and "vendor" not in path.parts and b"\0" not in (data := path.read_bytes()):
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        needs_shell = is_script and not data.startswith(b"#!")
        path.write_bytes(b"#!/bin/sh\n" + data if needs_shell else data)
    path.chmod(0o755 if is_script or is_binary_program(path) else 0o644)


def obvious_program(folder: Path) -> Recipe:
    """Find the one program of a folder that names no command, or raise UsageError."""
    if (folder / "Cargo.toml").is_file():
        return _cargo_recipe(folder)
    files = _own_files(folder)
    sources = [path for path in files if is_source(path) and not _NO_PROGRAM.fullmatch(path.name)]
    runnable = [p for p in sources if re.search(_ENTRY_POINTS[p.suffix.lower()], _text(p))]
    # A shell script beside a program usually builds or tests it.
    found = [path for path in runnable if path.suffix != ".sh"] or runnable or sources
    found = _shallowest(found or [path for path in files if os.access(path, os.X_OK)])
    if len(found) > 1:
        usual = [path for path in found if path.stem.lower() in _USUAL_NAMES]
        imported = {name for path in found for name in re.findall(_IMPORT, _text(path))}
        found = usual or [path for path in found if path.stem not in imported] or found
    if not found:
        lack = "no program" if files else "no files"
        raise UsageError(f"it holds {lack}; hand in a source file, a folder, a zip or a tar.gz")
    if len(found) > 1:
        raise UsageError(
            f"its program could be {_names(found, folder)}; add a bot.yaml with the `command`"
        )
    others = [path for path in sources if path not in runnable and path != found[0]]
    main = found[0].rename(found[0].with_suffix(found[0].suffix.lower()))
    return _recipe(folder, main, others)


def _recipe(folder: Path, main: Path, others: list[Path]) -> Recipe:
    name = f"./{main.relative_to(folder)}"

    def with_others(*suffixes: str) -> str:
        parts = [main, *(path for path in others if path.suffix in suffixes)]
        return shlex.join(f"./{path.relative_to(folder)}" for path in parts)

    if main.suffix in _CPP:
        return Recipe(["./.program"], f"g++ -std=c++20 -O2 -o .program {with_others(*_CPP)}")
    if main.suffix == ".c":
        return Recipe(["./.program"], f"gcc -O2 -o .program {with_others('.c')} -lm")
    if main.suffix == ".rs":
        return Recipe(
            ["./.program"], f"rustc --edition 2021 -O --crate-name bot -o .program {with_others()}"
        )
    if main.suffix == ".java":
        return _java_recipe(folder, main, [path for path in others if path.suffix == ".java"])
    has_own_line = first_bytes(main, 2) == b"#!" and main.suffix == ".sh"
    return Recipe(
        [_RUN_WITH[main.suffix], name] if main.suffix in _RUN_WITH and not has_own_line else [name]
    )


def _java_recipe(folder: Path, main: Path, others: list[Path]) -> Recipe:
    source = _text(main)
    # A lone file has the student's name, and javac insists on that of its class.
    declared = (rf"^\s*{kind}(?:final\s+)?class\s+(\w+)" for kind in (r"public\s+", ""))
    if not others and (
        found := next(filter(None, (re.search(p, source, re.M) for p in declared)), None)
    ):
        main = main.rename(main.with_name(f"{found[1]}.java"))
    package = re.search(r"^\s*package\s+([\w.]+)\s*;", source, re.MULTILINE)
    paths = shlex.join(f"./{path.relative_to(folder)}" for path in [main, *others])
    jars = [f"./{jar.relative_to(folder)}" for jar in sorted(folder.glob("lib/*.jar"))]
    class_path = ":".join([".classes", *jars])
    # Java would size its heap by the machine, and not by the memory limit.
    java = ["java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp", class_path]
    return Recipe(
        [*java, f"{package[1]}.{main.stem}" if package else main.stem],
        f"javac -encoding UTF-8 -cp {shlex.quote(class_path)} -d .classes {paths}",
    )


def _cargo_recipe(folder: Path) -> Recipe:
    try:
        manifest = tomllib.loads(_text(folder / "Cargo.toml"))
        name = manifest.get("bin", [manifest["package"]])[0]["name"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UsageError("its Cargo.toml names no program that can be built") from None
    return Recipe(
        [f"./target/release/{name}"], "cargo build --release --offline --target-dir target"
    )


def _own_files(folder: Path) -> list[Path]:
    return [
        p for p in files_below(folder) if _NOT_ITS_OWN.isdisjoint(p.relative_to(folder).parts[:-1])
    ]


def _shallowest(paths: list[Path]) -> list[Path]:
    return [path for path in paths if len(path.parts) == len(paths[0].parts)]


def _text(path: Path) -> str:
    return first_bytes(path, limits.MIB).decode("utf-8-sig", errors="replace")


def _names(paths: list[Path], folder: Path) -> str:
    return listed([shorten(str(path.relative_to(folder))) for path in paths], most=5)
