"""What a division's matches say beyond the ratings. Each function gives the rows of one table."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from typing import Any, NamedTuple, TypeVar

import numpy as np

from harness.analysis.inference.collusion import Trade, suspects
from harness.games.presenter import Measures, Purchase
from harness.match.outcomes import Flags, Floats, Ints, Outcomes
from harness.match.records import MatchRecord
from harness.match.replay import events_by_decision, presenter_of
from harness.storage.rows import Entrant, StoredDivision, StoredMatch
from harness.storage.store import Store

Row = dict[str, Any]
T = TypeVar("T")
_LOTS_LISTED = 3


def labels(division: StoredDivision) -> list[str]:
    return [entrant.label for entrant in division.entrants]


def head_to_head(outcomes: Outcomes, names: Sequence[str]) -> list[Row]:
    """How often a bot finished ahead of another at one table. Each pair of seats counts."""
    count = outcomes.bots
    ahead, level = np.zeros((2, count * count), dtype=np.int64)
    seats, ranks = outcomes.seats.T, outcomes.ranks.T
    for one in range(len(seats)):
        for other in range(len(seats)):
            pairs = seats[one] * count + seats[other]
            ahead += np.bincount(pairs[ranks[one] < ranks[other]], minlength=count * count)
            level += np.bincount(pairs[ranks[one] == ranks[other]], minlength=count * count)
    wins, ties = ahead.reshape(count, count).tolist(), level.reshape(count, count).tolist()
    return [
        {
            "bot": names[a],
            "opponent": names[b],
            "ahead": wins[a][b],
            "tied": ties[a][b],
            "behind": wins[b][a],
            "share": (wins[a][b] + ties[a][b] / 2) / met,
        }
        for a in range(count)
        for b in range(count)
        if a != b and (met := wins[a][b] + ties[a][b] + wins[b][a])
    ]


def _mean_over_deals(
    values: Floats, deals: Ints, least: float, most: float
) -> tuple[float, float, float]:
    """The mean of one value a match, which lies between those bounds, and its 95% interval."""
    _, deal, sizes = np.unique(deals, return_inverse=True, return_counts=True)
    mean, count = float(values.mean()), len(sizes)
    errors = np.bincount(deal, values - mean) / sizes.mean()
    # One imagined deal at each extreme keeps a few deals that agree from looking certain.
    scatter = float(errors @ errors) + (least - mean) ** 2 + (most - mean) ** 2
    reach = 1.96 * (scatter / (count + 1) / count) ** 0.5
    return mean, max(mean - reach, least), min(mean + reach, most)


def win_rates(outcomes: Outcomes, unwon: Flags, names: Sequence[str]) -> list[Row]:
    """Each bot's share of first places, with a 95% interval over deals.

    `unwon` marks the matches in which every seat forfeited.
    """
    firsts = outcomes.ranks == 1
    shares = (firsts & ~unwon[:, None]) / firsts.sum(axis=1, keepdims=True)
    rows = []
    for number, name in enumerate(names):
        own = outcomes.seats == number
        if (played := own.any(axis=1)).any():
            wins = (shares[played] * own[played]).sum(axis=1)
            mean, least, most = _mean_over_deals(wins, outcomes.deals[played], 0, 1)
            rate = {"win_rate": mean, "at_least": least, "at_most": most}
            rows.append({"bot": name, "matches": len(wins), **rate})
    return rows


class Record(NamedTuple):
    """How often one bot finished ahead of another, with a 95% interval. A tie counts half."""

    matches: int
    share: float
    low: float
    high: float


def records_against(outcomes: Outcomes, opponent: int) -> dict[int, Record]:
    """Give the record of each bot that has met the opponent."""
    met = (outcomes.seats == opponent).any(axis=1)
    seats, ranks, deals = outcomes.seats[met], outcomes.ranks[met], outcomes.deals[met]
    # [match, seat, other seat]: 1 if the seat finished ahead of the other.
    ahead = (np.sign(ranks[:, None, :] - ranks[:, :, None].astype(np.int64)) + 1) / 2
    theirs = (seats == opponent)[:, None, :]
    by_seat = (ahead * theirs).sum(axis=2) / theirs.sum(axis=2)
    records = {}
    for bot in set(np.unique(seats).tolist()) - {opponent}:
        own = seats == bot
        played = own.any(axis=1)
        shares = (by_seat[played] * own[played]).sum(axis=1) / own[played].sum(axis=1)
        records[bot] = Record(len(shares), *_mean_over_deals(shares, deals[played], 0, 1))
    return records


def seat_advantage(outcomes: Outcomes) -> list[Row]:
    """How many places better than average each seat finishes, with a 95% interval over deals."""
    if not outcomes.matches:
        return []
    ranks = outcomes.ranks
    players = ranks.shape[1]
    places = ranks + ((ranks[:, :, None] == ranks[:, None, :]).sum(axis=2) - 1) / 2
    middle, rows = (players + 1) / 2, []
    for seat in range(players):
        advantages = middle - places[:, seat]
        mean, low, high = _mean_over_deals(advantages, outcomes.deals, 1 - middle, middle - 1)
        rows.append(
            {"seat": seat, "mean_place": middle - mean, "advantage": mean, "low": low, "high": high}
        )
    return rows


def sample_deals(matches: Sequence[T], players: int, most: int | None) -> Iterator[T]:
    """All of some deals' matches, or about `most` of them as whole deals spread evenly."""
    deals = len(matches) // players
    wanted = deals if most is None else min(deals, max(1, most // players))
    for index in range(wanted):
        first = index * deals // wanted * players
        yield from matches[first : first + players]


def sample_records(
    store: Store, division: StoredDivision, most: int | None
) -> Iterator[tuple[StoredMatch, MatchRecord]]:
    """Read a division's matches, as `sample_deals` chooses them."""
    ids = sample_deals(store.match_ids(division), division.conditions.players, most)
    for match in map(store.match, ids):
        yield match, store.record(match)


def move_times(
    records: Iterable[tuple[StoredMatch, MatchRecord]], names: Sequence[str]
) -> list[Row]:
    """Sum up the times of each bot's own decisions. A timeout counts as all the time it had."""
    # Counting equal times keeps memory small however many decisions there are.
    times: dict[int, Counter[int]] = defaultdict(Counter)
    for match, record in records:
        seats, micros = np.array(record.play.seats), np.array(record.play.micros)
        faults = {fault.seat: fault for fault in match.faults}
        for seat, entrant in enumerate(match.entrants):
            fault, clocks = faults.get(seat), record.spec.clocks_of(seat)
            until = max(0, fault.decision - 1) if fault else None
            own = micros[:until][seats[:until] == seat]
            times[entrant.number].update(own.tolist())
            if fault and fault.kind == "timeout" and fault.decision:
                drawn = int(np.maximum(own - clocks.move_ms * 1000, 0).sum())
                times[entrant.number][(clocks.move_ms + clocks.bank_ms) * 1000 - drawn] += 1
    rows = []
    for number, counts in sorted(times.items()):
        if counts:
            values = sorted(counts)
            below = np.cumsum([counts[value] for value in values])
            row = {"bot": names[number], "decisions": int(below[-1])}
            for key, share in (("median_ms", 0.5), ("p99_ms", 0.99), ("worst_ms", 1.0)):
                row[key] = values[int(np.searchsorted(below, share * below[-1]))] / 1000
            rows.append(row)
    return rows


def fault_counts(shown: Sequence[Entrant], names: Sequence[str]) -> list[Row]:
    return [
        {"bot": names[entrant.number], "kind": kind, "faults": count, "matches": entrant.matches}
        for entrant in shown
        for kind, count in sorted(entrant.faults.items())
    ]


class Measured(NamedTuple):
    """What its game makes of a match."""

    match: StoredMatch
    measures: Measures
    purchases: list[Purchase]


def measure(records: Iterable[tuple[StoredMatch, MatchRecord]]) -> Iterator[Measured]:
    for match, record in records:
        presenter = presenter_of(record.spec.conditions, match.bots)
        events = events_by_decision(record)
        measures = presenter.measure([event for _, event in events])
        yield Measured(match, measures, presenter.purchases(events))


def collusion(measured: Sequence[Measured]) -> list[Row]:
    """The pairs of bots that overpay each other, with the lots that they overpaid most for.

    A bot's versions count as one, so that handing in anew each night hides nothing.
    """
    trades = {}
    for match, _, purchases in measured:
        forfeited = {fault.seat for fault in match.faults}
        bots = {seat: bot for seat, bot in enumerate(match.bots) if seat not in forfeited}
        trades[match.id] = Trade(match.seed, bots, purchases)
    rows = []
    for pair, matches, excess, z, z_needed in suspects(trades.values()):
        lots = (
            (lot.paid - lot.fetched, number, lot)
            for number, (_, bots, purchases) in trades.items()
            for lot in purchases
            if {bots.get(lot.buyer), bots.get(lot.seller)} == {*pair}
        )
        worst = (
            f"match {number}, decision {lot.decision}: {lot.paid:.0f} for {lot.fetched:.0f}"
            for _, number, lot in nlargest(_LOTS_LISTED, lots)
        )
        figures = {"matches": matches, "overpaid": excess, "z": z, "z_needed": z_needed}
        rows.append({"bot": pair[0], "partner": pair[1], **figures, "lots": "; ".join(worst)})
    return rows


def style_of_play(
    division: StoredDivision, measured: Iterable[Measured]
) -> tuple[list[Row], list[Row]]:
    """The game's own measures for each bot, and who pays whom, all as means for a seat in a match.

    `versus_others` is what the payer gives this payee over what it gives any other opponent, so a
    bot that feeds another stands out from one that just spends freely. A seat that forfeited is
    left out, since a stand-in played the rest of its match.
    """
    names = labels(division)
    totals: dict[int, dict[str, list[float]]] = defaultdict(dict)
    paid: Counter[tuple[int, int]] = Counter()
    met: Counter[tuple[int, int]] = Counter()
    for match, measures, _ in measured:
        forfeited = {fault.seat for fault in match.faults}
        numbers = {s: each.number for s, each in enumerate(match.entrants) if s not in forfeited}
        for seat, number in numbers.items():
            for key, value in measures.by_seat[seat].items():
                total = totals[number].setdefault(key, [0.0, 0])
                total[0] += value
                total[1] += 1
            for other, payee in numbers.items():
                met[number, payee] += other != seat
                paid[number, payee] += measures.payments.get((seat, other), 0)
    keys = list(dict.fromkeys(key for own in totals.values() for key in own))
    play = [
        {"bot": names[number]} | {k: own[k][0] / own[k][1] if k in own else None for k in keys}
        for number, own in sorted(totals.items())
    ]
    paid_in_all: Counter[int] = Counter()
    met_in_all: Counter[int] = Counter()
    for (payer, payee), count in met.items():
        paid_in_all[payer] += paid[payer, payee]
        met_in_all[payer] += count
    payments = []
    for (payer, payee), count in sorted((+met).items()) if +paid else ():
        mean, rest = paid[payer, payee] / count, paid_in_all[payer] - paid[payer, payee]
        ratio = mean * (met_in_all[payer] - count) / rest if rest else None
        payments.append(
            {"bot": names[payer], "pays": names[payee], "per_match": mean, "versus_others": ratio}
        )
    return play, payments


def all_tables(store: Store, division: StoredDivision, most: int | None) -> dict[str, list[Row]]:
    """Work out the tables of `harness stats`. The game's own take at most `most` matches."""
    names = labels(division)
    shown = [entrant.label for entrant in division.field]
    outcomes, players = store.outcomes(division), division.conditions.players
    unwon = [m.id for m in store.matches(division, faulted=True) if len(m.faults) == players]
    measured = list(measure(sample_records(store, division, most)))
    play, payments = style_of_play(division, measured)
    return {
        "wins": win_rates(outcomes, np.isin(store.match_ids(division), unwon), shown),
        "head_to_head": head_to_head(outcomes, shown),
        "seats": seat_advantage(outcomes),
        "time": move_times(sample_records(store, division, None), names),
        "faults": fault_counts(division.field, names),
        "play": play,
        "payments": payments,
        "collusion": collusion(measured),
    }
