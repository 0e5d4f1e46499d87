"""Work for a worker other than a batch of matches: checking, admitting or debugging a bot."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from harness.processes.bot_process import Program
from harness.processes.supervisor import Supervisor


class Workplace(NamedTuple):
    """What a worker gives a job."""

    supervisor: Supervisor
    programs: Mapping[str, Program]  # Those of the pool's bots, by name.
    report: Callable[[object], None]  # Sends a value to the coordinator at once.


class Job(Protocol):
    """It is pickled, and so are the values that it reports and any HarnessError that it raises."""

    def run(self, workplace: Workplace) -> None: ...


class WorkerDied:
    """Reported for a job whose worker did not live to finish it."""
