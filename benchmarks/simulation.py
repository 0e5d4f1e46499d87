"""Measure the statistics on a made-up game, print Markdown tables, and exit 1 on a missed target.

Usage: python -m benchmarks.simulation [--quick] [--seed TEXT] [--only PART]
"""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any, NamedTuple, Protocol

from benchmarks.simulated import cartels, comparisons, coverage, ladders, nights, tunings

SEED = "report"


class Result(Protocol):
    @property
    def met(self) -> bool: ...

    def cells(self) -> list[str]: ...


class Part(NamedTuple):
    """One table. Its module lists the scenarios, as `QUICK` and `FULL`."""

    module: ModuleType
    headings: Sequence[str]
    measure: Callable[[Any, str, bool], Result]  # From a scenario, the seed, and `--quick`.


PARTS = {
    "comparisons": Part(
        comparisons,
        comparisons.Result.HEADINGS,
        lambda scenario, seed, _: comparisons.measure(scenario, seed),
    ),
    "fixed": Part(
        comparisons,
        comparisons.FixedResult.HEADINGS,
        lambda scenario, seed, _: comparisons.measure_fixed(scenario, seed),
    ),
    "coverage": Part(
        coverage,
        coverage.Result.HEADINGS,
        lambda scenario, seed, quick: coverage.measure(scenario, seed, 400 if quick else 2000),
    ),
    "ladder": Part(
        ladders,
        ladders.Result.HEADINGS,
        lambda scenario, seed, quick: ladders.measure(scenario, seed, 20 if quick else 200),
    ),
    "nights": Part(
        nights,
        nights.HEADINGS,
        lambda scenario, seed, quick: nights.measure(scenario, seed, 20 if quick else 100),
    ),
    "tune": Part(
        tunings,
        tunings.Result.HEADINGS,
        lambda scenario, seed, quick: tunings.measure(scenario, seed, 30 if quick else 200),
    ),
    "collusion": Part(
        cartels, cartels.Result.HEADINGS, lambda scenario, seed, _: cartels.measure(scenario, seed)
    ),
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer scenarios and runs")
    parser.add_argument("--seed", default=SEED)
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args(arguments)
    missed = False
    for part in [options.only] if options.only else PARTS:
        module, headings, measure = PARTS[part]
        print(f"\n## {part}\n")
        _print_row([*headings, "Target"])
        _print_row(["---"] * (len(headings) + 1))
        for scenario in module.QUICK if options.quick else module.FULL:
            result = measure(scenario, options.seed, options.quick)
            _print_row([*result.cells(), "met" if result.met else "MISSED"])
            missed |= not result.met
    return int(missed)


def _print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    sys.exit(main())
