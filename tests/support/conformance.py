"""What every game must do, whatever its rules."""

import itertools
import json
import random

import pytest

from harness.games import IllegalAction, Stream, find_game
from harness.match.replay import steps
from tests.support.matches import house, lines_by_seat, play

NEVER_LEGAL = [None, True, 3.5, "", "nonsense", [], [[]], {}, {"type": "nonsense"}, {"type": []}]


def every_setting(name):
    """Each table size with each combination of options. Of a range, the ends and one between."""
    game = find_game(name)
    choices = [
        dict.fromkeys([v[0], v[min(2, len(v) - 1)], v[-1]]) if isinstance(v, range) else v
        for v in (option.values for option in game.options.values())
    ]
    for values in itertools.product(*choices):
        options = dict(zip(game.options, values, strict=True))
        for players in game.table_sizes(options):
            label = "-".join(map(str, [name, players, *values]))
            yield pytest.param(name, players, options, id=label)


def random_action(state, seat, rng):
    action = rng.choice(state.legal(seat))
    if isinstance(action, dict) and "max" in action:
        top = rng.choice([action["max"], min(action["max"], action["amount"] + 10)])
        return {"type": action["type"], "amount": rng.randint(action["amount"], top)}
    return action


def random_positions(name, players, options, seed):
    """Yields the state before each decision, and once more at the end."""
    state, rng = find_game(name).new_state(players, options, Stream(seed)), random.Random(seed)
    for _ in range(50_000):
        yield state
        if not state.to_act():
            return
        seat = rng.choice(state.to_act())
        state.apply(seat, random_action(state, seat, rng))
    raise AssertionError("play does not end")


def everything_visible(state, players):
    seen = [[state.view(seat), state.events(seat)] for seat in range(players)]
    asked = [[seat, state.turn(seat), state.legal(seat)] for seat in state.to_act()]
    return json.dumps([seen, asked, state.scores()])


def check_actions(name, players, options, seed):
    """Every listed action is accepted, and others are refused with the state unchanged."""
    rng, offered = random.Random(seed), list(NEVER_LEGAL)
    for number, state in enumerate(random_positions(name, players, options, seed)):
        if number % 4 != seed % 4 or not state.to_act():
            continue
        seat = state.to_act()[0]
        legal, before = state.legal(seat), everything_visible(state, players)
        assert legal
        assert len(set(map(json.dumps, legal))) == len(legal)
        for action in legal:
            assert state.copy().apply(seat, json.loads(json.dumps(action))) is not None
        for action in NEVER_LEGAL + rng.sample(offered, min(40, len(offered))):
            if not _is_listed(action, legal):
                with pytest.raises(IllegalAction, match=r"\w+ \w+"):
                    state.apply(seat, action)
        for other in set(range(players)) - set(state.to_act()):
            with pytest.raises(IllegalAction):
                state.apply(other, legal[0])
        assert everything_visible(state, players) == before
        offered += rng.sample(legal, min(10, len(legal)))


def _is_listed(action, legal):
    if isinstance(action, dict) and "amount" in action:
        ranges = [entry for entry in legal if entry["type"] == action["type"]]
        return any(entry["amount"] <= action["amount"] <= entry["max"] for entry in ranges)
    return json.dumps(action) in map(json.dumps, legal)


def check_match(name, players, options, seed):
    """Messages have the promised form, and the record replays to the same messages and result."""
    channels = [house("random") for _ in range(players)]
    record = play(name, channels, seed, **options)
    assert not record.result.faults
    for line in (line for channel in channels for line in channel.lines):
        message = json.loads(line, parse_float=pytest.fail)
        assert line == json.dumps(message, separators=(",", ":")).encode("ascii") + b"\n"
        keys = list(message)
        assert keys[0] == "type"
        assert "id" not in keys or keys[1] == "id"
        assert message["type"] != "act" or keys[-1] == "legal"
    again = lines_by_seat(record)
    assert again == [channel.lines for channel in channels]
    *_, last = steps(record)
    assert tuple(last.state.scores()) == record.result.scores


def check_stand_in(name, players, options, seed):
    state, stream = find_game(name).new_state(players, options, Stream(seed)), Stream("stand-in")
    while seats := state.to_act():
        action = state.stand_in(seats[0], stream)
        assert _is_listed(action, state.legal(seats[0]))
        state.apply(seats[0], action)


CHECKS = [check_actions, check_match, check_stand_in]
