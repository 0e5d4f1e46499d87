"""Is the new version better? Both play the same deals until a sequential test can say."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from harness.inference.sequential import SequentialTest
from harness.packing import PackedMatch
from harness.processes.program import Allowance
from harness.records import Conditions, MatchSpec
from harness.results.leaderboard import repeats_warning
from harness.results.tally import place_score, places
from harness.roster.prepare import Roster
from harness.running.audience import Audience
from harness.running.dispatcher import Dispatcher
from harness.seeds import Stream, derive
from harness.tournament.seating import rotated
from harness.tournament.venue import Venue

_REPEATS_TO_GIVE_UP = 20


class Question(NamedTuple):
    new: str
    old: str
    opponents: Sequence[str]
    conditions: Conditions
    seed: str
    margin: float
    max_matches: int


class Comparison(Struct):
    """Its fields are those of the JSON output. Scores are mean places: 1 for first, 0 for last."""

    verdict: str
    matches: int
    deals: int
    effect: float
    interval: tuple[float, float]
    margin: float
    new: str
    old: str
    against: Sequence[str]
    new_score: float | None
    old_score: float | None
    repeated_matches: int
    faults: dict[str, dict[str, int]]
    seed: str


class PairedDeal(NamedTuple):
    """The new version in each seat in turn, then the old one in the very same matches."""

    specs: list[MatchSpec]

    def scores(self, matches: Sequence[PackedMatch]) -> tuple[list[float], list[float]]:
        """The new version's and the old one's, by rotation."""
        players = len(self.specs) // 2
        scores = [
            place_score(places(match.result.ranks)[-spec.rotation % players], players)
            for spec, match in zip(self.specs, matches, strict=True)
        ]
        return scores[:players], scores[players:]


def paired_deals(question: Question, roster: Roster) -> Iterator[PairedDeal]:
    conditions, players = question.conditions, question.conditions.players
    version = {name: roster.version(name) for name in roster.playing}
    for number in range(question.max_matches // (2 * players)):
        seed = derive(question.seed, "compare", number)
        # The test needs deals that are drawn alike and independently, opponents included.
        stream = Stream(seed, "opponents")
        others = stream.shuffled((stream.shuffled(question.opponents) * players)[: players - 1])
        seatings = [
            (rotated((subject, *others), rotation), rotation)
            for subject in (question.new, question.old)
            for rotation in range(players)
        ]
        yield PairedDeal(
            [
                MatchSpec(conditions, bots, tuple([version[bot] for bot in bots]), seed, rotation)
                for bots, rotation in seatings
            ]
        )


class Trial:
    """A comparison in progress. `result` may be read at any time, even after an interruption."""

    def __init__(self, question: Question, audience: Audience) -> None:
        self._question, self._audience = question, audience
        self._test = SequentialTest(question.margin)
        self._matches = self._repeated = self._repeats_in_a_row = 0
        self._new_total = self._old_total = 0.0
        self._seen: set[int] = set()
        self._faults: dict[str, Counter[str]] = {}

    def run(self, roster: Roster, venue: Venue, allowance: Allowance) -> None:
        question, audience, test = self._question, self._audience, self._test
        programs = venue.prepare(roster, question.seed, audience)
        with venue.open(roster, programs, allowance, audience) as pool:
            for result in Dispatcher(pool).play(paired_deals(question, roster)):
                if result is None:
                    low, high = test.interval
                    label = f"{test.effect:+.3f} ({low:+.3f} to {high:+.3f})"
                    audience.progress(label, self._matches, question.max_matches)
                    continue
                self._add(*result)
                if test.verdict or self._repeats_in_a_row >= _REPEATS_TO_GIVE_UP:
                    break
        options = question.conditions.options
        if warning := repeats_warning(self._repeated, self._matches, options):
            audience.warn(warning)

    def _add(self, deal: PairedDeal, matches: list[PackedMatch]) -> None:
        for match in matches:
            self._matches += 1
            for fault in match.result.faults:
                self._faults.setdefault(fault.bot, Counter())[fault.kind] += 1
                self._audience.fault(fault, f"match {self._matches}")
        signature = hash(tuple(match.signature for match in matches))
        if signature in self._seen:
            self._repeated += len(matches)
            self._repeats_in_a_row += 1
            return
        self._seen.add(signature)
        self._repeats_in_a_row = 0
        new, old = (sum(scores) / len(scores) for scores in deal.scores(matches))
        self._new_total += new
        self._old_total += old
        self._test.add(round(new - old, 12))

    def result(self) -> Comparison:
        question, test = self._question, self._test
        return Comparison(
            verdict=test.verdict or "undecided",
            matches=self._matches,
            deals=test.deals,
            effect=test.effect,
            interval=test.interval,
            margin=question.margin,
            new=question.new,
            old=question.old,
            against=question.opponents,
            new_score=self._new_total / test.deals if test.deals else None,
            old_score=self._old_total / test.deals if test.deals else None,
            repeated_matches=self._repeated,
            faults={bot: dict(kinds) for bot, kinds in self._faults.items()},
            seed=question.seed,
        )
