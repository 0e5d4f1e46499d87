"""`harness tune`."""

from typing import Any

import click

from harness import limits
from harness.cli import options


@click.command(epilog=options.BOT_HELP)
@click.argument("bot")
@options.experiment(against="BOT as it is now", budget=limits.TUNE_MATCHES)
@click.option("--write", is_flag=True, help="Put the values into bot.yaml, if they prove better.")
def tune(bot: str, write: bool, as_json: bool, **flags: Any) -> None:
    """Search for better values of a bot's parameters.

    Each of the bot's `params` that has a `min` and a `max` is tuned. The last fifth of the matches
    compares the tuned values with the starting ones, on fresh deals.
    """
    from harness.api.experiments import prepare_tuning
    from harness.cli.output.authoring import play_and_show, tuning_lines
    from harness.cli.output.progress import Console
    from harness.cli.output.terminal import show

    prepared = prepare_tuning(bot, write, options.experiment_options(flags), Console())
    result = play_and_show(prepared, tuning_lines, as_json)
    if write and not result.improved:
        show([f"{prepared.manifest} is left as it is, since no gain was shown."], err=True)
