"""Matches that other programs wrote, and those that begin from a book."""

import pytest

from harness import Match
from harness.games import find_game
from harness.match.game_files import import_match
from harness.match.records import MatchSetup
from harness.web.replay import replay_page
from tests.support.cli import harness
from tests.support.matches import house, play
from tests.support.recorded import recorded_games
from tests.web.support import embedded_replay

ALL_SQUARES = 89
# A game of four in which a color places all its pieces, with Pentobi's own scores.
POINTS, MOVES = next(
    (points, [f";{color + 1}[{move}]" for color, move, *_ in game["turns"]])
    for game in recorded_games("blokus")
    if game["variant"] == "classic"
    and max(points := tuple(map(int, game["final_score"].split()))) > ALL_SQUARES
)


def saved(tmp_path, properties, moves):
    path = tmp_path / "game.blksgf"
    path.write_text("\n".join(["(", f";GM[Blokus]{properties}", *moves, ")"]))
    return path


@pytest.mark.parametrize(
    "properties, has_bonuses",
    [
        ("", True),  # As pentobi-gtp saves a game.
        ("AP[Pentobi:25.0]", True),
        ("XS[advanced]", True),
        ("XS[basic]", False),
        ("C[Result: 1. someone]", False),  # As the first release wrote it.
    ],
)
def test_a_game_is_scored_as_the_program_that_wrote_it_does(tmp_path, properties, has_bonuses):
    record = import_match(saved(tmp_path, properties, MOVES), find_game("blokus"))
    squares = tuple(min(points, ALL_SQUARES) for points in POINTS)
    assert record.result.scores == (POINTS if has_bonuses else squares)


def test_an_unfinished_game_has_no_winner_and_imported_moves_no_time(tmp_path):
    path = saved(tmp_path, "", MOVES[:9])
    told = harness("replay", path).stdout
    assert told.endswith("The match is unfinished, so it has no result.\n")
    assert " ms" not in told
    page = replay_page(import_match(path, find_game("blokus")))
    assert 'id="result"' not in page
    assert embedded_replay(page)["ranks"] is None


def test_a_books_opening_is_mentioned(tmp_path):
    setup = MatchSetup(opening=("e10", "j5"))
    record = play("blokus", [house("greedy"), house("greedy")], setup=setup, variant="duo")
    Match.of(record).save(tmp_path / "match.json")
    assert "an opening out of a book" in harness("replay", tmp_path / "match.json").stdout
    assert "opening from a book" in replay_page(record)
