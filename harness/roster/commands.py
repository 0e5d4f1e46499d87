"""Command lines: how they are split, what they run, and why one would not start."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from harness.errors import UsageError
from harness.paths import first_bytes
from harness.processes.keeper import PYTHON_MODULE
from harness.roster.spec import BotSpec

SHELL = ("/bin/sh", "-c")
# A Python file runs on the harness's own Python, so that it can import the SDK.
_RUN_WITH = {".py": (sys.executable,), ".js": ("node",)}
_INTERPRETER = re.compile(
    r"(python|pypy|lua|ruby|perl|php)[0-9.]*|node|deno|bun|java|(ba|da|z)?sh|env"
)
_SCRIPT_SUFFIXES = (
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".jar",
    ".java",
    ".sh",
    ".rb",
    ".pl",
    ".lua",
)
_ASSIGNMENT = re.compile(r"\w+=")
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
_SHELL_WORDS = frozenset(
    [
        "cd",
        "exec",
        "export",
        "set",
        "if",
        "for",
        "while",
        "read",
        "trap",
        "exit",
        "ulimit",
        ".",
        ":",
    ]
)
_EXECUTABLE_MARKS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_TOOLCHAINS = {
    "node": "Node.js",
    "g++": "a C++ compiler",
    "c++": "a C++ compiler",
    "gcc": "a C compiler",
    "cargo": "Rust",
    "rustc": "Rust",
    "java": "a Java runtime",
    "javac": "a Java development kit",
}


def split_command(text: str) -> tuple[str, ...]:
    """Its words, or a call to the shell if it uses what only a shell can do."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UsageError(f"cannot read the command `{text}`: {str(error).lower()}") from None
    if re.search(r"[|&;<>$`\n]", _QUOTED.sub("", text.strip())) or _ASSIGNMENT.match(text.strip()):
        return (*SHELL, text)
    return tuple(os.path.expanduser(word) if word.startswith("~/") else word for word in words)


def words_of(command: Sequence[str]) -> list[str]:
    """The words of a command, looking inside a call to the shell."""
    if len(command) != 3 or command[1] != "-c" or Path(command[0]).name not in ("sh", "bash"):
        return list(command)
    lexer = shlex.shlex(command[2], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return list(command)
    while words and (_ASSIGNMENT.match(words[0]) or words[0] == "exec"):
        del words[0]
    # What a redirection writes to is no part of the bot.
    return [word for last, word in zip(["", *words], words, strict=False) if ">" not in last[-2:]]


def is_interpreter(word: str) -> bool:
    return bool(_INTERPRETER.fullmatch(Path(word).name))


def is_binary_program(path: Path) -> bool:
    return first_bytes(path, 4) in _EXECUTABLE_MARKS and path.suffix != ".class"


def launch_argv(bot: BotSpec) -> tuple[str, ...]:
    if bot.kind == "builtin":
        return (*PYTHON_MODULE, "harness.bots", *bot.command)
    argv = with_interpreter(bot.command)
    return (*PYTHON_MODULE, "harness.gtp", *argv) if bot.kind == "gtp" else argv


def with_interpreter(command: Sequence[str]) -> tuple[str, ...]:
    return (*_RUN_WITH.get(Path(command[0]).suffix, ()), *command)


def is_script(word: str) -> bool:
    return Path(word).suffix in _RUN_WITH


def tools_of(bot: BotSpec, command: Sequence[str]) -> list[str]:
    """The programs that a command may look for on the PATH."""
    words = words_of(with_interpreter(command))
    named = [word for word in words if word in _TOOLCHAINS or is_interpreter(word)]
    return [*words[:1], *named, *_shebang(Path(bot.folder, *words[:1]))[-1:]]


def _shebang(path: Path) -> list[str]:
    line = first_bytes(path, 256).partition(b"\n")[0]
    words = os.fsdecode(line[2:]).replace("\t", " ").split(" ") if line.startswith(b"#!") else []
    return [word for word in words if word and not word.startswith("-")][:2]


def check_startable(bot: BotSpec, built: bool) -> None:
    """Raises if the bot's command cannot work. Until it is `built`, its files may be missing."""
    if bot.kind == "builtin":
        return
    waits_for_build = bool(bot.build) and not built
    for command in (bot.build if waits_for_build else (), with_interpreter(bot.command)):
        words = words_of(command)
        if not words or words[0] in _SHELL_WORDS or re.search(r"[$`({<>]", words[0]):
            continue
        if problem := _program_problem(bot, words, waits_for_build and command is not bot.build):
            verb = "build with" if command is bot.build else "start"
            shown = command[2] if tuple(command[:2]) == SHELL else " ".join(command)
            raise UsageError(
                f"cannot {verb} `{shown.removeprefix(f'{sys.executable} ')}`: {problem}"
            )


def _program_problem(bot: BotSpec, words: list[str], waits_for_build: bool) -> str | None:
    program, folder = words[0], Path(bot.folder)
    if "/" not in program and not shutil.which(program, path=bot.env.get("PATH")):
        if os.path.isfile(folder / program):
            return f"{program} is not on the PATH; write ./{program}"
        install = _TOOLCHAINS.get(program, "it")
        return f"there is no program called {program}; check the spelling, or install {install}"
    if waits_for_build:
        return None
    if "/" in program and (problem := _file_problem(folder / program, program, bot)):
        return problem
    if is_interpreter(program) and not {"-c", "-e", "-m", "-cp"} & set(words):
        script = next((word for word in words[1:] if not word.startswith("-")), "")
        if script.endswith(_SCRIPT_SUFFIXES) and not os.path.exists(folder / script):
            return _missing(script, folder)
        if script and not os.path.exists(folder / script) and words[-1].endswith(_SCRIPT_SUFFIXES):
            joined = " ".join(words[words.index(script) :])
            if os.path.exists(folder / joined):
                return f'a path with spaces needs quotes: "{joined}"'
    return None


def _missing(name: str, folder: Path) -> str:
    return f"there is no file {name}" + ("" if os.path.isabs(name) else f" in {folder}")


def _file_problem(path: Path, program: str, bot: BotSpec) -> str | None:
    if not os.path.isfile(path):
        return _missing(program, Path(bot.folder))
    if not os.access(path, os.X_OK):
        return f"{program} is not executable; run chmod +x on it"
    shebang = _shebang(path)
    if not shebang:
        readable = os.access(path, os.R_OK)
        is_unknown = readable and not is_binary_program(path)
        return f"{program} is neither a program nor a script that begins #!" if is_unknown else None
    if shebang[-1].endswith("\r"):
        return f"{program} has Windows line endings; save it with LF"
    for needed in shebang if Path(shebang[0]).name == "env" else shebang[:1]:
        if "=" not in needed and not shutil.which(needed, path=bot.env.get("PATH")):
            return f"{program} needs {needed}, which is not installed"
    return None
