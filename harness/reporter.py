"""Where a run sends its progress, its warnings and its bots' faults."""

import logging
from time import monotonic

from harness.match.records import Fault
from harness.text import counted

_log = logging.getLogger("harness")
_log.addHandler(logging.NullHandler())  # A library prints nothing unless it is asked to.
_PROGRESS_SECONDS = 5.0


class Reporter:
    """Passes everything to the logger `harness`. The command line's subclass draws it instead."""

    unit = "match"  # What the progress counts.
    _next_progress = 0.0

    def tell(self, message: str) -> None:
        """Report something that needs no action."""
        _log.info("%s", message)

    def warn(self, message: str) -> None:
        """Report something that the user may need to act on."""
        _log.warning("%s", message)

    def fault(self, fault: Fault, match: str) -> None:
        """Report one fault. `match` says in words which match it was."""
        _log.warning("%s: %s in %s: %s", fault.kind, fault.bot, match, fault.message)

    def preparing(self, done: int, total: int) -> None:
        """Report how many of the bots are ready to play."""
        if self._is_due():
            self.tell(f"Preparing the bots: {done:,} of {total:,}")

    def begin_stage(self, message: str) -> None:
        """Announce another series of matches, whose progress counts from 0 again."""
        self.tell(message)

    def progress(self, label: str, done: int, total: int | None) -> None:
        """Report how many matches are over. `total` is None while it cannot be estimated."""
        if not self._is_due():
            return
        count = f"{done:,} of {counted(total, self.unit)}" if total else counted(done, self.unit)
        self.tell(f"{label}: {count}")

    def _is_due(self) -> bool:
        """Return whether to report progress now: after the first second, then every few seconds."""
        now = monotonic()
        if not self._next_progress:
            self._next_progress = now + 1
        if now <= self._next_progress:
            return False
        self._next_progress = now + _PROGRESS_SECONDS
        return True
