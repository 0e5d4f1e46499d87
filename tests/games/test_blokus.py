import hashlib

import pytest

from harness.games import IllegalAction, Stream, find_game
from harness.games.blokus.board import board_of
from harness.games.blokus.pieces import PIECES, orientations
from tests.support.conformance import every_setting, random_positions
from tests.support.recorded import recorded_games

GAME = find_game("blokus")


def new_state(players=4, seed=0, **options):
    return GAME.new_state(players, GAME.with_defaults(options), Stream(seed))


@pytest.mark.parametrize("game", recorded_games("blokus"), ids=lambda game: game["variant"])
def test_agrees_with_pentobi(game):
    players = {"classic": 4, "classic_3": 3}.get(game["variant"], 2)
    variant = "duo" if game["variant"] == "duo" else "classic"
    state = new_state(players, variant=variant, scoring="advanced")
    for color, move, count, digest in game["turns"]:
        (seat,) = state.to_act()
        legal = state.legal(seat)
        assert (state.turn(seat), len(legal)) == ({"color": color}, count)
        assert hashlib.sha256(" ".join(sorted(legal)).encode()).hexdigest()[:12] == digest
        assert state.apply(seat, move) == move
    assert not state.to_act()
    if players == 2:
        lead = state.scores()[0] - state.scores()[1]
        assert game["final_score"] == (f"{'B' if lead > 0 else 'W'}+{abs(lead)}" if lead else "0")
    else:
        points = [int(each) for each in game["final_score"].split()]
        assert (state.points, state.scores()) == (points, points[:players])


def test_the_known_counts():
    board = board_of(20)
    assert sum(map(len, PIECES.values())) == 89
    assert sum(len(orientations(shape)) for shape in PIECES.values()) == 91
    assert len(board.all_fits(PIECES, board.all_cells, board.all_cells)) == 30_433
    assert len(new_state().legal(0)) == 58


def test_a_move_may_be_written_loosely():
    assert new_state().apply(0, " C20, b18 ,B19,a20,b20") == "b18,b19,a20,b20,c20"


@pytest.mark.parametrize(
    "move, reason",
    [
        ("c19,c20", "already placed that piece, I2"),
        ("c18,c19,c20", "touches your own piece along an edge at c20"),
        ("b20,c20,d20", "b20 is already covered"),
        ("j10", "touches no piece of your color, 0, at a corner"),
        ("c19,e19", "no piece"),
        ("t18,a19", "no piece"),
        ("c19,c19", "names c19 twice"),
        ("c19,u19", "not a cell"),
        ("c19,c0", "not a cell"),
        ("c19,", "not a cell"),
        ("c14,c15,c16,c17,c18,c19", "more than five"),
        ("pass", "no pass"),
        (["c19"], "a string of cells"),
    ],
)
def test_an_illegal_move_gets_a_reason(move, reason):
    state = new_state()
    for seat, opening in enumerate(["a20,b20", "t20", "t1", "a1"]):
        state.apply(seat, opening)
    with pytest.raises(IllegalAction, match=reason):
        state.apply(0, move)


def test_the_first_piece_covers_the_start_cell():
    with pytest.raises(IllegalAction, match="must cover e10"):
        new_state(2, variant="duo").apply(0, "j5")


def test_an_opening_comes_from_the_seed():
    state = new_state(opening=2)
    assert [len(pieces) for pieces in state.remaining] == [19] * 4
    assert {event["type"] for event in state.events(0)} == {"opening"}
    assert state.view(0) == new_state(opening=2).view(0) != new_state(seed=1, opening=2).view(0)


@pytest.mark.parametrize("name, players, options", list(every_setting("blokus")))
def test_events_rebuild_the_view_and_the_score(name, players, options):
    facts = GAME.facts(players, options)
    colors, size = range(len(facts["start_cells"])), facts["size"]
    rows = [["."] * size for _ in range(size)]
    remaining = [list(facts["pieces"]) for _ in colors]
    points, out, seen = [0 for _ in colors], [False for _ in colors], 0
    for state in random_positions(name, players, options, seed=players):
        for event in state.events(0, seen):
            color = event["color"]
            if event["type"] == "out":
                assert not state.moves(color)
                out[color] = True
                continue
            shared_turn = (21 - len(remaining[color])) % 3
            assert event["seat"] == (shared_turn if (players, color) == (3, 3) else color % players)
            remaining[color].remove(event["piece"])
            for cell in event["move"].split(","):
                rows[int(cell[1:]) - 1][ord(cell[0]) - ord("a")] = str(color)
                points[color] += 1
            if not remaining[color] and options["scoring"] == "advanced":
                points[color] += 20 if event["piece"] == "I1" else 15
        seen = len(state.log)
        board = ["".join(row) for row in rows]
        assert state.view(0) == {
            "board": board,
            "remaining": remaining,
            "points": points,
            "out": out,
        }
    assert all(out)
    assert state.scores() == [
        sum(points[seat :: 2 if players == 2 else 4]) for seat in range(players)
    ]
