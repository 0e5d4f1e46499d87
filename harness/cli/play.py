"""`harness play`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli import options

if TYPE_CHECKING:
    from harness.api.sitting import Sitting


@click.command(epilog=options.BOT_HELP)
@click.argument("game")
@click.argument("bots", metavar="BOT...", nargs=-1)
@click.option(
    "--seat",
    type=click.IntRange(0),
    metavar="N",
    help="Your seat, counting from 0.  [default: 0, or the seat that made --decision]",
)
@click.option("--web", is_flag=True, help="Play in the browser.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port for --web.  [default: any free one]",
)
@options.match_settings
@options.start
@options.save
def play(
    game: str,
    bots: tuple[str, ...],
    seat: int | None,
    web: bool,
    port: int | None,
    source: Path | None,
    match_id: int | None,
    decision: int | None,
    save: Path | None,
    **flags: Any,
) -> None:
    """Play a match yourself, against bots.

    In the terminal, type `help` at any question. With --web, the game opens in your browser, and
    Ctrl-C ends it.
    """
    from harness.api.sitting import Sitting
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import path_argument

    if port is not None and not web:
        raise click.UsageError("--port goes with --web")
    given = options.match_options(flags)
    game_name, bots = options.game_and_bots(game, bots, given)
    start = options.position(source, match_id, decision, save)
    sitting = Sitting(game_name, bots, seat, given, Console(), start, save)
    try:
        if web:
            _in_the_browser(sitting, port or 0)
        else:
            _in_the_terminal(sitting)
    except (KeyboardInterrupt, click.Abort) as interrupt:
        record = sitting.record
        if sitting.saved_in and record and record.unfinished:
            saved = path_argument(sitting.saved_in)
            resume = f"--from {saved} --decision {len(record.play.seats) + 1}"
            interrupt.add_note(f"What was played is saved. To go on, add {resume}")
        raise


def _in_the_terminal(sitting: "Sitting") -> None:
    from harness.cli.output.matches import result_lines
    from harness.cli.output.seat import TerminalSeat
    from harness.cli.output.terminal import show

    seat = TerminalSeat(sitting)
    record = sitting.play(seat.choose)
    seat.tell_news()
    show(result_lines(record))


def _in_the_browser(sitting: "Sitting", port: int) -> None:
    from harness.web.table.server import open_in_browser, serve_table
    from harness.web.table.state import Table

    table = Table(sitting)
    address = serve_table(table, port)
    click.echo(address)
    click.echo("The table is open; press Ctrl-C to close it.", err=True)
    open_in_browser(address)
    table.play()
