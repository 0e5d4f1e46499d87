"""Tells, without starting a bot, why its command could not work."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.errors import UsageError
from harness.house import HOUSE_BOTS
from harness.versions.commands import (
    SHELL,
    TOOLCHAINS,
    Call,
    as_typed,
    calls_of,
    is_binary_program,
    is_interpreter,
    shebang_of,
    with_interpreter,
)
from harness.versions.manifest import Manifest

# An interpreter's flags that take no value, and those that take the next word. After any other,
# there is no telling which word is the script.
_PLAIN_FLAG = re.compile(r"-[uOBEISsPqb]+|-[WXD].+|-(server|ea)|--[\w-]+=.*|--no-[\w-]+")
_FLAGS_WITH_A_VALUE = ("-W", "-X", "-cp", "-classpath")
_FIND_MODULE = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"


def check_startable(manifest: Manifest, folder: str, built: bool, is_confined: bool) -> None:
    """Raise UsageError if a bot's command, or its build, plainly cannot start in this folder.

    Until the bot is `built`, the files that its command needs may be missing. `is_confined` says
    that the manifest is untrusted, so no program that it names is run to check it.
    """
    if manifest.kind == "builtin":
        return
    if re.search("[\ud800-\udfff]", " ".join([folder, *manifest.command])):
        raise UsageError("a name in its path is not UTF-8; rename that file or folder")
    must_build = bool(manifest.build) and not built
    if must_build:
        problem = _command_problem(manifest.build, manifest.env, folder, is_confined)
        if problem:
            raise UsageError(f"cannot build with `{as_typed(manifest.build)}`: {problem}")
    problem = _command_problem(
        manifest.command, manifest.env, folder, is_confined, files_exist=not must_build
    )
    if problem:
        raise UsageError(f"cannot start `{as_typed(manifest.command)}`: {problem}")


def _command_problem(
    command: Sequence[str],
    env: Mapping[str, str],
    folder: str,
    is_confined: bool,
    files_exist: bool = True,
) -> str | None:
    """Say why a command cannot start, or return None if it can or there is no telling."""
    # Only the first program is checked, since it may make what the later ones need.
    call = next(calls_of(with_interpreter(command)), None)
    if call is None or re.search(r"[$`({<*]", call.folder + call.words[0]):
        return None
    if not files_exist and not is_interpreter(call.words[0]):
        return None
    text = as_typed(command)
    if call.by_shell and "PATH=" in text:
        return None
    working_folder = Path(folder, call.folder)
    problem = _program_problem(call, working_folder, env.get("PATH"), files_exist)
    if not problem and files_exist and is_interpreter(call.words[0]):
        has_variables = "=" in text or bool(env)
        return _script_problem(call, working_folder, has_variables, is_confined)
    return problem


def _missing(name: str, folder: Path) -> str:
    return f"there is no file {name}" + ("" if os.path.isabs(name) else f" in {folder}")


def _program_problem(
    call: Call, folder: Path, search_path: str | None, files_exist: bool
) -> str | None:
    """Say why a call's program cannot run, if it cannot. `search_path` replaces the PATH."""
    program = call.words[0]
    path = folder / program
    if not os.path.isfile(path):
        if "/" in program:
            return _missing(program, folder) if files_exist else None
        if shutil.which(program, path=search_path) or (
            call.by_shell and _is_shell_builtin(program)
        ):
            return None
        return _not_on_path(call, folder)
    if not os.access(path, os.X_OK):
        return f"{program} is not executable; run chmod +x on it"
    shebang = shebang_of(path)
    if not shebang:
        runs = call.by_shell or is_binary_program(path) or not os.access(path, os.R_OK)
        return None if runs else f"{program} is neither a program nor a script that begins #!"
    if shebang[-1].endswith("\r"):
        return f"{program} has Windows line endings; save it with LF"
    interpreters = shebang if Path(shebang[0]).name == "env" else shebang[:1]
    for needed in interpreters:
        if "=" not in needed and not shutil.which(needed, path=search_path):
            return f"{program} needs {needed}, which is not installed"
    return None


def _not_on_path(call: Call, folder: Path) -> str:
    """Say that a call's program is not installed, and what may have been meant."""
    program = call.words[0]
    problem = f"there is no program called {program}"
    if program in TOOLCHAINS or len(call.words) > 1:
        return f"{problem}; check the spelling, or install {TOOLCHAINS.get(program, 'it')}"
    if program in HOUSE_BOTS:
        return f"{problem}; for the house bot, write builtin:{program}"
    return f"{problem}, and no such file or folder in {folder}; check the spelling and the folder"


def _is_shell_builtin(word: str) -> bool:
    argv = [*SHELL, 'command -v -- "$0"', word]
    return word in ("source", "[[") or not subprocess.call(argv, stdout=subprocess.DEVNULL)


def _script_problem(call: Call, folder: Path, has_variables: bool, is_confined: bool) -> str | None:
    """Say why an interpreter would not find its script, module or class, if it would not.

    If the bot `has_variables`, one of them may be a search path, so modules and classes go
    unchecked.
    """
    program, *rest = call.words
    language = Path(program).name.rstrip("0123456789.")
    values = {}
    while rest and (_PLAIN_FLAG.fullmatch(rest[0]) or rest[0] in _FLAGS_WITH_A_VALUE):
        flag = rest.pop(0)
        if flag in _FLAGS_WITH_A_VALUE and rest:
            values[flag] = rest.pop(0)
    kind = rest.pop(0) if rest[:1] in (["-m"], ["-jar"]) else None
    if not rest or re.search(r"^-|[$`*<]", rest[0]) or language in ("deno", "bun"):
        return None
    script = rest[0]
    if kind == "-m":
        # The check runs the bot's Python, which is unsafe if an untrusted manifest chose it.
        return None if has_variables or is_confined else _module_problem(folder, program, script)
    if language == "java" and kind is None and not script.endswith(".java"):
        class_path = values.get("-cp") or values.get("-classpath") or "."
        if has_variables or "CLASSPATH" in os.environ or re.search(r"[:*$]|\.jar", class_path):
            return None
        script = os.path.join(class_path, f"{script.replace('.', '/')}.class")
    if any(os.path.exists(folder / name) for name in (script, f"{script}.js")):
        return None
    joined = " ".join(rest)
    if os.path.exists(folder / joined):
        return f'a path with spaces needs quotes: "{joined}"'
    return None if language.endswith("sh") and shutil.which(script) else _missing(script, folder)


def _module_problem(folder: Path, python: str, module: str) -> str | None:
    package = module.partition(".")[0]
    if any(os.path.exists(folder / name) for name in (package, f"{package}.py")):
        return None
    argv = [str(folder / python) if "/" in python else python, "-Bc", _FIND_MODULE, package]
    is_found = not subprocess.run(argv, cwd="/", capture_output=True).returncode
    return None if is_found else f"{python} finds no module {package}"
