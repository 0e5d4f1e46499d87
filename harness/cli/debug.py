"""`harness debug`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from harness.cli import options, output_files

if TYPE_CHECKING:
    from harness.match.records import MatchRecord


@click.command(epilog=options.STORED_MATCH_HELP)
@options.stored_match
@click.option(
    "--bot",
    metavar="BOT",
    help="The bot to run, given as for `harness match` or by its name in the config.  "
    "[default: the seat's bot]",
)
@click.option(
    "--seat",
    type=click.IntRange(0),
    metavar="N",
    help="Send this seat's messages.  [default: the bot's seat]",
)
@click.option("--until", type=click.IntRange(0), metavar="N", help="Stop after this decision.")
@click.option(
    "--write", type=output_files.MESSAGES, help="Write the messages to this file, and run no bot."
)
@click.option(
    "--on-clock",
    is_flag=True,
    help="Run the version that played, with the time that each decision had, as for an appeal.",
)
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
    """Run a bot through a stored match, and show where it differs.

    The bot is sent the messages that one seat got, with no time limit, and its stderr is shown as
    it comes. After a choice that differs, the bot is restarted and the match continues as it was
    played. You are warned if the bot is not the version that played. Exits with 1 if it faults.
    """
    from harness.api.examining import rerunning
    from harness.authoring.debug import Rerun, choose_seat
    from harness.cli.output.authoring import show_rerun, stderr_echo
    from harness.cli.output.progress import Console

    results = options.results(source, database)
    record = results.match(match_id).record
    if write:
        _write_messages(write, record, choose_seat(record, seat, bot), until)
        return
    given = options.match_options(flags)
    rerun = Rerun(record, seat, until, on_clock)
    with rerunning(results, rerun, bot, given, Console(), stderr_echo()) as decisions:
        ran_without_fault = show_rerun(decisions)
    if not ran_without_fault:
        sys.exit(1)


def _write_messages(path: Path, record: "MatchRecord", seat: int, until: int | None) -> None:
    from harness.authoring.debug import last_decision, lines_until
    from harness.cli.output.terminal import path_argument, show
    from harness.text import counted

    lines = lines_until(record, seat, until)
    path.write_bytes(b"".join(line for line, _ in lines))
    last = last_decision(lines)
    ending = f"decision {last}" if last else "the start message"
    if until is None:
        ending = "the end of its match"
    elif last != until:
        ending += f", the last that seat {seat} had up to {until}"
    wrote = f"Wrote {counted(len(lines), 'message')}, ending on {ending}."
    show([wrote, f"Start the bot with: < {path_argument(path)}"], err=True)
