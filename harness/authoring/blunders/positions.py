"""A position is a `MatchSpec` whose `history` ends just before a decision."""

from typing import NamedTuple

from msgspec.structs import replace

from harness.games import State, find_game
from harness.games.analyst import Analyst
from harness.games.contract import Event
from harness.match.records import Conditions, MatchRecord, MatchSpec, stand_in_from
from harness.match.referee import initial_state


def analyst_of(conditions: Conditions) -> Analyst:
    """Return the game's analyst for these conditions. Raises UsageError for an unknown game."""
    game = find_game(conditions.game)
    return game.analyst(conditions.players, game.with_defaults(conditions.options))


def position_before(record: MatchRecord, decision: int) -> MatchSpec:
    """Return a match's position just before a decision. Decisions count from 1."""
    history = tuple(record.play.actions[: decision - 1])
    return replace(record.spec, setup=replace(record.spec.setup, history=history))


def own_decisions(record: MatchRecord, seat: int) -> list[int]:
    """List the decisions that the seat's bot made itself, and not a stand-in or an earlier bot."""
    first = len(record.spec.setup.history) + 1
    forfeit = stand_in_from(record.result)[seat]
    stop = len(record.play.seats) + 1 if forfeit is None else forfeit
    return [decision for decision in range(first, stop) if record.play.seats[decision - 1] == seat]


def state_at(position: MatchSpec) -> State:
    """Replay a position's history, and return the state.

    Raises IllegalAction if the history has an illegal action, and IndexError if it goes on after
    the match is over.
    """
    state = initial_state(position)
    for action in position.setup.history:
        state.apply(state.to_act()[0], action)
    return state


class Turn(NamedTuple):
    """A decision as its seat faces it. The state still has the true cards."""

    state: State
    number: int  # How many decisions the seat has made before.
    events: list[Event]  # All that the seat has seen.


def turn_at(position: MatchSpec, seat: int) -> Turn:
    """Replay a position, leaving out what rivals have chosen at the same time as the seat.

    Such choices, like sealed bids, are secret, so playouts must make them anew.
    """
    state = initial_state(position)
    number = 0
    # The state before the rivals' simultaneous choices, while the seat has learned nothing since.
    when_asked: State | None = None
    for action in position.setup.history:
        mover = state.to_act()[0]
        logged = len(state.log)
        if when_asked is None and seat in state.to_act()[1:]:
            when_asked = state.copy()
        state.apply(mover, action)
        if mover == seat:
            number += 1
        has_learned = mover == seat or state.events(seat, logged)
        if when_asked and (has_learned or state.view(seat) != when_asked.view(seat)):
            when_asked = None
    return Turn(when_asked or state, number, state.events(seat))
