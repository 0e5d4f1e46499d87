"""The rounds of a Swiss or a knockout as the pages draw them, the one under way included."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from harness.runs.formats.rounds import Round, round_of
from harness.storage.rows import Block, GroupLine, Seating, StoredDivision, StoredMatch
from harness.storage.store import Store

# A round's tables share this many rows of matches, so that a wide field makes no huge page.
_ROWS_OF_A_ROUND = 2000


class BoxLine(NamedTuple):
    """One bot's line in a box. The means are None until it has played in the round."""

    bot: str
    mean_place: float | None = None
    mean_score: float | None = None
    advances: bool = False
    is_benched: bool = False
    is_filler: bool = False  # It only fills out another group's table.


class Box(NamedTuple):
    """One box of a bracket: the bots that were drawn together in a round."""

    lines: list[BoxLine]
    matches: list[StoredMatch]  # Only the first of the `match_count` matches, if there are many.
    match_count: int
    remarks: list[str]  # Why the order is what it is, where the mean places do not say.


class RoundView(NamedTuple):
    """One round, with a box for each group of bots."""

    boxes: list[Box]
    is_over: bool
    is_final: bool


def rounds_of(store: Store, division: StoredDivision) -> list[RoundView]:
    """Return a division's rounds in order, or none if it is not a Swiss or a knockout."""
    blocks = _round_blocks(store, division)
    finished = division.contest.rounds if division.contest else []
    rounds = []
    for index, block in enumerate(blocks):
        results = finished[index] if index < len(finished) else None
        rounds.append(_round(store, division, block, results, is_last=block is blocks[-1]))
    return rounds


def _round_blocks(store: Store, division: StoredDivision) -> list[Block]:
    """Return a block for each round of the present contest, even one with no stored deal yet."""
    under_way = division.progress.draw if division.progress else None
    field = {entrant.number for entrant in division.field}
    # If an edit to a bot was undone, the contest that counts is not the last that was held.
    of_field = (b for b in store.blocks(division) if field.issuperset(chain(*b.seatings)))
    latest = under_way or next(of_field, None)
    if not (latest and latest.groups):
        return []
    last_stored = store.last_block(division)
    if under_way and not (last_stored and last_stored[0].contest_key == under_way.contest_key):
        return [under_way]  # A new contest has begun, and nothing of it is stored yet.
    blocks = store.rounds(division, latest.contest_key)
    if all(block.number != latest.number for block in blocks):
        blocks.append(latest)
    return blocks


def _round(
    store: Store,
    division: StoredDivision,
    block: Block,
    results: list[list[GroupLine]] | None,
    is_last: bool,
) -> RoundView:
    """Lay out one round. `results` has each group's final order, and is None until it is over."""
    played = round_of(store, division, block)
    is_knockout = division.format == "knockout"
    winners = _winners(division) if is_last else set()
    tables = {frozenset(seating) for seating in block.seatings}
    matches_by_table: dict[frozenset[int], list[StoredMatch]] = defaultdict(list)
    for match in store.matches(division, block=block.number):
        matches_by_table[frozenset(entrant.number for entrant in match.entrants)].append(match)
    most_matches = max(4, _ROWS_OF_A_ROUND // max(1, len(block.groups)))
    boxes = []
    for index, group in enumerate(block.groups):
        final_order = results[index] if results else []
        advancing = winners | {line.bot for line in final_order if line.advances}
        lines = _lines(division, group, played, final_order, advancing if is_knockout else set())
        remarks = list(_tie_breaks(lines)) if results and is_knockout and len(lines) > 1 else []
        table = _table_of(group, tables)
        fillers = sorted(table.difference(group))
        lines += [BoxLine(division.entrants[number].bot, is_filler=True) for number in fillers]
        matches = matches_by_table[table]
        if results and len(lines) > 1 and not matches:
            remarks = ["This table was not played, as a bot at it had been benched."]
            if not is_knockout:
                remarks.append("That earns half a point.")
        boxes.append(Box(lines, matches[:most_matches], len(matches), remarks))
    return RoundView(
        boxes, is_over=results is not None, is_final=is_knockout and len(block.groups) == 1
    )


def _winners(division: StoredDivision) -> set[str]:
    """Return the bots in first place, or none while the contest is unfinished."""
    if not (division.contest and division.contest.finished):
        return set()
    return {standing.bot for standing in division.contest.standings if standing.rank == 1}


def _lines(
    division: StoredDivision,
    group: Seating,
    played: Round,
    final_order: list[GroupLine],
    advancing: set[str],
) -> list[BoxLine]:
    """Return a group's lines in their final order or, until there is one, by mean place."""
    lines = []
    for number in group:
        entrant = division.entrants[number]
        lines.append(
            BoxLine(
                entrant.bot,
                played.mean_place.get(number),
                played.mean_score.get(number),
                advances=entrant.bot in advancing,
                is_benched=entrant.benched,
            )
        )
    places = {line.bot: place for place, line in enumerate(final_order)}
    return sorted(lines, key=lambda line: places.get(line.bot, line.mean_place or math.inf))


def _table_of(group: Seating, tables: set[frozenset[int]]) -> frozenset[int]:
    """Return the bots at a group's table, fillers included. For a bye, return just the group."""
    members = frozenset(group)
    if members in tables:
        return members
    return min((table for table in tables if members < table), key=sorted, default=members)


def _tie_breaks(lines: Sequence[BoxLine]) -> Iterator[str]:
    """Yield sentences that explain a group's order, where the mean places as shown do not."""
    if all(line.is_benched for line in lines):
        yield "All were benched, so the matches that they had played set the order."
    elif benched := [line.bot for line in lines if line.is_benched and not line.advances]:
        yield f"A benched bot cannot go on: {', '.join(benched)}."
    for higher, lower in pairwise(lines):
        places = [line.mean_place or 0 for line in (higher, lower)]
        scores = [line.mean_score or 0 for line in (higher, lower)]
        if higher.is_benched != lower.is_benched or f"{places[0]:.2f}" != f"{places[1]:.2f}":
            continue
        if round(places[0], 9) != round(places[1], 9):
            reason = "by mean place, {:.4f} against {:.4f}".format(*places)
        elif round(scores[0], 9) != round(scores[1], 9):
            reason = "by mean score, {:.2f} against {:.2f}".format(*scores)
        else:
            reason = "as the higher seed, since their mean scores are level too"
        yield f"{higher.bot} is ahead of {lower.bot} {reason}."
