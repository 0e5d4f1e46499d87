"""How a program that has no bot.yaml is built and started."""

import math
import re
import shlex
import tomllib
from pathlib import Path
from typing import NamedTuple

import yaml

from harness.contest.layout import files_below, text_of
from harness.errors import UsageError
from harness.paths import first_bytes
from harness.versions.commands import as_typed
from harness.versions.java import DEFAULT_JAVA
from harness.versions.snapshot import Snapshot

CARGO = "Cargo.toml"
_CPP = (".cpp", ".cc", ".cxx")
_RUN_WITH = {".mjs": "node", ".cjs": "node", ".sh": "bash", ".rb": "ruby", ".pl": "perl"}
_RECIPE_BUILD = re.compile(r"-o \.program |-d \.classes ")  # Marks a build from `recipe_for`.


class Recipe(NamedTuple):
    """The command and the build for a program whose bot.yaml does not give them."""

    command: list[str]
    build: str = ""

    def as_manifest(self) -> str:
        """Return the recipe as a bot.yaml of one line.

        >>> Recipe(["./bot.py"]).as_manifest()
        'command: bot.py'
        """
        command = self.command[0] if len(self.command) == 1 else shlex.join(self.command)
        if self.build:
            keys = {"build": self.build, "command": command}
        else:
            has_suffix = "." in command[1:]
            keys = {"command": command.removeprefix("./") if has_suffix else command}
        style = {"default_flow_style": bool(self.build), "width": math.inf, "allow_unicode": True}
        return str(yaml.safe_dump(keys, **style)).strip()  # type: ignore[call-overload]


def rename_for_tools(main: Path, folder: Path) -> Path:
    """Rename a program's file as its interpreter or compiler requires, and return the new path."""
    if main.name == CARGO:
        return main
    plain = Path(main.name.removesuffix(".txt"))
    name = plain.stem + plain.suffix.lower()
    java_files = [path for path in files_below(folder) if path.suffix.lower() == ".java"]
    if java_files == [main]:  # A lone file may have the student's name, and not that of its class.
        for modifier in (r"public\s+", ""):
            declared = re.search(rf"(?m)^\s*{modifier}(?:final\s+)?class\s+(\w+)", text_of(main))
            if declared:
                name = f"{declared[1]}.java"
                break
    return main.rename(main.with_name(name))


def recipe_for(main: Path, parts: list[Path], folder: Path) -> Recipe:
    """Return the recipe for a program that runs in `folder`, and is compiled with those `parts`.

    Raises UsageError if `main` is a Cargo.toml that does not name one program.
    """

    def sources(*suffixes: str) -> str:
        paths = [main, *(path for path in parts if path.suffix in suffixes)]
        return shlex.join(f"./{path.relative_to(folder)}" for path in paths)

    if main.name == CARGO:
        return _cargo_recipe(main)
    if main.suffix in _CPP:
        return Recipe(["./.program"], f"g++ -std=c++20 -O2 -o .program {sources(*_CPP)}")
    if main.suffix == ".c":
        return Recipe(["./.program"], f"gcc -O2 -o .program {sources('.c')} -lm")
    if main.suffix == ".rs":
        build = f"rustc --edition 2021 -O --crate-name bot -o .program {sources()}"
        return Recipe(["./.program"], build)
    if main.suffix == ".java":
        return _java_recipe(main, sources(".java"), folder)
    name = f"./{main.relative_to(folder)}"
    has_shebang = main.suffix == ".sh" and first_bytes(main, 2) == b"#!"
    if main.suffix in _RUN_WITH and not has_shebang:
        return Recipe([_RUN_WITH[main.suffix], name])
    return Recipe([name])


def advice_on_build_files(bot: Snapshot) -> str:
    """Suggest a bot.yaml that would use a hand-in's Makefile or CMakeLists.txt.

    The text is empty if it has neither, or if its build did not come from a recipe.
    """
    if not _RECIPE_BUILD.search(as_typed(bot.manifest.build)):
        return ""
    for name, file in bot.files.items():
        if Path(name).name.lower() in ("cmakelists.txt", "makefile", "gnumakefile"):
            text = text_of(Path(bot.local.contents[file.digest]))
            line = _build_file_recipe(Path(name), text).as_manifest()
            return f"Its {name} was not used. To build with that, add a bot.yaml such as `{line}`"
    return ""


def _build_file_recipe(path: Path, text: str) -> Recipe:
    source = shlex.quote(str(path.parent))
    if path.name.lower() == "cmakelists.txt":
        build = f"cmake -S {source} -B out -DCMAKE_BUILD_TYPE=Release && cmake --build out"
        target = re.search(r"(?i)add_executable\s*\(\s*([\w.-]+)", text)
        folder = Path("out")
    else:
        build = "make" if source == "." else f"make -C {source}"
        target = re.search(r"-o\s+([\w.-]+)", text) or re.search(r"(?m)^(?!all)(\w+):", text)
        folder = path.parent
    program = target[1] if target else "PROGRAM"
    return Recipe([f"./{folder / program}"], build)


def _java_recipe(main: Path, sources: str, folder: Path) -> Recipe:
    package = re.search(r"^\s*package\s+([\w.]+)\s*;", text_of(main), re.MULTILINE)
    jars = [f"./{jar.relative_to(folder)}" for jar in sorted(folder.glob("lib/*.jar"))]
    *java, classes = DEFAULT_JAVA
    class_path = ":".join([classes, *jars])
    return Recipe(
        [*java, class_path, f"{package[1]}.{main.stem}" if package else main.stem],
        f"javac -encoding UTF-8 -cp {shlex.quote(class_path)} -d .classes {sources}",
    )


def _cargo_recipe(path: Path) -> Recipe:
    try:
        manifest = tomllib.loads(text_of(path))
        package = manifest["package"]
        names = [each["name"] for each in manifest.get("bin", [package])]
        (name,) = [package["default-run"]] if "default-run" in package else names
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UsageError(
            "its Cargo.toml does not name one program; if it has several, set `default-run`"
        ) from None
    build = "cargo build --release --offline --target-dir target"
    return Recipe([f"./target/release/{name}"], build)
