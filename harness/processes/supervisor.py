"""Looks after all the bot processes of one worker: reuse, memory, pausing and clean-up.

A process is seated while it has a match, and idle while it waits for another. `seat` gives out an
idle one if it can, and `release` takes a match's processes back, ending those that are not worth
keeping. Idle ones are ended too, the longest unused first, when they grow too many or too large.

No process may meet a secret deal twice, so each rotation of one needs other processes. Small ones
all stay alive for the next deal. A heavy one is ended when its replacement starts, and the
dispatcher then orders the matches so that this seldom happens.

There is no thread. A process that is waiting for a reply calls `patrol` every 20 ms or so, which
measures the seated processes against their limits. Once a decision has lasted a few milliseconds,
it also calls `pause_others`, so that no rival can use its core. Pausing costs more than a quick
decision, so it is put off until then, and a paused process is woken only when it is next asked.

The supervisor adopts whatever a bot leaves behind, and ends any child that it did not start.
So it must run in a process that starts no others.
"""

import resource
from collections.abc import Callable, Iterable
from time import monotonic, monotonic_ns
from typing import Self

from msgspec import Struct

from harness import machine
from harness.processes import tree
from harness.processes.bot_process import BotProcess, Program, ResourceLimits
from harness.processes.idle import IdleProcesses

_PATROL_NANOS = 20_000_000
_MOST_IDLE = 256
_MOST_DEALS_REMEMBERED = 2000
_HEAVY_BYTES = 128 << 20


class StartCosts(Struct):
    """The seconds that went into starting and ending processes, where that could be saved."""

    without_reuse: dict[str, float] = {}  # By bot, for those that do not offer `reuse`.
    replacing: float = 0.0  # For heavy processes that had met the deal already.


class Dismissed(BaseException):
    """The match in progress is no longer wanted."""


def _never() -> bool:
    return False


