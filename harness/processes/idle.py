"""The processes that wait for another match."""

from collections import defaultdict

from harness.processes.bot_process import BotProcess


class IdleProcesses:
    """Holds idle processes, the longest unused first, and pauses them when that pays.

    | State   | Entered by                 | Left by                                  |
    |---------|----------------------------|------------------------------------------|
    | running | `add`, or `end_exemptions` | `pause_running`                          |
    | paused  | `pause_running`            | `resume_copies_of`                       |
    | exempt  | `resume_copies_of`         | `end_exemptions`; it runs all that time  |

    `remove` takes a process out in any state.
    """

    def __init__(self) -> None:
        self.resident_bytes = 0  # Of all of them together.
        self._sizes: dict[BotProcess, int] = {}
        self._by_bot: dict[str, list[BotProcess]] = defaultdict(list)
        self._running: set[BotProcess] = set()
        self._exempt: set[BotProcess] = set()

    def __len__(self) -> int:
        return len(self._sizes)

    def __contains__(self, process: BotProcess) -> bool:
        return process in self._sizes

    def of_bot(self, name: str) -> list[BotProcess]:
        """List a bot's idle processes, the most recently used first."""
        return self._by_bot[name][::-1]

    def longest_unused(self) -> BotProcess:
        """Return the process that has been idle longest. There must be one."""
        return next(iter(self._sizes))

    def add(self, process: BotProcess) -> None:
        """Take in a process whose match is over."""
        self._sizes[process] = process.resident_bytes
        self.resident_bytes += process.resident_bytes
        self._by_bot[process.program.name].append(process)
        self._running.add(process)

    def remove(self, process: BotProcess) -> None:
        """Take a process out. If it is paused, it stays so."""
        self.resident_bytes -= self._sizes.pop(process)
        self._by_bot[process.program.name].remove(process)
        self._running.discard(process)
        self._exempt.discard(process)

    def pause_running(self) -> None:
        """Pause every process that is neither paused nor exempt."""
        while self._running:
            self._running.pop().pause()

    def resume_copies_of(self, process: BotProcess) -> None:
        """Resume the processes that run the same command as this one, and exempt them."""
        for other in self._sizes:
            if other.program.argv == process.program.argv:
                other.resume()
                self._running.discard(other)
                self._exempt.add(other)

    def end_exemptions(self) -> None:
        """Let the next `pause_running` pause the exempt processes too."""
        self._running |= self._exempt
        self._exempt.clear()
