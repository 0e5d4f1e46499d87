"""Measure the statistics on a made-up game, print Markdown tables, and exit 1 on a missed target.

Usage: python -m benchmarks.simulation [--quick] [--seed TEXT] [--only PART]
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from benchmarks.simulated import comparisons, coverage, ladders, tunings

SEED = "report"


class Result(Protocol):
    @property
    def met(self) -> bool: ...

    def cells(self) -> list[str]: ...


def measure_comparisons(seed: str, quick: bool) -> Iterator[Result]:
    for scenario in comparisons.QUICK if quick else comparisons.FULL:
        yield comparisons.measure(scenario, seed)


def measure_coverage(seed: str, quick: bool) -> Iterator[Result]:
    for scenario in coverage.QUICK if quick else coverage.FULL:
        yield coverage.measure(scenario, seed, runs=400 if quick else 2000)


def measure_ladders(seed: str, quick: bool) -> Iterator[Result]:
    for scenario in ladders.QUICK if quick else ladders.FULL:
        yield ladders.measure(scenario, seed, runs=20 if quick else 200)


def measure_fixed_lengths(seed: str, quick: bool) -> Iterator[Result]:
    for scenario in comparisons.QUICK if quick else comparisons.FULL:
        yield comparisons.measure_fixed(scenario, seed)


def measure_tunings(seed: str, quick: bool) -> Iterator[Result]:
    for scenario in tunings.QUICK if quick else tunings.FULL:
        yield tunings.measure(scenario, seed, runs=30 if quick else 200)


PARTS: dict[str, tuple[Sequence[str], Callable[[str, bool], Iterator[Result]]]] = {
    "comparisons": (comparisons.Result.HEADINGS, measure_comparisons),
    "fixed": (comparisons.FixedResult.HEADINGS, measure_fixed_lengths),
    "coverage": (coverage.Result.HEADINGS, measure_coverage),
    "ladder": (ladders.Result.HEADINGS, measure_ladders),
    "tune": (tunings.Result.HEADINGS, measure_tunings),
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer scenarios and runs")
    parser.add_argument("--seed", default=SEED)
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args(arguments)
    missed = False
    for part in [options.only] if options.only else PARTS:
        headings, measure = PARTS[part]
        print(f"\n## {part}\n")
        _print_row([*headings, "Target"])
        _print_row(["---"] * (len(headings) + 1))
        for result in measure(options.seed, options.quick):
            _print_row([*result.cells(), "met" if result.met else "MISSED"])
            missed |= not result.met
    return int(missed)


def _print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    sys.exit(main())
