"""Is the new version better? Both play the same deals until a sequential test can say."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from harness.inference.sequential import SequentialTest
from harness.packing import PackedMatch
from harness.processes.program import Allowance
from harness.records import Conditions, Fault, MatchSpec
from harness.results.leaderboard import repeats_warning
from harness.results.tally import place_score, places, win_shares
from harness.roster.prepare import Roster
from harness.running.audience import Audience
from harness.running.dispatcher import Dispatcher
from harness.seeds import Stream, derive
from harness.text import counted
from harness.tournament.seating import rotated
from harness.tournament.venue import Venue

_ALPHA = 0.05
_DEALS_FOR_AN_ESTIMATE = 5
_FAULTS_TO_GIVE_UP = 10  # Matches in a row.


class Question(NamedTuple):
    new: str
    old: str
    opponents: Sequence[str]
    conditions: Conditions
    seed: str
    margin: float
    max_matches: int


class Showing(Struct):
    """How one version did, as means over its matches."""

    place_score: float = 0.0  # 1 for first place, 0 for last.
    win_rate: float = 0.0
    mean_score: float = 0.0


class Comparison(Struct):
    """Its fields are those of the JSON output. The effect is the difference in place score."""

    verdict: str
    matches: int
    deals: int
    effect: float
    interval: tuple[float, float]
    margin: float
    new: str
    old: str
    against: Sequence[str]
    new_results: Showing
    old_results: Showing
    matches_to_decide: int | None  # If undecided: roughly what a verdict may take.
    repeated_matches: int
    faults: dict[str, dict[str, int]]
    seed: str


class PairedDeal(NamedTuple):
    """The new version in each seat in turn, then the old one in the very same matches."""

    specs: list[MatchSpec]

    def showings(self, matches: Sequence[PackedMatch]) -> tuple[list[Showing], list[Showing]]:
        """The new version's and the old one's, by rotation."""
        players, showings = len(self.specs) // 2, []
        for spec, match in zip(self.specs, matches, strict=True):
            seat, result = -spec.rotation % players, match.result
            place = place_score(places(result.ranks)[seat], players)
            wins = win_shares(result.ranks, len(result.faults))
            showings.append(Showing(place, wins[seat], result.scores[seat]))
        return showings[:players], showings[players:]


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


class Duel:
    """A comparison in progress. `result` may be read at any time, even after an interruption."""

    def __init__(self, question: Question, audience: Audience) -> None:
        self._question, self._audience = question, audience
        self._test = SequentialTest(question.margin, _ALPHA)
        self._matches = self._repeated = 0
        self._showings = Showing(), Showing()
        self._seen: set[int] = set()
        self._faults: dict[str, Counter[str]] = {}
        self._streaks: dict[str, list[Fault]] = {}  # By bot: one for each of its latest matches.
        self._never_sound: set[str] = {question.new, question.old, *question.opponents}
        self.failure: str | None = None  # Why no verdict can be given, if a bot is broken.

    def run(self, roster: Roster, venue: Venue, allowance: Allowance) -> None:
        question, audience, test = self._question, self._audience, self._test
        programs = venue.prepare(roster, question.seed, audience)
        with venue.open(roster, programs, allowance, audience) as pool:
            for result in Dispatcher(pool, audience.warn).play(paired_deals(question, roster)):
                if result is None:
                    low, high = test.interval
                    label = f"{test.effect:+.3f} ({low:+.3f} to {high:+.3f})"
                    total = self._matches_to_decide()
                    audience.progress(
                        label, self._matches, total and min(total, question.max_matches)
                    )
                    continue
                self._add(*result)
                if test.verdict or self.failure:
                    break
        for bot in sorted(self._never_sound & self._streaks.keys()):
            self._give_up(bot)
        options = question.conditions.options
        if not self.failure and (
            warning := repeats_warning(self._repeated, self._matches, options)
        ):
            audience.warn(warning)

    def _add(self, deal: PairedDeal, matches: list[PackedMatch]) -> None:
        for spec, match in zip(deal.specs, matches, strict=True):
            self._matches += 1
            self._note_faults(spec, match.result.faults)
        signature = hash(tuple(match.signature for match in matches))
        self._repeated += len(matches) * (signature in self._seen)
        self._seen.add(signature)
        sides = deal.showings(matches)
        new, old = (fmean(each.place_score for each in side) for side in sides)
        self._test.add(round(new - old, 12))
        for mean, side in zip(self._showings, sides, strict=True):
            for field in Showing.__struct_fields__:
                latest, so_far = fmean(getattr(each, field) for each in side), getattr(mean, field)
                setattr(mean, field, so_far + (latest - so_far) / self._test.deals)

    def _note_faults(self, spec: MatchSpec, faults: Sequence[Fault]) -> None:
        for fault in faults:
            self._faults.setdefault(fault.bot, Counter())[fault.kind] += 1
            self._audience.fault(fault, f"match {self._matches}")
        by_bot = {fault.bot: fault for fault in faults}
        for bot in dict.fromkeys(spec.bots):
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
        return (test.deals + test.deals_to_go()) * 2 * self._question.conditions.players

    def result(self) -> Comparison:
        question, test = self._question, self._test
        return Comparison(
            verdict=test.verdict if test.verdict and not self.failure else "undecided",
            matches=self._matches,
            deals=test.deals,
            effect=test.effect,
            interval=test.interval,
            margin=question.margin,
            new=question.new,
            old=question.old,
            against=question.opponents,
            new_results=self._showings[0],
            old_results=self._showings[1],
            matches_to_decide=self._matches_to_decide(),
            repeated_matches=self._repeated,
            faults={bot: dict(kinds) for bot, kinds in self._faults.items()},
            seed=question.seed,
        )
