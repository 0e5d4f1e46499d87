"""Reports a run's progress and its faults: with a bar on a terminal, or with lines in a log."""

import logging
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING, Self

from harness.cli.output.terminal import heading, show, text_table
from harness.games.presenter import Line, Span
from harness.match.records import Fault
from harness.reporter import Reporter
from harness.text import counted, printable, shorten

if TYPE_CHECKING:
    from rich.progress import Progress

_LOG_SECONDS = 5.0


def fault_report(fault: Fault, match: str = "", is_numbered: bool = True) -> list[Line]:
    """Describe a fault, with the bot's reply and the end of its stderr.

    `match` says in words which match it was. Without `is_numbered`, the decision's number is left
    out, since it could tell a seat how many hidden decisions there have been.
    """
    moment = f"decision {fault.decision}" if fault.decision else "start-up"
    where = ", ".join(filter(None, [match, f"seat {fault.seat}", moment if is_numbered else ""]))
    lines: list[Line] = [
        [Span(f"{fault.kind}: {fault.bot}", "red", bold=True), Span(f", {where}")],
        f"  {fault.message}",
    ]
    if fault.line and fault.line not in fault.message:
        lines.append(f"  it wrote: {fault.line}")
    if fault.stalled:
        lines.append("  the machine was overloaded or stalled at the time")
    if fault.stderr:
        lines.append("  its stderr ends:")
        lines += [f"    {line}" for line in fault.stderr.expandtabs(4).split("\n")]
    return lines


def fault_summary(counts: Iterable[tuple[str, Mapping[str, int]]]) -> list[Line]:
    """Sum up each bot's faults by kind. A bot may be listed more than once."""
    totals: dict[tuple[str, str], int] = {}
    for bot, kinds in counts:
        for kind, count in kinds.items():
            totals[bot, kind] = totals.get((bot, kind), 0) + count
    rows = [[bot, kind, count] for (bot, kind), count in sorted(totals.items())]
    return [heading("Faults"), *text_table(["bot", "kind", "count"], rows)] if rows else []


class Console(Reporter):
    """The commands' reporter, which writes to stderr. Leaving its `with` block removes the bar.

    `estimated` means that the total is a guess, which keeps changing. `is_result` means that the
    messages given to `tell` are the command's result, so they go to stdout.
    """

    def __init__(self, estimated: bool = False, is_result: bool = False) -> None:
        self._is_result = is_result
        self._about = "about " if estimated else ""
        self._bar: Progress | None = None
        self._started: float | None = None
        self._next_line = 0.0  # When a log is due for another line of progress.
        self._reported: set[tuple[str, str]] = set()
        self._warnings: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hide_bar()

    def tell(self, message: str) -> None:
        """Print a message, which may have several lines."""
        lines = message.split("\n")
        if self._is_result:
            show(lines)
        else:
            self._show(lines)

    def warn(self, message: str) -> None:
        """Show a warning once, though several workers may notice the same thing."""
        if message in self._warnings:
            return
        self._warnings.add(message)
        first, *rest = message.split("\n")
        self._show([[Span("Warning: ", "yellow", bold=True), Span(first)], *rest])

    def fault(self, fault: Fault, match: str) -> None:
        """Show a fault, unless the same bot has already had one of that kind."""
        if (fault.bot, fault.kind) not in self._reported:
            self._reported.add((fault.bot, fault.kind))
            self._show(fault_report(fault, match))

    def begin_stage(self, message: str) -> None:
        """Print the message, and start timing the progress anew."""
        self.tell(message)
        self._started = None

    def progress(self, label: str, done: int, total: int | None) -> None:
        """Draw a bar on a terminal. In a log, write a line now and then, and at the end."""
        now = monotonic()
        if self._started is None:
            self._started = now
            self._next_line = now + _LOG_SECONDS
        elapsed = now - self._started
        status = counted(done, self.unit)
        if total is not None:
            total = max(total, done)
            status = f"{done:,} of {self._about}{counted(total, self.unit)}"
            if done == total:
                status += f" in {timedelta(seconds=round(elapsed))}"
            elif done:
                left = timedelta(seconds=round(elapsed * (total - done) / done))
                status += f", {self._about}{left} left"
        if sys.stderr.isatty() and done != total:
            self._draw_bar(shorten(printable(label), 30), status, done, total)
        elif now >= self._next_line or 0 < done == total:
            self._next_line = now + max(_LOG_SECONDS, min(elapsed / 10, 300))
            self._show([f"{label}: {status}"])

    def _draw_bar(self, label: str, status: str, done: int, total: int | None) -> None:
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
        show(lines, err=True)


class _LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        show([self.format(record)], err=True)


@cache
def show_log() -> None:
    """Show the library's own log, for `--verbose`."""
    _show_logger("harness", logging.DEBUG, "%(relativeCreated)7.0f ms  %(name)s: %(message)s")


def show_trace() -> None:
    """Show every line sent to or from the bots, for `--trace`."""
    from harness.processes.bot_process import TRACE, TRACE_LOGGER

    _show_logger(TRACE_LOGGER, TRACE, "%(message)s")


def _show_logger(name: str, level: int, layout: str) -> None:
    handler = _LogLines()
    handler.setFormatter(logging.Formatter(layout))
    logger = logging.getLogger(name)
    logger.addHandler(handler)
    logger.setLevel(level)
    logger.propagate = False
