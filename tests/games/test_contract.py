import pytest

from harness.errors import UsageError
from harness.games import find_game
from tests.support.conformance import CHECKS, every_setting


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize(
    "name, players, options", [*every_setting("blokus"), *every_setting("modern_art")]
)
def test_every_game_and_setting(check, name, players, options):
    for seed in range(2):
        check(name, players, options, seed)


@pytest.mark.parametrize("spelling", ["Modern Art", "modern-art", " MODERN_ART "])
def test_a_game_is_found_however_it_is_spelled(spelling):
    assert find_game(spelling).name == "modern_art"


def test_an_unknown_game_gets_a_suggestion():
    with pytest.raises(UsageError, match="did you mean blokus"):
        find_game("blockus")
