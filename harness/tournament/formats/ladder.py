"""Ladder: plays the tables that teach the most, until the order is settled or the budget spent."""

import math

from harness.seeds import Stream, derive
from harness.tournament.formats.contract import Format, Plan, Situation


class Ladder(Format):
    adaptive = True

    def plan(self, situation: Situation) -> Plan | None:
        # This brings in NumPy, which the other formats do without.
        from harness.inference.ladder import next_tables

        active, seats, division = situation.active, situation.seats, situation.division
        budget = len(active) * division.matches_per_bot - sum(situation.matches[b] for b in active)
        most = math.ceil(budget / (seats * min(seats, len(active))))
        # A newcomer plays even if the others have used up the budget.
        most = max(most, math.ceil(sum(not situation.matches[bot] for bot in active) / seats))
        if most <= 0:
            return None
        # Without its repeats, a table of deterministic bots would be asked for again and again.
        outcomes, _ = situation.store.outcomes(situation.stored, keep_repeats=True)
        seed = derive(situation.seed, "ladder", situation.block)
        stream = Stream(seed)
        tables = [
            tuple(stream.shuffled((stream.shuffled(company) * seats)[:seats]))
            for company in next_tables(outcomes, active, seats, most, seed, division.top)
        ]
        return Plan(tables, most) if tables else None
