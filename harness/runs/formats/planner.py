"""The planner of a tournament's division: it gives the format's tables their seeds and openings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from harness.config.formats import least_bots
from harness.config.settings import Division
from harness.match.game_files import Opening
from harness.match.records import MatchSetup, MatchSpec
from harness.reporter import Reporter
from harness.runs.formats import FORMATS
from harness.runs.formats.base import PlanningContext
from harness.runs.formats.seeds import deal_seed, division_seed, shared_seeds_of
from harness.runs.planner import Deal, Plan, Planner
from harness.runs.seating import rotated
from harness.seeds import derive
from harness.storage.rows import Block, Entrant, FormatStandings, Seating, StoredDivision
from harness.storage.store import Store
from harness.storage.writer import Writer
from harness.text import counted


class FormatPlanner(Planner):
    """Plans a tournament's division with its format.

    `settings` is the division as the config has it, and `seed` is the whole tournament's.
    """

    def __init__(
        self,
        settings: Division,
        division: StoredDivision,
        store: Store,
        seed: str,
        bench_after: int | None,
    ) -> None:
        self.division = division
        self.bench_after = bench_after
        self._settings = settings
        self._store = store
        self._format = FORMATS[settings.format]
        self._seed = division_seed(seed, division)
        self.adaptive = self._format.adaptive
        current = {entrant.bot: entrant for entrant in division.entrants if entrant.current}
        self.entered: list[Entrant] = [current[name] for name in settings.bots]
        field = [entrant.number for entrant in self.entered]
        self.key = derive(
            settings.format,
            *(field if self._format.seeded else sorted(field)),
            repr((settings.matches_per_bot, settings.rounds, settings.advance)),
        )
        self._openings: dict[str, Opening] = {}  # By the deal's seed.
        self._openings_drawn: int | None = None

    @property
    def is_over(self) -> bool:
        """Whether too few bots are off the bench for the format to go on."""
        needed = max(least_bots(self._settings.format), min(2, len(self.entered)))
        active = (entrant for entrant in self.entered if not entrant.benched)
        return len(list(islice(active, needed))) < needed

    @property
    def is_waiting(self) -> bool:
        """Whether the division's bots have yet to qualify."""
        return self.division.stage.is_waiting

    def plan(self, block: int, matches: Counter[int]) -> Plan | None:
        """Ask the format for the block."""
        return self._format.plan(self._context(block, matches))

    def standings(self) -> FormatStandings | None:
        """Return the standings of a Swiss or knockout. None for other formats, or with no field."""
        return self._format.standings(self._context(0, Counter())) if self.entered else None

    def other_contests(self) -> tuple[tuple[int, int], ...]:
        """Return the spans of stored blocks that are not rounds of the Swiss or knockout in force.

        Each is the number of its first block and of its last. Other formats have none.
        """
        if not self._format.has_rounds:
            return ()
        rounds = self._context(0, Counter()).rounds
        last_block = self._store.next_block_number(self.division) - 1
        if rounds:
            spans = [(0, rounds[0].number - 1), (rounds[-1].number + 1, last_block)]
        else:
            spans = [(0, last_block)]
        return tuple((first, last) for first, last in spans if first <= last)

    def continues_contest(self) -> bool:
        """Whether the last stored block was planned for the present field and format."""
        last = self._store.last_block(self.division)
        return last is not None and last[0].contest_key == self.key

    def _context(self, block: int, matches: Counter[int]) -> PlanningContext:
        """Gather what the format plans from, with the rounds of any contest that is in force."""
        context = PlanningContext(
            self._settings, self.division, self._store, self._seed, block, [], self.entered, matches
        )
        if not self._format.has_rounds:
            return context
        with_rounds = context._replace(rounds=self._store.rounds(self.division, self.key))
        if not with_rounds.rounds or self.continues_contest():
            return with_rounds
        # The field is back to what it once was. That contest stands if it was played to its end.
        last = with_rounds.rounds[-1]
        matches_in_last = sum(1 for _ in self._store.matches(self.division, block=last.number))
        is_whole = matches_in_last == last.length * context.seats
        return with_rounds if is_whole and self._format.plan(with_rounds) is None else context

    def note_bench(self, entrant: Entrant, reporter: Reporter) -> None:
        """Warn of the bench."""
        self._openings_drawn = None  # Count again, so that skipped deals use up no openings.
        reporter.warn(
            f"{entrant.bot} is benched in {self.division.name} after faults in "
            f"{counted(entrant.faults_in_a_row, 'match')} in a row; mend it, or pass --no-bench"
        )

    def save(self, writer: Writer, is_between_plans: bool) -> None:
        """Save the format's standings, but only between rounds."""
        if is_between_plans:
            self.division.contest = self.standings()
            writer.save_division(self.division)

    def deals(self, block: Block, positions: Iterable[int]) -> Iterator[Deal]:
        """Give each table its seed and opening."""
        division = self.division
        named = not any(entrant.lot for entrant in self.entered)
        shared_seeds = shared_seeds_of(self._format, self._seed, division, block, named)
        for position in positions:
            seating = block.seatings[position % len(block.seatings)]
            seed = shared_seeds.get(position) or deal_seed(
                self._seed, division, block, position, seating, named
            )
            opening = self._opening(seed, block)
            specs = [self._spec(seating, seed, turn, opening) for turn in range(len(seating))]
            yield Deal(block, position, specs)

    def _spec(self, seating: Seating, seed: str, rotation: int, opening: Opening) -> MatchSpec:
        seated = [self.division.entrants[number] for number in rotated(seating, rotation)]
        bots = tuple(entrant.bot for entrant in seated)
        versions = tuple(entrant.version for entrant in seated)
        params = [entrant.params for entrant in seated]
        time = [entrant.time for entrant in seated]
        setup = MatchSetup.of_seats(params, time, opening=opening)
        return MatchSpec(self.division.conditions, bots, versions, seed, rotation, setup)

    def _opening(self, seed: str, block: Block) -> Opening:
        """Draw the next opening from the book, unless an earlier table had this deal."""
        book = self._settings.book
        if not book:
            return ()
        if self._openings_drawn is None:
            self._openings_drawn = self._store.count_deals(self.division)
            stored = self._store.matches(self.division, block=block.number, void=True)
            self._openings = {match.seed: match.setup.opening for match in stored}
        if seed not in self._openings:
            self._openings[seed] = book.draw(self._seed, self._openings_drawn)
            self._openings_drawn += 1
        return self._openings[seed]
