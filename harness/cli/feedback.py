"""`harness feedback`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@options.config
@click.option("--output", type=options.FOLDER, required=True, help="Write the folders here.")
@options.replays(
    10, "Give each entrant at most N replays, chosen from their faults, losses and latest matches."
)
@options.jobs
def feedback(
    config_path: Path, database: Path | None, output: Path, replays: int, jobs: int | None
) -> None:
    """Write a folder of feedback for each entrant.

    A folder has the entrant's screening, standings, faults, logs and replays, and nothing that
    another bot wrote. Bots that have not been screened yet are screened first.
    """
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.text import counted
    from harness.web.feedback import write_feedback

    with Console() as console:
        results = options.results(config_path, database)
        count = write_feedback(results, output, replays, jobs, console)
    show([f"Wrote feedback for {counted(count, 'entrant')}"], err=True)
    show([str(output)])
