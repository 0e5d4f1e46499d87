"""Swiss: each round, bots with like points meet, avoiding those they have met."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from harness.config.settings import Division
from harness.runs.formats.base import (
    Estimate,
    Format,
    PlanningContext,
    Round,
    group_seatings,
    rounds_played,
)
from harness.runs.formats.swiss_draw import Meetings, draw
from harness.runs.planner import Plan
from harness.seeds import Stream
from harness.storage.ratings import place_score
from harness.storage.rows import FormatStandings, GroupLine, Placing


class Swiss(Format):
    adaptive = has_rounds = True

    def estimate(self, division: Division, matches: int) -> Estimate:
        bots = len(division.bots)
        is_more = matches * min(division.conditions.players, bots) > division.matches_per_bot * bots
        return Estimate("exactly", rounded_to="rounds" if is_more else "")

    def plan(self, context: PlanningContext) -> Plan | None:
        played, total = rounds_played(context), _rounds(context)
        if len(played) >= total:
            return None
        active, seats = set(context.active), context.seats
        order = [bot for bot in _Scores(context, played).order if bot in active]
        met = _meetings(company for each in played for company in each.companies)
        # Nobody gets a bye: other bots fill out a short last table, for no points.
        groups, fillers = draw(order, seats, met)
        matches = math.ceil(context.division.matches_per_bot / total)
        seatings, length = group_seatings(context, [*groups[:-1], groups[-1] + fillers], matches)
        return Plan(seatings, length * (total - len(played)), tuple(groups), length)

    def standings(self, context: PlanningContext) -> FormatStandings:
        played = rounds_played(context)
        scores = _Scores(context, played)
        names = {entrant.number: entrant.bot for entrant in context.entered}
        keys = [scores.key(bot) for bot in scores.order]
        standings = [
            Placing(keys.index(key) + 1, names[bot], -key[0] + 0.0, -key[1] + 0.0)
            for bot, key in zip(scores.order, keys, strict=True)
        ]
        rounds = [
            [
                sorted(
                    (GroupLine(names[bot], each.mean_place.get(bot)) for bot in group),
                    key=lambda line: line.mean_place or math.inf,
                )
                for group in each.groups
            ]
            for each in played
        ]
        finished = len(played) >= _rounds(context) or len(context.active) < 2
        return FormatStandings("swiss", finished, standings, rounds)


def _rounds(context: PlanningContext) -> int:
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
        for each in played:
            for bot in (bot for group in each.groups for bot in group):
                # A table goes unplayed when the bot that was to fill it out is benched.
                place = each.mean_place.get(bot, (context.seats + 1) / 2)
                self._points[bot] += place_score(place, context.seats)
        self._met = _meetings(group for each in played for group in each.groups)
        self.order = sorted(Stream(context.seed, "lots").shuffled(bots), key=self.key)

    def key(self, bot: int) -> tuple[float, float]:
        opponents = sum(self._points[o] * times for o, times in self._met[bot].items())
        return -round(self._points[bot], 6), -round(opponents, 6)
