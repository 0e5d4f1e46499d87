"""`harness grade`."""

from pathlib import Path
from typing import Any

import click

from harness.cli import options, output_files


@click.command()
@options.config
@click.option(
    "--output",
    type=output_files.GRADEBOOK,
    required=True,
    help="Write the gradebook to this CSV file.",
)
@options.build_again
@options.executor
def grade(
    config_path: Path, database: Path | None, output: Path, again: bool, **executor_flags: Any
) -> None:
    """Play a contest's closing run, and write the gradebook.

    The entrants' last hand-ins play equally many matches, on deals that nobody has seen. Run the
    same command again to continue after an interruption, a disqualification or a `rematch`.
    """
    from harness.api import grades
    from harness.cli.output.progress import Console
    from harness.cli.output.results import leaderboard_lines
    from harness.cli.output.terminal import show
    from harness.execution.executor import Executor

    executor = Executor(**executor_flags)
    try:
        with Console() as console:
            results = grades.grade(config_path, output, database, executor, console, again)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("The results so far are saved: run the same command to resume.")
        raise
    show(leaderboard_lines([], results.overview(), markdown=False))
    show([f"Wrote the gradebook to {output}"], err=True)
