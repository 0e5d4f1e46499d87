"""Tells, without starting a bot, why its command could not work."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from harness.errors import UsageError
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
    """Raise UsageError if a bot cannot start there. Until it is `built`, files may be missing."""
    if manifest.kind == "builtin":
        return
    if re.search("[\ud800-\udfff]", " ".join([folder, *manifest.command])):
        raise UsageError("a name in its path is not UTF-8; rename that file or folder")
    must_build = bool(manifest.build) and not built
    checks = [(manifest.build, "build with", True)] if must_build else []
    for command, verb, files_exist in [*checks, (manifest.command, "start", not must_build)]:
        # Only the first program: it may make what the later ones need.
        call, text = next(calls_of(with_interpreter(command)), None), as_typed(command)
        if call is None or re.search(r"[$`({<*]", call.folder + call.words[0]):
            continue
        if not files_exist and not is_interpreter(call.words[0]):
            continue
        if call.by_shell and "PATH=" in text:
            continue
        place = Path(folder, call.folder)
        problem = _program_problem(call, place, manifest.env.get("PATH"), files_exist)
        if not problem and files_exist and is_interpreter(call.words[0]):
            has_other_paths = "=" in text or bool(manifest.env)
            problem = _script_problem(call, place, has_other_paths, is_confined)
        if problem:
            raise UsageError(f"cannot {verb} `{text}`: {problem}")


def _missing(name: str, folder: Path) -> str:
    return f"there is no file {name}" + ("" if os.path.isabs(name) else f" in {folder}")


def _program_problem(call: Call, folder: Path, paths: str | None, files_exist: bool) -> str | None:
    program, path = call.words[0], folder / call.words[0]
    if not os.path.isfile(path):
        if "/" in program:
            return _missing(program, folder) if files_exist else None
        if shutil.which(program, path=paths) or (call.by_shell and _is_builtin(program)):
            return None
        install = TOOLCHAINS.get(program, "it")
        return f"there is no program called {program}; check the spelling, or install {install}"
    if not os.access(path, os.X_OK):
        return f"{program} is not executable; run chmod +x on it"
    shebang = shebang_of(path)
    if not shebang:
        runs = call.by_shell or is_binary_program(path) or not os.access(path, os.R_OK)
        return None if runs else f"{program} is neither a program nor a script that begins #!"
    if shebang[-1].endswith("\r"):
        return f"{program} has Windows line endings; save it with LF"
    for needed in shebang if Path(shebang[0]).name == "env" else shebang[:1]:
        if "=" not in needed and not shutil.which(needed, path=paths):
            return f"{program} needs {needed}, which is not installed"
    return None


def _is_builtin(word: str) -> bool:
    asking = [*SHELL, 'command -v -- "$0"', word]
    return word in ("source", "[[") or not subprocess.call(asking, stdout=subprocess.DEVNULL)


def _script_problem(
    call: Call, folder: Path, has_other_paths: bool, is_confined: bool
) -> str | None:
    program, *rest = call.words
    language, values = Path(program).name.rstrip("0123456789."), {}
    while rest and (_PLAIN_FLAG.fullmatch(rest[0]) or rest[0] in _FLAGS_WITH_A_VALUE):
        if (flag := rest.pop(0)) in _FLAGS_WITH_A_VALUE and rest:
            values[flag] = rest.pop(0)
    kind = rest.pop(0) if rest[:1] in (["-m"], ["-jar"]) else None
    if not rest or re.search(r"^-|[$`*<]", rest[0]) or language in ("deno", "bun"):
        return None
    script = rest[0]
    if kind == "-m":
        # Asking means running that Python, which is not ours to do if a stranger chose it.
        return None if has_other_paths or is_confined else _module_problem(folder, program, script)
    if language == "java" and kind is None and not script.endswith(".java"):
        class_path = values.get("-cp") or values.get("-classpath") or "."
        if has_other_paths or "CLASSPATH" in os.environ or re.search(r"[:*$]|\.jar", class_path):
            return None
        script = os.path.join(class_path, f"{script.replace('.', '/')}.class")
    if any(os.path.exists(folder / name) for name in (script, f"{script}.js")):
        return None
    if os.path.exists(folder / (joined := " ".join(rest))):
        return f'a path with spaces needs quotes: "{joined}"'
    return None if language.endswith("sh") and shutil.which(script) else _missing(script, folder)


def _module_problem(folder: Path, python: str, module: str) -> str | None:
    top = module.partition(".")[0]
    if any(os.path.exists(folder / name) for name in (top, f"{top}.py")):
        return None
    asking = [str(folder / python) if "/" in python else python, "-Bc", _FIND_MODULE, top]
    found = not subprocess.run(asking, cwd="/", capture_output=True).returncode
    return None if found else f"{python} finds no module {top}"
