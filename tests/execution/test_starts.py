"""What a run does about bots that are costly to start or to keep."""

import json
import sys
from collections import Counter
from pathlib import Path

import pytest

from harness.execution.dispatcher import _by_rotation
from harness.match.records import MatchSpec
from tests.support.bots import DUO, league, notes, noting, write
from tests.support.cli import exported, harness, write_config

# It notes its process, and how many processes of its kind are alive.
HEAVY = """import json, os, pathlib, sys
held = b"x" * (140 << 20)
alive = pathlib.Path(sys.argv[1])
(alive / str(os.getpid())).touch()
for message in map(json.loads, sys.stdin):
    if "id" in message:
        note = json.dumps([os.getpid(), len(os.listdir(alive))])
        action = message.get("legal", [0])[0]
        print(json.dumps(dict(id=message["id"], action=action, note=note, reuse=True)), flush=True)
(alive / str(os.getpid())).unlink()
"""


@pytest.mark.slow
def test_heavy_bots_keep_one_process_a_seat_and_none_meets_a_deal_twice(tmp_path):
    write(tmp_path, {"bots/heavy.py": HEAVY})
    (alive := tmp_path / "alive").mkdir()
    bot = {"dir": "bots", "command": [sys.executable, "heavy.py", str(alive)]}
    division = {"game": "modern_art", "players": 3, "matches_per_bot": 90}
    config = write_config(tmp_path, {"a": bot, "b": bot}, [division])
    harness("tournament", config, "--jobs", 1, "--fail-on-fault")
    records = exported(config, "--format", "records")
    meetings, most_alive = Counter(), 0
    for record in records:
        noted = list(map(json.loads, record["play"]["notes"].values()))
        meetings.update({(record["spec"]["seed"], pid) for pid, _ in noted})
        most_alive = max(most_alive, *(count for _, count in noted))
    assert set(meetings.values()) == {1}
    assert most_alive <= 4  # Each of the two bots has two seats at some tables.
    assert len({pid for _, pid in meetings}) < len(records)  # Deal by deal, it would be twice that.


def test_a_window_is_played_a_rotation_at_a_time():
    specs = [MatchSpec(None, (), (), seed, n) for seed in "ab" for n in range(2 + (seed == "b"))]
    assert [f"{s.seed}{s.rotation}" for s in _by_rotation(specs)] == ["a0", "b0", "a1", "b1", "b2"]


def test_a_run_that_mostly_starts_bots_says_so_once_and_names_reuse(tmp_path):
    slow = noting(0, before="import time; time.sleep(0.3)")
    write(tmp_path, {"slow.py": slow, "kept.py": slow.replace("dict(", "dict(reuse=True, ")})

    def advice(bot):
        bots = {bot: f"{bot}.py", "random": "builtin:random"}
        config = write_config(tmp_path, bots, [DUO | {"matches_per_bot": 12}], f"{bot}.yaml")
        return [
            line for line in harness("tournament", config).stderr.split("\n") if "reuse" in line
        ]

    (line,) = advice("slow")
    assert "has gone into starting slow anew for each match" in line
    assert advice("kept") == []


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_users_bot_keeps_the_systems_random_addresses(tmp_path):
    write(tmp_path, {"bot.py": noting("open('/proc/self/personality').read()")})
    harness("tournament", config := league(tmp_path, "bot.py"))
    assert list(notes(config).values()) == [{Path("/proc/self/personality").read_text()}]
