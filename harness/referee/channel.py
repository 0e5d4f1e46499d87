"""The referee's line to whoever holds a seat: a process, a person or a recording."""

from typing import NamedTuple, Protocol


class Remains(NamedTuple):
    """What is known of a bot once it has been stopped."""

    exit_status: int | None = None
    signal: str | None = None
    stderr: str = ""


class Channel(Protocol):
    last_id: int  # Above 0 when a match begins if the channel has played before.

    def exchange(self, line: bytes, limit_micros: int) -> tuple[bytes, int]:
        """Send a line, and return the answer and its time in microseconds, or raise BotFault."""

    def finish(self, line: bytes, reuse: bool) -> None:
        """Send the match's last line. Nothing that goes wrong here is a fault."""

    def stop(self) -> Remains:
        """End the bot after a fault."""
