"""Swiss: each round, bots with like points meet, avoiding those they have met."""

import math
from collections import Counter

from harness.results.rows import Contest, GroupLine, Placing, Table
from harness.results.tally import place_score
from harness.seeds import Stream
from harness.tournament.formats.contract import Format, Plan, Situation
from harness.tournament.formats.rounds import Round, group_tables, rounds_played

_REACH_IN_TABLES = 3  # How far down the standings a table looks for a new opponent.


class Swiss(Format):
    adaptive = True

    def plan(self, situation: Situation) -> Plan | None:
        played, total = rounds_played(situation), _rounds(situation)
        if len(played) >= total:
            return None
        active, seats = set(situation.active), situation.seats
        order = [bot for bot in _Scores(situation, played).order if bot in active]
        groups = _draw(order, seats, _meetings(played))
        # Nobody gets a bye: the bots just above fill out the last table, for no points.
        fillers = [bot for bot in reversed(order) if bot not in groups[-1]]
        seated = [*groups[:-1], (*groups[-1], *fillers[: seats - len(groups[-1])])]
        matches = math.ceil(situation.division.matches_per_bot / total)
        tables = group_tables(situation, seated, matches)
        return Plan(tables, len(tables) * (total - len(played)), tuple(groups))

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


def _meetings(played: list[Round]) -> dict[int, Counter[int]]:
    met: dict[int, Counter[int]] = {}
    for each in played:
        for group in each.groups:
            for bot in group:
                met.setdefault(bot, Counter()).update(set(group) - {bot})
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
        self._met = _meetings(played)
        self.order = sorted(Stream(situation.seed, "lots").shuffled(bots), key=self.key)

    def key(self, bot: int) -> tuple[float, float]:
        opponents = sum(self._points[o] * times for o, times in self._met.get(bot, {}).items())
        return -round(self._points[bot], 6), -round(opponents, 6)


def _draw(order: list[int], seats: int, met: dict[int, Counter[int]]) -> list[Table]:
    waiting, groups = order[:], []
    while waiting:
        group = [waiting.pop(0)]
        while waiting and len(group) < seats:
            near = waiting[: _REACH_IN_TABLES * seats]
            bot = min(near, key=lambda bot: sum(met.get(bot, Counter())[o] for o in group))
            waiting.remove(bot)
            group.append(bot)
        groups.append(tuple(group))
    return groups
