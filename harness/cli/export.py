"""`harness export`."""

import sys
from pathlib import Path

import click

from harness.cli import options
from harness.cli.streams import stdout_is_abandoned


@click.command()
@options.config
@options.output_format("jsonl", "records", "blksgf")
@options.division
@click.option("--match", "match_id", type=int, metavar="ID", help="Only this match.")
@click.option("--output", type=options.FOLDER, help="Write a file for each match into this folder.")
def export(
    config_path: Path,
    database: Path | None,
    output_format: str,
    division: str | None,
    match_id: int | None,
    output: Path | None,
) -> None:
    """Write matches out for other programs, in schedule order.

    \b
    jsonl    each match's outcome, one a line
    records  the same with every move, note and log
    blksgf   Blokus matches, for Pentobi
    """
    from harness.api.results import in_games_format, select
    from harness.errors import UsageError
    from harness.storage.record_files import stored_summary, to_json, whole_record

    written = skipped = 0
    with options.results(config_path, database).reading() as source:
        for match in select(source, division=division, id=match_id):
            if output_format == "blksgf":
                text = in_games_format(source.record(match), output_format)
            elif output_format == "records":
                text = to_json(whole_record(source.record(match))) + "\n"
            else:
                text = to_json(stored_summary(match)) + "\n"
            skipped += text is None
            written += text is not None
            if text and output:
                output.mkdir(parents=True, exist_ok=True)
                suffix = "blksgf" if output_format == "blksgf" else "json"
                (output / f"{match.id}.{suffix}").write_text(text, encoding="utf-8")
            elif text:
                sys.stdout.buffer.write(text.encode())
                if stdout_is_abandoned():
                    break
    sys.stdout.flush()
    if skipped and not written:
        raise UsageError(
            f"none of these matches is of a game that can be written as {output_format}"
        )
