"""The PettingZoo and Gymnasium environments."""

import copy
import pickle
import random
import warnings
import zlib
from functools import partial

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import harness
from harness.bots.chance import RandomBot
from harness.envs import IllegalAction, PolicyBot, env, solo_env
from tests.envs.test_encoders import every_table
from tests.support.cli import match_result
from tests.support.processes import is_running, misbehaving

POLICY = """
import zlib
import numpy as np
from harness.envs import PolicyBot
from harness.sdk import run

class Hashed(PolicyBot):
    def choose(self, observation, mask):
        allowed = np.flatnonzero(mask)
        return allowed[zlib.crc32(observation.tobytes()) % len(allowed)]

run(Hashed)
"""
DUO = {"variant": "duo"}


def hashed(observation, mask):
    """The policy above. Any difference in what it sees changes what it does."""
    allowed = np.flatnonzero(mask)
    return allowed[zlib.crc32(observation.tobytes()) % len(allowed)]


class Hashed(PolicyBot):
    def choose(self, observation, mask):
        return hashed(observation, mask)


def play_out(game, seed):
    game.reset(seed=seed)
    rewards = {}
    for agent in game.agent_iter():
        seen, rewards[agent], over, _, _ = game.last()
        game.step(None if over else hashed(seen["observation"], seen["action_mask"]))
    return [rewards[agent] for agent in game.possible_agents]


def play_solo(game, **settings):
    (observation, info), over = game.reset(**settings), False
    while not over:
        assert (info["action_mask"] == game.action_masks()).all()
        observation, reward, over, _, info = game.step(hashed(observation, game.action_masks()))
    return reward, info


def actions(match):
    return match.record.play.actions


@every_table
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoos_own_checks_pass(game, players, options):
    api_test(env(game, players, options), num_cycles=300)
    seed_test(partial(env, game, players, options), num_cycles=40)


@every_table
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.slow
def test_gymnasiums_own_checks_pass(game, players, options):
    opponents = ["builtin:random", *[RandomBot] * (players - 2)]
    with solo_env(game, opponents, options=options, render_mode="ansi") as solo:
        check_env(solo)


@pytest.mark.parametrize(("game", "players"), [("blokus", 3), ("modern_art", 4)])
def test_a_policy_plays_the_same_match_everywhere(tmp_path, game, players):
    (bot := tmp_path / "policy.py").write_text(POLICY)
    match_result(game, *[bot] * players, "--seed", 5, "--save", tmp_path / "match.json")
    as_processes = harness.open_results(tmp_path / "match.json").match()
    assert not as_processes.faults
    play_out(turns := env(game, players), seed=5)
    assert actions(turns.match) == actions(as_processes)
    with solo_env(game, [bot, *[Hashed] * (players - 2)]) as solo:
        _, info = play_solo(solo, seed=5)
        assert actions(solo.match) == actions(as_processes)
        assert info["score"] == as_processes.scores[info["seat"]]


def test_observations_do_not_change_with_the_others_secrets():
    plain, changed, chance = env("modern_art", 4), env("modern_art", 4), random.Random(1)
    plain.reset(seed=3)
    changed.reset(seed=3)
    state, sealed = changed._referee.state, 0
    while not plain.terminations["player_0"]:
        hands, deck, bids = state.hands, state.deck, state.lot.sealed_bids
        hidden = [card for hand in (*hands[1:], deck) for card in hand]
        chance.shuffle(hidden)
        state.hands = [hands[0], *([hidden.pop() for _ in hand] for hand in hands[1:])]
        state.deck, state.lot.sealed_bids = tuple(hidden), {seat: 77 for seat in bids if seat}
        sealed += bool(state.lot.sealed_bids)
        if changed.agent_selection == "player_0":  # Ask again, now that the secrets differ.
            changed._advance(changed._referee)
        for part, value in changed.observe("player_0").items():
            assert (value == plain.observe("player_0")[part]).all()
        state.hands, state.deck, state.lot.sealed_bids = hands, deck, bids
        seen = plain.last()[0]
        for game in (plain, changed):
            game.step(hashed(seen["observation"], seen["action_mask"]))
    assert sealed > 10


