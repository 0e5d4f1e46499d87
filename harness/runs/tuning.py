"""Tunes a bot's parameters: a search on pairs of settings, and then a check on fresh deals.

The search's own results are biased in favor of what it chose, so only the check may claim a gain.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from harness.config.params import format_values, with_values
from harness.errors import UsageError
from harness.match.records import Params
from harness.runs.comparison import Comparison, ComparisonRun, summary
from harness.runs.experiment import Dealer, Experiment, Seated, Subject
from harness.runs.loop import Run
from harness.seeds import derive
from harness.storage.rows import Entrant
from harness.text import counted
from harness.versions.manifest import Manifest, Param

if TYPE_CHECKING:  # It loads NumPy, which single matches do without.
    from harness.analysis.inference.spsa import Trial

SEARCH_SHARE = 0.8  # Of the budget. The check may take the rest.
_NEAR_A_BOUND = 0.03  # As a share of the range.
_PAIRS_TO_GIVE_UP = 20  # If no setting has played a match without a fault.


class TunedParam(Struct):
    """What a tuning found out about one parameter."""

    start: int | float
    min: int | float
    max: int | float
    influence: float | None  # In place score, from its worst value to its best. None if unproven.
    at_bound: Literal["min", "max"] | None
    # Values beyond these made the bot fault, and were avoided.
    faults_below: int | float | None = None
    faults_above: int | float | None = None


class Tuning(Struct):
    """The result of a tuning, with the fields of `--json`."""

    bot: str
    params: Params
    improved: bool
    matches: int  # Those of the search and the check together.
    details: dict[str, TunedParam]
    path: list[tuple[int, Params]]  # After so many matches: where the search stood.
    faults: dict[str, dict[str, int]]  # In the search.
    seed: str
    check: Comparison | None = None  # None until the search is over.
    division: str | None = None  # Where the search's matches are, if they were stored.
    written_to: str | None = None

    def sentences(self) -> list[str]:
        """Put the result into words, the verdict first."""
        details, verdict = self.details.items(), self.check.verdict if self.check else None
        said = [
            {
                None: f"The search for {self.bot}'s values did not finish, and was not checked.",
                "better": f"Gain: the tuned values beat those that {self.bot} started with.",
                "undecided": "No gain was shown: the check could not tell the tuned values from "
                f"those that {self.bot} started with.",
            }.get(verdict, f"No gain was found: keep the values that {self.bot} started with.")
        ]
        mattered = [name for name, each in details if each.influence is not None]
        if not mattered and self.improved and len(details) == 1:
            mattered = [*self.details]
        caveat = "as happens when one is idle or already near its best"
        if mattered:
            rest = (
                f" The others showed no effect, {caveat}." if len(mattered) < len(details) else ""
            )
            said.append(f"What mattered: {', '.join(mattered)}.{rest}")
        elif self.improved:
            said.append("The search could not tell which parameter gave the gain.")
        elif self.check is None:
            said.append("It is too early to say which parameters matter.")
        else:
            said.append(f"No parameter showed an effect, {caveat}.")
        for name, each in details:
            if each.at_bound:
                advice = "" if each.influence is None else ", so a wider range may do better"
                said.append(f"{name} ended at its {each.at_bound}{advice}.")
            said += [
                f"With {name} {way} {edge}, the bot faulted, so those values were avoided."
                for way, edge in (("below", each.faults_below), ("above", each.faults_above))
                if edge is not None
            ]
        return said

    @property
    def setting(self) -> str:
        """The tuned values, as they follow the @ of a BOT."""
        return format_values({name: self.params[name] for name in self.details})

    def __str__(self) -> str:
        return "\n".join([*self.sentences(), self.setting, counted(self.matches, "match")])


def tunable(name: str, bot: Manifest, game: str) -> dict[str, Param]:
    """Find the parameters that have a range and are for this game, or say why there are none."""
    ranged = {key: param for key, param in bot.params.items() if param.min is not None}
    if found := {key: param for key, param in ranged.items() if param.game in (None, game)}:
        return found
    if ranged:
        games = " and ".join(dict.fromkeys(str(param.game) for param in ranged.values()))
        cause = f"its parameters are for {games}, not {game}"
    elif bot.params:
        cause = "none of its parameters has a `min` and a `max`"
    elif bot.kind == "builtin":
        cause = "this house bot has no parameters"
    else:
        cause = "give its bot.yaml `params`, such as `share: {value: 0.7, min: 0.3, max: 1.0}`"
    raise UsageError(f"{name} has nothing to tune: {cause}")


class TuningRun(Experiment[Tuning]):
    """A tuning in progress. The bot plays as `trial` in the search, and as `tuned` in the check."""

    kind = "tuning"

    def __init__(
        self, names: Sequence[str], dealer: Dealer, margin: float, max_matches: int
    ) -> None:
        from harness.analysis.inference.spsa import Range

        self._start, self._trial, self._tuned = names
        self._matches_a_pair = 2 * dealer.conditions.players
        if max_matches < (least := 5 * self._matches_a_pair):  # The check's fifth needs a deal.
            raise UsageError(f"--max-matches: a tuning takes at least {least}")
        self._pairs = int(max_matches * SEARCH_SHARE) // self._matches_a_pair
        budget = self._pairs * self._matches_a_pair
        super().__init__(dealer, [self._trial], budget)
        self._margin, self._check_budget = margin, max_matches - budget
        self._bot = dealer.lineup.roster.bots[self._start].manifest
        self._ranges = {
            name: Range(param.value, param.min or 0, param.max or 0, param.is_whole)
            for name, param in tunable(self._start, self._bot, dealer.conditions.game).items()
        }
        self._new_search()
        self._path = [(0, self._values(self._search.best()))]
        self._check: ComparisonRun | None = None

    @property
    def failure(self) -> str | None:
        return self.broken or (self._check.failure if self._check else None)

    @property
    def is_over(self) -> bool:
        return bool(self.broken) or self._search.pairs >= self._pairs

    @property
    def is_waiting(self) -> bool:
        return not (self.failure or (self._check and self._check.is_over))

    def result_so_far(self) -> Tuning:
        if not self._check:
            return super().result_so_far()
        check = self._check.result_so_far()
        is_better = check.verdict == "better"
        matches = self.matches + check.matches
        return replace(self.result(), check=check, improved=is_better, matches=matches)

    def may_bench(self, entrant: Entrant) -> bool:
        """Some values are expected to make the trial fault. It fails only if all have."""
        return entrant.bot != self._trial and super().may_bench(entrant)

    def status(self, to_go: int) -> tuple[str, int | None]:
        return "Searching", self.budget - self.matches

    def play(self, run: Run, seed_is_drawn: bool) -> None:
        """Search until that part of the budget is spent, and then check what was found."""
        self.enrol(run, seed_is_drawn, self._ranges)
        self._new_search()  # The seed may now be a stored one.
        run.play(self)
        if self.failure:
            return
        bots, values = self.dealer.lineup.roster.bots, self._values(self._search.best())
        tuned = with_values(self._bot, values, self._start)
        bots[self._tuned] = bots[self._tuned].with_manifest(tuned)
        dealer = self.dealer._replace(seed=derive(self.dealer.seed, "check"))
        run.reporter.begin_stage(f"Checking {format_values(values)} on fresh deals")
        run.done = 0
        self._check = ComparisonRun(
            self._tuned, self._start, dealer, self._margin, self._check_budget
        )
        self._check.play(run, seed_is_drawn=False)
        run.play(self)  # Nothing is left, so this only saves the result.

    def _new_search(self) -> None:
        from harness.analysis.inference.spsa import Search

        self._search = Search([*self._ranges.values()], self.dealer.seed)
        self._next_batch()

    def _next_batch(self) -> None:
        left = self._pairs - self._search.pairs
        self._batch = self._search.next_batch()[:left] if left else []
        self._tried: list[tuple[Trial, Trial]] = []

    def subjects(self, block: int) -> list[Subject]:
        index = block - self._search.pairs
        # Whole numbers may round to one setting, which is then played only once.
        settings = dict.fromkeys(self._batch[index]) if index < len(self._batch) else ()
        return list(map(self._subject, settings))

    def deals_from(self, block: int) -> int:
        return 2 * (self._pairs - block)

    def add(self, tables: list[Seated]) -> None:
        from harness.analysis.inference.spsa import Trial

        trials = [
            Trial(
                setting,
                summary(seated).place_score,
                any(f.seat == seat for seat, match in seated for f in match.result.faults),
            )
            for setting, seated in zip(self._batch[len(self._tried)], tables, strict=False)
        ]
        self._tried.append((trials[0], trials[-1]))
        if len(self._tried) < len(self._batch):
            return
        self._search.learn(self._tried)
        self._path.append((self.matches, self._values(self._search.position())))
        self._next_batch()
        if self._search.pairs >= min(_PAIRS_TO_GIVE_UP, self._pairs):
            self.give_up_on_the_never_sound()

    def _values(self, setting: Sequence[float]) -> Params:
        return dict(zip(self._ranges, setting, strict=True))

    def _subject(self, setting: Sequence[float]) -> Subject:
        return Subject(
            self._trial, with_values(self._bot, self._values(setting), self._start).values
        )

    def result(self) -> Tuning:
        search, details = self._search, {}
        best = self._values(search.best())
        for (name, each), influence in zip(self._ranges.items(), search.influences(), strict=True):
            near = 0 if each.is_whole else _NEAR_A_BOUND * (each.max - each.min)
            details[name] = found = TunedParam(each.start, each.min, each.max, influence, None)
            if min(best[name] - each.min, each.max - best[name]) <= near:
                found.at_bound = "min" if best[name] - each.min <= near else "max"
        for hazard in search.hazards:
            name = [*details][hazard.parameter]
            edge = int(hazard.safe) if self._ranges[name].is_whole else hazard.safe
            side = "faults_above" if hazard.first > hazard.safe else "faults_below"
            details[name] = replace(details[name], **{side: edge})
        fixed = {name: param.value for name, param in self._bot.params.items() if param.min is None}
        check = self._check.result() if self._check else None
        return Tuning(
            bot=self._start,
            params=best | fixed,
            improved=bool(check and check.verdict == "better"),
            matches=self.matches + (check.matches if check else 0),
            details=details,
            path=self._path,
            faults=self.faults,
            seed=self.dealer.seed,
            check=check,
            division=self.stored_as,
        )
