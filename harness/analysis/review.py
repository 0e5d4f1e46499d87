"""Where one bot loses: the tables of `harness stats --bot`.

"The field" is the other bots at its tables, in the same matches.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from statistics import fmean

from harness.analysis.statistics import Row, sample_deals
from harness.games.presenter import Mistake
from harness.match.replay import events_by_decision, presenter_of
from harness.storage.ratings import places, win_shares
from harness.storage.rows import Entrant, StoredDivision, StoredMatch
from harness.storage.store import Store

_MISTAKES_LISTED = 10

_RowKey = tuple[tuple[str, int | str], ...]


def find_entrant(division: StoredDivision, name: str) -> Entrant | None:
    """Find the version that a name means: `bot@label`, or else the bot's current or latest one."""
    exact = [e for e in division.entrants if name in (e.label, f"{e.bot}@{e.version}")]
    return next(reversed(exact or [e for e in division.entrants if e.bot == name]), None)


def review_tables(
    store: Store, division: StoredDivision, entrant: Entrant, most: int | None
) -> dict[str, list[Row]]:
    """Work out a bot's tables. The game's own take at most `most` matches, evenly spread."""
    # An earlier version has no counted match, so it is shown with all that it played.
    played = store.matches(division, among=None if entrant.current else division.entrants)
    matches = [m for m in played if any(e is entrant for e in m.entrants)]
    sample = sample_deals(matches, division.conditions.players, most)
    return {
        "by_seat": _by_seat(matches, entrant),
        "by_opponent": _by_opponent(matches, entrant),
        **_games_own(store, division, sample, entrant),
    }


def _results(seated: Sequence[tuple[StoredMatch, int]]) -> Row:
    return {
        "matches": len(seated),
        "win_rate": fmean(win_shares(m.ranks, len(m.faults))[seat] for m, seat in seated),
        "mean_place": fmean(places(m.ranks)[seat] for m, seat in seated),
        "mean_score": fmean(m.scores[seat] for m, seat in seated),
    }


def _by_seat(matches: Sequence[StoredMatch], entrant: Entrant) -> list[Row]:
    own, field = (defaultdict[int, list[tuple[StoredMatch, int]]](list) for _ in range(2))
    for match in matches:
        for seat, each in enumerate(match.entrants):
            (own if each is entrant else field)[seat].append((match, seat))
    return [
        {
            "seat": seat,
            **_results(own[seat]),
            "field_mean_place": _results(field[seat])["mean_place"] if field[seat] else None,
        }
        for seat in sorted(own)
    ]


def _by_opponent(matches: Sequence[StoredMatch], entrant: Entrant) -> list[Row]:
    """Count each pair of seats as `head_to_head` does, and put the hardest opponent first."""
    leads: dict[str, list[tuple[int, int]]] = defaultdict(list)  # In rank, and in score.
    for match in matches:
        seats = list(zip(match.entrants, match.ranks, match.scores, strict=True))
        for own, own_rank, own_score in seats:
            for other, rank, score in seats if own is entrant else ():
                if other is not entrant:
                    leads[other.label].append((rank - own_rank, own_score - score))
    rows: list[Row] = []
    for opponent, met in leads.items():
        ahead, tied = sum(lead > 0 for lead, _ in met), sum(lead == 0 for lead, _ in met)
        counts = {"ahead": ahead, "tied": tied, "behind": len(met) - ahead - tied}
        means = {"share": (ahead + tied / 2) / len(met), "score_lead": fmean(s for _, s in met)}
        rows.append({"opponent": opponent, **counts, **means})
    return sorted(rows, key=lambda row: (row["share"], row["opponent"]))


def _games_own(
    store: Store, division: StoredDivision, matches: Iterable[StoredMatch], entrant: Entrant
) -> dict[str, list[Row]]:
    """Average what the game's `review` finds, over the seats that did not forfeit."""
    conditions = division.conditions
    presenter = presenter_of(conditions, [""] * conditions.players)
    # By table, then row, then column and whether it is the bot's own.
    totals: dict[str, dict[_RowKey, dict[tuple[str, bool], float]]] = defaultdict(dict)
    seats_played: Counter[bool] = Counter()
    mistakes: dict[str, list[tuple[StoredMatch, Mistake]]] = defaultdict(list)
    for match in matches:
        review = presenter.review(events_by_decision(store.record(match)))
        forfeited = {fault.seat for fault in match.faults}
        is_own = {s: e is entrant for s, e in enumerate(match.entrants) if s not in forfeited}
        seats_played.update(is_own.values())
        for seat, table, row, column, amount in review.amounts:
            if seat in is_own:
                cells = totals[table].setdefault(tuple(row.items()), defaultdict(float))
                cells[column, is_own[seat]] += amount
        for mistake in review.mistakes:
            if is_own.get(mistake.seat):
                mistakes[mistake.table].append((match, mistake))
    tables = {table: _means(rows, seats_played) for table, rows in totals.items()}
    for table, found in mistakes.items():
        tables[table] = [
            {"match": match.id, "decision": mistake.decision, **mistake.details}
            for match, mistake in nlargest(_MISTAKES_LISTED, found, key=lambda pair: pair[1].cost)
        ]
    return {table: tables.get(table, []) for table in presenter.review_titles}


def _means(
    totals: Mapping[_RowKey, Mapping[tuple[str, bool], float]], seats_played: Counter[bool]
) -> list[Row]:
    columns = list(dict.fromkeys(column for cells in totals.values() for column, _ in cells))
    rows: list[Row] = []
    for key, cells in sorted(totals.items()):
        row: Row = dict(key)
        rows.append(row)
        for column in columns:
            for name, is_own in ((column, True), (f"field_{column}", False)):
                seats = seats_played[is_own]
                row[name] = cells.get((column, is_own), 0.0) / seats if seats else None
    # Names have no order of their own.
    if all(isinstance(value, str) for key in totals for _, value in key):
        rows.sort(key=lambda row: -(row[columns[0]] or 0))
    return rows
