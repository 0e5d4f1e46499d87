"""A division's standings, with how sure they are. The structs' fields are those of the JSON."""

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
    """One line of a leaderboard: a version of a bot. The means are None until it has a match."""

    rank: int | None = None  # None for a yardstick, as `rank_range` is.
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
        """The bot's name, with `@version` added for an earlier version."""
        return self.bot if self.current else f"{self.bot}@{self.version}"


class Leaderboard(Struct, kw_only=True):
    """One division's conditions and standings, the best first, with notes on how to read them."""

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
        """Whether it is a Swiss or a knockout, where rounds and not ratings decide the ranks."""
        return self.format in ("swiss", "knockout")


def leaderboard_of(
    store: Store, division: StoredDivision, *, by_trueskill: bool = True, old_versions: bool = False
) -> Leaderboard:
    """Rank a division's current bots by the matches among them.

    With `old_versions`, earlier versions are ranked too, and all matches count. The ratings are
    Plackett-Luce strengths if `by_trueskill` is false, or the division has no TrueSkill settings.
    """
    by_trueskill = by_trueskill and division.trueskill is not None
    shown = division.field
    if old_versions and len(shown) < len(division.entrants):
        everyone = division.entrants
        rated = Tally(division.trueskill).rated_from(
            everyone, store.matches(division, among=everyone)
        )
        shown = [entrant for entrant in rated if entrant.current or entrant.matches]
    outcomes = store.outcomes(division, shown)
    repeats = store.repeated_matches(division, shown)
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
    void = store.count_void(division)
    conditions = division.conditions
    by_rating = sorted(order, key=lambda index: -unranked[index].rating)
    notes = [
        _leaders_note(standings) if matches else None,
        _contradiction_note(contradictions(outcomes, assessment.strengths, by_rating), shown),
        _unmet_note(outcomes, shown) if matches and division.format == "round_robin" else None,
        _void_note(void),
        repeats_warning(repeats, matches, conditions),
    ]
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
        notes=[note for note in notes if note],
        standings=standings,
        contest=_with_ranks(division.contest, standings) if division.contest else None,
        void_matches=void,
        limits=division.limits,
        after=division.stage.after,
        closing=bool(division.stage.closing),
    )


def ranks_in(board: Leaderboard) -> dict[str, int]:
    """Return the rank of each current bot that has played, the best first, without yardsticks.

    The result is empty until the first round of a Swiss or a knockout is over.
    """
    if board.has_rounds and not board.contest:
        return {}
    return {s.bot: s.rank for s in board.standings if s.rank and s.current and s.matches}


def qualifiers(boards: Sequence[Leaderboard], top: int, among: Collection[str]) -> tuple[str, ...]:
    """Return the `top` best bots of each division, counting only the bots in `among`.

    All the winners come first, then all the runners-up, and so on. No bot is listed twice.
    """
    allowed = set(among)
    groups = [[bot for bot in ranks_in(board) if bot in allowed][:top] for board in boards]
    by_place = chain.from_iterable(zip_longest(*groups))
    return tuple(dict.fromkeys(bot for bot in by_place if bot))


def _rank(
    standings: list[Standing], entrants: list[Entrant], contest: FormatStandings | None
) -> list[int]:
    """Set each standing's rank, and return the standings' indexes, the best first.

    A Swiss or a knockout is ranked by its rounds. Otherwise the rating decides, but benched bots
    come below the rest, and bots with no match come last. A yardstick is put in order, but takes no
    rank.
    """
    places = {line.bot: line.rank or 0 for line in contest.standings} if contest else {}

    def key(standing: Standing) -> tuple[float, bool, bool, float]:
        if standing.current and standing.bot in places:
            return places[standing.bot], False, False, 0
        return math.inf, not standing.matches, standing.benched, -standing.rating

    graded = [standing for standing in standings if not standing.yardstick]
    keys = sorted(map(key, graded))
    for standing in graded:
        standing.rank = bisect_left(keys, key(standing)) + 1
    order = [(key(s), -s.rating, e.order) for s, e in zip(standings, entrants, strict=True)]
    return sorted(range(len(standings)), key=order.__getitem__)


def _with_ranks(contest: FormatStandings, standings: list[Standing]) -> FormatStandings:
    """Copy the leaderboard's ranks, which skip yardsticks, into a Swiss's or knockout's table."""
    ranks = {standing.bot: standing.rank for standing in standings if standing.current}
    lines = [replace(line, rank=ranks.get(line.bot, line.rank)) for line in contest.standings]
    return replace(contest, standings=lines)


def repeats_warning(repeats: int, matches: int, conditions: Conditions) -> str | None:
    """Return a warning that many matches repeat earlier ones, or None if under 5% do."""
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
    if by_trueskill:
        mu, sigma = entrant.mu, entrant.sigma
    else:
        mu = strength
        sigma = round((high - low) / _STANDARD_ERRORS_IN_INTERVAL, 4)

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


def _leaders_note(standings: list[Standing]) -> str | None:
    """Name the bots whose range of ranks includes first place, if there are several."""
    names = [s.label for s in standings if s.rank_range and s.rank_range[0] == 1]
    if len(names) < 2:
        return None
    return f"The leaders cannot be told apart yet with 95% confidence: {listed(names, most=6)}."


def _void_note(void: int) -> str | None:
    if not void:
        return None
    return f"{counted(void, 'other match')} {'is' if void == 1 else 'are'} void."


def _unmet_note(outcomes: Outcomes, entrants: list[Entrant]) -> str | None:
    """Say how many pairs of current bots have met, unless all have."""
    current = [index for index, entrant in enumerate(entrants) if entrant.current]
    has_met = np.zeros((outcomes.bots, outcomes.bots), np.bool_)
    has_met[outcomes.seats[:, :, None], outcomes.seats[:, None, :]] = True
    met = int(np.triu(has_met[np.ix_(current, current)], 1).sum())
    pairs = math.comb(len(current), 2)
    return f"Not every pair of bots has met: {met:,} of {pairs:,} have." if met < pairs else None


def _contradiction_note(pairs: list[Contradiction], entrants: list[Entrant]) -> str | None:
    """Name the first few pairs that contradict the ranking, and count the rest."""
    if not pairs:
        return None
    clauses = [
        f"{entrants[lower].label} finishes ahead of {entrants[higher].label} "
        f"in {share:.0%} of their meetings"
        for lower, higher, share in pairs[:_PAIRS_NAMED]
    ]
    if len(pairs) > _PAIRS_NAMED:
        clauses.append(f"the same goes for {counted(len(pairs) - _PAIRS_NAMED, 'other pair')}")
    return (
        f"Head-to-head results contradict the ranking: {'; '.join(clauses)}. "
        "One number for each bot cannot describe this field, so do not rely on the order or the "
        "ranges of ranks; see the head-to-head table."
    )
