"""`harness replay`."""

from pathlib import Path

import click

from harness.cli import options, output_files


@click.command(epilog=options.STORED_MATCH_HELP)
@options.stored_match
@click.option("--step", is_flag=True, help="Go through the match one decision at a time.")
@click.option("--seat", type=click.IntRange(0), metavar="N", help="Show only what this seat saw.")
@click.option(
    "--verify", is_flag=True, help="Referee the match again, and exit with 1 if the result differs."
)
@click.option("--html", type=output_files.PAGE, help="Write the replay as one web page.")
@click.option("--show-logs", is_flag=True, help="Put the bots' stderr into the web page.")
@click.option(
    "--blunders",
    type=options.FILE,
    help="Mark the blunders that `harness blunders --save` put in this file.",
)
@options.notes
def replay(
    source: Path,
    match_id: int | None,
    database: Path | None,
    step: bool,
    seat: int | None,
    verify: bool,
    html: Path | None,
    show_logs: bool,
    blunders: Path | None,
    notes: bool | None,
) -> None:
    """Show a match, with the bots' notes and logs.

    With --seat, the replay holds only what that seat was told. In a game with hidden information,
    its numbers then count the moves that the seat heard of, so they differ from the decision
    numbers that `harness debug` takes.
    """
    from harness.authoring.blunders.saved import blunders_in
    from harness.cli.output.blunders import marked_lines
    from harness.cli.output.matches import Narration, log_lines, result_lines, step_through
    from harness.cli.output.terminal import show
    from harness.contest.masking import without_bots_words
    from harness.errors import UsageError
    from harness.match import replay as replays

    results = options.results(source, database)
    record = results.match(match_id).record
    if notes is False:
        record = without_bots_words(record)
    if seat is not None and seat >= len(record.spec.bots):
        raise UsageError(f"--seat is from 0 to {len(record.spec.bots) - 1}")
    marked = blunders_in(record, seat, blunders) if blunders else []
    if verify:
        replays.verify(record)
        ending = ". The match is unfinished" if record.unfinished else " and the result stands"
        show([f"Verified: all {len(record.play.seats)} decisions are legal{ending}."])
    if html:
        from harness.web.replay import replay_page

        public = results.public_record(match_id, notes)
        html.write_text(replay_page(public, show_logs, seat, marked), encoding="utf-8")
        show([f"Wrote {html}"], err=True)
    if verify or html:
        return
    if step:
        step_through(Narration(record, seat))
    else:
        show(Narration(record, seat).whole())
    show([*result_lines(record, seat), *marked_lines(marked), *log_lines(record, seat)])
