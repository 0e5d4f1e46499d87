"""Works out the command line and the environment that start a bot in its copy."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from harness.errors import UsageError
from harness.paths import home, is_environment
from harness.processes.bot_process import Program
from harness.processes.sandbox import SDK_IN_SANDBOX, Sandbox, View
from harness.versions import commands
from harness.versions.digests import Hasher
from harness.versions.manifest import Manifest
from harness.versions.snapshot import Snapshot
from harness.versions.startable import check_startable

_SITE = str(Path(__file__).with_name("site"))
# Each sandboxed process has its own state, so that none can pass a hand to another.
STATE_IN_SANDBOX, _STATE_SHOWN = "/tmp/.state", "/run/state"
_COPY_STATE = f'mkdir {STATE_IN_SANDBOX} && cp -R {_STATE_SHOWN}/. {STATE_IN_SANDBOX} && exec "$@"'


def program_of(
    name: str, bot: Snapshot, root: str, built_in: str, sandbox: Sandbox | None, run: Path
) -> Program:
    """Make the program of a bot whose copy is below `root`, or raise UsageError."""
    root = "" if _runs_in_place(bot) else root
    manifest = in_copy(bot, root)
    check_startable(manifest, root + bot.folder, True, bot.is_confined)
    if not sandbox:
        env = _environment(bot, root, root, os.environ, str(run / "sdk"), built_in)
        argv, state = (
            commands.launch_argv(manifest),
            manifest.state and root + bot.path(manifest.state),
        )
        return Program(name, argv, root + bot.folder, env, False, root, state)
    mounts = {path: path for path in bot.local.packages.values()}
    if manifest.state:
        (run / "empty").mkdir(exist_ok=True)
        has_begun = os.path.isdir(bot.local.state)
        mounts[_STATE_SHOWN] = bot.local.state if has_begun else str(run / "empty")
    view = view_of(bot, root, manifest.command, sandbox, mounts)
    env = _environment(bot, root, view.prefix, view.environment, SDK_IN_SANDBOX, "")
    argv = commands.launch_argv(in_copy(bot, view.prefix))
    # Asking costs a start of the sandbox, which adds up over a class of hand-ins.
    if not _is_always_shown(bot) and not view.can_start(argv[0], bot.folder, env):
        raise UsageError(f"{argv[0].removeprefix(view.prefix)} is out of its reach in the sandbox")
    if manifest.state:
        argv = (*commands.SHELL, _COPY_STATE, "sh", *argv)
    return Program(name, view.command(argv, bot.folder, env), "/", {}, True, view.prefix)


def _is_always_shown(bot: Snapshot) -> bool:
    """Whether the bot is started by the harness's Python, or by a file in its own copy."""
    program = commands.launch_argv(bot.manifest)[0]
    is_own = "/" in program and os.path.normpath(program) in bot.files and not bot.is_tool
    return is_own or program == sys.executable


def _runs_in_place(bot: Snapshot) -> bool:
    """Whether it is a tool that is where it was, unchanged. Any other plays from its files."""
    if not (bot.is_tool and os.path.isdir(bot.folder)):
        return False
    digest, files = Hasher(bot.folder).digest, {Path(bot.path(n)): f for n, f in bot.files.items()}
    return all(path.is_file() and digest(path.resolve()) == files[path].digest for path in files)


