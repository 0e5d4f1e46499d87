"""A bot's stderr, capped."""

from collections.abc import Callable

from harness import limits

_HEAD_BYTES = limits.LOG_BYTES // 4
_TAIL_BYTES = limits.LOG_BYTES - _HEAD_BYTES


class CappedLog:
    """Keeps the start and the end, which say how a bot was set up and how it failed."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0
        self.listener: Callable[[bytes], None] | None = None  # Hears all of it, as it comes.

    def add(self, data: bytes) -> None:
        if self.listener:
            self.listener(data)
        self._kept += data
        excess = len(self._kept) - limits.LOG_BYTES
        if excess > 0:
            del self._kept[_HEAD_BYTES:-_TAIL_BYTES]
            self._dropped += excess

    def tail(self, lines: int = 20, size: int = 2000) -> str:
        return "\n".join(self._kept[-size:].decode(errors="replace").splitlines()[-lines:])

    def take(self) -> str:
        """The text so far. The log then starts afresh."""
        if self._dropped:
            notice = f"\n[log capped: {self._dropped:,} bytes left out here]\n"
            self._kept[_HEAD_BYTES:_HEAD_BYTES] = notice.encode()
        text = self._kept.decode(errors="replace")
        self._kept, self._dropped = bytearray(), 0
        return text
