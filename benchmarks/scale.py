"""Time and memory as a tournament grows."""

import re
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks.measuring import BOTS, HARNESS, Figure, compiled, in_turns, seconds, write_config
from benchmarks.simulated import nights
from benchmarks.snapshots import to_first_deal
from harness.storage.store import read_store
from harness.web import addresses


def watched(config: Path) -> tuple[float, int, float]:
    """Seconds, the peak memory of the harness's own processes, and the coordinator's CPU time."""
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    run = psutil.Popen(
        [*HARNESS, "tournament", config, "--fail-on-fault"], stdout=quiet, stderr=quiet
    )
    peaks, cpu = {}, 0.0
    while run.poll() is None:
        with suppress(psutil.Error, OSError, IndexError):
            cpu = sum(run.cpu_times()[:2])
            if len(peaks) < 1 + 2 * (psutil.cpu_count() or 1):
                keepers = run.children()
                family = [run, *keepers, *(worker for k in keepers for worker in k.children())]
            for process in family:
                status = Path(f"/proc/{process.pid}/status").read_text()
                peaks[process.pid] = int(status.split("VmHWM:")[1].split()[0]) * 1024
        time.sleep(0.02)
    if run.returncode:
        raise RuntimeError(f"{config} failed")
    return time.perf_counter() - started, sum(peaks.values()), cpu


def large_store(folder: Path) -> Iterator[Figure]:
    bots = {f"bot{n}": compiled("chooser", folder) for n in range(50)}
    duo = {"game": "blokus", "players": 2, "options": {"variant": "duo"}}
    small, large = (
        write_config(folder / f"{matches}.yaml", bots, duo | {"matches_per_bot": matches // 25})
        for matches in (10_000, 100_000)
    )
    (short, less, _), (long, more, cpu) = watched(small), watched(large)
    work = "100,000 matches against 10,000"
    yield Figure(
        f"{work}, time", long / short, "x", 11, detail=f"{long:.1f} s against {short:.1f} s"
    )
    yield Figure(
        f"{work}, memory", more / less, "x", 1.5, False, f"{more >> 20} MB against {less >> 20} MB"
    )
    yield Figure("the coordinator's CPU time for a match", 1000 * cpu / 100_000, " ms")
    board, resume = in_turns(
        partial(seconds, [*HARNESS, "leaderboard", large]),
        partial(seconds, [*HARNESS, "tournament", large]),
    )
    yield Figure("leaderboard on that store", board, " s", 2)
    yield Figure("a resumed run on it, to its exit with the leaderboard", resume, " s", 2)


def many_bots(folder: Path) -> Iterator[Figure]:
    bots = {f"bot{n}": compiled("chooser", folder) for n in range(500)}
    config = write_config(folder / "many.yaml", bots, {"game": "modern_art", "players": 5})
    yield Figure("500 bots at five seats, to the first stored deal", to_first_deal(config), " s")


def many_nights(folder: Path) -> Iterator[Figure]:
    """Compare the peak memory of reading a field that has changed on 50 nights, and on 5."""
    peaks = []
    for count in (5, 50):
        config = folder / f"nights-{count}.yaml"
        nights.play_contest(config, nights.Scenario("", 1.0, 300, count, 20), "memory")
        report = ["report", config, "--output", folder / f"nights-{count}"]
        peaks.append([_peak_bytes(["leaderboard", config]), _peak_bytes(report), _served(config)])
    for command, few, many in zip(("leaderboard", "report", "serve"), *peaks, strict=True):
        work = f"the memory of `{command}` for 300 bots over 50 nights, against 5"
        yield Figure(work, many / few, "x", 2, detail=f"{many >> 20} MB against {few >> 20} MB")


def _peak_bytes(arguments: list[object]) -> int:
    # A child starts with its parent's peak, so a small process stands between.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, "
    measure += "capture_output=True); print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    command = [sys.executable, "-c", measure, *HARNESS, *map(str, arguments)]
    return int(subprocess.check_output(command)) << 10


def _served(config: Path) -> int:
    command = [*HARNESS, "serve", str(config), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            address = re.search(rb"http://127.0.0.1:\d+/", server.stdout.readline())[0].decode()
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for page in ("", addresses.division_path("blokus-2p"), addresses.bot_path("bot1")):
                opener.open(address + page).read()
            status = Path(f"/proc/{server.pid}/status").read_text()
        finally:
            server.terminate()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10


def heavy_bots() -> Iterator[Figure]:
    held_bytes = 300 << 20  # By each process of bots/heavy.py.
    heavy = [f"{BOTS / 'heavy.py'} {name}" for name in ("new", "old")]
    flags = ["--game", "modern_art", "--jobs", "1", "--max-matches", "200", "--seed", "1"]
    quiet = subprocess.DEVNULL
    run = psutil.Popen([*HARNESS, "compare", *heavy, *flags], stdout=quiet, stderr=quiet)
    peak = 0
    while run.poll() is None:
        with suppress(psutil.Error):
            family = [run, *run.children(recursive=True)]
            peak = max(peak, sum(process.memory_info().rss for process in family))
        time.sleep(0.02)
    if run.returncode:
        raise RuntimeError("the compare failed")
    work = "peak memory of a compare between bots that hold 300 MB"
    yield Figure(work, peak / held_bytes, " bots' worth", 10)


def wide_leaderboard(folder: Path) -> Iterator[Figure]:
    bots = {f"bot{number}": compiled("chooser", folder) for number in range(2000)}
    config = write_config(folder / "wide.yaml", bots, {"game": "blokus", "players": 3})
    # First with most of the bots yet to play, and then with all of them linked by matches.
    for least in (546, 6000):
        matches = _play_until(config, least)
        (taken,) = in_turns(partial(seconds, [*HARNESS, "leaderboard", config]))
        yield Figure(f"leaderboard on 2,000 bots and {matches:,} matches", taken, " s")


def _play_until(config: Path, matches: int) -> int:
    """Stop a tournament once it has stored that many matches, and say how many it has."""

    def stored() -> int:
        with read_store(config.with_suffix(".db")) as store:
            return store.last_match_id()

    with subprocess.Popen([*HARNESS, "tournament", config], stderr=subprocess.DEVNULL) as run:
        while stored() < matches:
            if run.poll() is not None:
                raise RuntimeError(f"{config} failed")
            time.sleep(0.1)
        run.terminate()
    return stored()
