"""A division's deals, from wherever the store has got to."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import json

from harness.config.model import Division
from harness.records import MatchSpec
from harness.results.rows import Block, Contest, Entrant, StoredDivision, Table
from harness.results.store import Store
from harness.seeds import derive
from harness.tournament.formats import FORMAT_BY_NAME
from harness.tournament.formats.contract import Situation
from harness.tournament.seating import rotated


class Deal(NamedTuple):
    block: Block
    position: int
    seatings: list[Table]  # By rotation, like the specs.
    specs: list[MatchSpec]


class Schedule:
    def __init__(self, division: Division, stored: StoredDivision, store: Store, seed: str) -> None:
        self._division, self._stored, self._store = division, stored, store
        self._format = FORMAT_BY_NAME[division.format]
        conditions = json.encode(division.conditions, order="sorted").decode()
        self._seed = derive(seed, division.name, conditions)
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
        block, first = self._store.last_block(self._stored) or (Block(-1, "", [], []), 0)
        if block.groups and not self.continues_contest():
            first = len(block.tables)
        while True:
            positions = [
                position
                for position in range(first, len(block.tables))
                if active.issuperset(block.tables[position])
            ]
            for position in positions:
                table = block.tables[position]
                matches.update(dict.fromkeys(table, len(table)))
            # Planning one block ahead tells how much is to come.
            must_wait = self._format.adaptive and positions
            plan = None if must_wait else self._format.plan(self._situation(block, matches))
            to_go = len(positions) + (plan.tables_to_go if plan else 0)
            self._expected = max(self._dealt + to_go, self._expected if must_wait else 0)
            for position in positions:
                self._dealt += 1
                yield self._deal(block, position)
            if plan is None:
                return
            block = Block(block.number + 1, self._contest_key, list(plan.groups), plan.tables)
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
        return self._format.standings(self._situation(Block(-1, "", [], []), Counter()))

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

    def _deal(self, block: Block, position: int) -> Deal:
        table = block.tables[position]
        entrants = [self._stored.entrants[number] for number in table]
        bots = tuple([entrant.bot for entrant in entrants])
        versions = tuple([entrant.version for entrant in entrants])
        seed = derive(self._seed, block.number, position, *bots, *versions)
        rotations = range(len(table))
        specs = [
            MatchSpec(self._division.conditions, rotated(bots, r), rotated(versions, r), seed, r)
            for r in rotations
        ]
        return Deal(block, position, [rotated(table, r) for r in rotations], specs)
