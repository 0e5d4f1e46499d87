"""A division's standings, with how sure they are. Its fields are those of the JSON output."""

import math
from bisect import bisect_left
from collections import defaultdict
from itertools import pairwise
from statistics import fmean

import numpy as np
from msgspec import Struct

from harness.analysis.inference.contradictions import Contradiction, contradictions
from harness.analysis.inference.uncertainty import Assessment, assess
from harness.games import find_game
from harness.match.outcomes import Outcomes
from harness.match.records import Clocks, Conditions, Params, TimeOdds
from harness.storage.rows import Entrant, FormatStandings, StoredDivision
from harness.storage.store import Store
from harness.text import counted, listed

_REPEATS_WORTH_A_WARNING = 0.05
_STANDARD_ERRORS_IN_INTERVAL = 3.92
_PAIRS_NAMED = 3


class Standing(Struct, kw_only=True):
    rank: int = 0
    bot: str
    version: str
    rating: float  # mu - 3 sigma under TrueSkill, and the strength under Plackett-Luce.
    mu: float
    sigma: float
    matches: int
    win_rate: float | None
    mean_place: float | None
    mean_score: float | None
    faults: int
    faults_by_kind: dict[str, int]
    benched: bool
    current: bool
    strength: float
    strength_interval: tuple[float, float]
    rank_range: tuple[int, int]
    chance_better_than_next: float | None = None
    final_place: int | None = None  # Its result in a Swiss or knockout that is over.
    params: Params = {}
    time: TimeOdds = {}
    even_rank: int = 0  # Its rank, less what it owes to having played more or less than others.

    @property
    def label(self) -> str:
        return self.bot if self.current else f"{self.bot}@{self.version}"


class Leaderboard(Struct, kw_only=True):
    name: str
    game: str
    players: int
    options: dict[str, int | str]
    clocks: Clocks
    format: str
    rating: str
    current: bool
    matches: int
    repeated_matches: int
    notes: list[str]
    standings: list[Standing]
    contest: FormatStandings | None
    void_matches: int = 0
    after: tuple[str, ...] = ()  # The divisions that its bots qualify from.

    @property
    def has_rounds(self) -> bool:
        """Whether its own standings decide it, and not the ratings."""
        return self.format in ("swiss", "knockout")


def leaderboard_of(
    store: Store, division: StoredDivision, *, by_trueskill: bool = True, old_versions: bool = False
) -> Leaderboard:
    by_trueskill = by_trueskill and division.trueskill is not None
    shown = [e for e in division.entrants if e.current or (old_versions and e.matches)]
    outcomes, repeats = store.outcomes(division), store.repeated_matches(division)
    never_finished = [e.number for e in shown if e.benched and e.faults_in_a_row >= e.matches]
    assessment = assess(outcomes, [entrant.number for entrant in shown], last=never_finished)
    rows = sorted(
        ((_standing(entrant, assessment, by_trueskill), entrant.number) for entrant in shown),
        key=lambda row: (not row[0].matches, -row[0].rating, row[0].bot),
    )
    standings = [standing for standing, _ in rows]
    for index, standing in enumerate(standings):
        tied = index and standing.rating == standings[index - 1].rating
        standing.rank = standings[index - 1].rank if tied else index + 1
    order = [number for _, number in rows]
    chances = assessment.chances_better(order[:-1], order[1:])
    for standing, chance in zip(standings[:-1], chances, strict=True):
        standing.chance_better_than_next = round(chance, 4)

    if division.contest and division.contest.finished:
        places = {placing.bot: placing.rank for placing in division.contest.standings}
        for standing in standings:
            standing.final_place = places.get(standing.bot) if standing.current else None

    matches = outcomes.matches
    notes = []
    if matches and (leaders := _leaders(standings)):
        notes.append(f"The leaders cannot be told apart yet with 95% confidence: {leaders}.")
    if found := contradictions(outcomes, assessment.strengths, order):
        notes.append(_contradiction_note(found, division.entrants))
    uneven = _even_out(standings, by_trueskill)
    notes += [] if division.contest else uneven  # There, the ratings decide nothing.
    if division.format == "round_robin" and matches:
        notes += _unmet_pairs(outcomes, [entrant.number for entrant in shown if entrant.current])
    if void := store.count_void(division):
        notes.append(f"{counted(void, 'other match')} {'is' if void == 1 else 'are'} void.")
    if warning := repeats_warning(repeats, matches, division.conditions):
        notes.append(warning)
    conditions = division.conditions
    return Leaderboard(
        name=division.name,
        game=conditions.game,
        players=conditions.players,
        options=conditions.options,
        clocks=conditions.clocks,
        format=division.format,
        rating="trueskill" if by_trueskill else "plackett_luce",
        current=division.current,
        matches=matches,
        repeated_matches=repeats,
        notes=notes,
        standings=standings,
        contest=division.contest,
        void_matches=void,
        after=division.stage.after,
    )


