"""The public Python API gives what the commands give, and keeps out of its caller's way."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

import harness
from harness.sdk import Bot
from tests.support import cli
from tests.support.bots import DUO, write
from tests.support.processes import misbehaving

PAGE = (cli.ROOT / "docs/api.md").read_text()


class Last(Bot):
    """Plays as tests/misbehaving/plain.py does, and spoils whatever it is handed."""

    def act(self, decision):
        decision.note, action = "last", decision.legal[-1]
        decision.view.clear()
        return action


class Broken(Bot):
    def act(self, decision):
        return 1 / 0


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    bots = cli.house_bots("random", "greedy") | {"cheat": misbehaving("cheats")}
    divisions = [DUO | {"matches_per_bot": 4}, {"game": "modern_art", "matches_per_bot": 1}]
    config = cli.write_config(tmp_path_factory.mktemp("league"), bots, divisions)
    harness.run_tournament(config)
    return config


@pytest.mark.slow
def test_the_examples_run_as_a_script_with_no_main_guard(tmp_path):
    cli.harness("new-bot", "mybot", cwd=tmp_path)
    blocks = re.findall(r"^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
    write(tmp_path, {"script.py": "\n".join(blocks)})
    result = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == re.findall(r"^ *print\(.*\)  # (.*)$", PAGE, re.MULTILINE)


def test_the_page_names_all_that_is_exported():
    assert [name for name in harness.__all__ if f"`{name}" not in PAGE] == []
    assert set(harness.__all__) <= set(dir(harness))


@pytest.mark.parametrize("rivals", [[Last, Last], [misbehaving("plain"), Last]])
def test_a_class_plays_the_match_that_its_process_would(rivals):
    match = harness.play_match("modern_art", [Last, *rivals], seed=1, options={"deck": "boxed"})
    plain = [misbehaving("plain")] * 3
    expected = cli.match_result("modern_art", *plain, "--seed", 1, "--option", "deck=boxed")
    assert (match.scores, match.ranks, match.faults) == (expected["scores"], expected["ranks"], [])
    assert {d.note for d in match.decisions() if d.seat == 0} == {"last"}


@pytest.mark.parametrize("rival", [Last, "builtin:random"])
def test_a_class_that_raises_forfeits_with_its_traceback(rival):
    match = harness.play_match("blokus", [Broken, rival])
    (fault,) = match.faults
    assert (fault.kind, fault.bot, fault.decision, match.ranks) == ("crash", "Broken", 1, [2, 1])
    assert "1 / 0" in fault.stderr
    assert all(d.by_stand_in == (d.seat == 0) for d in match.decisions())


def test_decisions_are_what_a_bot_was_sent(tmp_path):
    spy = f"tee {tmp_path}/seen.log | {sys.executable} {misbehaving('plain')}"
    match = harness.play_match("modern_art", ["builtin:random", spy, misbehaving("raises")], seed=2)
    acts = list(map(json.loads, (tmp_path / "seen.log").read_text().splitlines()))[1:-1]
    own = [decision for decision in match.decisions() if decision.seat == 1]
    assert [(d.turn, d.events, d.view, d.legal) for d in own] == [
        (act["turn"], act["events"], act["view"], act["legal"]) for act in acts
    ]
    assert all(d.view["hand_sizes"] for d in match.decisions() if d.seat == 0)
    match.save(tmp_path / "m.json")
    assert harness.open_results(tmp_path / "m.json").match().decisions() == match.decisions()


def test_compare_gives_the_fields_of_the_command():
    settings = {"game": "blokus", "options": {"variant": "duo"}, "seed": 1}
    result = harness.compare("builtin:greedy", "builtin:random", **settings)
    flags = ["--game", "blokus", "--option", "variant=duo", "--seed", 1, "--json"]
    printed = cli.harness("compare", "builtin:greedy", "builtin:random", *flags).stdout
    assert json.loads(msgspec.json.encode(result)) == json.loads(printed)
    assert harness.compare(Last, "builtin:random", jobs=2, **settings).verdict == "better"
    with pytest.raises(harness.HarnessError, match="Broken faulted in"):
        harness.compare(Last, Broken, **settings)


@pytest.mark.parametrize("suffix", [".yaml", ".db"])
def test_results_agree_with_the_commands(league, suffix):
    results, exported = harness.open_results(league.with_suffix(suffix)), cli.exported(league)
    assert results.divisions == ["blokus-2p", "modern_art-4p"]
    boards = [results.leaderboard(name) for name in results.divisions]
    assert json.loads(msgspec.json.encode(boards)) == cli.leaderboards(league)
    assert [(m.id, m.bots, m.scores) for m in results.matches()] == [
        (each["id"], each["bots"], each["scores"]) for each in exported
    ]
    rows = results.rows()
    assert [row["rank"] for row in rows] == [rank for each in exported for rank in each["ranks"]]
    assert {row["fault"] for row in results.rows(bot="cheat")} == {"illegal"}
    (first, *_) = results.matches(bot="random", division="blokus-2p", lost=True)
    assert (sorted(first.bots), first.decisions()[0].decision) == (["greedy", "random"], 1)


@pytest.mark.parametrize(
    "command", ["leaderboard", "stats", "matches", "export", "versions", "replay 1"]
)
def test_a_command_that_only_reads_takes_a_database(league, command):
    name, *flags = command.split()
    expected = cli.harness(name, league, *flags).stdout
    assert cli.harness(name, league.with_suffix(".db"), *flags).stdout == expected != ""


@pytest.mark.parametrize(
    "call, advice",
    [
        (lambda: harness.play_match("blokus", "builtin:random"), "not 1"),
        (lambda: harness.play_match("blockus", [Last, Last]), "did you mean blokus"),
        (lambda: harness.play_match("blokus", [Last, Last()]), "neither"),
        (lambda: harness.play_match("blokus", [Last, Last], move_time=5), "needs a unit"),
        (lambda: harness.play_match("blokus", [Last, Last], sead=1), "did you mean seed"),
        (lambda: harness.play_match("blokus", [Last, Last], options={"opening": 99}), "0 to 21"),
        (lambda: harness.compare(Last, Last, game="blokus", jobs=-1), "jobs"),
        (lambda: harness.run_tournament({"bots": {"a": Last}}), "no classes"),
        (lambda: harness.run_tournament({"bots": {"a": "builtin:random"}}), "divisions is missing"),
        (lambda: harness.open_results("missing.yaml"), "cannot read"),
    ],
)
def test_a_wrong_call_raises_our_own_error(call, advice):
    with pytest.raises(harness.UsageError, match=advice):
        call()


def test_it_prints_nothing_forks_nothing_and_leaves_other_children_alone(
    tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    forks = []
    os.register_at_fork(before=lambda: forks.append(True))
    write(tmp_path, {"a/bot.yaml": "{build: 'true', command: 'exit 3;'}"})
    config = {"bots": {"a": tmp_path / "a", "b": "builtin:random"}, "divisions": [DUO]}
    with subprocess.Popen(["sleep", "60"]) as sleeping, subprocess.Popen(["false"]) as ended:
        with ThreadPoolExecutor() as threads:
            assert len(threads.submit(harness.run_tournament, config).result().matches()) == 2
        assert harness.play_match("blokus", [Last, "a"]).ranks == [1, 2]
        assert (sleeping.poll(), ended.wait()) == (None, 1)
        sleeping.kill()
    assert (forks, *capfd.readouterr()) == ([], "", "")


def test_it_logs_when_asked(tmp_path, caplog):
    caplog.set_level("DEBUG", "harness")
    harness.run_tournament(cli.write_config(tmp_path, {"a": misbehaving("raises")}, [DUO]))
    for text in ("round robin of 1 bot", "started a as process", "crash: a in match 1"):
        assert text in caplog.text
