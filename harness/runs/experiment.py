"""What the planners of a comparison, a tuning and a history share: their deals and their division.

Each block is played on one seed. It has a table for each *subject*, which is a bot that is being
measured, and the opponents at those tables are the same.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

import msgspec

from harness.execution.lineup import Lineup
from harness.match.game_files import Book
from harness.match.records import Conditions, Fault, MatchSpec, PackedMatch, Params
from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.runs.annulment import adopt_limits, resumable_division, unfair_matches
from harness.runs.loop import Run
from harness.runs.planner import Deal, Plan, Planner
from harness.runs.seating import rotated
from harness.seeds import Stream, derive
from harness.storage.rows import Block, Entrant, StoredDivision, StoredExperiment
from harness.storage.writer import Writer
from harness.text import counted

ResultT = TypeVar("ResultT")
Seated = list[tuple[int, PackedMatch]]  # A subject's matches on one seed, each with its seat.


def with_seats(rotations: Sequence[PackedMatch]) -> Seated:
    """Pair each rotation of a deal with the seat that its subject had in it."""
    return [(-turn % len(rotations), match) for turn, match in enumerate(rotations)]


def describe_fault(fault: Fault) -> str:
    """Give a fault's kind and message, and the last line that the bot wrote to stderr."""
    return ": ".join([fault.kind, fault.message, *fault.stderr.splitlines()[-1:]])


class Subject(NamedTuple):
    """A bot that is being measured, with the parameter values to play with, or None for its own."""

    name: str
    values: Params | None = None


class Dealer(NamedTuple):
    """Makes an experiment's matches. Its deals are numbered from 0, and each has its own seed."""

    lineup: Lineup
    opponents: Sequence[str]
    conditions: Conditions
    book: Book | None
    seed: str

    def table(self, number: int, subject: str) -> tuple[str, ...]:
        """Return the bots at a subject's table in the deal with this number, the subject first."""
        players = self.conditions.players
        # A test needs deals that are drawn alike and independently, opponents included.
        stream = Stream(derive(self.seed, "compare", number), "opponents")
        others = (stream.shuffled(self.opponents) * players)[: players - 1]
        return (subject, *stream.shuffled(others))

    def specs(self, number: int, subject: Subject, seeds_by_seat: bool) -> list[MatchSpec]:
        """Make a subject's matches in the deal with this number, one for each rotation.

        With `seeds_by_seat`, whichever bot has a seat gets the same seed there in every rotation.
        """
        seed = derive(self.seed, "compare", number)
        table = self.table(number, subject.name)
        return [
            self.lineup.match_spec(
                self.conditions,
                rotated(table, rotation),
                seed,
                rotation,
                values=None if subject.values is None else {subject.name: subject.values},
                opening=self.book.draw(self.seed, number) if self.book else (),
                bot_seed=derive(seed, "bot") if seeds_by_seat else "",
            )
            for rotation in range(len(table))
        ]


