"""`harness leaderboard`."""

from pathlib import Path

import click

from harness.cli import options


@click.command(epilog=options.RESULTS_HELP)
@options.config
@options.output_format("table", "json", "csv", "markdown")
@options.division
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Also show earlier versions of the bots, and results under earlier rules or clocks.",
)
def leaderboard(
    config_path: Path,
    database: Path | None,
    output_format: str,
    division: str | None,
    everything: bool,
) -> None:
    """Show the bots' ratings, and how certain they are.

    `rating` is a bot's estimated skill, `sigma` is its uncertainty, and `ranks` is the 95% range of
    the bot's true rank.

    In a contest, `--division overall --format csv` gives one row for each entrant.
    """
    from msgspec.structs import asdict

    from harness.cli.output.results import (
        PROVISIONAL,
        leaderboard_csv,
        leaderboard_lines,
        overall_csv,
    )
    from harness.cli.output.terminal import show
    from harness.storage.record_files import to_json
    from harness.storage.rows import OVERALL

    results = options.results(config_path, database)
    overview = results.overview()
    is_overall = division == OVERALL and bool(overview.overall_weights or overview.thresholds)
    boards = [] if is_overall else results.leaderboards(division, earlier=everything)
    if division and not is_overall:
        overview.overall = []
    if not (boards or is_overall) and results.database.exists():
        show(["None of this config's divisions has been run; see `leaderboard --all`"], err=True)
    if is_overall and not overview.overall_is_final:
        show([f"These points are not final: run `harness tournament {config_path}`"], err=True)
    if output_format == "json":
        click.echo(to_json({"divisions": boards, **asdict(overview)}, indent=2))
    elif output_format == "csv":
        if overview.provisional:
            show([PROVISIONAL], err=True)
        text = overall_csv(overview) if is_overall else leaderboard_csv(boards, overview)
        click.echo(text, nl=False)
    else:
        show(leaderboard_lines(boards, overview, markdown=output_format == "markdown"))
