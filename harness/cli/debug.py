"""`harness debug`."""

import sys
from pathlib import Path
from typing import Any

import click

from harness.cli import options, output_files


@click.command()
@options.stored_match
@click.option(
    "--bot", metavar="BOT", help="A bot of the config, or any BOT.  [default: the seat's]"
)
@click.option("--seat", type=click.IntRange(0), metavar="N", help="[default: the bot's]")
@click.option("--until", type=click.IntRange(0), metavar="N", help="Stop after this decision.")
@click.option(
    "--write", type=output_files.MESSAGES, help="Write the messages here, and run nothing."
)
@click.option("--on-clock", is_flag=True, help="Run the version that played, under its limits.")
@options.sandbox
@options.bots_config
def debug(
    source: Path,
    match_id: int | None,
    database: Path | None,
    bot: str | None,
    seat: int | None,
    until: int | None,
    write: Path | None,
    on_clock: bool,
    **flags: Any,
) -> None:
    """Feed a bot a stored match, and see where it now differs.

    It gets the seat's messages, with no clock, and its stderr is shown as it comes. After a choice
    that differs, a new process goes on with the match as it was played.
    A warning says if it is not the version that played. For an appeal, --on-clock gives
    each decision the time that it had in the match.
    Exits with 1 if the bot faults.
    """
    from harness.api.examining import rerunning
    from harness.authoring.debug import Rerun, choose_seat, last_decision, lines_until
    from harness.cli.output.authoring import show_rerun, stderr_echo
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import path_argument, show
    from harness.text import counted

    results = options.results(source, database)
    record = results.match(match_id).record
    if write:
        seat = choose_seat(record, seat, bot)
        lines = lines_until(record, seat, until)
        write.write_bytes(b"".join(line for line, _ in lines))
        ending = f"decision {last}" if (last := last_decision(lines)) else "the start message"
        if until is None:
            ending = "the end of its match"
        elif last != until:
            ending += f", the last that seat {seat} had up to {until}"
        wrote = f"Wrote {counted(len(lines), 'message')}, ending on {ending}."
        show([wrote, f"Start the bot with: < {path_argument(write)}"], err=True)
        return
    given = options.match_options(flags)
    rerun = Rerun(record, seat, until, on_clock)
    with rerunning(results, rerun, bot, given, Console(), stderr_echo()) as decisions:
        is_sound = show_rerun(decisions)
    if not is_sound:
        sys.exit(1)
