"""Plays a match in a worker, and repeats it until every fault in it is the bot's own doing.

If a reused process faults, the match is played again with a new one. A timeout on a busy machine
has it played again too. A machine that stays busy, or runs out of memory or disk, stops the run.
"""

import errno
import os
import tempfile
from collections.abc import Collection, Mapping
from multiprocessing.connection import Connection
from time import monotonic
from typing import NamedTuple

from msgspec import structs

from harness import machine
from harness.errors import HarnessError
from harness.execution.guests import GuestProxy
from harness.games import find_game
from harness.match.players import Player
from harness.match.records import Fault, MatchRecord, MatchSpec
from harness.match.referee import Referee, play
from harness.processes.bot_process import BotProcess, Program
from harness.processes.load import is_busy
from harness.processes.supervisor import Supervisor

BUSY_SECONDS = 30  # A stalled match is tried again for this long, and `_LEAST_TRIES` times.
_LEAST_TRIES = 3
# A bot that seems starved this often in a row on a quiet machine is hiding its own children.
_QUIET_TRIES = 5
_SIGNS_OF_A_FULL_DISK = (os.strerror(errno.ENOSPC).lower(), "enospc", "disk is full")


class _Attempt(NamedTuple):
    record: MatchRecord
    reused_seats: list[int]  # Those whose process had played before.


class FairPlay:
    """Plays matches between these programs, and guests who are reached through the two pipes."""

    def __init__(
        self,
        programs: Mapping[str, Program],
        supervisor: Supervisor,
        requests: Connection,
        answers: Connection,
    ) -> None:
        self._programs, self._supervisor = programs, supervisor
        self._requests, self._answers = requests, answers

    def play(self, spec: MatchSpec, once: bool) -> MatchRecord:
        """Play a match and return its record, or raise HarnessError if the machine is at fault.

        With `once`, it is never repeated. A fault of a reused process then stands, and that bot's
        processes are reused no more.
        """
        programs, supervisor = self._programs, self._supervisor
        suspects: dict[str, Fault] = {}  # By bot: the fault that its reused process had.
        while True:
            if once:
                record, reused_seats = self._attempt(spec, suspects, has_person=True)
            else:
                record, reused_seats = self._undisturbed_attempt(spec, suspects)
            faults = [fault for fault in record.result.faults if fault.bot in programs]
            for fault in faults:
                _check_machine(fault, programs[fault.bot], supervisor)
            new_suspects = {fault.bot: fault for fault in faults if fault.seat in reused_seats}
            if once:
                for bot in new_suspects:
                    supervisor.cancel_reuse(programs[bot])
            if once or not new_suspects:
                break
            suspects |= new_suspects
        for bot in suspects.keys() - {fault.bot for fault in faults}:
            supervisor.cancel_reuse(programs[bot])
            supervisor.warn(
                f"{bot} had a fault ({suspects[bot].kind}) in a process that had played before, "
                "and none when the match was played again in a new one. That fault does not count. "
                "It now gets a new process for each match; does it leak, or keep something?"
            )
        return record

    def _undisturbed_attempt(self, spec: MatchSpec, not_reused: Collection[str]) -> _Attempt:
        """Play the match until no timeout in it is the machine's doing, or raise HarnessError."""
        supervisor = self._supervisor
        tries = quiet_tries = 0
        deadline = 0.0
        while True:
            stalls_before = supervisor.stalls
            attempt = self._attempt(spec, not_reused)
            stalled = next((fault for fault in attempt.record.result.faults if fault.stalled), None)
            if not stalled:
                return attempt
            tries += 1
            if tries == 1:
                deadline = monotonic() + BUSY_SECONDS
            was_busy = supervisor.stalls > stalls_before or is_busy()
            quiet_tries = 0 if was_busy else quiet_tries + 1
            if quiet_tries >= _QUIET_TRIES:
                return attempt._replace(record=_without_stalls(attempt.record))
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
        self, spec: MatchSpec, not_reused: Collection[str], has_person: bool = False
    ) -> _Attempt:
        """Play the match once, with new processes for the bots in `not_reused`."""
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
            if seated.pop(seat, None):  # The seat's first process was stale.
                supervisor.cancel_reuse(program)
            seated[seat] = supervisor.seat(program, secret_deal, new=bot in not_reused)
            return seated[seat]

        record = play(referee, connect)
        supervisor.release(seated.values())
        for seat in range(len(spec.bots)):
            record.play.logs.append(seated[seat].pipes.log.take() if seat in seated else "")
        return _Attempt(record, [seat for seat, process in seated.items() if process.matches > 1])


def _without_stalls(record: MatchRecord) -> MatchRecord:
    """Return the record with its timeouts marked as the bots' own."""
    faults = tuple(structs.replace(fault, stalled=False) for fault in record.result.faults)
    return structs.replace(record, result=structs.replace(record.result, faults=faults))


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
        full = [folder for folder in folders if machine.why_disk_is_full(folder)]
        # What a bot says proves nothing, but it is a reason to look further.
        if any(sign in fault.stderr.lower() for sign in _SIGNS_OF_A_FULL_DISK):
            full += machine.full_disks()
        problem = f"there was no room to write in {full[0]}; is the disk full?" if full else None
    if problem:
        raise HarnessError(
            f"{fault.bot} failed while {problem}\nThat match is not counted, and the stored "
            "ones are safe. Once there is room, run the same command again."
        )
