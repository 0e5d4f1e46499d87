"""Is the new version better? It plays until a sequential test can say, or for a fixed length.

Against other opponents, OLD plays each of NEW's matches too, and the test takes the difference.
Against copies of OLD there is no need: OLD's mean place score among its own copies is exactly one
half. Each seat's bot is then given the same seed in every rotation, so that two bots that play
alike get exactly that half on every deal, which is all that pairing would have gained.
"""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean

from msgspec import Struct

from harness.analysis.ratings import place_score, places, win_shares
from harness.authoring.experiment import Deal, Dealer, Experiment, FaultWatch, Runner, Subject
from harness.match.records import PackedMatch
from harness.text import counted, listed

_ALPHA = 0.05
_DEALS_FOR_AN_ESTIMATE = 5
_LEAST_SHARE = 0.001  # Elo has no value for a bot that always or never wins.
_VERDICTS = {
    "better": "Better: {new} beats {old}.",
    "worse": "Worse: {new} is weaker than {old}.",
    "equal": "Equal: {new} and {old} differ by less than the margin of {margin:g}.",
    "undecided": "Undecided: these matches cannot tell how {new} compares with {old}.",
}


class BotSummary(Struct):
    """How one version did, as means over its matches."""

    place_score: float = 0.0  # 1 for first place, 0 for last.
    win_rate: float = 0.0
    mean_score: float = 0.0


class Comparison(Struct):
    """The result of a comparison, with the fields of `--json`. The effect is in place score."""

    verdict: str
    matches: int
    deals: int
    effect: float
    interval: tuple[float, float]
    elo: float
    elo_interval: tuple[float, float]
    margin: float
    new: str
    old: str
    against: Sequence[str]
    game: str
    players: int
    new_results: BotSummary
    old_results: BotSummary
    matches_to_decide: int | None  # If undecided: roughly what a verdict may take.
    repeated_matches: int
    faults: dict[str, dict[str, int]]
    seed: str
    division: str | None = None  # Where its matches are, if they were stored.

    def sentences(self) -> list[str]:
        """Put the result into words, the verdict first."""
        said = [_VERDICTS[self.verdict].format(new=self.new, old=self.old, margin=self.margin)]
        if not self.deals:
            return said
        new, old, is_mirror = self.new_results, self.old_results, {*self.against} == {self.old}
        field = self.old if self.players == 2 else f"copies of {self.old}"
        field = field if is_mirror else listed([*dict.fromkeys(self.against)], most=6)
        gap = f"{abs(self.effect) * (self.players - 1):.2f} places"
        gap += " higher" if self.effect >= 0 else " lower"
        others = "an equal bot would win" if is_mirror else f"{self.old}, in its place, wins"
        said += [
            f"At tables of {self.players} against {field}, {self.new} finishes {gap} than "
            f"{self.old} on average.",
            f"It wins {new.win_rate:.0%} of its matches, where {others} {old.win_rate:.0%}.",
            f"Its mean score in the game is {new.mean_score:z.1f}, and {self.old}'s is "
            f"{old.mean_score:z.1f}.",
            f"With first place as 1 and last as 0, the effect is {self.effect:+z.3f} "
            "(95% interval {:+z.4f} to {:+z.4f}).".format(*self.interval),
            self._elo_in_words(),
        ]
        if self.faults:
            said.append("Where a bot forfeited, its score includes what a stand-in played.")
        return said

    def _elo_in_words(self) -> str:
        (low, high), share = self.elo_interval, self.new_results.place_score
        if _LEAST_SHARE < share < 1 - _LEAST_SHARE:
            return f"That is {self.elo:+z.0f} Elo (95% interval {low:+z.0f} to {high:+z.0f})."
        bound = f"at least {low:+z.0f}" if share > 0.5 else f"at most {high:+z.0f}"
        return f"A clean sweep gives only a bound: {bound} Elo, with 95% confidence."

    def __str__(self) -> str:
        played = f"{counted(self.matches, 'match')}, {counted(self.deals, 'deal')}"
        return "\n".join([*self.sentences(), played])


def elo(share: float) -> float:
    """Give the lead in Elo of a bot that finishes ahead of that share of its opponents."""
    share = min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE)
    return 400 * math.log10(share / (1 - share))


def summary(seated: Sequence[tuple[int, PackedMatch]]) -> BotSummary:
    """Sum up some matches, each for one of its seats."""
    results = [(seat, match.result) for seat, match in seated]
    return BotSummary(
        fmean(place_score(places(r.ranks)[seat], len(r.ranks)) for seat, r in results),
        fmean(win_shares(r.ranks, len(r.faults))[seat] for seat, r in results),
        fmean(r.scores[seat] for seat, r in results),
    )


def matches_a_deal(dealer: Dealer, old: str) -> int:
    """Count the matches that a comparison plays on each seed."""
    return dealer.conditions.players * (1 if {*dealer.opponents} == {old} else 2)


