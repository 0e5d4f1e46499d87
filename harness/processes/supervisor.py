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
from collections import defaultdict
from collections.abc import Callable, Iterable
from time import monotonic, monotonic_ns
from typing import Self

from msgspec import Struct

from harness import machine
from harness.processes import tree
from harness.processes.bot_process import BotProcess, Program, ResourceLimits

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


class Supervisor:
    def __init__(self, resources: ResourceLimits, is_dismissed: Callable[[], bool] = bool) -> None:
        tree.adopt_orphans()
        self._is_dismissed = is_dismissed
        self._warnings: list[str] = []
        self._out_of_memory_kills = machine.out_of_memory_kills()
        self._memory_limit, self._reuse = resources.memory, resources.reuse
        self.next_patrol = 0
        self.stalls = 0  # How often this process has overslept, through no bot's doing.
        self._alive: dict[int, BotProcess] = {}
        self._seated: set[BotProcess] = set()
        self._idle: dict[BotProcess, int] = {}  # With its memory, the longest unused first.
        self._idle_by_bot: dict[str, list[BotProcess]] = defaultdict(list)
        self._idle_awake: set[BotProcess] = set()
        self._woken: set[BotProcess] = set()  # Idle, and to be left running for now.
        self._idle_bytes = 0
        self._never_reuse: set[str] = set()
        self._heavy: set[str] = set()  # The bots whose processes have had to be replaced.
        self._costs = StartCosts()
        open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._most_idle = min(_MOST_IDLE, open_files // 4 - 16) if open_files > 0 else _MOST_IDLE
        self._most_idle_bytes = machine.memory_per_core() // 4

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self._is_dismissed = bool
        processes = list(self._alive.values())
        if error_type is None:
            self._retire(processes)
        elif error_type is Dismissed:
            self._retire([p for p in processes if p.match_is_over or p.program.state])
        self.end_all()

    def end_all(self) -> None:
        for process in list(self._alive.values()):
            process.end()

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def take_warnings(self) -> list[str]:
        warnings, self._warnings = list(dict.fromkeys(self._warnings)), []
        return warnings

    def take_costs(self) -> StartCosts:
        costs, self._costs = self._costs, StartCosts()
        return costs

    def memory_ran_out(self) -> bool:
        """Whether the kernel has ended a process for want of memory since this began."""
        return machine.out_of_memory_kills() > self._out_of_memory_kills

    def seat(
        self, program: Program, secret_deal: str | None = None, new: bool = False
    ) -> BotProcess:
        """Give a process of the bot that has never met this deal, or if `new`, any match at all."""
        waiting = [] if new else self._idle_by_bot[program.name]
        process = next((p for p in reversed(waiting) if secret_deal not in p.deals_seen), None)
        if process:
            self._leave_idle(process)
        else:
            if heavy := [p for p in waiting if p.resident_bytes > _HEAVY_BYTES]:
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
        self._never_reuse.add(program.name)
        self._retire(list(self._idle_by_bot[program.name]))

    def release(self, processes: Iterable[BotProcess]) -> None:
        """Take back a match's processes: keep those that can play again, and end the others."""
        self._idle_awake |= self._woken
        self._woken.clear()
        done = []
        for process in processes:
            if process.matches == 1 and process.program.name in self._heavy:
                self._costs.replacing += process.start_seconds
            if self._worth_keeping(process):
                self._seated.discard(process)
                self._idle[process] = process.resident_bytes
                self._idle_bytes += process.resident_bytes
                self._idle_by_bot[process.program.name].append(process)
                self._idle_awake.add(process)
            elif not process.ended:
                done.append(process)
        ending, costs = self._retire(done), self._costs.without_reuse
        for process in done:
            if not process.reusable:
                name = process.program.name
                costs[name] = costs.get(name, 0.0) + process.start_seconds + ending / len(done)
        while self._idle and (
            len(self._idle) > self._most_idle or self._idle_bytes > self._most_idle_bytes
        ):
            self._retire([next(iter(self._idle))])

    def _worth_keeping(self, process: BotProcess) -> bool:
        return (
            self._reuse
            and process.reusable
            and process.program.name not in self._never_reuse
            and len(process.deals_seen) < _MOST_DEALS_REMEMBERED
            # One that leaks would soon go over the limit, and its match be played twice.
            and not (self._memory_limit and process.resident_bytes > self._memory_limit // 2)
        )

    def _leave_idle(self, process: BotProcess) -> None:
        self._idle_bytes -= self._idle.pop(process)
        self._idle_by_bot[process.program.name].remove(process)
        self._idle_awake.discard(process)
        self._woken.discard(process)

    def _retire(self, processes: list[BotProcess]) -> float:
        """End the processes, giving each its time to exit. Returns the seconds that this took."""
        started = monotonic()
        for process in processes:
            if process in self._idle:
                self._leave_idle(process)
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
        if self._is_dismissed():
            raise Dismissed
        started = monotonic_ns()
        self._pause_idle()
        for process in self._seated:
            process.enforce_limits(self._memory_limit or 1 << 62)
        # However large the trees, looking at them takes no more than a twentieth of the time.
        now = monotonic_ns()
        self.next_patrol = now + max(_PATROL_NANOS, min(20 * (now - started), 10 * _PATROL_NANOS))

    def wake_twins(self, process: BotProcess) -> None:
        """Wake the bot's idle processes, since one may hold a lock that this one waits for."""
        for other in self._idle:
            if other.program.argv == process.program.argv:
                other.resume()
                self._idle_awake.discard(other)
                self._woken.add(other)

    def pause_others(self, process: BotProcess) -> None:
        self._idle_awake |= self._woken
        self._woken.clear()
        self._pause_idle()
        for other in self._seated:
            if other is not process and not other.paused:
                other.pause()

    def _pause_idle(self) -> None:
        while self._idle_awake:
            self._idle_awake.pop().pause()

    def forget(self, process: BotProcess) -> None:
        self._seated.discard(process)
        del self._alive[process.pid]
        tree.kill_adopted(keep=self._alive)
