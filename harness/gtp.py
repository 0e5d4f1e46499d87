"""`python -m harness.gtp COMMAND...` is what `gtp:COMMAND` runs: a Blokus GTP engine as a bot."""

import subprocess
import sys
from functools import partial
from typing import Any

from harness.games.blokus.sgf import color_ids, variant_name
from harness.sdk import Bot, Decision, run


class Engine:
    """A running engine that speaks the Go Text Protocol, as Pentobi does."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def ask(self, command: str, optional: bool = False) -> str:
        """Send a command to the engine, and return its response.

        If the engine ends, or refuses a command that is not `optional`, this process exits with the
        reason on stderr, which is the bot's log.
        """
        process = self._process
        assert process.stdin
        assert process.stdout
        response: list[str] = []
        try:
            print(command, file=process.stdin, flush=True)
        except BrokenPipeError:
            sys.exit(f"The GTP engine had ended, with status {process.wait()}, before: {command}")
        # A response begins with = for success or ? for failure, and ends with an empty line.
        for line in process.stdout:
            if response and not line.strip():
                break
            if response or line.startswith(("=", "?")):
                response.append(line)
        else:
            sys.exit(f"The GTP engine ended, with status {process.wait()}, during: {command}")
        text = "".join(response)
        if text[0] == "?" and not optional:
            sys.exit(f"The GTP engine refused `{command}`: {text[1:].strip()}")
        return text[1:].strip()


class GtpBot(Bot):
    """A Blokus bot whose moves come from a GTP engine."""

    omit = ("view", "legal")

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._has_just_moved = False

    def start(self) -> None:
        """Set up the engine's board for this match's variant."""
        colors = len(self.facts["color_seats"])
        self._colors = color_ids(colors).lower()
        self._engine.ask(f"set_game {variant_name(colors, self.players)}")
        self._engine.ask("clear_board")
        self._engine.ask(f"set_random_seed {self.random.getrandbits(31)}", optional=True)
        # A resignation would be a forfeit.
        self._engine.ask("param_base resign 0", optional=True)

    def observe(self, events: list[dict[str, Any]]) -> None:
        """Tell the engine each move, except its own, which `genmove` has already played."""
        for event in events:
            if event["type"] in ("move", "opening"):
                if not self._has_just_moved:
                    self._engine.ask(f"play {self._colors[event['color']]} {event['move']}")
                self._has_just_moved = False

    def act(self, decision: Decision[Any, Any]) -> str:
        """Have the engine choose a move for the color whose turn it is."""
        self._has_just_moved = True
        return self._engine.ask(f"genmove {self._colors[decision.turn['color']]}")


if __name__ == "__main__":
    with subprocess.Popen(
        sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, errors="replace"
    ) as engine_process:
        engine = Engine(engine_process)
        run(blokus=partial(GtpBot, engine))
