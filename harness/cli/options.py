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

# These end the help of the commands that they apply to.
BOT_HELP = """A bot is a folder with a bot.yaml, a .py or .js file, a program, a command line,
builtin:NAME for a house bot, or gtp:COMMAND for a GTP engine. PATH@REVISION is a bot as it was at
a git revision. Times are written like 500ms or 2s."""
RESULTS_HELP = "CONFIG is a tournament's config. You can give its database instead."
STORED_MATCH_HELP = """Give a config or a database with a match's ID, which `harness matches` lists.
Or give a RECORD, which is a file that `harness match --save` wrote."""


def _together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Combine click's decorators into one, which keeps their order in the help."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def output_format(*choices: str) -> Callable[[Command], Command]:
    """Make the option `--format`, whose default is the first of the choices."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(choices, case_sensitive=False),
        default=choices[0],
        show_default=True,
        help="The format to write.",
    )


def replays(default: int, help: str) -> Callable[[Command], Command]:
    """Make the option `--replays`, which limits the number of replay pages."""
    count = click.IntRange(0)
    return click.option(
        "--replays", type=count, default=default, show_default=True, metavar="N", help=help
    )


database = click.option("--database", type=FILE, help="Use this database instead of the config's.")
config = _together(click.argument("config_path", metavar="CONFIG", type=FILE), database)
division = click.option("--division", metavar="NAME", help="Include only this division.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
sandbox = click.option(
    "--sandbox", is_flag=True, help="Run the bots in a sandbox, which needs bubblewrap."
)
save = click.option(
    "--save", type=output_files.RECORD, help="Save the match's record, for `harness replay`."
)
build_again = click.option(
    "--again", is_flag=True, help="Try again to build the submissions whose builds failed."
)
stored_match = _together(
    click.argument("source", metavar="CONFIG|RECORD", type=FILE),
    click.argument("match_id", metavar="[ID]", type=int, required=False),
    database,
)
start = _together(
    click.option(
        "--from", "source", type=FILE, metavar="RECORD", help="Continue this stored match."
    ),
    click.option(
        "--match",
        "match_id",
        type=int,
        metavar="ID",
        help="The match to continue, if --from is a config or a database.",
    ),
    click.option(
        "--decision", type=int, metavar="N", help="With --from, the first decision to play."
    ),
)
notes = click.option(
    "--notes/--no-notes",
    default=None,
    help="Show the bots' notes, and the replies that caused their faults. "
    "They are shown by default, except on the pages of a contest with aliases.",
)
secrets = _together(
    click.option("--show-seed", is_flag=True, help="Show the seeds, which give away every deal."),
    click.option("--show-logs", is_flag=True, help="Show what the bots wrote to stderr."),
    notes,
)

# A command collects the options below in its `**flags`, and passes them to `match_options`.
bots_config = click.option(
    "--config", type=FILE, help="Take bots' names, stored versions and settings from this config."
)
clocks_and_limits = _together(
    click.option("--move-time", metavar="TIME", help="The time for each decision.  [default: 1s]"),
    click.option(
        "--bank",
        metavar="TIME",
        help="A bot's reserve for slower decisions, in each match.  [default: 5s]",
    ),
    click.option(
        "--startup-time", metavar="TIME", help="The time for a bot to start.  [default: 10s]"
    ),
    click.option(
        "--memory", metavar="SIZE", help="Each bot's memory limit, or `none`.  [default: 1GB]"
    ),
    click.option(
        "--cores",
        type=click.IntRange(1, limits.JOBS),
        metavar="N",
        help="The number of cores for each match.  [default: 1]",
    ),
    sandbox,
)
bot_limits = _together(
    clocks_and_limits,
    bots_config,
    click.option("--division", metavar="NAME", help="With --config, use this division's settings."),
)
match_settings = _together(
    click.option(
        "--seed",
        metavar="N",
        help="Use this seed, to repeat a run. By default, a random one is drawn.",
    ),
    click.option(
        "--option",
        multiple=True,
        metavar="KEY=VALUE",
        help="Set one of the game's options, which `harness games` lists.",
    ),
    bot_limits,
)

jobs = click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1, limits.JOBS),
    metavar="N",
    help="How many matches to play at once.  [default: one for each core]",
)
executor = _together(
    jobs,
    click.option("--scheduler", metavar="ADDRESS", help="Play on this Dask cluster."),
    click.option("--insecure", is_flag=True, help="Allow a remote scheduler without TLS."),
)


def experiment(against: str, budget: int | str) -> Callable[[Command], Command]:
    """Make the options that `compare`, `tune` and `history` share.

    `against` and `budget` are the defaults that the help shows. All the options but `--json` are
    for `experiment_options`.
    """
    return _together(
        click.option(
            "--game", metavar="GAME", help="The game to play, unless the bots share only one."
        ),
        click.option("--players", type=int, metavar="N", help="The number of seats.  [default: 4]"),
        click.option(
            "--against",
            multiple=True,
            metavar="BOT",
            help=f"An opponent. Repeat the flag for several.  [default: {against}]",
        ),
        click.option(
            "--margin",
            default="0.02",
            show_default=True,
            metavar="GAP",
            help="A smaller gap counts as equal. Give it in Elo, as in 10elo, or in place score, "
            "which is 1 for first place and 0 for last.",
        ),
        click.option(
            "--max-matches",
            type=int,
            metavar="N",
            help=f"Play at most N matches.  [default: {budget}]",
        ),
        click.option("--openings", type=FILE, help="Start the matches from this file's openings."),
        click.option(
            "--opening-moves",
            type=click.IntRange(1),
            metavar="N",
            help="Use only the first N moves of each opening.",
        ),
        click.option("--database", type=FILE, help="Store the matches here, and resume from them."),
        as_json,
        match_settings,
        executor,
    )


verdict_gates = _together(
    click.option(
        "--require",
        type=click.Choice(["better", "not-worse"]),
        help="Exit with 1 unless the verdict is `better`. With not-worse, `equal` passes too.",
    ),
    click.option("--fail-on-fault", is_flag=True, help="Exit with 1 if any bot faults."),
)


def meets(verdict: str | None, require: str | None) -> bool:
    """Return whether `--require` accepts a verdict. Without that flag, any verdict will do.

    >>> meets("equal", "not-worse"), meets("equal", "better"), meets("worse", None)
    (True, False, True)
    """
    return not require or verdict == "better" or (verdict == "equal" and require == "not-worse")


def experiment_options(flags: dict[str, Any]) -> "ExperimentOptions":
    """Turn an experiment's flags into the library's keyword arguments, as `match_options` does."""
    return cast("ExperimentOptions", match_options(flags))


def match_options(flags: dict[str, Any]) -> "MatchOptions":
    """Turn a command's flags into the library's keyword arguments.

    Raises UsageError if an `--option` has no `=`.

    >>> match_options({"seed": "5", "option": ("variant=duo",)})
    {'seed': '5', 'options': {'variant': 'duo'}}
    """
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
    """Split the arguments GAME BOT... into the game and the bots.

    With `--config`, the game may be left out, and is then None. Raises UsageError if there is a
    game but no bot.
    """
    from harness.games import game_names
    from harness.text import name_key

    if given.get("config") and name_key(first) not in game_names():
        return None, (first, *rest)
    if not rest:
        raise UsageError("give the bots after the game")
    return first, rest


def results(path: Path, database: Path | None) -> "Results":
    """Open the results of a config, a database or a record, or raise UsageError.

    A notice goes to stderr if nothing has been played yet, or if a key of the config has changed
    that only another run can apply.
    """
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
