"""What a coordinator and a worker say to each other over their pipes.

The coordinator sends a `Setup`, and then a `Batch` or a `Task` at a time, each answered by a
`BatchResult`. Before that, the worker may send any number of `Report`s, `Question`s and `Logged`s.
"""

from multiprocessing.connection import Connection
from typing import Any

import msgspec
from msgspec import Struct, msgpack

from harness.match.records import MatchSpec, PackedMatch
from harness.processes.bot_process import Program, ResourceLimits
from harness.processes.supervisor import StartCosts


class Setup(Struct, frozen=True):
    """A worker's first frame: the bots that it can start, and its limits."""

    programs: list[Program]
    resources: ResourceLimits
    name: str = "local"
    cores: list[int] = []
    log_levels: dict[str, int] = {}  # By logger. What passes them comes back as `Logged`.


class Task(Struct, frozen=True, tag=True):
    """A job for the worker to do."""

    job: bytes  # Pickled.


class Report(Struct, frozen=True, tag=True):
    """A value that a job has reported."""

    value: bytes  # Pickled.


class Batch(Struct, frozen=True, tag=True):
    """Matches for the worker to play, in order."""

    specs: list[MatchSpec]
    seconds: float  # After this long, the rest is handed back for others to share.
    once: bool = False  # Whether no match may be repeated, as when a person plays.


class BatchResult(Struct, frozen=True, tag=True):
    """The results of the first matches of a batch. It has none if the worker died."""

    matches: list[PackedMatch] = []
    seconds: float = 0.0
    error: str | None = None
    warnings: list[str] = []
    starts: StartCosts = msgspec.field(default_factory=StartCosts)
    reports: list[bytes] = []  # On a cluster, a task's reports all come back with its result.


class Logged(Struct, frozen=True, tag=True):
    """A record of the worker's log, for the coordinator to log again."""

    logger: str
    level: int
    message: str


class Question(Struct, frozen=True, tag=True):
    """A message for a guest. The worker waits for its answer."""

    bot: str
    seat: int
    message: bytes
    record: bytes = b""  # The match so far, for a person.


def write(pipe: Connection, value: Any) -> None:
    """Send one frame. Raises BrokenPipeError if the other end has gone."""
    pipe.send_bytes(msgpack.encode(value))


def read(pipe: Connection) -> bytes | None:
    """Read one frame, or return None once the other end has gone."""
    try:
        return pipe.recv_bytes()
    except (EOFError, OSError):
        return None
