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
_SHELL_SYNTAX = re.compile(r"[|&;<>$`\n]")
_OUTPUT_REDIRECTION = re.compile(r"""\d*>[>&]?\s*('[^']*'|"[^"]*"|[^\s;&|]+)""")
# A wrapper only runs the rest of its line, after its own variables, numbers and flags.
_WRAPPERS = frozenset(["env", "exec", "nice", "nohup", "stdbuf", "timeout"])
_WRAPPER_ARGUMENT = re.compile(r"\w+=|\d|-[oei]L?0?$|-n$")
_EXECUTABLE_MARKS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")  # ELF and Mach-O.
# What to tell a user to install, by the program that is missing.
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
    folder: str  # Where it runs, relative to the bot's folder.
    by_shell: bool  # Whether a shell starts it.


def split_command(text: str) -> tuple[str, ...]:
    """Split a command into words, or wrap it in a call to the shell if it uses shell syntax.

    Raises UsageError if a quote or an escape is left unfinished.

    >>> split_command("python3 'my bot.py'")
    ('python3', 'my bot.py')
    >>> split_command("make && ./bot")
    ('/bin/sh', '-c', 'make && ./bot')
    """
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UsageError(f"cannot read the command `{text}`: {str(error).lower()}") from None
    unquoted = _QUOTED.sub("", text.strip())
    if _SHELL_SYNTAX.search(unquoted) or _ASSIGNMENT.match(text.strip()):
        return (*SHELL, text)
    return tuple(map(_expand_home, words))


def _expand_home(word: str) -> str:
    return os.path.expanduser(word) if word.startswith("~/") else word


def calls_of(command: Sequence[str]) -> Iterator[Call]:
    """Yield the programs that a command runs, looking inside a call to the shell.

    >>> list(calls_of(split_command("cd src && nice ./bot > log.txt")))
    [Call(words=['./bot'], folder='src', by_shell=True)]
    """
    if len(command) == 3 and command[1] == "-c" and Path(command[0]).name in ("sh", "bash"):
        yield from _calls_in_script(command[2])
    elif command:
        yield Call(_without_wrappers(command), "", by_shell=False)


def _calls_in_script(script: str) -> Iterator[Call]:
    script = _OUTPUT_REDIRECTION.sub(" ", script)  # A file that is written is no part of the bot.
    lexer = shlex.shlex(script.replace("\n", "\n;"), posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    try:
        tokens = list(map(_expand_home, lexer))
    except ValueError:
        return
    folder = ""
    for is_operator, group in groupby(tokens, lambda token: not token.strip(";&|")):
        if is_operator:
            continue
        words = _without_wrappers(list(dropwhile(_ASSIGNMENT.match, group)))
        if words[:1] == ["cd"]:
            folder = os.path.join(folder, words[-1])
        elif words:
            yield Call(words, folder, by_shell=True)


def _without_wrappers(words: Sequence[str]) -> list[str]:
    rest = list(words)
    while rest and Path(rest[0]).name in _WRAPPERS:
        inner = list(dropwhile(_WRAPPER_ARGUMENT.match, rest[1:]))
        if not inner or inner[0].startswith("-"):
            break
        rest = inner
    return rest


def words_of(command: Sequence[str]) -> list[str]:
    """List the words of all the programs that a command runs."""
    return [word for call in calls_of(command) for word in call.words]


def possible_paths(call: Call) -> Iterator[str]:
    """Yield every path or glob pattern that a call's words may mean, relative to its folder."""
    for previous, word in pairwise(["", *call.words]):
        if previous == "-m":
            package = word.partition(".")[0]
            yield from (package, f"{package}.py")
        elif not is_interpreter(word):
            yield from filter(None, (word, word.partition("=")[2], *word.split(":")))
    if Path(call.words[0]).name == "java":
        yield from (f"{word}.class" for word in call.words)


def own_programs(manifest: Manifest, folder: str) -> Iterator[Path]:
    """For each program that the command names without a slash, yield its path below `folder`.

    The file need not exist. If it does, the bot runs it instead of a program on the PATH.
    """
    if manifest.kind == "builtin":
        return
    for call in calls_of(with_interpreter(manifest.command)):
        if "/" not in call.words[0]:
            yield Path(os.path.normpath(os.path.join(folder, call.folder, call.words[0])))


def as_typed(command: Sequence[str]) -> str:
    """Join a command into one line, without the call to the shell that `split_command` adds."""
    return command[2] if tuple(command[:2]) == SHELL else " ".join(command)


def is_interpreter(word: str) -> bool:
    """Whether a word names a known interpreter, such as `node` or `/usr/bin/python3.11`."""
    return bool(_INTERPRETER.fullmatch(Path(word).name))


def is_binary_program(path: Path) -> bool:
    """Whether a file is a compiled program for Linux or macOS."""
    # A Java class begins with the same bytes as a universal binary of macOS.
    return first_bytes(path, 4) in _EXECUTABLE_MARKS and path.suffix != ".class"


def is_script(word: str) -> bool:
    """Whether a word names a Python or JavaScript file, which can be a command by itself."""
    return Path(word).suffix in _RUN_WITH


def with_interpreter(command: Sequence[str]) -> tuple[str, ...]:
    """Put the interpreter before a command that begins with a script, and expand `OWN_PYTHON`.

    >>> with_interpreter(["bot.js", "--fast"])
    ('node', 'bot.js', '--fast')
    """
    if command[0] == OWN_PYTHON:
        return (sys.executable, *command[1:])
    return (*_RUN_WITH.get(Path(command[0]).suffix, ()), *command)


def launch_argv(manifest: Manifest) -> tuple[str, ...]:
    """Return the command line that starts a bot, through the GTP adapter if it is an engine."""
    if manifest.kind == "builtin":
        return (*PYTHON_MODULE, "harness.bots", *manifest.command)
    argv = with_interpreter(manifest.command)
    return (*PYTHON_MODULE, "harness.gtp", *argv) if manifest.kind == "gtp" else argv


def tools_of(command: Sequence[str], folder: str) -> Iterator[str]:
    """Yield the programs that a command needs, with the interpreters that their `#!` lines name.

    Each is a bare name to look for on the PATH, or a path that has been joined to `folder`.
    """
    for call in calls_of(with_interpreter(command)):
        place = os.path.join(folder, call.folder)
        program = call.words[0]
        named = [word for word in call.words if word in TOOLCHAINS or is_interpreter(word)]
        for word in [program, *named, *shebang_of(Path(place, program))[-1:]]:
            yield os.path.normpath(os.path.join(place, word)) if "/" in word else word


def shebang_of(path: Path) -> list[str]:
    """Return the first two words of a file's `#!` line, flags aside, or [] if it has none."""
    line = first_bytes(path, 256).partition(b"\n")[0]
    if not line.startswith(b"#!"):
        return []
    words = os.fsdecode(line[2:]).replace("\t", " ").split(" ")  # A "\r" must stay in its word.
    return [word for word in words if word and not word.startswith("-")][:2]
