"""TrueSkill updates, made safe for copies, ties and extreme ratings."""

import math
from collections.abc import Sequence
from statistics import fmean

from msgspec.structs import asdict

from harness.records import TrueSkillSettings
from harness.results.rows import Entrant


class Rater:
    def __init__(self, settings: TrueSkillSettings) -> None:
        # Imported here, so that a tournament ranked another way never loads it.
        import trueskill

        self._environment = trueskill.TrueSkill(**asdict(settings))

    def update(self, placed: Sequence[tuple[Entrant, float]]) -> None:
        """Rate one match from each distinct entrant's place."""
        if len(placed) < 2:
            return
        # The package's result depends a little on the order of tied players; seats must not count.
        priors = sorted((place, e.mu, e.sigma, index) for index, (e, place) in enumerate(placed))
        create = self._environment.create_rating
        try:
            rated = self._environment.rate(
                [(create(mu, sigma),) for _, mu, sigma, _ in priors], [p[0] for p in priors]
            )
            after = [(rating.mu, rating.sigma) for (rating,) in rated]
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
