"""Knockout: the best of each table go on, until one table is left. The config's order seeds it."""

import math

from harness.results.rows import Contest, GroupLine, Placing, Table
from harness.tournament.formats.contract import Format, Plan, Situation
from harness.tournament.formats.rounds import Round, group_tables, rounds_played


class Knockout(Format):
    adaptive = True

    def plan(self, situation: Situation) -> Plan | None:
        bracket = _Bracket(situation)
        alive, seats = bracket.alive, situation.seats
        if len(alive) < 2:
            return None
        groups = bracket.draw()
        playing = [group for group in groups if len(group) > 1]
        matches = situation.division.matches_per_bot
        later, left = 0, len(alive)
        while left > seats:
            left = left // seats * bracket.advance + left % seats
            later += max(1, left // seats) if left > 1 else 0
        tables, length = group_tables(situation, playing, matches)
        return Plan(tables, length + later * math.ceil(matches / seats), tuple(groups), length)

    def standings(self, situation: Situation) -> Contest:
        bracket = _Bracket(situation)
        names = {entrant.number: entrant.bot for entrant in situation.entered}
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
        return Contest("knockout", len(bracket.alive) < 2, standings, rounds)


class _Bracket:
    def __init__(self, situation: Situation) -> None:
        self._seats = situation.seats
        self._seeding = {entrant.number: seed for seed, entrant in enumerate(situation.entered)}
        self._active = set(situation.active)
        self.advance = situation.division.advance or situation.seats // 2
        self.played = rounds_played(situation)
        alive = list(self._seeding)
        if self.played:
            last = self.played[-1]
            count = 1 if len(last.groups) == 1 else self.advance
            alive = [bot for g in last.groups for bot in self.finishing_order(last, g)[:count]]
        self.alive = sorted(self._active.intersection(alive), key=self._seeding.__getitem__)

    def finishing_order(self, played: Round, group: Table) -> list[int]:
        """By mean place, then mean score, then seeding. A benched bot is last."""
        return sorted(
            group,
            key=lambda bot: (
                bot not in self._active,
                round(played.mean_place.get(bot, 0), 9),
                -round(played.mean_score.get(bot, 0), 9),
                self._seeding[bot],
            ),
        )

    def draw(self) -> list[Table]:
        """A group of one is a bye. They go to the top seeds among those who have had fewest."""
        if len(self.alive) <= self._seats:
            return [tuple(self.alive)]
        count, spare = divmod(len(self.alive), self._seats)
        had_byes = [group[0] for each in self.played for group in each.groups if len(group) == 1]
        byes = sorted(self.alive, key=had_byes.count)[:spare]
        tables: list[list[int]] = [[] for _ in range(count)]
        # Dealt out back and forth, so that the top seeds meet last.
        for index, bot in enumerate(bot for bot in self.alive if bot not in byes):
            lap, table = divmod(index, count)
            tables[-1 - table if lap % 2 else table].append(bot)
        return [*((bot,) for bot in byes), *map(tuple, tables)]
