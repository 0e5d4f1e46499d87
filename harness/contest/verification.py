"""Checks that a database follows from its seed and the rules: every deal, result and rating."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, product

from msgspec import Struct

from harness.errors import HarnessError
from harness.match import replay
from harness.match.game_files import Book
from harness.reporter import Reporter
from harness.runs.formats import FORMATS
from harness.runs.formats.seeds import deal_seed, division_seed, shared_seeds_of
from harness.runs.seating import rotated
from harness.seeds import commitment_to, derive
from harness.storage.ratings import Tally
from harness.storage.rows import Block, Seating, StoredDivision, StoredMatch
from harness.storage.store import Store


class Verification(Struct):
    """What a verification checked, and the problems that it found."""

    matches: int = 0
    deals: int = 0  # How many were checked against the seed.
    commitment: str | None = None  # The seed's, if a seed was given.
    problems: list[str] = []


class Verifier:
    """Audits one database."""

    def __init__(
        self, store: Store, seed: str | None, books: Sequence[Book], reporter: Reporter
    ) -> None:
        """Prepare a check. Without the `seed`, each match is only replayed from its own seed."""
        self._store = store
        self._seed = seed
        self._reporter = reporter
        self._books = {book.digest: book for book in books}
        self._result = Verification(commitment=None if seed is None else commitment_to(seed))

    def run(self, commitment: str | None) -> Verification:
        """Check every deal, match and rating, and that the seed fits a published `commitment`."""
        result = self._result
        store = self._store
        if commitment is not None and commitment.strip().lower() != result.commitment:
            result.problems.append(
                f"the seed's commitment is {result.commitment}, not the given one"
            )
        last_digest = store.setting("seed_digest")
        if self._seed is not None and last_digest not in (None, derive(self._seed)):
            result.problems.append("this is not the seed that the last run had")
        for division in store.divisions:
            result.problems += self._check_deals(division)
            result.problems += self._check_ratings(division)
        if missing := store.last_match_id() - result.matches:
            result.problems.append(f"{missing:,} of the matches have been removed")
        return result

    def _check_deals(self, division: StoredDivision) -> Iterator[str]:
        """Yield the problems of a division's deals and matches, void ones included."""
        store = self._store
        result = self._result
        total = store.last_match_id()
        blocks = {block.number: block for block in store.blocks(division, void=True)}
        seen = set()
        for (block_number, position, first_id), group in groupby(
            store.matches(division, void=True), _deal_key
        ):
            matches = list(group)
            # An experiment has a seed of its own, and no schedule.
            if self._seed is not None and not division.experiment:
                result.deals += 1
                problem = self._deal_problem(division, blocks.get(block_number), matches)
                if first_id not in division.stage.annulled:
                    if (block_number, position) in seen:
                        problem = problem or "is stored twice"
                    seen.add((block_number, position))
                if problem:
                    yield f"match {matches[0].id}: its deal {problem}"
            for match in matches:
                result.matches += 1
                try:
                    replay.verify(store.record(match))
                except HarnessError as error:
                    yield f"match {match.id}: {error}"
                self._reporter.progress("Verifying", result.matches, total)

    def _deal_problem(
        self, division: StoredDivision, block: Block | None, matches: Sequence[StoredMatch]
    ) -> str:
        """Say what is wrong with the deal that these matches make up. It is empty if nothing is."""
        first = matches[0]
        if block is None or first.position not in range(block.length):
            return "is in no block"
        seating = block.seatings[first.position % len(block.seatings)]
        seated = [
            (match.rotation, tuple(each.number for each in match.entrants)) for match in matches
        ]
        if seated != [(turn, rotated(seating, turn)) for turn in range(len(seating))]:
            return "was not played once in each rotation of its table"
        if len({(match.seed, repr(match.setup.opening)) for match in matches}) > 1:
            return "changes between its rotations"
        opening = first.setup.opening
        if opening and not division.conditions.openings:
            return "has an opening, though the division has no book"
        book = self._books.get(division.conditions.openings)
        if book and opening not in book.openings:
            return "has an opening that is not in the book"
        if first.seed not in self._possible_seeds(division, block, first.position, seating):
            return "does not follow from the seed"
        return ""

    def _possible_seeds(
        self, division: StoredDivision, block: Block, position: int, seating: Seating
    ) -> Iterator[str]:
        """Yield each seed that a deal may rightly have, the quickest to derive first.

        The store does not say whether the bots' names went into a seed, which in a contest they do
        not. Nor does it say which format the division had then, and some formats share seeds.
        """
        assert self._seed is not None
        seed = division_seed(self._seed, division)
        for named in (True, False):
            yield deal_seed(seed, division, block, position, seating, named)
        for named, format_class in product((True, False), FORMATS.values()):
            shared = shared_seeds_of(format_class, seed, division, block, named)
            if position in shared:
                yield shared[position]

    def _check_ratings(self, division: StoredDivision) -> Iterator[str]:
        rated_again = Tally(division.trueskill).rated_from(
            division.field, self._store.matches(division)
        )
        for stored, expected in zip(division.field, rated_again, strict=True):
            for field in ("matches", "wins", "place_total", "score_total", "mu", "sigma"):
                if not math.isclose(getattr(stored, field), getattr(expected, field), abs_tol=1e-6):
                    yield f"{division.name}: {stored.label} is not rated by its matches"
                    break


def _deal_key(match: StoredMatch) -> tuple[int, int, int]:
    return match.block, match.position, match.deal
