"""Works out a division's next deals, from wherever the store has got to.

A format plans a block at a time: a list of seatings. Each seating is played as one deal, in every
rotation of its seats. The store only ever holds whole deals, in this order, together with the block
that each belongs to. So a schedule keeps no state between runs. It reads the last stored block
that counts, finishes what is left of it, and asks the format for the next.

A format that is not adaptive is asked ahead of the results, and is told how many matches each bot
will have had by then. An adaptive one is asked only when all earlier deals are stored.

A seating with a benched or removed bot is skipped, and later blocks are planned without that bot.
Editing a bot needs no rule of its own: it counts as removing one entrant and adding another.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import json

from harness.config.formats import least_bots
from harness.config.settings import Division
from harness.match.game_files import Opening
from harness.match.records import MatchSetup, MatchSpec
from harness.runs.formats import FORMATS
from harness.runs.formats.base import Format, PlanningContext
from harness.runs.seating import rotated
from harness.seeds import derive
from harness.storage.rows import Block, Entrant, FormatStandings, Seating, StoredDivision
from harness.storage.store import Store

_NO_BLOCK = Block(-1, "", [], [], 0)


class Deal(NamedTuple):
    block: Block
    position: int
    by_rotation: list[Seating]  # By rotation, like the specs.
    specs: list[MatchSpec]


class Schedule:
    def __init__(self, division: Division, stored: StoredDivision, store: Store, seed: str) -> None:
        self._division, self._stored, self._store = division, stored, store
        self._format = FORMATS[division.format]
        self._seed = division_seed(seed, stored)
        current = {entrant.bot: entrant for entrant in stored.entrants if entrant.current}
        self.entered: list[Entrant] = [current[name] for name in division.bots]
        field = [entrant.number for entrant in self.entered]
        self._contest_key = derive(
            division.format,
            *(field if self._format.seeded else sorted(field)),
            repr((division.matches_per_bot, division.rounds, division.advance)),
        )
        self._dealt = 0
        self._expected = 0
        self._openings: dict[str, Opening] = {}  # By the deal's seed.
        self._openings_drawn = 0

    def upcoming(self) -> Iterator[Deal]:
        """Yield the deals that can be planned without more results: none, once it is finished.

        Call it again when all have been stored, or when a bot is benched.
        """
        self._dealt = self._expected = 0
        active = {entrant.number for entrant in self.entered if not entrant.benched}
        if len(active) < max(least_bots(self._division.format), min(2, len(self.entered))):
            return
        matches = Counter({entrant.number: entrant.matches for entrant in self.entered})
        block, first = self._store.last_block(self._stored) or (_NO_BLOCK, 0)
        number = self._store.next_block_number(self._stored)
        if self._division.book:
            self._openings_drawn = self._store.count_deals(self._stored)
            latest = self._store.matches(self._stored, block=block.number)
            self._openings = {match.seed: match.setup.opening for match in latest}
        if block.groups and not self.continues_contest():
            first = block.length
        while True:
            cycle = len(block.seatings)
            # By index in the block's tables: how many times each is still to be played.
            times = {
                index: len(range(index, block.length, cycle)) - len(range(index, first, cycle))
                for index, seating in enumerate(block.seatings)
                if active.issuperset(seating)
            }
            for index, count in times.items():
                seating = block.seatings[index]
                matches.update(dict.fromkeys(seating, count * len(seating)))
            left = sum(times.values())
            # Planning one block ahead tells how much is to come.
            must_wait = self._format.adaptive and left
            plan = None if must_wait else self._format.plan(self._context(number, matches))
            to_go = left + (plan.deals_to_go if plan else 0)
            self._expected = max(self._dealt + to_go, self._expected if must_wait else 0)
            shared_seeds = (
                shared_seeds_of(self._format, self._seed, self._stored, block) if left else {}
            )
            for position in range(first, block.length) if left else ():
                if position % cycle in times:
                    self._dealt += 1
                    yield self._deal(block, position, shared_seeds.get(position))
            if plan is None:
                return
            groups, length = list(plan.groups), plan.length or len(plan.seatings)
            block = Block(number, self._contest_key, groups, plan.seatings, length)
            number, first = number + 1, 0

    def continues_contest(self) -> bool:
        """Whether the last block was planned for this very field and format."""
        last = self._store.last_block(self._stored)
        return last is not None and last[0].contest_key == self._contest_key

    def expected_matches(self) -> int:
        """An estimate of all that was left when `upcoming` was last called and first read."""
        return self._expected * self._division.conditions.players

    def standings(self) -> FormatStandings | None:
        return self._format.standings(self._context(0, Counter())) if self.entered else None

    def _context(self, block: int, matches: Counter[int]) -> PlanningContext:
        return PlanningContext(
            self._division,
            self._stored,
            self._store,
            self._seed,
            block,
            self._contest_key,
            self.entered,
            matches,
        )

    def _opening(self, seed: str) -> Opening:
        """Draw the next opening from the book, unless an earlier table had this deal."""
        if not (book := self._division.book):
            return ()
        if seed not in self._openings:
            self._openings[seed] = book.draw(self._seed, self._openings_drawn)
            self._openings_drawn += 1
        return self._openings[seed]

    def _deal(self, block: Block, position: int, shared_seed: str | None) -> Deal:
        seating = block.seatings[position % len(block.seatings)]
        entrants = tuple([self._stored.entrants[number] for number in seating])
        bots = tuple([entrant.bot for entrant in entrants])
        versions = tuple([entrant.version for entrant in entrants])
        seed = shared_seed or deal_seed(self._seed, self._stored, block, position, seating)
        rotations = range(len(seating))
        opening, specs = self._opening(seed), []
        for r in rotations:
            seats = rotated(entrants, r)
            setup = MatchSetup.of_seats(
                [e.params for e in seats], [e.time for e in seats], opening=opening
            )
            specs.append(
                MatchSpec(
                    self._division.conditions,
                    rotated(bots, r),
                    rotated(versions, r),
                    seed,
                    r,
                    setup,
                )
            )
        return Deal(block, position, [rotated(seating, r) for r in rotations], specs)


def division_seed(seed: str, division: StoredDivision) -> str:
    """Derive a division's seed from the tournament's. docs/appeals.md gives every step."""
    # Field by field, so that adding a field to the conditions changes nobody's deals.
    conditions, clocks = division.conditions, division.conditions.clocks
    fields = {
        key: getattr(conditions, key) for key in ("game", "players", "options", "rules_version")
    }
    fields["clocks"] = {key: getattr(clocks, key) for key in ("move_ms", "bank_ms", "startup_ms")}
    return derive(seed, division.name, json.encode(fields, order="sorted").decode())


def deal_seed(
    seed: str, division: StoredDivision, block: Block, position: int, numbers: Sequence[int]
) -> str:
    """Derive a deal's seed from every version that meets it, so an edited bot gets new ones."""
    entrants = [division.entrants[number] for number in numbers]
    bots, versions = [each.bot for each in entrants], [each.version for each in entrants]
    return derive(seed, block.number, position, *bots, *versions)


def shared_seeds_of(
    format_: Format, seed: str, division: StoredDivision, block: Block
) -> dict[int, str]:
    """By position: the seeds of a block's tables that share their deal with others."""
    seeds: dict[int, str] = {}
    for positions in format_.shared_deals(block.seatings):
        everyone = [bot for position in positions for bot in block.seatings[position]]
        seeds |= dict.fromkeys(positions, deal_seed(seed, division, block, positions[0], everyone))
    return seeds
