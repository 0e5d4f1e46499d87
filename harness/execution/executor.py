"""Gets a run's bots ready, and opens the pool that they play on."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from harness.errors import UsageError
from harness.execution.frames import Setup
from harness.execution.pool import InProcessPool, LocalPool, Pool
from harness.limits import JOBS
from harness.machine import available_cores
from harness.match.players import MakePlayer
from harness.processes.bot_process import TRACE_LOGGER, ResourceLimits
from harness.processes.tree import LINUX
from harness.reporter import Reporter
from harness.roster.snapshot import Roster
from harness.roster.workspace import Workspace
from harness.text import counted

_UNGUESSABLE_SEED_LENGTH = 24


class Executor(NamedTuple):
    """Where to play: on so many local workers, or on a Dask scheduler's."""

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
        """Open a pool that can play the roster's bots, and the guests, who live in this process."""
        if self.jobs is not None and not 1 <= self.jobs <= JOBS:
            raise UsageError(f"jobs must be from 1 to {JOBS:,}")
        if self.jobs and self.scheduler:
            raise UsageError("--jobs is for this machine; on a cluster, each thread is a job")
        with ExitStack() as stack:
            pool: Pool
            if self.scheduler and guests:
                raise UsageError(f"{next(iter(guests))} is a class, and cannot go to a cluster")
            if self.scheduler:
                from harness.execution.dask.connect import open_cluster

                pool = open_cluster(self.scheduler, self.insecure, roster, resources, reporter)
            elif roster.bots:
                programs = stack.enter_context(
                    Workspace([*roster.bots.values()], roster.sandbox, reporter, roster)
                )
                loggers = ("harness", TRACE_LOGGER)
                levels = {name: logging.getLogger(name).getEffectiveLevel() for name in loggers}
                setup = Setup(programs, resources, log_levels=levels)
                pool = LocalPool(setup, self._jobs(resources, reporter), guests or {})
            else:
                pool = InProcessPool(guests or {})
            gently = False
            try:
                yield pool
                gently = True
            finally:
                for warning in pool.close(gently):
                    reporter.warn(warning)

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


def warn_if_guessable(seed: str | None, sandbox: bool, reporter: Reporter) -> None:
    if sandbox and seed is not None and len(seed) < _UNGUESSABLE_SEED_LENGTH:
        reporter.warn(
            "the seed is short enough to guess, and a bot that guesses it knows every hand, "
            "sandbox or not; leave it out to have a secret one drawn"
        )
