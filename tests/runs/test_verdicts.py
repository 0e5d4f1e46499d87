"""A verdict is about the right thing, and says what that was."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from harness import UsageError, compare, open_results, play_match, run_tournament
from harness.api.naming import distinct_names
from harness.config.load import load_config
from harness.config.rewriting import write_values
from harness.storage.database import opened
from harness.text import formatted
from tests.support.bots import DUO, noting, write
from tests.support.cli import ROOT, harness, house_bots, match_result, write_config
from tests.support.hand_ins import student, unexecutable, write_contest

IN_DUO = {"game": "blokus", "options": {"variant": "duo"}, "seed": 1}
PAIR = ["builtin:greedy", "builtin:blocker"]


def test_a_series_defaults_to_random_openings_and_a_match_does_not(tmp_path):
    write(tmp_path, {"book.txt": "e10 j5"})
    divisions = [
        DUO | {"name": "usual"},
        DUO | {"name": "bare", "options": {"variant": "duo", "opening": 0}},
        DUO | {"name": "book", "openings": "book.txt"},
    ]
    config = load_config(write_config(tmp_path, house_bots("greedy"), divisions))
    assert [each.conditions.options["opening"] for each in config.divisions] == [1, 0, 0]
    assert compare(*PAIR, matches=2, jobs=1, **IN_DUO).options["opening"] == 1
    assert (
        compare(*PAIR, matches=2, openings=tmp_path / "book.txt", jobs=1, **IN_DUO).options[
            "opening"
        ]
        == 0
    )
    assert play_match("blokus", PAIR).options["opening"] == 0


@pytest.mark.parametrize(
    "names, texts, roles, expected",
    [
        (["bot", "bot"], ["/a/new/bot", "/a/old/bot"], [], ["new/bot", "old/bot"]),
        (
            ["a", "a"],
            ["python3 x/a.py 1", "python3 x/a.py 2"],
            [],
            ["python3 x/a.py 1", "python3 x/a.py 2"],
        ),
        (["bot", "bot"], ["bot", "bot"], ["new", "old"], ["bot (new)", "bot (old)"]),
        (["Bot", "Bot", "Bot-2"], ["", "", ""], [], ["Bot", "Bot-3", "Bot-2"]),
        (["human", "human"], ["human.py", ""], [], ["human.py", "human"]),
    ],
)
def test_namesakes_are_told_apart(names, texts, roles, expected):
    assert distinct_names(names, texts, roles) == expected


def test_compare_says_what_it_compared(tmp_path):
    for place, index in (("new", -1), ("old", 0)):
        source = noting(1).replace("[-1]", f"[{index}]")
        write(tmp_path / place / "bot", {"bot.yaml": "command: bot.py", "bot.py": source})
    flags = ["--game", "blokus", "--option", "variant=duo", "--matches", 6, "--margin", "35 Elo"]
    run = harness("compare", "new/bot", "old/bot", *flags, "--json", cwd=tmp_path)
    result = json.loads(run.stdout)
    assert (result["new"], result["old"], result["changed"]) == ("new/bot", "old/bot", ["bot.py"])
    assert result["new_version"] != result["old_version"]
    assert result["ahead"] + result["level"] + result["behind"] == 6
    assert (result["ahead"] + result["level"] / 2) / 6 == pytest.approx(0.5 + result["effect"])
    assert result["margin"] == pytest.approx(0.0502, abs=1e-4)
    same = harness("compare", "new/bot", "new/bot", *flags, cwd=tmp_path)
    assert "bot (new) and bot (old) are the same version" in same.stderr
    for words in ("variant duo", "opening 1", "move 1s", result["new_version"], "finished ahead"):
        assert words in same.stdout


@pytest.mark.slow
def test_a_stored_comparison_follows_the_memory_limit(tmp_path):
    hold = "message['id'] == 2 and SEED % 4 == 0 and (b'x' * 2**27, time.sleep(0.3)) and 1"
    source = noting(hold, "import time").replace(
        "    if ", "    SEED = message.get('seed') or SEED\n    if "
    )
    write(tmp_path, {"big.py": source})

    def run(memory):
        settings = {"matches": 12, "database": tmp_path / "a.db", "memory": memory, **IN_DUO}
        result = compare(tmp_path / "big.py", "builtin:greedy", jobs=1, **settings)
        return result, open_results(tmp_path / "a.db").matches(division=result.division)

    ample, _ = run("500MB")
    tight, before = run("80MB")
    assert (ample.faults, list(tight.faults["big"])) == ({}, ["memory"])
    raised, after = run("300MB")
    assert (raised.division, raised.faults, raised.effect) == (tight.division, {}, ample.effect)
    assert (
        len(after) - len(before) == 2 * len({match.seed for match in before if match.faults}) < 12
    )


def test_the_config_gives_its_divisions_game_options_seats_and_clocks(tmp_path):
    divisions = [
        DUO | {"name": "duo", "time": {"move": "3s"}},
        {"name": "four", "game": "blokus", "options": {"scoring": "advanced"}},
        {"name": "art", "game": "modern_art", "players": 3, "options": {"deck": "boxed"}},
    ]
    config = write_config(tmp_path, house_bots("greedy", "random"), divisions)
    for words in (["blokus"], ["--division", "duo"]):
        result = match_result(*words, "greedy", "random", "--config", config)
        assert (result["options"]["variant"], result["clocks"]["move_ms"]) == ("duo", 3000)
    result = compare("greedy", "random", matches=3, config=config, division="art", jobs=1)
    assert (result.game, result.players, result.options["deck"]) == ("modern_art", 3, "boxed")
    result = compare(
        "greedy", "random", matches=4, config=config, game="blokus", players=4, bank="1s", jobs=1
    )
    assert (result.options["scoring"], result.clocks.bank_ms) == ("advanced", 1000)
    with pytest.raises(UsageError, match="choose a --division: duo, four or art"):
        compare("greedy", "random", config=config, jobs=1)
    said = harness("check-bot", "random", "--config", config, "--division", "duo").stdout
    assert ("blokus: duo" in said, "of 3,000" in said, "modern_art" in said) == (True, True, False)


REMEMBERS_ITS_MOVES = """import json, sys
taken, mine = set(), None
for message in map(json.loads, sys.stdin):
    for event in message.get("events", []):
        if event["type"] == "move":
            taken |= set((mine or event["move"]).split(","))
            mine = None
    if message["type"] == "act":
        mine = message["legal"][-1]
    if "id" in message:
        print(json.dumps(dict(id=message["id"], action=mine, note=str(len(taken)))), flush=True)
