"""Knockout: the best of each table go on, until one table is left. The config's order seeds it."""

import math

from harness.config.settings import Division
from harness.runs.formats.base import (
    Estimate,
    Format,
    PlanningContext,
    Round,
    group_seatings,
    rounds_played,
)
from harness.runs.planner import Plan
from harness.storage.rows import FormatStandings, GroupLine, Placing, Seating


class Knockout(Format):
    adaptive = has_rounds = seeded = True

    def estimate(self, division: Division, matches: int) -> Estimate:
        return Estimate("about")

    def plan(self, context: PlanningContext) -> Plan | None:
        bracket = _Bracket(context)
        alive, seats = bracket.alive, context.seats
        if len(alive) < 2:
            return None
        groups = bracket.draw()
        playing = [group for group in groups if len(group) > 1]
        matches = context.division.matches_per_bot
        later, left = 0, len(alive)
        while left > seats:
            left = left // seats * bracket.advance + left % seats
            later += max(1, left // seats) if left > 1 else 0
        seatings, length = group_seatings(context, playing, matches)
        return Plan(seatings, length + later * math.ceil(matches / seats), tuple(groups), length)

    def standings(self, context: PlanningContext) -> FormatStandings:
        bracket = _Bracket(context)
        names = {entrant.number: entrant.bot for entrant in context.entered}
        # Each round's survivors are the next round's draw, whoever has been benched since.
        survivors = [{bot for group in each.groups for bot in group} for each in bracket.played[1:]]
        survivors.append(set(bracket.alive))
        reached = dict.fromkeys(names, (0, False, 0))
        rounds: list[list[list[GroupLine]]] = []
        for number, (each, going_on) in enumerate(zip(bracket.played, survivors, strict=False), 1):
            rounds.append([])
            for group in each.groups:
                order = bracket.finishing_order(each, group)
                rounds[-1].append(
                    [GroupLine(names[b], each.mean_place.get(b), b in going_on) for b in order]
                )
                for place, bot in enumerate(order):
                    reached[bot] = (number, bot in going_on, -place)
        order = sorted(names, key=reached.__getitem__, reverse=True)
        keys = [reached[bot] for bot in order]
        standings = [
            Placing(keys.index(key) + 1, names[bot], round_reached=key[0])
            for bot, key in zip(order, keys, strict=True)
        ]
        return FormatStandings("knockout", len(bracket.alive) < 2, standings, rounds)


class _Bracket:
    def __init__(self, context: PlanningContext) -> None:
        self._seats = context.seats
        self._seeding = {entrant.number: seed for seed, entrant in enumerate(context.entered)}
        self._active = set(context.active)
        self.advance = context.division.advance or context.seats // 2
        self.played = rounds_played(context)
        alive = list(self._seeding)
        if self.played:
            last = self.played[-1]
            count = 1 if len(last.groups) == 1 else self.advance
            alive = [bot for g in last.groups for bot in self.finishing_order(last, g)[:count]]
        self.alive = sorted(self._active.intersection(alive), key=self._seeding.__getitem__)

    def finishing_order(self, played: Round, group: Seating) -> list[int]:
        """Order a group by mean place, then mean score, then seeding. A benched bot is last."""
        return sorted(
            group,
            key=lambda bot: (
                bot not in self._active,
                round(played.mean_place.get(bot, 0), 9),
                -round(played.mean_score.get(bot, 0), 9),
                self._seeding[bot],
            ),
        )

    def draw(self) -> list[Seating]:
        """Draw a round's groups. Byes go to the top seeds among those who have had fewest."""
        if len(self.alive) <= self._seats:
            return [tuple(self.alive)]
        count, spare = divmod(len(self.alive), self._seats)
        had_byes = [group[0] for each in self.played for group in each.groups if len(group) == 1]
        byes = sorted(self.alive, key=had_byes.count)[:spare]
        seatings: list[list[int]] = [[] for _ in range(count)]
        # Dealt out back and forth, so that the top seeds meet last.
        for index, bot in enumerate(bot for bot in self.alive if bot not in byes):
            lap, seating = divmod(index, count)
            seatings[-1 - seating if lap % 2 else seating].append(bot)
        return [*((bot,) for bot in byes), *map(tuple, seatings)]
