"""A person's seat in the terminal. They are told what a bot would be, and no more."""

from collections.abc import Sequence

from msgspec.structs import asdict

from harness.api.sitting import Sitting, Undo
from harness.cli.output.matches import presenter_for, prompt
from harness.cli.output.terminal import show
from harness.games import Action, IllegalAction
from harness.games.presenter import Line
from harness.match.protocol import AnyAct
from harness.text import name_key

_HELP = (
    "undo  takes back your last move",
    "hint  asks a house bot what it would do",
    "help  shows this",
    "Ctrl-C ends the match. With --save, what was played is kept.",
)


class TerminalSeat:
    """Asks a person for their moves. It is also the `Dialog` that the game's presenter uses."""

    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self._events_told = 0

    def choose(self, question: AnyAct) -> Action:
        """Ask until the person gives a legal move. Raises Undo if they take back their last one."""
        self._question = question
        sitting = self._sitting
        self.tell_news()
        while True:
            action = presenter_for(sitting.spec).choose(asdict(question), sitting.seat, self)
            try:
                return sitting.accept(action)
            except IllegalAction as reason:
                show([f"Illegal: {reason}."])

    def tell_news(self) -> None:
        """Narrate the events since the last question. After an undo there are none."""
        sentences = list(map(presenter_for(self._sitting.spec).narrate, self._sitting.events()))
        show(["", *sentences[self._events_told :], ""])
        self._events_told = len(sentences)

    def show(self, lines: Sequence[Line]) -> None:
        """Print the presenter's lines to stdout."""
        show(lines)

    def ask(self, question: str) -> str:
        """Return the first answer that is not `undo`, `hint` or `help`, which are handled here.

        Raises Undo to take back a move, and click.Abort at Ctrl-C or when the input ends.
        """
        sitting = self._sitting
        while True:
            answer = prompt(question)
            command = name_key(answer)
            if command == "undo" and sitting.can_undo:
                show(["Your last move is taken back."])
                raise Undo
            if command == "undo":
                show(["You have made no move yet."])
            elif command == "hint" and sitting.has_hints:
                show([f"Hint: {sitting.hint(self._question).words}."])
            elif command == "hint":
                show(["No house bot plays this game well enough to give hints."])
            elif command in ("help", "?"):
                presenter = presenter_for(sitting.spec)
                show([*presenter.rules(), "", *presenter.typing_help, *_HELP])
            else:
                return answer
