"""Keeps a closed stdout or stderr from changing what a command does, or its exit status."""

import errno
import io
import os
import sys
from typing import Any


class _Output(io.FileIO):
    """A stdout or stderr that discards what is written once its reader has gone."""

    abandoned = False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # A full disk is an error for a result on stdout, but not for a log on stderr.
            if self.fileno() == 1 and error.errno not in (errno.EPIPE, errno.EIO, errno.ECONNRESET):
                raise
        self.abandoned = True
        _point_at_nothing(self.fileno())
        return len(data)


def make_outputs_safe() -> None:
    """Replace stdout and stderr with streams that survive a closed pipe and any character."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        if old is None:  # Otherwise the next file to be opened would get its number.
            _point_at_nothing(descriptor)
        if name != "stdin":
            stream = io.TextIOWrapper(
                io.BufferedWriter(_Output(descriptor, "w", closefd=False)),
                encoding=old.encoding if old else None,
                errors="backslashreplace",
                line_buffering=name == "stderr" or os.isatty(descriptor),
            )
            setattr(sys, name, stream)


def stdout_is_abandoned() -> bool:
    """Return whether the reader of stdout has gone, as happens in `harness export | head`."""
    return getattr(getattr(sys.stdout.buffer, "raw", None), "abandoned", False)


def _point_at_nothing(descriptor: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    if nothing != descriptor:
        os.dup2(nothing, descriptor)
        os.close(nothing)
    os.set_inheritable(descriptor, True)
