"""How fast the training environments step, and what an export of decisions holds in memory."""

import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.measuring import HARNESS, Figure, in_turns, tournament_seconds, write_config
from harness.envs import env, solo_env


def by_space(space: Any, mask: Any) -> Any:
    return space.sample(mask)


def by_numpy(space: Any, mask: Any) -> Any:
    return space.np_random.choice(np.flatnonzero(mask))


def turn_seconds(game: Any, matches: int, choose: Callable[[Any, Any], Any] = by_space) -> float:
    """The CPU time of a step of random play, in the loop that PettingZoo's manual gives."""
    started, steps = time.process_time(), 0
    for _ in range(matches):
        game.reset()
        for agent in game.agent_iter():
            seen, _, terminated, truncated, _ = game.last()
            over = terminated or truncated
            game.step(None if over else choose(game.action_space(agent), seen["action_mask"]))
            steps += not over
    return (time.process_time() - started) / steps


def solo_seconds(game: Any, matches: int) -> float:
    """The time on the clock of a step of random play, with the opponents' answers to it."""
    started, steps = time.perf_counter(), 0
    for _ in range(matches):
        (_, info), over = game.reset(), False
        while not over:
            _, _, over, _, info = game.step(game.action_space.sample(info["action_mask"]))
            steps += 1
    return (time.perf_counter() - started) / steps


def steps() -> Iterator[Figure]:
    games = {"Blokus": env("blokus", 4), "Modern Art": env("modern_art", 4)}
    if find_spec("blokus_rl"):
        from blokus_rl import BlokusEnv

        games["blokus-rl"] = BlokusEnv()
    for choose, how in ((by_space, "the space's sample"), (by_numpy, "np.flatnonzero")):
        plays = (partial(turn_seconds, game, 60, choose) for game in games.values())
        timings = in_turns(*plays, rounds=21)
        for name, seconds in zip(games, timings, strict=True):
            yield Figure(f"random play by {how}, {name}", 1 / seconds, " steps a second")
        if "blokus-rl" in games:
            yield Figure("Blokus against blokus-rl", timings[2] / timings[0], "x", 1, True)
    for name in ("blokus", "modern_art"):
        with solo_env(name, ["builtin:greedy"] * 3) as solo:
            (seconds,) = in_turns(partial(solo_seconds, solo, 20))
        yield Figure(f"solo_env against three greedy, {name}", 1 / seconds, " steps a second")


def export_memory(folder: Path) -> Iterator[Figure]:
    peaks, bots = [], {"one": "builtin:random", "other": "builtin:random"}
    for matches in (200, 2000):
        duo = {"game": "blokus", "options": {"variant": "duo"}, "matches_per_bot": matches}
        tournament_seconds(config := write_config(folder / "exported.yaml", bots, duo))
        command = [*HARNESS, "export", config, "--format", "decisions"]
        with psutil.Popen(command, stdout=subprocess.DEVNULL) as export:
            peaks.append(0)
            while export.poll() is None:
                peaks[-1] = max(peaks[-1], export.memory_info().rss >> 20)
                time.sleep(0.02)
        if export.returncode:
            raise RuntimeError(f"{command} failed")
    work = "peak memory of exporting the decisions of 2,000 matches, against 200"
    yield Figure(work, peaks[1] / peaks[0], "x", 1.2, detail=f"{peaks[1]} MB against {peaks[0]} MB")
