"""Checks that a database follows from its seed and the rules: every deal, result and rating."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from harness.errors import HarnessError
from harness.match import replay
from harness.match.game_files import Book
from harness.reporter import Reporter
from harness.runs.formats import FORMATS
from harness.runs.formats.planner import deal_seed, division_seed, shared_seeds_of
from harness.runs.seating import rotated
from harness.seeds import commitment_to, derive
from harness.storage.ratings import Tally
from harness.storage.rows import Block, StoredDivision, StoredMatch
from harness.storage.store import Store

_NAMED = (True, False)


class Verification(Struct):
    matches: int = 0
    deals: int = 0  # Those that were checked against the seed.
    commitment: str | None = None
    problems: list[str] = []


class Verifier:
    def __init__(
        self, store: Store, seed: str | None, books: Sequence[Book], reporter: Reporter
    ) -> None:
        """Begin a check. Without the `seed`, a match is checked only against its own deal."""
        self._store, self._seed, self._reporter = store, seed, reporter
        self._books = {book.digest: book for book in books}
        self._found = Verification(commitment=None if seed is None else commitment_to(seed))

    def run(self, commitment: str | None) -> Verification:
        """Check everything, and that the seed is the one behind a published `commitment`."""
        found, store = self._found, self._store
        if commitment is not None and commitment.strip().lower() != found.commitment:
            found.problems.append(f"the seed's commitment is {found.commitment}, not the given one")
        if self._seed is not None and store.setting("seed_digest") not in (
            None,
            derive(self._seed),
        ):
            found.problems.append("this is not the seed that the last run had")
        for division in store.divisions:
            found.problems += self._check_deals(division)
            found.problems += self._check_ratings(division)
        if missing := store.last_match_id() - found.matches:
            found.problems.append(f"{missing:,} of the matches have been removed")
        return found

    def _check_deals(self, division: StoredDivision) -> Iterator[str]:
        store, found, total = self._store, self._found, self._store.last_match_id()
        blocks = {block.number: block for block in store.blocks(division, void=True)}
        seen = set()
        for (number, position, first), group in groupby(store.matches(division, void=True), _place):
            matches = list(group)
            # An experiment has a seed of its own, and no schedule.
            if self._seed is not None and not division.experiment:
                found.deals += 1
                problem = self._deal_problem(division, blocks.get(number), matches)
                if first not in division.stage.annulled:
                    if (number, position) in seen:
                        problem = problem or "is stored twice"
                    seen.add((number, position))
                if problem:
                    yield f"match {matches[0].id}: its deal {problem}"
            for match in matches:
                found.matches += 1
                try:
                    replay.verify(store.record(match))
                except HarnessError as error:
                    yield f"match {match.id}: {error}"
                self._reporter.progress("Verifying", found.matches, total)

    def _deal_problem(
        self, division: StoredDivision, block: Block | None, matches: Sequence[StoredMatch]
    ) -> str:
        assert self._seed is not None
        first, position = matches[0], matches[0].position
        if block is None or position not in range(block.length):
            return "is in no block"
        seating = block.seatings[position % len(block.seatings)]
        seated = [(m.rotation, tuple(e.number for e in m.entrants)) for m in matches]
        if seated != [(turn, rotated(seating, turn)) for turn in range(len(seating))]:
            return "was not played once in each rotation of its table"
        if len({(match.seed, repr(match.setup.opening)) for match in matches}) > 1:
            return "changes between its rotations"
        if (opening := first.setup.opening) and not division.conditions.openings:
            return "has an opening, though the division has no book"
        if (book := self._books.get(division.conditions.openings)) and opening not in book.openings:
            return "has an opening that is not in the book"
        seed = division_seed(self._seed, division)
        # A contest's deals leave the names out, and the division may have had another format then.
        if any(
            first.seed == deal_seed(seed, division, block, position, seating, n) for n in _NAMED
        ):
            return ""
        shared = (
            shared_seeds_of(each, seed, division, block, named)
            for named in _NAMED
            for each in FORMATS.values()
        )
        is_shared = any(seeds.get(position) == first.seed for seeds in shared)
        return "" if is_shared else "does not follow from the seed"

    def _check_ratings(self, division: StoredDivision) -> Iterator[str]:
        again = Tally(division.trueskill).afresh(division.field, self._store.matches(division))
        for stored, found in zip(division.field, again, strict=True):
            for field in ("matches", "wins", "place_total", "score_total", "mu", "sigma"):
                if not math.isclose(getattr(stored, field), getattr(found, field), abs_tol=1e-6):
                    yield f"{division.name}: {stored.label} is not rated by its matches"
                    break


def _place(match: StoredMatch) -> tuple[int, int, int]:
    return match.block, match.position, match.deal
