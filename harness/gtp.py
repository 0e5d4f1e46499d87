"""`python -m harness.gtp COMMAND...` is what `gtp:COMMAND` runs: a Blokus GTP engine as a bot."""

import subprocess
import sys
from functools import partial
from typing import Any

from harness.games.blokus.sgf import color_ids, variant_name
from harness.sdk import Bot, Decision, run


class Engine:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def ask(self, command: str, optional: bool = False) -> str:
        """Put a command to the engine. If it fails, so does this bot, and logs the reason."""
        process = self._process
        assert process.stdin
        assert process.stdout
        response: list[str] = []
        try:
            print(command, file=process.stdin, flush=True)
        except BrokenPipeError:
            sys.exit(f"The GTP engine had ended, with status {process.wait()}, before: {command}")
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
    omit = ("view", "legal")

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._knows_next_move = False

    def start(self) -> None:
        colors = len(self.facts["color_seats"])
        self._colors = color_ids(colors).lower()
        self._engine.ask(f"set_game {variant_name(colors, self.players)}")
        self._engine.ask("clear_board")
        self._engine.ask(f"set_random_seed {self.random.getrandbits(31)}", optional=True)
        # A resignation would be a forfeit.
        self._engine.ask("param_base resign 0", optional=True)

    def observe(self, events: list[dict[str, Any]]) -> None:
        for event in events:
            if event["type"] in ("move", "opening"):
                if not self._knows_next_move:
                    self._engine.ask(f"play {self._colors[event['color']]} {event['move']}")
                self._knows_next_move = False

    def act(self, decision: Decision[Any, Any]) -> str:
        self._knows_next_move = True
        return self._engine.ask(f"genmove {self._colors[decision.turn['color']]}")


if __name__ == "__main__":
    with subprocess.Popen(
        sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, errors="replace"
    ) as engine_process:
        engine = Engine(engine_process)
        run(blokus=partial(GtpBot, engine))
