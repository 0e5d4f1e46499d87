"""Works out places and wins from ranks, and keeps each entrant's totals and rating."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from harness.match.places import places, win_shares
from harness.match.records import Fault, TrueSkillSettings
from harness.storage.rater import Rater
from harness.storage.rows import Entrant, StoredMatch

_STEPS_PER_DOUBLING = 16  # The points in a rating's history, each time that its matches double.


def _seats_by_entrant(entrants: Sequence[Entrant]) -> dict[int, list[int]]:
    seats: dict[int, list[int]] = {}
    for seat, entrant in enumerate(entrants):
        seats.setdefault(entrant.number, []).append(seat)
    return seats


def is_history_point(entrant: Entrant) -> bool:
    """Whether an entrant's present rating is to be kept in its history.

    Ratings settle, so the points are ever further apart. An unrated entrant has none.
    """
    step = 1 << (entrant.matches // (2 * _STEPS_PER_DOUBLING)).bit_length()
    return entrant.sigma > 0 and entrant.matches % step == 0


class Tally:
    """Adds matches to entrants' totals, and to their ratings unless `settings` is None."""

    def __init__(self, settings: TrueSkillSettings | None) -> None:
        self._settings = settings
        self._rater = Rater(settings) if settings else None

    def reset(self, entrant: Entrant) -> None:
        """Give an entrant the totals and the rating of one that has not played."""
        settings = self._settings
        entrant.mu, entrant.sigma = (settings.mu, settings.sigma) if settings else (0.0, 0.0)
        entrant.matches = entrant.faults_in_a_row = 0
        entrant.faults = {}
        entrant.wins = entrant.place_total = entrant.score_total = 0.0

    def add(
        self,
        entrants: Sequence[Entrant],
        scores: Sequence[int],
        ranks: tuple[int, ...],
        faults: Sequence[Fault],
    ) -> list[Entrant]:
        """Add a match to its entrants, who are given by seat, and return each of them once.

        An entrant with several seats counts once, with its mean place and mean score.
        """
        place_of = places(ranks)
        wins = win_shares(ranks, len(faults))
        placed = []
        for seats in _seats_by_entrant(entrants).values():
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

    def rated_from(
        self, entrants: Sequence[Entrant], matches: Iterable[StoredMatch]
    ) -> list[Entrant]:
        """Return copies of the entrants, with totals and ratings from these matches alone."""
        copies = {entrant.number: replace(entrant) for entrant in entrants}
        for copy in copies.values():
            self.reset(copy)
        for match in matches:
            seated = [copies[entrant.number] for entrant in match.entrants]
            self.add(seated, match.scores, match.ranks, match.faults)
        return list(copies.values())
