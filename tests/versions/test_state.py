"""The one folder that a bot keeps, and what a bot says that it plays."""

import json
import signal

import pytest

from harness import UsageError, compare, play_match
from harness.config.bots import parse_bot
from tests.support.bots import DUO, commit, league, notes, noting, played, write
from tests.support.cli import exported, harness, needs, start_harness, wait_until, write_config

MANIFEST = "command: bot.py\nstate: learned"
COUNTER = noting("SEEN", "open('learned/n', 'a').write('x'); SEEN = open('learned/n').read()")
SLOW_SAVER = f"""{noting(1)}
import time
with open("learned/weights", "w") as file:
    time.sleep(2)
    file.write("saved")
"""


def test_the_state_is_the_real_folder_and_in_no_version(tmp_path):
    write(tmp_path / "mine", {"bot.yaml": MANIFEST, "bot.py": COUNTER})
    for matches in (2, 4):
        harness("tournament", config := league(tmp_path, "mine", matches), "--jobs", 1)
    assert list(notes(config).values()) == [{"x", "xx", "xxx", "xxxx"}]
    assert (tmp_path / "mine/learned/n").read_text() == "xxxx"


@needs("git", "bwrap")
def test_an_earlier_or_a_sandboxed_bot_gets_a_private_copy(tmp_path):
    commit(tmp_path / "mine", {"bot.yaml": MANIFEST, "bot.py": COUNTER})
    assert played(tmp_path, "mine", "--sandbox")[1] == "x"
    assert not (tmp_path / "mine/learned").exists()
    write(tmp_path, {"mine/learned/n": "0"})
    label, _ = played(tmp_path, "mine")
    harness("tournament", config := league(tmp_path, "mine"))
    for bot in (["mine@HEAD"], ["mine", "--sandbox"], [f"mine@{label}", "--config", config]):
        assert played(tmp_path, *bot) == (label, "0xxxx")
    assert (tmp_path / "mine/learned/n").read_text() == "0xxx"


@pytest.mark.slow
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_bot_with_a_state_gets_the_start_up_clock_to_save_it(tmp_path, is_interrupted):
    write(tmp_path / "mine", {"bot.yaml": MANIFEST, "bot.py": SLOW_SAVER})
    run = start_harness("match", "blokus", tmp_path / "mine", "builtin:random")
    wait_until((tmp_path / "mine/learned/weights").exists)
    if is_interrupted:
        run.send_signal(signal.SIGINT)
    assert "killed" not in run.communicate()[1]
    assert (tmp_path / "mine/learned/weights").read_text() == "saved"


@pytest.mark.parametrize(
    "line, words",
    [
        ("state: .", "inside the bot's own"),
        ("state: ../x", "inside the bot's own"),
        ("games: {blokus: {players: 4, options: {variant: duo}}}", "takes 2 players"),
        ("games: {blokus: {options: {varient: duo}}}", "did you mean variant"),
        ("games: {chess: {}}", "no game chess"),
    ],
)
def test_a_wrong_key_is_refused_with_its_line(tmp_path, line, words):
    write(tmp_path, {"bot.yaml": f"command: bot.py\n{line}"})
    with pytest.raises(UsageError, match=f"bot.yaml:2: .*{words}"):
        parse_bot(".", tmp_path)


@pytest.fixture
def duo_only(tmp_path):
    refuses = "1 / (message.get('options', {'variant': 'duo'})['variant'] == 'duo')"
    games = "games:\n  Blokus: {players: 2, options: {variant: Duo}}"
    write(tmp_path / "duo", {"bot.py": noting(refuses), "bot.yaml": f"command: bot.py\n{games}"})
    return tmp_path / "duo"


@pytest.mark.slow
def test_every_command_goes_by_what_a_bot_plays(tmp_path, duo_only):
    said = harness("check-bot", duo_only).stdout
    assert ("blokus: 2 players" in said, "4 players" in said) == (True, False)
    result = compare(duo_only, "builtin:greedy", matches=2, jobs=1)
    assert (result.game, result.players, result.faults) == ("blokus", 2, {})
    assert play_match("blokus", [duo_only, "builtin:greedy"]).options["variant"] == "duo"
    with pytest.raises(UsageError, match="only with players 2, variant duo"):
        compare(duo_only, "builtin:greedy", players=4, jobs=1)
    divisions = [DUO, {"game": "blokus", "players": 4, "matches_per_bot": 4}]
    config = write_config(tmp_path, {"duo": "duo", "greedy": "builtin:greedy"}, divisions)
    assert all(
        each["passed"] for each in json.loads(harness("screen", config, "--json").stdout)["bots"]
    )
    harness("tournament", config, "--fail-on-fault")
    assert {m["division"] for m in exported(config) if "duo" in m["bots"]} == {"blokus-2p"}
