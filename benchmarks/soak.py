"""`python -m benchmarks.soak`: a long run in which half the bots misbehave at random."""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import psutil

from benchmarks.measuring import HARNESS, Figure, write_config
from harness.processes.tree import adopt_orphans
from harness.storage.store import read_store
from tests.support.cli import match_result
from tests.support.processes import misbehaving, workers_of


class Sample(NamedTuple):
    memory: int
    spare_descriptors: int  # The most that a worker holds beyond three for each of its bots.


def _sample(run: psutil.Popen) -> Sample:
    workers = workers_of(run.pid)
    spare = max(worker.num_fds() - 3 * len(worker.children()) for worker in workers)
    return Sample(sum(process.memory_info().rss for process in [run, *workers]), spare)


def soak(folder: Path, matches: int) -> Iterator[Figure]:
    bots = {"greedy": "builtin:greedy", "random": "builtin:random"}
    bots |= dict.fromkeys(("erratic-1", "erratic-2"), misbehaving("erratic"))
    config = write_config(
        folder / "soak.yaml",
        bots,
        {
            "game": "blokus",
            "players": 2,
            "options": {"variant": "duo"},
            "matches_per_bot": matches // 4,
        },
        {"game": "modern_art", "players": 4, "matches_per_bot": matches // 2},
        time={"move": "500ms", "bank": "500ms"},
        memory="100MB",
    )
    adopt_orphans()  # Whatever the run leaves behind then becomes this process's child.
    quiet, samples = subprocess.DEVNULL, []
    run = psutil.Popen([*HARNESS, "tournament", config, "--no-bench"], stdout=quiet, stderr=quiet)
    while run.poll() is None:
        with suppress(psutil.Error, ValueError):
            samples.append(_sample(run))
        time.sleep(0.5)
    with read_store(config.with_suffix(".db")) as store:
        played = store.last_match_id()
        faults = [fault for match in store.matches(faulted=True) for fault in match.faults]

    kinds = ", ".join(f"{n} {kind}" for kind, n in Counter(f.kind for f in faults).most_common())
    yield Figure("exit status", abs(run.returncode), "", 0)
    yield Figure("matches played", played, "", matches, higher_is_better=True)
    yield Figure("faults", len(faults), "", matches // 10, higher_is_better=True, detail=kinds)
    yield Figure("faults of sound bots", sum("erratic" not in f.bot for f in faults), "", 0)
    yield Figure("processes left", len(psutil.Process().children(recursive=True)), "", 0)
    late = samples[len(samples) * 3 // 4 :]
    yield Figure(
        "a worker's spare descriptors, late", min(s.spare_descriptors for s in late), "", 8
    )
    early, last = (max(s.memory for s in part) for part in (samples[: len(samples) // 2], late))
    yield Figure("memory, late against early", last / early, "x", 1.25, detail=f"{last >> 20} MB")


def spinners() -> Iterator[Figure]:
    worker, spinner = misbehaving("works_hard", 99), misbehaving("spins")
    clock = ["--move-time", "200ms", "--bank", "0"]
    results = [match_result("blokus", spinner, worker, spinner, *clock) for _ in range(5)]
    faults = sum(len(result["faults"]) for result in results)
    yield Figure("faults beside two spinners, at 60% of 200 ms with no bank", faults, "", 0)


@click.command()
@click.option("--matches", default=5000, show_default=True)
@click.option("--timed/--no-timed", default=True, help="Whether to try the spinning opponents.")
def main(matches: int, timed: bool) -> None:
    """Exits with 1 if a figure misses its mark."""
    with tempfile.TemporaryDirectory() as folder:
        figures = [*soak(Path(folder), matches), *(spinners() if timed else ())]
    click.echo("\n".join(map(str, figures)))
    sys.exit(not all(figure.holds for figure in figures))


if __name__ == "__main__":
    main()
