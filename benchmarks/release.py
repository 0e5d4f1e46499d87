"""This checkout beside an earlier commit. Both are installed alike, and they run in turns."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

import psutil

from benchmarks.measuring import Figure, compiled, in_turns, seconds, write_config
from benchmarks.refereeing import MATCHES, fixed_game_config
from harness.storage.store import read_store

RELEASE = "a37148a"
ROOT = Path(__file__).parents[1]
BOTS = ROOT / "benchmarks" / "bots"
_HELD_BYTES = 300 << 20  # By each process of bots/heavy.py.


class BesideRelease:
    def __init__(self, folder: Path, commit: str) -> None:
        self._folder, self._commit = folder / "release", commit

    @cached_property
    def _commands(self) -> tuple[Path, Path]:
        """Install both, and give this checkout's command and then the release's."""
        (then := self._folder / "then").mkdir(parents=True)
        archive = subprocess.check_output(["git", "archive", self._commit], cwd=ROOT)
        subprocess.run(["tar", "x"], input=archive, cwd=then, check=True)
        listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
            if (ROOT / name).is_file():
                (copy := self._folder / "now" / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, copy)
        return _installed(self._folder / "now"), _installed(then)

    def _tournament(
        self, work: str, config: Path, matches: int, must: float | None, cores: int, rounds: int
    ) -> Figure:
        def run(harness: Path) -> float:
            database = self._folder / "new.db"
            database.unlink(missing_ok=True)
            flags = ["--database", database, "--fail-on-fault"]
            return seconds([harness, "tournament", config, *flags], cores)

        now, then = in_turns(*(partial(run, each) for each in self._commands), rounds=rounds)
        detail = f"{now:.2f} s against {then:.2f} s; {matches / now:,.0f} matches a second"
        work = f"{work}, on {cores} core(s), against {self._commit}"
        return Figure(work, then / now, "x", must, higher_is_better=True, detail=detail)

    def fixed_game(self) -> Iterator[Figure]:
        config = fixed_game_config(self._folder.parent)
        for cores in (1, 2):
            yield self._tournament("the twogtp benchmark", config, MATCHES, 1.35, cores, rounds=7)

    def python_bots(self) -> Iterator[Figure]:
        for work, bot, matches, must in (
            ("four SDK bots that read `view`", str(BOTS / "greedy.py"), 400, 1.3),
            ("four bots with no `reuse`", str(BOTS / "plain.py"), 24, None),
        ):
            division = {"game": "modern_art", "players": 4, "matches_per_bot": matches}
            path = self._folder.parent / "python.yaml"
            config = write_config(path, dict.fromkeys("abcd", bot), division)
            yield self._tournament(work, config, matches, must, cores=1, rounds=5)

    def league(self) -> Iterator[Figure]:
        config = self._commands[1].parents[2] / "configs" / "league.yaml"
        yield self._tournament("its own configs/league.yaml", config, 540, 1.3, cores=2, rounds=7)

    def memory(self) -> Iterator[Figure]:
        heavy = [f"{BOTS / 'heavy.py'} {name}" for name in ("new", "old")]
        flags = ["--game", "modern_art", "--jobs", "1", "--max-matches", "200", "--seed", "1"]
        now, then = (_peak_bytes([each, "compare", *heavy, *flags]) for each in self._commands)
        work = "peak memory of a compare between bots that hold 300 MB"
        detail = f"{self._commit} takes {then / _HELD_BYTES:.1f}"
        yield Figure(work, now / _HELD_BYTES, " bots' worth", 10, detail=detail)

    def leaderboard(self) -> Iterator[Figure]:
        bots = {f"bot{n}": compiled("chooser", self._folder.parent) for n in range(2000)}
        division = {"game": "blokus", "players": 3}
        config = write_config(self._folder.parent / "wide.yaml", bots, division)
        # First with most of the bots yet to play, and then with all of them linked by matches.
        for least, must in ((546, 0.2), (6000, None)):
            matches = _play_until(self._commands[1], config, least)
            shows = (partial(seconds, [each, "leaderboard", config]) for each in self._commands)
            now, then = in_turns(*shows, rounds=5)
            work = f"leaderboard on 2,000 bots and {matches:,} matches, against {self._commit}"
            yield Figure(work, now / then, "x", must, detail=f"{now:.2f} s against {then:.2f} s")


def _installed(source: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", source / ".venv"], check=True)
    install = [source / ".venv/bin/pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*install, source], check=True)
    return source / ".venv/bin/harness"


def _play_until(harness: Path, config: Path, matches: int) -> int:
    """Stop a tournament once it has stored that many matches, and say how many it has."""

    def stored() -> int:
        with read_store(config.with_suffix(".db")) as store:
            return store.last_match_id()

    with subprocess.Popen([harness, "tournament", config], stderr=subprocess.DEVNULL) as run:
        while stored() < matches:
            if run.poll() is not None:
                raise RuntimeError(f"{config} failed")
            time.sleep(0.1)
        run.terminate()
    return stored()


def _peak_bytes(command: list[str | os.PathLike[str]]) -> int:
    """The most that a command and all its descendants hold at once."""
    run, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while run.poll() is None:
        with suppress(psutil.Error):
            family = [run, *run.children(recursive=True)]
            peak = max(peak, sum(process.memory_info().rss for process in family))
        time.sleep(0.02)
    if run.returncode:
        raise RuntimeError(f"{command[:2]} failed")
    return peak
