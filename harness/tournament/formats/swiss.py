"""Swiss: each round, bots with like points meet, avoiding those they have met."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from harness.results.rows import Contest, GroupLine, Placing
from harness.results.tally import place_score
from harness.seeds import Stream
from harness.tournament.formats.contract import Format, Plan, Situation
from harness.tournament.formats.rounds import Round, group_tables, rounds_played
from harness.tournament.formats.swiss_draw import Meetings, draw


class Swiss(Format):
    adaptive = True

    def plan(self, situation: Situation) -> Plan | None:
        played, total = rounds_played(situation), _rounds(situation)
        if len(played) >= total:
            return None
        active, seats = set(situation.active), situation.seats
        order = [bot for bot in _Scores(situation, played).order if bot in active]
        met = _meetings(company for each in played for company in each.companies)
        # Nobody gets a bye: other bots fill out a short last table, for no points.
        groups, fillers = draw(order, seats, met)
        matches = math.ceil(situation.division.matches_per_bot / total)
        tables, length = group_tables(situation, [*groups[:-1], groups[-1] + fillers], matches)
        return Plan(tables, length * (total - len(played)), tuple(groups), length)

    def standings(self, situation: Situation) -> Contest:
        played = rounds_played(situation)
        scores = _Scores(situation, played)
        names = {entrant.number: entrant.bot for entrant in situation.entered}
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
        finished = len(played) >= _rounds(situation) or len(situation.active) < 2
        return Contest("swiss", finished, standings, rounds)


def _rounds(situation: Situation) -> int:
    return situation.division.rounds or math.ceil(math.log2(len(situation.entered))) + 2


def _meetings(tables: Iterable[Collection[int]]) -> Meetings:
    met: dict[int, Counter[int]] = defaultdict(Counter)
    for table in tables:
        for bot in table:
            met[bot].update(set(table) - {bot})
    return met


class _Scores:
    """A round is worth from 0 to 1 point, by mean place. Ties go by the opponents' points."""

    def __init__(self, situation: Situation, played: list[Round]) -> None:
        bots = [entrant.number for entrant in sorted(situation.entered, key=lambda e: e.bot)]
        self._points = dict.fromkeys(bots, 0.0)
        for each in played:
            for bot in (bot for group in each.groups for bot in group):
                # A table goes unplayed when the bot that was to fill it out is benched.
                place = each.mean_place.get(bot, (situation.seats + 1) / 2)
                self._points[bot] += place_score(place, situation.seats)
        self._met = _meetings(group for each in played for group in each.groups)
        self.order = sorted(Stream(situation.seed, "lots").shuffled(bots), key=self.key)

    def key(self, bot: int) -> tuple[float, float]:
        opponents = sum(self._points[o] * times for o, times in self._met[bot].items())
        return -round(self._points[bot], 6), -round(opponents, 6)
