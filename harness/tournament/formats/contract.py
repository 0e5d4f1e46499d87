"""What a tournament format may know, and what it decides."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import NamedTuple

from harness.config.model import Division
from harness.results.rows import Contest, Entrant, StoredDivision, Table
from harness.results.store import Store


class Situation(NamedTuple):
    """A plan depends on nothing else, so it is the same on any run that gets this far."""

    division: Division
    stored: StoredDivision
    store: Store
    seed: str
    block: int  # The number of the block to plan.
    contest_key: str  # Changes with the field and the format's settings.
    entered: list[Entrant]  # In the config's order.
    matches: Counter[int]  # By entrant, those already planned included.

    @property
    def seats(self) -> int:
        return self.division.conditions.players

    @property
    def active(self) -> list[int]:
        """Those who are not benched, by name, so that the config's order does not matter."""
        return [e.number for e in sorted(self.entered, key=lambda e: e.bot) if not e.benched]


class Plan(NamedTuple):
    tables: list[Table]
    tables_to_go: int  # An estimate, these included.
    groups: tuple[Table, ...] = ()
    length: int | None = None  # In deals, if the tables are played more than once.


class Format(ABC):
    # Whether a block can be planned only once all earlier results are in.
    adaptive = False

    @abstractmethod
    def plan(self, situation: Situation) -> Plan | None:
        """The next block, or None when the division is finished."""

    def shared_deals(self, tables: list[Table]) -> list[list[int]]:
        """The sets of a block's tables, by position, that get the same cards or opening."""
        return []

    def standings(self, situation: Situation) -> Contest | None:
        """The format's own, if it keeps any."""
        return None
