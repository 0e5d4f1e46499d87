"""`python -m benchmarks.kits [--pentobi PATH] [PART...]` prints the figures of docs/search.md."""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import click

from benchmarks.measuring import HARNESS, Figure, seconds, write_config
from harness.authoring.kits import write_kit
from harness.cli.new_bot import LANGUAGES
from harness.sdk.blokus import BlokusState

PARTS = (*LANGUAGES, "perft", "pentobi-3", "pentobi-5")


def perft(state: BlokusState, depth: int) -> int:
    """Count the ways to play that many moves. The last moves are listed, but not played."""
    moves = state.moves(state.color)
    if depth == 1:
        return len(moves)
    total = 0
    for move in moves:
        after = state.copy()
        after.apply(state.to_act()[0], move)
        total += perft(after, depth - 1)
    return total


def perft_speeds(folder: Path) -> Iterator[Figure]:
    write_kit("cpp", folder / "kit", search=True)
    source, program = Path(__file__).with_name("c") / "perft.cpp", folder / "perft"
    seconds(["g++", "-std=c++17", "-O3", "-I", folder / "kit", "-o", program, source])
    count, kits_seconds = map(float, subprocess.check_output([program, "duo", "3"]).split())
    started = time.process_time()
    if perft(BlokusState(2, {"variant": "duo"}), 3) != count:
        raise RuntimeError("the C++ kit and the SDK count differently")
    sdks_seconds = time.process_time() - started
    speeds = [f"{count / each / 1e6:.1f}" for each in (kits_seconds, sdks_seconds)]
    detail = f"{' against '.join(speeds)} million moves a second of CPU, of {count:,.0f}"
    yield Figure(
        "Duo perft 3, C++ against the SDK", sdks_seconds / kits_seconds, "×", detail=detail
    )


def duo(folder: Path, kit: str, rival: str, matches: int) -> tuple[list[float], list[float]]:
    """Play with the default clocks. Gives the kit's share of each win, and its ms for each move."""
    division = {"game": "blokus", "options": {"variant": "duo"}, "matches_per_bot": matches}
    bots = {"kit": kit, "rival": {"command": rival, "time": {"move": "30s"}}}
    config = write_config(folder / "duo.yaml", bots, division)
    seconds([*HARNESS, "tournament", config, "--fail-on-fault", "--jobs", 1])
    lines = subprocess.check_output([*HARNESS, "export", config, "--format", "records"])
    shares, times = [], []
    for record in map(json.loads, lines.splitlines()):
        seat, ranks = record["spec"]["bots"].index("kit"), record["result"]["ranks"]
        shares.append((ranks[seat] == 1) / ranks.count(1))
        moves = zip(record["play"]["seats"], record["play"]["micros"], strict=True)
        times += [micros / 1000 for mover, micros in moves if mover == seat]
    return shares, times


def against_expander(folder: Path, language: str, matches: int) -> Iterator[Figure]:
    write_kit(language, folder / "kit", search=True)
    shares, times = duo(folder, "kit", "builtin:expander", matches)
    work, detail = f"The {language} kit against expander", f"in {len(shares)} matches"
    yield Figure(work, 100 * mean(shares), "%", 70, higher_is_better=True, detail=detail)
    yield Figure("Its mean move", mean(times), " ms", 100, detail=f"at most {max(times):.0f} ms")


def against_pentobi(folder: Path, program: Path, level: str, matches: int) -> Iterator[Figure]:
    write_kit("cpp", folder / "kit", search=True)
    rival = f"gtp:{shlex.quote(str(program))} --level {level} --threads 1 --quiet --nobook"
    shares, times = duo(folder, "kit@nodes=1000000000", rival, matches)
    work = f"The cpp kit, with a second a move, against Pentobi's level {level}"
    detail = f"in {len(shares)} matches, with a mean move of {mean(times):.0f} ms"
    yield Figure(work, 100 * mean(shares), "%", detail=detail)


@click.command()
@click.option("--pentobi", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--matches", type=click.IntRange(2), default=40, help="For each pair of bots.")
@click.argument("parts", type=click.Choice(PARTS), nargs=-1)
def main(pentobi: Path | None, matches: int, parts: tuple[str, ...]) -> None:
    """Needs an idle core, and each language's tools. Exits with 1 if a figure misses its mark."""
    missed = False
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as name:
            if part in LANGUAGES:
                figures = against_expander(Path(name), part, matches)
            elif part == "perft":
                figures = perft_speeds(Path(name))
            elif pentobi:
                figures = against_pentobi(Path(name), pentobi, part[-1], matches)
            else:
                click.echo(f"skip {part}: give the path of pentobi-gtp as --pentobi")
                continue
            for figure in figures:
                click.echo(str(figure))
                missed |= not figure.holds
    sys.exit(missed)


if __name__ == "__main__":
    main()
