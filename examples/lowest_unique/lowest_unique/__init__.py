"""Everyone picks a number in secret, and the lowest that nobody else picked scores a point."""

import copy

from harness.games import Game, IllegalAction, Option, State


class Rounds(State):
    def __init__(self, players, rounds):
        super().__init__()
        self.points, self.rounds_left, self.picks = [0] * players, rounds, {}

    def to_act(self):
        seats = range(len(self.points)) if self.rounds_left else ()
        return [seat for seat in seats if seat not in self.picks]

    def turn(self, seat):
        return {}

    def legal(self, seat):
        return [1, 2, 3]

    def view(self, seat):
        return {"points": self.points[:], "rounds_left": self.rounds_left}

    def apply(self, seat, action):
        if seat not in self.to_act() or isinstance(action, bool) or action not in (1, 2, 3):
            raise IllegalAction("pick 1, 2 or 3, once a round")
        self.picks[seat] = int(action)
        if not self.to_act():
            picks = [self.picks[each] for each in range(len(self.points))]
            if unique := [pick for pick in picks if picks.count(pick) == 1]:
                self.points[picks.index(min(unique))] += 1
            self.announce({"type": "picks", "picks": picks, "points": self.points[:]})
            self.rounds_left, self.picks = self.rounds_left - 1, {}
        return int(action)

    def scores(self):
        return self.points[:]

    def copy(self):
        twin = copy.deepcopy(self)
        twin.log = []
        return twin


class LowestUnique(Game):
    name = "lowest_unique"
    title = "Lowest Unique"
    players = range(2, 8)
    usual_players = 3
    options = {"rounds": Option(range(5, 21), "how many rounds are played")}  # noqa: RUF012

    def new_state(self, players, options, deal):
        return Rounds(players, options["rounds"])

    def presenter(self, facts, names):
        from lowest_unique.presenter import Announcer

        return Announcer(facts, names)


GAME = LowestUnique()