class Supervisor:
    """Starts, limits and ends one worker's bot processes. Use it in a `with` block.

    `is_dismissed` is asked at each patrol. Once it is true, whatever is waiting for a bot raises
    Dismissed.
    """

    def __init__(self, resources: ResourceLimits, is_dismissed: Callable[[], bool]) -> None:
        tree.adopt_orphans()
        self._is_dismissed = is_dismissed
        self._warnings: list[str] = []
        self._out_of_memory_kills = machine.out_of_memory_kills()
        self._memory_limit = resources.memory
        self._reuse = resources.reuse
        self.next_patrol = 0
        self.stalls = 0  # How often this process has overslept, through no bot's doing.
        self._alive: dict[int, BotProcess] = {}
        self._seated: set[BotProcess] = set()
        self._idle = IdleProcesses()
        self._never_reuse: set[str] = set()
        self._heavy: set[str] = set()  # The bots whose processes have had to be replaced.
        self._costs = StartCosts()
        open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._most_idle = min(_MOST_IDLE, open_files // 4 - 16) if open_files > 0 else _MOST_IDLE
        self._most_idle_bytes = machine.memory_per_core() // 4

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self._is_dismissed = _never
        processes = list(self._alive.values())
        if error_type is None:
            self._retire(processes)
        elif error_type is Dismissed:
            self._retire([p for p in processes if p.match_is_over or p.program.state])
        self.end_all()

    def end_all(self) -> None:
        """Kill every process at once, with no time to exit."""
        for process in list(self._alive.values()):
            process.end()

    def warn(self, message: str) -> None:
        """Keep a warning for the user, until `take_warnings`."""
        self._warnings.append(message)

    def take_warnings(self) -> list[str]:
        """Return the distinct warnings since the last call."""
        warnings = list(dict.fromkeys(self._warnings))
        self._warnings.clear()
        return warnings

    def take_costs(self) -> StartCosts:
        """Return the time that went into starting processes since the last call."""
        costs, self._costs = self._costs, StartCosts()
        return costs

    def memory_ran_out(self) -> bool:
        """Whether the kernel has killed a process for lack of memory since this worker began."""
        return machine.out_of_memory_kills() > self._out_of_memory_kills

    def seat(
        self, program: Program, secret_deal: str | None = None, new: bool = False
    ) -> BotProcess:
        """Return a process of the bot that has never met this deal, or with `new`, any match.

        Raises BotFault if the program cannot be started, and HarnessError if that is the machine's
        fault.
        """
        waiting = [] if new else self._idle.of_bot(program.name)
        process = next((p for p in waiting if secret_deal not in p.deals_seen), None)
        if process:
            self._idle.remove(process)
        else:
            heavy = [p for p in waiting if p.resident_bytes > _HEAVY_BYTES]
            if heavy:
                self._heavy.add(program.name)
                self._costs.replacing += self._retire(heavy)
            process = BotProcess(program, self)
            self._alive[process.pid] = process
        if secret_deal:
            process.deals_seen.add(secret_deal)
        process.reusable = process.match_is_over = False
        process.matches += 1
        self._seated.add(process)
        return process

    def cancel_reuse(self, program: Program) -> None:
        """End a bot's idle processes, and start a new one for each of its matches from now on."""
        self._never_reuse.add(program.name)
        self._retire(self._idle.of_bot(program.name))

    def release(self, processes: Iterable[BotProcess]) -> None:
        """Take back a match's processes: keep those that can play again, and end the others."""
        self._idle.end_exemptions()
        done = []
        for process in processes:
            if process.matches == 1 and process.program.name in self._heavy:
                self._costs.replacing += process.start_seconds
            if self._worth_keeping(process):
                self._seated.discard(process)
                self._idle.add(process)
            elif not process.ended:
                done.append(process)
        ending_seconds = self._retire(done)
        costs = self._costs.without_reuse
        for process in done:
            if not process.reusable:
                seconds = process.start_seconds + ending_seconds / len(done)
                costs[process.program.name] = costs.get(process.program.name, 0.0) + seconds
        idle = self._idle
        while idle and (len(idle) > self._most_idle or idle.resident_bytes > self._most_idle_bytes):
            self._retire([idle.longest_unused()])

    def _worth_keeping(self, process: BotProcess) -> bool:
        return (
            self._reuse
            and process.reusable
            and process.program.name not in self._never_reuse
            and len(process.deals_seen) < _MOST_DEALS_REMEMBERED
            # A process that leaks would soon pass the limit, and its match would be played twice.
            and not (self._memory_limit and process.resident_bytes > self._memory_limit // 2)
        )

    def _retire(self, processes: list[BotProcess]) -> float:
        """End the processes, giving each its time to exit. Returns the seconds that this took."""
        started = monotonic()
        for process in processes:
            if process in self._idle:
                self._idle.remove(process)
                self._seated.add(process)
            process.ask_to_exit()
        since = monotonic()
        for process in processes:
            if process.await_exit(since + process.exit_seconds):
                # They share a core, so the rest may only now get their turn.
                since = monotonic()
            elif process.match_is_over:
                cure = "a longer start-up time" if process.program.state else "a `state`"
                self.warn(
                    f"{process.program.name} was still running {process.exit_seconds:g} s after "
                    f"its input ended, and was killed; if it saves something, give it {cure}"
                )
            process.end()
        return monotonic() - started

    def patrol(self) -> None:
        """Pause idle processes, and check seated ones against their limits. May raise Dismissed."""
        if self._is_dismissed():
            raise Dismissed
        started = monotonic_ns()
        self._idle.pause_running()
        for process in self._seated:
            process.enforce_limits(self._memory_limit or 1 << 62)
        # However large the trees, looking at them takes no more than a twentieth of the time.
        now = monotonic_ns()
        rest = min(20 * (now - started), 10 * _PATROL_NANOS)
        self.next_patrol = now + max(_PATROL_NANOS, rest)

    def resume_idle_copies(self, process: BotProcess) -> None:
        """Resume the bot's idle processes, since one may hold a lock that this one waits for."""
        self._idle.resume_copies_of(process)

    def pause_others(self, process: BotProcess) -> None:
        """Pause every process but this one, so that it has the cores to itself."""
        self._idle.end_exemptions()
        self._idle.pause_running()
        for other in self._seated:
            if other is not process and not other.paused:
                other.pause()

    def forget(self, process: BotProcess) -> None:
        """Drop a process that has ended, and kill any descendants that it left behind."""
        self._seated.discard(process)
        del self._alive[process.pid]
        tree.kill_adopted(keep=self._alive)
