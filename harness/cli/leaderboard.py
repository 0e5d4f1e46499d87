"""`harness leaderboard`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@options.config
@options.output_format("table", "json", "csv", "markdown")
@options.division
@click.option("--all", "everything", is_flag=True, help="Also earlier versions, rules and clocks.")
def leaderboard(
    config_path: Path,
    database: Path | None,
    output_format: str,
    division: str | None,
    everything: bool,
) -> None:
    """Show the ratings, and how sure they are."""
    from harness.cli.output.results import leaderboard_csv, leaderboard_lines
    from harness.cli.output.terminal import show
    from harness.storage.record_files import to_json

    results = options.results(config_path, database)
    boards = results.leaderboards(division, earlier=everything)
    if not boards and results.database.exists():
        show(["None of this config's divisions has been run; see `leaderboard --all`"], err=True)
    if output_format == "json":
        click.echo(to_json({"divisions": boards}, indent=2))
    elif output_format == "csv":
        click.echo(leaderboard_csv(boards), nl=False)
    else:
        show(leaderboard_lines(boards, markdown=output_format == "markdown"))
