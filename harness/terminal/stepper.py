"""Pages through a replay's scenes."""

from collections.abc import Sequence

import click

from harness.games.presenter import Line, whole_number
from harness.terminal.output import show
from harness.terminal.person import TerminalDialog


def step_through(scenes: Sequence[Sequence[Line]]) -> None:
    index, last = 0, len(scenes) - 1
    while index <= last:
        click.clear()
        show(scenes[index])
        try:
            answer = TerminalDialog().ask(
                f"Decision {index} of {last}. Enter for the next, b for back, a number, q to quit"
            )
        except click.Abort:
            return
        if answer.lower() == "q":
            return
        if (number := whole_number(answer)) is not None:
            index = min(number, last)
        else:
            index = max(0, index - 1) if answer.lower() == "b" else index + 1
