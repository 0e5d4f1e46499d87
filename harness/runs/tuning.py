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
    # Values beyond these two made the bot fault, and were avoided.
    faults_below: int | float | None = None
    faults_above: int | float | None = None


class Tuning(Struct):
    """The result of a tuning, with the fields of `--json`."""

    bot: str
    params: Params
    improved: bool
    matches: int  # Those of the search and the check together.
    details: dict[str, TunedParam]
    path: list[tuple[int, Params]]  # Pairs of matches played and the search's values by then.
    faults: dict[str, dict[str, int]]  # In the search.
    seed: str
    check: Comparison | None = None  # None until the search is over.
    division: str | None = None  # Where the search's matches are, if they were stored.
    written_to: str | None = None

    def sentences(self) -> list[str]:
        """Put the result into words, the verdict first."""
        lines = [self._verdict_in_words(), self._what_mattered()]
        for name, param in self.details.items():
            if param.at_bound:
                advice = "" if param.influence is None else ", so a wider range may do better"
                lines.append(f"{name} ended at its {param.at_bound}{advice}.")
            lines += [
                f"With {name} {side} {edge}, the bot faulted, so those values were avoided."
                for side, edge in (("below", param.faults_below), ("above", param.faults_above))
                if edge is not None
            ]
        return lines

    def _verdict_in_words(self) -> str:
        if self.check is None:
            return f"The search for {self.bot}'s values did not finish, and was not checked."
        if self.check.verdict == "better":
            return f"Gain: the tuned values beat those that {self.bot} started with."
        if self.check.verdict == "undecided":
            return (
                "No gain was shown: the check could not tell the tuned values from "
                f"those that {self.bot} started with."
            )
        return f"No gain was found: keep the values that {self.bot} started with."

    def _what_mattered(self) -> str:
        mattered = [name for name, param in self.details.items() if param.influence is not None]
        if self.improved and len(self.details) == 1:  # Nothing else can have given the gain.
            mattered = list(self.details)
        caveat = "as happens when one is idle or already near its best"
        if mattered:
            sentence = f"What mattered: {', '.join(mattered)}."
            if len(mattered) < len(self.details):
                sentence += f" The others showed no effect, {caveat}."
            return sentence
        if self.improved:
            return "The search could not tell which parameter gave the gain."
        if self.check is None:
            return "It is too early to say which parameters matter."
        return f"No parameter showed an effect, {caveat}."

    @property
    def setting(self) -> str:
        """The tuned values, as they follow the @ of a BOT."""
        return format_values({name: self.params[name] for name in self.details})

    def __str__(self) -> str:
        return "\n".join([*self.sentences(), self.setting, counted(self.matches, "match")])


