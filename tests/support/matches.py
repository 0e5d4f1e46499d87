"""Matches between SDK bots in this process, on a fake clock."""

import json

from harness.bots.launch import makers
from harness.games import find_game
from harness.records import Clocks, Conditions, MatchSpec
from harness.referee.channel import Remains
from harness.referee.match import Referee
from harness.sdk import Responder


class FakeChannel:
    """Answers through `respond`, taking `micros` each time, and keeps the lines it gets."""

    def __init__(self, respond, micros=0):
        self.respond, self.micros = respond, micros
        self.last_id = 0
        self.lines = []

    def exchange(self, line, limit_micros):
        self.lines.append(line)
        reply = self.respond(json.loads(line))
        return reply if isinstance(reply, bytes) else json.dumps(reply).encode(), self.micros

    def finish(self, line, reuse):
        self.lines.append(line)
        self.respond(json.loads(line))

    def stop(self):
        return Remains()

    @property
    def messages(self):
        return [json.loads(line) for line in self.lines]


def house(name, effort=None):
    any_game, by_game = makers(name, effort)
    return FakeChannel(Responder(any_game, **by_game).respond)


def spec_for(game, players, seed=1, rotation=0, clocks=None, **options):
    rules = find_game(game)
    conditions = Conditions(
        game, players, rules.with_defaults(options), rules.rules_version, clocks or Clocks()
    )
    names = tuple(f"bot{seat}" for seat in range(players))
    return MatchSpec(conditions, names, ("1",) * players, str(seed), rotation)


def play(game, channels, seed=1, **settings):
    return Referee(spec_for(game, len(channels), seed, **settings), channels.__getitem__).run()
