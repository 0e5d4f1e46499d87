"""A worker process: the one place where bots are run. It plays matches, and does jobs.

It takes frames on stdin and answers on stdout. Local pools and a cluster's threads start the same
worker, under a keeper.
"""

import gc
import logging
import os
import pickle
import select
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from time import monotonic

from msgspec import msgpack, structs

from harness.errors import HarnessError
from harness.execution import frames
from harness.execution.fair_play import FairPlay
from harness.execution.frames import Batch, BatchResult, Logged, Report, Setup, Task
from harness.execution.jobs import Job, Workplace
from harness.games.failures import as_harness_errors, describe_failure, is_games_failure
from harness.match.records import MatchSpec, pack
from harness.processes import tree
from harness.processes.supervisor import Dismissed, Supervisor

_decode = msgpack.Decoder(Batch | Task).decode


class _Worker:
    def __init__(
        self, setup: Setup, supervisor: Supervisor, requests: Connection, answers: Connection
    ) -> None:
        self._name, self._supervisor = setup.name, supervisor
        self._answers = answers
        self._programs = {program.name: program for program in setup.programs}
        self._fair_play = FairPlay(self._programs, supervisor, requests, answers)

    def do_job(self, job: Job) -> BatchResult:
        def report(value: object) -> None:
            frames.write(self._answers, Report(pickle.dumps(value)))

        try:
            with as_harness_errors():
                job.run(Workplace(self._supervisor, self._programs, report))
        except HarnessError as error:
            report(error)
        self._supervisor.end_all()
        return BatchResult(warnings=self._supervisor.take_warnings())

    def play_batch(self, batch: Batch) -> BatchResult:
        started = monotonic()
        matches = []
        for spec in batch.specs:
            try:
                record = self._fair_play.play(spec, batch.once)
                if self._name != record.result.worker:
                    result = structs.replace(record.result, worker=self._name)
                    record = structs.replace(record, result=result)
                matches.append(pack(record))
            except (Exception, SystemExit) as error:
                return BatchResult(error=_explain(error, spec))
            if monotonic() - started > batch.seconds:
                break
        warnings, starts = self._supervisor.take_warnings(), self._supervisor.take_costs()
        return BatchResult(matches, monotonic() - started, warnings=warnings, starts=starts)


def _explain(error: BaseException, spec: MatchSpec) -> str:
    """Say why the run has to end: playing the match again would only fail again."""
    if is_games_failure(error):
        culprit = f"the game {spec.conditions.game}"
    elif isinstance(error, HarnessError | OSError):
        return str(error)
    else:  # As when a view holds something that is not JSON.
        culprit = f"refereeing the game {spec.conditions.game}"
    return (
        f"{culprit} failed in the match with the seed {spec.seed}. No bot is blamed.\n"
        + describe_failure(error)
    )


class _Forwarder(logging.Handler):
    def __init__(self, answers: Connection) -> None:
        super().__init__()
        self._answers = answers

    def emit(self, record: logging.LogRecord) -> None:
        frames.write(self._answers, Logged(record.name, record.levelno, record.getMessage()))


def _abandon(*_: object) -> None:
    """End at once: a match that is cut short must not count as its bots' fault."""
    tree.kill_adopted()
    os._exit(1)


def _serve() -> None:
    signal.signal(signal.SIGTERM, _abandon)
    signal.signal(signal.SIGINT, _abandon)
    requests, answers = Connection(0, writable=False), Connection(os.dup(1), readable=False)
    os.dup2(2, 1)  # A game from another package might print.
    frame = frames.read(requests)
    if frame is None:
        return
    setup = msgpack.decode(frame, type=Setup)
    if setup.cores:
        os.sched_setaffinity(0, setup.cores)
    logging.getLogger("harness").addHandler(_Forwarder(answers))
    for name, level in setup.log_levels.items():
        logging.getLogger(name).setLevel(level)
    gc.freeze()  # What has been imported need never be searched for garbage.
    hang_up = select.poll()
    hang_up.register(requests, select.POLLHUP)
    supervisor = Supervisor(setup.resources, is_dismissed=lambda: bool(hang_up.poll(0)))
    worker = _Worker(setup, supervisor, requests, answers)
    try:
        with suppress(Dismissed), supervisor:
            while frame := frames.read(requests):
                work = _decode(frame)
                if isinstance(work, Batch):
                    frames.write(answers, worker.play_batch(work))
                else:
                    frames.write(answers, worker.do_job(pickle.loads(work.job)))
        frames.write(answers, BatchResult(warnings=supervisor.take_warnings()))
    except BrokenPipeError:
        _abandon()


if __name__ == "__main__":
    _serve()
    os._exit(0)
