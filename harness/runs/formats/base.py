"""What a tournament format may know and decides, and the rounds that Swiss and knockout share."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from harness.config.settings import Division
from harness.runs.planner import Plan
from harness.runs.seating import balanced_block
from harness.storage.ratings import places
from harness.storage.rows import Block, Entrant, FormatStandings, Seating, StoredDivision
from harness.storage.store import Store


class PlanningContext(NamedTuple):
    """All that a plan may depend on, so that it is the same on any run that gets this far."""

    division: Division
    stored: StoredDivision
    store: Store
    seed: str
    block: int  # The number of the block to plan.
    rounds: list[Block]  # Those of the Swiss or knockout so far.
    entered: list[Entrant]  # In the config's order.
    matches: Counter[int]  # By entrant, those already planned included.

    @property
    def seats(self) -> int:
        return self.division.conditions.players

    @property
    def active(self) -> list[int]:
        """Those who are not benched, in an order that does not depend on the config's."""
        return [e.number for e in sorted(self.entered, key=lambda e: e.order) if not e.benched]


class Estimate(NamedTuple):
    """How far a division's count of matches can be trusted, and how it comes about."""

    precision: Literal["exactly", "about", "at most"]
    each: int | None = None  # The matches for each of `who`, where that is fixed.
    who: str = "bot"
    rounded_to: str = ""  # What `matches_per_bot` was rounded up to, if it was.


class Format(ABC):
    """A way of choosing who plays whom."""

    adaptive = False  # Whether a block can be planned only once all earlier results are in.
    has_rounds = False  # Whether its own standings decide it, and not the ratings.
    seeded = False  # Whether the config's order of bots matters.

    @abstractmethod
    def estimate(self, division: Division, matches: int) -> Estimate:
        """Describe the number of matches that a division which has not begun will take."""

    @abstractmethod
    def plan(self, context: PlanningContext) -> Plan | None:
        """Plan the next block, or return None when the division is finished."""

    def shared_deals(self, seatings: list[Seating]) -> list[list[int]]:
        """The sets of a block's tables, by position, that get the same cards or opening."""
        return []

    def standings(self, context: PlanningContext) -> FormatStandings | None:
        """Work out the format's own standings, if it keeps any."""
        return None


_MOST_BLOCKS_IN_A_CYCLE = 120  # Enough for every order of six seats.


class Round(NamedTuple):
    groups: list[Seating]
    companies: set[frozenset[int]]  # Who sat together, those that filled out a table included.
    # By entrant, for those who played:
    mean_place: dict[int, float]
    mean_score: dict[int, float]


def group_seatings(
    context: PlanningContext, groups: Sequence[Seating], matches: int
) -> tuple[list[Seating], int]:
    """One cycle of the groups' tables, and how many deals give every bot that many matches.

    The groups are of one size, and each plays whole balanced blocks.
    """
    seats = context.seats

    def block(group: Seating, number: int) -> list[Seating]:
        return balanced_block(group, seats, context.block + number, context.seed)

    block_length = len(block(groups[0], 0))
    blocks = math.ceil(matches / (seats * block_length))
    cycle = range(min(blocks, math.factorial(seats - 1), _MOST_BLOCKS_IN_A_CYCLE))
    by_group = [
        [seating for number in cycle for seating in block(group, number)] for group in groups
    ]
    seatings = [seating for deal in zip(*by_group, strict=True) for seating in deal]
    return seatings, blocks * block_length * len(groups)


def rounds_played(context: PlanningContext) -> list[Round]:
    store, stored = context.store, context.stored
    return [round_of(store, stored, block) for block in context.rounds]


def round_of(store: Store, division: StoredDivision, block: Block) -> Round:
    """Sum up the matches of a round that are stored so far."""
    group_of = {bot: set(group) for group in block.groups for bot in group}
    seats: Counter[int] = Counter()
    place_total: dict[int, float] = dict.fromkeys(group_of, 0.0)
    score_total = place_total.copy()
    companies = set()
    for match in store.matches(division, block=block.number):
        bots = [entrant.number for entrant in match.entrants]
        companies.add(frozenset(bots))
        for bot, place, score in zip(bots, places(match.ranks), match.scores, strict=True):
            # A bot that only fills out another group's table is not playing for itself.
            if bot in group_of and group_of[bot].issubset(bots):
                seats[bot] += 1
                place_total[bot] += place
                score_total[bot] += score
    mean_place = {bot: place_total[bot] / count for bot, count in seats.items()}
    mean_score = {bot: score_total[bot] / count for bot, count in seats.items()}
    return Round(block.groups, companies, mean_place, mean_score)
