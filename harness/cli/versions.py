"""`harness versions`."""

from pathlib import Path

import click

from harness.cli import options


@click.command(epilog=options.RESULTS_HELP)
@options.config
@options.output_format("table", "json")
@click.option("--restore", metavar="NAME@VERSION", help="Write this version to --output.")
@click.option("--output", type=options.FOLDER, help="The new folder that --restore writes.")
@click.option(
    "--prune",
    is_flag=True,
    help="Delete the files of earlier versions that are not in use. Their matches stay.",
)
def versions(
    config_path: Path,
    database: Path | None,
    output_format: str,
    restore: str | None,
    output: Path | None,
    prune: bool,
) -> None:
    """List, restore or prune the stored versions of the bots.

    To play a stored version again, name it as NAME@VERSION in the config, or in a command that you
    give --config.
    """
    from harness.api import versions as stored
    from harness.cli.output.results import version_lines
    from harness.cli.output.terminal import path_argument, show
    from harness.errors import UsageError
    from harness.match.records import describe_odds
    from harness.storage.record_files import to_json
    from harness.storage.versions import list_versions

    if (restore is None) != (output is None):
        raise UsageError("--restore and --output go together")
    results = options.results(config_path, database)
    if restore is not None and output:
        odds = stored.restore(results.database, restore, output).manifest.time
        show([f"Wrote {output}, which plays as the bot {path_argument(output)}"], err=True)
        if odds:
            show([f"In the config, it also had time odds: {describe_odds(odds)}"], err=True)
    if prune and results.database.exists():
        show([f"Freed {stored.prune(results):,} bytes"], err=True)
    if restore is None:
        listed = list_versions(results.database)
        if output_format == "json":
            click.echo(to_json({"versions": listed}, indent=2))
        else:
            show(version_lines(listed))
