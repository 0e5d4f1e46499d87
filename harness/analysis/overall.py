"""What holds across divisions: who qualifies, the overall standings, and who is left out."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, zip_longest

from msgspec import Struct
from msgspec.structs import replace

from harness.analysis.leaderboard import Leaderboard
from harness.storage.rows import Problem, StoredContest


class Share(Struct):
    """What one division adds to a bot's points."""

    place: int
    of: int
    points: float


class OverallStanding(Struct):
    rank: int
    bot: str
    points: float
    divisions: dict[str, Share | None]  # None where it did not play.
    excluded: str | None = None  # The reason.
    alias: str | None = None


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
    overall_is_final: bool
    excluded: list[Exclusion]
    earlier_versions: list[Exclusion]
    identical: list[list[str]]


def places_in(board: Leaderboard) -> dict[str, int]:
    """Give the rank of each bot that has played in a division, the best first."""
    if board.has_rounds and not board.contest:
        return {}  # The first round is not over.
    return {each.bot: each.rank for each in board.standings if each.current and each.matches}


def qualifiers(boards: Sequence[Leaderboard], top: int, among: Collection[str]) -> tuple[str, ...]:
    """The best of each division. All the winners come first, then all the runners-up, and so on."""
    groups = [[bot for bot in places_in(board) if bot in among][:top] for board in boards]
    return tuple(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*groups)))))


def overview(boards: Sequence[Leaderboard], contest: StoredContest, is_final: bool) -> Overview:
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
        _standings(boards, contest, {each.bot: each.reason for each in excluded}),
        contest.overall,
        is_final,
        excluded,
        [each for each in troubled if each.playing],
        contest.identical(),
    )


def _exclusion(bot: str, problem: Problem, version: str | None, playing: str | None) -> Exclusion:
    return Exclusion(bot, str(problem), problem.details, version, playing)


def _standings(
    boards: Sequence[Leaderboard], contest: StoredContest, reasons: Mapping[str, str]
) -> list[OverallStanding]:
    if not contest.overall:
        return []
    counted = [board for board in boards if board.name in contest.overall]
    shares = {board.name: _shares(board, contest.overall[board.name]) for board in counted}
    entered = [each.bot for board in counted for each in board.standings if each.current]
    rows = []
    for bot in sorted({*entered, *reasons, *(each.bot for each in contest.submissions)}):
        own = {name: shares.get(name, {}).get(bot) for name in contest.overall}
        points = round(round(sum(share.points for share in own.values() if share), 10), 4) + 0.0
        own = {name: s and replace(s, points=round(s.points, 4)) for name, s in own.items()}
        alias = (contest.aliases or {}).get(bot)
        rows.append(OverallStanding(0, bot, points, own, reasons.get(bot), alias))
    rows.sort(key=lambda row: -row.points)
    order = [-row.points for row in rows]
    for row in rows:
        row.rank = bisect_left(order, -row.points) + 1
    return rows


def _shares(board: Leaderboard, weight: float) -> dict[str, Share]:
    """Share out a division's weight: all of it for the first of n bots, an nth for the last."""
    places = places_in(board)
    order, count, shares = sorted(places.values()), len(places), {}
    for bot, place in places.items():
        ahead, not_behind = bisect_left(order, place), bisect_right(order, place)
        share = 1 - (ahead + not_behind - 1) / 2 / count
        shares[bot] = Share(ahead + 1, count, weight * share)
    return shares
