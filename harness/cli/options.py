"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from harness import limits

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


class _NewFile(click.Path):
    """Checked at once, so that a typo does not cost the match whose record it was for."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not (folder := Path(value).parent).is_dir():
            self.fail(f"there is no folder {str(folder)!r}", param, ctx)
        return super().convert(value, param, ctx)


NEW_FILE = _NewFile(dir_okay=False, path_type=Path)


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def output_format(*choices: str) -> Callable[[Command], Command]:
    choice = click.Choice(choices, case_sensitive=False)
    return click.option("--format", "output_format", type=choice, default=choices[0])


database = click.option("--database", type=FILE, help="Use this file, not the config's.")
config = together(click.argument("config_path", metavar="CONFIG", type=FILE), database)
division = click.option("--division", metavar="NAME", help="Only this division.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
sandbox = click.option("--sandbox", is_flag=True, help="Run the bots under bubblewrap.")

# These arrive as keyword arguments, for `MatchSettings`.
bot_limits = together(
    click.option("--move-time", metavar="T", help="For each decision.  [default: 1s]"),
    click.option("--bank", metavar="T", help="For overruns, in each match.  [default: 5s]"),
    click.option("--startup-time", metavar="T", help="To answer `start`.  [default: 10s]"),
    click.option("--memory", metavar="SIZE", help="For each bot, or `none`.  [default: 1GB]"),
    click.option(
        "--cores",
        type=click.IntRange(1, limits.JOBS),
        default=1,
        metavar="N",
        help="For each match.  [default: 1]",
    ),
    sandbox,
)
match_settings = together(
    click.option("--seed", metavar="N", help="Repeat a run. By default, a secret one is drawn."),
    click.option("--option", multiple=True, metavar="KEY=VALUE", help="See `harness games`."),
    bot_limits,
)

venue = together(
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, limits.JOBS),
        metavar="N",
        help="Matches at once.  [default: one for each core]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster."),
    click.option("--insecure", is_flag=True, help="Allow a remote scheduler without TLS."),
)
