"""Runs a command so that nothing it starts can outlive it, or the process that called for it.

A small process, the keeper, stands between the caller and the command. It adopts whatever the
command leaves behind. It also reads a pipe, the lifeline, which closes even if the caller is ended
by SIGKILL.
"""

import gc
import os
import runpy
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from harness.processes import tree

PYTHON_MODULE = (sys.executable, "-P", "-m")  # -P keeps the working folder off the import path.


class GuardedProcess:
    """A command under a keeper. Its stdin and stdout are those of `process`.

    The command `["-m", MODULE]` runs a module of the harness. The keeper forks for it, which saves
    starting a second Python.
    """

    def __init__(
        self,
        argv: Sequence[str],
        *,
        cwd: str | None = None,
        stdin: int = subprocess.PIPE,
        stdout: int = subprocess.PIPE,
        stderr: int | None = None,
    ) -> None:
        read_end, write_end = os.pipe()
        self._lifeline = os.fdopen(write_end, "wb")
        try:
            self.process = subprocess.Popen(
                [*PYTHON_MODULE, __name__, str(read_end), *argv],
                cwd=cwd,
                env=os.environ,  # Without the variables that the CLI set for itself alone.
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=[read_end],
                start_new_session=True,
            )
        finally:
            os.close(read_end)

    def cut_off(self) -> None:
        """Begin to end the command and all its descendants."""
        # Closing is not enough if the caller has forked, since its children hold the pipe too.
        with suppress(OSError, ValueError), self._lifeline:
            self._lifeline.write(b"!")

    def end(self) -> None:
        """End the command and all its descendants, wait for that, and close the pipes."""
        self.cut_off()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            if pipe:
                with suppress(OSError):
                    pipe.close()


def _shell_status(status: int) -> int:
    return status if status >= 0 else 128 - status


def _run_command(argv: list[str]) -> NoReturn:
    """Turn this process, which is a fork of the keeper, into the command."""
    tree.die_with_parent(signal.SIGTERM)
    if argv[0] == "-m":
        # Imports and matches make thousands of small values, and next to no cycles.
        gc.set_threshold(20_000)
        runpy.run_module(argv[1], run_name="__main__", alter_sys=True)
        sys.exit()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a command must not.
        signal.signal(number, signal.SIG_DFL)
    os.execvp(argv[0], argv)


def _keep(lifeline: int, argv: list[str]) -> int:
    tree.adopt_orphans()
    command = os.fork()
    if command == 0:
        os.close(lifeline)
        _run_command(argv)
    is_over = threading.Event()
    # The caller must see these close when the command ends.
    os.close(0)
    os.close(1)

    def end_command(*_: object) -> None:
        if not is_over.is_set():
            tree.kill(command)

    def watch_lifeline() -> None:
        os.read(lifeline, 1)
        end_command()

    signal.signal(signal.SIGTERM, end_command)
    threading.Thread(target=watch_lifeline, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
    is_over.set()
    tree.kill_adopted()
    return _shell_status(status)


if __name__ == "__main__":
    os._exit(_keep(int(sys.argv[1]), sys.argv[2:]))