class ComparisonRun(Experiment[Comparison]):
    """A comparison in progress. Its budget is in matches, and `is_fixed` spends all of it."""

    kind = "comparison"

    def __init__(
        self, new: str, old: str, dealer: Dealer, margin: float, budget: int, is_fixed: bool = False
    ) -> None:
        # NumPy is slow to load, and single matches do without it.
        from harness.analysis.inference.sequential import FixedTest, SequentialTest

        super().__init__(dealer, (new, old), budget, FaultWatch())
        self._new, self._old, self._margin, self._is_fixed = new, old, margin, is_fixed
        self._matches_a_deal = matches_a_deal(dealer, old)
        self._is_mirror = self._matches_a_deal == dealer.conditions.players
        bound = 0.5 if self._is_mirror else 1.0
        self._test = (FixedTest if is_fixed else SequentialTest)(margin, _ALPHA, bound)
        self._repeated = 0
        self._summaries = BotSummary(), BotSummary()
        self._seen: set[int] = set()

    def _deals(self) -> Iterator[Deal]:
        subjects = [Subject(self._new), Subject(self._old)][: 1 if self._is_mirror else 2]
        for number in range(self.budget // self._matches_a_deal):
            yield self.dealer.deal(number, subjects, seeds_by_seat=self._is_mirror)

    def play(self, runner: Runner, seed_is_drawn: bool) -> None:
        """Play until there is a verdict, a bot proves broken, or the budget is spent."""
        from harness.analysis.leaderboard import repeats_warning

        self._begin(runner, seed_is_drawn)
        for deal, matches in self._play(self._deals(), self._status):
            self._add(deal, matches)
            if self._verdict() or self.failure:
                break
        self.watch.give_up_on_the_never_sound()
        self._save(finished=True)
        warning = repeats_warning(self._repeated, self.matches, self.dealer.conditions)
        if warning and not self.failure:
            runner.reporter.warn(warning)

    def _sides(self, deal: Deal, matches: Sequence[PackedMatch]) -> tuple[BotSummary, BotSummary]:
        """Say how NEW and OLD did on a deal."""
        new, *old = deal.by_subject(matches)
        if old:
            return summary(new), summary(old[0])
        players = len(new)
        copies = [(other, match) for seat, match in new for other in {*range(players)} - {seat}]
        return summary(new), BotSummary(0.5, 1 / players, summary(copies).mean_score)

    def _add(self, deal: Deal, matches: list[PackedMatch]) -> None:
        signature = hash(tuple(match.signature for match in matches))
        self._repeated += len(matches) * (signature in self._seen)
        self._seen.add(signature)
        new, old = sides = self._sides(deal, matches)
        self._test.add(round(new.place_score - old.place_score, 12))
        for mean, side in zip(self._summaries, sides, strict=True):
            for field in BotSummary.__struct_fields__:
                latest, so_far = getattr(side, field), getattr(mean, field)
                setattr(mean, field, so_far + (latest - so_far) / self._test.deals)

    def _verdict(self) -> str | None:
        # A fixed test's interval holds only for one look, at the end.
        is_early = self._is_fixed and self.matches + self._matches_a_deal <= self.budget
        return None if is_early or self.failure else self._test.verdict

    def _status(self) -> tuple[str, int | None]:
        low, high = self._test.interval
        label = f"gap {self._test.effect:+z.3f} ({low:+z.3f} to {high:+z.3f})"
        total = self.budget if self._is_fixed else self._matches_to_decide()
        return label, total and min(total, self.budget)

    def _matches_to_decide(self) -> int | None:
        from harness.analysis.inference.sequential import FixedTest

        test = self._test
        if isinstance(test, FixedTest) or test.verdict or self.failure:
            return None
        if test.deals < _DEALS_FOR_AN_ESTIMATE:
            return None
        return (test.deals + test.deals_to_go()) * self._matches_a_deal

    def result(self) -> Comparison:
        test, dealer, base = self._test, self.dealer, self._summaries[1].place_score
        middle, low, high = (elo(base + gap) - elo(base) for gap in (test.effect, *test.interval))
        return Comparison(
            verdict=self._verdict() or "undecided",
            matches=self.matches,
            deals=test.deals,
            effect=test.effect,
            interval=test.interval,
            elo=middle,
            elo_interval=(low, high),
            margin=self._margin,
            new=self._new,
            old=self._old,
            against=list(dealer.opponents),
            game=dealer.conditions.game,
            players=dealer.conditions.players,
            new_results=self._summaries[0],
            old_results=self._summaries[1],
            matches_to_decide=self._matches_to_decide(),
            repeated_matches=self._repeated,
            faults=self.watch.counts,
            seed=dealer.seed,
            division=self.division,
        )
