"""A person at the terminal, as a channel for the referee. They get a bot's messages, no more."""

import json
from collections.abc import Sequence

import click

from harness.games.presenter import Line, Presenter
from harness.protocol.messages import encode
from harness.referee.channel import Remains
from harness.terminal.output import show


class TerminalDialog:
    def show(self, lines: Sequence[Line]) -> None:
        show(lines)

    def ask(self, prompt: str) -> str:
        return str(click.prompt(prompt, default="", show_default=False)).strip()


class Person:
    def __init__(self, presenter: Presenter, seat: int) -> None:
        self._presenter, self._seat = presenter, seat
        self.last_id = 0

    def exchange(self, line: bytes, limit_micros: int) -> tuple[bytes, int]:
        """People are not on the clock."""
        message = json.loads(line)
        reply = {"id": message["id"]}
        if message["type"] == "act":
            show(["", *map(self._presenter.narrate, message["events"]), ""])
            reply["action"] = self._presenter.choose(message, self._seat, TerminalDialog())
        return encode(reply), 0

    def finish(self, line: bytes, reuse: bool) -> None:
        show(["", *map(self._presenter.narrate, json.loads(line)["events"]), ""])

    def stop(self) -> Remains:
        return Remains()
