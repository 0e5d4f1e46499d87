"""Goes through a stored match again: as positions to look at, or before the referee."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.errors import HarnessError
from harness.games import Action, Event, IllegalAction, State, find_game
from harness.games.presenter import Presenter
from harness.match.players import ExitInfo
from harness.match.protocol import AnyAct, AnyEnd, AnyStart, BotFault, forfeit_event
from harness.match.records import Clocks, Conditions, Fault, MatchRecord
from harness.match.referee import Referee, initial_state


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
    """Yield a match's set-up and each decision. Raises ReplayError if one is illegal."""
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


def final_state(record: MatchRecord) -> State:
    """Give the state after a record's last decision, with its whole log."""
    return deque(steps(record), maxlen=1)[0].state


def presenter_of(conditions: Conditions, names: Sequence[str]) -> Presenter:
    """Return the game's presenter for a match under these conditions, with names by seat."""
    game = find_game(conditions.game)
    options = game.with_defaults(conditions.options)
    presenter = game.presenter(game.facts(conditions.players, options), names)
    presenter.options = options
    return presenter


def all_events(record: MatchRecord) -> list[Event]:
    """List a match's events, every seat's secrets included."""
    return [event for step in steps(record) for _, event in step.events]


def events_by_decision(record: MatchRecord) -> list[tuple[int, Event]]:
    """List a match's events, each after the number of the decision that led to it."""
    return [(step.decision, event) for step in steps(record) for _, event in step.events]


class Sent(NamedTuple):
    """A message as a seat got it. `start` is at decision 0, and `end` at none."""

    seat: int
    message: AnyStart | AnyAct | AnyEnd
    decision: int | None


def messages(record: MatchRecord, everything: bool = False) -> Iterator[Sent]:
    """Referee the match again, give each message, and raise if it does not come out as recorded.

    Ids count from 1, as they do for a new process. With `everything`, no part of a message is
    omitted, and the stand-ins are asked too. A message holds only until the next one is made.
    """
    _check_record(record)
    referee, moves = Referee(record.spec), record.play
    faults = {(fault.seat, fault.decision): fault for fault in record.result.faults}

    def forfeit_if_recorded(seat: int, decision: int) -> bool:
        if fault := faults.get((seat, decision)):
            referee.forfeit(seat, BotFault(fault.kind, fault.message), ExitInfo())
        return bool(fault)

    for seat, omitted in enumerate(moves.omitted):
        yield Sent(seat, referee.start_message(seat), 0)
        if not forfeit_if_recorded(seat, 0):
            referee.admit(seat, () if everything else omitted)
    for index, (seat, micros) in enumerate(zip(moves.seats, moves.micros, strict=True)):
        decision, turn = index + 1, referee.to_act()
        if turn != seat:
            whose = "the match is over" if turn is None else f"it is seat {turn}'s"
            raise ReplayError(f"decision {decision} does not hold: {whose}, but not in the record")
        if (everything or seat in referee.playing) and index >= len(record.spec.setup.history):
            yield Sent(seat, referee.act_message(seat), decision)
        if seat in referee.playing:
            forfeit_if_recorded(seat, decision)
        if seat in referee.playing and micros > referee.time_limit(seat):
            raise ReplayError(f"decision {decision} is timeout: it took longer than allowed")
        try:
            # A stand-in's action is the stored one, so that records outlive changes to stand-ins.
            referee.apply(seat, moves.actions[index], micros)
        except IllegalAction as reason:
            raise ReplayError(f"decision {decision} is illegal: {reason}") from None
    if referee.to_act() is not None and not record.unfinished:
        raise ReplayError(f"decision {len(moves.seats) + 1} is missing from the record")
    result = referee.record().result
    for name, stored, found in (
        ("faults", len(record.result.faults), len(result.faults)),
        ("scores", list(record.result.scores), list(result.scores)),
        ("ranks", list(record.result.ranks), list(result.ranks)),
    ):
        if stored != found:
            raise ReplayError(f"the record's {name} are {stored}, but the referee finds {found}")
    for seat in range(len(moves.omitted)) if everything else sorted(referee.playing):
        yield Sent(seat, referee.end_message(seat, result), None)


def verify(record: MatchRecord) -> None:
    """Raise ReplayError unless the record follows from its seed and the rules."""
    deque(messages(record), maxlen=0)


def _check_record(record: MatchRecord) -> None:
    spec, conditions = record.spec, record.spec.conditions
    game = find_game(conditions.game)
    if conditions.rules_version != game.rules_version:
        raise ReplayError(
            f"the match was played under version {conditions.rules_version} of the rules of "
            f"{game.title}, and this harness has version {game.rules_version}"
        )
    for name, value in conditions.options.items():
        game.parse_option(name, str(value))
    game.check_players(conditions.players, game.with_defaults(conditions.options))
    if not _lists_fit_together(record):
        raise ReplayError("the record's lists do not fit together")
    try:
        if spec.setup.opening:
            initial_state(spec)
    except IllegalAction as reason:
        raise ReplayError(f"the record's opening is illegal: {reason}") from None


def _lists_fit_together(record: MatchRecord) -> bool:
    spec, play, result = record.spec, record.play, record.result
    players = spec.conditions.players
    by_seat = (spec.bots, spec.versions, result.scores, result.ranks, play.omitted)
    seats_named = [*play.seats, *(fault.seat for fault in result.faults)]
    return (
        all(len(items) == players for items in by_seat)
        and all(len(items) in (0, players) for items in (spec.setup.params, spec.setup.time))
        and all(clock in Clocks.__struct_fields__ for odds in spec.setup.time for clock in odds)
        and len(play.seats) == len(play.actions) == len(play.micros)
        and all(0 <= seat < players for seat in seats_named)
    )