def test_rewards_go_by_place_or_by_score():
    by_place, by_score = env("modern_art", 3), env("modern_art", 3, reward="score")
    rewards, scores = play_out(by_place, 1), play_out(by_score, 1)
    assert scores == by_score.match.scores
    assert rewards == [{1: 1, 2: 0.5, 3: 0}[rank] for rank in by_place.match.ranks]


def test_an_illegal_action_gets_the_rules_reason_and_changes_nothing():
    game = env("blokus", 2, DUO)
    game.reset()
    for action, reason in (
        (0, "the first piece of color 0 must cover e10"),
        (game.encoder.actions - 1, "over the edge"),
        (-1, "a whole number from 0 to 17835"),
        (1.5, "a whole number"),
        (None, "whose match is over"),
    ):
        with pytest.raises(IllegalAction, match=reason):
            game.step(action)
    assert (game.agent_selection, game.last()[0]["action_mask"].sum()) == ("player_0", 414)


def test_an_illegal_action_forfeits_a_solo_match():
    with solo_env("blokus", [RandomBot], options=DUO, reward="score") as solo:
        solo.reset(seed=0)
        _, reward, over, _, info = solo.step(0)
        assert (reward, over, info["rank"]) == (0, True, 2)
        assert "must cover e10" in info["illegal"]
        with pytest.raises(harness.UsageError, match=r"call reset\(\)"):
            solo.step(0)


def test_render_shows_one_seats_knowledge_as_text():
    game = env("modern_art", 3, render_mode="ansi")
    game.reset(seed=1)
    assert "player_0: money 100, 10 in hand" in game.render()
    assert "player_1: 10 in hand" in game.render()


def test_a_masked_sample_draws_each_allowed_action_and_no_other():
    space = env("modern_art").action_space("player_0")
    mask = np.isin(np.arange(space.n), [1, 40, 75]).astype(np.int8)
    assert {space.sample(mask) for _ in range(200)} == {1, 40, 75}


def test_the_learners_seat_rotates_and_a_match_can_be_abandoned():
    with solo_env("modern_art", ["builtin:greedy", RandomBot]) as solo:
        assert [solo.reset()[1]["seat"] for _ in range(4)] == [0, 1, 2, 0]
        _, info = play_solo(solo, options={"seat": 2})
        assert (solo.match.bots, solo.match.faults) == (["greedy", "RandomBot", "learner"], [])
        assert info["rank"] == solo.match.ranks[2]


@pytest.mark.parametrize(("game", "players"), [("blokus", 2), ("blokus", 3), ("modern_art", 3)])
def test_a_solo_match_ends_on_the_last_observation(game, players):
    turns = env(game, players, render_mode="ansi")
    play_out(turns, seed=4)
    with solo_env(game, [Hashed] * (players - 1)) as solo:
        for seat in range(players):
            (observation, _), over = solo.reset(seed=4, options={"seat": seat}), False
            while not over:
                before = observation
                observation, _, over, _, info = solo.step(hashed(before, solo.action_masks()))
            assert (observation == turns.observe(f"player_{seat}")["observation"]).all()
            assert (observation != before).any()
            assert observation in solo.observation_space
            assert not info["action_mask"].any()


def test_a_forfeited_match_ends_on_its_last_observation_too():
    with solo_env("modern_art", [RandomBot] * 2, render_mode="ansi") as solo:
        solo.reset(seed=0)
        seen = solo.encoder.split(solo.step(1)[0])
        assert seen["forfeited"].tolist() == [1, 0, 0]
        assert (seen["money"] * 100).round().tolist() == solo.match.scores
        assert f"money {solo.match.scores[0]}," in solo.render()


def test_gymnasium_samples_from_either_mask():
    with solo_env("blokus", [RandomBot], options=DUO) as solo:
        _, info = solo.reset(seed=0)
        for mask in (solo.action_masks(), info["action_mask"]):
            assert mask[solo.action_space.sample(mask)] == 1


