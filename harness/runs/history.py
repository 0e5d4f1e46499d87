"""Rates a bot's revisions in one division. Each plays the same deals against the same opponents.

The opponents are the *anchor*, which stands at 0 Elo. By default it is one of the revisions.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count, pairwise

from msgspec import Struct
from msgspec.structs import replace

from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.runs.comparison import elo, summary
from harness.runs.experiment import Dealer, Experiment, Seated, Subject, with_seats
from harness.runs.loop import Run
from harness.storage.rows import Entrant, Progress
from harness.storage.store import Store
from harness.storage.writer import Writer
from harness.text import counted, listed, shorten
from harness.versions.snapshot import Fingerprint, Snapshot

_ALPHA = 0.05
_SWEEP = 0.95  # A mean place score beyond this leaves no room to tell revisions apart.


class Commit(Struct):
    """One revision of a history, with the fields of `--json`."""

    commit: str
    subject: str
    version: str | None = None  # None if the bot could not be read there.
    elo: float | None = None
    elo_interval: tuple[float, float] | None = None
    change: float | None = None  # In Elo, since the last revision that has one.
    verdict: str | None = None  # On that change, as a comparison gives it.
    matches: int = 0
    faults: dict[str, int] = {}
    problem: str | None = None  # Why it has no Elo.
    name: str | None = None  # Of the bot that plays this version.

    @property
    def title(self) -> str:
        """The short hash and the start of the subject."""
        return f"{self.commit[:7]} {shorten(self.subject, 60)}"


class History(Struct):
    """The result of `harness history`, with the fields of `--json`."""

    revisions: list[Commit]
    skipped: list[str]  # The commits that left the version as it was.
    bot: str
    against: list[str]
    game: str
    players: int
    options: dict[str, int | str]
    seed: str
    division: str | None = None

    def sentences(self) -> list[str]:
        """Put the result into words, the commits that hurt first."""
        hurt = [commit for commit in self.revisions if commit.verdict == "worse"]
        hurt.sort(key=lambda commit: commit.change or 0)
        rated = [commit for commit in self.revisions if commit.elo is not None]
        broken = [commit.commit[:7] for commit in self.revisions if commit.problem]
        lines = [f"Worse at {commit.title}: {commit.change:+z.0f} Elo." for commit in hurt]
        if not hurt:
            lines.append(f"No commit clearly made {self.bot} weaker.")
        if broken:
            lines.append(f"It cannot play at {listed(broken, most=6)}.")
        if rated:
            anchor = listed([*dict.fromkeys(self.against)], most=6)
            lines.append(
                f"{rated[-1].commit[:7]} stands at {rated[-1].elo:+z.0f} Elo from {anchor}."
            )
        if sum(abs(commit.elo or 0) > elo(_SWEEP) for commit in rated) > 1:
            lines.append(
                "Some revisions win or lose nearly every match, which hides the gaps between "
                "them; give an opponent nearer to their strength with --against."
            )
        if self.skipped:
            lines.append(f"{counted(len(self.skipped), 'commit')} left the version as it was.")
        return lines


def name_revisions(
    revisions: Sequence[tuple[Commit, Snapshot]],
    stem: str,
    others: dict[str, Snapshot],
    store: Store,
) -> None:
    """Set each commit's `name` to `STEM@HASH`, after the first commit that had its version.

    A version that a stored history has played keeps its name from there. The names of the `others`,
    which are the opponents, are never used.
    """
    taken: dict[str, Fingerprint] = {name: bot.fingerprint for name, bot in others.items()}
    for division in store.divisions:
        if division.format != HistoryRun.kind:
            continue
        for entrant in division.entrants:
            if stored := store.version(entrant.bot, entrant.version):
                taken.setdefault(entrant.bot, stored.fingerprint)
    for commit, bot in revisions:
        known = (name for name in taken if name.startswith(f"{stem}@") and name not in others)
        commit.name = next((name for name in known if taken[name] == bot.fingerprint), None)
        if not commit.name:
            # What git ignores is taken as it is now, so one commit may have had another version.
            plain = f"{stem}@{commit.commit[:7]}"
            names = chain([plain], (f"{plain}-{number}" for number in count(2)))
            commit.name = next(name for name in names if name not in taken)
            taken[commit.name] = bot.fingerprint


class HistoryRun(Experiment[History]):
    """A history in progress, which plays one revision at a time.

    Call `begin`, then `choose_revision` and `play` for each revision that `needs_matches`, and then
    `finish`. Its budget is in deals for each revision.
    """

    kind = "history"
    learns = False
    precision = "exactly"

    def __init__(self, history: History, dealer: Dealer, margin: float, deals: int) -> None:
        super().__init__(dealer, (), deals)
        self.history = history
        self._margin = margin
        self.problems: dict[str, str] = {}  # By bot: why it cannot be rated.
        self._scores: dict[str, list[float]] = defaultdict(list)  # By bot, and then by deal.
        self._entrants: dict[str, Entrant] = {}
        self._subject = ""

    def begin(
        self,
        anchors: Sequence[str],
        writer: Writer,
        resources: ResourceLimits,
        reporter: Reporter,
        seed_is_drawn: bool,
    ) -> None:
        """Make `anchors` the opponents, and read what a stored history against them has played."""
        self.dealer = self.dealer._replace(opponents=anchors)
        self._bots = list(anchors)
        # The limits are part of its key. A change would otherwise annul and replay the deals of
        # revisions that this run does not have.
        self.enroll_in(writer, resources, reporter, seed_is_drawn, self.history.bot, resources)
        for stored, results in writer.results(self.division):
            self._scores[stored[0].bots[0]].append(summary(with_seats(results)).place_score)
        self._entrants = {entrant.bot: entrant for entrant in self.division.entrants}
        for entrant in self.division.entrants:
            if entrant.benched:
                self.note_bench(entrant)

    def needs_matches(self, name: str) -> bool:
        """Whether a revision lacks deals. The anchor, and one with a problem, need none."""
        is_short = len(self._scores[name]) < self.budget
        return is_short and not (self._is_the_anchor(name) or name in self.problems)

    def choose_revision(self, name: str) -> None:
        """Choose the revision that `play` plays next."""
        self._subject = name

    def play(self, run: Run, seed_is_drawn: bool) -> None:
        """Play the deals that the chosen revision still lacks."""
        name = self._subject
        if name not in self._entrants:
            self._entrants[name] = self.add_entrant(self.division, name)
            self._entrant_numbers[name] = self._entrants[name].number
        self._first_block = run.writer.next_block_number(self.division) - len(self._scores[name])
        run.play(self)

    def finish(self) -> None:
        """Mark the division as finished, and commit its result."""
        self.give_up_if_always_faulting()
        matches = self._writer.count_matches(self.division)
        self._writer.save_progress(self.division, Progress(matches, "exactly", finished=True))
        self.save(self._writer, is_between_plans=True)
        self._writer.commit()

    @property
    def is_over(self) -> bool:
        """Whether the chosen revision is done, or an opponent has failed."""
        return bool(self.failure) or not self.needs_matches(self._subject)

    @property
    def is_waiting(self) -> bool:
        """Always true: until `finish`, other revisions may be still to come."""
        return True

    def deal_number(self, block: int) -> int:
        """Count from the chosen revision's first block, so that all play the same deals."""
        return block - self._first_block

    def subjects(self, block: int) -> list[Subject]:
        """List the chosen revision, until it has had its deals."""
        return [Subject(self._subject)] if self.deals_from(block) > 0 else []

    def deals_from(self, block: int) -> int:
        """Count the deals that the chosen revision has left."""
        return self.budget - self.deal_number(block)

    def add(self, tables: list[Seated]) -> None:
        """Record the chosen revision's mean place score in the deal."""
        self._scores[self._subject].append(summary(tables[0]).place_score)

    def status(self, to_go: int) -> tuple[str, int | None]:
        """Label the progress with the chosen revision's name."""
        return self._subject, to_go

    def note_bench(self, entrant: Entrant, reporter: Reporter | None = None) -> None:
        """Record a revision's problem. Only a benched opponent ends the whole history."""
        if entrant.bot in self.dealer.opponents:
            super().note_bench(entrant)
        else:
            self.problems[entrant.bot] = (
                f"it faulted in {counted(entrant.faults_in_a_row, 'match')} in a row. "
                f"Its last fault was {self.last_fault(entrant)}"
            )

    def _is_the_anchor(self, name: str) -> bool:
        return {*self.dealer.opponents} == {name}

    def _scores_of(self, name: str | None) -> list[float]:
        """Give a revision's mean place score in each deal. The anchor's is exactly one half."""
        if name is None or name in self.problems:
            return []
        if self._is_the_anchor(name):
            return [0.5] * self.budget
        return self._scores[name][: self.budget]

    def result(self) -> History:
        """Rate each revision, and judge its change from the rated revision before it."""
        # NumPy is slow to load, and `check-bot` and `debug` do without it.
        from harness.analysis.inference.sequential import FixedTest

        revisions = [self._rated(commit) for commit in self.history.revisions]
        rated = [commit for commit in revisions if commit.elo is not None]
        for before, after in pairwise(rated):
            # The chance of a false alarm is shared among all the steps.
            test = FixedTest(self._margin, _ALPHA / (len(rated) - 1), bound=0.5)
            old_scores, new_scores = self._scores_of(before.name), self._scores_of(after.name)
            for old, new in zip(old_scores, new_scores, strict=False):
                test.add(new - old)
            after.change = (after.elo or 0) - (before.elo or 0)
            if after.name == before.name:
                after.verdict = "equal"
            else:
                after.verdict = test.verdict or "undecided"
        return replace(
            self.history,
            revisions=revisions,
            against=list(self.dealer.opponents),
            seed=self.dealer.seed,
            division=self.stored_as,
        )

    def _rated(self, commit: Commit) -> Commit:
        """Return a copy of a commit, with its Elo, matches, faults and problem filled in."""
        from harness.analysis.inference.sequential import FixedTest

        name = commit.name or ""
        scores = self._scores_of(commit.name)
        faults = self._entrants[name].faults if name in self._entrants else {}
        rated = replace(commit, problem=self.problems.get(name, commit.problem), faults=faults)
        if scores and self._is_the_anchor(name):
            rated.elo = 0.0
            rated.elo_interval = (0.0, 0.0)
        elif scores:
            test = FixedTest(self._margin, _ALPHA, bound=0.5)
            for score in scores:
                test.add(score - 0.5)
            low, high = test.interval
            rated.elo = elo(0.5 + test.effect)
            rated.elo_interval = (elo(0.5 + low), elo(0.5 + high))
            rated.matches = len(scores) * self.dealer.conditions.players
        return rated
