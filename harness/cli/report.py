"""`harness report`."""

from pathlib import Path

import click

from harness.cli import options


@click.command(epilog=options.RESULTS_HELP)
@options.config
@click.option("--output", type=options.FOLDER, required=True, help="Write the site here.")
@options.replays(
    120, "Include at most N replays, chosen from faults, upsets, losses and the latest matches."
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
    """Write the results as a website that needs no server."""
    from harness.cli.output.terminal import show
    from harness.web.rendering import Disclosure
    from harness.web.report import write_report

    results = options.results(config_path, database)
    summary = write_report(results, output, replays, Disclosure(show_seed, show_logs, notes))
    show([summary], err=True)
    show([str(output / "index.html")])
