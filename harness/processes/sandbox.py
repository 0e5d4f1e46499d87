"""Builds the bubblewrap command line that shows a bot its own files, its tools and nothing else."""

import glob
import os
import re
import resource
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from harness.errors import UsageError
from harness.paths import holds_results, home, is_database_file, is_shared_folder

SCRATCH_BYTES = 256 << 20
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SYSTEM_SETTINGS = ("alternatives", "ld.so.*", "java*", "python3*", "localtime", "crypto-policies")
COPY_IN_SANDBOX = "/run/harness-copy"
SDK_IN_SANDBOX = "/run/sdk"  # On the PYTHONPATH, for a bot in a virtual environment of its own.
_OWN_PROCESSES = 2  # bubblewrap itself, and the first process inside.
_MOST_THREADS = 2048
_REMEDIES = """It needs user namespaces, which some systems forbid.
On Ubuntu 24.04 and later, AppArmor does. As root, write this into /etc/apparmor.d/bwrap, and
run `apparmor_parser -r /etc/apparmor.d/bwrap`:
  abi <abi/4.0>,
  profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }
In Docker, start the container with these flags:
  --security-opt seccomp=unconfined --security-opt apparmor=unconfined \\
  --security-opt systempaths=unconfined"""
_MOST_ARGUMENTS = 8500  # bubblewrap refuses 9,000.


@cache
def find_bubblewrap() -> str:
    """Return the path of bubblewrap, or raise UsageError if it is missing or cannot run here."""
    refusal = "the sandbox was asked for, but"
    if sys.platform != "linux":
        raise UsageError(f"{refusal} it needs Linux; use a Linux machine, or turn it off")
    path = shutil.which("bwrap")
    if not path:
        raise UsageError(f"{refusal} bubblewrap (bwrap) is missing: apt install bubblewrap")
    trial = [path, *_isolation(path), *_binds(_system_paths()), "/bin/sh", "-c", ":"]
    result = subprocess.run(trial, capture_output=True, text=True, errors="replace")
    if result.returncode:
        remedy = (
            "Install bubblewrap 0.5 or later." if "Unknown option" in result.stderr else _REMEDIES
        )
        raise UsageError(f"{refusal} bubblewrap cannot run here: {result.stderr.strip()}\n{remedy}")
    return path


def count_processes(members: Sequence[int]) -> int:
    """Return how many of a sandbox's processes are the bot's own."""
    return len(members) - _OWN_PROCESSES


def bytes_in_memory_files(members: Sequence[int]) -> int:
    """Return what a sandbox's /dev/shm holds, and its /tmp beyond the scratch space."""
    # Until the bot has been started, the sandbox's root may still be ours.
    if count_processes(members) < 1:
        return 0
    total = 0
    for folder, free_of_charge in (("dev/shm", 0), ("tmp", SCRATCH_BYTES)):
        with suppress(OSError):
            usage = os.statvfs(f"/proc/{members[1]}/root/{folder}")
            total += max(0, (usage.f_blocks - usage.f_bfree) * usage.f_frsize - free_of_charge)
    return total


class View(NamedTuple):
    """What one sandboxed command sees."""

    arguments: list[str]
    prefix: str  # What is put before the usual path of each of the bot's files.
    environment: dict[str, str]

    def command(self, argv: Sequence[str], folder: str, env: Mapping[str, str]) -> tuple[str, ...]:
        """Return the command line that runs `argv` in this view, in that folder.

        Raises UsageError if that takes more arguments than bubblewrap accepts.
        """
        variables = self.environment | dict(env)
        settings = [word for variable in variables.items() for word in ("--setenv", *variable)]
        if len(self.arguments) + len(settings) > _MOST_ARGUMENTS:
            raise UsageError(
                f"{folder} holds too much to sandbox; give each bot a folder of its own"
            )
        place = ("--chdir", self.prefix + folder)
        return (*self.arguments, *settings, *place, "--", *_thread_limit(), *argv)

    def can_start(self, program: str, folder: str, env: Mapping[str, str]) -> bool:
        """Whether a shell in the sandbox finds the program. Raises UsageError if none starts."""
        probe = self.command(["/bin/sh", "-c", 'command -v -- "$0"', program], folder, env)
        try:
            return not subprocess.run(probe, capture_output=True).returncode
        except OSError as error:
            raise UsageError(f"cannot start {program}: {error.strerror}") from None


