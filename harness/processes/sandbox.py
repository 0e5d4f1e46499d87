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

from harness.errors import UsageError
from harness.paths import home, is_database_file

SCRATCH_BYTES = 256 << 20
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SYSTEM_SETTINGS = ("alternatives", "ld.so.*", "java*", "python3*", "localtime", "crypto-policies")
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
    """Its path, once it has been seen to work."""
    refusal = "the sandbox was asked for, but"
    if sys.platform != "linux":
        raise UsageError(f"{refusal} it needs Linux; use a Linux machine, or turn it off")
    path = shutil.which("bwrap")
    if not path:
        raise UsageError(f"{refusal} bubblewrap (bwrap) is missing: apt install bubblewrap")
    trial = [path, *_isolation(path), *_Mounts(_system_paths(), ()).arguments, "/bin/sh", "-c", ":"]
    result = subprocess.run(trial, capture_output=True, text=True, errors="replace")
    if result.returncode:
        remedy = (
            "Install bubblewrap 0.5 or later." if "Unknown option" in result.stderr else _REMEDIES
        )
        raise UsageError(f"{refusal} bubblewrap cannot run here: {result.stderr.strip()}\n{remedy}")
    return path


def count_processes(members: Sequence[int]) -> int:
    """How many of a sandbox's process tree are the bot's own."""
    return len(members) - _OWN_PROCESSES


def bytes_in_memory_files(members: Sequence[int]) -> int:
    """What a sandbox's /dev/shm holds, and its /tmp beyond the scratch space."""
    # Until the bot has been started, the sandbox's root may still be ours.
    if count_processes(members) < 1:
        return 0
    total = 0
    for folder, free_of_charge in (("dev/shm", 0), ("tmp", SCRATCH_BYTES)):
        with suppress(OSError):
            usage = os.statvfs(f"/proc/{members[1]}/root/{folder}")
            total += max(0, (usage.f_blocks - usage.f_bfree) * usage.f_frsize - free_of_charge)
    return total


def confine(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    visible: Iterable[Path],
    hidden: Collection[Path],
    tools: Iterable[str],
    writable: Path | None = None,
) -> tuple[str, ...]:
    """`tools` are the programs whose installations the command needs."""
    installations = [path for tool in tools for path in _installation(tool)]
    mounts = _Mounts([*_system_paths(), *_harness_paths(), *installations, *visible], hidden, cwd)
    arguments = [
        find_bubblewrap(),
        *_isolation(find_bubblewrap(), bool(writable)),
        *mounts.arguments,
    ]
    if writable:
        arguments += ["--bind", str(writable), str(writable)]
    for folder in [*mounts.made, "/dev", "/"]:
        arguments += ["--remount-ro", folder]
    for name, value in (_environment(mounts.roots) | dict(env)).items():
        arguments += ["--setenv", name, value]
    if len(arguments) > _MOST_ARGUMENTS:
        raise UsageError(f"{cwd} holds too much to sandbox; give each bot a folder of its own")
    return (*arguments, "--chdir", str(cwd), "--", *_thread_limit(), *argv)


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
    package = Path(__file__).parents[1]
    if not package.is_relative_to(sys.prefix):
        environment["PYTHONPATH"] = str(package.parent)
    return environment


def _system_paths() -> list[Path]:
    settings = [path for pattern in _SYSTEM_SETTINGS for path in glob.glob(f"/etc/{pattern}")]
    return [Path(path) for path in (*_SYSTEM, *settings)]


def _harness_paths() -> list[Path]:
    """This Python and this package, for house bots and the SDK."""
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
        personal = is_too_wide(prefix) or prefix.name in (".local", ".cargo")
        paths.append(program if personal else prefix)
        if program.with_name("rustup").exists():
            paths += [program.parent, _rustup_home()]
    return paths


def is_too_wide(folder: Path) -> bool:
    """Whether showing the folder would show much that is no bot's."""
    return home().is_relative_to(folder) or folder == Path("/tmp")


class _Mounts:
    """Read-only mounts of the visible paths, without the hidden ones.

    A folder that holds something hidden is rebuilt entry by entry. A mask over the hidden file
    would still show its name, and would miss files that appear later, such as a database's log.
    """

    def __init__(
        self, visible: Iterable[Path], hidden: Collection[Path], cwd: Path | None = None
    ) -> None:
        self._hidden = set(hidden)
        self._holds_hidden = {folder for path in hidden for folder in path.parents}
        self.arguments: list[str] = []
        self.made: list[str] = []
        self.roots: list[Path] = []
        wanted = sorted({path for path in visible if path.exists()} - self._hidden)
        if cwd and not any(map(cwd.is_relative_to, wanted)):
            self._make(cwd)
        for path in wanted:
            if not self._is_shown(path):
                self.roots.append(path)
                self._show(path)

    def _is_shown(self, path: Path) -> bool:
        nearest = next((p for p in path.parents if p in self.roots or p in self._hidden), None)
        return nearest in self.roots

    def _make(self, folder: Path) -> None:
        if folder in (Path("/"), Path("/tmp")):
            return
        self.arguments += ["--tmpfs", str(folder)]
        self.made.append(str(folder))

    def _show(self, path: Path) -> None:
        real = path.resolve()
        if real not in self._holds_hidden:
            self.arguments += ["--ro-bind-try", str(path), str(path)]
            return
        self._make(path)
        for entry in sorted(path.iterdir()):
            # A repository or an older database would give away what is hidden.
            if real / entry.name in self._hidden or entry.name == ".git" or is_database_file(entry):
                continue
            if entry.is_symlink():
                self.arguments += ["--symlink", os.readlink(entry), str(entry)]
            elif entry.is_dir() or entry.is_file():
                self._show(entry)
