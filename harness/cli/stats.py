"""`harness stats`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@options.config
@options.output_format("table", "json", "csv")
@options.division
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=5000,
    show_default=True,
    help="The most matches of a division to replay for the game's own measures.",
)
def stats(
    config_path: Path, database: Path | None, output_format: str, division: str | None, sample: int
) -> None:
    """Show head-to-head results, seat advantage, times and styles."""
    from harness.cli.output.results import statistics_csv, statistics_lines
    from harness.cli.output.terminal import show
    from harness.storage.record_files import to_json

    results, divisions = options.results(config_path, database), {}
    for name in results.divisions if division is None else [division]:
        divisions[name] = results.statistics(name, sample)
        if (count := results.count_matches(name)) > sample:
            notice = f"{name}: play and payments are from about {sample:,} of {count:,} matches"
            show([f"{notice}; see --sample"], err=True)
    if not divisions and results.database.exists():
        show(["None of this config's divisions has been run; see `leaderboard --all`"], err=True)
    if output_format == "json":
        listed = [{"name": name, **tables} for name, tables in divisions.items()]
        click.echo(to_json({"divisions": listed}, indent=2))
    elif output_format == "csv":
        click.echo(statistics_csv(divisions), nl=False)
    else:
        show(statistics_lines(divisions))
