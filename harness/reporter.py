"""Where a run says how it is getting on."""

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
        _log.info("%s", message)

    def warn(self, message: str) -> None:
        _log.warning("%s", message)

    def fault(self, fault: Fault, match: str) -> None:
        """Report one fault. `match` says in words which match it was."""
        _log.warning("%s: %s in %s: %s", fault.kind, fault.bot, match, fault.message)

    def preparing(self, done: int, total: int) -> None:
        """Report how many of the bots are ready to play."""
        if self._is_due():
            self.tell(f"Preparing the bots: {done:,} of {total:,}")

    def begin_stage(self, message: str) -> None:
        """Announce another series of matches, whose progress counts from nothing again."""
        self.tell(message)

    def progress(self, label: str, done: int, total: int | None) -> None:
        """Report how many matches are over. `total` is None while it cannot be estimated."""
        if self._is_due():
            count = (
                f"{done:,} of {counted(total, self.unit)}" if total else counted(done, self.unit)
            )
            self.tell(f"{label}: {count}")

    def _is_due(self) -> bool:
        now = monotonic()
        self._next_progress = self._next_progress or now + 1
        if is_due := now > self._next_progress:
            self._next_progress = now + _PROGRESS_SECONDS
        return is_due
