"""The `harness` command. Its modules import what they need inside each command, to start fast."""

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

# The tour that `harness --help` gives: each command with its module.
_TOUR = {
    "Write a bot": {
        "games": "starting",
        "new-bot": "kits",
        "check-bot": "checking",
        "match": "playing",
        "play": "playing",
    },
    "Make it better": {"replay": "inspecting", "debug": "inspecting", "compare": "running"},
    "Run a tournament": {"init": "starting", "tournament": "running", "schema": "starting"},
    "Read the results": {
        "leaderboard": "results",
        "stats": "results",
        "matches": "results",
        "export": "results",
        "report": "web",
        "serve": "web",
    },
}
_MODULES = {name: module for group in _TOUR.values() for name, module in group.items()}
INTERRUPTED = 130


class _Harness(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            if not ctx.resilient_parsing:
                from harness.errors import suggest

                ctx.fail(f"there is no command {cmd_name!a}; {suggest(cmd_name, _MODULES)}")
            return None
        module = import_module(f"{__name__}.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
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
            return super().invoke(ctx)
        except HarnessError as error:
            _fail(f"Error: {error}", error.exit_status)
        except (KeyboardInterrupt, click.Abort) as interrupt:
            _fail(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]), INTERRUPTED)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as error:
            from harness.games.registry import describe_failure, is_games_failure

            if is_games_failure(error):
                _fail(f"Error: the game failed. No bot is charged.\n{describe_failure(error)}", 1)
            if not isinstance(error, OSError):
                raise
            place = f"{error.filename}: " if error.filename else ""
            _fail(f"Error: {place}{error.strerror or error}", 1)


def _fail(message: str, status: int) -> None:
    from harness.text import printable_lines

    click.echo(printable_lines(message), err=True)
    sys.exit(status)


@click.group(
    cls=_Harness,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="""\b
A BOT is builtin:NAME, gtp:COMMAND, a folder with a bot.yaml, a program,
a .py or .js file, or a command line. To begin:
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
    cli(prog_name="harness")
