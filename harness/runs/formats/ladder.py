"""Ladder: plays the tables that teach the most, until the order is settled or the budget spent."""

import math

from harness.config.settings import Division
from harness.runs.formats.base import Estimate, Format, PlanningContext
from harness.runs.planner import Plan
from harness.seeds import Stream, derive


class Ladder(Format):
    """Chooses each block from the results so far, to settle the order in the fewest matches."""

    adaptive = True

    def estimate(self, division: Division, matches: int) -> Estimate:
        """Give only an upper bound, since the order may be settled early."""
        return Estimate("at most")

    def plan(self, context: PlanningContext) -> Plan | None:
        """Plan the most informative tables. None once the order is settled or the budget spent."""
        # The other formats do without NumPy, which is slow to load.
        import numpy as np

        from harness.analysis.inference.ladder import FIRST_DEALS, next_seatings

        seats, division = context.seats, context.division
        # The inference knows an entrant by its index in the field, and not by its number.
        numbers = [entrant.number for entrant in context.stored.field]
        playing = set(context.active)
        active = [index for index, number in enumerate(numbers) if number in playing]
        outcomes = context.store.outcomes(context.stored)
        spent = int(np.isin(outcomes.seats, active).all(axis=1).sum())
        budget = len(active) * division.matches_per_bot / min(seats, len(active))
        # A newcomer gets its first deals even if the others have spent the whole budget.
        owed = min(FIRST_DEALS, max(1, division.matches_per_bot // seats))
        lacking = owed - int(outcomes.deals_played()[active].min())
        most_deals = max(math.ceil((budget - spent) / seats), lacking)
        if most_deals <= 0:
            return None
        seed = derive(context.seed, "ladder", context.block)
        stream = Stream(seed)
        seatings = []
        for group in next_seatings(outcomes, active, seats, most_deals, seed, division.top):
            with_copies = (stream.shuffled(group) * seats)[:seats]  # If there are too few bots.
            seatings.append(tuple(numbers[index] for index in stream.shuffled(with_copies)))
        return Plan(seatings, most_deals) if seatings else None
