"""The tables of `harness stats --bot`, which show where one bot loses.

"The field" is the other bots at its tables, in the same matches.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from itertools import permutations
from statistics import fmean

from harness.analysis.statistics import Row, finishers, sample_deals
from harness.games.presenter import Mistake
from harness.match.places import places, win_shares
from harness.match.replay import events_by_decision, presenter_of
from harness.storage.rows import Entrant, StoredDivision, StoredMatch
from harness.storage.store import Store

_MISTAKES_LISTED = 10

_RowKey = tuple[tuple[str, int | str], ...]  # The columns that name a row, each with its value.
_Cell = tuple[str, bool]  # A column, and whether the cell is the bot's or the field's.
_Seated = tuple[StoredMatch, int]  # A match, and a seat in it.


def find_entrant(division: StoredDivision, name: str) -> Entrant | None:
    """Return the entrant that a name means, or None if the division has no such bot.

    `bot@label` means that version. A bare name means the current version, or else the latest.
    """
    exact = [e for e in division.entrants if name in (e.label, f"{e.bot}@{e.version}")]
    candidates = exact or [e for e in division.entrants if e.bot == name]
    return candidates[-1] if candidates else None


def review_tables(
    store: Store, division: StoredDivision, entrant: Entrant, most: int | None
) -> dict[str, list[Row]]:
    """Return one bot's tables, by name.

    The tables that are particular to the game use an even sample of about `most` matches, or all
    matches if `most` is None.
    """
    # An earlier version has no counted match, so it is shown with all that it played.
    played = store.matches(division, among=None if entrant.current else division.entrants)
    matches = [m for m in played if any(e is entrant for e in m.entrants)]
    sample = sample_deals(matches, division.conditions.players, most)
    return {
        "by_seat": _by_seat(matches, entrant),
        "by_opponent": _by_opponent(matches, entrant),
        **_game_tables(store, division, sample, entrant),
    }


def _results(seated: Sequence[_Seated]) -> Row:
    return {
        "matches": len(seated),
        "win_rate": fmean(win_shares(m.ranks, len(m.faults))[seat] for m, seat in seated),
        "mean_place": fmean(places(m.ranks)[seat] for m, seat in seated),
        "mean_score": fmean(m.scores[seat] for m, seat in seated),
    }


def _by_seat(matches: Sequence[StoredMatch], entrant: Entrant) -> list[Row]:
    bot: dict[int, list[_Seated]] = defaultdict(list)
    field: dict[int, list[_Seated]] = defaultdict(list)
    for match in matches:
        for seat, occupant in enumerate(match.entrants):
            side = bot if occupant is entrant else field
            side[seat].append((match, seat))
    return [
        {
            "seat": seat,
            **_results(bot[seat]),
            "field_mean_place": _results(field[seat])["mean_place"] if field[seat] else None,
        }
        for seat in sorted(bot)
    ]


def _by_opponent(matches: Sequence[StoredMatch], entrant: Entrant) -> list[Row]:
    """Count each pair of seats as `head_to_head` does, and put the hardest opponent first."""
    # By opponent: the bot's lead in rank and its lead in score, at each meeting.
    leads: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for match in matches:
        for seat, rival_seat in permutations(range(len(match.entrants)), 2):
            rival = match.entrants[rival_seat]
            if match.entrants[seat] is entrant and rival is not entrant:
                rank_lead = match.ranks[rival_seat] - match.ranks[seat]
                score_lead = match.scores[seat] - match.scores[rival_seat]
                leads[rival.label].append((rank_lead, score_lead))
    rows: list[Row] = []
    for opponent, meetings in leads.items():
        ahead = sum(rank_lead > 0 for rank_lead, _ in meetings)
        tied = sum(rank_lead == 0 for rank_lead, _ in meetings)
        rows.append(
            {
                "opponent": opponent,
                "ahead": ahead,
                "tied": tied,
                "behind": len(meetings) - ahead - tied,
                "share": (ahead + tied / 2) / len(meetings),
                "score_lead": fmean(score_lead for _, score_lead in meetings),
            }
        )
    return sorted(rows, key=lambda row: (row["share"], row["opponent"]))


def _game_tables(
    store: Store, division: StoredDivision, matches: Iterable[StoredMatch], entrant: Entrant
) -> dict[str, list[Row]]:
    """Average what the game's `review` finds, over the seats that did not forfeit."""
    conditions = division.conditions
    presenter = presenter_of(conditions, [""] * conditions.players)
    totals: dict[str, dict[_RowKey, dict[_Cell, float]]] = defaultdict(dict)  # By table.
    seats_played: Counter[bool] = Counter()  # True counts the bot's seats, and False the field's.
    mistakes: dict[str, list[tuple[StoredMatch, Mistake]]] = defaultdict(list)
    for match in matches:
        review = presenter.review(events_by_decision(store.record(match)))
        is_bot = {seat: occupant is entrant for seat, occupant in finishers(match).items()}
        seats_played.update(is_bot.values())
        for seat, table, row, column, amount in review.amounts:
            if seat in is_bot:
                cells = totals[table].setdefault(tuple(row.items()), defaultdict(float))
                cells[column, is_bot[seat]] += amount
        for mistake in review.mistakes:
            if is_bot.get(mistake.seat):
                mistakes[mistake.table].append((match, mistake))
    tables = {table: _means(rows, seats_played) for table, rows in totals.items()}
    for table, made in mistakes.items():
        costliest = nlargest(_MISTAKES_LISTED, made, key=lambda pair: pair[1].cost)
        tables[table] = [
            {"match": match.id, "decision": mistake.decision, **mistake.details}
            for match, mistake in costliest
        ]
    return {table: tables.get(table, []) for table in presenter.review_titles}


def _means(
    totals: Mapping[_RowKey, Mapping[_Cell, float]], seats_played: Counter[bool]
) -> list[Row]:
    """Turn one table's totals into rows of means, with the field's beside the bot's."""
    columns = list(dict.fromkeys(column for cells in totals.values() for column, _ in cells))
    rows: list[Row] = []
    for key, cells in sorted(totals.items()):
        row: Row = dict(key)
        rows.append(row)
        for column in columns:
            for name, is_bot in ((column, True), (f"field_{column}", False)):
                seats = seats_played[is_bot]
                row[name] = cells.get((column, is_bot), 0.0) / seats if seats else None
    # Numbered rows stay in order. Named rows have no natural order, so the largest comes first.
    if all(isinstance(value, str) for key in totals for _, value in key):
        rows.sort(key=lambda row: -(row[columns[0]] or 0))
    return rows
