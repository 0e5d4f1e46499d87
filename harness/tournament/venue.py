"""Opens the pool that a run plays on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from harness.machine import available_cores
from harness.processes.program import Allowance, Program
from harness.processes.tree import LINUX
from harness.roster.prepare import Roster
from harness.running.audience import Audience
from harness.running.pool import LocalPool, Pool
from harness.running.worker import Setup
from harness.text import counted

_UNGUESSABLE_SEED_LENGTH = 24


class Venue(NamedTuple):
    """Where to play, as the command line says."""

    jobs: int | None = None
    scheduler: str | None = None
    insecure: bool = False

    def prepare(self, roster: Roster, seed: str | None, audience: Audience) -> list[Program]:
        """Build the bots for this machine. A cluster's workers build their own."""
        if roster.sandbox and seed is not None and len(seed) < _UNGUESSABLE_SEED_LENGTH:
            audience.warn(
                "the seed is short enough to guess, and a bot that guesses it knows every hand, "
                "sandbox or not; leave it out to have a secret one drawn"
            )
        return [] if self.scheduler else roster.prepare(audience.tell)

    @contextmanager
    def open(
        self, roster: Roster, programs: list[Program], allowance: Allowance, audience: Audience
    ) -> Iterator[Pool]:
        pool: Pool
        if self.scheduler:
            from harness.cluster.connect import open_cluster

            pool = open_cluster(self.scheduler, self.insecure, roster, allowance, audience)
        else:
            pool = LocalPool(Setup(programs, allowance), self._jobs(allowance, audience))
        gently = False
        try:
            yield pool
            gently = True
        finally:
            for warning in pool.close(gently):
                audience.warn(warning)

    def _jobs(self, allowance: Allowance, audience: Audience) -> int:
        cores = available_cores()
        jobs = self.jobs or max(1, cores // allowance.cores)
        if jobs * allowance.cores > cores:
            each = f" of {allowance.cores} cores" if allowance.cores > 1 else ""
            audience.warn(
                f"more jobs than cores ({counted(jobs, 'job')}{each} on {counted(cores, 'core')}): "
                "bots will get less than their time, and may time out"
            )
        if not LINUX:
            audience.warn(
                "only on Linux are matches pinned to cores and bots' detached children tracked"
            )
        return jobs
