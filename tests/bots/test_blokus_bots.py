"""The Blokus house bots: legal in every variant, repeatable, in order of strength, and on time."""

from collections import Counter
from random import Random

import pytest

from harness.bots.blokus.evaluation import Appraisal, stakes
from harness.bots.blokus.search import Search
from harness.bots.blokus.strong import Strong
from harness.bots.blokus.weights import weights_for
from harness.match.records import Clocks
from harness.sdk.blokus import BlokusState
from tests.support.matches import house, play

TABLES = [(4, "classic"), (3, "classic"), (2, "classic"), (2, "duo")]


def new_state(players, variant="classic", scoring="basic"):
    return BlokusState(players, {"variant": variant, "scoring": scoring, "opening": 0})


def after(state, move):
    state = state.copy()
    state.apply(state.to_act()[0], move)
    return state


def random_game(state, seed):
    """Every position of the game in which somebody is to move."""
    random = Random(seed)
    while state.to_act():
        yield state
        state = after(state, random.choice(state.moves(state.color)))


@pytest.mark.parametrize(("players", "variant"), TABLES)
@pytest.mark.parametrize(("scoring", "opening"), [("basic", 0), ("advanced", 2), ("basic", 12)])
def test_no_house_bot_faults(players, variant, scoring, opening):
    rivals = ["blocker", "expander", "greedy"][: players - 1]
    channels = [house("strong", 2), *map(house, rivals)]
    record = play("blokus", channels, variant=variant, scoring=scoring, opening=opening)
    assert record.result.faults == ()


@pytest.mark.parametrize(("players", "variant"), TABLES)
def test_the_least_effort_beats_greedy(players, variant):
    wins = 0
    for seed in range(4):
        seat = seed % players
        channels = [house("greedy") for _ in range(players)]
        channels[seat] = house("strong", 1)
        wins += play("blokus", channels, seed, variant=variant, opening=1).result.ranks[seat] == 1
    assert wins >= 3


def test_more_effort_plays_better():
    lead = 0
    for seed in range(3):
        for seat in (0, 1):
            channels = [house("strong", 3 if each == seat else 1) for each in (0, 1)]
            scores = play("blokus", channels, seed, variant="duo", opening=2).result.scores
            lead += scores[seat] - scores[1 - seat]
    assert lead > 0


def test_play_depends_on_the_seed_alone():
    def actions(channels, seed):
        return play("blokus", channels, seed, variant="duo").play.actions

    reused = [house("strong", 2), house("strong", 1)]
    first = actions(reused, 1)
    assert actions(reused, 2) != first
    assert actions(reused, 1) == first


@pytest.mark.parametrize("effort", [0, 10])
def test_an_effort_out_of_range_is_refused(effort):
    with pytest.raises(ValueError, match="from 1 to 9"):
        Strong(effort)


@pytest.mark.parametrize(("players", "variant"), TABLES)
def test_valuing_a_move_agrees_with_playing_it(players, variant):
    for state in random_game(new_state(players, variant), seed=3):
        weights, move = weights_for(state, Strong.params), state.moves(state.color)[-1]
        played = after(state, move)
        if played.out == state.out:
            foreseen = Appraisal(state, weights).worths_after(state.board.move(move))
            assert foreseen == pytest.approx(Appraisal(played, weights).worths())


def test_a_seat_has_no_stake_in_the_shared_color():
    assert stakes(new_state(2), 1) == [-1, 1, -1, 1]
    rival, own, _, shared = stakes(new_state(3), 1)
    assert rival < shared == 0 < own


def best_lead(state):
    """Seat 0's final lead at Duo under perfect play."""
    if not state.to_act():
        return state.points[0] - state.points[1]
    leads = [best_lead(after(state, move)) for move in state.moves(state.color)]
    return min(leads) if state.color else max(leads)


@pytest.mark.parametrize("seed", range(6))
def test_a_small_endgame_is_played_perfectly(seed):
    state = next(
        state
        for state in random_game(new_state(2, "duo"), seed)
        if sum(state.points) > 40 and len(state.moves(0) + state.moves(1)) <= 16
    )
    move = Search(state, weights_for(state, Strong.params), 16, lambda: False).best_move(
        16, 64_000, Random(0)
    )
    assert best_lead(after(state, move.text)) == best_lead(state)


def test_the_single_square_is_kept_for_the_bonus():
    state = new_state(2, "duo", "advanced")
    state.remaining = [["I1", "I2"], ["I1"]]
    assert (
        Search(state, weights_for(state, Strong.params), 16, lambda: False)
        .best_move(16, 32_000, Random(0))
        .piece
        == "I2"
    )


class SlowMachine:
    """A clock on which listing a position's moves takes `micros`, and all else nothing."""

    def __init__(self, monkeypatch, micros):
        self.now = 0
        list_moves = BlokusState.moves

        def moves(state, color):
            self.now += micros
            return list_moves(state, color)

        monkeypatch.setattr(BlokusState, "moves", moves)
        monkeypatch.setattr("harness.sdk.bot.monotonic", lambda: self.now / 1e6)

    def run(self, channel):
        """Have the referee charge the bot for its time on this clock."""
        respond = channel.respond

        def timed(message):
            start = self.now
            reply = respond(message)
            channel.micros = self.now - start
            return reply

        channel.respond = timed
        return channel


@pytest.mark.parametrize(("move_ms", "bank_ms"), [(50, 0), (15, 0), (20, 500), (200, 0)])
def test_the_clock_cuts_the_search_short(monkeypatch, move_ms, bank_ms):
    strong = SlowMachine(monkeypatch, micros=10_000).run(house("strong", 9))
    clocks = Clocks(move_ms=move_ms, bank_ms=bank_ms)
    record = play("blokus", [strong, house("greedy")], clocks=clocks, variant="duo")
    assert record.result.faults == ()
    assert max(record.play.micros) < (move_ms + bank_ms) * 1000


def test_a_slower_machine_plays_the_same_game_at_the_default_clocks(monkeypatch):
    def actions(micros):
        with monkeypatch.context() as patch:
            strong = SlowMachine(patch, micros).run(house("strong", 3))
            return play("blokus", [strong, house("greedy")], variant="duo").play.actions

    assert actions(micros=10_000) == actions(micros=0)


def test_the_styles_differ():
    corners_kept, corners_covered = Counter(), Counter()
    names = ["expander", "blocker", "greedy", "greedy"]
    for seed in range(4):
        state = new_state(4)
        for text in play("blokus", list(map(house, names)), seed).play.actions[:48]:
            color, mask = state.color, state.board.move(text).mask
            for rival in set(range(4)) - {color}:
                corners_covered[color] += (mask & state.open_corners(rival)).bit_count()
            state = after(state, text)
            corners_kept[color] += state.open_corners(color).bit_count()
    expander, blocker = 0, 1
    assert corners_kept[expander] > 1.3 * corners_kept[blocker]
    assert corners_covered[blocker] > 2 * corners_covered[expander]
