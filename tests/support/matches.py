"""Matches between SDK bots in this process, on a fake clock."""

import json

from harness.bots.launch import makers
from harness.games import find_game
from harness.match import referee
from harness.match.players import Answer, ExitInfo
from harness.match.protocol import Act, encode, read_reply
from harness.match.records import NO_SETUP, Clocks, Conditions, MatchSpec
from harness.match.replay import messages
from harness.sdk import Responder


class FakePlayer:
    """Answers through `respond`, taking `micros` each time, and keeps the lines it gets."""

    def __init__(self, respond, micros=0):
        self.respond, self.micros = respond, micros
        self.lines = []

    def ask(self, message, limit_micros):
        reply = self._deliver(message)
        line = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        return Answer(read_reply(line, message.id, isinstance(message, Act)), self.micros, line)

    def finish(self, message, reuse):
        self._deliver(message)

    def _deliver(self, message):
        self.lines.append(encode(message))
        return self.respond(json.loads(self.lines[-1]))

    def stop(self):
        return ExitInfo()

    @property
    def messages(self):
        return [json.loads(line) for line in self.lines]


def house(name, effort=None):
    any_game, by_game = makers(name, effort)
    return FakePlayer(Responder(any_game, **by_game).respond)


def spec_for(game, players, seed=1, rotation=0, clocks=None, setup=NO_SETUP, **options):
    rules = find_game(game)
    conditions = Conditions(
        game, players, rules.with_defaults(options), rules.rules_version, clocks or Clocks()
    )
    names = tuple(f"bot{seat}" for seat in range(players))
    return MatchSpec(conditions, names, ("1",) * players, str(seed), rotation, setup)


def play(game, players, seed=1, **settings):
    spec = spec_for(game, len(players), seed, **settings)
    return referee.play(referee.Referee(spec), players.__getitem__)


def lines_by_seat(record):
    """What a replay says that each seat was sent."""
    lines = [[] for _ in record.spec.bots]
    for sent in messages(record):
        lines[sent.seat].append(encode(sent.message))
    return lines