def test_opponents_change_from_the_next_reset_on():
    before = set(psutil.Process().children(recursive=True))
    with solo_env("blokus", ["builtin:greedy"], options=DUO) as solo:
        (observation, _), over = solo.reset(seed=0), False
        solo.set_opponents([Hashed])
        while not over:
            observation, _, over, _, _ = solo.step(hashed(observation, solo.action_masks()))
        assert solo.match.bots == ["learner", "greedy"]
        started = set(psutil.Process().children(recursive=True)) - before
        play_solo(solo, seed=0)
        assert solo.match.bots == ["learner", "Hashed"]
        assert started
        assert not any(is_running(each.pid) for each in started)
        solo.reset()  # This match is abandoned.
        play_solo(solo, options={"opponents": [RandomBot], "seat": 1})
        assert (solo.match.bots, solo.match.faults) == (["RandomBot", "learner"], [])


@pytest.mark.parametrize("opponents", [[], [RandomBot] * 2, ["builtin:bold"], [None]])
def test_opponents_that_do_not_fit_change_nothing(opponents):
    with solo_env("blokus", [Hashed], options=DUO) as solo:
        with pytest.raises(harness.UsageError):
            solo.set_opponents(opponents)
        play_solo(solo)
        assert solo.match.bots == ["learner", "Hashed"]


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_a_solo_environment_is_copied_only_while_its_opponents_rest(duplicate):
    with solo_env("blokus", [RandomBot], options=DUO) as solo, duplicate(solo) as early:
        result = play_solo(solo, seed=2)[1]["score"], actions(solo.match)
        with pytest.raises(harness.UsageError, match=r"close\(\)"):
            duplicate(solo)
        solo.close()
        with duplicate(solo) as late:
            for twin in (early, late):
                assert (play_solo(twin, seed=2)[1]["score"], actions(twin.match)) == result


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])
@pytest.mark.parametrize("name", ["blokus", "modern_art"])
def test_a_copy_of_a_turn_environment_plays_on_by_itself(name, duplicate):
    def step(game):
        seen = game.last()[0]
        game.step(hashed(seen["observation"], seen["action_mask"]))

    game = env(name, 3)
    play_out(game, seed=1)
    game.reset(seed=2)
    step(game)
    twin = duplicate(game)
    for each in (twin, game):
        while not each.terminations["player_0"]:
            step(each)
    assert twin.match is not game.match
    assert actions(twin.match) == actions(game.match)


def test_a_broken_opponent_is_warned_of_once():
    with solo_env("blokus", [misbehaving("raises")], options=DUO) as solo:
        with pytest.warns(UserWarning, match=r"forfeited \(crash\)"):
            assert play_solo(solo)[0] == 1
        with warnings.catch_warnings(action="error"):
            play_solo(solo)


@pytest.mark.parametrize("kind", [gymnasium.vector.SyncVectorEnv, gymnasium.vector.AsyncVectorEnv])
def test_vector_environments_work_and_closing_leaves_no_process(kind):
    before = set(psutil.Process().children(recursive=True))
    games = kind([partial(solo_env, "blokus", ["builtin:greedy"], options=DUO)] * 2)
    games.reset(seed=1)
    ended = 0
    while ended < 4:
        chosen = [mask.argmax() for mask in games.call("action_masks")]
        _, _, over, _, info = games.step(chosen)
        assert "illegal" not in info
        ended += over.sum()
    started = set(psutil.Process().children(recursive=True)) - before
    started = [each.pid for each in started if "resource_tracker" not in " ".join(each.cmdline())]
    assert len(started) >= 6  # A keeper, a worker and a bot for each.
    games.close()
    assert not any(map(is_running, started))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: env("blokus", reward="points"), "choose from place, score"),
        (lambda: env("modern_art", 2), "3 to 5 players"),
        (lambda: env("blokus").step(0), "call reset"),
        (lambda: solo_env("modern_art", ["builtin:greedy"]), "3 to 5 players"),
        (lambda: solo_env("blokus", ["builtin:bold"]), "plays modern_art, not blokus"),
        (lambda: solo_env("blokus", [RandomBot], seed=1), "takes its seed in reset"),
        (lambda: solo_env("blokus", [RandomBot]).reset(options={"seat": 2}), "from 0 to 1"),
    ],
)
def test_wrong_use_is_explained(make, message):
    with pytest.raises(harness.UsageError, match=message):
        make()
