"""A division's deals, from wherever the store has got to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import json

from harness.config.model import Division
from harness.records import Conditions, MatchSpec
from harness.results.rows import Block, Contest, Entrant, StoredDivision, Table
from harness.results.store import Store
from harness.seeds import derive
from harness.tournament.formats import FORMAT_BY_NAME
from harness.tournament.formats.contract import Situation
from harness.tournament.seating import rotated

_NO_BLOCK = Block(-1, "", [], [], 0)


class Deal(NamedTuple):
    block: Block
    position: int
    seatings: list[Table]  # By rotation, like the specs.
    specs: list[MatchSpec]


class Schedule:
    def __init__(self, division: Division, stored: StoredDivision, store: Store, seed: str) -> None:
        self._division, self._stored, self._store = division, stored, store
        self._format = FORMAT_BY_NAME[division.format]
        self._seed = derive(seed, division.name, _as_seed(division.conditions))
        current = {entrant.bot: entrant for entrant in stored.entrants if entrant.current}
        self.entered: list[Entrant] = [current[name] for name in division.bots]
        field = [entrant.number for entrant in self.entered]
        self._contest_key = derive(
            division.format,
            *(field if division.format == "knockout" else sorted(field)),
            repr((division.matches_per_bot, division.rounds, division.advance)),
        )
        self._dealt = 0
        self._expected = 0

    def upcoming(self) -> Iterator[Deal]:
        """As far as can be planned without more results. Nothing, once the division is finished.

        Call it again when all have been stored, or when a bot is benched.
        """
        self._dealt = self._expected = 0
        active = {entrant.number for entrant in self.entered if not entrant.benched}
        if len(active) < min(2, len(self.entered)):
            return
        matches = Counter({entrant.number: entrant.matches for entrant in self.entered})
        block, first = self._store.last_block(self._stored) or (_NO_BLOCK, 0)
        if block.groups and not self.continues_contest():
            first = block.length
        while True:
            cycle = len(block.tables)
            # By index in the block's tables: how many times each is still to be played.
            times = {
                index: len(range(index, block.length, cycle)) - len(range(index, first, cycle))
                for index, table in enumerate(block.tables)
                if active.issuperset(table)
            }
            for index, count in times.items():
                table = block.tables[index]
                matches.update(dict.fromkeys(table, count * len(table)))
            left = sum(times.values())
            # Planning one block ahead tells how much is to come.
            must_wait = self._format.adaptive and left
            plan = None if must_wait else self._format.plan(self._situation(block, matches))
            to_go = left + (plan.tables_to_go if plan else 0)
            self._expected = max(self._dealt + to_go, self._expected if must_wait else 0)
            shared_seeds = self._shared_seeds(block) if left else {}
            for position in range(first, block.length) if left else ():
                if position % cycle in times:
                    self._dealt += 1
                    yield self._deal(block, position, shared_seeds.get(position))
            if plan is None:
                return
            groups, length = list(plan.groups), plan.length or len(plan.tables)
            block = Block(block.number + 1, self._contest_key, groups, plan.tables, length)
            first = 0

    def continues_contest(self) -> bool:
        """Whether the last block was planned for this very field and format."""
        last = self._store.last_block(self._stored)
        return last is not None and last[0].contest_key == self._contest_key

    def expected_matches(self) -> int:
        """An estimate of all that was left when `upcoming` was last called and first read."""
        return self._expected * self._division.conditions.players

    def estimate(self) -> int:
        """How many matches are left: exact for a new round robin or gauntlet."""
        next(self.upcoming(), None)
        return self.expected_matches()

    def standings(self) -> Contest | None:
        return self._format.standings(self._situation(_NO_BLOCK, Counter()))

    def _situation(self, previous: Block, matches: Counter[int]) -> Situation:
        return Situation(
            self._division,
            self._stored,
            self._store,
            self._seed,
            previous.number + 1,
            self._contest_key,
            self.entered,
            matches,
        )

    def _shared_seeds(self, block: Block) -> dict[int, str]:
        seeds: dict[int, str] = {}
        for positions in self._format.shared_deals(block.tables):
            everyone = [bot for position in positions for bot in block.tables[position]]
            seeds |= dict.fromkeys(positions, self._deal_seed(block, positions[0], everyone))
        return seeds

    def _deal_seed(self, block: Block, position: int, numbers: Sequence[int]) -> str:
        """It depends on every version that meets the deal, so an edited bot gets new ones."""
        entrants = [self._stored.entrants[number] for number in numbers]
        bots, versions = [each.bot for each in entrants], [each.version for each in entrants]
        return derive(self._seed, block.number, position, *bots, *versions)

    def _deal(self, block: Block, position: int, shared_seed: str | None) -> Deal:
        table = block.tables[position % len(block.tables)]
        entrants = [self._stored.entrants[number] for number in table]
        bots = tuple([entrant.bot for entrant in entrants])
        versions = tuple([entrant.version for entrant in entrants])
        seed = shared_seed or self._deal_seed(block, position, table)
        rotations = range(len(table))
        specs = [
            MatchSpec(self._division.conditions, rotated(bots, r), rotated(versions, r), seed, r)
            for r in rotations
        ]
        return Deal(block, position, [rotated(table, r) for r in rotations], specs)


def _as_seed(conditions: Conditions) -> str:
    """The fields are named one by one, so that adding another changes nobody's deals."""
    clocks = conditions.clocks
    fields = {
        key: getattr(conditions, key) for key in ("game", "players", "options", "rules_version")
    }
    fields["clocks"] = {key: getattr(clocks, key) for key in ("move_ms", "bank_ms", "startup_ms")}
    return json.encode(fields, order="sorted").decode()
