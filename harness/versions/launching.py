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
# Each sandboxed process has its own state, so that none can tell another its cards.
STATE_IN_SANDBOX = "/tmp/.state"
_STATE_MOUNT = "/run/state"  # The bot's real state, which each process copies as it starts.
_COPY_STATE = f'mkdir {STATE_IN_SANDBOX} && cp -R {_STATE_MOUNT}/. {STATE_IN_SANDBOX} && exec "$@"'


def program_of(
    name: str, bot: Snapshot, root: str, build_root: str, sandbox: Sandbox | None, run: Path
) -> Program:
    """Make the program that starts a bot in its copy below `root`.

    `build_root` is the root of its build, or "" if it has none, and `run` is the run's folder.
    Raises UsageError if the bot's command could not start.
    """
    if _runs_in_place(bot):
        root = ""
    manifest = in_copy(bot, root)
    check_startable(manifest, root + bot.folder, built=True, is_confined=bot.is_confined)
    if sandbox:
        return _sandboxed_program(name, bot, root, sandbox, run)
    env = _environment(bot, root, root, os.environ, str(run / "sdk"), build_root)
    state = root + bot.path(manifest.state) if manifest.state else ""
    return Program(name, commands.launch_argv(manifest), root + bot.folder, env, False, root, state)


def _sandboxed_program(name: str, bot: Snapshot, root: str, sandbox: Sandbox, run: Path) -> Program:
    mounts = {path: path for path in bot.local.packages.values()}
    if bot.manifest.state:
        (run / "empty").mkdir(exist_ok=True)
        has_state = os.path.isdir(bot.local.state)
        mounts[_STATE_MOUNT] = bot.local.state if has_state else str(run / "empty")
    view = view_of(bot, root, in_copy(bot, root).command, sandbox, mounts)
    env = _environment(bot, root, view.prefix, view.environment, SDK_IN_SANDBOX, build_root="")
    argv = commands.launch_argv(in_copy(bot, view.prefix))
    # `can_start` starts a sandbox, and that adds up over a class of hand-ins.
    if not _is_always_shown(bot) and not view.can_start(argv[0], bot.folder, env):
        raise UsageError(f"{argv[0].removeprefix(view.prefix)} is out of its reach in the sandbox")
    if bot.manifest.state:
        argv = (*commands.SHELL, _COPY_STATE, "sh", *argv)
    return Program(name, view.command(argv, bot.folder, env), "/", {}, True, view.prefix)


def _is_always_shown(bot: Snapshot) -> bool:
    """Whether the bot is started by the harness's Python, or by a file in its own copy."""
    program = commands.launch_argv(bot.manifest)[0]
    is_own = "/" in program and os.path.normpath(program) in bot.files and not bot.is_tool
    return is_own or program == sys.executable


def _runs_in_place(bot: Snapshot) -> bool:
    """Whether the bot is a tool whose files are still where they were, unchanged."""
    if not (bot.is_tool and os.path.isdir(bot.folder)):
        return False
    hasher = Hasher(bot.folder)
    for name, file in bot.files.items():
        path = Path(bot.path(name))
        if not path.is_file() or hasher.digest(path.resolve()) != file.digest:
            return False
    return True


def _environment(
    bot: Snapshot, root: str, prefix: str, inherited: Mapping[str, str], sdk: str, build_root: str
) -> dict[str, str]:
    """Return the variables to add to those `inherited`.

    The copy lies below `root`, and the bot sees it below `prefix`. The two differ in the sandbox.
    """
    env = in_copy(bot, prefix).env | {"HARNESS_BOT": "1"}  # The SDK then guards stdout.
    if any(is_environment(Path(root + bot.path(name))) for name in (".venv", *bot.local.packages)):
        env.setdefault("UV_NO_SYNC", "1")
    # A program of the bot's own comes before one of that name on the PATH.
    for program in commands.own_programs(bot.manifest, bot.folder):
        if os.path.isfile(f"{root}{program}"):
            env["PATH"] = f"{prefix}{program.parent}:{env.get('PATH', inherited.get('PATH', ''))}"
    # The SDK is there for a bot in a virtual environment of its own.
    paths = [env.get("PYTHONPATH", inherited.get("PYTHONPATH")), sdk]
    if root and bot.whole and bot.local.home:
        env["HARNESS_MOVED"] = _moved_folders(bot, prefix, build_root)
        paths.insert(0, _SITE)
    return env | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def _moved_folders(bot: Snapshot, prefix: str, build_root: str) -> str:
    """List each of the bot's folders with its copy, for `site/sitecustomize.py` to read."""
    lines = []
    for name in bot.whole:
        # A lone program takes one package from src/, but an editable install points to src/ itself.
        folder = os.path.dirname(name) if Path(name).parent.name == "src" else name
        original = os.path.normpath(f"{bot.local.home}/{folder}")
        lines.append(f"{original}\t{prefix}{bot.path(folder)}")
    if build_root:
        lines.append(f"{build_root}\t{prefix}")
    return "\n".join(lines)


