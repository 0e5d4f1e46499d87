"""What a table's page is shown, and how its requests reach the match.

The match is played in the main thread, and the page's requests arrive in the server's threads. Each
state has a version, and a request names the version that it answers. So however many tabs or clicks
answer one state, only the first has any effect.
"""

from queue import SimpleQueue
from threading import Condition
from typing import Any, Literal, NoReturn

from harness.api.sitting import Sitting, Undo
from harness.games import Action, IllegalAction
from harness.match.protocol import AnyAct, as_plain
from harness.match.records import MatchRecord
from harness.text import printable
from harness.web.replay import seat_data

Phase = Literal["waiting", "turn", "over"]
Reply = dict[str, Any]
# The commands that the page may queue for the match, besides an action.
_UNDO = object()
_REMATCH = object()
_STALE = {"refused": "The match has moved on."}


class Table:
    """Connects a sitting with the page that shows it.

    `act`, `undo`, `rematch` and `hint` return the reply for the page. That has a message under
    "refused" if the version is out of date, or the request is not allowed now.
    """

    def __init__(self, sitting: Sitting) -> None:
        self.sitting = sitting
        self._changed = Condition()
        self._commands: SimpleQueue[Any] = SimpleQueue()
        self._question: AnyAct | None = None
        self._finished: MatchRecord | None = None
        self._takes = 0  # Counts undos and rematches, after which the page starts afresh.
        self._state: Reply = {"version": 0, "phase": "waiting", "take": 0, "replay": None}

    def play(self) -> NoReturn:
        """Play match after match, until the command is interrupted."""
        while True:
            record = self.sitting.play(self._choose)
            self._publish("over", finished=record)
            if self._commands.get() is _UNDO:
                self.sitting.undo()
            else:
                self.sitting.rematch()
            self._takes += 1

    def state(self, known: int | None, seconds: float) -> Reply | None:
        """Wait up to `seconds` for a state other than version `known`. Return it, or else None."""
        with self._changed:
            is_new = self._changed.wait_for(lambda: self._state["version"] != known, seconds)
            return self._state if is_new else None

    @property
    def finished(self) -> MatchRecord | None:
        """The whole record, or None until the match is over and has no secrets left to keep."""
        return self._finished

    def act(self, version: int, action: Action) -> Reply:
        """Play the person's action. An illegal one is refused with a reason, and costs nothing."""
        with self._changed:
            if not self._is_at(version, "turn"):
                return _STALE
            try:
                played = self.sitting.accept(action)
            except IllegalAction as reason:
                return {"refused": printable(f"Illegal: {reason}.")}
            self._publish("waiting")
            self._commands.put(played)
            return {}

    def undo(self, version: int) -> Reply:
        """Take back the person's last move."""
        with self._changed:
            if not (self._is_at(version, "turn", "over") and self.sitting.can_undo):
                return _STALE
            return self._send(_UNDO)

    def rematch(self, version: int) -> Reply:
        """Start a new match, once this one is over."""
        with self._changed:
            return self._send(_REMATCH) if self._is_at(version, "over") else _STALE

    def hint(self, version: int) -> Reply:
        """Return a suggested action for the person's turn."""
        with self._changed:
            if not (self._is_at(version, "turn") and self._question and self.sitting.has_hints):
                return _STALE
            return self.sitting.hint(self._question)._asdict()

    def _is_at(self, version: int, *phases: Phase) -> bool:
        return self._state["version"] == version and self._state["phase"] in phases

    def _send(self, command: object) -> Reply:
        self._finished = None
        self._set(self._state | {"phase": "waiting", "question": None, "canUndo": False})
        self._commands.put(command)
        return {}

    def _choose(self, question: AnyAct) -> Action:
        """Show the person a question, and wait for the action. Raises Undo if they ask for that."""
        self._publish("turn", question)
        command = self._commands.get()
        if command is _UNDO:
            self._takes += 1
            raise Undo
        return command

    def _publish(
        self, phase: Phase, question: AnyAct | None = None, finished: MatchRecord | None = None
    ) -> None:
        sitting = self.sitting
        assert sitting.record
        asked = None
        if question:
            asked = {"turn": question.turn, "view": question.view, "legal": question.legal}
        state = {
            "phase": phase,
            "take": self._takes,
            "replay": seat_data(sitting.record, sitting.seat),
            "question": as_plain(asked),
            "canUndo": sitting.can_undo and phase != "waiting",
        }
        with self._changed:
            self._question = question
            self._finished = finished
            self._set(state)

    def _set(self, state: Reply) -> None:
        self._state = state | {"version": self._state["version"] + 1}
        self._changed.notify_all()
