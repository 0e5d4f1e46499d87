"""The formats whose tables do not depend on results: round robin and gauntlet."""

import math
from collections import Counter

from harness.results.rows import Table
from harness.seeds import Stream
from harness.tournament.formats.contract import Format, Plan, Situation
from harness.tournament.seating import balanced_block, rotated


class RoundRobin(Format):
    def plan(self, situation: Situation) -> Plan | None:
        active = situation.active
        wanted = dict.fromkeys(active, situation.division.matches_per_bot)
        tables = balanced_block(active, situation.seats, situation.block, situation.seed)
        return _for_those_short(situation, wanted, tables)


class Gauntlet(Format):
    """Each challenger takes one seat at tables of the other bots."""

    def plan(self, situation: Situation) -> Plan | None:
        division, block, seats = situation.division, situation.block, situation.seats
        named = {e.number for e in situation.entered if e.bot in division.challengers}
        challengers = [number for number in situation.active if number in named]
        others = [number for number in situation.active if number not in named]
        if not challengers or not others:
            return None
        in_all = division.matches_per_bot * len(challengers) * min(seats - 1, len(others))
        wanted = dict.fromkeys(challengers, division.matches_per_bot)
        wanted |= dict.fromkeys(others, max(1, in_all // len(others)))
        # Turning the opposition varies who sits next to the challenger.
        turn = block // math.factorial(seats - 2)
        tables = [
            (challenger, *rotated(table, turn))
            for table in balanced_block(others, seats - 1, block, situation.seed)
            for challenger in Stream(situation.seed, block).shuffled(challengers)
        ]
        return _for_those_short(situation, wanted, tables)

    def shared_deals(self, tables: list[Table]) -> list[list[int]]:
        """As many deals as the block allows, if every challenger and opponent is to meet each."""
        by_opposition: dict[Table, list[int]] = {}
        for position, table in enumerate(tables):
            by_opposition.setdefault(table[1:], []).append(position)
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


def _for_those_short(
    situation: Situation, wanted: dict[int, int], block: list[Table]
) -> Plan | None:
    """When only a new or edited bot lacks matches, the others need not play among themselves."""
    lacking = Counter(wanted) - situation.matches
    if not lacking:
        return None
    tables = [table for table in block if not lacking.keys().isdisjoint(table)]
    gained = Counter(bot for table in tables for bot in set(table))
    blocks = max(math.ceil(lack / (gained[bot] * situation.seats)) for bot, lack in lacking.items())
    return Plan(tables, blocks * len(tables))
