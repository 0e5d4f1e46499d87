"""`harness versions`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@options.config
@options.output_format("table", "json")
@click.option("--restore", metavar="NAME@VERSION", help="Write this version's files to --output.")
@click.option("--output", type=options.FOLDER, help="A new folder, for --restore.")
@click.option("--prune", is_flag=True, help="Free the files of versions that are not current.")
def versions(
    config_path: Path,
    database: Path | None,
    output_format: str,
    restore: str | None,
    output: Path | None,
    prune: bool,
) -> None:
    """List the stored versions of the bots, or restore or prune them.

    A stored version plays again as NAME@VERSION: in the config, or with --config.
    """
    from harness.cli.output.results import version_lines
    from harness.cli.output.terminal import show
    from harness.errors import UsageError
    from harness.storage import versions as stored
    from harness.storage.record_files import to_json

    if (restore is None) != (output is None):
        raise UsageError("--restore and --output go together")
    path = options.results(config_path, database).database
    if restore is not None and output:
        folder, command = stored.restore(path, restore, output)
        show([f"Wrote {output}. The bot is `{command}`, run in {folder}"], err=True)
    if prune and path.exists():
        show([f"Freed {stored.prune(path):,} bytes"], err=True)
    if restore is None:
        found = stored.list_versions(path)
        if output_format == "json":
            click.echo(to_json({"versions": found}, indent=2))
        else:
            show(version_lines(found))
