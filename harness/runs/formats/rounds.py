"""The rounds that a Swiss and a knockout share: their tables, and their results."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from harness.match.places import places
from harness.runs.formats.base import PlanningContext
from harness.runs.seating import balanced_block
from harness.storage.rows import Block, Seating, StoredDivision
from harness.storage.store import Store

_MOST_BLOCKS_IN_A_CYCLE = 120  # Enough for every order of six seats.


class Round(NamedTuple):
    """The results of one round of a Swiss or knockout. Bots are given by entrant number."""

    groups: list[Seating]
    tables: set[frozenset[int]]  # Who sat together, including bots that filled out a table.
    # These two have only the bots that have played in the round.
    mean_place: dict[int, float]
    mean_score: dict[int, float]


def group_seatings(
    context: PlanningContext, groups: Sequence[Seating], matches: int
) -> tuple[list[Seating], int]:
    """Return one cycle of the groups' tables, and how many deals give each bot `matches`.

    The groups must be of one size. Each plays whole balanced blocks, and their deals take turns.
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
    """Sum up each round of the Swiss or knockout so far."""
    store, stored = context.store, context.stored
    return [round_of(store, stored, block) for block in context.rounds]


def round_of(store: Store, division: StoredDivision, block: Block) -> Round:
    """Sum up the matches of a round that are stored so far."""
    group_of = {bot: set(group) for group in block.groups for bot in group}
    seats: Counter[int] = Counter()
    place_total: dict[int, float] = dict.fromkeys(group_of, 0.0)
    score_total = place_total.copy()
    tables = set()
    for match in store.matches(division, block=block.number):
        bots = [entrant.number for entrant in match.entrants]
        tables.add(frozenset(bots))
        for bot, place, score in zip(bots, places(match.ranks), match.scores, strict=True):
            # A bot that only fills out another group's table is not playing for itself.
            if bot in group_of and group_of[bot].issubset(bots):
                seats[bot] += 1
                place_total[bot] += place
                score_total[bot] += score
    mean_place = {bot: place_total[bot] / count for bot, count in seats.items()}
    mean_score = {bot: score_total[bot] / count for bot, count in seats.items()}
    return Round(block.groups, tables, mean_place, mean_score)
