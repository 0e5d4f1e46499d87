"""A worker process: the one place where bots are run. It plays matches, and does jobs.

It takes frames on stdin and answers on stdout. Local pools and a cluster's threads start the same
worker, under a keeper.
"""

import errno
import gc
import logging
import os
import pickle
import select
import signal
import tempfile
from collections.abc import Collection
from contextlib import suppress
from multiprocessing.connection import Connection
from time import monotonic

from msgspec import msgpack, structs

from harness import machine
from harness.errors import HarnessError
from harness.execution import frames
from harness.execution.frames import Batch, BatchResult, GuestProxy, Logged, Report, Setup, Task
from harness.execution.jobs import Job, Workplace
from harness.games import find_game
from harness.games.registry import describe_failure, is_games_failure, own_errors
from harness.match.players import Player
from harness.match.records import Fault, MatchRecord, MatchSpec, pack
from harness.match.referee import Referee, play
from harness.processes import tree
from harness.processes.bot_process import BotProcess, Program
from harness.processes.load import is_busy
from harness.processes.supervisor import Dismissed, Supervisor

BUSY_SECONDS = 30  # For so long, and at least so often, a stalled match is tried again.
_LEAST_TRIES = 3
# A bot that seems starved this often in a row on a quiet machine is hiding its own children.
_QUIET_TRIES = 5
_SIGNS_OF_A_FULL_DISK = (os.strerror(errno.ENOSPC).lower(), "enospc", "disk is full")
_decode = msgpack.Decoder(Batch | Task).decode


class _Worker:
    def __init__(
        self, setup: Setup, supervisor: Supervisor, requests: Connection, answers: Connection
    ) -> None:
        self._name, self._supervisor = setup.name, supervisor
        self._requests, self._answers = requests, answers
        self._programs = {program.name: program for program in setup.programs}

    def do_job(self, job: Job) -> BatchResult:
        def report(value: object) -> None:
            frames.write(self._answers, Report(pickle.dumps(value)))

        try:
            with own_errors():
                job.run(Workplace(self._supervisor, self._programs, report))
        except HarnessError as error:
            report(error)
        self._supervisor.end_all()
        return BatchResult(warnings=self._supervisor.take_warnings())

    def play_batch(self, batch: Batch) -> BatchResult:
        started, matches = monotonic(), []
        for spec in batch.specs:
            try:
                record = self._play_match(spec, batch.once)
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

    def _play_match(self, spec: MatchSpec, once: bool) -> MatchRecord:
        """Play the match, so that any fault in its record is the bot's own doing in this match.

        If a reused process faults, the match is played again with a new one, since what earlier
        matches left may be the cause. With `once` the fault stands, and the bot is reused no more.
        A timeout on a busy machine has the match played again too.
        """
        programs, supervisor = self._programs, self._supervisor
        suspects: dict[str, Fault] = {}
        while True:
            if once:
                record, reused = self._attempt(spec, suspects, has_person=True)
            else:
                record, reused = self._undisturbed_attempt(spec, suspects)
            faults = [fault for fault in record.result.faults if fault.bot in programs]
            for fault in faults:
                _check_machine(fault, programs[fault.bot], supervisor)
            if not (more := {fault.bot: fault for fault in faults if fault.seat in reused}):
                break
            if once:
                for bot in more:
                    supervisor.cancel_reuse(programs[bot])
                break
            suspects |= more
        for bot in suspects.keys() - {fault.bot for fault in faults}:
            supervisor.cancel_reuse(programs[bot])
            supervisor.warn(
                f"{bot} had a fault ({suspects[bot].kind}) in a process that had played before, "
                "and none when the match was played again in a new one. That fault does not count. "
                "It now gets a new process for each match; does it leak, or keep something?"
            )
        return record

    def _undisturbed_attempt(
        self, spec: MatchSpec, need_new_processes: Collection[str]
    ) -> tuple[MatchRecord, list[int]]:
        """Play the match until no timeout in it is the machine's doing, or raise HarnessError."""
        supervisor, tries, quiet_tries, deadline = self._supervisor, 0, 0, 0.0
        while True:
            stalls_before = supervisor.stalls
            record, reused = self._attempt(spec, need_new_processes)
            stalled = next((fault for fault in record.result.faults if fault.stalled), None)
            if not stalled:
                return record, reused
            tries, deadline = tries + 1, deadline or monotonic() + BUSY_SECONDS
            was_busy = supervisor.stalls > stalls_before or is_busy()
            quiet_tries = 0 if was_busy else quiet_tries + 1
            if quiet_tries >= _QUIET_TRIES:
                faults = tuple(
                    structs.replace(each, stalled=False) for each in record.result.faults
                )
                return structs.replace(
                    record, result=structs.replace(record.result, faults=faults)
                ), reused
            if was_busy and tries >= _LEAST_TRIES and monotonic() > deadline:
                raise HarnessError(
                    f"the machine is too busy: {stalled.bot} timed out {tries} times while other "
                    "programs had its core. That match is not counted, and the stored ones are "
                    "safe. Close those programs, use fewer --jobs or give a larger bank, and run "
                    "the same command again."
                )
            supervisor.warn(
                f"{stalled.bot} timed out while the machine was busy, so its match was repeated"
            )

    def _attempt(
        self, spec: MatchSpec, need_new_processes: Collection[str], has_person: bool = False
    ) -> tuple[MatchRecord, list[int]]:
        """Play the match once. Returns its record, and the seats whose process was reused."""
        supervisor = self._supervisor
        secret_deal = spec.seed if find_game(spec.conditions.game).secret_deals else None
        seated: dict[int, BotProcess] = {}
        referee = Referee(spec)

        def connect(seat: int) -> Player:
            bot = spec.bots[seat]
            if bot not in self._programs:
                followed = referee if has_person else None
                return GuestProxy(bot, seat, self._requests, self._answers, followed)
            program = self._programs[bot]
            if seated.pop(seat, None):
                supervisor.cancel_reuse(program)
            seated[seat] = supervisor.seat(program, secret_deal, new=bot in need_new_processes)
            return seated[seat]

        record = play(referee, connect)
        supervisor.release(seated.values())
        for seat in range(len(spec.bots)):
            record.play.logs.append(seated[seat].pipes.log.take() if seat in seated else "")
        return record, [seat for seat, process in seated.items() if process.matches > 1]


def _check_machine(fault: Fault, program: Program, supervisor: Supervisor) -> None:
    """Raise if the machine has run out of something that the bot may have needed."""
    problem = None
    if (fault.signal == "SIGKILL" or fault.exit_status == 137) and supervisor.memory_ran_out():
        problem = "the machine ran out of memory; use fewer --jobs or a lower `memory`"
    elif not program.sandboxed:  # In the sandbox, a bot cannot write to any disk.
        folders = (
            program.cwd,
            os.path.realpath(program.state or program.cwd),
            tempfile.gettempdir(),
        )
        full = [folder for folder in folders if machine.lack_of_room(folder)]
        # What a bot says proves nothing, but it is a reason to look further.
        if any(sign in fault.stderr.lower() for sign in _SIGNS_OF_A_FULL_DISK):
            full += machine.full_disks()
        problem = f"there was no room to write in {full[0]}; is the disk full?" if full else None
    if problem:
        raise HarnessError(
            f"{fault.bot} failed while {problem}\nThat match is not counted, and the stored "
            "ones are safe. Once there is room, run the same command again."
        )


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
    if (frame := frames.read(requests)) is None:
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
