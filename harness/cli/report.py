"""`harness report`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@options.config
@click.option("--output", type=options.FOLDER, required=True, help="Write the site here.")
@click.option(
    "--replays",
    type=click.IntRange(0),
    default=120,
    show_default=True,
    metavar="N",
    help="The most replays to include: faults, upsets, losses and the latest.",
)
@options.secrets
def report(
    config_path: Path,
    database: Path | None,
    output: Path,
    replays: int,
    show_seed: bool,
    show_logs: bool,
    notes: bool | None,
) -> None:
    """Write the results as a web site that needs no server."""
    from harness.cli.output.terminal import show
    from harness.web.rendering import Disclosure
    from harness.web.report import write_report

    results = options.results(config_path, database)
    show(
        [write_report(results, output, replays, Disclosure(show_seed, show_logs, notes))], err=True
    )
    show([str(output / "index.html")])
