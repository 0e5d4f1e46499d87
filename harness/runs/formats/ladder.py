"""Ladder: plays the tables that teach the most, until the order is settled or the budget spent."""

import math

from harness.config.settings import Division
from harness.runs.formats.base import Estimate, Format, PlanningContext
from harness.runs.planner import Plan
from harness.seeds import Stream, derive


class Ladder(Format):
    adaptive = True

    def estimate(self, division: Division, matches: int) -> Estimate:
        return Estimate("at most")

    def plan(self, context: PlanningContext) -> Plan | None:
        # The other formats do without NumPy, which is slow to load.
        import numpy as np

        from harness.analysis.inference.ladder import FIRST_DEALS, next_seatings

        seats, division = context.seats, context.division
        numbers = [entrant.number for entrant in context.stored.field]
        playing = set(context.active)
        active = [index for index, number in enumerate(numbers) if number in playing]
        outcomes = context.store.outcomes(context.stored)
        spent = int(np.isin(outcomes.seats, active).all(axis=1).sum())
        budget = len(active) * division.matches_per_bot / min(seats, len(active))
        # A newcomer gets its first deals even if the others have spent the whole budget.
        owed = min(FIRST_DEALS, max(1, division.matches_per_bot // seats))
        lacking = owed - int(outcomes.deals_played()[active].min())
        most = max(math.ceil((budget - spent) / seats), lacking)
        if most <= 0:
            return None
        seed = derive(context.seed, "ladder", context.block)
        stream = Stream(seed)
        seatings = [
            tuple(
                numbers[bot] for bot in stream.shuffled((stream.shuffled(company) * seats)[:seats])
            )
            for company in next_seatings(outcomes, active, seats, most, seed, division.top)
        ]
        return Plan(seatings, most) if seatings else None