def repeats_warning(repeats: int, matches: int, conditions: Conditions) -> str | None:
    if not repeats or repeats < _REPEATS_WORTH_A_WARNING * matches:
        return None
    warning = (
        f"{repeats:,} of {counted(matches, 'match')} repeat an earlier one move for move. "
        "They all count, but say little about other positions."
    )
    return f"{warning} {find_game(conditions.game).advice_on_repeats(conditions.options)}".rstrip()


def _standing(entrant: Entrant, assessment: Assessment, by_trueskill: bool) -> Standing:
    # Rounded, because the last digits of a fit may differ from one machine to the next.
    strength = round(assessment.strength(entrant.number), 4) + 0.0
    low, high = (round(end, 4) for end in assessment.strength_interval(entrant.number))
    mu, sigma = entrant.mu, entrant.sigma
    if not by_trueskill:
        mu, sigma = strength, round((high - low) / _STANDARD_ERRORS_IN_INTERVAL, 4)

    def mean(total: float) -> float | None:
        return total / entrant.matches if entrant.matches else None

    return Standing(
        bot=entrant.bot,
        version=entrant.version,
        rating=mu - 3 * sigma if by_trueskill else strength,
        mu=mu,
        sigma=sigma,
        matches=entrant.matches,
        win_rate=mean(entrant.wins),
        mean_place=mean(entrant.place_total),
        mean_score=mean(entrant.score_total),
        faults=sum(entrant.faults.values()),
        faults_by_kind=dict(sorted(entrant.faults.items())),
        benched=entrant.benched,
        current=entrant.current,
        strength=strength,
        strength_interval=(low, high),
        rank_range=assessment.rank_range(entrant.number),
        params=entrant.params,
        time=entrant.time,
    )


def _leaders(standings: list[Standing]) -> str:
    """The bots whose range of ranks includes first place, if there are several."""
    names = [each.label for each in standings if each.rank_range[0] == 1]
    return listed(names, most=6) if len(names) > 1 else ""


def _even_out(standings: list[Standing], by_trueskill: bool) -> list[str]:
    """Give each bot its `even_rank`, and return a note if that changes the order.

    Sigma shrinks with every match, so mu - 3 sigma favors whoever has played more. Each bot gets
    back what the bots with its number of matches lose by that on average.
    """
    sigmas = defaultdict(list)
    for each in standings:
        sigmas[each.matches].append(each.sigma)
    lost = {count: 3 * fmean(own) * by_trueskill for count, own in sigmas.items()} | {0: -math.inf}
    keys = {each.label: -round(each.rating + lost[each.matches], 9) for each in standings}
    order = sorted(keys.values())
    for each in standings:
        each.even_rank = bisect_left(order, keys[each.label]) + 1
    overtaken = [
        f"{lower.label} ({counted(lower.matches, 'match')}) is ahead of "
        f"{higher.label} ({counted(higher.matches, 'match')})"
        for higher, lower in pairwise(standings)
        if lower.even_rank < higher.even_rank
    ]
    if not overtaken:
        return []
    return [
        "The bots have not played equally many matches, and mu − 3 sigma favors those that have "
        f"played more. With that taken out, {_first_pairs(overtaken)}."
    ]


def _first_pairs(pairs: list[str]) -> str:
    """Join what is said of the first few pairs, and count the rest."""
    named = "; ".join(pairs[:_PAIRS_NAMED])
    more = len(pairs) - _PAIRS_NAMED
    return f"{named}; the same goes for {counted(more, 'other pair')}" if more > 0 else named


def _unmet_pairs(outcomes: Outcomes, shown: list[int]) -> list[str]:
    met = np.zeros((outcomes.bots, outcomes.bots), np.bool_)
    met[outcomes.seats[:, :, None], outcomes.seats[:, None, :]] = True
    count, pairs = int(np.triu(met[np.ix_(shown, shown)], 1).sum()), math.comb(len(shown), 2)
    note = f"Not every pair of bots has met: {count:,} of {pairs:,} have."
    return [note] if count < pairs else []


def _contradiction_note(found: list[Contradiction], entrants: list[Entrant]) -> str:
    pairs = [
        f"{entrants[lower].label} finishes ahead of {entrants[higher].label} "
        f"in {share:.0%} of their meetings"
        for lower, higher, share in found
    ]
    return (
        f"Head-to-head results contradict the ranking: {_first_pairs(pairs)}. "
        "One number for each bot cannot describe this field, so do not rely on the order or the "
        "ranges of ranks; see the head-to-head table."
    )
