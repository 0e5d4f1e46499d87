"""What the loop asks of whoever chooses its matches: a format, a comparison or a tuning."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from harness.match.records import MatchSpec, PackedMatch
from harness.reporter import Reporter
from harness.storage.rows import Block, Entrant, Seating, StoredDivision
from harness.storage.writer import Writer


class Plan(NamedTuple):
    """A block of tables, each of which is played as one deal."""

    seatings: list[Seating]
    deals_to_go: int  # An estimate, these included.
    groups: tuple[Seating, ...] = ()
    length: int | None = None  # In deals, if the tables are played more than once.


class Deal(NamedTuple):
    """One seed at one table, in every rotation of its seats."""

    block: Block
    position: int
    specs: list[MatchSpec]
    is_repeat: bool = False  # Whether it takes the place of an annulled one.

    @property
    def seating(self) -> Seating:
        return self.block.seatings[self.position % len(self.block.seatings)]


class Planner(ABC):
    """Chooses one division's deals. It may depend only on its settings, its seed and results."""

    division: StoredDivision
    key = ""  # Stored with each block, to tell one Swiss or knockout from the next.
    adaptive = False  # Whether a block can be planned only once all earlier results are in.
    learns = False  # Whether it must be shown the stored results before it can go on.
    precision = "about"  # Of its estimates: "exactly", "about" or "at most".
    bench_after: int | None = None

    @property
    @abstractmethod
    def is_over(self) -> bool:
        """Whether nothing more is to be played, not even the rest of a block."""

    @property
    def is_waiting(self) -> bool:
        """Whether it is unfinished although it has nothing to plan now."""
        return False

    @abstractmethod
    def plan(self, block: int, matches: Counter[int]) -> Plan | None:
        """Plan the block of that number, given each entrant's matches by then. None if it can't."""

    @abstractmethod
    def deals(self, block: Block, positions: Iterable[int]) -> Iterator[Deal]:
        """Make the deals at these positions of a block."""

    def learn(self, deal: Deal, matches: Sequence[PackedMatch]) -> None:  # noqa: B027
        """Take in a deal's results. They come in the order of the schedule."""

    def may_bench(self, entrant: Entrant) -> bool:
        return self.bench_after is not None and entrant.faults_in_a_row >= self.bench_after

    @abstractmethod
    def note_bench(self, entrant: Entrant, reporter: Reporter) -> None:
        """Hear that a bot has been benched."""

    def status(self, to_go: int) -> tuple[str, int | None]:
        """Give a label for the progress, and the matches left, which the schedule puts `to_go`."""
        return self.division.name, to_go

    @abstractmethod
    def save(self, writer: Writer, is_between_plans: bool) -> None:
        """Save its own results so far."""
