"""What it costs to get bots ready: many of them in the sandbox, and one with large weights."""

import os
import shutil
import subprocess
import time
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import HARNESS, Figure, compiled, in_turns, seconds, write_config
from harness.storage.store import read_store

DUO = {"game": "blokus", "players": 2, "options": {"variant": "duo"}}


def to_first_deal(config: Path) -> float:
    """Time a run from its start until a deal is stored, on a new database and an empty cache."""
    database, cache = config.with_suffix(".db"), config.with_suffix(".cache")
    env = os.environ | {"XDG_CACHE_HOME": str(cache)}
    started, stored = time.perf_counter(), 0
    with subprocess.Popen(
        [*HARNESS, "tournament", config], stderr=subprocess.DEVNULL, env=env
    ) as run:
        while not stored:
            if run.poll() is not None:
                raise RuntimeError(f"{config} failed")
            time.sleep(0.02)
            with read_store(database) as store:
                stored = store.last_match_id()
        waited = time.perf_counter() - started
        run.terminate()
    database.unlink()
    for folder in (cache, f"{database}-bots"):
        shutil.rmtree(folder)
    return waited


def sandbox_start_up(folder: Path) -> Iterator[Figure]:
    configs = []
    for count in (100, 1000):
        for number in range(count):
            (home := folder / f"class-{count}" / f"bot{number}").mkdir(parents=True)
            shutil.copy(compiled("chooser", folder), home / "chooser")
            (home / "bot.yaml").write_text(f"command: ./chooser\n# {number}\n")
        bots = {f"bot{number}": f"bot{number}" for number in range(count)}
        configs.append(write_config(home.with_name("class.yaml"), bots, DUO, sandbox=True))
    few, many = in_turns(*(partial(to_first_deal, config) for config in configs))
    work = "1,000 sandboxed bots against 100, to the first stored deal"
    yield Figure(work, many / few, "x", 12, detail=f"{many:.1f} s against {few:.1f} s")


def large_weights(folder: Path) -> Iterator[Figure]:
    matches = []
    for name, mebibytes in (("light", 0), ("heavy", 1024)):
        (home := folder / name).mkdir()
        shutil.copy(compiled("chooser", folder), home / "chooser")
        (home / "bot.yaml").write_text("command: ./chooser\n")
        with (home / "weights.bin").open("wb") as weights:
            for _ in range(mebibytes):
                weights.write(os.urandom(1 << 20))
        bots = {name: name, "rival": compiled("chooser", folder)}
        config = write_config(folder / f"{name}.yaml", bots, DUO | {"matches_per_bot": 2})
        cache = f"XDG_CACHE_HOME={folder}/cache"
        matches.append(partial(seconds, ["env", cache, *HARNESS, "tournament", config, "--fresh"]))
    _, first = (run() for run in matches)
    light, heavy = in_turns(*matches)
    detail = f"{heavy:.2f} s against {light:.2f} s; its first run took {first:.1f} s"
    work = "a later run with 1 GB of weights, against one with none"
    yield Figure(work, heavy / light, "x", 1.5, detail=detail)


def submissions(folder: Path) -> Iterator[Figure]:
    """Unpack, start and enroll a class of zips in the sandbox, to play one small division."""
    first, again = [], []
    for count in (50, 500):
        (hand_ins := folder / f"zips-{count}").mkdir()
        for number in range(count):
            with zipfile.ZipFile(hand_ins / f"team{number}.zip", "w") as archive:
                archive.write(compiled("chooser", folder), "top/chooser")
                archive.writestr("top/name.dat", str(number))
        league = DUO | {"matches_per_bot": 2}
        config = write_config(folder / f"zips-{count}.yaml", {}, league, submissions=hand_ins.name)
        first.append(to_first_deal(config))
        seconds([*HARNESS, "tournament", config])
        again.append(seconds([*HARNESS, "tournament", config]))
    work = "500 submissions against 50, to the first stored deal"
    yield Figure(
        work, first[1] / first[0], "x", 12, detail="{1:.1f} s against {0:.1f} s".format(*first)
    )
    yield Figure("a run that finds those 500 unchanged, and prints their table", again[1], " s", 10)
