"""No process outlives its match or its run, however that ends."""

import json
import os
import signal
import sys
from collections import Counter
from contextlib import ExitStack, suppress

import psutil
import pytest

from harness import machine as cores
from harness.machine import claim_cores
from harness.processes import tree
from tests.support.cli import exported, harness, start_harness, wait_until, write_config
from tests.support.processes import (
    children,
    is_running,
    misbehaving,
    noted_ids,
    wait_until_gone,
    workers_of,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tracks daemons")


def league(folder, seconds_a_move):
    ids = folder / "ids.log"
    wrapper = folder / "wrapper.sh"
    wrapper.write_text(
        f"#!/bin/sh\n{sys.executable} {misbehaving('leaves_daemons', ids, seconds_a_move)}\n"
    )
    wrapper.chmod(0o755)
    division = {"game": "blokus", "players": 2, "options": {"variant": "duo"}, "matches_per_bot": 4}
    bots = {"a": "wrapper.sh", "b": "wrapper.sh"}
    return write_config(folder, bots, [division], time={"move": "60s"}), ids


def test_after_a_normal_end(tmp_path):
    config, ids = league(tmp_path, 0)
    harness("tournament", config, "--fail-on-fault")
    assert noted_ids(ids)
    assert not any(map(is_running, noted_ids(ids)))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_after_a_signal_to_the_coordinators_group(number, tmp_path):
    config, ids = league(tmp_path, 50)
    run = start_harness("tournament", config, "--jobs", 2, start_new_session=True)
    wait_until(lambda: len(noted_ids(ids)) == 12)
    family = [process.pid for process in psutil.Process(run.pid).children(recursive=True)]
    assert set(noted_ids(ids)) < set(family)
    os.killpg(run.pid, number)
    _, stderr = run.communicate(timeout=20)
    if number != signal.SIGKILL:
        assert run.returncode == 130
        assert "run the same command to resume" in stderr
        assert not any(map(is_running, family))
    wait_until_gone(family)
    assert exported(config) == []


@pytest.mark.parametrize("victim", ["worker", "keeper"])
@pytest.mark.slow
def test_after_a_workers_death_the_run_goes_on_and_no_bot_is_blamed(victim, tmp_path):
    config, ids = league(tmp_path, 0.02)
    run = start_harness("tournament", config, "--jobs", 1, "--fail-on-fault")
    first = wait_until(lambda: len(noted_ids(ids)) >= 6 and noted_ids(ids))
    (worker,) = workers_of(run.pid)
    (worker if victim == "worker" else worker.parent()).kill()
    _, stderr = run.communicate(timeout=120)
    assert run.returncode == 0, stderr
    assert len(noted_ids(ids)) > len(first)
    assert not any(map(is_running, noted_ids(ids)))
    assert [match["id"] for match in exported(config)] == [1, 2, 3, 4]


@pytest.mark.parametrize("command", [["play", "blokus", "--seat", 1], ["check-bot"]])
def test_after_the_death_of_a_command_that_runs_its_own_bots(command, tmp_path):
    ids = tmp_path / "ids.log"
    run = start_harness(*command, misbehaving("leaves_daemons", ids, 50), "--move-time", "60s")
    wait_until(lambda: len(noted_ids(ids)) == 3)
    run.kill()
    run.communicate(timeout=20)
    wait_until_gone(noted_ids(ids))


def test_a_process_is_reused_but_never_meets_a_deal_twice(tmp_path):
    seen = tmp_path / "seen.log"
    bots = dict.fromkeys("ab", misbehaving("spy", seen))
    config = write_config(
        tmp_path, bots, [{"game": "modern_art", "players": 3, "matches_per_bot": 18}]
    )
    harness("tournament", config, "--jobs", 1)
    notes = [json.loads(line) for line in seen.read_text().splitlines()]
    assert len(notes) == 18 * 3
    # With one job, the nine hands of each deal's three rotations come one after another.
    for first in range(0, len(notes), 9):
        deal = notes[first : first + 9]
        assert set(Counter(str(note[1:]) for note in deal).values()) == {3}
        assert len({pid for pid, _, _ in deal}) == 9
    assert len({pid for pid, _, _ in notes}) <= 12


def test_two_workers_never_claim_one_core(monkeypatch):
    monkeypatch.setattr(cores, "cpu_quota", lambda: None)
    # Numbers that no real run can be holding.
    monkeypatch.setattr(
        os, "sched_getaffinity", lambda _: {os.getpid() * 10**4 + n for n in range(3)}
    )
    with ExitStack() as first, ExitStack() as second:
        two = claim_cores(2, first)
        assert claim_cores(2, second) == []
        assert len({*two, *claim_cores(1, second)}) == 3
        first.close()
        assert claim_cores(2, second) == two


def test_off_linux_a_paused_bot_does_not_outlive_its_worker(tmp_path):
    assert {"LINUX", "_libc"} <= vars(tree).keys()  # Or the next lines would change nothing.
    (tmp_path / "sitecustomize.py").write_text(
        "from harness.processes import tree\ntree.LINUX, tree._libc = False, None\n"
    )
    bots, env = [misbehaving("hangs"), misbehaving("plain")], {"PYTHONPATH": str(tmp_path)}
    run = start_harness("match", "blokus", *bots, "--move-time", "60s", env=os.environ | env)

    def is_waiting(process):
        return process.status() == psutil.STATUS_STOPPED and "plain.py" in str(process.cmdline())

    (waiting,) = wait_until(lambda: children(run.pid, is_waiting, recursive=True))
    (worker,) = workers_of(run.pid)
    bots = worker.children()
    try:
        run.send_signal(signal.SIGSTOP)  # Or it would start another worker.
        worker.kill()
        wait_until_gone([waiting.pid])
    finally:
        for process in (run, *bots):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        run.communicate()
