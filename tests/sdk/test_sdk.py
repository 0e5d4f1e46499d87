import random
import subprocess
import sys
from collections import Counter

import pytest

from harness.games.blokus.state import BlokusState
from harness.games.modern_art.tracker import Tracker
from harness.sdk import Bot, Responder
from tests.support.cli import harness
from tests.support.conformance import every_setting, random_action, random_positions

NOISY = """
import os, subprocess
from harness.sdk import Bot, run
print("on import", flush=True)
class Noisy(Bot):
    def act(self, decision):
        print("by print")
        os.write(1, b"by write\\n")
        return decision.legal[0]
    def end(self, scores, ranks):
        subprocess.run(["echo", "by a child"])
run(Noisy)
"""


def test_stray_output_goes_to_the_log(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    result = harness("match", "blokus", "noisy.py", "builtin:random", "--logs", cwd=tmp_path)
    assert "fault" not in result.stdout
    assert all(
        text in result.stderr for text in ("on import", "by print", "by write", "by a child")
    )


def test_unknown_messages_get_just_their_id():
    responder = Responder(Bot)
    assert responder.respond({"type": "ping", "id": 4}) == {"id": 4}
    assert responder.respond({"type": "news"}) is None


def test_it_loads_no_heavy_package():
    code = "import sys, harness.sdk.blokus, harness.sdk.modern_art; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "harness.sdk.loop" in loaded
    assert not {"click", "msgspec", "numpy", "yaml", "dataclasses"} & set(loaded.split())


@pytest.mark.parametrize("name, players, options", list(every_setting("blokus")))
def test_a_blokus_state_from_a_view_plays_on_like_the_real_one(name, players, options):
    rng = random.Random(0)
    for state in random_positions(name, players, options, seed=3):
        for seat in state.to_act():
            model = BlokusState.from_view(players, options, state.view(seat), state.color)
            assert (model.to_act(), model.legal(seat)) == (state.to_act(), state.legal(seat))
            real, move = state.copy(), rng.choice(model.legal(seat))
            real.apply(seat, move)
            model.apply(seat, move)
            assert (model.log, model.view(0), model.to_act()) == (
                real.log,
                real.view(0),
                real.to_act(),
            )


@pytest.mark.parametrize("name, players, options", list(every_setting("modern_art")))
def test_a_sampled_state_fits_all_that_the_seat_has_seen(name, players, options):
    rng, seen, differed = random.Random(0), 0, 0
    trackers = [Tracker(players, options, seat) for seat in range(players)]
    for number, state in enumerate(random_positions(name, players, options, seed=4)):
        for seat, tracker in enumerate(trackers):
            tracker.observe(state.events(seat, seen))
        seen = len(state.log)
        for seat in state.to_act():
            sample = trackers[seat].sample(state.view(seat), state.phase, rng)
            assert (sample.view(seat), sample.legal(seat)) == (state.view(seat), state.legal(seat))
            assert sample.money == state.money
            assert sample.to_act()[0] == seat
            assert state.phase == "sealed" or sample.waiting == state.waiting
            cards = [
                Counter([*s.deck, *(c for hand in s.hands for c in hand)]) for s in (sample, state)
            ]
            assert cards[0] == cards[1]
            differed += sample.hands != state.hands
            while number % 40 == 0 and (seats := sample.to_act()):
                sample.apply(seats[0], random_action(sample, seats[0], rng))
    assert differed > 50


@pytest.mark.parametrize("name", ["blokus", "modern_art"])
def test_states_are_equal_by_value_and_have_a_key(name):
    keys = []
    for state in random_positions(name, 3, {}, seed=3):
        assert state.copy() == state
        assert state.copy().key() == state.key()
        keys.append(state.key())
    assert len(set(keys)) == len(keys) > 20


def test_two_orders_of_moves_reach_one_key():
    def after(*moves):
        state = BlokusState(2, {"variant": "duo"})
        for move in moves:
            state.apply(state.to_act()[0], move)
        return state

    one = after("e10", "j5", "f11,f12", "k6,k7", "d9,d8,d7")
    other = after("e10", "j5", "d9,d8,d7", "k6,k7", "f11,f12")
    assert (one, one.key()) == (other, other.key())
    assert one != after("e10", "j5", "f11,f12", "k6,k7", "d9,c9,b9")
