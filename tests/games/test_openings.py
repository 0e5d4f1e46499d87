"""Books of openings, and games in Pentobi's format."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import limits
from harness.errors import UsageError
from harness.games import Stream
from harness.games.blokus import reading, sgf
from harness.games.blokus.state import BlokusState
from harness.games.contract import FileError
from harness.match.game_files import read_book
from tests.support.cli import exported, harness, house_bots, write_config
from tests.support.matches import spec_for

DUO = {"variant": "duo"}
TREE = "(;GM[Blokus Duo]C[a \\] (;B[a1\\])]\n;B[e10]\n(;W[j5])\n(;W[j5,j6];B[f11,f12]))\n"
LINES = [("e10", "j5"), ("e10", "j5,j6", "f11,f12")]
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)


def book(tmp_path, content, most=None):
    path = tmp_path / "book.blksgf"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_book(path, spec_for("blokus", 2, **DUO).conditions, most)


@pytest.mark.parametrize(
    "content",
    [
        TREE,
        "\ufeff" + TREE.replace("\n", "\r\n"),
        TREE.upper(),
        TREE.lower(),
        TREE.encode("utf-16"),
        TREE.replace("C[a", "C[é").encode("latin-1"),
        TREE.replace("j5,j6", "j6,\\\n j5"),
        "# Two lines.\ne10 j5\n\nE10  J6, J5\tf11,f12  # The longer.\r\ne10 j5\n",
    ],
)
def test_a_book_reads_the_same_however_it_is_saved(tmp_path, content):
    assert book(tmp_path, content).openings == LINES


def test_openings_can_be_cut_short(tmp_path):
    assert book(tmp_path, TREE, most=1).openings == [("e10",)]


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (TREE.replace("f11,f12", "e11"), ":4:11: the move e11 is illegal"),
        (TREE.replace(" Duo", ""), ":1:2: this is for Blokus, but the matches are of Blokus Duo"),
        (TREE.replace("Duo", "Trigon"), ":1:2: this is for Blokus Trigon"),
        (TREE.replace("W[j5])", "B[f11])"), ":3:2: this is a move of B, but W is next"),
        (TREE[:-2], "the file ends too soon"),
        ("e10 j5\ne10 a1\n", ":2:5: the move a1 is illegal"),
        ("# Nothing.\n", "holds no opening"),
        ("(;" * (limits.GAME_FILE_DEPTH + 1), "nested past the limit"),
        (" " * (limits.GAME_FILE_BYTES + 1), "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_book_is_refused_with_its_place(tmp_path, content, error):
    with pytest.raises(UsageError, match=re.escape(error)):
        book(tmp_path, content)


@seeded
@given(st.integers(), st.sampled_from([(2, DUO), (2, {}), (3, {}), (4, {})]), st.text())
def test_what_is_written_reads_back(seed, table, comment):
    state, stream, moves = BlokusState(*table), Stream(seed), []
    for _ in range(1 + stream.below(8)):
        seat, color = state.to_act()[0], state.color
        moves.append((color, state.apply(seat, stream.choice(state.legal(seat))), comment))
    text = sgf.write(len(state.points), [comment] * table[0], moves, "0", comment, "basic", [])
    played = [move for _, move, _ in moves]
    assert reading.read_match(text).actions == played
    assert reading.read_openings(text, *table, None) == [tuple(played)]


@seeded
@given(st.integers(0, len(TREE)), st.integers(0, 5), st.text("();[]\\BW1ej05,# \n\0é", max_size=6))
def test_a_damaged_book_is_read_or_refused_at_a_place(at, cut, inserted):
    text = TREE[:at] + inserted + TREE[at + cut :]
    try:
        openings = reading.read_openings(text, 2, DUO, None)
    except FileError as error:
        assert 0 <= error.offset <= len(text)
    else:
        for opening in openings:
            state = BlokusState(2, DUO)
            assert tuple(state.apply(state.to_act()[0], move) for move in opening) == opening


def openings_used(source):
    return [match["setup"]["opening"][0] for match in exported(source)[::2]]


def test_each_opening_is_used_once_before_any_repeats(tmp_path):
    firsts = BlokusState(2, DUO).legal(0)[:5]
    (tmp_path / "book.txt").write_text("\n".join(firsts))
    for matches in (6, 20):  # The second run goes on from the first.
        division = {"game": "blokus", "options": DUO, "openings": "book.txt"}
        bots = house_bots("greedy", "random")
        config = write_config(tmp_path, bots, [division | {"matches_per_bot": matches}])
        harness("tournament", config)
    flags = ["--game", "blokus", "--option", "variant=duo", "--openings", "book.txt"]
    harness("compare", *bots.values(), *flags, "--matches", 20, "--database", "c.db", cwd=tmp_path)
    for used in map(openings_used, (config, tmp_path / "c.db")):
        assert Counter(used[:5]) == Counter(used[5:]) == Counter(firsts)
    harness("replay", config, 3, "--verify")


def test_an_exported_game_replays_with_its_result(tmp_path):
    record = tmp_path / "match.json"
    played = harness("match", "blokus", "builtin:greedy", "builtin:random", "--save", record).stdout
    (tmp_path / "game.blksgf").write_text(harness("export", record, "--format", "blksgf").stdout)
    assert played in harness("replay", tmp_path / "game.blksgf").stdout
