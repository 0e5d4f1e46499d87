"""Is the new version better? Both play the same deals until a sequential test can say."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from harness.analysis.ratings import place_score, places, win_shares
from harness.execution.dispatcher import Dispatcher
from harness.execution.pool import Pool
from harness.match.records import Conditions, Fault, MatchSpec, PackedMatch
from harness.reporter import Reporter
from harness.seeds import Stream, derive
from harness.text import counted
from harness.tournament.seating import rotated

_ALPHA = 0.05
_DEALS_FOR_AN_ESTIMATE = 5
_FAULTS_TO_GIVE_UP = 10  # Matches in a row.


class ComparisonSpec(NamedTuple):
    new: str
    old: str
    opponents: Sequence[str]
    versions: Mapping[str, str]  # By bot.
    conditions: Conditions
    seed: str
    margin: float
    max_matches: int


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
    margin: float
    new: str
    old: str
    against: Sequence[str]
    new_results: BotSummary
    old_results: BotSummary
    matches_to_decide: int | None  # If undecided: roughly what a verdict may take.
    repeated_matches: int
    faults: dict[str, dict[str, int]]
    seed: str


class PairedDeal(NamedTuple):
    """The new version in each seat in turn, then the old one in the very same matches."""

    specs: list[MatchSpec]

    def summaries(
        self, matches: Sequence[PackedMatch]
    ) -> tuple[list[BotSummary], list[BotSummary]]:
        """The new version's and the old one's, by rotation."""
        players, summaries = len(self.specs) // 2, []
        for each, match in zip(self.specs, matches, strict=True):
            seat, result = -each.rotation % players, match.result
            place = place_score(places(result.ranks)[seat], players)
            wins = win_shares(result.ranks, len(result.faults))
            summaries.append(BotSummary(place, wins[seat], result.scores[seat]))
        return summaries[:players], summaries[players:]


def paired_deals(spec: ComparisonSpec) -> Iterator[PairedDeal]:
    conditions, players, version = spec.conditions, spec.conditions.players, spec.versions
    for number in range(spec.max_matches // (2 * players)):
        seed = derive(spec.seed, "compare", number)
        # The test needs deals that are drawn alike and independently, opponents included.
        stream = Stream(seed, "opponents")
        others = stream.shuffled((stream.shuffled(spec.opponents) * players)[: players - 1])
        seatings = [
            (rotated((subject, *others), rotation), rotation)
            for subject in (spec.new, spec.old)
            for rotation in range(players)
        ]
        yield PairedDeal(
            [
                MatchSpec(conditions, bots, tuple([version[bot] for bot in bots]), seed, rotation)
                for bots, rotation in seatings
            ]
        )


class ComparisonRun:
    """A comparison in progress. `result` may be read at any time, even after an interruption."""

    def __init__(self, spec: ComparisonSpec) -> None:
        # NumPy is slow to load, and single matches do without it.
        from harness.analysis.inference.sequential import SequentialTest

        self.spec = spec
        self._test = SequentialTest(spec.margin, _ALPHA)
        self._matches = self._repeated = 0
        self._summaries = BotSummary(), BotSummary()
        self._seen: set[int] = set()
        self._faults: dict[str, Counter[str]] = {}
        self._streaks: dict[str, list[Fault]] = {}  # By bot: one for each of its latest matches.
        self._never_sound: set[str] = {spec.new, spec.old, *spec.opponents}
        self.failure: str | None = None  # Why no verdict can be given, if a bot is broken.

    def play(self, pool: Pool, reporter: Reporter) -> None:
        """Play until there is a verdict, a bot proves broken, or the budget is spent."""
        from harness.analysis.leaderboard import repeats_warning

        spec, test, self._reporter = self.spec, self._test, reporter
        for result in Dispatcher(pool, reporter.warn).play(paired_deals(spec)):
            if result is None:
                low, high = test.interval
                label = f"{test.effect:+.3f} ({low:+.3f} to {high:+.3f})"
                total = self._matches_to_decide()
                reporter.progress(label, self._matches, total and min(total, spec.max_matches))
                continue
            self._add(*result)
            if test.verdict or self.failure:
                break
        for bot in sorted(self._never_sound & self._streaks.keys()):
            self._give_up(bot)
        conditions = spec.conditions
        if not self.failure and (
            warning := repeats_warning(self._repeated, self._matches, conditions)
        ):
            reporter.warn(warning)

    def _add(self, deal: PairedDeal, matches: list[PackedMatch]) -> None:
        for each, match in zip(deal.specs, matches, strict=True):
            self._matches += 1
            self._note_faults(each, match.result.faults)
        signature = hash(tuple(match.signature for match in matches))
        self._repeated += len(matches) * (signature in self._seen)
        self._seen.add(signature)
        sides = deal.summaries(matches)
        new, old = (fmean(each.place_score for each in side) for side in sides)
        self._test.add(round(new - old, 12))
        for mean, side in zip(self._summaries, sides, strict=True):
            for field in BotSummary.__struct_fields__:
                latest, so_far = fmean(getattr(each, field) for each in side), getattr(mean, field)
                setattr(mean, field, so_far + (latest - so_far) / self._test.deals)

    def _note_faults(self, match: MatchSpec, faults: Sequence[Fault]) -> None:
        for fault in faults:
            self._faults.setdefault(fault.bot, Counter())[fault.kind] += 1
            self._reporter.fault(fault, f"match {self._matches}")
        by_bot = {fault.bot: fault for fault in faults}
        for bot in dict.fromkeys(match.bots):
            if bot not in by_bot:
                self._streaks.pop(bot, None)
                self._never_sound.discard(bot)
                continue
            self._streaks.setdefault(bot, []).append(by_bot[bot])
            if len(self._streaks[bot]) >= _FAULTS_TO_GIVE_UP:
                self._give_up(bot)

    def _give_up(self, bot: str) -> None:
        *_, last = streak = self._streaks[bot]
        cause = ": ".join([last.kind, last.message, *last.stderr.splitlines()[-1:]])
        self.failure = self.failure or (
            f"{bot} faulted in {counted(len(streak), 'match')} in a row, so there is no verdict. "
            f"Mend it first. Its last fault was {cause}"
        )

    def _matches_to_decide(self) -> int | None:
        test = self._test
        if test.verdict or self.failure or test.deals < _DEALS_FOR_AN_ESTIMATE:
            return None
        return (test.deals + test.deals_to_go()) * 2 * self.spec.conditions.players

    def result(self) -> Comparison:
        spec, test = self.spec, self._test
        return Comparison(
            verdict=test.verdict if test.verdict and not self.failure else "undecided",
            matches=self._matches,
            deals=test.deals,
            effect=test.effect,
            interval=test.interval,
            margin=spec.margin,
            new=spec.new,
            old=spec.old,
            against=spec.opponents,
            new_results=self._summaries[0],
            old_results=self._summaries[1],
            matches_to_decide=self._matches_to_decide(),
            repeated_matches=self._repeated,
            faults={bot: dict(kinds) for bot, kinds in self._faults.items()},
            seed=spec.seed,
        )
