"""The harness's own cost, beside twogtp's and beside bare pipes."""

import itertools
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import (
    BOTS,
    HARNESS,
    Figure,
    compiled,
    in_turns,
    seconds,
    tournament_seconds,
    write_config,
)
from harness.storage.store import read_store
from tests.support.matches import house, play

MATCHES, MOVES = 3000, 68
PIPES_PER_TWOGTP = 5  # How twogtp's time usually compares with that of bare pipes.


def fixed_game() -> list[str]:
    records = (play("blokus", [house("greedy"), house("greedy")], n) for n in itertools.count())
    game = next(record.play for record in records if len(record.play.seats) == MOVES)
    return [f"{seat}{move}" for seat, move in zip(game.seats, game.actions, strict=True)]


def fixed_game_config(folder: Path) -> Path:
    bots = dict.fromkeys("ab", (compiled("replayer", folder), "json", *fixed_game()))
    options = {"opening": 0}  # The replayers know only the game from the empty board.
    division = {"game": "blokus", "players": 2, "options": options, "matches_per_bot": MATCHES}
    return write_config(folder / "fixed.yaml", bots, division)


def against_twogtp(folder: Path, twogtp: Path | None) -> Iterator[Figure]:
    replayer, moves = compiled("replayer", folder), fixed_game()
    config = fixed_game_config(folder)

    def peer(cores: int) -> float:
        if twogtp is None:
            pipes = seconds([compiled("pipes", folder), MATCHES * MOVES], cores=1)
            return PIPES_PER_TWOGTP * pipes / cores
        for old in folder.glob("peer.*"):
            old.unlink()
        engine = shlex.join([replayer, "gtp", *moves])
        flags = ["--game", "classic_2", "--nugames", MATCHES, "--threads", cores, "--quiet"]
        return seconds([twogtp, "-b", engine, "-w", engine, "-f", "peer", *flags], cores, folder)

    for cores in (1, 2):
        own = partial(tournament_seconds, config, "--jobs", cores, cores=cores)
        ours, theirs = in_turns(own, partial(peer, cores), rounds=7)
        name = "twogtp" if twogtp else f"{PIPES_PER_TWOGTP} x bare pipes"
        detail = f"{ours:.2f} s against {theirs:.2f} s"
        work = f"matches a second against {name}, {cores} core(s)"
        yield Figure(work, theirs / ours, "x", 1, higher_is_better=True, detail=detail)


def two_jobs(folder: Path) -> Iterator[Figure]:
    bots = {name: f"builtin:{name}" for name in ("random", "greedy", "expander", "blocker")}
    division = {"game": "blokus", "players": 4, "matches_per_bot": 2000}
    config = write_config(folder / "house.yaml", bots, division)
    one, two = in_turns(*(partial(tournament_seconds, config, "-j", n, cores=2) for n in (1, 2)))
    detail = f"{two:.1f} s against {one:.1f} s"
    yield Figure("--jobs 2 against --jobs 1", one / two, "x", 1.8, True, detail)


def decisions(folder: Path) -> Iterator[Figure]:
    trips = 300_000
    bots = dict.fromkeys("abcd", compiled("chooser", folder))
    for game, matches, must in (("blokus", 1200, 30), ("modern_art", 1200, 12)):
        division = {"game": game, "players": 4, "matches_per_bot": matches}
        config = write_config(folder / f"{game}.yaml", bots, division)
        ours, pipes = in_turns(
            partial(tournament_seconds, config, cores=1),
            partial(seconds, [compiled("pipes", folder), trips], cores=1),
        )
        with read_store(config.with_suffix(".db")) as store:
            count = sum(len(store.record(match).play.seats) for match in store.matches())
        micros, trip = 1e6 * ours / count, 1e6 * pipes / trips
        detail = f"{micros:.1f} µs against {trip:.1f} µs"
        yield Figure(
            f"a {game} decision against a round trip", micros / trip, "x", must, False, detail
        )
        size = config.with_suffix(".db").stat().st_size / matches / 1024
        yield Figure(f"a stored {game} match of {count // matches} decisions", size, " KB", 4)


def start_up() -> Iterator[Figure]:
    ours, click = in_turns(
        partial(seconds, [*HARNESS, "--help"]),
        partial(seconds, [sys.executable, "-c", "import click"]),
        rounds=21,
    )
    detail = f"{1000 * ours:.0f} ms against {1000 * click:.0f} ms"
    yield Figure("harness --help against import click", ours / click, "x", 2, detail=detail)


def one_match(folder: Path) -> Iterator[Figure]:
    chooser = compiled("chooser", folder)
    for cores in (1, 2):
        ours, click = in_turns(
            partial(seconds, [*HARNESS, "match", "blokus", chooser, chooser, "--seed", 1], cores),
            partial(seconds, [sys.executable, "-c", "import click"], cores),
            rounds=21,
        )
        detail = f"{1000 * ours:.0f} ms against {1000 * click:.0f} ms"
        work = f"harness match against import click, {cores} core(s)"
        yield Figure(work, ours / click, "x", detail=detail)


def python_bots(folder: Path) -> Iterator[Figure]:
    for work, bot, matches in (
        ("four SDK bots that read `view`", "greedy.py", 400),
        ("four Python bots with no `reuse`", "plain.py", 24),
    ):
        division = {"game": "modern_art", "players": 4, "matches_per_bot": matches}
        bots = dict.fromkeys("abcd", str(BOTS / bot))
        config = write_config(folder / "python.yaml", bots, division)
        (taken,) = in_turns(partial(tournament_seconds, config, cores=1))
        yield Figure(f"Modern Art on one core, {work}", matches / taken, " matches a second")
