"""A person's seat at a match: their moves are judged before they count, and can be taken back."""

from collections.abc import Callable
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from harness.api.lineups import AnyBot
from harness.api.matches import Match
from harness.api.settings import MatchOptions
from harness.api.single_match import PERSON, Position, SingleMatch
from harness.errors import UsageError
from harness.execution.lineup import Guest
from harness.games import Action, Event, find_game
from harness.house import HOUSE_BOTS
from harness.match.players import Answer, ExitInfo
from harness.match.protocol import Act, AnyAct, AnyEnd, AnyStart, Reply, as_plain
from harness.match.records import MatchRecord, Result
from harness.match.referee import Referee, rank_seats
from harness.match.replay import final_state
from harness.reporter import Reporter
from harness.sdk import Responder
from harness.text import counted

_ADVISER = "strong"  # The house bot that gives hints.


class Undo(Exception):
    """Raised by whoever chooses the person's moves, to take the last one back."""


class Hint(NamedTuple):
    """A suggested action, and its description in words."""

    action: Action
    words: str


class Sitting:
    """One or more matches of a person against bots. The person is on no clock."""

    def __init__(
        self,
        game: str | None,
        bots: tuple[str, ...],
        seat: int | None,
        given: MatchOptions,
        reporter: Reporter,
        start: Position | None = None,
        save: Path | None = None,
    ) -> None:
        """Freeze the bots, who take the other seats in order, or raise UsageError.

        `start` is a stored position to go on from. By default, the person has the seat that is to
        act there, or else the first. `save` is the file to write the match to.
        """
        if start and len(bots) != len(start.record.spec.bots) - 1:
            others = counted(len(start.record.spec.bots) - 1, "bot")
            raise UsageError(f"give {others}, since you take that match's other seat")
        if seat is None:
            seat = start.seat if start else 0
        self.seat = seat
        if self.seat > len(bots):
            raise UsageError(f"--seat: with these bots, the seats are 0 to {len(bots)}")
        person = Guest("human", PERSON, lambda: _Person(self._follow, self._choose))
        table: list[AnyBot] = [*bots[: self.seat], person, *bots[self.seat :]]
        self._match = SingleMatch(game, table, given, reporter, [save] if save else [], start)
        self.spec = self._match.spec
        self.record: MatchRecord | None = None  # All that has been played, secrets included.
        self.saved_in: Path | None = None  # The file that holds the record, once it is written.
        self._file = self._first_file = save
        self._rematches = 0

    def play(self, choose: Callable[[AnyAct], Action]) -> MatchRecord:
        """Play to the end, and return the record. However it ends, what was played is saved.

        `choose` is called with each of the seat's `act` messages. It returns a move that `accept`
        has passed, or raises Undo.
        """
        self._choose = choose
        try:
            while True:
                try:
                    self.record = self._match.play(self.spec).record
                    return self.record
                except Undo:
                    self.undo()
        finally:
            # A rematch that the person has not begun is not worth a file.
            if self._file and self.record and (self.can_undo or not self._rematches):
                Match.of(self.record).save(self._file)
                self.saved_in = self._file

    def events(self) -> list[Event]:
        """List all that the person's seat has been told."""
        return final_state(self.record).events(self.seat) if self.record else []

    def accept(self, action: Action) -> Action:
        """Check the person's move against the rules, record it, and return its canonical form.

        An illegal move raises IllegalAction with the reason, and changes nothing.
        """
        assert self.record
        state = final_state(self.record)
        moves = self.record.play
        played = state.apply(self.seat, action)
        # Record the move now, so that it is saved even if the command ends during a bot's turn.
        longer = replace(
            moves,
            seats=[*moves.seats, self.seat],
            actions=[*moves.actions, played],
            micros=[*moves.micros, 0],
        )
        scores = tuple(state.scores())
        faults = self.record.result.faults
        result = Result(scores, rank_seats(scores, [fault.seat for fault in faults]), faults)
        self.record = replace(
            self.record, play=longer, result=result, unfinished=bool(state.to_act())
        )
        return played

    @property
    def can_undo(self) -> bool:
        """Whether the person's seat has made a move that could be taken back."""
        return bool(self.record and self.seat in self.record.play.seats)

    def undo(self) -> None:
        """Have the next `play` go on from just before the person's last decision."""
        assert self.record
        moves = self.record.play
        last = max(index for index, seat in enumerate(moves.seats) if seat == self.seat)
        setup = replace(self.spec.setup, history=tuple(moves.actions[:last]))
        self.spec = replace(self.spec, setup=setup)

    def rematch(self) -> None:
        """Have the next `play` begin a new match, which is saved in a file of its own."""
        self._rematches += 1
        self.spec = self._match.spec_of(self._rematches)
        self.record = self.saved_in = None
        first = self._first_file
        if first:
            names = (first.with_name(f"{first.stem}-{n}{first.suffix}") for n in count(2))
            self._file = next(path for path in names if not path.exists())

    @property
    def has_hints(self) -> bool:
        """Whether the house bot that gives hints plays this game."""
        return self.spec.conditions.game in HOUSE_BOTS[_ADVISER].classes

    def hint(self, question: AnyAct) -> Hint:
        """Ask a house bot for a move. It is told only what the person's seat has been told."""
        any_game, by_game = import_module("harness.bots.launch").makers(_ADVISER)
        adviser = Responder(any_game, **by_game)
        # The seat's real seed is derived from the deal's, so the adviser gets a fixed one.
        adviser.respond(as_plain(Referee(self.spec).start_message(self.seat)) | {"seed": 0})
        reply: Any = adviser.respond(as_plain(replace(question, events=self.events())))
        conditions = self.spec.conditions
        game = find_game(conditions.game)
        analyst = game.analyst(conditions.players, game.with_defaults(conditions.options))
        return Hint(reply["action"], analyst.describe(reply["action"]))

    def _follow(self, record: MatchRecord) -> None:
        self.record = record


class _Person(NamedTuple):
    """The player in the person's seat."""

    follow: Callable[[MatchRecord], None]
    choose: Callable[[AnyAct], Action]

    def ask(self, message: AnyStart | AnyAct, limit_micros: int) -> Answer:
        action = self.choose(message) if isinstance(message, Act) else None
        return Answer(Reply(message.id, action))

    def finish(self, message: AnyEnd, reuse: bool) -> None:
        pass

    def stop(self) -> ExitInfo:
        return ExitInfo()
