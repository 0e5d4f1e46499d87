"""Knockout: the best of each table go on, until one table is left. The config's order seeds it."""

import math
from itertools import chain

from harness.config.settings import Division
from harness.runs.formats.base import Estimate, Format, PlanningContext
from harness.runs.formats.rounds import Round, group_seatings, rounds_played
from harness.runs.planner import Plan
from harness.storage.rows import FormatStandings, GroupLine, Placing, Seating


class Knockout(Format):
    """Plays rounds in groups of one table, and the best of each group advance."""

    adaptive = has_rounds = seeded = True

    def estimate(self, division: Division, matches: int) -> Estimate:
        """Give an approximate number, since later rounds are not drawn yet."""
        return Estimate("about")

    def plan(self, context: PlanningContext) -> Plan | None:
        """Plan the next round, or return None when fewer than two bots are left."""
        bracket = _Bracket(context)
        if len(bracket.alive) < 2:
            return None
        groups = bracket.draw()
        playing = [group for group in groups if len(group) > 1]
        matches = context.division.matches_per_bot
        seatings, length = group_seatings(context, playing, matches)
        later_deals = bracket.count_later_groups() * math.ceil(matches / context.seats)
        return Plan(seatings, length + later_deals, tuple(groups), length)

    def standings(self, context: PlanningContext) -> FormatStandings:
        """Rank the bots by the last round that each reached, and then by how it did there."""
        bracket = _Bracket(context)
        names = {entrant.number: entrant.bot for entrant in context.entered}
        # Each round's survivors are the next round's draw, whoever has been benched since.
        survivors = [set(chain(*later.groups)) for later in bracket.played[1:]]
        survivors.append(set(bracket.alive))
        # By bot, a sort key: its last round, whether it advanced, and minus its place there.
        reached = dict.fromkeys(names, (0, False, 0))
        rounds = []
        for index, played in enumerate(bracket.played):
            tables = []
            for group in played.groups:
                lines = []
                for place, bot in enumerate(bracket.finishing_order(played, group)):
                    advances = bot in survivors[index]
                    lines.append(GroupLine(names[bot], played.mean_place.get(bot), advances))
                    reached[bot] = (index + 1, advances, -place)
                tables.append(lines)
            rounds.append(tables)
        order = sorted(names, key=reached.__getitem__, reverse=True)
        keys = [reached[bot] for bot in order]
        standings = [
            Placing(keys.index(key) + 1, names[bot], round_reached=key[0])
            for bot, key in zip(order, keys, strict=True)
        ]
        return FormatStandings("knockout", len(bracket.alive) < 2, standings, rounds)


class _Bracket:
    """The rounds that have been played, and the bots that are still `alive`, top seed first."""

    def __init__(self, context: PlanningContext) -> None:
        self._seats = context.seats
        self._seeding = {entrant.number: seed for seed, entrant in enumerate(context.entered)}
        self._active = set(context.active)
        self._advance = context.division.advance or context.seats // 2
        self.played = rounds_played(context)
        alive = list(self._seeding)
        if self.played:
            last = self.played[-1]
            count = 1 if len(last.groups) == 1 else self._advance  # The final has one winner.
            orders = [self.finishing_order(last, group) for group in last.groups]
            alive = [bot for order in orders for bot in order[:count]]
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

    def count_later_groups(self) -> int:
        """Count the groups that will play in the rounds after the next one."""
        groups = 0
        alive = len(self.alive)
        while alive > self._seats:
            tables, byes = divmod(alive, self._seats)
            alive = tables * self._advance + byes
            if alive > 1:
                groups += max(1, alive // self._seats)
        return groups

    def draw(self) -> list[Seating]:
        """Draw a round's groups. Byes go to the top seeds among those who have had fewest."""
        if len(self.alive) <= self._seats:
            return [tuple(self.alive)]
        count, spare = divmod(len(self.alive), self._seats)
        earlier_groups = [group for played in self.played for group in played.groups]
        had_byes = [group[0] for group in earlier_groups if len(group) == 1]
        byes = sorted(self.alive, key=had_byes.count)[:spare]
        groups: list[list[int]] = [[] for _ in range(count)]
        # The bots are dealt out back and forth, so that the top seeds meet last.
        for index, bot in enumerate(bot for bot in self.alive if bot not in byes):
            lap, group = divmod(index, count)
            groups[-1 - group if lap % 2 else group].append(bot)
        return [*((bot,) for bot in byes), *map(tuple, groups)]
