"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from harness import limits
from harness.cli import output_files
from harness.errors import UsageError

if TYPE_CHECKING:
    from harness.api.experiments import ExperimentOptions
    from harness.api.results import Results
    from harness.api.settings import MatchOptions
    from harness.api.single_match import Position

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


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
save = click.option("--save", type=output_files.RECORD, help="Write a record for `harness replay`.")
stored_match = together(
    click.argument("source", metavar="CONFIG|RECORD", type=FILE),
    click.argument("match_id", metavar="[ID]", type=int, required=False),
    database,
)
start = together(
    click.option(
        "--from", "source", type=FILE, metavar="RECORD", help="Go on from this stored match."
    ),
    click.option("--match", "match_id", type=int, metavar="ID", help="If --from holds several."),
    click.option("--decision", type=int, metavar="N", help="The first decision to play again."),
)
notes = click.option(
    "--notes/--no-notes",
    default=None,
    help="Show bots' notes, and the lines behind their faults.  [default: unless aliased]",
)
secrets = together(
    click.option("--show-seed", is_flag=True, help="Show the seeds, which give away every deal."),
    click.option("--show-logs", is_flag=True, help="Show what the bots wrote to stderr."),
    notes,
)

# These arrive as keyword arguments, for `match_options`.
bots_config = click.option(
    "--config", type=FILE, help="Take bots' names, stored versions and settings from this config."
)
clocks_and_limits = together(
    click.option("--move-time", metavar="T", help="For each decision.  [default: 1s]"),
    click.option("--bank", metavar="T", help="For overruns, in each match.  [default: 5s]"),
    click.option("--startup-time", metavar="T", help="To answer `start`.  [default: 10s]"),
    click.option("--memory", metavar="SIZE", help="For each bot, or `none`.  [default: 1GB]"),
    click.option(
        "--cores",
        type=click.IntRange(1, limits.JOBS),
        metavar="N",
        help="For each match.  [default: 1]",
    ),
    sandbox,
)
bot_limits = together(
    clocks_and_limits,
    bots_config,
    click.option(
        "--division", metavar="NAME", help="Default to this one of the config's divisions."
    ),
)
match_settings = together(
    click.option("--seed", metavar="N", help="Repeat a run. By default, a secret one is drawn."),
    click.option("--option", multiple=True, metavar="KEY=VALUE", help="See `harness games`."),
    bot_limits,
)

jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, limits.JOBS),
    metavar="N",
    help="Matches at once.  [default: one for each core]",
)
executor = together(
    jobs,
    click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster."),
    click.option("--insecure", is_flag=True, help="Allow a remote scheduler without TLS."),
)


def experiment(against: str, budget: int | str) -> Callable[[Command], Command]:
    """The options that experiments share. All but `--json` are for `experiment_options`."""
    return together(
        click.option("--game", metavar="GAME", help="Needed unless the bots share only one."),
        click.option("--players", type=int, metavar="N", help="Seats at the table.  [default: 4]"),
        click.option(
            "--against", multiple=True, metavar="BOT", help=f"An opponent.  [default: {against}]"
        ),
        click.option(
            "--margin",
            default="0.02",
            show_default=True,
            help="Less counts as equal. In mean place, or like 10elo.",
        ),
        click.option("--max-matches", type=int, help=f"The budget.  [default: {budget}]"),
        click.option("--openings", type=FILE, help="Start the matches from this book's openings."),
        click.option(
            "--opening-moves", type=click.IntRange(1), metavar="N", help="Cut openings to N moves."
        ),
        click.option("--database", type=FILE, help="Store the matches here, and resume from it."),
        as_json,
        match_settings,
        executor,
    )


verdict_gates = together(
    click.option(
        "--require",
        type=click.Choice(["better", "not-worse"]),
        help="Exit with 1 unless the verdict is better (or, for not-worse, equal).",
    ),
    click.option("--fail-on-fault", is_flag=True, help="Exit with 1 if any bot faults."),
)


def meets(verdict: str | None, require: str | None) -> bool:
    """Whether a verdict is one that `--require` accepts."""
    return not require or verdict == "better" or (verdict, require) == ("equal", "not-worse")


def experiment_options(flags: dict[str, Any]) -> "ExperimentOptions":
    return cast("ExperimentOptions", match_options(flags))


def match_options(flags: dict[str, Any]) -> "MatchOptions":
    """Turn a command's flags into the library's keyword arguments."""
    given: Any = {key: value for key, value in flags.items() if key != "option"}
    given["options"] = {}
    for setting in flags.get("option", ()):
        key, equals, value = setting.partition("=")
        if not equals:
            raise UsageError(f"--option {setting}: write it as KEY=VALUE")
        given["options"][key] = value
    return cast("MatchOptions", given)


def game_and_bots(
    first: str, rest: tuple[str, ...], given: "MatchOptions"
) -> tuple[str | None, tuple[str, ...]]:
    """Read the arguments GAME BOT..., of which a config's division may give the first."""
    from harness.games import game_names
    from harness.text import name_key

    if given.get("config") and name_key(first) not in game_names():
        return None, (first, *rest)
    if not rest:
        raise UsageError("give the bots after the game")
    return first, rest


def results(path: Path, database: Path | None) -> "Results":
    """Open what a command was pointed at, and say so if nothing has been played there."""
    from harness.api.results import open_results
    from harness.cli.output.terminal import show

    opened = open_results(path, database=database)
    if not opened.database.exists():
        show([f"There are no results yet: run `harness tournament {path}`"], err=True)
    elif key := opened.unapplied_key():
        show([f"`{key}` has changed: run `harness tournament {path}` to apply it"], err=True)
    return opened


def position(
    source: Path | None, match_id: int | None, decision: int | None, save: Path | None
) -> "Position | None":
    """Find the position that `--from`, `--match` and `--decision` name, or None without them.

    Raises UsageError if there is no such position, or if `--save` names the same record and would
    drop some of its decisions.
    """
    if source is None and match_id is None and decision is None:
        return None
    if source is None or decision is None:
        raise UsageError("to go on from a stored match, give both --from and --decision")
    from harness.api.single_match import Position

    opened = results(source, None)
    if match_id is None and not opened.record_file:
        raise UsageError(f"add --match ID; `harness matches {source}` lists them")
    chosen = Position.of(opened.match(match_id), decision)
    played = len(chosen.record.play.actions)
    if save and decision <= played and output_files.is_same_file(save, source):
        advice = "give another file"
        if chosen.record.unfinished:
            advice += f", or go on from its end with --decision {played + 1}"
        raise UsageError(
            f"--save would replace {source}, and lose its moves from decision {decision} on; "
            + advice
        )
    return chosen
