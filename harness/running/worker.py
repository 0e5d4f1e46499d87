"""A worker process: it takes batches of matches on stdin and answers on stdout."""

import gc
import os
import signal
import sys
from time import monotonic
from typing import IO, Any

from msgspec import Struct, msgpack, structs

from harness.errors import HarnessError
from harness.packing import PackedMatch, pack
from harness.processes import tree
from harness.processes.program import Allowance, Program
from harness.processes.supervisor import Supervisor
from harness.records import MatchSpec
from harness.running.run_match import run_match


class Setup(Struct, frozen=True):
    programs: list[Program]
    allowance: Allowance
    name: str = "local"
    cores: list[int] = []


class Batch(Struct, frozen=True):
    specs: list[MatchSpec]
    seconds: float  # After this long, the rest is handed back for others to share.


class Played(Struct, frozen=True):
    """The results of the first matches of a batch. None of them, if the worker died."""

    matches: list[PackedMatch] = []
    seconds: float = 0.0
    error: str | None = None


def write_frame(pipe: IO[bytes], value: Any) -> None:
    data = msgpack.encode(value)
    pipe.write(len(data).to_bytes(8) + data)
    pipe.flush()


def read_frame(pipe: IO[bytes]) -> bytes | None:
    """None once the other end has gone."""
    size = int.from_bytes(pipe.read(8))
    data = pipe.read(size)
    return data if data and len(data) == size else None


def _play(batch: Batch, setup: Setup, supervisor: Supervisor) -> Played:
    programs = {program.name: program for program in setup.programs}
    started = monotonic()
    matches = []
    for spec in batch.specs:
        try:
            record = run_match(spec, programs, supervisor)
        except (HarnessError, OSError) as error:
            return Played(error=str(error))
        if setup.name != record.result.worker:
            result = structs.replace(record.result, worker=setup.name)
            record = structs.replace(record, result=result)
        matches.append(pack(record))
        if monotonic() - started > batch.seconds:
            break
    return Played(matches, monotonic() - started)


def _abandon(*_: object) -> None:
    """End at once: a match that is cut short must not be charged to its bots."""
    tree.kill_adopted()
    os._exit(1)


def _serve() -> None:
    signal.signal(signal.SIGTERM, _abandon)
    signal.signal(signal.SIGINT, _abandon)
    # A game from another package might print.
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    frame = read_frame(requests)
    if frame is None:
        return
    setup = msgpack.decode(frame, type=Setup)
    if setup.cores:
        os.sched_setaffinity(0, setup.cores)
    # A match makes thousands of small values and next to no cycles.
    gc.freeze()
    gc.set_threshold(20_000)
    with Supervisor(setup.allowance) as supervisor:
        while frame := read_frame(requests):
            played = _play(msgpack.decode(frame, type=Batch), setup, supervisor)
            try:
                write_frame(answers, played)
            except BrokenPipeError:
                _abandon()


if __name__ == "__main__":
    _serve()
    os._exit(0)