def view_of(
    bot: Snapshot,
    root: str,
    command: Sequence[str],
    sandbox: Sandbox,
    mounts: Mapping[str, str],
    is_build: bool = False,
) -> View:
    """Work out what the sandbox shows to one of a bot's commands.

    `root` is that of the bot's copy, or "" for a tool that runs in place. `mounts` maps further
    paths in the sandbox to the real paths that they show.
    """
    tools = []
    engines = [] if root else [Path(bot.path(name)) for name in bot.files]
    for tool in commands.tools_of(command, root + bot.folder):
        real = os.path.realpath(tool)
        if "/" not in tool:
            tools.append(tool)
        elif not (bot.is_confined or tool.startswith(f"{root}/")):
            tools.append(tool)
            if bot.manifest.kind == "gtp":
                engines.append(Path(tool))
        # An untrusted bot must not get to see a folder, such as a rival's, by naming a file in it.
        elif commands.is_interpreter(real) and not sandbox.hides(Path(real)):
            tools.append(real)
    folders = {bot.path(name) for name in (".", *bot.folders, *map(os.path.dirname, bot.files))}
    # What a build makes may hold its own path, so that must not depend on the tools.
    is_apart = bool(bot.manifest.build)
    return sandbox.view(root, folders, tools, engines, mounts, is_build, is_apart)


def in_copy(bot: Snapshot, prefix: str) -> Manifest:
    """Return the bot's manifest with its own absolute paths moved below `prefix`."""
    return with_own_paths(bot, lambda path: prefix + path) if prefix else bot.manifest


def with_own_paths(bot: Snapshot, moved: Callable[[str], str]) -> Manifest:
    """Return the bot's manifest, with `moved` applied to each absolute path of the bot's own.

    It finds them in the command, the build and the variables, even if they begin `~` or `$HOME`.
    """
    manifest = bot.manifest
    spellings = {}  # Each way to write one of the paths, with that path.
    for path in _own_absolute_paths(bot):
        spellings[path] = path
        if Path(path).is_relative_to(home()):
            rest = path.removeprefix(str(home()))
            spellings[f"~{rest}"] = spellings[f"$HOME{rest}"] = path
    if not spellings:
        return manifest
    choices = "|".join(map(re.escape, spellings))
    # A path must not be the middle of a longer one, but it may follow a compiler's -I or -L.
    pattern = re.compile(rf"(?:(?<![\w.~/-])|(?<=-[IL]))(?:{choices})(?![\w.-])")

    def move(text: str) -> str:
        return pattern.sub(lambda match: moved(spellings[match[0]]), text)

    return replace(
        manifest,
        command=tuple(map(move, manifest.command)),
        build=tuple(map(move, manifest.build)),
        env={name: move(value) for name, value in manifest.env.items()},
    )


def _own_absolute_paths(bot: Snapshot) -> set[str]:
    """Find the absolute paths by which the manifest may name the bot's files and folders."""
    manifest = bot.manifest
    calls = [*commands.calls_of(manifest.command), *commands.calls_of(manifest.build)]
    words = [*(word for call in calls for word in call.words), *manifest.env.values()]
    words += [part for word in words for part in re.split("[=:]", word)]
    paths = {word for word in words if word and os.path.relpath(word, bot.folder) in bot.files}
    paths |= {call.folder for call in calls if call.folder and _holds_files(bot, call.folder)}
    paths |= {bot.path(name) for name in bot.whole}
    if manifest.build:  # The program may not exist until the build has written it.
        paths |= {word for word in manifest.command[:1] if os.path.dirname(word) == bot.folder}
    return {path for path in paths if path.startswith("/") and path != "/"}


def _holds_files(bot: Snapshot, folder: str) -> bool:
    return any(Path(bot.path(name)).is_relative_to(folder) for name in bot.files)
