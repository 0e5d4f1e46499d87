"""The interface between the loop and what chooses its matches: a format or an experiment."""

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
    deals_to_go: int  # An estimate for the whole division, this block included.
    groups: tuple[Seating, ...] = ()  # In a Swiss or knockout, who is drawn together.
    length: int | None = None  # In deals, if the tables are played more than once.


class Deal(NamedTuple):
    """One seed at one table, in every rotation of its seats."""

    block: Block
    position: int  # Its index among the block's deals.
    specs: list[MatchSpec]  # By rotation.
    is_repeat: bool = False  # Whether it takes the place of an annulled one.

    @property
    def seating(self) -> Seating:
        """The entrants' numbers, by seat in the first rotation."""
        return self.block.seatings[self.position % len(self.block.seatings)]


class Planner(ABC):
    """Chooses one division's deals.

    Its choices may depend only on its settings, its seed and the results, so that a resumed run
    makes the same ones.
    """

    division: StoredDivision
    key = ""  # Stored with each block, to tell one Swiss or knockout from the next.
    adaptive = False  # Whether a block can be planned only once all earlier results are in.
    learns = False  # Whether it must be shown the stored results before it can go on.
    precision = "about"  # Of its estimates: "exactly", "about" or "at most".
    bench_after: int | None = None  # Matches in a row with a fault. None never benches.

    @property
    @abstractmethod
    def is_over(self) -> bool:
        """Whether nothing more is to be played, not even the rest of a block."""

    @property
    def is_waiting(self) -> bool:
        """Whether the division is unfinished even when there is nothing to plan now."""
        return False

    @abstractmethod
    def plan(self, block: int, matches: Counter[int]) -> Plan | None:
        """Plan the block with this number, or return None if there is nothing to plan now.

        `matches` has, by entrant number, how many matches each will have had before the block.
        """

    @abstractmethod
    def deals(self, block: Block, positions: Iterable[int]) -> Iterator[Deal]:
        """Make the deals at these positions of a block."""

    def learn(self, deal: Deal, matches: Sequence[PackedMatch]) -> None:  # noqa: B027
        """Take in a deal's results. They come in the order of the schedule."""

    def may_bench(self, entrant: Entrant) -> bool:
        """Whether an entrant has faulted in enough matches in a row to be benched."""
        return self.bench_after is not None and entrant.faults_in_a_row >= self.bench_after

    @abstractmethod
    def note_bench(self, entrant: Entrant, reporter: Reporter) -> None:
        """React to an entrant's having been benched, as by warning the user."""

    def status(self, to_go: int) -> tuple[str, int | None]:
        """Return a label for the progress display, and the matches left, or None if unknown.

        `to_go` is the schedule's own estimate of the matches left.
        """
        return self.division.name, to_go

    @abstractmethod
    def save(self, writer: Writer, is_between_plans: bool) -> None:
        """Save the planner's own results so far, such as its standings or its verdict.

        `is_between_plans` says that every deal planned so far has been stored.
        """