class Sandbox:
    """Works out what a run's bots are shown: their copy, their packages and their tools.

    A tool's folder that holds something `hidden` is never shown whole, but entry by entry. A mask
    over the hidden file would still show its name, and would miss files that appear later.
    """

    def __init__(self, hidden: Collection[Path]) -> None:
        self._bubblewrap, self._hidden = find_bubblewrap(), hidden
        self._holds_hidden = {folder for path in hidden for folder in path.parents}
        # Many bots ask about the same folders, and this keeps the work linear in their number.
        self._safe_entries = cache(self._list_safe_entries)
        self._installation = cache(_installation)
        self._always = [*_system_paths(), *_harness_paths()]

    def hides(self, path: Path) -> bool:
        """Whether the path is hidden, or lies within a hidden folder."""
        return any(each in self._hidden for each in (path, *path.parents))

    def view(
        self,
        root: str,
        folders: Iterable[str],
        tools: Iterable[str],
        engines: Collection[Path],
        mounts: Mapping[str, str],
        writable: bool,
        is_apart: bool,
    ) -> View:
        """Return a view of these `folders` of the copy below `root`, and of the `tools`.

        `root` is empty for a tool that runs where it is. The `engines` are shown with what lies
        beside them, and `mounts` gives other folders by where they go. The copy is at its usual
        path, unless it `is_apart` or would overlap something that is shown. Only a build's is
        `writable`.
        """
        installed = [*self._always, *(path for tool in tools for path in self._installation(tool))]
        parts = [part for top in _outermost(installed) for part in self._safe_parts(top)]
        for engine in engines:
            beside = (
                [] if is_shared_folder(engine.parent) else self._safe_entries(engine.parent, True)
            )
            parts += [engine, *beside]
        arguments = [self._bubblewrap, *_isolation(self._bubblewrap, writable)]
        shown = _outermost(parts)
        for part in shown:
            # Any other link stays a link, so that it leads only to what is shown anyway.
            if part.is_symlink() and part not in (*installed, *engines):
                arguments += ["--symlink", os.readlink(part), str(part)]
            else:
                arguments += _binds([part])
        for place, folder in mounts.items():
            if not any(map(Path(place).is_relative_to, shown)):
                arguments += ["--ro-bind-try", folder, place]
        tops = _outermost(map(Path, folders))
        is_moved = root and (is_apart or _overlaps(tops, shown, mounts))
        prefix = COPY_IN_SANDBOX if is_moved else ""
        for top in tops:
            # A stranger's build may have put a link in a folder's place.
            if root and os.path.realpath(f"{root}{top}") == f"{root}{top}":
                kind = "--bind" if writable else "--ro-bind-try"
                arguments += [kind, f"{root}{top}", f"{prefix}{top}"]
        if not root:
            arguments += [word for folder in folders for word in ("--dir", folder)]
        arguments += ["--symlink", str(Path(__file__).parents[1]), f"{SDK_IN_SANDBOX}/harness"]
        arguments += ["--remount-ro", "/dev", "--remount-ro", "/"]
        return View(arguments, prefix, _environment(installed))

    def _safe_parts(self, tool: Path) -> list[Path]:
        if not tool.exists():
            return []
        if tool.resolve() in self._holds_hidden:
            return self._safe_entries(tool, str(tool) not in _SYSTEM)
        return [tool]

    def _list_safe_entries(self, folder: Path, thorough: bool) -> list[Path]:
        """The largest parts of a folder with no secret in them. `thorough` searches all."""
        return self._search(folder, folder.resolve(), thorough)[0]

    def _search(self, folder: Path, real: Path, thorough: bool) -> tuple[list[Path], bool]:
        """Return a folder's safe parts, and whether they are the whole folder."""
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            return [], False
        parts, is_whole = [], True
        for entry in entries:
            path = folder / entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            if real / entry.name in self._hidden or _gives_secrets_away(entry, is_folder):
                is_whole = False
                continue
            inner, is_safe = [path], True
            is_searched = thorough and not (
                entry.name == "node_modules" or os.path.exists(path / "pyvenv.cfg")
            )
            if is_folder and (is_searched or real / entry.name in self._holds_hidden):
                inner, is_safe = self._search(path, real / entry.name, thorough)
            parts += [path] if is_safe else inner
            is_whole &= is_safe
        return parts, is_whole


