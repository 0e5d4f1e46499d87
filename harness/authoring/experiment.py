"""What a comparison and a tuning share: dealing, watching for a broken bot, and storing matches.

An experiment's deals follow from its seed and from its own earlier results, and from nothing else.
So it resumes by starting over. Each deal that the database already holds is read and not played,
and the experiment cannot tell the difference.
"""

from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import monotonic
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import msgspec

from harness.analysis.ratings import Tally
from harness.errors import HarnessError
from harness.execution.dispatcher import Dispatcher
from harness.execution.executor import Lineup
from harness.match.game_files import Book
from harness.match.records import Conditions, Fault, MatchSpec, PackedMatch, Params
from harness.reporter import Reporter
from harness.runs.seating import rotated
from harness.seeds import Stream, derive
from harness.storage.rows import Block, Entrant, Progress, StoredDivision, StoredExperiment
from harness.storage.writer import Writer
from harness.text import counted

_FAULTS_TO_GIVE_UP = 10  # Matches in a row.
_SAVE_RESULT_SECONDS = 2.0  # Working it out takes longer than storing a deal.

ResultT = TypeVar("ResultT")


class Subject(NamedTuple):
    """A bot that is being measured, perhaps with other values than its own."""

    name: str
    values: Params | None = None


class Deal(NamedTuple):
    """One seed, on which each subject takes every seat in turn, against the same opponents."""

    specs: list[MatchSpec]

    def by_subject(self, matches: Sequence[PackedMatch]) -> list[list[tuple[int, PackedMatch]]]:
        """Group the results by subject, each with the seat that the subject had."""
        players = self.specs[0].conditions.players
        seated = [(-s.rotation % players, m) for s, m in zip(self.specs, matches, strict=True)]
        return [seated[first : first + players] for first in range(0, len(seated), players)]


class Dealer(NamedTuple):
    """Makes an experiment's deals."""

    lineup: Lineup
    opponents: Sequence[str]
    conditions: Conditions
    book: Book | None
    seed: str

    def deal(self, number: int, subjects: Iterable[Subject], seeds_by_seat: bool) -> Deal:
        """Make a deal. With `seeds_by_seat`, a seat's bot gets one seed in all its matches."""
        seed, players = derive(self.seed, "compare", number), self.conditions.players
        # A test needs deals that are drawn alike and independently, opponents included.
        stream = Stream(seed, "opponents")
        others = stream.shuffled((stream.shuffled(self.opponents) * players)[: players - 1])
        opening = self.book.draw(self.seed, number) if self.book else ()
        bot_seed = derive(seed, "bot") if seeds_by_seat else ""
        return Deal(
            [
                self.lineup.match_spec(
                    self.conditions,
                    rotated((name, *others), rotation),
                    seed,
                    rotation,
                    values=None if values is None else {name: values},
                    opening=opening,
                    bot_seed=bot_seed,
                )
                for name, values in subjects
                for rotation in range(players)
            ]
        )


class FaultWatch:
    """Counts faults, and notices a bot that faults in match after match."""

    def __init__(self, excused: str | None = None) -> None:
        """The `excused` bot is expected to fault at times, and fails only if it always has."""
        self.counts: dict[str, dict[str, int]] = {}  # By bot, then kind.
        self.failure: str | None = None  # Why there can be no result.
        self._excused = excused
        self._streaks: Counter[str] = Counter()
        self._latest: dict[str, Fault] = {}
        self._ever_sound: set[str] = set()

    def add(self, bots: Sequence[str], faults: Sequence[Fault]) -> None:
        for fault in faults:
            kinds = self.counts.setdefault(fault.bot, {})
            kinds[fault.kind] = kinds.get(fault.kind, 0) + 1
            self._latest[fault.bot] = fault
        for bot in dict.fromkeys(bots):
            if all(fault.bot != bot for fault in faults):
                self._streaks[bot] = 0
                self._ever_sound.add(bot)
                continue
            self._streaks[bot] += 1
            if self._streaks[bot] >= _FAULTS_TO_GIVE_UP and bot != self._excused:
                self._give_up(bot)

    def give_up_on_the_never_sound(self) -> None:
        for bot in sorted(self._latest.keys() - self._ever_sound):
            self._give_up(bot)

    def _give_up(self, bot: str) -> None:
        last = self._latest[bot]
        cause = ": ".join([last.kind, last.message, *last.stderr.splitlines()[-1:]])
        self.failure = self.failure or (
            f"{bot} faulted in {counted(self._streaks[bot], 'match')} in a row, so there is no "
            f"verdict. Mend it first. Its last fault was {cause}"
        )


