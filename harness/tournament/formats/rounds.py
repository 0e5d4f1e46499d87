"""What Swiss and knockout share: rounds in which small groups play among themselves."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from harness.results.rows import Table
from harness.results.tally import places
from harness.tournament.formats.contract import Situation
from harness.tournament.seating import balanced_block

_MOST_BLOCKS_IN_A_CYCLE = 120  # Enough for every order of six seats.


class Round(NamedTuple):
    groups: list[Table]
    companies: set[frozenset[int]]  # Who sat together, those that filled out a table included.
    # By entrant, for those who played:
    mean_place: dict[int, float]
    mean_score: dict[int, float]


def group_tables(
    situation: Situation, groups: Sequence[Table], matches: int
) -> tuple[list[Table], int]:
    """One cycle of the groups' tables, and how many deals give every bot that many matches.

    The groups are of one size, and each plays whole balanced blocks.
    """
    seats = situation.seats

    def block(group: Table, number: int) -> list[Table]:
        return balanced_block(group, seats, situation.block + number, situation.seed)

    block_length = len(block(groups[0], 0))
    blocks = math.ceil(matches / (seats * block_length))
    cycle = range(min(blocks, math.factorial(seats - 1), _MOST_BLOCKS_IN_A_CYCLE))
    by_group = [[table for number in cycle for table in block(group, number)] for group in groups]
    tables = [table for deal in zip(*by_group, strict=True) for table in deal]
    return tables, blocks * block_length * len(groups)


def rounds_played(situation: Situation) -> list[Round]:
    rounds = []
    for block in situation.store.rounds(situation.stored, situation.contest_key):
        group_of = {bot: set(group) for group in block.groups for bot in group}
        seats: Counter[int] = Counter()
        place_total: dict[int, float] = dict.fromkeys(group_of, 0.0)
        score_total = place_total.copy()
        companies = set()
        for match in situation.store.matches(situation.stored, block=block.number):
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
        rounds.append(Round(block.groups, companies, mean_place, mean_score))
    return rounds
