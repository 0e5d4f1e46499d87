"""The interface of a tournament format, and the rounds that Swiss and knockout share."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import Literal, NamedTuple

from harness.config.settings import Division
from harness.runs.planner import Plan
from harness.storage.rows import Block, Entrant, FormatStandings, Seating, StoredDivision
from harness.storage.store import Store


class PlanningContext(NamedTuple):
    """Everything that a plan may depend on, so that any run that gets this far plans the same."""

    division: Division
    stored: StoredDivision
    store: Store
    seed: str
    block: int  # The number of the block to plan.
    rounds: list[Block]  # The rounds of the Swiss or knockout so far.
    entered: list[Entrant]  # In the config's order.
    matches: Counter[int]  # By entrant: its matches, both played and planned.

    @property
    def seats(self) -> int:
        """The number of seats at a table."""
        return self.division.conditions.players

    @property
    def active(self) -> list[int]:
        """The numbers of the entrants that are not benched, whatever the config's order."""
        ordered = sorted(self.entered, key=lambda entrant: entrant.order)
        return [entrant.number for entrant in ordered if not entrant.benched]


class Estimate(NamedTuple):
    """How to word a division's number of matches when its plan is printed."""

    precision: Literal["exactly", "about", "at most"]
    each: int | None = None  # The matches for each of `who`, where that is fixed.
    who: str = "bot"  # Or "challenger".
    rounded_to: str = ""  # "blocks" or "rounds", if `matches_per_bot` was rounded up to whole ones.


class Format(ABC):
    """A way of choosing who plays whom."""

    adaptive = False  # Whether a block can be planned only once all earlier results are in.
    has_rounds = False  # Whether its own standings decide it, and not the ratings.
    seeded = False  # Whether the config's order of bots matters.

    @abstractmethod
    def estimate(self, division: Division, matches: int) -> Estimate:
        """Say how to word `matches`, the number that a division is expected to play."""

    @abstractmethod
    def plan(self, context: PlanningContext) -> Plan | None:
        """Plan the next block, or return None when the division is finished."""

    def shared_deals(self, seatings: list[Seating]) -> list[list[int]]:
        """Return the sets of a block's tables, by position, that get the same cards or opening."""
        return []

    def standings(self, context: PlanningContext) -> FormatStandings | None:
        """Return the format's own standings, or None if the ratings decide it."""
        return None
