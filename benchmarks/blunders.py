"""`python -m benchmarks.blunders GAME` measures how well `harness blunders` finds planted ones."""

import resource
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch

import click

import harness
from benchmarks.measuring import HARNESS, Figure, seconds
from benchmarks.planted import SUBJECT, TRIALS, Planted, planted
from harness.authoring.blunders.playouts import Choices, PlayOut
from harness.authoring.blunders.positions import position_before

FIRST_MATCH = 200  # The method was tuned on lower numbers.
MUST_FIND = {"blokus": 85, "modern_art": 80}
# A Blokus move that looks absurd may lose nothing, so each is also measured without the analysis.
REAL_LOSS, REAL_LOSS_PAIRS = 5, 16
PAIRS_TO_THE_END = 200


class Outcome(NamedTuple):
    kind: str
    match: Planted
    listed: list[dict[str, Any]]

    @property
    def is_found(self) -> bool:
        return self.match.decision in [each["decision"] for each in self.listed[:3]]


def share(work: str, successes: Sequence[bool], must: float | None = None) -> Figure:
    detail = f"{sum(successes)} of {len(successes)}"
    return Figure(work, 100 * fmean(successes), "%", must, higher_is_better=True, detail=detail)


def outcomes_of(game: str, each_kind: int, jobs: int | None) -> Iterator[Outcome]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "match.json")
        for number in range(FIRST_MATCH, FIRST_MATCH + each_kind):
            for kind in TRIALS[game].plants:
                match = planted(game, kind, number)
                harness.Match.of(match.record).save(path)
                found = harness.blunders(path, SUBJECT, seed=number, jobs=jobs)
                yield Outcome(kind, match, found["blunders"])


def finding(game: str, outcomes: Sequence[Outcome]) -> Iterator[Figure]:
    yield share("among the first three", [each.is_found for each in outcomes], MUST_FIND[game])
    for kind in TRIALS[game].plants:
        yield share(f"  {kind}", [each.is_found for each in outcomes if each.kind == kind])
    for players, _ in TRIALS[game].tables:
        seated = [each for each in outcomes if len(each.match.house) == players]
        if seated:
            yield share(f"  {players} players", [each.is_found for each in seated])
    if game == "blokus":
        real = [each for each in outcomes if each.match.real_loss(REAL_LOSS_PAIRS) >= REAL_LOSS]
        yield share(f"  that lose {REAL_LOSS} points or more", [each.is_found for each in real])


def listed_blunders(outcomes: Sequence[Outcome]) -> Iterator[tuple[dict[str, Any], Choices]]:
    for _, match, listed in outcomes:
        for blunder in listed:
            position = position_before(match.record, blunder["decision"])
            yield blunder, Choices(position, blunder["seat"], blunder["played"], blunder["better"])


def coverage(outcomes: Sequence[Outcome]) -> Figure:
    """Hold each listed interval against the mean of twenty times its playouts, on other seeds."""
    held = []
    for blunder, choices in listed_blunders(outcomes):
        reference = PlayOut(choices, "reference", range(20 * blunder["playouts"] // 2))
        low, high = blunder["loss_interval"]
        held.append(low <= fmean(reference.losses()) <= high)
    return share("intervals that hold the loss", held, 90)


def calibration(outcomes: Sequence[Outcome]) -> Figure:
    """Hold the losses of Blokus openings, which are evaluated, against playouts to the end."""
    early = [pair for pair in listed_blunders(outcomes) if pair[0]["phase"] == "opening"]
    with patch("harness.games.blokus.analyst.EVALUATED_PIECES", 0):
        played = [
            fmean(PlayOut(each, "end", range(PAIRS_TO_THE_END)).losses()) for _, each in early
        ]
    evaluated = fmean(blunder["loss"] for blunder, _ in early)
    detail = f"{evaluated:.1f} against {fmean(played):.1f} points; "
    detail += f"{sum(loss > 0 for loss in played)} of {len(early)} lose when played to the end"
    return Figure("evaluated loss in the opening", evaluated / fmean(played), "x", detail=detail)


def seconds_for_one_match(folder: Path) -> Iterator[Figure]:
    """Time a default analysis of a match of `greedy`'s, which the judge seldom agrees with."""
    tables = [("blokus", 2, "duo"), ("blokus", 2, "classic"), ("blokus", 4, "classic")]
    for game, players, variant in [*tables, ("modern_art", 3, ""), ("modern_art", 5, "")]:
        bots = ["builtin:greedy", *["builtin:strong --effort 1"] * (players - 1)]
        options = {"variant": variant} if variant else {}
        harness.play_match(game, bots, seed=1, options=options).save(folder / "match.json")
        command = [*HARNESS, "blunders", folder / "match.json", "--bot", "greedy"]
        before = _cpu_seconds()
        elapsed = seconds(command, cores=2)
        work = f"blunders in one match of {game} {variant}".strip() + f", {players} players"
        yield Figure(work, elapsed, " s", 20, detail=f"{_cpu_seconds() - before:.1f} s of CPU")


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@click.command()
@click.argument("game", type=click.Choice(list(TRIALS)))
@click.option("--matches", default=48, help="With a planted blunder, shared among the kinds.")
@click.option("--checked", default=12, help="The matches whose intervals are checked.")
@click.option("--jobs", type=int)
def main(game: str, matches: int, checked: int, jobs: int | None) -> None:
    """Exits with 1 if a figure misses its mark."""
    outcomes = []
    for outcome in outcomes_of(game, matches // len(TRIALS[game].plants), jobs):
        outcomes.append(outcome)
        listed = [f"{each['decision']} ({each['loss']:.0f})" for each in outcome.listed]
        click.echo(f"{outcome.kind} at {outcome.match.decision}: {', '.join(listed)}", err=True)
    figures = [*finding(game, outcomes), coverage(outcomes[:checked])]
    if game == "blokus":
        figures.append(calibration(outcomes[:checked]))
    click.echo("\n".join(map(str, figures)))
    sys.exit(not all(figure.holds for figure in figures))


if __name__ == "__main__":
    main()
