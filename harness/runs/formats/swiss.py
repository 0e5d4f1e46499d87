"""Swiss: in each round, bots with similar points meet, avoiding those that they have met."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from harness.config.settings import Division
from harness.match.places import place_score
from harness.runs.formats.base import Estimate, Format, PlanningContext
from harness.runs.formats.rounds import Round, group_seatings, rounds_played
from harness.runs.formats.swiss_draw import Meetings, draw
from harness.runs.planner import Plan
from harness.seeds import Stream
from harness.storage.rows import FormatStandings, GroupLine, Placing, Seating


class Swiss(Format):
    """Plays a set number of rounds, each drawn from the standings so far."""

    adaptive = has_rounds = True

    def estimate(self, division: Division, matches: int) -> Estimate:
        """Give the exact number, and say whether whole rounds exceed `matches_per_bot`."""
        bots = len(division.bots)
        is_more = matches * min(division.conditions.players, bots) > division.matches_per_bot * bots
        return Estimate("exactly", rounded_to="rounds" if is_more else "")

    def plan(self, context: PlanningContext) -> Plan | None:
        """Plan the next round, or return None when all have been played."""
        played = rounds_played(context)
        total = _round_count(context)
        if len(played) >= total:
            return None
        active = set(context.active)
        order = [bot for bot in _Scores(context, played).order if bot in active]
        met = _meetings(table for round_ in played for table in round_.tables)
        # Nobody gets a bye: other bots fill out a short last table, for no points.
        groups, fillers = draw(order, context.seats, met)
        matches = math.ceil(context.division.matches_per_bot / total)
        seatings, length = group_seatings(context, [*groups[:-1], groups[-1] + fillers], matches)
        return Plan(seatings, length * (total - len(played)), tuple(groups), length)

    def standings(self, context: PlanningContext) -> FormatStandings:
        """Rank the bots by their points, and then by their opponents' points."""
        played = rounds_played(context)
        scores = _Scores(context, played)
        names = {entrant.number: entrant.bot for entrant in context.entered}
        totals = [scores.totals(bot) for bot in scores.order]
        standings = [
            Placing(totals.index(total) + 1, names[bot], *total)
            for bot, total in zip(scores.order, totals, strict=True)
        ]
        rounds = [[_lines(round_, group, names) for group in round_.groups] for round_ in played]
        finished = len(played) >= _round_count(context) or len(context.active) < 2
        return FormatStandings("swiss", finished, standings, rounds)


def _lines(played: Round, group: Seating, names: dict[int, str]) -> list[GroupLine]:
    """List a group's results in a round, the best first."""
    lines = [GroupLine(names[bot], played.mean_place.get(bot)) for bot in group]
    return sorted(lines, key=lambda line: line.mean_place or math.inf)


def _round_count(context: PlanningContext) -> int:
    return context.division.rounds or math.ceil(math.log2(len(context.entered))) + 2


def _meetings(seatings: Iterable[Collection[int]]) -> Meetings:
    met: dict[int, Counter[int]] = defaultdict(Counter)
    for seating in seatings:
        for bot in seating:
            met[bot].update(set(seating) - {bot})
    return met


class _Scores:
    """A round is worth from 0 to 1 point, by mean place. Ties go by the opponents' points."""

    def __init__(self, context: PlanningContext, played: list[Round]) -> None:
        bots = [entrant.number for entrant in sorted(context.entered, key=lambda e: e.order)]
        self._points = dict.fromkeys(bots, 0.0)
        for round_ in played:
            for bot in (bot for group in round_.groups for bot in group):
                # A table goes unplayed when the bot that was to fill it out is benched.
                place = round_.mean_place.get(bot, (context.seats + 1) / 2)
                self._points[bot] += place_score(place, context.seats)
        self._met = _meetings(group for round_ in played for group in round_.groups)
        by_lot = Stream(context.seed, "lots").shuffled(bots)
        self.order = sorted(by_lot, key=self.totals, reverse=True)

    def totals(self, bot: int) -> tuple[float, float]:
        """Return a bot's points and its opponents' points, rounded so that ties are exact."""
        opponents = sum(self._points[other] * times for other, times in self._met[bot].items())
        return round(self._points[bot], 6), round(float(opponents), 6)
