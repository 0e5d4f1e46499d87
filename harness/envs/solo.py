"""The Gymnasium environment, in which one seat learns and bots hold the others."""

import warnings
import weakref
from collections.abc import Sequence
from copy import deepcopy
from types import SimpleNamespace
from typing import Any, Self, SupportsIndex, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from harness.api.lineups import AnyBot, as_list
from harness.api.matches import Match
from harness.api.settings import MatchOptions, MatchSettings
from harness.envs.encoder import Observation
from harness.envs.episodes import (
    RENDER_MODES,
    Episodes,
    match_seed,
    not_in_play,
    observation_space,
)
from harness.envs.opponents import LearnerSeat, Opponents
from harness.errors import HarnessError, UsageError
from harness.games import IllegalAction
from harness.games.failures import as_harness_errors
from harness.games.presenter import seat_names
from harness.match.protocol import BotFault, Reply
from harness.match.replay import steps
from harness.text import printable, printable_lines

Info = dict[str, Any]
_MOST_DEALS_WITHOUT_A_TURN = 100


class SoloEnv(gymnasium.Env[Observation, SupportsIndex]):
    """A match against bots. A step is one decision, and all that they do until the next."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(self, episodes: Episodes, opponents: Opponents, render_mode: str | None) -> None:
        self.render_mode = render_mode
        self.encoder = episodes.encoder(0)
        self.match: Match | None = None  # The last one that was played to its end.
        self.observation_space = observation_space(self.encoder)
        self.action_space: gymnasium.Space[Any] = spaces.Discrete(self.encoder.actions)
        self._episodes, self._opponents = episodes, opponents
        self._next_seat = 0
        self._seat: LearnerSeat | None = None  # While it owes a decision.
        self._asked: Any = None  # The last one that it was asked, or the end of the match.
        self._mask = np.zeros(self.encoder.actions, np.bool_)
        self._warned_of: set[str] = set()
        weakref.finalize(self, opponents.close)

    def __getstate__(self) -> dict[str, Any]:
        if self._opponents.are_running:
            raise UsageError(
                "a solo_env cannot be copied or pickled while its opponents are running. close() "
                "it first, or pass on a function that makes one. To look ahead, copy an `env`"
            )
        return vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        weakref.finalize(self, self._opponents.close)

    def __copy__(self) -> Self:
        return deepcopy(self)  # Two environments cannot share their opponents' processes.

    def set_opponents(self, opponents: Sequence[AnyBot]) -> None:
        """Play these opponents from the next `reset` on.

        It raises UsageError, and changes nothing, unless they are as many and play this table.
        """
        with as_harness_errors():
            self._opponents.change(as_list(opponents))
        self._warned_of = set()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Begin a match in the next seat, or in `options["seat"]`, or in the seed's own.

        `options["opponents"]` is given to `set_opponents` first.
        """
        super().reset(seed=seed)
        players = self._episodes.conditions.players
        options = options or {}
        number = options.get("seat", (self._next_seat if seed is None else seed) % players)
        encoder = self._episodes.encoder(number)
        if "opponents" in options:
            self.set_opponents(options["opponents"])
        self.encoder = encoder
        number = int(number)
        self._seat = None
        self._next_seat = number + 1
        omit = [part for part in self.encoder.omit if part != "view"]  # `render` needs the view.
        # A long random opening may leave the seat nothing to decide.
        for given in [seed, *[None] * _MOST_DEALS_WITHOUT_A_TURN]:
            seat = self._opponents.begin(match_seed(given, self.np_random), number, omit)
            asked = seat.wait()
            if not isinstance(asked, Match):
                self._info: Info = {"seat": number, "seed": seat.spec.seed}
                self._names = seat_names(seat.spec.bots)
                self._seat, self._events_seen = seat, 0
                self._take(asked)
                return self._seen()
        raise HarnessError(f"with these options, the match ends before seat {number} has a turn")

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, Info]:
        """Play an action. An illegal one forfeits the match, and `info["illegal"]` says why."""
        seat, self._seat = self._seat, None
        if not seat:
            raise not_in_play()
        try:
            seat.to_referee.put(Reply(self._asked.id, self.encoder.action(action)))
        except IllegalAction as reason:
            seat.to_referee.put(BotFault("illegal", str(reason)))
        news = seat.wait()
        if isinstance(news, Match):
            reward = self._finish(news, seat.number)
        else:
            reward = 0.0
            self._seat = seat
            self._take(news)
        observation, info = self._seen()
        return observation, reward, not self._seat, False, info

    def action_masks(self) -> NDArray[np.int8]:
        """Give the mask of the legal actions, for MaskablePPO or `action_space.sample`."""
        return self._mask.astype(np.int8)

    def render(self) -> Any:
        """Draw the table as the learner sees it."""
        if not self._asked:
            raise not_in_play()
        asked = self._asked
        return self._episodes.render(self._names, self._info["seat"], asked.view, asked.events)

    def close(self) -> None:
        """End the opponents' processes. A later `reset` starts them again."""
        self._seat = None
        self._opponents.close()

    def _take(self, asked: Any) -> None:
        self._asked = asked
        self._events_seen += len(asked.events)
        self._observation, self._mask = self.encoder.encode(asked)
        if self.render_mode == "human":
            self.render()

    def _finish(self, match: Match, number: int) -> float:
        self.match = match
        # An `end` message has no view, and a seat that forfeits gets none at all.
        *_, last = steps(match.record)
        events, view = last.state.events(number)[self._events_seen :], last.state.view(number)
        self._take(SimpleNamespace(turn=None, events=events, view=view, legal=[]))
        self._info |= {"score": match.scores[number], "rank": match.ranks[number]}
        for fault in match.faults:
            if fault.seat == number:
                self._info["illegal"] = fault.message
            elif fault.bot not in self._warned_of:
                # Otherwise a broken opponent could go unnoticed through a whole training run.
                self._warned_of.add(fault.bot)
                what = printable(f"{fault.bot} forfeited ({fault.kind}): {fault.message}")
                warnings.warn(f"{what}\n{printable_lines(fault.stderr)}".rstrip(), stacklevel=3)
        return self._episodes.reward(match, number)

    def _seen(self) -> tuple[Observation, Info]:
        return self._observation.copy(), self._info | {"action_mask": self.action_masks()}


@as_harness_errors()
def solo_env(
    game: str,
    opponents: Sequence[AnyBot],
    *,
    reward: str = "place",
    encoding: int = 1,
    render_mode: str | None = None,
    **settings: Unpack[MatchOptions],
) -> SoloEnv:
    """Make a Gymnasium environment with one learning seat, and a seat for each opponent.

    An opponent is a BOT string or an SDK class. The settings are those of `harness.play_match`,
    and `reward`, `encoding` and `render_mode` are as for `env`. Raises UsageError if one is wrong.
    """
    if "seed" in settings:
        raise UsageError("an environment takes its seed in reset(seed=...)")
    bots, checked = as_list(opponents), MatchSettings(settings)
    table = Opponents(checked, game, bots)
    return SoloEnv(Episodes(table.conditions, reward, encoding, render_mode), table, render_mode)
