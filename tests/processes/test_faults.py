"""Each way for a bot to misbehave gets its right result."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from harness.processes import tree
from harness.processes.load import CpuUse
from harness.processes.pipes import CappedLog
from tests.support.bots import league, write
from tests.support.cli import (
    HARNESS,
    exported,
    harness,
    match_result,
    needs,
    start_harness,
    wait_until,
    write_config,
)
from tests.support.processes import misbehaving, noted_ids, workers_of

DUO = ["--option", "variant=duo", "--seed", 1]
SHORT_CLOCK = ["--move-time", "500ms", "--bank", "0"]


def against_a_sound_bot(bot, *flags, **settings):
    return match_result("blokus", bot, misbehaving("plain"), *DUO, *flags, **settings)


@pytest.mark.parametrize(
    "bot, kind, message, details",
    [
        ("chatters", "malformed", "`thinking...`.*stderr", {"line": "thinking...", "decision": 1}),
        ("streams_without_newline", "malformed", "limit of 1 MiB", {}),
        ("replies_at_length 1", "malformed", "limit of 1 MiB", {}),
        ("answers_twice", "malformed", "has id 2, not 3", {"decision": 3}),
        ("writes_binary", "malformed", "not UTF-8", {}),
        ("cheats", "illegal", "is not a cell", {}),
        ("hangs", "timeout", "no reply in 500 ms", {}),
        ("stops_itself", "timeout", "no reply", {}),
        ("forgets_to_flush", "timeout", "flush", {}),
        ("streams_blank_lines", "timeout", "no reply", {}),
        ("answers_late", "timeout", "no reply", {}),
        ("exits_at_once", "crash", "status 3", {"exit_status": 3, "decision": 0}),
        ("raises", "crash", "status 1", {"exit_status": 1}),
        ("segfaults", "crash", "SIGSEGV", {"signal": "SIGSEGV", "exit_status": None}),
        ("dies_mid_line", "crash", "status 0", {"line": '{"id":2,"act'}),
        ("dies_leaving_a_child", "crash", "status 4", {}),
        ("closes_stdout", "crash", "closed its stdout", {}),
        ("closes_stdin", "crash", "closed its stdin", {}),
        ("hogs_memory", "memory", "100 MB", {}),
        ("hogs_memory_in_children", "memory", "100 MB", {}),
    ],
)
@pytest.mark.slow
def test_a_fault_is_charged_to_its_bot_and_explained(bot, kind, message, details):
    is_about_time = kind == "timeout" or bot == "closes_stdin"
    clock = SHORT_CLOCK if is_about_time else ["--move-time", "15s"]
    result = against_a_sound_bot(misbehaving(*bot.split()), *clock, "--memory", "100MB")
    (fault,) = result["faults"]
    assert (fault["seat"], fault["kind"], result["ranks"]) == (0, kind, [2, 1])
    assert re.search(message, fault["message"])
    assert details.items() <= fault.items()


@pytest.mark.parametrize(
    "bot",
    ["writes_untidily", "replies_at_length 0", "closes_stderr", "lingers", "shares_memory"],
)
def test_untidiness_is_no_fault(bot):
    assert against_a_sound_bot(misbehaving(*bot.split()), "--memory", "130MB")["faults"] == []


@pytest.mark.slow
def test_set_up_is_on_the_start_up_clock():
    slow = misbehaving("starts_slowly")
    assert against_a_sound_bot(slow, "--move-time", "100ms", "--bank", "1s")["faults"] == []
    (fault,) = against_a_sound_bot(slow, "--startup-time", "1500ms")["faults"]
    assert (fault["kind"], fault["decision"]) == ("timeout", 0)


def test_a_flood_of_stderr_is_capped_and_says_so(tmp_path):
    saved = tmp_path / "match.json"
    assert against_a_sound_bot(misbehaving("floods_stderr"), "--save", saved)["faults"] == []
    log = json.loads(saved.read_text())["play"]["logs"][0]
    assert len(log) < 66_000
    assert "log capped" in log
    assert log.endswith("the end")
    assert "\x1b" not in harness("replay", saved).stdout


def test_the_log_keeps_its_start_and_its_end():
    log = CappedLog()
    for number in range(30_000):
        log.add(b"%09d\n" % number)
    text = log.take()
    assert text.startswith("000000000\n")
    assert text.endswith("000029999\n")
    assert f"{300_000 - 65_536:,} bytes left out" in text
    assert log.take() == ""


def test_a_bot_that_never_reads_cannot_block_the_harness(tmp_path):
    # It gives the answers of an earlier match, which stay legal until its stdin is full.
    saved = tmp_path / "match.json"
    bots = ["builtin:greedy", "builtin:greedy"]
    harness("match", "blokus", *bots, "--seed", 1, "--save", saved)
    play = json.loads(saved.read_text())["play"]
    actions = [a for seat, a in zip(play["seats"], play["actions"], strict=True) if seat == 0]
    replies = [{"id": number, "action": a} for number, a in enumerate([None, *actions], 1)]
    (tmp_path / "replies").write_text("".join(json.dumps(reply) + "\n" for reply in replies))
    bot = misbehaving("never_reads", tmp_path / "replies")
    (fault,) = match_result("blokus", bot, bots[1], "--seed", 1, *SHORT_CLOCK)["faults"]
    assert fault["kind"] == "timeout"
    assert "not reading its stdin" in fault["message"]


def test_the_report_has_the_tail_of_stderr():
    report = harness("match", "blokus", misbehaving("raises"), "builtin:random").stdout
    assert "crash: raises, seat 0, decision 1" in report
    assert "ZeroDivisionError" in report


@pytest.mark.parametrize("bot", ["dies_after_end", "chatters_after_end", "hangs_after_end"])
@pytest.mark.slow
def test_what_follows_the_last_reply_only_cancels_reuse(bot, tmp_path):
    bots = {"odd": misbehaving(bot), "sound": misbehaving("plain", "reuse")}
    division = {"game": "blokus", "players": 2, "matches_per_bot": 4}
    config = write_config(tmp_path, bots, [division], time={"startup": "2s"})
    harness("tournament", config, "--jobs", 1, "--fail-on-fault")
    assert len(exported(config)) == 4


def test_a_waiting_process_is_not_left_paused_with_a_lock_that_its_twin_needs(tmp_path):
    bots = {"a": misbehaving("locks_at_end", tmp_path / "lock.log"), "b": "builtin:greedy"}
    division = {"game": "modern_art", "players": 3, "matches_per_bot": 6}
    harness("tournament", write_config(tmp_path, bots, [division]), "--jobs", 1, "--fail-on-fault")


def test_a_late_reply_never_reaches_the_next_match(tmp_path):
    bots = {"late": misbehaving("answers_late"), "sound": misbehaving("plain", "reuse")}
    division = {"game": "blokus", "players": 2, "matches_per_bot": 4}
    config = write_config(tmp_path, bots, [division], time={"move": "500ms", "bank": "0s"})
    result = harness("tournament", config, "--jobs", 1, "--fail-on-fault", status=1)
    faults = [(f["bot"], f["kind"]) for match in exported(config) for f in match["faults"]]
    assert faults == [("late", "timeout")] * 4
    assert re.search(r"late +timeout +4", result.stderr)
    assert "match 1 (blokus-2p)" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_spinning_opponents_are_paused_while_a_bot_thinks(tmp_path):
    # It looks at them, where a timed test would depend on the machine. The soak benchmark times it.
    (tmp_path / "watcher.py").write_text(
        "import json, sys, time, psutil\n"
        "def running():\n"
        "    others = set(psutil.Process().parent().children(True)) - {psutil.Process()}\n"
        "    return len(others), sum(p.status() != 'stopped' for p in others)\n"
        "for message in map(json.loads, sys.stdin):\n"
        "    while message['type'] == 'act' and running() != (8, 0):\n"
        "        time.sleep(0.005)\n"
        "    if 'id' in message:\n"
        "        reply = {'id': message['id'], 'action': message.get('legal', [0])[0]}\n"
        "        print(json.dumps(reply), flush=True)\n"
    )
    spinner = misbehaving("spins")
    result = match_result("blokus", spinner, "watcher.py", spinner, "--bank", "20s", cwd=tmp_path)
    assert result["faults"] == []


def test_a_stall_of_the_machine_is_not_charged_to_the_bot(tmp_path):
    ids = tmp_path / "ids.log"
    bot = misbehaving("leaves_daemons", ids, 0.05)
    run = start_harness(
        "match", "blokus", bot, bot, *DUO, "--move-time", "1s", "--bank", "0", "--json"
    )
    wait_until(lambda: len(noted_ids(ids)) == 6)
    time.sleep(0.3)
    (worker,) = workers_of(run.pid)
    os.kill(worker.pid, signal.SIGSTOP)
    time.sleep(1.5)
    os.kill(worker.pid, signal.SIGCONT)
    assert json.loads(run.communicate()[0])["faults"] == []


@pytest.mark.slow
def test_a_timeout_that_other_programs_caused_is_played_again(tmp_path):
    core = str(max(os.sched_getaffinity(0)))
    begun = tmp_path / "begun.log"
    write(tmp_path, {"sound.py": NEEDS_60_MS.format(begun=begun)})
    config = league(tmp_path, "sound.py", 2, time={"move": "250ms", "bank": "0s"})
    hog = ["taskset", "-c", core, sys.executable, "-c", SPINS_ONCE_BEGUN.format(begun=begun)]
    hogs = [subprocess.Popen(hog, start_new_session=True) for _ in range(8)]
    try:
        command = ["taskset", "-c", core, *HARNESS, "tournament", config, "--fail-on-fault"]
        run = subprocess.run(command, capture_output=True, text=True)
    finally:
        for process in hogs:
            process.kill()
            process.wait()
    assert (run.returncode, len(exported(config))) == (0, 2), run.stderr
    assert "mine timed out while the machine was busy" in run.stderr


NEEDS_60_MS = """
import json, sys, time
open("{begun}", "w").close()
time.sleep(0.1)
for line in sys.stdin:
    message, until = json.loads(line), time.thread_time() + 0.06
    while message.get("id") == 2 and time.thread_time() < until:
        pass
    if "id" in message:
        print(json.dumps(dict(id=message["id"], action=message.get("legal", [0])[0])), flush=True)
