"""The tables of `harness stats`: what a division's matches say beyond the ratings.

Most functions return the rows of one table. Their `names` give each bot's name by its number.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import chain, permutations, product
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


def head_to_head(outcomes: Outcomes, names: Sequence[str]) -> list[Row]:
    """Count how often each bot finished ahead of each that it met. Every pair of seats counts."""
    count = outcomes.bots
    ahead, level = np.zeros((2, count * count), dtype=np.int64)
    seats, ranks = outcomes.seats.T, outcomes.ranks.T
    for one, other in permutations(range(len(seats)), 2):
        pairs = seats[one] * count + seats[other]
        ahead += np.bincount(pairs[ranks[one] < ranks[other]], minlength=count * count)
        level += np.bincount(pairs[ranks[one] == ranks[other]], minlength=count * count)
    wins = ahead.reshape(count, count).tolist()
    ties = level.reshape(count, count).tolist()
    rows = []
    for a, b in permutations(range(count), 2):
        meetings = wins[a][b] + ties[a][b] + wins[b][a]
        if meetings:
            rows.append(
                {
                    "bot": names[a],
                    "opponent": names[b],
                    "ahead": wins[a][b],
                    "tied": ties[a][b],
                    "behind": wins[b][a],
                    "share": (wins[a][b] + ties[a][b] / 2) / meetings,
                }
            )
    return rows


def _mean_over_deals(
    values: Floats, deals: Ints, least: float, most: float
) -> tuple[float, float, float]:
    """Return the mean of one value for each match, and the two ends of its 95% interval.

    Each deal is one observation. `least` and `most` are the bounds of a value.
    """
    _, deal, sizes = np.unique(deals, return_inverse=True, return_counts=True)
    mean = float(values.mean())
    count = len(sizes)
    errors = np.bincount(deal, values - mean) / sizes.mean()
    # One imagined deal at each extreme keeps a few deals that agree from looking certain.
    scatter = float(errors @ errors) + (least - mean) ** 2 + (most - mean) ** 2
    half_width = 1.96 * (scatter / (count + 1) / count) ** 0.5
    return mean, max(mean - half_width, least), min(mean + half_width, most)


def win_rates(outcomes: Outcomes, unwon: Flags, names: Sequence[str]) -> list[Row]:
    """Return each bot's share of first places, with a 95% interval over deals.

    `unwon` marks the matches in which every seat forfeited.
    """
    firsts = outcomes.ranks == 1
    shares = (firsts & ~unwon[:, None]) / firsts.sum(axis=1, keepdims=True)
    rows = []
    for number, name in enumerate(names):
        seated = outcomes.seats == number
        played = seated.any(axis=1)
        if played.any():
            wins = (shares[played] * seated[played]).sum(axis=1)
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
    """Return the record of each bot that has met the opponent, by the bot's number."""
    met = (outcomes.seats == opponent).any(axis=1)
    seats = outcomes.seats[met]
    ranks = outcomes.ranks[met]
    deals = outcomes.deals[met]
    # [match, seat, other seat]: 1 if the seat finished ahead of the other, and 0.5 for a tie.
    ahead = (np.sign(ranks[:, None, :] - ranks[:, :, None].astype(np.int64)) + 1) / 2
    is_opponent = (seats == opponent)[:, None, :]
    by_seat = (ahead * is_opponent).sum(axis=2) / is_opponent.sum(axis=2)
    records = {}
    for bot in set(np.unique(seats).tolist()) - {opponent}:
        seated = seats == bot
        played = seated.any(axis=1)
        shares = (by_seat[played] * seated[played]).sum(axis=1) / seated[played].sum(axis=1)
        records[bot] = Record(len(shares), *_mean_over_deals(shares, deals[played], 0, 1))
    return records


def seat_advantage(outcomes: Outcomes) -> list[Row]:
    """Return how many places better than average each seat finishes, with a 95% interval."""
    if not outcomes.matches:
        return []
    ranks = outcomes.ranks
    players = ranks.shape[1]
    places = ranks + ((ranks[:, :, None] == ranks[:, None, :]).sum(axis=2) - 1) / 2
    middle = (players + 1) / 2
    rows = []
    for seat in range(players):
        advantages = middle - places[:, seat]
        mean, low, high = _mean_over_deals(advantages, outcomes.deals, 1 - middle, middle - 1)
        rows.append(
            {"seat": seat, "mean_place": middle - mean, "advantage": mean, "low": low, "high": high}
        )
    return rows


