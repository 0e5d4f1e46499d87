"""`harness replay` and `harness debug`."""

import sys
from pathlib import Path

import click

from harness.cli import options

_stored_match = options.together(
    click.argument("source", metavar="CONFIG|RECORD", type=options.FILE),
    click.argument("match_id", metavar="[ID]", type=int, required=False),
    options.database,
)


@click.command()
@_stored_match
@click.option("--step", is_flag=True, help="Go through it one decision at a time.")
@click.option("--seat", type=click.IntRange(0), metavar="N", help="Show only what this seat saw.")
@click.option("--verify", is_flag=True, help="Referee it again; exit with 1 if it differs.")
@click.option("--html", type=options.NEW_FILE, help="Write it as one web page.")
@click.option("--show-logs", is_flag=True, help="Put the bots' stderr into the web page.")
def replay(
    source: Path,
    match_id: int | None,
    database: Path | None,
    step: bool,
    seat: int | None,
    verify: bool,
    html: Path | None,
    show_logs: bool,
) -> None:
    """Show a match, with the bots' notes and logs."""
    from harness.cli.sources import find_record
    from harness.errors import UsageError
    from harness.referee.replay import messages_by_seat
    from harness.terminal.matches import Scenes, log_lines, result_lines
    from harness.terminal.output import show
    from harness.terminal.stepper import step_through

    record = find_record(source, database, match_id)
    if seat is not None and (html or seat >= len(record.spec.bots)):
        last = len(record.spec.bots) - 1
        raise UsageError(f"--seat is from 0 to {last}, and not for --html, which holds every seat")
    if verify:
        messages_by_seat(record)
        show([f"Verified: all {len(record.play.seats)} decisions are legal and the result stands."])
    if html:
        from harness.web.single import replay_page

        html.write_text(replay_page(record, show_logs=show_logs), encoding="utf-8")
        show([f"Wrote {html}"], err=True)
    if verify or html:
        return
    if step:
        step_through(Scenes(record, seat).each())
    else:
        show(Scenes(record, seat).whole())
    show([*result_lines(record), *(log_lines(record) if seat is None else ())])


@click.command()
@_stored_match
@click.option(
    "--bot", metavar="BOT", help="A bot of the config, or any BOT.  [default: the seat's]"
)
@click.option("--seat", type=click.IntRange(0), metavar="N", help="[default: the bot's]")
@click.option("--until", type=click.IntRange(0), metavar="N", help="Stop after this decision.")
@click.option("--write", type=options.NEW_FILE, help="Write the messages here, and run nothing.")
@options.sandbox
def debug(
    source: Path,
    match_id: int | None,
    database: Path | None,
    bot: str | None,
    seat: int | None,
    until: int | None,
    write: Path | None,
    sandbox: bool,
) -> None:
    """Feed a bot a stored match, and see where it now differs.

    It gets the very messages that the seat got, with no clock, and its stderr is shown as it
    comes. Exits with 1 if the bot faults.
    """
    from harness.authoring.debugging import choose_seat, messages_until, second_thoughts
    from harness.cli.sources import find_record, roster_of_one
    from harness.processes.keeper import go_on_under_keeper
    from harness.terminal.debugging import show_second_thoughts, stderr_echo
    from harness.terminal.output import show
    from harness.terminal.progress import Console

    record = find_record(source, database, match_id)
    if write:
        messages = messages_until(record, choose_seat(record, seat, bot), until)
        write.write_bytes(b"".join(message.line for message in messages))
        show([f"Wrote {len(messages)} messages. Start the bot with: < {write}"], err=True)
        return
    name = record.spec.bots[choose_seat(record, seat, None)] if bot is None else None
    roster = roster_of_one(source, database, name, bot, sandbox)
    (program,) = roster.prepare(Console().tell)
    seat = choose_seat(record, seat, program.name)
    go_on_under_keeper()
    if not show_second_thoughts(second_thoughts(record, seat, until, program, stderr_echo())):
        sys.exit(1)
