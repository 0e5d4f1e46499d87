"""One match between bot processes. Every pool plays through this."""

import errno
import os
import tempfile
from collections.abc import Collection, Mapping

from harness import machine
from harness.errors import HarnessError
from harness.games import find_game
from harness.processes.bot_process import BotProcess
from harness.processes.program import Program
from harness.processes.supervisor import Supervisor
from harness.records import Fault, MatchRecord, MatchSpec
from harness.referee.channel import Channel
from harness.referee.match import Referee

_SIGNS_OF_A_FULL_DISK = (os.strerror(errno.ENOSPC).lower(), "enospc", "disk is full")


def run_match(
    spec: MatchSpec,
    programs: Mapping[str, Program],
    supervisor: Supervisor,
    guests: Mapping[int, Channel] | None = None,
) -> MatchRecord:
    """Play the match, so that any fault in its record is the bot's own doing in this match.

    If a reused process faults, the match is played again with a new one, since what earlier
    matches left may be the cause. `guests` are the seats that no process holds, such as a person's.
    """
    suspects: dict[str, Fault] = {}
    while True:
        record, reused = _attempt(spec, programs, supervisor, guests or {}, suspects)
        faults = [fault for fault in record.result.faults if fault.bot in programs]
        for fault in faults:
            _check_machine(fault, programs[fault.bot], supervisor)
        if not (more := {fault.bot: fault for fault in faults if fault.seat in reused}):
            break
        suspects |= more
    for bot in suspects.keys() - {fault.bot for fault in faults}:
        supervisor.cancel_reuse(programs[bot])
        supervisor.warn(
            f"{bot} had a fault ({suspects[bot].kind}) in a process that had played before, and "
            "none when the match was played again in a new one. It is not charged, and now gets "
            "a new process for each match; does it leak, or keep something between matches?"
        )
    return record


def _attempt(
    spec: MatchSpec,
    programs: Mapping[str, Program],
    supervisor: Supervisor,
    guests: Mapping[int, Channel],
    need_new_processes: Collection[str],
) -> tuple[MatchRecord, list[int]]:
    """Returns the record, and the seats whose process had played before."""
    secret_deal = spec.seed if find_game(spec.conditions.game).secret_deals else None
    seated: dict[int, BotProcess] = {}

    def connect(seat: int) -> Channel:
        if seat in guests:
            return guests[seat]
        program = programs[spec.bots[seat]]
        if seated.pop(seat, None):
            supervisor.cancel_reuse(program)
        seated[seat] = supervisor.seat(program, secret_deal, program.name in need_new_processes)
        return seated[seat]

    record = Referee(spec, connect).run()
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
        full = [f for f in (program.cwd, tempfile.gettempdir()) if machine.lack_of_room(f)]
        # What a bot says proves nothing, but it is a reason to look further.
        if any(sign in fault.stderr.lower() for sign in _SIGNS_OF_A_FULL_DISK):
            full += machine.full_disks()
        problem = f"there was no room to write in {full[0]}; is the disk full?" if full else None
    if problem:
        raise HarnessError(
            f"{fault.bot} failed while {problem}\nThat match is not counted, and the stored "
            "ones are safe. Once there is room, run the same command again."
        )