class Journal:
    """An experiment's own division in a database."""

    def __init__(
        self, writer: Writer, kind: str, key: str, dealer: Dealer, bots: Sequence[str], drawn: bool
    ) -> None:
        """Find the latest experiment with this key, or begin one. A `drawn` seed yields to its."""
        self._writer, self._tally = writer, Tally(None)
        earlier = (
            (division, found)
            for division in reversed(writer.divisions)
            if (found := division.experiment) and found.key == key and not found.failed
            if drawn or found.seed == dealer.seed
        )
        # Nothing tells whether a Python class has been edited since.
        resumed = None if dealer.lineup.guests else next(earlier, None)
        self.division, self._experiment = resumed or self._begin(kind, key, dealer, bots)
        self.seed = self._experiment.seed
        self._numbers = {entrant.bot: entrant.number for entrant in self.division.entrants}
        self._unread = deque(writer.results(self.division))
        self.stored = len(self._unread)
        last = writer.last_block(self.division)
        self._next_block = last[0].number + 1 if last else 0

    def _begin(
        self, kind: str, key: str, dealer: Dealer, bots: Sequence[str]
    ) -> tuple[StoredDivision, StoredExperiment]:
        writer, lineup, entrants = self._writer, dealer.lineup, list[Entrant]()
        for number, name in enumerate(dict.fromkeys(bots)):
            entrants.append(Entrant(number, name, lineup.version(name)))
            if bot := lineup.roster.bots.get(name):
                entrants[-1].params, entrants[-1].time = bot.manifest.values, bot.manifest.time
                writer.save_version(name, bot)
        name = f"{kind}-{1 + sum(each.format == kind for each in writer.divisions)}"
        division = StoredDivision(
            len(writer.divisions) + 1, name, dealer.conditions, kind, None, None, True, entrants
        )
        writer.divisions.append(division)
        writer.save_division(division)
        for entrant in entrants:
            writer.save_entrant(division, entrant)
        experiment = StoredExperiment(key, dealer.seed)
        writer.save_experiment(division, experiment)
        return division, experiment

    @property
    def is_read(self) -> bool:
        return not self._unread

    def read(self, deal: Deal) -> list[PackedMatch]:
        """Give the next stored deal's results, without their moves."""
        found = [self._unread.popleft() for _ in deal.specs if self._unread]
        if [spec for spec, _ in found] != deal.specs:
            raise HarnessError(
                f"the stored matches of {self.division.name} are not those that this harness "
                "would play, so it cannot go on from them; give another --seed or --database"
            )
        return [match for _, match in found]

    def write(self, deal: Deal, matches: Sequence[PackedMatch]) -> int:
        """Store a deal, and return the id of its first match."""
        writer, division, players = self._writer, self.division, self.division.conditions.players
        seatings = [tuple([self._numbers[bot] for bot in spec.bots]) for spec in deal.specs]
        tables, first_ids = seatings[::players], []
        block = Block(self._next_block, "", [], tables, len(tables))
        self._next_block += 1
        writer.save_block(division, block)
        played = list(zip(seatings, deal.specs, matches, strict=True))
        for position in range(len(tables)):
            own = played[position * players : (position + 1) * players]
            first_ids.append(writer.save_deal(division, block.number, position, own))
        for seating, _, match in played:
            seated, result = [division.entrants[number] for number in seating], match.result
            for entrant in self._tally.add(seated, result.scores, result.ranks, result.faults):
                writer.save_entrant(division, entrant)
        return first_ids[0]

    def save(self, result: object, total: int, finished: bool, failed: bool) -> None:
        """Commit the deals so far, with the result that they give."""
        plain: dict[str, Any] = msgspec.to_builtins(result)
        experiment = msgspec.structs.replace(self._experiment, result=plain, failed=failed)
        self._writer.save_experiment(self.division, experiment)
        self._writer.save_progress(self.division, Progress(total, "at most", finished))
        self._writer.commit()


