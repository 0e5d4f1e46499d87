"""Misbehaving bots, and whether processes are still there."""

import shlex
from contextlib import suppress

import psutil

from tests.support.cli import ROOT, wait_until


def misbehaving(name, *args):
    return shlex.join([str(ROOT / "tests" / "misbehaving" / f"{name}.py"), *map(str, args)])


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def noted_ids(path):
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def wait_until_gone(pids):
    """Well before the test bots' daemons would have ended by themselves."""
    assert pids
    wait_until(lambda: not any(map(is_running, pids)), seconds=20)


def children(pid, matches, recursive=False):
    """The children for which `matches` holds. One that ends while it is asked is left out."""
    found = []
    for child in psutil.Process(pid).children(recursive):
        with suppress(psutil.NoSuchProcess):
            if matches(child):
                found.append(child)
    return found


def workers_of(pid):
    """Each is the child of a keeper."""
    keepers = children(pid, lambda child: "harness.execution.worker" in child.cmdline())
    return [worker for keeper in keepers for worker in keeper.children()]
