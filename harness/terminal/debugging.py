"""What `harness debug` prints."""

import codecs
import json
from collections.abc import Callable, Iterable

import click

from harness.authoring.debugging import Thought
from harness.games.presenter import Span
from harness.terminal.output import show
from harness.text import counted, printable_lines


def stderr_echo() -> Callable[[bytes], None]:
    """Passes a bot's stderr on to ours, as plain text."""
    decode = codecs.getincrementaldecoder("utf-8")(errors="replace").decode
    return lambda data: click.echo(printable_lines(decode(data)), err=True, nl=False)


def show_second_thoughts(thoughts: Iterable[Thought]) -> bool:
    """Each as it comes, among the bot's own stderr. Returns whether the bot was sound."""
    asked, differing, sound = 0, [], True
    for thought in thoughts:
        label = f"decision {thought.decision}" if thought.decision else "start-up"
        asked += thought.decision > 0
        if thought.fault:
            sound = False
            show(
                [[Span(f"{label}: {thought.fault.kind}", "red", True), Span(f": {thought.fault}")]]
            )
        elif thought.now == thought.then:
            show([f"{label}: same, {json.dumps(thought.now)}"])
        else:
            differing.append(str(thought.decision))
            then = "a fault" if thought.then is None else json.dumps(thought.then)
            change = f": was {then}, now {json.dumps(thought.now)}"
            show([[Span(f"{label}: differs", "yellow", True), Span(change)]])
        if thought.note:
            show([[Span(f"  note: {thought.note}", "cyan")]])
    if differing:
        count = f"{len(differing)} of {counted(asked, 'decision')}"
        show([f"It now chooses differently in {count}, first at decision {differing[0]}."])
    elif sound:
        show([f"It makes the same choice in all {counted(asked, 'decision')}."])
    return sound
