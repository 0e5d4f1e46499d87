"""What it takes to start a bot on this machine."""

from msgspec import Struct


class Program(Struct, frozen=True):
    name: str
    argv: tuple[str, ...]  # With the sandbox's, if there is one.
    cwd: str
    env: dict[str, str] = {}  # Added to the user's.
    sandboxed: bool = False


class Allowance(Struct, frozen=True):
    """What each match may use."""

    memory: int | None = 1 << 30  # Bytes, for each bot's whole process tree.
    cores: int = 1
    reuse: bool = True  # Whether a process that offers to may go on to another match.
