"""What the planners of a comparison, a tuning and a history share: their deals and their division.

Each block is one seed. It has a table for each bot that is being measured, with the same opponents.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

import msgspec

from harness.execution.executor import Lineup
from harness.match.game_files import Book
from harness.match.records import Conditions, Fault, MatchSpec, PackedMatch, Params
from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.runs.loop import Run
from harness.runs.planner import Deal, Plan, Planner
from harness.runs.schedule import adopt_limits, under_limits, unfair_matches
from harness.runs.seating import rotated
from harness.seeds import Stream, derive
from harness.storage.rows import Block, Entrant, StoredDivision, StoredExperiment
from harness.storage.writer import Writer
from harness.text import counted

ResultT = TypeVar("ResultT")
Seated = list[tuple[int, PackedMatch]]  # A subject's matches on one seed, each with its seat.


def with_seats(rotations: Sequence[PackedMatch]) -> Seated:
    """Pair each match of a table with the seat that its subject had."""
    return [(-turn % len(rotations), match) for turn, match in enumerate(rotations)]


def describe_fault(fault: Fault) -> str:
    return ": ".join([fault.kind, fault.message, *fault.stderr.splitlines()[-1:]])


class Subject(NamedTuple):
    """A bot that is being measured, perhaps with other values than its own."""

    name: str
    values: Params | None = None


class Dealer(NamedTuple):
    """Makes an experiment's matches."""

    lineup: Lineup
    opponents: Sequence[str]
    conditions: Conditions
    book: Book | None
    seed: str

    def table(self, number: int, subject: str) -> tuple[str, ...]:
        """Seat a subject first at the table of the nth seed."""
        players = self.conditions.players
        # A test needs deals that are drawn alike and independently, opponents included.
        stream = Stream(derive(self.seed, "compare", number), "opponents")
        others = stream.shuffled((stream.shuffled(self.opponents) * players)[: players - 1])
        return (subject, *others)

    def specs(self, number: int, subject: Subject, seeds_by_seat: bool) -> list[MatchSpec]:
        """Make the rotations of a table. With `seeds_by_seat`, a seat's bot has one seed in all."""
        seed, table = derive(self.seed, "compare", number), self.table(number, subject.name)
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
    """A subclass chooses the subjects of each seed, and makes sense of their results."""

    kind: Literal["comparison", "tuning", "history"]
    learns = True
    precision = "at most"
    bench_after = 10
    seeds_by_seat = True

    def __init__(self, dealer: Dealer, subjects: Sequence[str], budget: int) -> None:
        self.dealer, self.budget = dealer, budget
        self.matches = 0
        self.broken: str | None = None  # Why there can be no verdict, if a bot keeps failing.
        self.stored_as: str | None = None  # The name of its division, if a database keeps that.
        self.saved: ResultT | None = None  # The result of the matches that are stored.
        self._bots = [*subjects, *dealer.opponents]
        self._seated: list[Seated] = []  # The tables of a block whose last has yet to come.
        self._faults: dict[str, Counter[str]] = {}

    @abstractmethod
    def play(self, run: Run, seed_is_drawn: bool) -> None:
        """Play to the end. If the user gave no seed, a stored experiment's takes its place."""

    @abstractmethod
    def result(self) -> ResultT:
        """Say what is known so far. It may be called at any time, even after an interruption."""

    @abstractmethod
    def subjects(self, block: int) -> list[Subject]:
        """List who is measured on the seed of that number. Nobody, if that cannot be said yet."""

    @abstractmethod
    def deals_from(self, block: int) -> int:
        """Count the deals that the budget allows from that block on."""

    @abstractmethod
    def add(self, tables: list[Seated]) -> None:
        """Take in one seed's results, by subject."""

    def result_so_far(self) -> ResultT:
        """Give the result after an interruption: that of the stored matches, if any are stored."""
        return self.saved or self.result()

    @property
    def failure(self) -> str | None:
        return self.broken

    @property
    def faults(self) -> dict[str, dict[str, int]]:
        """The counts of faults, by bot and then by kind."""
        return {bot: dict(kinds) for bot, kinds in self._faults.items()}

    def deal_number(self, block: int) -> int:
        """Say which of the dealer's seeds a block is played on."""
        return block

    def plan(self, block: int, matches: Counter[int]) -> Plan | None:
        number = self.deal_number(block)
        tables = [self.dealer.table(number, subject.name) for subject in self.subjects(block)]
        seatings = [tuple(self._numbers[name] for name in table) for table in tables]
        return Plan(seatings, self.deals_from(block)) if tables else None

    def deals(self, block: Block, positions: Iterable[int]) -> Iterator[Deal]:
        subjects, number = self.subjects(block.number), self.deal_number(block.number)
        for position in positions:
            specs = self.dealer.specs(number, subjects[position], self.seeds_by_seat)
            yield Deal(block, position, specs)

    def learn(self, deal: Deal, matches: Sequence[PackedMatch]) -> None:
        for fault in (fault for match in matches for fault in match.result.faults):
            self._faults.setdefault(fault.bot, Counter())[fault.kind] += 1
        self._seated.append(with_seats(matches))
        if len(self._seated) == deal.block.length:
            tables, self._seated = self._seated, []
            self.matches += sum(map(len, tables))
            self.add(tables)

    def last_fault(self, entrant: Entrant) -> str:
        faulted = self._writer.matches(self.division, faulted=True, latest_first=True)
        own = (fault for match in faulted for fault in match.faults if fault.bot == entrant.bot)
        return describe_fault(next(own))

    def note_bench(self, entrant: Entrant, reporter: Reporter | None = None) -> None:
        self.broken = self.broken or (
            f"{entrant.bot} faulted in {counted(entrant.faults_in_a_row, 'match')} in a row, so "
            f"there is no verdict. Mend it first. Its last fault was {self.last_fault(entrant)}"
        )

    def give_up_on_the_never_sound(self) -> None:
        for entrant in self.division.entrants:
            if entrant.faults_in_a_row == entrant.matches > 0:
                self.note_bench(entrant)

    def save(self, writer: Writer, is_between_plans: bool) -> None:
        assert self.division.experiment
        if writer.is_scratch:
            return
        self.saved = self.result()
        result, failed = msgspec.to_builtins(self.saved), bool(self.failure)
        experiment = msgspec.structs.replace(self.division.experiment, result=result, failed=failed)
        writer.save_experiment(self.division, experiment)

    def enrol(self, run: Run, seed_is_drawn: bool, *settings: object) -> None:
        self.enrol_in(run.writer, run.resources, run.reporter, seed_is_drawn, *settings)

    def enrol_in(
        self,
        writer: Writer,
        resources: ResourceLimits,
        reporter: Reporter,
        seed_is_drawn: bool,
        *settings: object,
    ) -> None:
        """Find the stored experiment to go on with, or begin one.

        The `settings` are all else that the choice of deals depends on.
        """
        self._writer, dealer, bots = writer, self.dealer, self.dealer.lineup.roster.bots
        versions = [(name, name in bots and bots[name].fingerprint.parts()) for name in self._bots]
        facts = (self.kind, versions, dealer.conditions, settings)
        key = derive(msgspec.json.encode(facts, order="sorted").decode())
        earlier = [
            division
            for division in reversed(writer.divisions)
            if (found := division.experiment) and found.key == key and not found.failed
            if seed_is_drawn or found.seed == dealer.seed
            # A search takes another path from the first result that changes.
            if self.kind != "tuning" or not unfair_matches(writer, division, resources)
        ]
        # Nothing tells whether a Python class has been edited since.
        resumed = None if dealer.lineup.guests else under_limits(earlier, resources)
        self.division = division = resumed or self._begin(key)
        assert division.experiment
        self.dealer = dealer._replace(seed=division.experiment.seed)
        self._numbers = {entrant.bot: entrant.number for entrant in division.entrants}
        self.stored_as = None if writer.is_scratch else division.name
        if adopt_limits(writer, division, resources):
            writer.rate_again(division)
        writer.save_division(division)
        if stored := writer.count_matches(division):
            reporter.tell(f"Resuming {division.name} after {counted(stored, 'match')}")

    def _begin(self, key: str) -> StoredDivision:
        writer, kind = self._writer, self.kind
        name = f"{kind}-{1 + sum(each.format == kind for each in writer.divisions)}"
        division = writer.add_division(name, self.dealer.conditions, kind)
        division.experiment = StoredExperiment(key, self.dealer.seed)
        for bot in dict.fromkeys(self._bots):
            self.add_entrant(division, bot)
        return division

    def add_entrant(self, division: StoredDivision, name: str) -> Entrant:
        lineup = self.dealer.lineup
        entrant = Entrant(len(division.entrants), name, lineup.version(name))
        if bot := lineup.roster.bots.get(name):
            entrant.params, entrant.time = bot.manifest.values, bot.manifest.time
            self._writer.save_version(name, bot)
        division.entrants.append(entrant)
        self._writer.save_entrant(division, entrant)
        return entrant
