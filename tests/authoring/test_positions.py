"""Matches that go on from a stored one, and parameters and time odds as a bot meets them."""

import json

import pytest

import harness as api
from tests.support.bots import league, notes, noting, write
from tests.support.cli import harness, leaderboards, match_result
from tests.support.matches import house, play

TABLES = {"blokus": ["builtin:greedy"] * 2, "modern_art": ["builtin:greedy"] * 3}
# It notes what its start message said.
START = noting("(start := message if 'facts' in message else start) and start.get(KEY)")


def first_match(folder, game):
    api.Match.of(play(game, [house("greedy") for _ in TABLES[game]])).save(folder / "first.json")
    return folder / "first.json"


def record_of(path):
    return json.loads(path.read_text())


@pytest.mark.parametrize("game", TABLES)
@pytest.mark.parametrize("decision", [1, 2, 17])
@pytest.mark.slow
def test_a_match_goes_on_from_a_decision(tmp_path, game, decision):
    first, second, bots = first_match(tmp_path, game), tmp_path / "second.json", TABLES[game]
    others = ["builtin:random", *bots[1:]]
    harness("match", game, *others, "--from", first, "--decision", decision, "--save", second)
    before, after = (record_of(path)["play"]["actions"] for path in (first, second))
    assert after[: decision - 1] == before[: decision - 1]
    assert after != before
    harness("replay", second, "--verify")
    assert harness("replay", second).stdout.count("[from the earlier match]") == decision - 1
    was, now = (api.open_results(path).match().decisions() for path in (first, second))
    assert (now[0].decision, now[0].view) == (decision, was[decision - 1].view)


def test_a_person_takes_the_seat_of_that_decision(tmp_path):
    record = first_match(tmp_path, "modern_art")
    last = len(record_of(record)["play"]["actions"])
    flags = ["--from", record, "--decision", last]
    said = harness("play", "modern_art", "builtin:bold", "builtin:bold", *flags, input="1\n" * 50)
    assert "Round 4 of 4" in said.stdout
    assert "Round 1 of 4" not in said.stdout
    too_many = harness("play", "modern_art", *TABLES["modern_art"], *flags, status=2)
    assert "give 2 bots, since you take" in too_many.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["blokus", "--decision", 0], "there is no decision 0"),
        (["blokus", "--decision", 999], "there is no decision 999"),
        (["blokus"], "both --from and --decision"),
        (["modern_art", "--decision", 3], "is of blokus"),
        (["blokus", "builtin:random", "--decision", 3], "has 2 seats"),
        (["blokus", "--decision", 3, "--option", "variant=duo"], "variant=classic"),
    ],
)
def test_a_position_that_does_not_fit_is_refused(tmp_path, command, cause):
    record = first_match(tmp_path, "blokus")
    said = harness("match", *command, *TABLES["blokus"], "--from", record, status=2).stderr
    assert cause in said


def test_values_are_sent_and_are_part_of_the_version(tmp_path):
    params = "params: {share: {value: 0.7, min: 0, max: 1}, depth: {value: 3, min: 1, max: 6}}"
    source = START.replace("KEY", "'params'")
    write(tmp_path, {"bot/bot.py": source, "bot/bot.yaml": f"command: bot.py\n{params}"})
    others = {"deep": "mine@depth=5", "same": "bot@share=0.7"}
    config = league(tmp_path, "bot", others=others)
    harness("tournament", config)
    mine, deep, same = (notes(config, bot) for bot in ("mine", "deep", "same"))
    assert [*mine.values()] == [{"{'share': 0.7, 'depth': 3}"}]
    assert [*deep.values()] == [{"{'share': 0.7, 'depth': 5}"}]
    assert mine.keys() == same.keys() != deep.keys()


def test_a_house_bots_default_values_leave_its_label_alone():
    bots = ["builtin:greedy", "builtin:greedy@share=0.7", "builtin:greedy@share=0.5"]
    plain, same, other = match_result("modern_art", *bots)["versions"]
    assert plain == same != other


def test_time_odds_are_sent_and_shown(tmp_path):
    write(tmp_path, {"bot.py": START.replace("KEY", "'move_ms'")})
    config = league(tmp_path, {"command": "bot.py", "time": {"move": "2s"}}, others={"b": "bot.py"})
    harness("tournament", config)
    assert [[*notes(config, bot).values()] for bot in ("mine", "b")] == [[{"2000"}], [{"1000"}]]
    assert "mine (move 2s)" in harness("leaderboard", config).stdout
    odds = {each["bot"]: each["time"] for each in leaderboards(config)[0]["standings"]}
    assert odds == {"mine": {"move_ms": 2000}, "greedy": {}, "b": {}}


def test_a_manifest_cannot_grant_itself_time(tmp_path):
    write(tmp_path, {"bot.py": START, "bot.yaml": "command: bot.py\ntime: {move: 9s}"})
    assert "time" in harness("match", "blokus", tmp_path, "builtin:random", status=2).stderr