class Experiment(Planner, Generic[ResultT]):
    """A planner that measures bots. A subclass chooses each block's subjects, and scores them."""

    kind: Literal["comparison", "tuning", "history"]
    learns = True
    precision = "at most"
    bench_after = 10
    seeds_by_seat = True

    def __init__(self, dealer: Dealer, subjects: Sequence[str], budget: int) -> None:
        self.dealer = dealer
        self.budget = budget
        self.matches = 0  # Those of the blocks that have been taken in whole.
        self.broken: str | None = None  # Why there can be no verdict, if a bot keeps failing.
        self.stored_as: str | None = None  # Its division's name, unless the database is scratch.
        self.saved: ResultT | None = None  # The result of the matches that are stored.
        self._bots = [*subjects, *dealer.opponents]
        self._unfinished_block: list[Seated] = []  # The tables so far of the block in play.
        self._faults: dict[str, Counter[str]] = {}

    @abstractmethod
    def play(self, run: Run, seed_is_drawn: bool) -> None:
        """Play to the end, resuming a stored experiment if there is one with the same settings.

        `seed_is_drawn` says that the user gave no seed, so that a stored experiment is resumed
        whatever its seed. A bot that keeps faulting raises nothing, but sets `failure`.
        """

    @abstractmethod
    def result(self) -> ResultT:
        """Return the result so far. It may be called at any time, even after an interruption."""

    @abstractmethod
    def subjects(self, block: int) -> list[Subject]:
        """List a block's subjects. The list is empty if the block cannot be planned now."""

    @abstractmethod
    def deals_from(self, block: int) -> int:
        """Count the deals that the budget allows from that block on."""

    @abstractmethod
    def add(self, tables: list[Seated]) -> None:
        """Take in one block's results, which are in the order of its subjects."""

    def result_so_far(self) -> ResultT:
        """Return the result after an interruption: the last one saved, or else the present one."""
        return self.saved or self.result()

    @property
    def failure(self) -> str | None:
        """Why there can be no verdict, or None if no bot has kept faulting."""
        return self.broken

    @property
    def faults(self) -> dict[str, dict[str, int]]:
        """The counts of faults, by bot and then by kind."""
        return {bot: dict(kinds) for bot, kinds in self._faults.items()}

    def deal_number(self, block: int) -> int:
        """Return the number of the dealer's deal that a block plays."""
        return block

    def plan(self, block: int, matches: Counter[int]) -> Plan | None:
        """Plan one table for each of the block's subjects."""
        number = self.deal_number(block)
        tables = [self.dealer.table(number, subject.name) for subject in self.subjects(block)]
        seatings = [tuple(self._entrant_numbers[name] for name in table) for table in tables]
        return Plan(seatings, self.deals_from(block)) if tables else None

    def deals(self, block: Block, positions: Iterable[int]) -> Iterator[Deal]:
        """Have the dealer make each subject's matches."""
        subjects = self.subjects(block.number)
        number = self.deal_number(block.number)
        for position in positions:
            specs = self.dealer.specs(number, subjects[position], self.seeds_by_seat)
            yield Deal(block, position, specs)

    def learn(self, deal: Deal, matches: Sequence[PackedMatch]) -> None:
        """Count the deal's faults, and call `add` once its whole block is in."""
        for match in matches:
            for fault in match.result.faults:
                self._faults.setdefault(fault.bot, Counter())[fault.kind] += 1
        self._unfinished_block.append(with_seats(matches))
        if len(self._unfinished_block) == deal.block.length:
            tables = self._unfinished_block
            self._unfinished_block = []
            self.matches += sum(map(len, tables))
            self.add(tables)

    def last_fault(self, entrant: Entrant) -> str:
        """Describe the latest stored fault of an entrant, which must have one."""
        faulted = self._writer.matches(self.division, faulted=True, latest_first=True)
        faults = (fault for match in faulted for fault in match.faults if fault.bot == entrant.bot)
        return describe_fault(next(faults))

    def note_bench(self, entrant: Entrant, reporter: Reporter | None = None) -> None:
        """End the experiment with a `failure`, unless it has one already."""
        self.broken = self.broken or (
            f"{entrant.bot} faulted in {counted(entrant.faults_in_a_row, 'match')} in a row, so "
            f"there is no verdict. Mend it first. Its last fault was {self.last_fault(entrant)}"
        )

    def give_up_if_always_faulting(self) -> None:
        """Treat each bot that has faulted in every one of its matches as benched."""
        for entrant in self.division.entrants:
            if entrant.faults_in_a_row == entrant.matches > 0:
                self.note_bench(entrant)

    def save(self, writer: Writer, is_between_plans: bool) -> None:
        """Save the result so far, unless the database is scratch."""
        assert self.division.experiment
        if writer.is_scratch:
            return
        self.saved = self.result()
        experiment = msgspec.structs.replace(
            self.division.experiment,
            result=msgspec.to_builtins(self.saved),
            failed=bool(self.failure),
        )
        writer.save_experiment(self.division, experiment)

    def enroll(self, run: Run, seed_is_drawn: bool, *settings: object) -> None:
        """Call `enroll_in` with a run's writer, limits and reporter."""
        self.enroll_in(run.writer, run.resources, run.reporter, seed_is_drawn, *settings)

    def enroll_in(
        self,
        writer: Writer,
        resources: ResourceLimits,
        reporter: Reporter,
        seed_is_drawn: bool,
        *settings: object,
    ) -> None:
        """Resume the stored experiment that has the same bots and settings, or else begin one.

        `settings` are whatever else the choice of deals depends on. `seed_is_drawn` is as in
        `play`.
        """
        self._writer = writer
        key = self._resume_key(settings)
        division = self._find_stored(key, resources, seed_is_drawn) or self._begin(key)
        assert division.experiment
        self.division = division
        self.dealer = self.dealer._replace(seed=division.experiment.seed)
        self._entrant_numbers = {entrant.bot: entrant.number for entrant in division.entrants}
        self.stored_as = None if writer.is_scratch else division.name
        if adopt_limits(writer, division, resources):
            writer.rate_again(division)
        writer.save_division(division)
        if stored := writer.count_matches(division):
            reporter.tell(f"Resuming {division.name} after {counted(stored, 'match')}")

    def _resume_key(self, settings: tuple[object, ...]) -> str:
        """Digest everything but the seed that must be the same for an experiment to be resumed."""
        bots = self.dealer.lineup.roster.bots
        # A bot that is not in the roster has no fingerprint, and False goes in its place.
        versions = [(name, name in bots and bots[name].fingerprint.parts()) for name in self._bots]
        facts = (self.kind, versions, self.dealer.conditions, settings)
        return derive(msgspec.json.encode(facts, order="sorted").decode())

    def _find_stored(
        self, key: str, resources: ResourceLimits, seed_is_drawn: bool
    ) -> StoredDivision | None:
        """Find the division of a stored experiment that can be resumed."""
        if self.dealer.lineup.guests:
            return None  # Nothing tells whether a Python class has been edited since.
        candidates = []
        for division in reversed(self._writer.divisions):
            stored = division.experiment
            if stored is None or stored.key != key or stored.failed:
                continue
            if not seed_is_drawn and stored.seed != self.dealer.seed:
                continue
            # A tuning cannot replay a deal, since another result would change the rest of its path.
            if self.kind == "tuning" and unfair_matches(self._writer, division, resources):
                continue
            candidates.append(division)
        return resumable_division(candidates, resources)

    def _begin(self, key: str) -> StoredDivision:
        writer, kind = self._writer, self.kind
        earlier = sum(stored.format == kind for stored in writer.divisions)
        name = f"{kind}-{earlier + 1}"
        division = writer.add_division(name, self.dealer.conditions, kind)
        division.experiment = StoredExperiment(key, self.dealer.seed)
        for bot in dict.fromkeys(self._bots):
            self.add_entrant(division, bot)
        return division

    def add_entrant(self, division: StoredDivision, name: str) -> Entrant:
        """Add a bot of the lineup to the division, and save it with its version."""
        lineup = self.dealer.lineup
        entrant = Entrant(len(division.entrants), name, lineup.version(name))
        if bot := lineup.roster.bots.get(name):
            entrant.params = bot.manifest.values
            entrant.time = bot.manifest.time
            self._writer.save_version(name, bot)
        division.entrants.append(entrant)
        self._writer.save_entrant(division, entrant)
        return entrant