class Runner(NamedTuple):
    """Where experiments are played, stored and reported."""

    dispatcher: Dispatcher
    writer: Writer | None
    reporter: Reporter


class Experiment(ABC, Generic[ResultT]):
    """A series of deals in progress. A subclass chooses the deals, and makes sense of them."""

    kind: Literal["comparison", "tuning"]

    def __init__(self, dealer: Dealer, bots: Sequence[str], budget: int, watch: FaultWatch) -> None:
        self.dealer, self.budget, self.watch = dealer, budget, watch
        self.matches, self._next_save = 0, 0.0
        self._bots = [*bots, *dealer.opponents]
        self._journal: Journal | None = None

    @property
    def failure(self) -> str | None:
        """Why there can be no verdict, if a bot has proved broken."""
        return self.watch.failure

    @property
    def division(self) -> str | None:
        """The name under which its matches are stored, if they are."""
        return self._journal.division.name if self._journal else None

    @abstractmethod
    def play(self, runner: Runner, seed_is_drawn: bool) -> None:
        """Play to the end. If the user gave no seed, a stored experiment's takes its place."""

    @abstractmethod
    def result(self) -> ResultT:
        """Say what is known so far. It may be called at any time, even after an interruption."""

    def _begin(self, runner: Runner, seed_is_drawn: bool, *settings: object) -> None:
        """Get ready to play. The `settings` are all else that the choice of deals depends on."""
        self._runner, dealer = runner, self.dealer
        if runner.writer:
            bots = dealer.lineup.roster.bots
            versions = [(name, name in bots and bots[name].fingerprint) for name in self._bots]
            facts = (self.kind, versions, dealer.conditions, settings)
            key = derive(msgspec.json.encode(facts, order="sorted").decode())
            journal = Journal(runner.writer, self.kind, key, dealer, self._bots, seed_is_drawn)
            self._journal, self.dealer = journal, dealer._replace(seed=journal.seed)
            if journal.stored:
                stored = counted(journal.stored, "match")
                runner.reporter.tell(f"Resuming {journal.division.name} after {stored}")

    def _play(
        self, deals: Iterable[Deal], status: Callable[[], tuple[str, int | None]]
    ) -> Iterator[tuple[Deal, list[PackedMatch]]]:
        """Yield each deal's results. `status` gives a label, and the matches expected in all."""
        journal, reporter, upcoming = self._journal, self._runner.reporter, iter(deals)
        while journal and not journal.is_read and (deal := next(upcoming, None)):
            yield self._counted(deal, journal.read(deal))
        for result in self._runner.dispatcher.play(upcoming):
            if result:
                first = journal.write(*result) if journal else self.matches + 1
                for number, match in enumerate(result[1], first):
                    for fault in match.result.faults:
                        reporter.fault(fault, f"match {number}")
                yield self._counted(*result)
                continue
            if self._runner.writer:
                self._runner.writer.commit()
            if monotonic() > self._next_save:
                self._save(finished=False)
            (label, total), before = status(), journal.stored if journal else 0
            reporter.progress(label, self.matches - before, total and total - before)

    def _counted(self, deal: Deal, matches: list[PackedMatch]) -> tuple[Deal, list[PackedMatch]]:
        self.matches += len(matches)
        for spec, match in zip(deal.specs, matches, strict=True):
            self.watch.add(spec.bots, match.result.faults)
        return deal, matches

    def _save(self, finished: bool) -> None:
        self._next_save = monotonic() + _SAVE_RESULT_SECONDS
        if self._journal:
            total = max(self.matches, self._journal.stored) if finished else self.budget
            self._journal.save(self.result(), total, finished, bool(self.failure))
