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
from harness.paths import first_bytes
from harness.processes.keeper import Kept
from harness.processes.log import CappedLog
from harness.roster import files, stamps
from harness.roster.commands import as_typed
from harness.roster.fingerprint import file_digest
from harness.roster.spec import BotSpec
from harness.seeds import derive


def build_if_stale(
    bot: BotSpec, argv: Sequence[str], foreign: Collection[Path], tell: Callable[[str], None]
) -> None:
    """`argv` is the build's command, with its environment and any sandbox."""
    with _locked(bot.folder):
        if stamps.read_stamp(bot).sources == _sources(bot, foreign) and not changed_outputs(bot):
            return
        tell(f"Building {bot.name}")
        # Sources may be saved during a build, or be rewritten by it. Then it runs once more.
        for _ in range(2):
            before = _sources(bot, foreign)
            outputs = _build(bot, argv, foreign)
            if before == (after := _sources(bot, foreign)):
                break
        stamps.write_stamp(bot, after, outputs)


def changed_outputs(bot: BotSpec) -> list[str]:
    """Those that are no longer what the bot's last build wrote."""
    return [
        name
        for name, digest in stamps.read_stamp(bot).outputs.items()
        if not (path := files.absolute(bot, name)).is_file() or file_digest(bot, path) != digest
    ]


def _sources(bot: BotSpec, foreign: Collection[Path]) -> str:
    inputs = files.build_inputs(bot, foreign)
    return derive(*(os.path.relpath(p, bot.folder) + file_digest(bot, p) for p in inputs))


def _build(bot: BotSpec, argv: Sequence[str], foreign: Collection[Path]) -> dict[Path, str]:
    """Returns the outputs' digests. They are noted even on failure, never to pass for sources."""
    known = stamps.all_outputs(bot)
    own = {files.absolute(bot, name) for name in stamps.read_stamp(bot).outputs}
    before = _snapshot(bot, foreign)
    try:
        _run(bot, argv)
    finally:
        outputs = {
            path: file_digest(bot, path)
            for path, state in _snapshot(bot, foreign).items()
            if path in own or before.get(path) != state
            # Text that was there before is somebody's source, whoever has written to it.
            if path in known or path not in before or b"\0" in first_bytes(path, 4096)
        }
        stamps.write_stamp(bot, "", outputs)
    return outputs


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
    def skip(path: Path) -> bool:
        return path in foreign or path.name.startswith(".") or path.name == "node_modules"

    paths = {*files.named_files(bot), *files.build_inputs(bot, foreign)}
    paths.update(path for root in files.roots_of(bot) for path in files.walk(bot, root, skip))
    paths.update(path for path in stamps.all_outputs(bot) if path.is_file())
    stats = {path: path.stat() for path in paths if not files.is_litter(path)}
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
    command = as_typed(bot.build)
    raise UsageError(f"bot {bot.name}: the build `{command}` {problem}\n{output.take()}".rstrip())
