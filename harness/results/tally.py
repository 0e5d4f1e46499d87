"""Adds a match to its entrants' totals and ratings."""

from collections.abc import Sequence
from functools import cache

from harness.records import Fault, TrueSkillSettings
from harness.results.ratings import Rater
from harness.results.rows import Entrant


@cache
def places(ranks: tuple[int, ...]) -> tuple[float, ...]:
    """Tied seats share their places equally: ranks 1, 1, 3 are places 1.5, 1.5, 3."""
    return tuple(rank + (ranks.count(rank) - 1) / 2 for rank in ranks)


@cache
def win_shares(ranks: tuple[int, ...], forfeits: int) -> tuple[float, ...]:
    """A joint win is split. When everybody forfeits, all are ranked first and nobody has won."""
    return tuple((rank == 1 and forfeits < len(ranks)) / ranks.count(1) for rank in ranks)


def place_score(place: float, players: int) -> float:
    """From 1 for first to 0 for last."""
    return (players - place) / (players - 1)


def seats_by_entrant(entrants: Sequence[Entrant]) -> dict[int, list[int]]:
    seats: dict[int, list[int]] = {}
    for seat, entrant in enumerate(entrants):
        seats.setdefault(entrant.number, []).append(seat)
    return seats


class Tally:
    def __init__(self, settings: TrueSkillSettings | None) -> None:
        self._settings = settings
        self._rater = Rater(settings) if settings else None

    def reset(self, entrant: Entrant) -> None:
        settings = self._settings
        entrant.mu, entrant.sigma = (settings.mu, settings.sigma) if settings else (0.0, 0.0)
        entrant.matches, entrant.faults, entrant.faults_in_a_row = 0, {}, 0
        entrant.wins = entrant.place_total = entrant.score_total = 0.0

    def add(
        self,
        entrants: Sequence[Entrant],
        scores: Sequence[int],
        ranks: tuple[int, ...],
        faults: Sequence[Fault],
    ) -> list[Entrant]:
        """Copies of a bot count once, at their mean place. Returns the distinct entrants."""
        place_of, wins = places(ranks), win_shares(ranks, len(faults))
        placed = []
        for seats in seats_by_entrant(entrants).values():
            entrant = entrants[seats[0]]
            place = sum([place_of[seat] for seat in seats]) / len(seats)
            entrant.matches += 1
            entrant.place_total += place
            entrant.score_total += sum([scores[seat] for seat in seats]) / len(seats)
            entrant.wins += sum([wins[seat] for seat in seats])
            kinds = [fault.kind for fault in faults if fault.seat in seats]
            for kind in kinds:
                entrant.faults[kind] = entrant.faults.get(kind, 0) + 1
            entrant.faults_in_a_row = entrant.faults_in_a_row + 1 if kinds else 0
            placed.append((entrant, place))
        if self._rater:
            self._rater.update(placed)
        return [entrant for entrant, _ in placed]
