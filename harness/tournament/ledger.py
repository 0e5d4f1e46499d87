"""Enters a division's results in the store, one deal at a time, in schedule order."""

from harness.packing import PackedMatch
from harness.records import TrueSkillSettings
from harness.results.rows import Entrant, StoredDivision
from harness.results.tally import Tally
from harness.results.writer import Writer
from harness.tournament.schedule import Deal

_RATING_STEPS_PER_DOUBLING = 16


class Ledger:
    def __init__(
        self, writer: Writer, division: StoredDivision, settings: TrueSkillSettings | None
    ) -> None:
        self._writer, self._division = writer, division
        self._tally = Tally(settings)
        last = writer.last_block(division)
        self._last_block = last[0].number if last else -1
        stale = division.trueskill != settings
        division.trueskill = settings
        for entrant in division.entrants:
            if stale or not entrant.matches:
                self._tally.reset(entrant)
        if stale:
            writer.forget_ratings(division)
            for match in writer.matches(division):
                self._note(self._tally.add(match.entrants, match.scores, match.ranks, match.faults))

    def enter(self, deal: Deal, matches: list[PackedMatch]) -> int:
        """Returns the id of the deal's first match."""
        writer, division = self._writer, self._division
        if deal.block.number != self._last_block:
            self._last_block = deal.block.number
            writer.save_block(division, deal.block)
        rotations = list(zip(deal.seatings, matches, strict=True))
        for seating, match in rotations:
            result = match.result
            entrants = [division.entrants[number] for number in seating]
            self._note(self._tally.add(entrants, result.scores, result.ranks, result.faults))
        seed = deal.specs[0].seed
        return writer.save_deal(division, deal.block.number, deal.position, seed, rotations)

    def _note(self, entrants: list[Entrant]) -> None:
        for entrant in entrants:
            self._writer.save_entrant(self._division, entrant)
            # Ratings settle, so their history is kept at ever wider steps.
            step = 1 << (entrant.matches // (2 * _RATING_STEPS_PER_DOUBLING)).bit_length()
            if self._division.trueskill and entrant.matches % step == 0:
                self._writer.save_rating(self._division, entrant)

    def bench(self, deal: Deal, after: int) -> list[Entrant]:
        """Those at this deal's table who have now faulted in that many matches in a row."""
        at_table = (self._division.entrants[number] for number in sorted(set(deal.seatings[0])))
        benched = [entrant for entrant in at_table if entrant.faults_in_a_row >= after]
        for entrant in benched:
            entrant.benched = True
        return benched
