"""What Swiss and knockout share: rounds in which small groups play among themselves."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from harness.results.rows import Table
from harness.results.tally import places
from harness.tournament.formats.contract import Situation
from harness.tournament.seating import balanced_block


class Round(NamedTuple):
    groups: list[Table]
    # By entrant, for those who played:
    mean_place: dict[int, float]
    mean_score: dict[int, float]


def group_tables(situation: Situation, groups: Sequence[Table], matches: int) -> list[Table]:
    """Whole balanced blocks for each group, until its members have that many matches."""
    seats = situation.seats
    by_group = []
    for group in groups:
        tables: list[Table] = []
        for number in range(math.ceil(matches / seats)):
            if len(tables) * seats < matches:
                tables += balanced_block(group, seats, situation.block + number, situation.seed)
        by_group.append(tables)
    longest = max(map(len, by_group))
    return [tables[deal] for deal in range(longest) for tables in by_group if deal < len(tables)]


def rounds_played(situation: Situation) -> list[Round]:
    rounds = []
    for block in situation.store.rounds(situation.stored, situation.contest_key):
        group_of = {bot: set(group) for group in block.groups for bot in group}
        results: dict[int, list[tuple[float, int]]] = defaultdict(list)
        for match in situation.store.matches(situation.stored, block=block.number):
            bots = [entrant.number for entrant in match.entrants]
            for bot, place, score in zip(bots, places(match.ranks), match.scores, strict=True):
                # A bot that only fills out another group's table is not playing for itself.
                if group_of[bot].issubset(bots):
                    results[bot].append((place, score))
        rounds.append(
            Round(
                block.groups,
                {bot: fmean(place for place, _ in own) for bot, own in results.items()},
                {bot: fmean(score for _, score in own) for bot, own in results.items()},
            )
        )
    return rounds