"""
SPINS_ONCE_BEGUN = """
import os, time
for _ in range(3000):
    if os.path.exists("{begun}"):
        break
    time.sleep(0.02)
end = time.monotonic() + 4
while time.monotonic() < end:
    pass
"""


@pytest.mark.slow
def test_a_machine_that_stays_too_busy_stops_the_run_and_rates_nothing(tmp_path):
    ids = tmp_path / "ids.log"
    config = league(
        tmp_path, misbehaving("leaves_daemons", ids, 50), time={"move": "1s", "bank": "0s"}
    )
    run = start_harness("tournament", config, "--jobs", 1)
    (worker,) = wait_until(lambda: noted_ids(ids) and workers_of(run.pid))
    with suppress(psutil.NoSuchProcess):
        while run.poll() is None:
            for step, seconds in ((worker.suspend, 0.2), (worker.resume, 0.3)):
                step()
                time.sleep(seconds)
    assert "the machine is too busy" in run.communicate()[1]
    assert (run.returncode, exported(config)) == (1, [])


@pytest.mark.slow
@pytest.mark.parametrize("crowd", ["threads", "children", "brief children"])
def test_a_bots_own_threads_and_children_are_no_excuse(crowd):
    """On a test machine that is itself busy the bot is starved too, but by far less than this."""
    bot = subprocess.Popen([sys.executable, "-c", CROWDS[crowd]], stdin=subprocess.PIPE)
    try:
        os.sched_setaffinity(bot.pid, [max(os.sched_getaffinity(0))])
        before = CpuUse.of(bot.pid)
        bot.stdin.close()
        time.sleep(1)
        now = CpuUse.of(bot.pid)
    finally:
        tree.kill(bot.pid)
        bot.wait()
    others = (now.at - before.at) - (now.running - before.running)
    assert now.running - before.running > 0.15e9
    assert now.starved_since(before) <= others + 0.03e9


CROWDS = {
    name: "import hashlib, os, sys, threading, time\nsys.stdin.read()\n"
    f"end = time.time() + 3\n{text}"
    for name, text in {
        "threads": "def spin():\n  while time.time() < end: hashlib.sha256(bytes(10**7))\n"
        "for _ in range(8): threading.Thread(target=spin).start()",
        "children": "for _ in range(3): os.fork()\nwhile time.time() < end: pass",
        "brief children": "while time.time() < end:\n  if not os.fork():\n"
        "    sum(range(10**6)); os._exit(0)\n  sum(range(10**6)); os.wait()",
    }.items()
}


def test_more_jobs_than_cores_is_warned_of(tmp_path):
    division = {"game": "blokus", "players": 2, "matches_per_bot": 2}
    config = write_config(tmp_path, {"a": "builtin:random"}, [division])
    assert "more jobs than cores" in harness("tournament", config, "-j", os.cpu_count() + 1).stderr


@needs("node")
def test_a_js_file_runs_under_a_memory_limit(tmp_path):
    (tmp_path / "my bot.js").write_text(
        'require("readline").createInterface({input: process.stdin}).on("line", (line) => {\n'
        "  const {id, legal} = JSON.parse(line);\n"
        "  if (id) console.log(JSON.stringify({id, action: legal?.[0]}));\n"
        "});\n"
    )
    assert against_a_sound_bot("my bot.js", "--memory", "512MB", cwd=tmp_path)["faults"] == []


ONE_DUO_DIVISION = {
    "game": "blokus",
    "options": {"variant": "duo", "opening": 0},
    "matches_per_bot": 8,
}


@pytest.mark.parametrize("what", ["memory", "files"])
@pytest.mark.slow
def test_what_earlier_matches_left_costs_no_later_one(tmp_path, what):
    bots = {"leaky": misbehaving("leaks", what), "greedy": "builtin:greedy"}
    config = write_config(tmp_path, bots, [ONE_DUO_DIVISION], memory="200MB")
    said = harness("tournament", config, "--jobs", 1, "--fail-on-fault").stderr
    assert said.count("now gets a new process for each match") == 1


@pytest.mark.slow
def test_raising_the_memory_limit_lifts_the_bench_that_it_caused(tmp_path):
    def run(memory):
        (tmp_path / "held").unlink(missing_ok=True)
        bots = {"big": misbehaving("holds", tmp_path, 60, "mapped"), "crash": misbehaving("raises")}
        bots["greedy"] = "builtin:greedy"
        division = ONE_DUO_DIVISION | {"matches_per_bot": 6}
        config = write_config(tmp_path, bots, [division], memory=memory, bench_after=2)
        return harness("tournament", config, "--jobs", 1).stderr

    assert "big is benched" in run("40MB")
    assert "big stays benched" in run("40MB")
    said = run("200MB")
    assert "1 deal will be played again" in said
    assert "crash stays benched" in said
    own = [m for m in exported(tmp_path / "league.yaml") if "big" in m["bots"] and not m["void"]]
    assert len(own) >= 6
    assert not [fault for match in own for fault in match["faults"] if fault["bot"] == "big"]


@pytest.mark.parametrize("flags", [[], ["reuse"]])
@pytest.mark.slow
def test_a_bot_that_is_killed_after_its_match_is_warned_of_once(tmp_path, flags):
    bots = {"saver": misbehaving("saves_slowly", *flags), "greedy": "builtin:greedy"}
    config = write_config(tmp_path, bots, [ONE_DUO_DIVISION | {"matches_per_bot": 4}])
    said = harness("tournament", config, "--jobs", 2, "--fail-on-fault").stderr
    assert re.findall(r"(\w+) was still running", said) == ["saver"]


@needs("bwrap")
@pytest.mark.parametrize("log", ["kept/log.txt 2>/dev/null", "{}/elsewhere/log.txt"])
@pytest.mark.slow
def test_a_bot_that_fails_on_a_full_disk_is_not_charged(tmp_path, log):
    for name in ("own/kept", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
    log = log.replace("{}", str(tmp_path))
    command = f"head -c 200000 /dev/zero >> {log} && exec python3 {misbehaving('plain')}"
    config = league(tmp_path, {"command": command, "dir": "own", "state": "kept"}, 8)
    place = tmp_path / ("own/kept" if "kept/" in log else "elsewhere")
    small_disk, script = ["--size", "1000000", "--tmpfs", place], HARNESS
    run = subprocess.run(
        ["bwrap", "--dev-bind", "/", "/", *small_disk, *script, "tournament", config, "-j", "1"],
        capture_output=True,
        text=True,
    )
    assert (run.returncode, "is the disk full?" in run.stderr) == (1, True)
    harness("tournament", config, "--fail-on-fault")
    assert len(exported(config)) == 8


def test_a_bot_that_only_claims_a_full_disk_is_charged():
    (fault,) = against_a_sound_bot("echo No space left on device >&2; exit 1")["faults"]
    assert fault["kind"] == "crash"