def tunable(name: str, bot: Manifest, game: str) -> dict[str, Param]:
    """Return the parameters that have a range and apply to this game.

    Raises UsageError, with the bot's `name` and the reason, if there are none.
    """
    ranged = {key: param for key, param in bot.params.items() if param.min is not None}
    for_game = {key: param for key, param in ranged.items() if param.game in (None, game)}
    if for_game:
        return for_game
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
    """A tuning in progress.

    `names` are the bot's three names in the lineup: as it starts, as it is tried in the search, and
    as it is tuned for the check. Raises UsageError if `max_matches` is too few, or if the bot has
    nothing to tune.
    """

    kind = "tuning"

    def __init__(
        self, names: Sequence[str], dealer: Dealer, margin: float, max_matches: int
    ) -> None:
        from harness.analysis.inference.spsa import Range

        self._start, self._trial, self._tuned = names
        matches_per_pair = 2 * dealer.conditions.players
        least = 5 * matches_per_pair  # The check gets a fifth, and needs at least one deal.
        if max_matches < least:
            raise UsageError(f"--max-matches: a tuning takes at least {least}")
        self._pairs = int(max_matches * SEARCH_SHARE) // matches_per_pair
        budget = self._pairs * matches_per_pair
        super().__init__(dealer, [self._trial], budget)
        self._margin = margin
        self._check_budget = max_matches - budget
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
        """Why the search or the check can have no verdict, or None."""
        return self.broken or (self._check.failure if self._check else None)

    @property
    def is_over(self) -> bool:
        """Whether the search is over. The check is played by a planner of its own."""
        return bool(self.broken) or self._search.pairs >= self._pairs

    @property
    def is_waiting(self) -> bool:
        """Whether the check has yet to finish."""
        return not (self.failure or (self._check and self._check.is_over))

    def result_so_far(self) -> Tuning:
        """Return the result after an interruption, with as much of the check as was saved."""
        if not self._check:
            return super().result_so_far()
        check = self._check.result_so_far()
        is_better = check.verdict == "better"
        matches = self.matches + check.matches
        return replace(self.result(), check=check, improved=is_better, matches=matches)

    def may_bench(self, entrant: Entrant) -> bool:
        """Never bench the bot that is being tuned, since some values may well make it fault."""
        return entrant.bot != self._trial and super().may_bench(entrant)

    def status(self, to_go: int) -> tuple[str, int | None]:
        """Count only the matches that the search has left."""
        return "Searching", self.budget - self.matches

    def play(self, run: Run, seed_is_drawn: bool) -> None:
        """Search until the search's budget is spent, and then check what was found."""
        self.enroll(run, seed_is_drawn, self._ranges)
        self._new_search()  # The seed may now be a stored one.
        run.play(self)
        if self.failure:
            return
        bots = self.dealer.lineup.roster.bots
        values = self._values(self._search.best())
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
        pairs_left = self._pairs - self._search.pairs
        self._batch = self._search.next_batch()[:pairs_left] if pairs_left else []
        self._tried: list[tuple[Trial, Trial]] = []

    def subjects(self, block: int) -> list[Subject]:
        """List the two settings of the block's pair, or none if it is beyond the present batch."""
        index = block - self._search.pairs
        if index >= len(self._batch):
            return []
        # Whole numbers may round to one setting, which is then played only once.
        return [self._subject(setting) for setting in dict.fromkeys(self._batch[index])]

    def deals_from(self, block: int) -> int:
        """Count two deals for each pair that the search has left."""
        return 2 * (self._pairs - block)

    def add(self, tables: list[Seated]) -> None:
        """Record a pair's results, and move the search on once its whole batch is in."""
        from harness.analysis.inference.spsa import Trial

        pair = self._batch[len(self._tried)]
        trials = []
        for setting, seated in zip(pair, tables, strict=False):  # Equal settings have one table.
            faulted = any(f.seat == seat for seat, match in seated for f in match.result.faults)
            trials.append(Trial(setting, summary(seated).place_score, faulted))
        self._tried.append((trials[0], trials[-1]))
        if len(self._tried) < len(self._batch):
            return
        self._search.learn(self._tried)
        self._path.append((self.matches, self._values(self._search.position())))
        self._next_batch()
        if self._search.pairs >= min(_PAIRS_TO_GIVE_UP, self._pairs):
            self.give_up_if_always_faulting()

    def _values(self, setting: Sequence[float]) -> Params:
        return dict(zip(self._ranges, setting, strict=True))

    def _subject(self, setting: Sequence[float]) -> Subject:
        manifest = with_values(self._bot, self._values(setting), self._start)
        return Subject(self._trial, manifest.values)

    def _details(self, best: Params) -> dict[str, TunedParam]:
        """Describe what the search found out about each parameter, given the best values."""
        details = {}
        influences = self._search.influences()
        for (name, span), influence in zip(self._ranges.items(), influences, strict=True):
            param = TunedParam(span.start, span.min, span.max, influence, at_bound=None)
            near = 0 if span.is_whole else _NEAR_A_BOUND * (span.max - span.min)
            if best[name] - span.min <= near:
                param.at_bound = "min"
            elif span.max - best[name] <= near:
                param.at_bound = "max"
            details[name] = param
        for hazard in self._search.hazards:
            name = list(details)[hazard.parameter]
            edge = int(hazard.safe) if self._ranges[name].is_whole else hazard.safe
            if hazard.first > hazard.safe:
                details[name].faults_above = edge
            else:
                details[name].faults_below = edge
        return details

    def result(self) -> Tuning:
        """Return the best values so far, with the check's result once that has begun."""
        best = self._values(self._search.best())
        fixed = {name: param.value for name, param in self._bot.params.items() if param.min is None}
        check = self._check.result() if self._check else None
        return Tuning(
            bot=self._start,
            params=best | fixed,
            improved=bool(check and check.verdict == "better"),
            matches=self.matches + (check.matches if check else 0),
            details=self._details(best),
            path=self._path,
            faults=self.faults,
            seed=self.dealer.seed,
            check=check,
            division=self.stored_as,
        )
