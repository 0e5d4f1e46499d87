"""A child's three pipes and its log, none of which can block the harness or fill its memory."""

import os
import re
import select
from collections.abc import Callable
from contextlib import suppress
from subprocess import Popen

from harness import limits
from harness.match.protocol import BYTE_ORDER_MARK, BotFault

_HEAD_BYTES = limits.LOG_BYTES // 4
_TAIL_BYTES = limits.LOG_BYTES - _HEAD_BYTES


class CappedLog:
    """A log that keeps its start and its end, which say how a bot was set up and how it failed."""

    def __init__(self, root: str = "") -> None:
        """Begin a log. Paths below the `root` of a bot's copy are given as those of its files."""
        self._root = os.fsencode(root)
        self._kept = bytearray()
        self._dropped = 0
        self.listener: Callable[[bytes], None] | None = None  # Is given all data, uncapped.

    def add(self, data: bytes) -> None:
        """Append to the log, and drop from its middle whatever is over the limit."""
        if self.listener:
            self.listener(data.replace(self._root, b""))
        self._kept += data
        if self._root:
            fresh = len(data) + len(self._root)  # A path may come in two pieces.
            self._kept[-fresh:] = self._kept[-fresh:].replace(self._root, b"")
        excess = len(self._kept) - limits.LOG_BYTES
        if excess > 0:
            del self._kept[_HEAD_BYTES:-_TAIL_BYTES]
            self._dropped += excess

    def tail(self, lines: int = 20, size: int = 2000) -> str:
        """Return the last lines of the log, within its last `size` bytes."""
        return "\n".join(self._kept[-size:].decode(errors="replace").splitlines()[-lines:])

    def take(self) -> str:
        """Return the text so far, and start afresh."""
        if self._dropped:
            notice = f"\n[log capped: {self._dropped:,} bytes left out here]\n"
            self._kept[_HEAD_BYTES:_HEAD_BYTES] = notice.encode()
        text = self._kept.decode(errors="replace")
        self._kept, self._dropped = bytearray(), 0
        return text


_CHUNK_BYTES = 1 << 16
_BLANKS = re.compile(b"(?:[ \t\r\n]+|" + BYTE_ORDER_MARK + b")*+")


class Pipes:
    """Non-blocking I/O with a process. Its stdout goes into `received`, its stderr into `log`."""

    def __init__(self, process: Popen[bytes], root: str) -> None:
        assert process.stdin
        assert process.stdout
        assert process.stderr
        self._files = [process.stdin, process.stdout, process.stderr]
        self.stdin, self.stdout = process.stdin.fileno(), process.stdout.fileno()
        self._poller = select.poll()
        self.poll = self._poller.poll
        self._readable = {file.fileno() for file in self._files[1:]}
        for file in self._files:
            os.set_blocking(file.fileno(), False)
        for descriptor in self._readable:
            self._poller.register(descriptor, select.POLLIN)
        self.received = bytearray()
        self.unsent = b""
        self.stdin_broken = False
        self.log = CappedLog(root)

    @property
    def stdout_open(self) -> bool:
        """Whether more may come on stdout."""
        return self.stdout in self._readable

    @property
    def any_open(self) -> bool:
        """Whether more may come on stdout or stderr."""
        return bool(self._readable)

    def send(self, data: bytes) -> None:
        """Write what fits now, and leave the rest to `pump`."""
        try:
            written = os.write(self.stdin, data)
        except BlockingIOError:
            written = 0
        except BrokenPipeError:
            written, self.stdin_broken = len(data), True
        if self.unsent:
            self._poller.unregister(self.stdin)
        elif written == len(data):
            return
        self.unsent = data[written:]
        if self.unsent:
            self._poller.register(self.stdin, select.POLLOUT)

    def pump(self, wait_ms: float) -> bool:
        """Read and write what is ready, waiting at most that long. Return whether anything was."""
        ready = self.poll(wait_ms)
        for descriptor, _ in ready:
            if descriptor not in self._readable:
                self.send(self.unsent)
                continue
            with suppress(BlockingIOError):
                data = os.read(descriptor, _CHUNK_BYTES)
                if not data:
                    self._readable.remove(descriptor)
                    self._poller.unregister(descriptor)
                elif descriptor != self.stdout:
                    self.log.add(data)
                elif len(self.received) < 2 * limits.REPLY_BYTES:
                    self.received += data
        return bool(ready)

    def take_line(self) -> bytes | None:
        """Remove and return the next line that is not blank, or None until all of it has come.

        Raises BotFault if the line is over the limit.
        """
        received = self.received
        blanks = _BLANKS.match(received)
        if blanks and blanks.end():
            del received[: received.rfind(b"\n", 0, blanks.end()) + 1]
        end = received.find(b"\n")
        line = received[:end] if end >= 0 else received
        if len(line.removesuffix(b"\r")) > limits.REPLY_BYTES:
            raise BotFault(
                "malformed",
                "wrote a line longer than the limit of 1 MiB; end each reply with a newline",
                bytes(line[:2000]),
            )
        if end < 0:
            return None
        del received[: end + 1]
        return bytes(line)

    def close_stdin(self) -> None:
        """Close stdin, and drop what has not been sent."""
        if self.unsent:
            self._poller.unregister(self.stdin)
            self.unsent = b""
        self._files[0].close()

    def close(self) -> None:
        """Read the rest of the log, and close the pipes. The process must have ended."""
        self.close_stdin()
        for _ in range(32):
            if not self.pump(0):
                break
        for file in self._files:
            file.close()
        self.received.clear()
