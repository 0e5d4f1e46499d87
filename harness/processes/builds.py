"""Runs a build, or an installer, within its limits of time, memory and disk."""

import os
import select
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic

from harness import limits
from harness.errors import UsageError
from harness.processes import tree
from harness.processes.keeper import GuardedProcess
from harness.processes.pipes import CappedLog

_CHECK_SECONDS = 0.05


class BuildError(UsageError):
    """A build was run, and failed."""


class BuildOverLimit(BuildError):
    """A build was stopped for going over a limit."""


def run_build(argv: Sequence[str], cwd: str, folder: Path, most_bytes: int) -> None:
    """Run a command that writes below `folder`, or raise BuildError with its output.

    It may hold `most_bytes` of memory, and add as much to the disk, or half of what is free there.
    Going over one of those limits, or that of time, raises BuildOverLimit.
    """
    size_before = _size_of(folder)
    room = min(most_bytes, shutil.disk_usage(folder).free // 2)
    output = CappedLog()
    deadline = monotonic() + limits.BUILD_SECONDS
    build = GuardedProcess(argv, cwd=cwd, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
    assert build.process.stdout
    pipe = build.process.stdout.fileno()
    next_check = monotonic() + _CHECK_SECONDS

    def exceeded_limit() -> str:
        if _size_of(folder) - size_before > room:
            return f"wrote more than the limit of {room >> 20:,} MB"
        if tree.resident_bytes(tree.members(build.process.pid), 0, most_bytes) > most_bytes:
            return f"held more than the limit of {most_bytes >> 20:,} MB of memory"
        if monotonic() > deadline:
            return f"took longer than the limit of {limits.BUILD_SECONDS // 60} minutes"
        return ""

    problem, is_over = "", False
    try:
        while not (problem or is_over):
            if select.select([pipe], [], [], _CHECK_SECONDS)[0]:
                data = os.read(pipe, 1 << 16)
                output.add(data)
                is_over = not data
            if is_over or monotonic() > next_check:
                began = monotonic()
                problem = exceeded_limit()
                # However many files it has, looking at them takes a small share of the time.
                next_check = monotonic() + max(_CHECK_SECONDS, 5 * (monotonic() - began))
        if not problem and build.process.wait():
            status = build.process.returncode
            raise BuildError(f"failed with status {status}\n{output.take()}".rstrip())
    finally:
        build.end()
    if problem:
        raise BuildOverLimit(f"{problem}\n{output.take()}".rstrip())


def _size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                total += max(status.st_size, 512 * status.st_blocks)
    return total
