"""Limits of control groups, read from made-up /proc and /sys folders."""

import os
from contextlib import ExitStack

import pytest

from harness import machine
from harness.machine import claim_cores
from tests.support.cli import harness_process

GB = 1 << 30
V1 = (
    "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/",
    ["/docker/abc {}/cpu - cgroup cgroup rw,cpu,cpuacct", "/ {}/memory - cgroup cgroup rw,memory"],
)
V2 = ("0::/user.slice/run.scope", ["/ {}/all rw shared:9 - cgroup2 cgroup2 rw"])


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    def pretend(layout, files):
        groups, mounts = layout
        mounts = [f"1 1 0:1 {line.format(tmp_path)}\n" for line in mounts]
        for name, text in (
            {"self/cgroup": groups, "self/mountinfo": "".join(mounts)} | files
        ).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(str(text))

    monkeypatch.setattr(machine, "_PROC", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(900, 964)), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    return pretend


@pytest.mark.parametrize(
    "layout, files",
    [
        (
            V1,
            {
                "cpu/cpu.cfs_quota_us": 150_000,
                "cpu/cpu.cfs_period_us": 100_000,
                "memory/docker/abc/memory.limit_in_bytes": GB,
                "memory/memory.limit_in_bytes": 2**63,
            },
        ),
        (
            V2,
            {
                "all/user.slice/cpu.max": "150000 100000",
                "all/user.slice/run.scope/cpu.max": "800000 100000",
                "all/user.slice/memory.max": "max",
                "all/user.slice/run.scope/memory.max": GB,
            },
        ),
    ],
)
def test_the_tightest_limit_counts_and_nothing_is_pinned(pretend, layout, files):
    pretend(layout, files)
    assert (machine.available_cores(), machine.memory_per_core()) == (2, GB // 2)
    with ExitStack() as claims:
        assert claim_cores(1, claims) == []


@pytest.mark.parametrize(
    "layout, files",
    [
        (V1, {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000}),
        (V2, {"all/user.slice/cpu.max": "max 100000"}),
        (("", []), {}),
    ],
)
def test_without_a_quota_every_core_is_available(pretend, layout, files):
    pretend(layout, files)
    assert (machine.cpu_quota(), machine.available_cores()) == (None, 64)


@pytest.mark.parametrize("by_the_kernel", [True, False])
def test_a_bot_that_the_kernel_ends_for_memory_is_not_charged(tmp_path, by_the_kernel):
    (tmp_path / "sitecustomize.py").write_text(
        f"import pathlib, harness.machine as m\nm._PROC = pathlib.Path({str(tmp_path)!r})\n"
    )
    bot = f"echo oom_kill {int(by_the_kernel)} > {tmp_path}/vmstat; kill -9 $$"
    settings = {"cwd": tmp_path, "env": {"PYTHONPATH": str(tmp_path)}, "status": int(by_the_kernel)}
    result = harness_process("match", "blokus", bot, "builtin:random", **settings)
    assert ("ran out of memory" in result.stderr) == by_the_kernel
    assert ("SIGKILL" in result.stdout) != by_the_kernel
