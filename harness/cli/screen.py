"""`harness screen`."""

import sys
from pathlib import Path

import click

from harness.cli import options


@click.command()
@options.config
@options.jobs
@click.option("--again", is_flag=True, help="Also screen the bots that have not changed.")
@options.as_json
def screen(
    config_path: Path, database: Path | None, jobs: int | None, again: bool, as_json: bool
) -> None:
    """Check every bot of a config, under that config's settings.

    Each bot gets the checks of `harness check-bot`. A version that has already been screened under
    the same settings is not run again. Exits with 1 if any bot fails.
    """
    from harness.cli.output.authoring import screening_lines
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.config.load import load_config
    from harness.contest import screening
    from harness.storage.record_files import to_json

    with Console() as console:
        config = load_config(config_path, database=database)
        screenings = screening.screen(config, again, jobs, console)
    if as_json:
        click.echo(to_json({"bots": screenings}, indent=2))
    else:
        show(screening_lines(screenings))
    if not all(result.passed for result in screenings):
        sys.exit(1)
