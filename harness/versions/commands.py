"""Command lines: how they are split, and what they run."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from harness.errors import UsageError
from harness.paths import first_bytes
from harness.processes.keeper import PYTHON_MODULE
from harness.versions.manifest import Manifest

SHELL = ("/bin/sh", "-c")
# A Python file runs on the harness's own Python, so that it can import the SDK.
_RUN_WITH = {".py": (sys.executable,), ".js": ("node",)}
OWN_PYTHON = "harness-python"  # As a command's first word, it stands for that Python.
_INTERPRETER = re.compile(r"(python|pypy|lua|ruby|perl|php)[0-9.]*|node|deno|bun|java|(ba|da|z)?sh")
_ASSIGNMENT = re.compile(r"\w+=")
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
# These only run the rest of their line, after their own flags and numbers.
_WRAPPERS = frozenset(["env", "exec", "nice", "nohup", "stdbuf", "timeout"])
_EXECUTABLE_MARKS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
TOOLCHAINS = {
    "node": "Node.js",
    "g++": "a C++ compiler",
    "c++": "a C++ compiler",
    "gcc": "a C compiler",
    "cargo": "Rust",
    "rustc": "Rust",
    "java": "a Java runtime",
    "javac": "a Java development kit",
}


class Call(NamedTuple):
    """One program of a command, with its arguments."""

    words: list[str]
    folder: str  # Where it runs, from the bot's folder.
    by_shell: bool


def split_command(text: str) -> tuple[str, ...]:
    """Split a command into words, or call the shell if it uses what only a shell can do."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UsageError(f"cannot read the command `{text}`: {str(error).lower()}") from None
    if re.search(r"[|&;<>$`\n]", _QUOTED.sub("", text.strip())) or _ASSIGNMENT.match(text.strip()):
        return (*SHELL, text)
    return tuple(map(_with_home, words))


def _with_home(word: str) -> str:
    return os.path.expanduser(word) if word.startswith("~/") else word


def calls_of(command: Sequence[str]) -> Iterator[Call]:
    """List the programs that a command runs, looking inside a call to the shell."""
    if len(command) != 3 or command[1] != "-c" or Path(command[0]).name not in ("sh", "bash"):
        yield from [Call(_unwrapped(command), "", False)] if command else ()
        return
    # What a redirection writes to is no part of the bot.
    script = re.sub(r"""\d*>[>&]?\s*('[^']*'|"[^"]*"|[^\s;&|]+)""", " ", command[2])
    lexer = shlex.shlex(script.replace("\n", "\n;"), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    try:
        tokens = list(map(_with_home, lexer))
    except ValueError:
        return
    folder = ""
    for is_operator, group in groupby(tokens, lambda token: not token.strip(";&|")):
        words = [] if is_operator else _unwrapped([*dropwhile(_ASSIGNMENT.match, group)])
        if words[:1] == ["cd"]:
            folder = os.path.join(folder, words[-1])
        elif words:
            yield Call(words, folder, True)


def _unwrapped(words: Sequence[str]) -> list[str]:
    rest = list(words)
    while rest and Path(rest[0]).name in _WRAPPERS:
        inner = list(dropwhile(re.compile(r"\w+=|\d|-[oei]L?0?$|-n$").match, rest[1:]))
        if not inner or inner[0].startswith("-"):
            break
        rest = inner
    return rest


def words_of(command: Sequence[str]) -> list[str]:
    return [word for call in calls_of(command) for word in call.words]


def possible_paths(call: Call) -> Iterator[str]:
    """Yield all that a program's words may mean as a path or a pattern, from where it runs."""
    for last, word in pairwise(["", *call.words]):
        if last == "-m":
            top = word.partition(".")[0]
            yield from (top, f"{top}.py")
        elif not is_interpreter(word):
            yield from filter(None, (word, word.partition("=")[2], *word.split(":")))
    if Path(call.words[0]).name == "java":
        yield from (f"{word}.class" for word in call.words)


def own_programs(manifest: Manifest, folder: str) -> Iterator[Path]:
    """Yield where the command's bare names would be, if they were files of the bot's own."""
    for call in () if manifest.kind == "builtin" else calls_of(with_interpreter(manifest.command)):
        if "/" not in call.words[0]:
            yield Path(os.path.normpath(os.path.join(folder, call.folder, call.words[0])))


def as_typed(command: Sequence[str]) -> str:
    return command[2] if tuple(command[:2]) == SHELL else " ".join(command)


def is_interpreter(word: str) -> bool:
    return bool(_INTERPRETER.fullmatch(Path(word).name))


def is_binary_program(path: Path) -> bool:
    return first_bytes(path, 4) in _EXECUTABLE_MARKS and path.suffix != ".class"


def is_script(word: str) -> bool:
    return Path(word).suffix in _RUN_WITH


def with_interpreter(command: Sequence[str]) -> tuple[str, ...]:
    if command[0] == OWN_PYTHON:
        return (sys.executable, *command[1:])
    return (*_RUN_WITH.get(Path(command[0]).suffix, ()), *command)


def launch_argv(manifest: Manifest) -> tuple[str, ...]:
    if manifest.kind == "builtin":
        return (*PYTHON_MODULE, "harness.bots", *manifest.command)
    argv = with_interpreter(manifest.command)
    return (*PYTHON_MODULE, "harness.gtp", *argv) if manifest.kind == "gtp" else argv


def tools_of(command: Sequence[str], folder: str) -> Iterator[str]:
    """Yield the programs that a command runs: names to look for on the PATH, or paths."""
    for call in calls_of(with_interpreter(command)):
        place, program = os.path.join(folder, call.folder), call.words[0]
        named = [word for word in call.words if word in TOOLCHAINS or is_interpreter(word)]
        for word in [program, *named, *shebang_of(Path(place, program))[-1:]]:
            yield os.path.normpath(os.path.join(place, word)) if "/" in word else word


def shebang_of(path: Path) -> list[str]:
    line = first_bytes(path, 256).partition(b"\n")[0]
    words = os.fsdecode(line[2:]).replace("\t", " ").split(" ") if line.startswith(b"#!") else []
    return [word for word in words if word and not word.startswith("-")][:2]
