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
        short = _short_of_matches(situation, active)
        if not short:
            return None
        tables = balanced_block(active, situation.seats, situation.block, situation.seed)
        # When only a new or edited bot lacks matches, the others need not play among themselves.
        return _until_enough(situation, short, [t for t in tables if not short.isdisjoint(t)])


class Gauntlet(Format):
    """Each challenger takes one seat at tables of the other bots."""

    def plan(self, situation: Situation) -> Plan | None:
        names, block = situation.division.challengers, situation.block
        challengers = {entrant.number for entrant in situation.entered if entrant.bot in names}
        others = [number for number in situation.active if number not in challengers]
        short = _short_of_matches(situation, [n for n in situation.active if n in challengers])
        if not short or not others:
            return None
        opposition = balanced_block(others, situation.seats - 1, block, situation.seed)
        # Turning the opposition varies who sits next to the challenger.
        turn = block // math.factorial(situation.seats - 2)
        tables = [
            (challenger, *rotated(table, turn))
            for table in opposition
            for challenger in Stream(situation.seed, block).shuffled(sorted(short))
        ]
        return _until_enough(situation, short, tables)


def _short_of_matches(situation: Situation, bots: list[int]) -> set[int]:
    return {bot for bot in bots if situation.matches[bot] < situation.division.matches_per_bot}


def _until_enough(situation: Situation, short: set[int], tables: list[Table]) -> Plan:
    gained = Counter(bot for table in tables for bot in set(table))
    wanted = situation.division.matches_per_bot
    blocks = max(
        math.ceil((wanted - situation.matches[bot]) / (gained[bot] * situation.seats))
        for bot in short
    )
    return Plan(tables, blocks * len(tables))
