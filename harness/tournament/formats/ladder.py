"""Ladder: plays the tables that teach the most, until the order is settled or the budget spent."""

import math

from harness.seeds import Stream, derive
from harness.tournament.formats.contract import Format, Plan, Situation


class Ladder(Format):
    adaptive = True

    def plan(self, situation: Situation) -> Plan | None:
        # The other formats do without NumPy, which is slow to load.
        import numpy as np

        from harness.inference.ladder import next_tables

        active, seats, division = situation.active, situation.seats, situation.division
        # Without its repeats, a table of deterministic bots would be asked for again and again.
        outcomes, _ = situation.store.outcomes(situation.stored, keep_repeats=True)
        # The matches of a version that has left are not charged, so its successor has a budget.
        spent = int(np.isin(outcomes.seats, active).all(axis=1).sum())
        budget = len(active) * division.matches_per_bot / min(seats, len(active))
        most = math.ceil((budget - spent) / seats)
        if most <= 0:
            return None
        seed = derive(situation.seed, "ladder", situation.block)
        stream = Stream(seed)
        tables = [
            tuple(stream.shuffled((stream.shuffled(company) * seats)[:seats]))
            for company in next_tables(outcomes, active, seats, most, seed, division.top)
        ]
        return Plan(tables, most) if tables else None
