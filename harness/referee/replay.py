"""Goes through a stored match again: as positions to look at, or before the referee."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.errors import HarnessError
from harness.games import Action, Event, IllegalAction, State, find_game
from harness.games.presenter import Presenter
from harness.protocol.messages import encode, forfeit_event
from harness.protocol.replies import BotFault
from harness.records import Conditions, Fault, MatchRecord
from harness.referee.channel import Remains
from harness.referee.match import Referee, initial_state


class ReplayError(HarnessError):
    """The record does not hold up under the rules."""


class Step(NamedTuple):
    """A decision and its effects. Decision 0 is the set-up, and has no seat."""

    decision: int
    seat: int | None
    action: Action
    micros: int
    note: str | None
    by_stand_in: bool
    faults: list[Fault]
    events: list[tuple[int | None, Event]]  # As in `State.log`, secrets included.
    state: State  # After the decision. The next step changes this same object.


def steps(record: MatchRecord) -> Iterator[Step]:
    _check_record(record)
    state, play = initial_state(record.spec), record.play
    forfeited: set[int] = set()

    def forfeit(decision: int) -> list[Fault]:
        faults = [fault for fault in record.result.faults if fault.decision == decision]
        for fault in faults:
            forfeited.add(fault.seat)
            state.announce(forfeit_event(fault.seat))
        return faults

    yield Step(0, None, None, 0, None, False, forfeit(0), state.log[:], state)
    for index, seat in enumerate(play.seats):
        logged = len(state.log)
        faults = forfeit(index + 1)
        action, micros, note = play.actions[index], play.micros[index], play.notes.get(index)
        try:
            state.apply(seat, action)
        except IllegalAction as reason:
            raise ReplayError(f"decision {index + 1} is illegal: {reason}") from None
        events = state.log[logged:]
        yield Step(index + 1, seat, action, micros, note, seat in forfeited, faults, events, state)


def presenter_of(conditions: Conditions, names: Sequence[str]) -> Presenter:
    game = find_game(conditions.game)
    facts = game.facts(conditions.players, game.with_defaults(conditions.options))
    return game.presenter(facts, names)


def all_events(record: MatchRecord) -> list[Event]:
    """Every seat's secrets included."""
    return [event for step in steps(record) for _, event in step.events]


class Sent(NamedTuple):
    """A message as a seat got it. `start` is at decision 0, and `end` at none."""

    line: bytes
    decision: int | None


def messages_by_seat(record: MatchRecord) -> list[list[Sent]]:
    """Referee the match again, check that it comes out as recorded, and give what was sent.

    Ids count from 1, as they do for a new process.
    """
    _check_record(record)
    referee = _Rerun(record)
    problem = None
    try:
        again = referee.run()
    except (IllegalAction, ReplayError) as error:
        problem = ReplayError(f"decision {len(referee.play.seats) + 1} does not hold: {error}")
    # A new fault comes first, since it is the cause of whatever else went wrong.
    for fault in referee.faults:
        if not any(_same_fault(fault, stored) for stored in record.result.faults):
            raise ReplayError(f"decision {fault.decision} is {fault.kind}: {fault.message}")
    if problem:
        raise problem
    for name, stored, found in (
        ("faults", len(record.result.faults), len(again.result.faults)),
        ("decisions", len(record.play.seats), len(again.play.seats)),
        ("scores", list(record.result.scores), list(again.result.scores)),
        ("ranks", list(record.result.ranks), list(again.result.ranks)),
    ):
        if stored != found:
            raise ReplayError(f"the record's {name} are {stored}, but the referee finds {found}")
    return [recording.sent for recording in referee.recordings]


def _same_fault(one: Fault, other: Fault) -> bool:
    return (one.seat, one.decision, one.message) == (other.seat, other.decision, other.message)


def _check_record(record: MatchRecord) -> None:
    spec, play, result = record.spec, record.play, record.result
    conditions = spec.conditions
    game = find_game(conditions.game)
    if conditions.rules_version != game.rules_version:
        raise ReplayError(
            f"the match was played under version {conditions.rules_version} of the rules of "
            f"{game.title}, and this harness has version {game.rules_version}"
        )
    for name, value in conditions.options.items():
        game.parse_option(name, str(value))
    game.check_players(conditions.players, game.with_defaults(conditions.options))
    by_seat = (spec.bots, spec.versions, result.scores, result.ranks, play.omitted)
    if (
        {len(items) for items in by_seat} != {conditions.players}
        or not len(play.seats) == len(play.actions) == len(play.micros)
        or not {*play.seats, *(fault.seat for fault in result.faults)} <= {*range(len(spec.bots))}
    ):
        raise ReplayError("the record's lists do not fit together")


class _Rerun(Referee):
    def __init__(self, record: MatchRecord) -> None:
        self.record = record
        self.recordings = [_Recording(self, seat) for seat in range(len(record.spec.bots))]
        super().__init__(record.spec, self.recordings.__getitem__)

    def stand_in(self, seat: int) -> Action:
        # The stored actions, so that records outlive a change in how stand-ins play.
        return self.recorded(seat)[0]

    def recorded(self, seat: int) -> tuple[Action, int]:
        index, play = len(self.play.seats), self.record.play
        if play.seats[index : index + 1] != [seat]:
            raise ReplayError(f"it is seat {seat}'s, but not in the record")
        return play.actions[index], play.micros[index]


class _Recording:
    """A channel that answers as the seat's bot did, and keeps what it is sent."""

    def __init__(self, rerun: _Rerun, seat: int) -> None:
        self._rerun, self._seat = rerun, seat
        self.last_id = 0
        self.sent: list[Sent] = []

    def exchange(self, line: bytes, limit_micros: int) -> tuple[bytes, int]:
        record = self._rerun.record
        decision = len(self._rerun.play.seats) + 1 if self.sent else 0
        self.sent.append(Sent(line, decision))
        for fault in record.result.faults:
            if (fault.seat, fault.decision) == (self._seat, decision):
                raise BotFault(fault.kind, fault.message)
        if decision == 0:
            return encode({"id": self.last_id, "omit": record.play.omitted[self._seat]}), 0
        action, micros = self._rerun.recorded(self._seat)
        if micros > limit_micros:
            raise BotFault("timeout", "it took longer than the clock allowed")
        return encode({"id": self.last_id, "action": action}), micros

    def finish(self, line: bytes, reuse: bool) -> None:
        self.sent.append(Sent(line, None))

    def stop(self) -> Remains:
        return Remains()
