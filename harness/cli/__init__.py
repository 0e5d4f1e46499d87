"""The `harness` command. Its modules import what they need inside each command, to start fast."""

import gc
import math
import os
import signal
import sys
import time
from importlib import import_module
from typing import Any

import click

import harness
from harness.cli.streams import make_outputs_safe
from harness.errors import HarnessError, suggest
from harness.games.failures import as_harness_errors

# The commands, as `harness --help` lists them. Each is in the module of its name.
_TOUR = {
    "Start here": ["new-bot", "check-bot", "match", "init", "tournament", "leaderboard"],
    "Get to know the games": ["games", "play"],
    "Improve a bot": ["replay", "debug", "blunders", "compare", "tune", "history"],
    "Look into the results": ["stats", "matches", "versions", "export", "report", "serve"],
    "Run a contest": ["handout", "seed", "screen", "feedback", "grade", "verify"],
    "Reference": ["schema"],
}
_COMMANDS = [name for group in _TOUR.values() for name in group]
_INTERRUPTED = 130  # The exit status that shells give to a program ended by Ctrl-C.


def _be_verbose(context: click.Context, parameter: click.Parameter, is_wanted: bool) -> None:
    if is_wanted:
        from harness.cli.output.progress import show_log

        show_log()


_VERBOSE = click.Option(
    ["--verbose", "-v"],
    is_flag=True,
    expose_value=False,
    callback=_be_verbose,
    help="Log what the harness is doing, to stderr.",
)


class _Harness(click.Group):
    """Loads each command only when it is needed, and shows failures without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if not ctx.resilient_parsing:
                ctx.fail(f"there is no command {cmd_name!a}; {suggest(cmd_name, _COMMANDS)}")
            return None
        return _load_command(cmd_name)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # click would put the options first, but a new user needs the commands.
        self.format_commands(ctx, formatter)
        click.Command.format_options(self, ctx, formatter)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for title, names in _TOUR.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), _summary(name)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with as_harness_errors():
                return super().invoke(ctx)
        except HarnessError as error:
            _fail(f"Error: {error}", error.exit_status)
        except (KeyboardInterrupt, click.Abort) as interrupt:
            _fail(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]), _INTERRUPTED)


def _load_command(name: str) -> click.Command:
    identifier = name.replace("-", "_")
    command: click.Command = getattr(import_module(f"{__name__}.{identifier}"), identifier)
    if _VERBOSE not in command.params:
        command.params.append(_VERBOSE)
    return command


def _summary(name: str) -> str:
    """Return the first sentence of a command's help, which is never cut short."""
    return _load_command(name).get_short_help_str(limit=sys.maxsize)


def _fail(message: str, status: int) -> None:
    from harness.text import printable_lines

    click.echo(printable_lines(message), err=True)
    sys.exit(status)


@click.group(
    cls=_Harness,
    params=[_VERBOSE],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Run `harness COMMAND --help` to learn more about a command.",
)
@click.version_option(harness.__version__, prog_name="harness")
def cli() -> None:
    """Write bots for Modern Art and Blokus, and rate them in a league.

    \b
    To begin:
      harness new-bot mybot
      harness check-bot mybot
      harness match blokus mybot builtin:greedy
      harness init    # Then add `mine: mybot` to the bots in league.yaml.
      harness tournament league.yaml
      harness leaderboard league.yaml
    """


class _Interrupter:
    """A signal handler that raises KeyboardInterrupt at most once a second.

    One Ctrl-C may arrive twice, and the second must not cut the clean-up short.
    """

    _last = -math.inf

    def __call__(self, *_: object) -> None:
        if time.monotonic() > self._last + 1:
            self._last = time.monotonic()
            raise KeyboardInterrupt


def main() -> None:
    """Set up this process's signals and streams, and run the command that was typed."""
    if sys.platform == "win32":
        _fail("harness needs Linux or macOS. On Windows, run it inside WSL: wsl --install", 2)
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        # On busy cores NumPy's threads only spin. `os.environ`, which bots get, is left as it is.
        os.putenv("OPENBLAS_NUM_THREADS", "1")
    interrupt = _Interrupter()
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        signal.signal(signal.SIGHUP, interrupt)
    make_outputs_safe()
    # Imports and results make many objects and few cycles, so collecting often only takes time.
    gc.set_threshold(100_000)
    try:
        cli(prog_name="harness")
    finally:
        gc.freeze()  # Python would otherwise collect every object as it exits.
