"""Compares a NEW bot with an OLD one, until a sequential test decides or for a fixed length.

Against other opponents, OLD plays each of NEW's matches too, and the test takes the difference.
Against copies of OLD, which is a *mirror* comparison, there is no need: OLD's mean place score
among its own copies is exactly one half. Each seat's bot is then given the same seed in every
rotation, so that two bots that play alike get exactly that half on every deal, which is all that
pairing would have gained.
"""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct
from msgspec.structs import asdict

from harness.match.places import place_score, places, win_shares
from harness.match.records import Clocks, describe_odds
from harness.runs.experiment import Dealer, Experiment, Seated, Subject
from harness.runs.loop import Run
from harness.text import counted, listed

_ALPHA = 0.05
_MIN_DEALS_TO_ESTIMATE = 5
_LEAST_SHARE = 0.001  # Elo has no value for a bot that always or never wins.
_VERDICTS = {
    "better": "Better: {new} beats {old}.",
    "worse": "Worse: {new} is weaker than {old}.",
    "equal": "Equal: {new} and {old} differ by less than the margin of {margin:.3g} "
    "({in_elo:.0f} Elo).",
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
    new_version: str = ""
    old_version: str = ""
    changed: list[str] = []  # The files and settings that differ between the two.
    options: dict[str, int | str] = {}
    clocks: Clocks | None = None
    # How often NEW finished above, with and below OLD: at one table, or else in the same seat.
    ahead: int = 0
    level: int = 0
    behind: int = 0

    def sentences(self) -> list[str]:
        """Put the result into words, the verdict first."""
        verdict = _VERDICTS[self.verdict].format(
            new=self.new, old=self.old, margin=self.margin, in_elo=elo(0.5 + self.margin)
        )
        lines = [verdict, *self._what_was_compared()]
        if not self.deals:
            return lines
        lines += [*self._how_they_did(), self._elo_in_words()]
        if self.ahead + self.level + self.behind:
            lines.append(
                f"It finished ahead of {self.old} {counted(self.ahead, 'time')}, level "
                f"{counted(self.level, 'time')} and behind {counted(self.behind, 'time')}."
            )
        if self.faults:
            lines.append("Where a bot forfeited, its score includes what a stand-in played.")
        return lines

    def _what_was_compared(self) -> list[str]:
        if not self.clocks:
            return []
        options = [f"{key} {value}" for key, value in self.options.items()]
        conditions = [f"{self.players} players", *options, describe_odds(asdict(self.clocks))]
        versions = f"{self.new} is version {self.new_version}, and {self.old} is {self.old_version}"
        changed = f"; they differ in {listed(self.changed, most=12)}" if self.changed else ""
        return [f"The game is {self.game}, with {', '.join(conditions)}.", f"{versions}{changed}."]

    def _how_they_did(self) -> list[str]:
        new, old = self.new_results, self.old_results
        if set(self.against) == {self.old}:
            field = self.old if self.players == 2 else f"copies of {self.old}"
            baseline = "an equal bot would win"
        else:
            field = listed([*dict.fromkeys(self.against)], most=6)
            baseline = f"{self.old}, in its place, wins"
        gap = f"{abs(self.effect) * (self.players - 1):.2f} places"
        gap += " higher" if self.effect >= 0 else " lower"
        low, high = self.interval
        return [
            f"At tables of {self.players} against {field}, {self.new} finishes {gap} than "
            f"{self.old} on average.",
            f"It wins {new.win_rate:.0%} of its matches, where {baseline} {old.win_rate:.0%}.",
            f"Its mean score in the game is {new.mean_score:z.1f}, and {self.old}'s is "
            f"{old.mean_score:z.1f}.",
            f"With first place as 1 and last as 0, the effect is {self.effect:+z.3f} "
            f"(95% interval {low:+z.4f} to {high:+z.4f}).",
        ]

    def _elo_in_words(self) -> str:
        low, high = self.elo_interval
        share = self.new_results.place_score
        if _LEAST_SHARE < share < 1 - _LEAST_SHARE:
            return f"That is {self.elo:+z.0f} Elo (95% interval {low:+z.0f} to {high:+z.0f})."
        bound = f"at least {low:+z.0f}" if share > 0.5 else f"at most {high:+z.0f}"
        return f"A clean sweep gives only a bound: {bound} Elo, with 95% confidence."

    def __str__(self) -> str:
        played = f"{counted(self.matches, 'match')}, {counted(self.deals, 'deal')}"
        return "\n".join([*self.sentences(), played])


def elo(share: float) -> float:
    """Return the lead in Elo of a bot that finishes ahead of this share of its opponents.

    >>> round(elo(0.64))
    100
    """
    share = min(max(share, _LEAST_SHARE), 1 - _LEAST_SHARE)
    return 400 * math.log10(share / (1 - share))


def elo_to_gap(lead: float) -> float:
    """Return how far above one half a lead in Elo puts a bot's mean place score.

    >>> round(elo_to_gap(100), 2)
    0.14
    """
    return 1 / (1 + math.pow(10, -lead / 400)) - 0.5


def summary(seated: Seated) -> BotSummary:
    """Average the results of some matches, each from the view of the seat that comes with it."""
    results = [(seat, match.result) for seat, match in seated]
    return BotSummary(
        fmean(place_score(places(r.ranks)[seat], len(r.ranks)) for seat, r in results),
        fmean(win_shares(r.ranks, len(r.faults))[seat] for seat, r in results),
        fmean(r.scores[seat] for seat, r in results),
    )


def matches_per_deal(dealer: Dealer, old: str) -> int:
    """Count the matches that a comparison plays on each seed."""
    return dealer.conditions.players * (1 if {*dealer.opponents} == {old} else 2)


class ComparisonRun(Experiment[Comparison]):
    """A comparison in progress.

    `margin` is the gap in place score below which the bots count as equal. `budget` is in matches,
    and with `is_fixed` all of it is spent.
    """

    kind = "comparison"

    def __init__(
        self, new: str, old: str, dealer: Dealer, margin: float, budget: int, is_fixed: bool = False
    ) -> None:
        # NumPy is slow to load, and single matches do without it.
        from harness.analysis.inference.sequential import FixedTest, SequentialTest

        super().__init__(dealer, (new, old), budget)
        self._new, self._old = new, old
        self._margin = margin
        self._is_fixed = is_fixed
        self._matches_per_deal = matches_per_deal(dealer, old)
        self._is_mirror = self._matches_per_deal == dealer.conditions.players
        self.seeds_by_seat = self._is_mirror
        bound = 0.5 if self._is_mirror else 1.0
        test_type = FixedTest if is_fixed else SequentialTest
        self._test = test_type(margin, _ALPHA, bound)
        self._summaries = BotSummary(), BotSummary()  # NEW's and OLD's running means.
        self._signatures: set[int] = set()  # A hash of the moves of each deal so far.
        self._repeated = 0  # The matches of deals that repeated an earlier one, move for move.
        self._finishes: Counter[str] = Counter()  # NEW's "ahead", "level" and "behind".
        bots = dealer.lineup.roster.bots
        have_snapshots = new in bots and old in bots
        self._changed = bots[new].changes_since(bots[old].fingerprint) if have_snapshots else []
        self._is_one_version = have_snapshots and not self._changed

    @property
    def is_over(self) -> bool:
        """Whether there is a verdict or a failure, or the budget is spent."""
        return bool(self._is_budget_spent or self.failure or self._verdict())

    @property
    def _is_budget_spent(self) -> bool:
        return self.matches + self._matches_per_deal > self.budget

    def subjects(self, block: int) -> list[Subject]:
        """List NEW, and OLD too unless it is a mirror comparison."""
        if self.deals_from(block) <= 0:
            return []
        if self._is_mirror:
            return [Subject(self._new)]
        return [Subject(self._new), Subject(self._old)]

    def deals_from(self, block: int) -> int:
        """Count one deal for each subject of each block that the budget has left."""
        return (self.budget // self._matches_per_deal - block) * (1 if self._is_mirror else 2)

    def play(self, run: Run, seed_is_drawn: bool) -> None:
        """Play until there is a verdict, a bot proves broken, or the budget is spent."""
        from harness.analysis.leaderboard import repeats_warning

        if self._is_one_version:
            version = self.dealer.lineup.version(self._new)
            run.reporter.warn(
                f"{self._new} and {self._old} are the same version, {version}, "
                "so any gap between them is chance"
            )
        self.enroll(run, seed_is_drawn)
        run.play(self)
        self.give_up_if_always_faulting()
        self.save(run.writer, is_between_plans=True)
        run.writer.commit()
        warning = repeats_warning(self._repeated, self.matches, self.dealer.conditions)
        if warning and not self.failure:
            run.reporter.warn(warning)

    def _sides(self, tables: list[Seated]) -> tuple[BotSummary, BotSummary]:
        """Sum up how NEW and OLD did in one block."""
        new = tables[0]
        if not self._is_mirror:
            return summary(new), summary(tables[1])
        players = len(new)
        copies = [(other, match) for seat, match in new for other in {*range(players)} - {seat}]
        return summary(new), BotSummary(0.5, 1 / players, summary(copies).mean_score)

    def _count_finishes(self, tables: list[Seated]) -> None:
        """Compare NEW's place with each copy of OLD at its table, or else with OLD in its seat."""
        for (seat, new_match), (_, old_match) in zip(tables[0], tables[-1], strict=True):
            new_place = places(new_match.result.ranks)[seat]
            by_seat = places(old_match.result.ranks)
            old_places = (
                by_seat[:seat] + by_seat[seat + 1 :] if self._is_mirror else [by_seat[seat]]
            )
            for old_place in old_places:
                if new_place < old_place:
                    self._finishes["ahead"] += 1
                elif new_place > old_place:
                    self._finishes["behind"] += 1
                else:
                    self._finishes["level"] += 1

    def add(self, tables: list[Seated]) -> None:
        """Give the test the block's gap in place score, and update the running means."""
        signature = hash(tuple(match.signature for table in tables for _, match in table))
        if signature in self._signatures:
            self._repeated += self._matches_per_deal
        self._signatures.add(signature)
        self._count_finishes(tables)
        new, old = self._sides(tables)
        self._test.add(round(new.place_score - old.place_score, 12))
        for mean, side in zip(self._summaries, (new, old), strict=True):
            for field in BotSummary.__struct_fields__:
                latest, so_far = getattr(side, field), getattr(mean, field)
                setattr(mean, field, so_far + (latest - so_far) / self._test.deals)

    def _verdict(self) -> str | None:
        # A fixed test's interval holds only for one look, at the end.
        is_early = self._is_fixed and not self._is_budget_spent
        return None if is_early or self.failure else self._test.verdict

    def status(self, to_go: int) -> tuple[str, int | None]:
        """Show the gap so far, and estimate the matches that a verdict will still take."""
        low, high = self._test.interval
        label = f"gap {self._test.effect:+z.3f} ({low:+z.3f} to {high:+z.3f})"
        total = self.budget if self._is_fixed else self._matches_to_decide()
        if total is None:
            return label, None
        return label, max(0, min(total, self.budget) - self.matches)

    def _matches_to_decide(self) -> int | None:
        """Estimate the matches that a verdict takes in all. None if too early, or not needed."""
        from harness.analysis.inference.sequential import FixedTest

        test = self._test
        if isinstance(test, FixedTest) or test.verdict or self.failure:
            return None
        if test.deals < _MIN_DEALS_TO_ESTIMATE:
            return None
        return (test.deals + test.deals_to_go()) * self._matches_per_deal

    def result(self) -> Comparison:
        """Return the comparison so far, which is "undecided" until the test has a verdict."""
        test, dealer = self._test, self.dealer
        new_results, old_results = self._summaries
        base = old_results.place_score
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
            new_results=new_results,
            old_results=old_results,
            matches_to_decide=self._matches_to_decide(),
            repeated_matches=self._repeated,
            faults=self.faults,
            seed=dealer.seed,
            division=self.stored_as,
            new_version=dealer.lineup.version(self._new),
            old_version=dealer.lineup.version(self._old),
            changed=self._changed,
            options=dealer.conditions.options,
            clocks=dealer.conditions.clocks,
            ahead=self._finishes["ahead"],
            level=self._finishes["level"],
            behind=self._finishes["behind"],
        )
