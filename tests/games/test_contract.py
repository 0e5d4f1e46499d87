import pytest

from harness.errors import UsageError
from harness.games import Stream, find_game
from harness.sdk.blokus import BlokusState
from tests.support.conformance import CHECKS, every_setting


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    "name, players, options", [*every_setting("blokus"), *every_setting("modern_art")]
)
@pytest.mark.slow
def test_every_game_and_setting(check, name, players, options):
    for seed in range(2):
        check(name, players, options, seed)


@pytest.mark.parametrize("spelling", ["Modern Art", "modern-art", " MODERN_ART "])
def test_a_game_is_found_however_it_is_spelled(spelling):
    assert find_game(spelling).name == "modern_art"


def test_an_unknown_game_gets_a_suggestion():
    with pytest.raises(UsageError, match="did you mean blokus"):
        find_game("blockus")


@pytest.mark.parametrize("name", ["blokus", "modern_art"])
def test_options_that_are_left_out_have_their_defaults(name):
    game = find_game(name)
    for given in [{}, *({key: option.values[1]} for key, option in game.options.items())]:
        full = game.with_defaults(given)
        players = game.default_players(full)
        assert game.table_sizes(given) == game.table_sizes(full)
        assert game.facts(players, given) == game.facts(players, full)
        states = [game.new_state(players, options, Stream(1)) for options in (given, full)]
        for state in states:
            while seats := state.to_act():
                state.apply(seats[0], state.legal(seats[0])[-1])
        assert states[0].log == states[1].log


def test_an_empty_blokus_board_needs_only_the_options_that_differ():
    assert (BlokusState(2, {"variant": "duo"}).board.size, BlokusState(4).board.size) == (14, 20)
