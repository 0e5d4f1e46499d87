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
from harness.errors import HarnessError
from harness.games.registry import own_errors

# The tour that `harness --help` gives. Each command is in the module of its name.
_TOUR = {
    "Write a bot": ["games", "new-bot", "check-bot", "match", "play"],
    "Make it better": ["replay", "debug", "blunders", "compare", "tune", "history"],
    "Run a tournament": ["init", "tournament", "versions", "schema"],
    "Run a contest": ["handout", "seed", "screen", "feedback", "grade", "verify"],
    "Read the results": ["leaderboard", "stats", "matches", "export", "report", "serve"],
}
_COMMANDS = [name for group in _TOUR.values() for name in group]
INTERRUPTED = 130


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
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if not ctx.resilient_parsing:
                from harness.errors import suggest

                ctx.fail(f"there is no command {cmd_name!a}; {suggest(cmd_name, _COMMANDS)}")
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
        if _VERBOSE not in command.params:
            command.params.append(_VERBOSE)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _TOUR.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{n:11}", c.get_short_help_str(66)) for n, c in commands.items() if c]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with own_errors():
                return super().invoke(ctx)
        except HarnessError as error:
            _fail(f"Error: {error}", error.exit_status)
        except (KeyboardInterrupt, click.Abort) as interrupt:
            _fail(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]), INTERRUPTED)


def _fail(message: str, status: int) -> None:
    from harness.text import printable_lines

    click.echo(printable_lines(message), err=True)
    sys.exit(status)


@click.group(
    cls=_Harness,
    params=[_VERBOSE],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="""\b
A BOT is builtin:NAME, gtp:COMMAND, a folder with a bot.yaml, a program,
a .py or .js file, or a command line. PATH@REVISION is a bot as git has it.
To begin:
  harness new-bot mybot --language python
  harness match blokus mybot builtin:greedy""",
)
@click.version_option(harness.__version__, prog_name="harness")
def cli() -> None:
    """Referee and rate programs that play Modern Art and Blokus."""


class _Interrupter:
    """One Ctrl-C may arrive twice, and the second must not cut the clean-up short."""

    _last = -math.inf

    def __call__(self, *_: object) -> None:
        if time.monotonic() > self._last + 1:
            self._last = time.monotonic()
            raise KeyboardInterrupt


def main() -> None:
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
        gc.freeze()  # Python would otherwise collect them all as it exits.
