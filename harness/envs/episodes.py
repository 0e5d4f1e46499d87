"""What the two environments share: their spaces, seeds, rewards and text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from harness.api.matches import Match
from harness.envs.encoder import Encoder
from harness.envs.policy import make_encoder
from harness.errors import UsageError, suggest
from harness.games import Event
from harness.games.presenter import plain_text
from harness.match.places import place_score, places
from harness.match.records import Conditions
from harness.match.replay import presenter_of

RENDER_MODES = ["ansi", "human"]
_REWARDS = ("place", "score")


class Episodes:
    """The settings that hold for all of an environment's matches."""

    def __init__(
        self, conditions: Conditions, reward: str, encoding: int, render_mode: str | None
    ) -> None:
        if reward not in _REWARDS:
            raise UsageError(f"there is no reward {reward}; {suggest(str(reward), _REWARDS)}")
        if render_mode not in (None, *RENDER_MODES):
            raise UsageError(f"there is no render mode {render_mode}; {suggest('', RENDER_MODES)}")
        self.conditions = conditions
        self._reward = reward
        self._prints = render_mode == "human"
        game, players, options = conditions.game, conditions.players, conditions.options
        self._kind = type(make_encoder(game, players, options, encoding=encoding))

    def encoder(self, seat: int) -> Encoder:
        """Make a new encoder for a seat, or raise UsageError if there is no such seat."""
        players = self.conditions.players
        if seat not in range(players):
            raise UsageError(f"a seat is a whole number from 0 to {players - 1}, not {seat!r}")
        return self._kind(players, self.conditions.options, int(seat))

    def reward(self, match: Match, seat: int) -> float:
        """A seat's whole reward. One that forfeits gains nothing from its stand-in's play."""
        if any(fault.seat == seat for fault in match.faults):
            return 0.0
        if self._reward == "score":
            return float(match.scores[seat])
        return place_score(places(tuple(match.ranks))[seat], len(match.ranks))

    def render(
        self, names: Sequence[str], seat: int, view: Mapping[str, Any], events: Sequence[Event]
    ) -> str | None:
        """Draw the table as the seat sees it after those events, and return or print it."""
        text = plain_text(presenter_of(self.conditions, names).position({seat: view}, events))
        if not self._prints:
            return text
        print(text)
        return None


def observation_space(encoder: Encoder) -> spaces.Space[Any]:
    """Return the space of an encoder's observations."""
    return spaces.Box(0, encoder.highest, (encoder.size,), np.float32)


def match_seed(given: int | None, random: np.random.Generator) -> str:
    """The seed that was given to `reset`, as `--seed` reads it, or else the next of its series."""
    return random.bytes(16).hex() if given is None else str(given)


def not_in_play() -> UsageError:
    """Return the error for a call that needs a match in progress."""
    return UsageError("no match is being played; call reset() first")
