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
    """All bots meet each other about equally often, in balanced blocks of tables."""

    def estimate(self, division: Division, matches: int) -> Estimate:
        """Give the exact number of matches for each bot."""
        bots = len(division.bots)
        bots_per_table = min(division.conditions.players, bots)
        return _exact_estimate(division, matches * bots_per_table // bots, "bot")

    def plan(self, context: PlanningContext) -> Plan | None:
        """Plan the next balanced block, until every bot has `matches_per_bot`."""
        active = context.active
        wanted = dict.fromkeys(active, context.division.matches_per_bot)
        seatings = balanced_block(active, context.seats, context.block, context.seed)
        return _plan_for_those_behind(context, wanted, seatings)


class Gauntlet(Format):
    """Each challenger takes one seat at tables of the other bots."""

    def estimate(self, division: Division, matches: int) -> Estimate:
        """Give the exact number of matches for each challenger."""
        return _exact_estimate(division, matches // len(division.challengers), "challenger")

    def plan(self, context: PlanningContext) -> Plan | None:
        """Plan each challenger against each table of a balanced block of the other bots."""
        division, block, seats = context.division, context.block, context.seats
        named = {e.number for e in context.entered if e.bot in division.challengers}
        challengers = [number for number in context.active if number in named]
        others = [number for number in context.active if number not in named]
        if not challengers or not others:
            return None
        opponents_matches = (
            division.matches_per_bot * len(challengers) * min(seats - 1, len(others))
        )
        wanted = dict.fromkeys(challengers, division.matches_per_bot)
        wanted |= dict.fromkeys(others, max(1, opponents_matches // len(others)))
        # Rotating the opposition varies who sits next to the challenger.
        turn = block // math.factorial(seats - 2)
        seatings = [
            (challenger, *rotated(seating, turn))
            for seating in balanced_block(others, seats - 1, block, context.seed)
            for challenger in Stream(context.seed, block).shuffled(challengers)
        ]
        return _plan_for_those_behind(context, wanted, seatings)

    def shared_deals(self, seatings: list[Seating]) -> list[list[int]]:
        """Split the tables among as many deals as possible, such that every bot plays each deal."""
        by_opposition: dict[Seating, list[int]] = {}
        for position, seating in enumerate(seatings):
            by_opposition.setdefault(seating[1:], []).append(position)
        appearances = Counter(bot for opposition in by_opposition for bot in set(opposition))
        for count in range(min(appearances.values()), 0, -1):
            deals: list[list[int]] = [[] for _ in range(count)]
            lacking = [set(appearances) for _ in deals]  # By deal: the bots that are not in it yet.
            for opposition, positions in by_opposition.items():
                # Join the deal that gains the most new bots, and of those the smallest.
                gains = [len(bots.intersection(opposition)) for bots in lacking]
                *_, best = max((gains[deal], -len(deals[deal]), deal) for deal in range(count))
                deals[best] += positions
                lacking[best].difference_update(opposition)
            if not any(lacking):
                break
        return deals


def _exact_estimate(division: Division, matches: int, who: str) -> Estimate:
    rounded_to = "blocks" if matches > division.matches_per_bot else ""
    return Estimate("exactly", matches, who, rounded_to)


def _plan_for_those_behind(
    context: PlanningContext, wanted: dict[int, int], block: list[Seating]
) -> Plan | None:
    """Plan only the block's tables that seat the bots furthest short of their `wanted` matches.

    When one bot is behind, as after an edit, its matches are most of what the others lack too, so
    few need be played among them. Returns None if no bot is short.
    """
    lacking = Counter(wanted) - context.matches
    if not lacking:
        return None
    tables = Counter(bot for seating in block for bot in set(seating))
    # A table is played once in each rotation, so a block gives a bot `tables * seats` matches.
    blocks_behind = {bot: lack / (tables[bot] * context.seats) for bot, lack in lacking.items()}
    furthest = max(blocks_behind.values())
    # Benching a bot leaves all the others short, so they all play on.
    has_bench = any(entrant.benched for entrant in context.entered)
    behind = {bot for bot in blocks_behind if has_bench or blocks_behind[bot] == furthest}
    seatings = [seating for seating in block if not behind.isdisjoint(seating)]
    # A deal is `seats` matches of `seats` bots each, so the rest take at least this many deals.
    at_least = lacking.total() // context.seats**2
    return Plan(seatings, max(math.ceil(furthest) * len(seatings), at_least))
