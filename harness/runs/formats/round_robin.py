"""The formats whose tables do not depend on results: round robin and gauntlet."""

import math
from collections import Counter

from harness.config.settings import Division
from harness.runs.formats.base import Estimate, Format, PlanningContext
from harness.runs.planner import Plan
from harness.runs.seating import balanced_block, rotated
from harness.seeds import Stream
from harness.storage.rows import Seating


class RoundRobin(Format):
    def estimate(self, division: Division, matches: int) -> Estimate:
        bots = len(division.bots)
        return _for_each(division, matches * min(division.conditions.players, bots) // bots, "bot")

    def plan(self, context: PlanningContext) -> Plan | None:
        active = context.active
        wanted = dict.fromkeys(active, context.division.matches_per_bot)
        seatings = balanced_block(active, context.seats, context.block, context.seed)
        return _for_those_short(context, wanted, seatings)


class Gauntlet(Format):
    """Each challenger takes one seat at tables of the other bots."""

    def estimate(self, division: Division, matches: int) -> Estimate:
        return _for_each(division, matches // len(division.challengers), "challenger")

    def plan(self, context: PlanningContext) -> Plan | None:
        division, block, seats = context.division, context.block, context.seats
        named = {e.number for e in context.entered if e.bot in division.challengers}
        challengers = [number for number in context.active if number in named]
        others = [number for number in context.active if number not in named]
        if not challengers or not others:
            return None
        in_all = division.matches_per_bot * len(challengers) * min(seats - 1, len(others))
        wanted = dict.fromkeys(challengers, division.matches_per_bot)
        wanted |= dict.fromkeys(others, max(1, in_all // len(others)))
        # Turning the opposition varies who sits next to the challenger.
        turn = block // math.factorial(seats - 2)
        seatings = [
            (challenger, *rotated(seating, turn))
            for seating in balanced_block(others, seats - 1, block, context.seed)
            for challenger in Stream(context.seed, block).shuffled(challengers)
        ]
        return _for_those_short(context, wanted, seatings)

    def shared_deals(self, seatings: list[Seating]) -> list[list[int]]:
        """Share out as many deals as the block allows, so that every bot meets each."""
        by_opposition: dict[Seating, list[int]] = {}
        for position, seating in enumerate(seatings):
            by_opposition.setdefault(seating[1:], []).append(position)
        appearances = Counter(bot for opposition in by_opposition for bot in set(opposition))
        for count in range(min(appearances.values()), 0, -1):
            deals: list[list[int]] = [[] for _ in range(count)]
            lacking = [set(appearances) for _ in deals]
            for opposition, positions in by_opposition.items():
                gains = [len(bots.intersection(opposition)) for bots in lacking]
                *_, best = max((gains[deal], -len(deals[deal]), deal) for deal in range(count))
                deals[best] += positions
                lacking[best].difference_update(opposition)
            if not any(lacking):
                break
        return deals


def _for_each(division: Division, matches: int, who: str) -> Estimate:
    return Estimate("exactly", matches, who, "blocks" if matches > division.matches_per_bot else "")


def _for_those_short(
    context: PlanningContext, wanted: dict[int, int], block: list[Seating]
) -> Plan | None:
    """Plan the block's tables of the bots that are furthest behind, such as an edited one.

    Its matches are most of what the others lack too, so few need be played among them.
    """
    lacking = Counter(wanted) - context.matches
    if not lacking:
        return None
    tables = Counter(bot for seating in block for bot in set(seating))
    blocks = {bot: lack / (tables[bot] * context.seats) for bot, lack in lacking.items()}
    most = max(blocks.values())
    # A bench leaves the others short alike, and they play on together.
    has_bench = any(entrant.benched for entrant in context.entered)
    behind = {bot for bot in blocks if has_bench or blocks[bot] == most}
    seatings = [seating for seating in block if not behind.isdisjoint(seating)]
    at_least = lacking.total() // context.seats**2
    return Plan(seatings, max(math.ceil(most) * len(seatings), at_least))
