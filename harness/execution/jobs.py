"""Work for a worker other than a batch of matches, such as checking a bot or making playouts."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from harness.errors import HarnessError
from harness.processes.bot_process import Program
from harness.processes.supervisor import Supervisor

MOST_WORKER_DEATHS = 10  # Over one match or one job.


class Workplace(NamedTuple):
    """What a worker gives a job."""

    supervisor: Supervisor
    programs: Mapping[str, Program]  # Those of the pool's bots, by name.
    report: Callable[[object], None]  # Sends a value to the coordinator.


class Job(Protocol):
    """Work that a worker does with the bots.

    A job is pickled, and so are the values that it reports and any HarnessError that it raises.
    """

    def run(self, workplace: Workplace) -> None:
        """Do the work, in the worker, and pass the results to `workplace.report`."""


JobT = TypeVar("JobT", bound=Job)


class WorkerDied:
    """Reported for a job whose worker did not live to finish it."""


class JobPool(Protocol):
    """A pool that can do jobs."""

    def run(self, jobs: Iterable[JobT]) -> Iterator[tuple[JobT, object]]:
        """Have the workers do these jobs, and yield each job with each value that it reports.

        A job whose worker dies reports `WorkerDied`. A job's HarnessError is raised here.
        """


def read_report(pickled: bytes) -> object:
    """Return the value that a job reported, or raise the HarnessError that it raised."""
    value = pickle.loads(pickled)
    if isinstance(value, HarnessError):
        raise value
    return value


def results_of(pool: JobPool, jobs: Sequence[JobT]) -> Iterator[tuple[JobT, Any]]:
    """Do jobs that report one value each, and yield each job with its value as that comes.

    A job whose worker dies is done again. It raises HarnessError if that keeps happening.
    """
    left = {id(job): job for job in jobs}
    for _ in range(MOST_WORKER_DEATHS):
        for job, value in pool.run(list(left.values())):
            if id(job) in left and not isinstance(value, WorkerDied):
                yield left.pop(id(job)), value
        if not left:
            return
    raise HarnessError(
        f"a worker died {MOST_WORKER_DEATHS} times over the same work; something keeps ending it, "
        "as the kernel does when memory runs out"
    )
