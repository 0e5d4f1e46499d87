"""Decisions and states as plain text."""

import json
import re
from itertools import islice

import pytest

from harness.games import Stream, find_game
from harness.games.presenter import Presenter
from harness.sdk import Bot, Decision, Responder
from tests.support.conformance import every_setting, random_positions


def describe(name, players, options, state):
    game, seat, bot = find_game(name), state.to_act()[0], Bot()
    options = game.with_defaults(options)
    start = {"type": "start", "game": name, "players": players, "options": options, "seat": seat}
    Responder(lambda: bot).respond(start | {"seed": 1, "facts": game.facts(players, options)})
    act = {"turn": state.turn(seat), "view": state.view(seat), "legal": state.legal(seat)}
    return bot.describe(Decision(act | {"move_ms": 1, "bank_ms": 0}))


def decisions(name, players, options, seed=2):
    return (state for state in random_positions(name, players, options, seed) if state.to_act())


def tokens(text):
    """Count as a wasteful tokenizer does: every word, digit, mark and run of spaces is one."""
    return len(re.findall(r" ?[A-Za-z]+| ?[^\w\s]|\s+|.", text))


@pytest.mark.parametrize("name, players, options", list(every_setting("blokus")))
def test_blokus_lists_legal_moves_of_every_piece_that_fits(name, players, options):
    options = options | {"opening": min(options["opening"], 2)}
    for state in islice(decisions(name, players, options), 0, None, 5):
        text, legal = describe(name, players, options, state), state.moves(state.color)
        rows = re.findall(r"^(\w\d) \((\d+) of (\d+)\): (.*)", text, re.MULTILINE)
        listed = [move for *_, moves in rows for move in moves.split()]
        assert set(listed) <= set(legal)
        assert len(set(listed)) == len(listed) == sum(int(row[1]) for row in rows)
        assert sum(int(row[2]) for row in rows) == len(legal)
        pieces = [{move.piece for move in state.board.moves(each)} for each in (listed, legal)]
        assert pieces[0] == pieces[1]
        assert len(legal) > 36 or len(listed) == len(legal)


def test_hundreds_of_moves_take_about_two_thousand_tokens():
    options, most_moves = {"scoring": "advanced"}, 0
    for seed in range(4):
        for state in decisions("blokus", 3, options, seed):
            assert tokens(describe("blokus", 3, options, state)) <= 2000
            most_moves = max(most_moves, len(state.moves(state.color)))
    assert most_moves >= 600


@pytest.mark.parametrize("players", [3, 5])
def test_modern_art_lists_every_action_and_no_secret(players):
    phases = set()
    for state in decisions("modern_art", players, {}):
        seat, text = state.to_act()[0], describe("modern_art", players, {}, state)
        listed = re.findall(r"^(\{.*\})(?:.* (\d+))?$", text, re.MULTILINE)
        actions = [json.loads(a) | ({"max": int(most)} if most else {}) for a, most in listed]
        assert actions == state.legal(seat)
        assert re.findall(r"^(.*): money (\d+)", text, re.MULTILINE) == [
            ("you", str(state.money[seat]))
        ]
        assert tokens(text) <= 2000
        phases.add(state.phase)
    assert len(phases) == 7


@pytest.mark.parametrize(
    "name, players, options",
    [
        ("blokus", 2, {}),
        ("blokus", 3, {}),
        ("blokus", 4, {"scoring": "advanced"}),
        ("modern_art", 4, {"double_payment": "split"}),
    ],
)
def test_a_rule_that_depends_on_the_table_is_told(name, players, options):
    def rules(players, options):
        state = next(decisions(name, players, options))
        return describe(name, players, options, state).split("\n\n")[0].splitlines()

    assert len(set(rules(players, options)) - set(rules(4, {}))) == 1


def test_another_game_is_described_as_json_within_bounds():
    legal = [{"number": number} for number in range(5000)]
    text = Presenter({}, ["you", "seat 1"]).describe(0, {"round": 3}, {"pot": 7}, legal)
    listed = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    assert listed == legal[: len(listed)]
    assert f"({len(listed)} of 5000)" in text
    assert '{"round": 3}' in text
    assert '{"pot": 7}' in text
    assert 500 < tokens(text) <= 2000


def test_a_blokus_state_prints_its_board():
    state = find_game("blokus").new_state(2, {"variant": "duo"}, Stream(1))
    state.apply(0, "e10,f10")
    assert "\n10 . . . . b b . . . . . . . . 10\n" in str(state)
    assert str(state).splitlines()[-1].startswith("yellow")


def test_a_modern_art_state_prints_every_seats_money():
    for state in random_positions("modern_art", 3, {}, seed=1):
        assert list(map(int, re.findall(r"money (\d+)", str(state)))) == state.money
