"""Gets a run's bots ready, and opens the pool that they play on."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, cast

from harness.errors import UsageError
from harness.execution.frames import Setup
from harness.execution.jobs import JobPool
from harness.execution.pool import InProcessPool, LocalPool, Pool
from harness.limits import JOBS
from harness.machine import available_cores
from harness.match.players import MakePlayer
from harness.processes.bot_process import TRACE_LOGGER, ResourceLimits
from harness.processes.tree import LINUX
from harness.reporter import Reporter
from harness.text import counted
from harness.versions.snapshot import Roster
from harness.versions.workspace import install

_UNGUESSABLE_SEED_LENGTH = 24


class Executor(NamedTuple):
    """Where to play: on `jobs` local workers, by default one for each core, or on a cluster."""

    jobs: int | None = None
    scheduler: str | None = None
    insecure: bool = False

    @contextmanager
    def open(
        self,
        roster: Roster,
        resources: ResourceLimits,
        reporter: Reporter,
        guests: Mapping[str, MakePlayer] | None = None,
    ) -> Iterator[Pool]:
        """Open a pool that can play the roster's bots, and the guests, who live in this process.

        Raises UsageError if the settings do not go together or a bot cannot be installed, and
        HarnessError if a cluster cannot be reached.
        """
        if self.jobs is not None and not 1 <= self.jobs <= JOBS:
            raise UsageError(f"jobs must be from 1 to {JOBS:,}")
        if self.jobs and self.scheduler:
            raise UsageError("--jobs is for this machine; on a cluster, each thread is a job")
        if self.scheduler and guests:
            raise UsageError(f"{next(iter(guests))} is a class, and cannot go to a cluster")
        if self.scheduler:
            from harness.execution.dask.connect import open_cluster

            cluster = open_cluster(self.scheduler, self.insecure, roster, resources, reporter)
            with _closing(cluster, reporter):
                yield cluster
        elif roster.bots:
            with self.workers(roster, resources, reporter, guests=guests) as pool:
                yield pool
        else:
            yield InProcessPool(guests or {})

    @contextmanager
    def open_for_jobs(
        self, roster: Roster, resources: ResourceLimits, reporter: Reporter
    ) -> Iterator[JobPool]:
        """Open a pool that does jobs with the roster's bots, of which there must be some."""
        with self.open(roster, resources, reporter) as pool:
            yield cast(JobPool, pool)

    @contextmanager
    def workers(
        self,
        roster: Roster,
        resources: ResourceLimits,
        reporter: Reporter,
        is_timed: bool = True,
        guests: Mapping[str, MakePlayer] | None = None,
    ) -> Iterator[LocalPool]:
        """Open a pool on this machine. Unless its work `is_timed`, it may use any core."""
        loggers = ("harness", TRACE_LOGGER)
        levels = {name: logging.getLogger(name).getEffectiveLevel() for name in loggers}
        with install(roster, reporter, memory=resources.memory) as programs:
            setup = Setup(programs, resources, log_levels=levels)
            pool = LocalPool(setup, self._jobs(resources, reporter), guests or {}, is_timed)
            with _closing(pool, reporter):
                yield pool

    def _jobs(self, resources: ResourceLimits, reporter: Reporter) -> int:
        cores = available_cores()
        jobs = self.jobs or max(1, cores // resources.cores)
        if jobs * resources.cores > cores:
            each = f" of {resources.cores} cores" if resources.cores > 1 else ""
            reporter.warn(
                f"more jobs than cores ({counted(jobs, 'job')}{each} on {counted(cores, 'core')}): "
                "bots will get less than their time, and may time out"
            )
        if not LINUX:
            reporter.warn(
                "only on Linux are matches pinned to cores and bots' detached children tracked"
            )
        return jobs


@contextmanager
def _closing(pool: Pool, reporter: Reporter) -> Iterator[None]:
    gently = False
    try:
        yield
        gently = True
    finally:
        for warning in pool.close(gently):
            reporter.warn(warning)


def warn_if_guessable(seed: str | None, sandbox: bool, reporter: Reporter) -> None:
    """Warn if a sandboxed run has a seed that is short enough for a bot to guess."""
    if sandbox and seed is not None and len(seed) < _UNGUESSABLE_SEED_LENGTH:
        reporter.warn(
            "the seed is short enough to guess, and a bot that guesses it knows every hand, "
            "sandbox or not; leave it out to have a secret one drawn"
        )