def _environment(
    bot: Snapshot, root: str, prefix: str, inherited: Mapping[str, str], sdk: str, built_in: str
) -> dict[str, str]:
    """Give the variables to add, for a bot that sees its copy below `prefix`."""
    env = in_copy(bot, prefix).env | {"HARNESS_BOT": "1"}  # For the SDK.
    if any(is_environment(Path(root + bot.path(name))) for name in (".venv", *bot.local.packages)):
        env.setdefault("UV_NO_SYNC", "1")
    # A program of the bot's own comes before one of that name on the PATH.
    for program in commands.own_programs(bot.manifest, bot.folder):
        if os.path.isfile(f"{root}{program}"):
            env["PATH"] = f"{prefix}{program.parent}:{env.get('PATH', inherited.get('PATH', ''))}"
    # The SDK is there for a bot in a virtual environment of its own.
    paths = [env.get("PYTHONPATH", inherited.get("PYTHONPATH")), sdk]
    if root and bot.whole and bot.local.home:
        # A lone program has only a package of its project's src/, which an install points to.
        names = [os.path.dirname(n) if Path(n).parent.name == "src" else n for n in bot.whole]
        pairs = [(os.path.normpath(f"{bot.local.home}/{n}"), prefix + bot.path(n)) for n in names]
        pairs += [(built_in, prefix)] if built_in else []
        env["HARNESS_MOVED"] = "\n".join(map("\t".join, pairs))
        paths.insert(0, _SITE)
    return env | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def view_of(
    bot: Snapshot,
    root: str,
    command: Sequence[str],
    sandbox: Sandbox,
    mounts: Mapping[str, str],
    is_build: bool = False,
) -> View:
    """Work out what one of a bot's commands is shown in the sandbox."""
    tools, engines = [], [Path(bot.path(name)) for name in bot.files if not root]
    for tool in commands.tools_of(command, root + bot.folder):
        real = os.path.realpath(tool)
        if "/" not in tool:
            tools.append(tool)
        elif not (bot.is_confined or tool.startswith(f"{root}/")):
            tools.append(tool)
            engines += [Path(tool)] if bot.manifest.kind == "gtp" else []
        # A stranger must not open up a folder, such as a rival's, by naming something in it.
        elif commands.is_interpreter(real) and not sandbox.hides(Path(real)):
            tools.append(real)
    folders = {bot.path(name) for name in (".", *bot.folders, *map(os.path.dirname, bot.files))}
    # What a build makes may hold its own path, so that must not depend on the tools.
    is_apart = bool(bot.manifest.build)
    return sandbox.view(root, folders, tools, engines, mounts, is_build, is_apart)


def in_copy(bot: Snapshot, prefix: str) -> Manifest:
    """Give the manifest of a bot that sees its copy below that prefix."""
    return with_own_paths(bot, lambda path: prefix + path) if prefix else bot.manifest


def with_own_paths(bot: Snapshot, moved: Callable[[str], str]) -> Manifest:
    """Change the absolute paths by which a bot's manifest names its own files and folders."""
    manifest = bot.manifest
    calls = [*commands.calls_of(manifest.command), *commands.calls_of(manifest.build)]
    words = [*(word for call in calls for word in call.words), *manifest.env.values()]
    words += [part for word in words for part in re.split("[=:]", word)]
    own = {word for word in words if word and os.path.relpath(word, bot.folder) in bot.files}
    own |= {call.folder for call in calls if call.folder and _holds_files(bot, call.folder)}
    own |= {bot.path(name) for name in bot.whole}
    if manifest.build:  # It may write the program.
        own |= {word for word in manifest.command[:1] if os.path.dirname(word) == bot.folder}
    spellings = {path: path for path in own if path.startswith("/") and path != "/"}
    if not spellings:
        return manifest
    for path in [path for path in spellings if Path(path).is_relative_to(home())]:
        spellings |= {mark + path.removeprefix(str(home())): path for mark in ("~", "$HOME")}
    choices = "|".join(map(re.escape, spellings))
    pattern = re.compile(rf"(?:(?<![\w.~/-])|(?<=-[IL]))(?:{choices})(?![\w.-])")

    def move(text: str) -> str:
        return pattern.sub(lambda found: moved(spellings[found[0]]), text)

    command, build = (tuple(map(move, each)) for each in (manifest.command, manifest.build))
    env = {name: move(value) for name, value in manifest.env.items()}
    return replace(manifest, command=command, build=build, env=env)


def _holds_files(bot: Snapshot, folder: str) -> bool:
    return any(Path(bot.path(name)).is_relative_to(folder) for name in bot.files)
