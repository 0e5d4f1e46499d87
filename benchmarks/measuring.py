"""What the speed benchmarks share: running commands on given cores, and reporting ratios."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

HARNESS = [str(Path(sys.executable).with_name("harness"))]
BOTS = Path(__file__).with_name("bots")


class Figure(NamedTuple):
    work: str
    value: float
    unit: str
    must: float | None = None
    higher_is_better: bool = False
    detail: str = ""

    @property
    def holds(self) -> bool:
        if self.must is None:
            return True
        return self.value >= self.must if self.higher_is_better else self.value <= self.must

    def __str__(self) -> str:
        bound = "least" if self.higher_is_better else "most"
        target = "" if self.must is None else f" (must be at {bound} {self.must:g})"
        verdict = "ok  " if self.holds else "MISS"
        return f"{verdict} {self.work}: {self.value:.2f}{self.unit}{target}  {self.detail}"


def compiled(name: str, folder: Path) -> str:
    program = folder / name
    if not program.exists():
        source = Path(__file__).with_name("c") / f"{name}.c"
        subprocess.run(["cc", "-O2", "-o", program, source], check=True)
    return str(program)


def seconds(command: Sequence[Any], cores: int | None = None, cwd: Path | None = None) -> float:
    """From start to exit, held to that many cores."""
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    started = time.perf_counter()
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, chosen),
    )
    if result.returncode:
        raise RuntimeError(f"{command[:3]} failed: {result.stderr}")
    return time.perf_counter() - started


def in_turns(*timings: Callable[[], float], rounds: int = 3) -> list[float]:
    """The median of each. Taking turns spreads a noisy spell over all of them."""
    results = [[timing() for timing in timings] for _ in range(rounds)]
    return [median(column) for column in zip(*results, strict=True)]


def write_config(path: Path, bots: dict[str, Any], *divisions: Any, **settings: Any) -> Path:
    path.write_text(json.dumps({"seed": 1, "bots": bots, "divisions": divisions} | settings))
    return path


def tournament_seconds(config: Path, *flags: Any, cores: int | None = None) -> float:
    """On a new database, which is left beside the config."""
    config.with_suffix(".db").unlink(missing_ok=True)
    return seconds([*HARNESS, "tournament", config, "--fail-on-fault", *flags], cores)
