"""Runs a bot's build, once for each state of its sources."""

import fcntl
import os
import select
import subprocess
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic

from harness import limits
from harness.errors import UsageError
from harness.processes.keeper import Kept
from harness.processes.log import CappedLog
from harness.roster import files
from harness.roster.commands import SHELL
from harness.roster.fingerprint import fingerprint, manifest_of
from harness.roster.spec import BotSpec


def build_if_stale(
    bot: BotSpec, argv: Sequence[str], foreign: Collection[Path], tell: Callable[[str], None]
) -> None:
    """`argv` is the build's command, with its environment and any sandbox."""

    def sources() -> str:
        paths = {*files.source_files(bot, foreign), *files.companion_files(bot, foreign)}
        return fingerprint(manifest_of(bot, sorted(paths)))

    with _locked(bot.folder):
        built_from, outputs = files.read_stamp(bot)
        if built_from == sources() and all(path.exists() for path in outputs):
            return
        tell(f"Building {bot.name}")
        before = _snapshot(bot, foreign)
        succeeded = False
        try:
            _run(bot, argv)
            succeeded = True
        finally:
            # A failed build's output is not source either.
            written = {p for p, state in _snapshot(bot, foreign).items() if before.get(p) != state}
            outputs = [*written, *(path for path in outputs if path.exists())]
            # In a folder that cannot be written, the build just runs every time.
            with suppress(OSError):
                files.write_stamp(bot, "", set(outputs))
                if succeeded:
                    files.write_stamp(bot, sources(), set(outputs))


@contextmanager
def _locked(folder: str) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _snapshot(bot: BotSpec, foreign: Collection[Path]) -> dict[Path, tuple[int, int]]:
    paths = files.named_files(bot) + files.companion_files(bot, foreign)
    for root in [Path(bot.folder)] if bot.owns_folder else files.listed_paths(bot):
        paths += files.walk(bot, root, ("node_modules", "__pycache__"), foreign)
    stats = {path: path.stat() for path in paths}
    return {path: (stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()}


def _run(bot: BotSpec, argv: Sequence[str]) -> None:
    output = CappedLog()
    deadline = monotonic() + limits.BUILD_SECONDS
    kept = Kept(argv, cwd=bot.folder, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
    assert kept.process.stdout
    pipe = kept.process.stdout.fileno()
    problem = f"took longer than the limit of {limits.BUILD_SECONDS // 60} minutes"
    try:
        while (left := deadline - monotonic()) > 0 and select.select([pipe], [], [], left)[0]:
            if not (data := os.read(pipe, 1 << 16)):
                if not (status := kept.process.wait()):
                    return
                problem = f"failed with status {status}"
                break
            output.add(data)
    finally:
        kept.end()
    command = bot.build[2] if bot.build[:2] == SHELL else " ".join(bot.build)
    raise UsageError(f"bot {bot.name}: the build `{command}` {problem}\n{output.take()}".rstrip())
