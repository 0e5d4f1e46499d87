"""A worker process: it takes batches of matches on stdin and answers on stdout."""

import gc
import os
import select
import signal
import sys
from contextlib import suppress
from time import monotonic
from typing import IO, Any

from msgspec import Struct, msgpack, structs

from harness.errors import HarnessError
from harness.games.registry import describe_failure, is_games_failure
from harness.packing import PackedMatch, pack
from harness.processes import tree
from harness.processes.program import Allowance, Program
from harness.processes.supervisor import Dismissed, Supervisor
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
    warnings: list[str] = []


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
            if setup.name != record.result.worker:
                result = structs.replace(record.result, worker=setup.name)
                record = structs.replace(record, result=result)
            matches.append(pack(record))
        except (Exception, SystemExit) as error:
            return Played(error=_explain(error, spec))
        if monotonic() - started > batch.seconds:
            break
    return Played(matches, monotonic() - started, warnings=supervisor.take_warnings())


def _explain(error: BaseException, spec: MatchSpec) -> str:
    """Playing the match again would only fail again, so the run ends with this."""
    if is_games_failure(error):
        culprit = f"the game {spec.conditions.game}"
    elif isinstance(error, HarnessError | OSError):
        return str(error)
    else:  # As when a view holds something that is not JSON.
        culprit = f"refereeing the game {spec.conditions.game}"
    return (
        f"{culprit} failed in the match with the seed {spec.seed}. No bot is charged.\n"
        + describe_failure(error)
    )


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
    hang_up = select.poll()
    hang_up.register(requests, select.POLLHUP)
    supervisor = Supervisor(setup.allowance, is_dismissed=lambda: bool(hang_up.poll(0)))
    try:
        with suppress(Dismissed), supervisor:
            while frame := read_frame(requests):
                write_frame(answers, _play(msgpack.decode(frame, type=Batch), setup, supervisor))
        write_frame(answers, Played(warnings=supervisor.take_warnings()))
    except BrokenPipeError:
        _abandon()


if __name__ == "__main__":
    _serve()
    os._exit(0)
