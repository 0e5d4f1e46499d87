"""Plays positions on for `harness blunders`, and names the kinds of blunder."""

import json
from collections.abc import Sequence
from typing import ClassVar, Protocol

from harness.errors import UsageError
from harness.games.state import Action, Event, Options, State
from harness.seeds import Stream


class AnalyzedGame(Protocol):
    """The members of a `Game` that the default analyst uses."""

    title: ClassVar[str]
    secret_deals: ClassVar[bool]

    def sparring_action(self, legal: Sequence[Action], stream: Stream) -> Action:
        """Choose one of the legal actions at random."""


class Analyst:
    """Plays on at random, which serves any game without secret deals. A game may extend it.

    docs/adding-a-game.md lists the members that are public.
    """

    playouts = 2000  # For one match, unless the user gives a budget.

    def __init__(self, game: AnalyzedGame, players: int, options: Options) -> None:
        self.game = game
        self.players = players
        self.options = options

    def recall(self, seat: int, events: Sequence[Event]) -> None:
        """Take in all that the seat has seen, before the playouts of one position."""

    def redeal(self, state: State, seat: int, stream: Stream) -> State:
        """Return a copy of the state in which all that the seat cannot know is drawn anew.

        States that the seat cannot tell apart must give the same copy from the same stream. Raises
        UsageError if the game has secret deals, and its analyst does not override this.
        """
        if self.game.secret_deals:
            raise UsageError(
                f"{self.game.title} has hidden cards and no analyst that deals them anew, "
                "so its blunders cannot be told from bad luck"
            )
        return state.copy()

    def play_out(self, state: State, seat: int, action: Action, stream: Stream) -> Sequence[float]:
        """Apply the seat's action to the state, play on, and return the scores by seat."""
        state.apply(seat, action)
        while seats := state.to_act():
            state.apply(seats[0], self.game.sparring_action(state.legal(seats[0]), stream))
        return state.scores()

    def phase(self, state: State, seat: int) -> str:
        """Name the part of the match that the seat's decision is in."""
        return "whole match"

    def kind(self, state: State, played: Action, better: Action) -> str:
        """Say in a few words what sort of blunder it is to choose `played` instead of `better`."""
        return "other choice"

    def describe(self, action: Action) -> str:
        """Put an action into a few words."""
        return json.dumps(action)
