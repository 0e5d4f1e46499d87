"""The rounds of a Swiss or a knockout as the pages draw them, the one under way included."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from harness.runs.formats.base import round_of
from harness.storage.rows import Block, GroupLine, Seating, StoredDivision, StoredMatch
from harness.storage.store import Store

_ROWS_OF_A_ROUND = 2000  # Its tables share these, so that a wide field makes no huge page.


class BoxLine(NamedTuple):
    bot: str
    mean_place: float | None = None
    mean_score: float | None = None
    advances: bool = False
    is_benched: bool = False
    is_filler: bool = False  # It only fills out another group's table.


class Box(NamedTuple):
    """The bots that were drawn together."""

    lines: list[BoxLine]
    matches: list[StoredMatch]  # The first of them.
    match_count: int
    remarks: list[str]  # Why the order is what it is, where the mean places do not say.


class RoundView(NamedTuple):
    boxes: list[Box]
    is_over: bool
    is_final: bool


def rounds_of(store: Store, division: StoredDivision) -> list[RoundView]:
    draw = division.progress and division.progress.draw
    field = {entrant.number for entrant in division.field}
    # After an undone edit, the contest that stands is not the last that was held.
    own = (block for block in store.blocks(division) if field.issuperset(chain(*block.seatings)))
    latest = draw or next(own, None)
    if not (latest and latest.groups):
        return []
    last = store.last_block(division)
    is_new = draw and not (last and last[0].contest_key == draw.contest_key)
    blocks = [] if is_new else store.rounds(division, latest.contest_key)
    if all(block.number != latest.number for block in blocks):
        blocks.append(latest)
    judged = division.contest.rounds if division.contest else []
    return [
        _round(
            store,
            division,
            block,
            judged[number] if number < len(judged) else None,
            block is blocks[-1],
        )
        for number, block in enumerate(blocks)
    ]


def _round(
    store: Store,
    division: StoredDivision,
    block: Block,
    judged: list[list[GroupLine]] | None,
    is_last: bool,
) -> RoundView:
    played = round_of(store, division, block)
    contest, entrants = division.contest, division.entrants
    is_knockout = division.format == "knockout"
    by_table: dict[frozenset[int], list[StoredMatch]] = {}
    for match in store.matches(division, block=block.number):
        by_table.setdefault(frozenset(each.number for each in match.entrants), []).append(match)
    tables = {frozenset(seating) for seating in block.seatings}
    ends_it = bool(is_last and contest and contest.finished)
    winners = (
        {each.bot for each in contest.standings if each.rank == 1} if contest and ends_it else set()
    )
    boxes = []
    for index, group in enumerate(block.groups):
        table = _table_of(group, tables)
        verdicts = {line.bot: line for line in judged[index]} if judged else {}
        lines = [
            BoxLine(
                bot := entrants[number].bot,
                played.mean_place.get(number),
                played.mean_score.get(number),
                is_knockout and (bot in winners or (bot in verdicts and verdicts[bot].advances)),
                entrants[number].benched,
            )
            for number in group
        ]
        order = {bot: place for place, bot in enumerate(verdicts)}
        lines.sort(key=lambda line: order.get(line.bot, line.mean_place or math.inf))
        remarks = list(_tie_breaks(lines)) if judged and is_knockout and len(lines) > 1 else []
        lines += [
            BoxLine(entrants[number].bot, is_filler=True) for number in sorted(table - {*group})
        ]
        matches, most = by_table.get(table, []), max(4, _ROWS_OF_A_ROUND // len(block.groups))
        if judged and len(lines) > 1 and not matches:
            remarks = ["This table was not played, as a bot at it had been benched."]
            remarks += [] if is_knockout else ["That earns half a point."]
        boxes.append(Box(lines, matches[:most], len(matches), remarks))
    return RoundView(boxes, judged is not None, is_knockout and len(block.groups) == 1)


def _table_of(group: Seating, tables: set[frozenset[int]]) -> frozenset[int]:
    """Who sat with a group. A bye has no table, and a short group has one with others at it."""
    if (own := frozenset(group)) in tables:
        return own
    return min((table for table in tables if own < table), key=sorted, default=own)


def _tie_breaks(lines: Sequence[BoxLine]) -> Iterator[str]:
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
