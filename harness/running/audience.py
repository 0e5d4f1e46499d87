"""Where a run says how it is getting on."""

from typing import Protocol

from harness.records import Fault


class Audience(Protocol):
    def tell(self, message: str) -> None: ...

    def warn(self, message: str) -> None: ...

    def fault(self, fault: Fault, match: str) -> None:
        """Called for every fault. `match` says in words which match it was."""

    def progress(self, label: str, done: int, total: int | None) -> None:
        """`total` is None while it cannot be estimated."""
