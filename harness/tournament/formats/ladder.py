"""Ladder: plays the tables that teach the most, until the order is settled or the budget spent."""

import math

from harness.seeds import Stream, derive
from harness.tournament.formats.contract import Format, Plan, Situation


class Ladder(Format):
    adaptive = True

    def plan(self, situation: Situation) -> Plan | None:
        # The other formats do without NumPy, which is slow to load.
        import numpy as np

        from harness.inference.ladder import FIRST_DEALS, next_tables

        active, seats, division = situation.active, situation.seats, situation.division
        outcomes = situation.store.outcomes(situation.stored)
        # The matches of a version that has left are not charged, so its successor has a budget.
        spent = int(np.isin(outcomes.seats, active).all(axis=1).sum())
        budget = len(active) * division.matches_per_bot / min(seats, len(active))
        # A newcomer gets its first deals even if the others have spent the whole budget.
        owed = min(FIRST_DEALS, max(1, division.matches_per_bot // seats))
        lacking = owed - int(outcomes.deals_played()[active].min())
        most = max(math.ceil((budget - spent) / seats), lacking)
        if most <= 0:
            return None
        seed = derive(situation.seed, "ladder", situation.block)
        stream = Stream(seed)
        tables = [
            tuple(stream.shuffled((stream.shuffled(company) * seats)[:seats]))
            for company in next_tables(outcomes, active, seats, most, seed, division.top)
        ]
        return Plan(tables, most) if tables else None