def sample_deals(matches: Sequence[T], players: int, most: int | None) -> Iterator[T]:
    """Yield about `most` of the matches, as whole deals spread evenly, or all if `most` is None.

    `matches` holds whole deals in order, each of `players` matches.

    >>> list(sample_deals("aAbBcCdD", players=2, most=4))
    ['a', 'A', 'c', 'C']
    """
    deals = len(matches) // players
    wanted = deals if most is None else min(deals, max(1, most // players))
    for index in range(wanted):
        first = index * deals // wanted * players
        yield from matches[first : first + players]


def sample_records(
    store: Store, division: StoredDivision, most: int | None
) -> Iterator[tuple[StoredMatch, MatchRecord]]:
    """Yield the matches of a division that `sample_deals` chooses, each with its record."""
    ids = sample_deals(store.match_ids(division), division.conditions.players, most)
    for match in map(store.match, ids):
        yield match, store.record(match)


def move_times(
    records: Iterable[tuple[StoredMatch, MatchRecord]], names: Sequence[str]
) -> list[Row]:
    """Return each bot's median, 99th-percentile and longest time for a decision.

    A timeout counts as all the time that the bot had. A stand-in's decisions do not count.
    """
    # Counting equal times keeps memory small however many decisions there are.
    times: dict[int, Counter[int]] = defaultdict(Counter)
    for match, record in records:
        seats = np.array(record.play.seats)
        micros = np.array(record.play.micros)
        faults = {fault.seat: fault for fault in match.faults}
        for seat, entrant in enumerate(match.entrants):
            fault = faults.get(seat)
            until = max(0, fault.decision - 1) if fault else None
            taken = micros[:until][seats[:until] == seat]
            times[entrant.number].update(taken.tolist())
            if fault and fault.kind == "timeout" and fault.decision:
                clocks = record.spec.clocks_of(seat)
                bank_used = int(np.maximum(taken - clocks.move_ms * 1000, 0).sum())
                allowed = (clocks.move_ms + clocks.bank_ms) * 1000 - bank_used
                times[entrant.number][allowed] += 1
    return [
        {"bot": names[number], **_time_quantiles(counts)}
        for number, counts in sorted(times.items())
        if counts
    ]


def _time_quantiles(counts: Counter[int]) -> Row:
    """Sum up decisions that are counted by their time in microseconds."""
    micros = sorted(counts)
    cumulative = np.cumsum([counts[time] for time in micros])
    row: Row = {"decisions": int(cumulative[-1])}
    for key, share in (("median_ms", 0.5), ("p99_ms", 0.99), ("worst_ms", 1.0)):
        row[key] = micros[int(np.searchsorted(cumulative, share * cumulative[-1]))] / 1000
    return row


def fault_counts(entrants: Sequence[Entrant], names: Sequence[str]) -> list[Row]:
    """Return a row for each kind of fault that each entrant has had."""
    return [
        {"bot": names[entrant.number], "kind": kind, "faults": count, "matches": entrant.matches}
        for entrant in entrants
        for kind, count in sorted(entrant.faults.items())
    ]


class Measured(NamedTuple):
    """A match, with the measures and purchases that its game's presenter finds in it."""

    match: StoredMatch
    measures: Measures
    purchases: list[Purchase]


def measure(records: Iterable[tuple[StoredMatch, MatchRecord]]) -> Iterator[Measured]:
    """Replay each match, and yield what its game measures. Raises ReplayError for a bad record."""
    for match, record in records:
        presenter = presenter_of(record.spec.conditions, match.bots)
        events = events_by_decision(record)
        measures = presenter.measure([event for _, event in events])
        yield Measured(match, measures, presenter.purchases(events))


def collusion(measured: Sequence[Measured]) -> list[Row]:
    """Return the pairs of bots that overpay each other, with the lots they overpaid most for.

    A bot's versions count as one, so that handing in anew each night hides nothing.
    """
    trades = {}
    for match, _, purchases in measured:
        bots = {seat: entrant.bot for seat, entrant in finishers(match).items()}
        trades[match.id] = Trade(match.seed, bots, purchases)
    rows = []
    for pair, matches, excess, z, z_needed in suspects(trades.values()):
        figures = {"matches": matches, "overpaid": excess, "z": z, "z_needed": z_needed}
        lots = _most_overpaid_lots(trades, set(pair))
        rows.append({"bot": pair[0], "partner": pair[1], **figures, "lots": lots})
    return rows


def _most_overpaid_lots(trades: Mapping[int, Trade], pair: set[str]) -> str:
    """Describe the lots that one of the pair overpaid the other most for. `trades` is by match."""
    lots = []
    for match_id, (_, bots, purchases) in trades.items():
        for lot in purchases:
            if {bots.get(lot.buyer), bots.get(lot.seller)} == pair:
                lots.append((lot.paid - lot.fetched, match_id, lot))
    return "; ".join(
        f"match {match_id}, decision {lot.decision}: {lot.paid:.0f} for {lot.fetched:.0f}"
        for _, match_id, lot in nlargest(_LOTS_LISTED, lots)
    )


def finishers(match: StoredMatch) -> dict[int, Entrant]:
    """Return the entrants by seat, without the seats that a stand-in took over."""
    forfeited = {fault.seat for fault in match.faults}
    return {seat: entrant for seat, entrant in enumerate(match.entrants) if seat not in forfeited}


def style_of_play(measured: Iterable[Measured], names: Sequence[str]) -> list[Row]:
    """Return each bot's mean of each of the game's measures, over the matches that it finished."""
    totals: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    counts: Counter[tuple[int, str]] = Counter()
    for match, measures, _ in measured:
        for seat, entrant in finishers(match).items():
            for key, value in measures.by_seat[seat].items():
                totals[entrant.number][key] += value
                counts[entrant.number, key] += 1
    keys = dict.fromkeys(chain.from_iterable(totals.values()))
    rows = []
    for number, sums in sorted(totals.items()):
        means = {key: total / counts[number, key] for key, total in sums.items()}
        rows.append({"bot": names[number]} | {key: means.get(key) for key in keys})
    return rows


def payments(measured: Iterable[Measured], names: Sequence[str]) -> list[Row]:
    """Return what each bot pays each opponent in a match, or no rows if nothing is ever paid.

    `versus_others` is that mean divided by the payer's mean to its other opponents, so a bot that
    feeds another stands out from one that just spends freely. Seats that forfeited are left out.
    """
    paid: Counter[tuple[int, int]] = Counter()
    meetings: Counter[tuple[int, int]] = Counter()
    for match, measures, _ in measured:
        entrants = finishers(match)
        for seat, other in product(entrants, repeat=2):
            pair = entrants[seat].number, entrants[other].number
            paid[pair] += measures.payments.get((seat, other), 0)
            if seat != other:
                meetings[pair] += 1
    if not any(amount > 0 for amount in paid.values()):
        return []
    paid_by: Counter[int] = Counter()
    for (payer, _), amount in paid.items():
        paid_by[payer] += amount
    meetings_of: Counter[int] = Counter()
    for (payer, _), count in meetings.items():
        meetings_of[payer] += count
    rows = []
    for (payer, payee), count in sorted(meetings.items()):
        mean = paid[payer, payee] / count
        paid_to_others = paid_by[payer] - paid[payer, payee]
        ratio = mean * (meetings_of[payer] - count) / paid_to_others if paid_to_others else None
        rows.append(
            {"bot": names[payer], "pays": names[payee], "per_match": mean, "versus_others": ratio}
        )
    return rows


def all_tables(store: Store, division: StoredDivision, most: int | None) -> dict[str, list[Row]]:
    """Return the tables of `harness stats`, by name.

    The tables that replay matches use an even sample of about `most`, or all if `most` is None.
    """
    names = [entrant.label for entrant in division.entrants]
    field_names = [entrant.label for entrant in division.field]
    outcomes = store.outcomes(division)
    players = division.conditions.players
    unwon = [m.id for m in store.matches(division, faulted=True) if len(m.faults) == players]
    measured = list(measure(sample_records(store, division, most)))
    return {
        "wins": win_rates(outcomes, np.isin(store.match_ids(division), unwon), field_names),
        "head_to_head": head_to_head(outcomes, field_names),
        "seats": seat_advantage(outcomes),
        "time": move_times(sample_records(store, division, None), names),
        "faults": fault_counts(division.field, names),
        "play": style_of_play(measured, names),
        "payments": payments(measured, names),
        "collusion": collusion(measured),
    }