def _overlaps(copied: Sequence[Path], shown: Sequence[Path], mounts: Iterable[str]) -> bool:
    """Whether these folders of a copy would cover a path that is needed, or lie within one."""
    needed = [*shown, *map(Path, (*mounts, "/usr/bin", "/tmp", "/dev", "/proc", "/etc", "/run"))]
    covers = any(path.is_relative_to(top) for path in needed for top in copied)
    return covers or any(top.is_relative_to(path) for path in shown for top in copied)


def _gives_secrets_away(entry: os.DirEntry[str], is_folder: bool) -> bool:
    """Whether it holds results, or would let a bot out: a repository, a database or a socket."""
    if is_folder:
        return entry.name == ".git" or holds_results(Path(entry))
    return not entry.is_symlink() and (not entry.is_file() or is_database_file(Path(entry)))


def _binds(paths: Iterable[Path]) -> list[str]:
    return [word for path in paths for word in ("--ro-bind-try", str(path), str(path))]


def _outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not (kept and path.is_relative_to(kept[-1])):
            kept.append(path)
    return kept


def _isolation(bubblewrap: str, is_build: bool = False) -> list[str]:
    size = ["--size", str(SCRATCH_BYTES)] if _takes_size(bubblewrap) else []
    return [
        *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--clearenv"),
        *("--proc", "/proc", "--dev", "/dev", *size, "--tmpfs", "/tmp"),
        # A playing bot's shared memory counts against its memory limit. A build has none.
        *(size if is_build else ()),
        *("--tmpfs", "/dev/shm"),
    ]


@cache
def _takes_size(bubblewrap: str) -> bool:
    """Versions before 0.7, and those installed setuid, cannot limit a tmpfs."""
    trial = [bubblewrap, "--size", "4096", "--tmpfs", "/tmp", "--help"]
    return not subprocess.run(trial, capture_output=True).returncode


@cache
def _thread_limit() -> tuple[str, ...]:
    """A hard stop for a bot that starts processes faster than they are counted.

    Before Linux 5.14, this limit would count the user's processes outside the sandbox too.
    """
    kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    _, ceiling = resource.getrlimit(resource.RLIMIT_NPROC)
    if kernel < (5, 14) or 0 <= ceiling < _MOST_THREADS or not os.path.exists("/usr/bin/prlimit"):
        return ()
    return ("/usr/bin/prlimit", f"--nproc={_MOST_THREADS}", "--")


def _environment(roots: list[Path]) -> dict[str, str]:
    folders = [f for f in os.get_exec_path() if any(map(Path(f).is_relative_to, roots))]
    environment = {
        "PATH": os.pathsep.join(dict.fromkeys([*folders, "/usr/local/bin", "/usr/bin", "/bin"])),
        "HOME": "/tmp",
        "TMPDIR": "/tmp",
        "LANG": "C.UTF-8",
    }
    if _rustup_home() in roots:
        environment["RUSTUP_HOME"] = str(_rustup_home())
    return environment


def _system_paths() -> list[Path]:
    settings = [path for pattern in _SYSTEM_SETTINGS for path in glob.glob(f"/etc/{pattern}")]
    return [Path(path) for path in (*_SYSTEM, *settings)]


def _harness_paths() -> list[Path]:
    """List the paths of this Python and this package, which house bots and the SDK need."""
    specs = [find_spec("harness"), find_spec("harness.bots")]
    packages = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    return [Path(sys.prefix), Path(sys.base_prefix), *packages]


def _rustup_home() -> Path:
    return Path(os.environ.get("RUSTUP_HOME") or home() / ".rustup")


def _installation(tool: str) -> list[Path]:
    found = shutil.which(tool)
    if not found:
        return []
    paths = []
    for program in (Path(found).absolute(), Path(found).resolve()):
        prefix = program.parents[1] if program.parent.name in ("bin", "shims") else program
        # These hold the user's own files and credentials beside the programs.
        personal = is_shared_folder(prefix) or prefix.name in (".local", ".cargo")
        paths.append(program if personal else prefix)
        if program.with_name("rustup").exists():
            paths += [program.parent, _rustup_home()]
    return paths