"""


@pytest.mark.slow
def test_any_bot_can_be_asked_about_any_stored_decision(tmp_path):
    engine = f"gtp:{sys.executable} {ROOT}/tests/support/gtp_engine.py"
    for name, first in (("a.json", "builtin:random"), ("b.json", engine)):
        match_result(
            "blokus", first, "builtin:greedy", "--option", "variant=duo", "--save", tmp_path / name
        )
        said = harness("debug", tmp_path / name, "--seat", 0, "--bot", engine).stdout
        assert "illegal" not in said
    write(tmp_path, {"own.py": REMEMBERS_ITS_MOVES})
    said = harness("debug", tmp_path / "b.json", "--seat", 0, "--bot", tmp_path / "own.py").stdout
    covered, expected = 0, []
    for decision in open_results(tmp_path / "b.json").match().decisions():
        expected += [f"  note: {covered}"] * (decision.seat == 0)
        covered += len(decision.action.split(","))
    assert [line for line in said.splitlines() if "note:" in line] == expected


def test_a_database_is_known_as_one_from_its_first_moment(tmp_path):
    with opened(tmp_path / "new.db", writing=True) as connection:
        connection.commit()
        harness("stats", tmp_path / "new.db")
    # A killed run of an earlier release left even its mark in the log.
    harness(
        "stats",
        shutil.copytree(ROOT / "tests/data/release-a37148a/league", tmp_path / "a")
        / "killed-knockout.db",
    )
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE notes (a)")
    assert "another program's" in harness("stats", tmp_path / "other.db", status=1).stderr


@pytest.mark.parametrize(
    "params, after",
    [
        (
            "\n  a:\n    value: >-\n      1\n    min: 0\n    max: 9\n",
            "\n  a:\n    value: 5\n    min: 0\n    max: 9\n",
        ),
        (" {a: &p {value: 1, min: 0, max: 9}, b: *p}", None),
        (" {b: {value: &v 1}, a: {value: *v, min: 0, max: 9}}", None),
        (" {b: !!map &p {value: 1, min: 0, max: 9}, a: *p}", None),
    ],
)
def test_tuned_values_are_written_only_if_nothing_else_changes(tmp_path, params, after):
    (path := tmp_path / "bot.yaml").write_text(f"command: a.py\nparams:{params}")
    if after is None:
        with pytest.raises(UsageError, match="no plain value of its own for a"):
            write_values(path, {"a": 5})
    else:
        write_values(path, {"a": 5})
    assert path.read_text() == f"command: a.py\nparams:{after or params}"


def test_whole_numbers_are_shown_whole():
    assert [formatted(each, "g") for each in (1494771, 3.0, 0.25)] == ["1494771", "3", "0.25"]


def test_a_replay_page_has_aliases_and_no_notes(tmp_path):
    unexecutable(
        tmp_path, {"handins/ada.py": student(1, "ada"), "handins/ben.py": student(0, "ben")}
    )
    write(tmp_path, {"names.csv": "ada,Heron\nben,Otter"})
    config = write_contest(
        tmp_path, sandbox=False, submissions={"folder": "handins", "aliases": "names.csv"}
    )
    run_tournament(config, jobs=1).match(1).save(tmp_path / "m.json")

    def shown(*arguments):
        harness("replay", *arguments, "--html", tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text()
        return [word for word in ("Heron", '"ada"', "note of ada") if word in page]

    assert shown(config, 1) == ["Heron"]
    assert shown(config, 1, "--notes") == ["Heron", "note of ada"]
    assert shown(tmp_path / "m.json", "--no-notes") == ['"ada"']


def test_play_saves_what_was_played_when_the_input_ends(tmp_path):
    flags = [
        "play",
        "modern_art",
        "builtin:greedy",
        "builtin:random",
        "--save",
        tmp_path / "m.json",
    ]
    said = harness(*flags, input="1\n", status=130).stderr
    record = open_results(tmp_path / "m.json").match().record
    assert (record.unfinished, record.play.seats[0], record.result.faults) == (True, 0, ())
    going_on = ["--from", tmp_path / "m.json", "--decision", len(record.play.seats) + 1]
    assert " ".join(map(str, going_on)) in said
    harness("replay", tmp_path / "m.json", "--verify")
    harness(*flags, *going_on, input="\n1\n" * 900)
    assert not open_results(tmp_path / "m.json").match().record.unfinished


def test_a_saved_record_has_a_size_limit(tmp_path):
    with (tmp_path / "m.json").open("wb") as file:
        file.write(b'{"format":1')
        file.truncate(65 << 20)
    with pytest.raises(UsageError, match="over the limit of 64 MiB"):
        open_results(tmp_path / "m.json")
