"""The overall standings: each entrant's points across divisions, and who is excluded."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from harness.analysis.leaderboard import Leaderboard, ranks_in
from harness.analysis.statistics import Record, records_against
from harness.storage.contest_rows import StoredContest, Threshold
from harness.storage.rows import StoredDivision
from harness.storage.store import Store

Records = Mapping[str, Record]  # By bot: how it has done against a threshold's bot.


class Share(Struct):
    """What one division adds to a bot's points."""

    place: int
    of: int  # The number of ranked bots.
    points: float
    tied: int = 1  # How many bots have that place, and share the points of as many places.


class ThresholdResult(Struct):
    """What one threshold adds to a bot's points."""

    matches: int
    share: float
    share_interval: tuple[float, float]
    points: float


class OverallStanding(Struct):
    """One bot's line in the overall standings."""

    rank: int
    bot: str
    points: float
    divisions: dict[str, Share | None]  # None where it did not play.
    excluded: str | None = None  # The reason.
    alias: str | None = None
    thresholds: list[ThresholdResult | None] = []  # None where it has not met the bot to beat.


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
    """Add up each entrant's points, and list the bots that do not play as they were handed in.

    Only the `boards` that have a weight give points. `records` has one entry for each of the
    contest's thresholds, in order. `is_final` says whether all the divisions that count are over.
    """
    troubled = [
        Exclusion(each.bot, str(each.problem), each.problem.details, each.version, each.playing)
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
    """Work out how each graded bot of a division has done against one opponent.

    The result is empty if there is no division, or the opponent is not in it.
    """
    if not division:
        return {}
    field = division.field
    names = [entrant.bot for entrant in field]
    if opponent not in names:
        return {}
    records = records_against(store.outcomes(division), names.index(opponent))
    return {names[index]: record for index, record in records.items() if not field[index].yardstick}


def points_of_rank(rank: float, count: int, weight: float) -> float:
    """Return the points for a rank among `count` bots. The first gets the whole weight.

    >>> [points_of_rank(rank, 4, 100) for rank in (1, 2, 4)]
    [100.0, 75.0, 25.0]
    """
    return weight * (count + 1 - rank) / count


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
        divisions = {name: shares.get(name, {}).get(bot) for name in contest.overall}
        results = [
            _threshold_result(threshold, by_bot.get(bot))
            for threshold, by_bot in zip(contest.thresholds, records, strict=True)
        ]
        total = sum(part.points for part in (*divisions.values(), *results) if part)
        # Rounding twice makes equal sums tie, whatever their parts. Adding 0.0 makes a float.
        points = round(round(total, 10), 4) + 0.0
        divisions = {name: _rounded(share) if share else None for name, share in divisions.items()}
        alias = (contest.aliases or {}).get(bot)
        rows.append(OverallStanding(0, bot, points, divisions, reasons.get(bot), alias, results))
    rows.sort(key=lambda row: -row.points)
    order = [-row.points for row in rows]
    for row in rows:
        row.rank = bisect_left(order, -row.points) + 1
    return rows


def _rounded(share: Share) -> Share:
    return replace(share, points=round(share.points, 4))


def _shares(board: Leaderboard, weight: float) -> dict[str, Share]:
    """Return each ranked bot's points in a division. Tied bots get the mean of their places'."""
    places = ranks_in(board)
    order = sorted(places.values())
    count = len(places)
    shares = {}
    for bot, place in places.items():
        first = bisect_left(order, place) + 1
        last = bisect_right(order, place)
        points = points_of_rank((first + last) / 2, count, weight)
        shares[bot] = Share(first, count, points, tied=last - first + 1)
    return shares


def _threshold_result(threshold: Threshold, record: Record | None) -> ThresholdResult | None:
    if not record:
        return None
    points = threshold.points if round(record.share, 9) >= threshold.share else 0.0
    interval = round(record.low, 4), round(record.high, 4)
    return ThresholdResult(record.matches, round(record.share, 4), interval, points)
