"""What holds across divisions: each entrant's points, and who is left out."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from harness.analysis.leaderboard import Leaderboard, places_in
from harness.analysis.statistics import Record, records_against
from harness.storage.rows import Problem, StoredContest, StoredDivision, Threshold
from harness.storage.store import Store

Records = Mapping[str, Record]  # By bot: how it has done against a threshold's bot.


class Share(Struct):
    """What one division adds to a bot's points."""

    place: int
    of: int
    points: float
    tied: int = 1  # How many bots have that place, and share the points of as many places.


class ThresholdResult(Struct):
    """What one threshold adds to a bot's points."""

    matches: int
    share: float
    share_interval: tuple[float, float]
    points: float


class OverallStanding(Struct):
    rank: int
    bot: str
    points: float
    divisions: dict[str, Share | None]  # None where it did not play.
    excluded: str | None = None  # The reason.
    alias: str | None = None
    thresholds: list[ThresholdResult | None] = []  # None where it has not met that bot.


class Exclusion(Struct):
    """A bot that does not play, or a submission whose latest version does not."""

    bot: str
    reason: str
    details: str = ""
    version: str | None = None  # As it was handed in.
    playing: str | None = None  # The earlier version that plays in its place.
    disqualified: bool = False


class Overview(Struct):
    """The fields that the leaderboard's JSON has beside `divisions`."""

    overall: list[OverallStanding]
    overall_weights: dict[str, float]
    overall_is_final: bool  # Whether all its divisions have been played to their end.
    excluded: list[Exclusion]
    earlier_versions: list[Exclusion]
    identical: list[list[str]]
    thresholds: list[Threshold]
    unmatched: list[str]
    provisional: bool  # Whether the grades are still to come from a closing run.
    closing: str | None  # In a closing run, the digest of its field.


def overview(
    boards: Sequence[Leaderboard],
    contest: StoredContest,
    is_final: bool,
    records: Sequence[Records] = (),
) -> Overview:
    """Add up the `boards` that have weights, and the `records` for each of the thresholds."""
    troubled = [
        _exclusion(each.bot, each.problem, version=each.version, playing=each.playing)
        for each in contest.submissions
        if each.problem and each.bot not in contest.disqualified
    ]
    excluded = [each for each in troubled if not each.playing]
    excluded += [
        Exclusion(bot, f"disqualified: {reason}" if reason else "disqualified", disqualified=True)
        for bot, reason in contest.disqualified.items()
    ]
    excluded.sort(key=lambda each: each.bot)
    return Overview(
        overall=_standings(boards, contest, records, {each.bot: each.reason for each in excluded}),
        overall_weights=contest.overall,
        overall_is_final=is_final,
        excluded=excluded,
        earlier_versions=[each for each in troubled if each.playing],
        identical=contest.identical(),
        thresholds=contest.thresholds,
        unmatched=contest.unmatched,
        provisional=contest.is_provisional,
        closing=contest.closing or None,
    )


def division_of(threshold: Threshold, contest: StoredContest) -> str:
    """Name the division whose matches decide a threshold."""
    return threshold.gauntlet if threshold.gauntlet in contest.gauntlets else threshold.division


def records_in(store: Store, division: StoredDivision | None, opponent: str) -> Records:
    """Work out how each graded bot of a division has done against one bot."""
    names = [entrant.bot for entrant in division.field] if division else []
    if not division or opponent not in names:
        return {}
    records = records_against(store.outcomes(division), names.index(opponent))
    field = division.field
    return {names[index]: each for index, each in records.items() if not field[index].yardstick}


def points_of_rank(rank: float, count: int, weight: float) -> float:
    """Give all of a division's weight for the first of `count` bots, and one part for the last."""
    return weight * (count + 1 - rank) / count


def _exclusion(bot: str, problem: Problem, version: str | None, playing: str | None) -> Exclusion:
    return Exclusion(bot, str(problem), problem.details, version, playing)


def _standings(
    boards: Sequence[Leaderboard],
    contest: StoredContest,
    records: Sequence[Records],
    reasons: Mapping[str, str],
) -> list[OverallStanding]:
    if not (contest.overall or contest.thresholds):
        return []
    counted = [board for board in boards if board.name in contest.overall]
    shares = {board.name: _shares(board, contest.overall[board.name]) for board in counted}
    entered = {each.bot for board in boards for each in board.standings if each.rank}
    rows = []
    for bot in sorted({*entered, *reasons, *(each.bot for each in contest.submissions)}):
        own = {name: shares.get(name, {}).get(bot) for name in contest.overall}
        results = [
            _result(threshold, by_bot.get(bot))
            for threshold, by_bot in zip(contest.thresholds, records, strict=True)
        ]
        total = sum(part.points for part in (*own.values(), *results) if part)
        # Rounded twice, so that equal sums tie however they are made up.
        points = round(round(total, 10), 4) + 0.0
        own = {name: s and replace(s, points=round(s.points, 4)) for name, s in own.items()}
        alias = (contest.aliases or {}).get(bot)
        rows.append(OverallStanding(0, bot, points, own, reasons.get(bot), alias, results))
    rows.sort(key=lambda row: -row.points)
    order = [-row.points for row in rows]
    for row in rows:
        row.rank = bisect_left(order, -row.points) + 1
    return rows


def _shares(board: Leaderboard, weight: float) -> dict[str, Share]:
    places = places_in(board)
    order, count, shares = sorted(places.values()), len(places), {}
    for bot, place in places.items():
        first, last = bisect_left(order, place) + 1, bisect_right(order, place)
        points = points_of_rank((first + last) / 2, count, weight)
        shares[bot] = Share(first, count, points, tied=last - first + 1)
    return shares


def _result(threshold: Threshold, record: Record | None) -> ThresholdResult | None:
    if not record:
        return None
    points = threshold.points if round(record.share, 9) >= threshold.share else 0.0
    interval = round(record.low, 4), round(record.high, 4)
    return ThresholdResult(record.matches, round(record.share, 4), interval, points)
