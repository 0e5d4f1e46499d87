"""What an encoder makes of a seat's messages."""

import hashlib
import random
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from harness import UsageError
from harness.envs import IllegalAction, make_encoder
from harness.envs.modern_art import STEPS
from harness.games.blokus.pieces import PIECES
from harness.match.protocol import as_plain
from harness.match.referee import Referee
from tests.support.matches import spec_for

TABLES = [
    ("blokus", 2, {"variant": "duo", "scoring": "advanced"}),
    ("blokus", 2, {}),
    ("blokus", 3, {"opening": 2}),
    ("blokus", 4, {}),
    ("modern_art", 3, {"deck": "boxed"}),
    ("modern_art", 4, {}),
    ("modern_art", 5, {"double_payment": "split"}),
]
every_table = pytest.mark.parametrize(("game", "players", "options"), TABLES, ids=str)


def random_play(game, players, options, seed=1):
    """Yields each decision, with what its seat's encoder made of it."""
    referee, chance = Referee(spec_for(game, players, seed, **options)), random.Random(seed)
    encoders = [make_encoder(game, players, options, seat=seat) for seat in range(players)]
    for seat in range(players):
        referee.admit(seat)
    while (seat := referee.to_act()) is not None:
        message, encoder = as_plain(referee.act_message(seat)), encoders[seat]
        observation, mask = encoder.encode(message)
        yield SimpleNamespace(state=referee.state, **locals())
        allowed = np.flatnonzero(mask)
        referee.apply(seat, encoder.action(allowed[int(chance.random() * len(allowed))]))


def is_legal(step, index):
    try:
        step.state.copy().apply(step.seat, step.encoder.action(index))
    except IllegalAction:
        return False
    return True


@pytest.mark.parametrize(("game", "players", "options"), TABLES[:4], ids=str)
def test_a_blokus_mask_is_exactly_the_legal_moves(game, players, options):
    for seed in range(4):
        for step in random_play(game, players, options, seed):
            allowed = np.flatnonzero(step.mask)
            moves = [step.encoder.action(index) for index in allowed]
            assert sorted(moves) == sorted(step.message["legal"])
            assert [step.encoder.index(move) for move in moves[::7]] == list(allowed[::7])


@pytest.mark.parametrize(("game", "players", "options"), TABLES[4:], ids=str)
def test_a_modern_art_mask_is_exactly_the_indices_that_the_rules_accept(game, players, options):
    for step in random_play(game, players, options):
        encoder, legal = step.encoder, step.message["legal"]
        assert list(step.mask) == [is_legal(step, index) for index in range(encoder.actions)]
        actions = [encoder.action(index) for index in np.flatnonzero(step.mask)]
        assert list(map(encoder.index, actions)) == list(np.flatnonzero(step.mask))
        assert all(each in actions for each in legal if "max" not in each)
        if "max" in legal[-1] and (most := legal[-1]["max"]) - legal[-1]["amount"] <= STEPS[-1]:
            assert actions[-1]["amount"] == most


def test_an_amount_between_two_steps_gets_the_index_of_the_nearer():
    step = next(s for s in random_play("modern_art", 4, {}) if "max" in s.message["legal"][-1])
    kind, least = step.message["legal"][-1]["type"], step.message["legal"][-1]["amount"]
    for over, nearest in ((9, 9), (31, 30), (32, 33), (64, 65)):
        index = step.encoder.index({"type": kind, "amount": least + over})
        assert step.encoder.action(index) == {"type": kind, "amount": least + nearest}


@pytest.mark.parametrize(("game", "players", "options"), TABLES[:4], ids=str)
def test_blokus_planes_are_the_position_turned_to_the_mover(game, players, options):
    for step in random_play(game, players, options):
        state, parts = step.state, step.encoder.split(step.observation)
        count, board = len(state.out), state.board
        for place in range(count):
            color = (state.color + place) % count
            for name, bits in (
                ("covered", state.covered[color]),
                ("corners", state.open_corners(color)),
                ("free", state.free_cells(color)),
            ):
                plane = np.reshape([bits >> bit & 1 for bit in board.cell_names], (board.size, -1))
                assert (parts[name][place] == np.rot90(plane, -state.color * 4 // count)).all()
            assert list(parts["remaining"][place]) == [p in state.remaining[color] for p in PIECES]
            assert parts["out"][place] == state.out[color]
            assert parts["mine"][place] == (state.color_seats[color] == [step.seat])
        start = (9, 4) if count == 2 else (19, 0)
        assert parts["covered"][0][start] or parts["corners"][0][start]


def test_modern_art_parts_are_the_table_from_the_seat():
    for step in random_play("modern_art", 4, {}):
        state, parts = step.state, step.encoder.split(step.observation)
        assert list((parts["money"] * 100).round()) == [
            state.money[s] for s in state.around(step.seat)
        ]
        assert parts["hand"].sum() == len(state.hands[step.seat])
        assert parts["unseen"].sum() + parts["hand"].sum() == sum(
            map(len, [state.deck, *state.hands])
        )
        assert parts["auctioneer"].argmax() == (state.auctioneer - step.seat) % 4


@every_table
def test_version_1_never_changes(game, players, options):
    """Trained weights depend on every detail."""
    digest = hashlib.sha256()
    for step in random_play(game, players, options):
        digest.update(step.observation.tobytes() + step.mask.tobytes())
    pinned = ["dd2fd868", "27fdf4a7", "a9d8a64f", "3ca3ed81", "5b87b7b6", "78a426aa", "932ab04b"]
    assert digest.hexdigest()[:8] == pinned[TABLES.index((game, players, options))]


def test_a_blokus_encoder_refuses_a_decision_for_the_second_time():
    step = next(step for step in random_play("blokus", 4, {}) if step.message["events"])
    with pytest.raises(UsageError, match="once, in order"):
        step.encoder.encode(step.message)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoding": 2}, "no encoding 2 of Blokus; choose from 1"),
        ({"seat": 4}, "from 0 to 3"),
        ({"options": {"varient": "duo"}}, "did you mean variant"),
        ({"players": 5}, "2 to 4 players"),
    ],
)
def test_wrong_settings_are_explained(settings, message):
    with pytest.raises(UsageError, match=message):
        make_encoder("blokus", **settings)


def test_encoders_need_only_numpy_and_the_environments_name_their_extra():
    code = """
import sys
class Absent:
    def find_spec(self, name, *_):
        if name.partition(".")[0] not in {*sys.stdlib_module_names, "harness", "numpy"}:
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent())
from harness.envs import PolicyBot, make_encoder
print(make_encoder("blokus").actions, make_encoder("modern_art").actions)
from harness.envs import env
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "36400 76\n"
    assert 'pip install ".[rl]"' in result.stderr
