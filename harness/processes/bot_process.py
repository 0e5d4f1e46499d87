"""One running bot, as a player for the referee."""

import errno
import logging
import os
import select
import signal
import subprocess
from contextlib import suppress
from time import monotonic, monotonic_ns
from typing import Protocol

from msgspec import Struct

from harness import limits
from harness.errors import HarnessError
from harness.match.players import Answer, ExitInfo, StaleProcess
from harness.match.protocol import AnyAct, AnyEnd, AnyStart, BotFault, Start, encode, read_reply
from harness.processes import sandbox, tree
from harness.processes.load import CpuUse, is_busy
from harness.processes.pipes import Pipes

TRACE_LOGGER = "harness.trace"
TRACE = 5  # The level at which it gets every line to and from the bots.
_log = logging.getLogger(__name__)
_trace = logging.getLogger(TRACE_LOGGER)


class Program(Struct, frozen=True):
    """What it takes to start a bot on this machine."""

    name: str
    argv: tuple[str, ...]  # With the sandbox's, if there is one.
    cwd: str
    env: dict[str, str] = {}  # Added to the user's.
    sandboxed: bool = False
    root: str = ""  # What comes before the usual path of each file of its copy.
    state: str = ""  # The folder that it keeps, if any. It is given time to save there.


class ResourceLimits(Struct, frozen=True):
    """What each match may use."""

    memory: int | None = 1 << 30  # Bytes, for each bot's whole process tree.
    cores: int = 1
    reuse: bool = True  # Whether a process that offers to may go on to another match.


EXIT_GRACE_SECONDS = 1.0
_QUICK_MS = 3  # A decision that lasts longer gets the cores to itself.
_TICK_MS = 20
_STALL_NANOS = 100_000_000  # If the harness oversleeps by this much, the machine stalled.
_STALLS_FORGIVEN = 3
_SLOW_START_MICROS = 200_000
_SMALL_READ = 448  # Few replies are longer, and Python allocates this much fastest.
_OPENING_BRACE = ord("{")
# A launch that fails in these ways is the bot's doing; in any other, the machine's.
_BROKEN_PROGRAM = (
    *(errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.ENOTDIR),
    *(errno.E2BIG, errno.ELOOP, errno.ENAMETOOLONG),
)


class Supervision(Protocol):
    """What a process needs of the `Supervisor` that started it."""

    next_patrol: int  # In the time of `monotonic_ns`.
    stalls: int

    def patrol(self) -> None:
        """Check the processes against their limits."""

    def pause_others(self, process: "BotProcess") -> None:
        """Give this process the cores to itself."""

    def resume_idle_copies(self, process: "BotProcess") -> None:
        """Resume the idle processes of the same command."""

    def forget(self, process: "BotProcess") -> None:
        """Drop a process that has ended."""


