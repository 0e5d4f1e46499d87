"""`harness feedback`."""

from pathlib import Path

import click

from harness.cli import options


@click.command()
@options.config
@click.option("--output", type=options.FOLDER, required=True, help="Write the folders here.")
@click.option(
    "--replays",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    metavar="N",
    help="The most replays for each entrant: its faults, losses and latest matches.",
)
@options.jobs
def feedback(
    config_path: Path, database: Path | None, output: Path, replays: int, jobs: int | None
) -> None:
    """Write a folder for each entrant, to send to them.

    It has their screening, standings, faults, logs and replays, and nothing that another bot wrote.
    Bots that have not been screened yet are screened first.
    """
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show
    from harness.text import counted
    from harness.web.feedback import write_feedback

    with Console() as console:
        count = write_feedback(
            options.results(config_path, database), output, replays, jobs, console
        )
    show([f"Wrote feedback for {counted(count, 'entrant')}"], err=True)
    show([str(output)])
