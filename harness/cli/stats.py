"""`harness stats`."""

from pathlib import Path

import click

from harness.cli import options


@click.command(epilog=options.RESULTS_HELP)
@options.config
@options.output_format("table", "json", "csv")
@options.division
@click.option("--bot", metavar="NAME", help="Show where this one bot loses.")
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=5000,
    show_default=True,
    metavar="N",
    help="Replay at most N matches of each division to measure styles of play.",
)
def stats(
    config_path: Path,
    database: Path | None,
    output_format: str,
    division: str | None,
    bot: str | None,
    sample: int,
) -> None:
    """Show head-to-head results, seat advantage, times and styles."""
    from harness.cli.output.results import review_csv, statistics_csv, statistics_lines
    from harness.cli.output.terminal import show
    from harness.storage.record_files import to_json

    results = options.results(config_path, database)
    if bot is None:
        names = results.divisions if division is None else [division]
        divisions = {name: results.statistics(name, sample) for name in names}
        counts = {name: results.count_matches(name) for name in divisions}
    else:
        divisions = results.review(bot, division, sample)
        counts = {
            name: sum(row["matches"] for row in tables["by_seat"])
            for name, tables in divisions.items()
        }
    for name, count in counts.items():
        if count > sample:
            notice = f"{name}: the game's own tables are from about {sample:,} of {count:,} matches"
            show([f"{notice}; see --sample"], err=True)
    if not divisions and results.database.exists():
        show(["None of this config's divisions has been run; see `leaderboard --all`"], err=True)
    if output_format == "json":
        listed = [{"name": name, **tables} for name, tables in divisions.items()]
        click.echo(to_json({"divisions": listed} | ({"bot": bot} if bot else {}), indent=2))
    elif output_format == "csv":
        click.echo(review_csv(divisions) if bot else statistics_csv(divisions), nl=False)
    else:
        show(statistics_lines(divisions, results.review_titles() if bot else {}))
