"""A division's standings, with how sure they are. Its fields are those of the JSON output."""

import math
from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import chain, zip_longest

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from harness.analysis.inference.contradictions import Contradiction, contradictions
from harness.analysis.inference.uncertainty import Assessment, assess
from harness.games import find_game
from harness.match.outcomes import Outcomes
from harness.match.records import Clocks, Conditions, Params, TimeOdds
from harness.storage.ratings import Tally
from harness.storage.rows import Entrant, FormatStandings, Limits, StoredDivision
from harness.storage.store import Store
from harness.text import counted, listed

_REPEATS_WORTH_A_WARNING = 0.05
_STANDARD_ERRORS_IN_INTERVAL = 3.92
_PAIRS_NAMED = 3


class Standing(Struct, kw_only=True):
    rank: int | None = None  # None for a yardstick, like its range.
    bot: str
    version: str
    rating: float  # Mu under TrueSkill, and the strength under Plackett-Luce.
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
    rank_range: tuple[int, int] | None
    chance_better_than_next: float | None = None
    params: Params = {}
    time: TimeOdds = {}
    yardstick: bool = False
    challenger: bool = False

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
    limits: Limits | None = None
    after: tuple[str, ...] = ()  # The divisions that its bots qualify from.
    closing: bool = False  # Whether it is a closing run's.

    @property
    def has_rounds(self) -> bool:
        """Whether its own standings decide it, and not the ratings."""
        return self.format in ("swiss", "knockout")


def leaderboard_of(
    store: Store, division: StoredDivision, *, by_trueskill: bool = True, old_versions: bool = False
) -> Leaderboard:
    """Rank a division's field by the matches among it, or with `old_versions`, all versions."""
    by_trueskill, shown = by_trueskill and division.trueskill is not None, division.field
    if old_versions and len(shown) < len(division.entrants):
        everyone = division.entrants
        rated = Tally(division.trueskill).afresh(everyone, store.matches(division, among=everyone))
        shown = [entrant for entrant in rated if entrant.current or entrant.matches]
    outcomes, repeats = store.outcomes(division, shown), store.repeated_matches(division, shown)
    never_finished = [
        n for n, e in enumerate(shown) if e.benched and e.faults_in_a_row >= e.matches
    ]
    ranked = [index for index, entrant in enumerate(shown) if not entrant.yardstick]
    assessment = assess(outcomes, ranked, never_finished)
    unranked = [_standing(e, index, assessment, by_trueskill) for index, e in enumerate(shown)]
    order = _rank(unranked, shown, division.contest)
    standings = [unranked[index] for index in order]
    chances = assessment.chances_better(order[:-1], order[1:])
    for standing, chance in zip(standings[:-1], chances, strict=True):
        standing.chance_better_than_next = round(chance, 4)

    matches = outcomes.matches
    notes = []
    if matches and (leaders := _leaders(standings)):
        notes.append(f"The leaders cannot be told apart yet with 95% confidence: {leaders}.")
    by_rating = sorted(order, key=lambda index: -unranked[index].rating)
    if found := contradictions(outcomes, assessment.strengths, by_rating):
        notes.append(_contradiction_note(found, shown))
    if division.format == "round_robin" and matches:
        notes += _unmet_pairs(outcomes, [n for n, entrant in enumerate(shown) if entrant.current])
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
        contest=division.contest and _with_ranks(division.contest, standings),
        void_matches=void,
        limits=division.limits,
        after=division.stage.after,
        closing=bool(division.stage.closing),
    )


def places_in(board: Leaderboard) -> dict[str, int]:
    """Give the rank of each graded bot that has played in a division, the best first."""
    if board.has_rounds and not board.contest:
        return {}  # The first round is not over.
    return {s.bot: s.rank for s in board.standings if s.rank and s.current and s.matches}


def qualifiers(boards: Sequence[Leaderboard], top: int, among: Collection[str]) -> tuple[str, ...]:
    """The best of each division. All the winners come first, then all the runners-up, and so on."""
    allowed = set(among)
    groups = [[bot for bot in places_in(board) if bot in allowed][:top] for board in boards]
    return tuple(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*groups)))))


def _rank(
    standings: list[Standing], entrants: list[Entrant], contest: FormatStandings | None
) -> list[int]:
    """Give each standing its rank, and return their indexes in that order.

    A Swiss or knockout has its own result. Otherwise the rating decides, but the benched come below
    the rest, and those with no match last. A yardstick is put in order, but takes no rank.
    """
    places = {each.bot: each.rank or 0 for each in contest.standings} if contest else {}

    def key(each: Standing) -> tuple[float, bool, bool, float]:
        if each.current and each.bot in places:
            return places[each.bot], False, False, 0
        return math.inf, not each.matches, each.benched, -each.rating

    graded = [each for each in standings if not each.yardstick]
    keys = sorted(map(key, graded))
    for each in graded:
        each.rank = bisect_left(keys, key(each)) + 1
    order = [(key(s), -s.rating, e.order) for s, e in zip(standings, entrants, strict=True)]
    return sorted(range(len(standings)), key=order.__getitem__)


def _with_ranks(contest: FormatStandings, standings: list[Standing]) -> FormatStandings:
    """Give a Swiss's or knockout's standings the ranks that are left without the yardsticks."""
    ranks = {each.bot: each.rank for each in standings if each.current}
    placings = [replace(each, rank=ranks.get(each.bot, each.rank)) for each in contest.standings]
    return replace(contest, standings=placings)


def repeats_warning(repeats: int, matches: int, conditions: Conditions) -> str | None:
    if not repeats or repeats < _REPEATS_WORTH_A_WARNING * matches:
        return None
    warning = (
        f"{repeats:,} of {counted(matches, 'match')} repeat an earlier one move for move. "
        "They all count, but say little about other positions."
    )
    return f"{warning} {find_game(conditions.game).advice_on_repeats(conditions.options)}".rstrip()


def _standing(entrant: Entrant, index: int, assessment: Assessment, by_trueskill: bool) -> Standing:
    # Rounded, because the last digits of a fit may differ from one machine to the next.
    strength = round(assessment.strength(index), 4) + 0.0
    low, high = (round(end, 4) for end in assessment.strength_interval(index))
    mu, sigma = entrant.mu, entrant.sigma
    if not by_trueskill:
        mu, sigma = strength, round((high - low) / _STANDARD_ERRORS_IN_INTERVAL, 4)

    def mean(total: float) -> float | None:
        return total / entrant.matches if entrant.matches else None

    return Standing(
        bot=entrant.bot,
        version=entrant.version,
        rating=mu,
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
        rank_range=None if entrant.yardstick else assessment.rank_range(index),
        params=entrant.params,
        time=entrant.time,
        yardstick=entrant.yardstick,
        challenger=entrant.challenger,
    )


def _leaders(standings: list[Standing]) -> str:
    """The bots whose range of ranks includes first place, if there are several."""
    names = [each.label for each in standings if each.rank_range and each.rank_range[0] == 1]
    return listed(names, most=6) if len(names) > 1 else ""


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
