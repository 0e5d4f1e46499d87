"""Updates TrueSkill ratings, in a way that is safe for ties and extreme ratings."""

import math
from collections.abc import Sequence

from msgspec.structs import asdict

from harness.match.records import TrueSkillSettings
from harness.storage.rows import Entrant

# Place, mu, sigma and the entrant's index. It is a plain tuple because every match makes several.
_Prior = tuple[float, float, float, int]


class Rater:
    """Rates one match at a time, with the `trueskill` package."""

    def __init__(self, settings: TrueSkillSettings) -> None:
        # Imported here, so that a tournament ranked another way never loads it.
        import trueskill

        self._settings = settings
        self._environment = trueskill.TrueSkill(**asdict(settings))
        self._margin = trueskill.calc_draw_margin(settings.draw_probability, 2, self._environment)

    def update(self, placed: Sequence[tuple[Entrant, float]]) -> None:
        """Update the ratings of a match's distinct entrants, each given with its place.

        Nothing changes if there is only one entrant, or if the new ratings cannot be computed.
        """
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
            # Entrants that tied from equal ratings must end with equal ratings, so take their mean.
            alike = [new for old, new in zip(priors, after, strict=True) if old[:3] == prior[:3]]
            entrant, _ = placed[prior[3]]
            if len(alike) > 1:
                entrant.mu = math.fsum(mu for mu, _ in alike) / len(alike)
                entrant.sigma = math.fsum(sigma for _, sigma in alike) / len(alike)
            else:
                entrant.mu, entrant.sigma = mu, sigma

    def _rate_many(self, priors: Sequence[_Prior]) -> list[tuple[float, float]]:
        groups = [(self._environment.create_rating(mu, sigma),) for _, mu, sigma, _ in priors]
        rated = self._environment.rate(groups, [place for place, *_ in priors])
        return [(rating.mu, rating.sigma) for (rating,) in rated]

    def _rate_two(self, first: _Prior, second: _Prior) -> list[tuple[float, float]]:
        """Do as `_rate_many` does, in a tenth of the time: two players need no factor graph."""
        environment, settings = self._environment, self._settings
        first_place, first_mu, first_sigma, _ = first
        second_place, second_mu, second_sigma, _ = second
        variances = [sigma**2 + settings.tau**2 for sigma in (first_sigma, second_sigma)]
        spread = math.sqrt(sum(variances) + 2 * settings.beta**2)
        lead = (first_mu - second_mu) / spread
        margin = self._margin / spread
        # As in TrueSkill's own notation, v moves the means and w shrinks the variances.
        if first_place == second_place:
            v, w = environment.v_draw(lead, margin), environment.w_draw(lead, margin)
        else:
            v, w = environment.v_win(lead, margin), environment.w_win(lead, margin)
        return [
            (mu + sign * v * variance / spread, math.sqrt(variance - w * (variance / spread) ** 2))
            for mu, sign, variance in zip((first_mu, second_mu), (1, -1), variances, strict=True)
        ]
