"""Tells the user how a run is going, on stderr: a bar on a terminal, plain lines in a log."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING, Self

from harness.games.presenter import Line, Span
from harness.records import Fault
from harness.terminal.faults import fault_report
from harness.terminal.output import show
from harness.text import printable, shorten

if TYPE_CHECKING:
    from rich.progress import Progress

_LOG_SECONDS = 5.0


class Console:
    """`at_most` means that the total is a budget, which the run may well not need."""

    def __init__(self, at_most: bool = False) -> None:
        self._bound = "at most " if at_most else ""
        self._bar: Progress | None = None
        self._started: float | None = None
        self._next_line = 0.0
        self._reported: set[tuple[str, str]] = set()
        self._warned_of_stall = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hide_bar()

    def tell(self, message: str) -> None:
        self._show(message.split("\n"))

    def warn(self, message: str) -> None:
        first, *rest = message.split("\n")
        self._show([[Span("Warning: ", "yellow", bold=True), Span(first)], *rest])

    def fault(self, fault: Fault, match: str) -> None:
        """Only a bot's first fault of each kind is shown. All of them are stored."""
        if (fault.bot, fault.kind) not in self._reported:
            self._reported.add((fault.bot, fault.kind))
            self._show(fault_report(fault, match))
        if fault.stalled and not self._warned_of_stall:
            self._warned_of_stall = True
            self.warn(
                f"{fault.bot} timed out while the machine was overloaded or stalled; "
                "close other programs, use fewer --jobs, or give a larger bank"
            )

    def progress(self, label: str, done: int, total: int) -> None:
        now = monotonic()
        if self._started is None:
            self._started, self._next_line = now, now + _LOG_SECONDS
        total, elapsed = max(total, done), now - self._started
        status = f"{done:,} of {self._bound}{total:,} matches"
        if done == total:
            status += f" in {timedelta(seconds=round(elapsed))}"
        elif done:
            left = timedelta(seconds=round(elapsed * (total - done) / done))
            status += f", {self._bound}{left} left"
        if sys.stderr.isatty() and done < total:
            self._draw_bar(shorten(printable(label), 30), status, done, total)
        elif now >= self._next_line or done == total > 0:
            self._next_line = now + max(_LOG_SECONDS, min(elapsed / 10, 300))
            self._show([f"{label}: {status}"])

    def _draw_bar(self, label: str, status: str, done: int, total: int) -> None:
        if self._bar is None:
            from rich import console, progress

            self._bar = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TextColumn("{task.fields[status]}", markup=False),
                console=console.Console(stderr=True, emoji=False),
                transient=True,
                refresh_per_second=4,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task(label, total=total, completed=done, status=status)
            self._bar.start()
        task = self._bar.task_ids[0]
        self._bar.update(task, description=label, completed=done, total=total, status=status)

    def _hide_bar(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _show(self, lines: Sequence[Line]) -> None:
        self._hide_bar()
        with suppress(OSError):  # A log that is full or closed is no reason to stop playing.
            show(lines, err=True)