class BotProcess:
    """A bot's process, which is started when this is made. Only a `Supervisor` makes one.

    Making one raises BotFault if the program cannot be started, and HarnessError if that is the
    machine's fault.
    """

    def __init__(self, program: Program, supervisor: Supervision) -> None:
        self.program = program
        self._supervisor = supervisor
        self.last_id = 0
        self.deals_seen: set[str] = set()
        self.matches = 0  # How many it has been seated in.
        self.match_is_over = False
        self.reusable = False
        self.exit_seconds = EXIT_GRACE_SECONDS
        self.resident_bytes = 0
        self.start_seconds = 0.0  # From its launch to its first reply.
        self.paused: list[int] = []  # The ids to send SIGCONT to. Empty while it runs.
        self.ended = False
        self._over_limit: BotFault | None = None
        self._launched = monotonic()
        self._process = _launch(program)
        self.pid = self._process.pid
        _log.debug("started %s as process %d: %s", program.name, self.pid, program.argv[-8:])
        self._is_traced = _trace.isEnabledFor(TRACE)
        self._seat = 0
        self.pipes = Pipes(self._process, program.root)
        self._only_stdout_ready = [(self.pipes.stdout, select.POLLIN)]

    def allow_for_saving(self, startup_ms: int) -> None:
        """Give a bot that has a `state` as long to exit as it has to start."""
        if self.program.state:
            self.exit_seconds = max(EXIT_GRACE_SECONDS, startup_ms / 1000)

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        """Send a message and return the answer, or raise BotFault.

        If a reused process fails to answer `start`, it is ended, and this raises StaleProcess.
        """
        # A reused process's ids go on counting from its earlier matches.
        message.id = self.last_id = self.last_id + 1
        if type(message) is Start:
            return self._greet(message, limit_micros)
        line, micros = self.exchange(encode(message), limit_micros)
        return Answer(read_reply(line, message.id, True), micros, line)

    def _greet(self, message: AnyStart, limit_micros: int) -> Answer:
        self._seat = message.seat
        self.allow_for_saving(limit_micros // 1000)
        try:
            line, micros = self.exchange(encode(message), limit_micros, starting=True)
            reply = read_reply(line, message.id, needs_action=False)
        except BotFault:
            if self.matches > 1:
                self.end()
                raise StaleProcess from None
            raise
        self.start_seconds = self.start_seconds or monotonic() - self._launched
        return Answer(reply, micros, line)

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        """Send the `end` message. `reuse` says whether the bot offered to play again."""
        self.send_last(encode(message), reuse)

    def _trace_line(self, arrow: str, line: bytes) -> None:
        text = line.decode(errors="backslashreplace").rstrip()
        _trace.log(TRACE, "%s (seat %d) %s %s", self.program.name, self._seat, arrow, text)

    def exchange(self, line: bytes, limit_micros: int, starting: bool = False) -> tuple[bytes, int]:
        """Send a line, and return the answer with its time in microseconds, or raise BotFault."""
        if self.paused:
            self.resume()
        if self._is_traced:
            self._trace_line("→", line)
        pipes = self.pipes
        started = monotonic_ns()
        pipes.send(line)
        if (
            not (pipes.received or pipes.unsent)
            and pipes.poll(_QUICK_MS) == self._only_stdout_ready
        ):
            data = os.read(pipes.stdout, _SMALL_READ)
            now = monotonic_ns()
            micros = (now - started) // 1000
            # The fast path: one whole line, soon, and nothing else to attend to.
            if (
                data.find(b"\n") == len(data) - 1 > 4
                and data[0] == _OPENING_BRACE
                and micros <= limit_micros
                and now < self._supervisor.next_patrol
                and not self._is_traced
            ):
                return data, micros
            pipes.received += data
        return self._await_reply(started, limit_micros, starting)

    def _await_reply(self, started: int, limit_micros: int, starting: bool) -> tuple[bytes, int]:
        pipes, supervisor = self.pipes, self._supervisor
        woke = started
        stalls = 0
        exited = False
        before: CpuUse | None = None  # Taken once the decision is no longer a quick one.
        while True:
            slept_from, woke = woke, monotonic_ns()
            overslept = woke - slept_from - _TICK_MS * 1_000_000
            if overslept > _STALL_NANOS and before:  # The bot's own threads may be the cause.
                overslept = min(overslept, CpuUse.of(self.pid).idle_since(before))
            if overslept > _STALL_NANOS:
                if stalls < _STALLS_FORGIVEN:
                    started += overslept  # The time that the machine stalled is not the bot's.
                stalls += 1
                supervisor.stalls += 1
            micros = (woke - started) // 1000
            if woke >= supervisor.next_patrol:
                supervisor.patrol()
            if self._over_limit:
                raise self._over_limit
            if micros > limit_micros:
                raise self._timeout(limit_micros, stalls > 0 or self._was_starved(before))
            line = None if pipes.unsent else pipes.take_line()
            if line is not None:
                if self._is_traced:
                    self._trace_line("←", line)
                return line, micros
            if exited or not pipes.stdout_open:
                raise self._crash("closed its stdout")
            if pipes.stdin_broken and micros > EXIT_GRACE_SECONDS * 1e6:
                raise self._crash("closed its stdin")
            if before is None and micros >= _QUICK_MS * 1000:
                supervisor.pause_others(self)
                before = CpuUse.of(self.pid)
            if starting and micros > _SLOW_START_MICROS:
                supervisor.resume_idle_copies(self)
                starting = False
            longest_ms = _QUICK_MS if before is None else _TICK_MS
            if not pipes.pump(min(longest_ms, (limit_micros - micros) / 1000)):
                # A child may hold the pipes open after the bot itself has gone.
                exited = self._process.poll() is not None and not pipes.pump(0)

    def _was_starved(self, before: CpuUse | None) -> bool:
        """Whether other programs kept the bot waiting for over a quarter of the time measured."""
        now = CpuUse.of(self.pid)
        if before is None or now.starved_since(before) < (now.at - before.at) / 4:
            return False
        self.pause()
        return now.is_complete or is_busy()

    def _timeout(self, limit_micros: int, stalled: bool) -> BotFault:
        pipes = self.pipes
        if pipes.stdin_broken:
            return self._crash("closed its stdin")
        if pipes.unsent:
            advice = "it is not reading its stdin"
        elif b"\n" in pipes.received.lstrip():
            advice = "one came just after that"
        elif pipes.received.strip():
            advice = "it had written part of a line: end each reply with a newline, and flush"
        else:
            advice = "if it did answer, it must flush stdout after each line"
        allowed = f"{limit_micros // 1000:,} ms"
        return BotFault(
            "timeout", f"no reply in {allowed}; {advice}", self._partial_line(), stalled
        )

    def _crash(self, if_still_running: str) -> BotFault:
        partial = self._partial_line()
        self.await_exit(monotonic() + EXIT_GRACE_SECONDS)
        if self._over_limit:
            return self._over_limit
        status, signal_name, _ = self._exit_info()
        if signal_name:
            cause = f"was ended by {signal_name}"
        elif status is None:
            cause = if_still_running
        else:
            cause = f"exited with status {status}"
        return BotFault("crash", f"{cause} while it owed a reply", partial)

    def _partial_line(self) -> bytes | None:
        return bytes(self.pipes.received[:2000]).strip().partition(b"\n")[0] or None

    def send_last(self, line: bytes, reuse: bool) -> None:
        """Send a match's last line, which gets no answer."""
        if self.paused:
            self.resume()
        if self._is_traced:
            self._trace_line("→", line)
        pipes = self.pipes
        pipes.send(line)
        if pipes.unsent:
            deadline = monotonic() + EXIT_GRACE_SECONDS
            while pipes.unsent and monotonic() < deadline:
                pipes.pump(_TICK_MS)
        self.match_is_over = True
        self.reusable = reuse and not (pipes.unsent or pipes.stdin_broken or self._over_limit)

    def stop(self) -> ExitInfo:
        """End the process after a fault, and return how it exited and the end of its log."""
        exit_info = ExitInfo() if self._over_limit else self._exit_info()
        self.end()
        return exit_info._replace(stderr=self.pipes.log.tail())

    def _exit_info(self) -> ExitInfo:
        status = self._process.returncode
        if status is None:
            return ExitInfo()
        # The sandbox reports a signal the way that a shell does.
        number = status - 128 if self.program.sandboxed and status > 128 else -status
        with suppress(ValueError):
            return ExitInfo(signal=signal.Signals(number).name)
        return ExitInfo(signal=f"signal {-status}") if status < 0 else ExitInfo(exit_status=status)

    def pause(self) -> None:
        """Stop the process and its descendants from running, until `resume`."""
        if self._process.returncode is None:
            self.paused = tree.pause(self.pid)

    def resume(self) -> None:
        """Let the process run again, if it was paused."""
        tree.send(self.paused, signal.SIGCONT)
        self.paused = []

    def enforce_limits(self, memory: int) -> None:
        """Kill the bot if it holds more than `memory` bytes, or has too many processes.

        The fault is raised when the bot next owes a reply.
        """
        if self._process.returncode is not None or self._over_limit:
            return
        members = tree.members(self.pid)
        in_files = 0
        if self.program.sandboxed:
            in_files = sandbox.bytes_in_memory_files(members)
        self.resident_bytes = tree.resident_bytes(members, in_files, memory)
        if self.program.sandboxed and sandbox.count_processes(members) > limits.PROCESSES:
            message = f"was stopped for having more than the limit of {limits.PROCESSES} processes"
            self._over_limit = BotFault("crash", message)
        elif self.resident_bytes > memory:
            message = f"its processes held more than the memory limit of {memory >> 20:,} MB"
            self._over_limit = BotFault("memory", message)
        if self._over_limit:
            tree.kill(self.pid)

    def ask_to_exit(self) -> None:
        """Close the bot's stdin, which tells it to exit."""
        if not self.ended:
            self.resume()
            self.pipes.close_stdin()

    def await_exit(self, deadline: float) -> bool:
        """Wait for the bot to exit until that `monotonic` time. Return whether it has."""
        wait_ms = 0.25
        while self._process.poll() is None and monotonic() < deadline:
            if monotonic_ns() >= self._supervisor.next_patrol:
                self._supervisor.patrol()
            if self.pipes.any_open:
                self.pipes.pump(_TICK_MS)
            else:
                select.select([], [], [], wait_ms / 1000)
                wait_ms = min(2 * wait_ms, _TICK_MS)
        return self._process.returncode is not None

    def end(self) -> None:
        """Kill all that is left of the bot."""
        if self.ended:
            return
        self.ended = True
        if self._process.returncode is None:
            tree.kill(self.pid)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.wait()
        self._supervisor.forget(self)
        self.pipes.close()


def _prepare_child() -> None:
    # The bot's detached descendants stay in its tree, to be measured and paused with it.
    tree.adopt_orphans()
    tree.die_with_parent(signal.SIGKILL)


def _launch(program: Program) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            program.argv,
            cwd=program.cwd,
            env={} if program.sandboxed else os.environ | program.env,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # See `tree.pause` for why other systems get a process group in our own session.
            start_new_session=tree.LINUX,
            process_group=None if tree.LINUX else 0,
            preexec_fn=_prepare_child,
        )
    except OSError as error:
        message = f"could not start {program.argv[0].removeprefix(program.root)}: {error.strerror}"
        if error.errno in _BROKEN_PROGRAM:
            raise BotFault("crash", message) from None
        raise HarnessError(f"{program.name}: {message}") from None
