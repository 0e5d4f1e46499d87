"""`harness play`."""

from pathlib import Path
from typing import Any

import click

from harness.cli import options


@click.command()
@click.argument("game")
@click.argument("bots", metavar="BOT...", nargs=-1)
@click.option(
    "--seat",
    type=click.IntRange(0),
    help="Yours, from 0.  [default: 0, or that of --decision]",
)
@options.match_settings
@options.start
@options.save
def play(
    game: str,
    bots: tuple[str, ...],
    seat: int | None,
    source: Path | None,
    match_id: int | None,
    decision: int | None,
    save: Path | None,
    **flags: Any,
) -> None:
    """Take a seat yourself, against these bots."""
    from harness.api.playing import PERSON, SingleMatch
    from harness.cli.output.matches import Person, presenter_for, result_lines
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import path_argument, show
    from harness.errors import UsageError
    from harness.execution.executor import Guest
    from harness.text import counted

    given = options.match_options(flags)
    game_name, bots = options.game_and_bots(game, bots, given)
    start = options.position(source, match_id, decision)
    if start and len(bots) != (others := len(start.record.spec.bots) - 1):
        raise UsageError(f"give {counted(others, 'bot')}, since you take that match's other seat")
    if seat is None:
        seat = start.seat if start else 0
    if seat > len(bots):
        raise UsageError(f"--seat: with these bots, the seats are 0 to {len(bots)}")
    person = Guest("human", PERSON, lambda: Person(presenter_for(single.spec), seat, bool(save)))
    single: SingleMatch = SingleMatch(
        game_name,
        [*bots[:seat], person, *bots[seat:]],
        given,
        Console(),
        [save] if save else [],
        start,
    )
    played = single.play()
    if save:
        played.save(save)
    for fault in (fault for fault in played.faults if fault.seat == seat):
        going_on = f"--from {path_argument(save or Path())} --decision {fault.decision}"
        interrupt = KeyboardInterrupt()
        interrupt.add_note(f"What was played is saved. To go on, add {going_on}")
        raise interrupt
    show(result_lines(played.record))
