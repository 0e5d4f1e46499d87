"""Running totals and TrueSkill ratings, made safe for copies, ties and extreme ratings."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from statistics import fmean

from msgspec.structs import asdict, replace

from harness.match.records import Fault, TrueSkillSettings
from harness.storage.rows import Entrant, StoredMatch

_STEPS_PER_DOUBLING = 16
_Prior = tuple[float, float, float, int]  # Place, mu, sigma, and which entrant it is.


class Rater:
    def __init__(self, settings: TrueSkillSettings) -> None:
        # Imported here, so that a tournament ranked another way never loads it.
        import trueskill

        self._settings = settings
        self._environment = trueskill.TrueSkill(**asdict(settings))
        self._margin = trueskill.calc_draw_margin(settings.draw_probability, 2, self._environment)

    def update(self, placed: Sequence[tuple[Entrant, float]]) -> None:
        """Rate one match from each distinct entrant's place."""
        if len(placed) < 2:
            return
        # The package's result depends a little on the order of tied players; seats must not count.
        priors = sorted((place, e.mu, e.sigma, index) for index, (e, place) in enumerate(placed))
        try:
            after = self._rate_two(*priors) if len(priors) == 2 else self._rate_many(priors)
        except (ArithmeticError, ValueError):
            # The gap is so wide that the result has no probability left to compute with.
            return
        if not all(math.isfinite(mu) and 0 < sigma < math.inf for mu, sigma in after):
            return
        for prior, (mu, sigma) in zip(priors, after, strict=True):
            alike = [new for old, new in zip(priors, after, strict=True) if old[:3] == prior[:3]]
            entrant = placed[prior[3]][0]
            entrant.mu, entrant.sigma = (
                map(fmean, zip(*alike, strict=True)) if len(alike) > 1 else (mu, sigma)
            )

    def _rate_many(self, priors: Sequence[_Prior]) -> list[tuple[float, float]]:
        groups = [(self._environment.create_rating(mu, sigma),) for _, mu, sigma, _ in priors]
        rated = self._environment.rate(groups, [place for place, *_ in priors])
        return [(rating.mu, rating.sigma) for (rating,) in rated]

    def _rate_two(self, first: _Prior, second: _Prior) -> list[tuple[float, float]]:
        """What `_rate_many` gives, in a tenth of the time: two players need no factor graph."""
        environment, settings = self._environment, self._settings
        variances = [sigma**2 + settings.tau**2 for _, _, sigma, _ in (first, second)]
        spread = math.sqrt(sum(variances) + 2 * settings.beta**2)
        lead = (first[1] - second[1]) / spread, self._margin / spread
        if first[0] == second[0]:
            v, w = environment.v_draw(*lead), environment.w_draw(*lead)
        else:
            v, w = environment.v_win(*lead), environment.w_win(*lead)
        return [
            (mu + sign * v * variance / spread, math.sqrt(variance - w * (variance / spread) ** 2))
            for mu, sign, variance in zip((first[1], second[1]), (1, -1), variances, strict=True)
        ]


@cache
def places(ranks: tuple[int, ...]) -> tuple[float, ...]:
    """Turn ranks into places, which ties share: ranks 1, 1, 3 are places 1.5, 1.5, 3."""
    return tuple(rank + (ranks.count(rank) - 1) / 2 for rank in ranks)


@cache
def win_shares(ranks: tuple[int, ...], forfeits: int) -> tuple[float, ...]:
    """Each seat's share of the win. A joint win is split, and if all forfeit, nobody has won."""
    return tuple((rank == 1 and forfeits < len(ranks)) / ranks.count(1) for rank in ranks)


def place_score(place: float, players: int) -> float:
    """Turn a place into a score, from 1 for first to 0 for last."""
    return (players - place) / (players - 1)


def seats_by_entrant(entrants: Sequence[Entrant]) -> dict[int, list[int]]:
    seats: dict[int, list[int]] = {}
    for seat, entrant in enumerate(entrants):
        seats.setdefault(entrant.number, []).append(seat)
    return seats


def is_on_the_curve(entrant: Entrant) -> bool:
    """Whether to keep a rating in its history. Ratings settle, so the steps grow ever wider."""
    step = 1 << (entrant.matches // (2 * _STEPS_PER_DOUBLING)).bit_length()
    return entrant.sigma > 0 and entrant.matches % step == 0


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
        """Add a match, and return its distinct entrants. Copies count once, at their mean place."""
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

    def afresh(self, entrants: Sequence[Entrant], matches: Iterable[StoredMatch]) -> list[Entrant]:
        """Give copies of these entrants, with the totals and ratings of just those matches."""
        copies = {entrant.number: replace(entrant) for entrant in entrants}
        for copy in copies.values():
            self.reset(copy)
        for match in matches:
            seated = [copies[entrant.number] for entrant in match.entrants]
            self.add(seated, match.scores, match.ranks, match.faults)
        return list(copies.values())
