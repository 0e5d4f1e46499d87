"""Tells, without starting a bot, why its command could not work."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness.errors import UsageError
from harness.roster.commands import (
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
from harness.roster.spec import BotSpec

# An interpreter's flags that take no value, and those that take the next word. After any other,
# there is no telling which word is the script.
_PLAIN_FLAG = re.compile(r"-[uOBEISsPqb]+|-[WXD].+|-(server|ea)|--[\w-]+=.*|--no-[\w-]+")
_FLAGS_WITH_A_VALUE = ("-W", "-X", "-cp", "-classpath")
_FIND_MODULE = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"


def check_startable(bot: BotSpec, built: bool) -> None:
    """Raise UsageError if the bot cannot start. Until it is `built`, files may be missing."""
    if bot.kind == "builtin":
        return
    if re.search("[\ud800-\udfff]", " ".join([bot.folder, *bot.command])):
        raise UsageError("a name in its path is not UTF-8; rename that file or folder")
    if bot.build and not built:
        _check(bot, bot.build, "build with", files_exist=True)
    _check(bot, bot.command, "start", files_exist=built or not bot.build)


def namesakes(bot: BotSpec) -> Iterator[str]:
    """A warning for each program of the bot's own that one on the PATH is run in place of."""
    for call in () if bot.kind == "builtin" else calls_of(with_interpreter(bot.command)):
        name = call.words[0]
        own, installed = (
            Path(bot.folder, call.folder, name),
            shutil.which(name, path=bot.env.get("PATH")),
        )
        if "/" not in name and installed and os.path.isfile(own) and not own.samefile(installed):
            yield (
                f"there are two programs called {name}, and {installed} plays, since it is on "
                f"the PATH. For the bot's own, {own}, write ./{name}"
            )


def _check(bot: BotSpec, command: tuple[str, ...], verb: str, files_exist: bool) -> None:
    # Only the first program: it may make what the later ones need.
    call = next(calls_of(with_interpreter(command)), None)
    if call is None or re.search(r"[$`({<*]", call.folder + call.words[0]):
        return
    if call.by_shell and "PATH=" in as_typed(command):
        return
    problem = _program_problem(bot, call, files_exist)
    if not problem and files_exist and is_interpreter(call.words[0]):
        problem = _script_problem(bot, call, sets_variables="=" in as_typed(command))
    if problem:
        raise UsageError(f"cannot {verb} `{as_typed(command)}`: {problem}")


def _missing(name: str, folder: Path) -> str:
    return f"there is no file {name}" + ("" if os.path.isabs(name) else f" in {folder}")


def _program_problem(bot: BotSpec, call: Call, files_exist: bool) -> str | None:
    program, folder = call.words[0], Path(bot.folder, call.folder)
    if "/" in program:
        return _file_problem(bot, call, folder / program) if files_exist else None
    if shutil.which(program, path=bot.env.get("PATH")) or (call.by_shell and _is_builtin(program)):
        return None
    if os.path.isfile(folder / program):
        return f"{program} is not on the PATH; write ./{program}"
    install = TOOLCHAINS.get(program, "it")
    return f"there is no program called {program}; check the spelling, or install {install}"


def _is_builtin(word: str) -> bool:
    asking = [*SHELL, 'command -v -- "$0"', word]
    return word in ("source", "[[") or not subprocess.call(asking, stdout=subprocess.DEVNULL)


def _file_problem(bot: BotSpec, call: Call, path: Path) -> str | None:
    program = call.words[0]
    if not os.path.isfile(path):
        return _missing(program, Path(bot.folder, call.folder))
    if not os.access(path, os.X_OK):
        return f"{program} is not executable; run chmod +x on it"
    shebang = shebang_of(path)
    if not shebang:
        runs = call.by_shell or is_binary_program(path) or not os.access(path, os.R_OK)
        return None if runs else f"{program} is neither a program nor a script that begins #!"
    if shebang[-1].endswith("\r"):
        return f"{program} has Windows line endings; save it with LF"
    for needed in shebang if Path(shebang[0]).name == "env" else shebang[:1]:
        if "=" not in needed and not shutil.which(needed, path=bot.env.get("PATH")):
            return f"{program} needs {needed}, which is not installed"
    return None


def _script_problem(bot: BotSpec, call: Call, sets_variables: bool) -> str | None:
    folder, (program, *rest) = Path(bot.folder, call.folder), call.words
    language, values = Path(program).name.rstrip("0123456789."), {}
    while rest and (_PLAIN_FLAG.fullmatch(rest[0]) or rest[0] in _FLAGS_WITH_A_VALUE):
        if (flag := rest.pop(0)) in _FLAGS_WITH_A_VALUE and rest:
            values[flag] = rest.pop(0)
    kind = rest.pop(0) if rest[:1] in (["-m"], ["-jar"]) else None
    if not rest or re.search(r"^-|[$`*<]", rest[0]) or language in ("deno", "bun"):
        return None
    script, has_other_paths = rest[0], sets_variables or bool(bot.env)
    if kind == "-m":
        return None if has_other_paths else _module_problem(bot, folder, program, script)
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


def _module_problem(bot: BotSpec, folder: Path, python: str, module: str) -> str | None:
    top = module.partition(".")[0]
    if any(os.path.exists(folder / name) for name in (top, f"{top}.py")):
        return None
    # Asking means running that Python, which is not ours to do if a stranger chose it.
    if bot.self_described:
        return None
    asking = [str(folder / python) if "/" in python else python, "-c", _FIND_MODULE, top]
    found = not subprocess.run(asking, cwd="/", capture_output=True).returncode
    return None if found else f"{python} finds no module {top}"
