"""The PettingZoo environment, in which the caller plays every seat. It steps the referee itself."""

from collections.abc import Mapping
from typing import Any, SupportsIndex

import numpy as np
from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from numpy.typing import NDArray
from pettingzoo import AECEnv

from harness.api.matches import Match
from harness.api.settings import MatchSettings
from harness.envs.encoder import Mask, Observation
from harness.envs.episodes import (
    RENDER_MODES,
    Episodes,
    match_seed,
    not_in_play,
    observation_space,
)
from harness.games import IllegalAction
from harness.match.records import MatchSpec
from harness.match.referee import Referee
from harness.text import quote

Seen = dict[str, NDArray[Any]]


class TurnEnv(AECEnv[str, Seen, SupportsIndex | None]):
    """A match, turn by turn. The agent `player_0` has seat 0, and so on."""

    def __init__(self, episodes: Episodes, render_mode: str | None) -> None:
        name, players = episodes.conditions.game, episodes.conditions.players
        self.metadata = {"name": name, "render_modes": RENDER_MODES, "is_parallelizable": False}
        self.render_mode = render_mode
        self.encoder = encoder = episodes.encoder(0)
        self.match: Match | None = None  # The last one that was played to its end.
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]
        self.action_spaces = {a: spaces.Discrete(encoder.actions) for a in self.possible_agents}
        self.observation_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Dict(
                observation=observation_space(encoder),
                action_mask=spaces.Box(0, 1, (encoder.actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self._episodes, self._random = episodes, np_random()[0]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._referee: Referee | None = None

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return the space of an agent's `observation` and `action_mask`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's discrete action space."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new match: that of the seed, or else the next of its series."""
        if seed is not None:
            self._random = np_random(seed)[0]
        self.agents = agents = self.possible_agents[:]
        versions = ("in-process",) * len(agents)
        deal = match_seed(seed, self._random)
        self._referee = Referee(MatchSpec(self._episodes.conditions, tuple(agents), versions, deal))
        for seat in range(len(agents)):
            self._referee.admit(seat, self.encoder.omit)
        self._encoders = list(map(self._episodes.encoder, range(len(agents))))
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in agents}
        self._advance(self._referee)

    def step(self, action: SupportsIndex | None) -> None:
        """Play the selected agent's action, or raise IllegalAction and change nothing."""
        if not (self._referee and self.agents):
            raise not_in_play()
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        seat = self._seats[self.agent_selection]
        if action is None:
            raise IllegalAction("None is the action only of an agent whose match is over")
        decoded = self._encoders[seat].action(action)
        try:
            self._referee.apply(seat, decoded)
        except IllegalAction as reason:
            raise IllegalAction(f"{quote(decoded)}: {reason}") from None
        self._advance(self._referee)

    def observe(self, agent: str) -> Seen:
        """Give what the agent sees. Its mask is empty unless it is the one to act."""
        referee = self._referee
        if not referee:
            raise not_in_play()
        seat = self._seats[agent]
        if seat not in self._seen:
            view, events = referee.state.view(seat), referee.news(seat)
            onlooker = {"turn": None, "events": events, "view": view, "legal": []}
            self._seen[seat] = self._encoders[seat].encode(onlooker)
        observation, mask = self._seen[seat]
        return {"observation": observation, "action_mask": mask.view(np.int8)}

    def render(self) -> str | None:
        """Draw the table as the selected agent sees it."""
        if not self._referee:
            raise not_in_play()
        seat, state = self._seats[self.agent_selection], self._referee.state
        names = self.possible_agents
        return self._episodes.render(names, seat, state.view(seat), state.events(seat))

    def close(self) -> None:
        """Do nothing, since it holds no process or window."""

    def _advance(self, referee: Referee) -> None:
        """Ask the next seat, or else give out the rewards."""
        self._seen: dict[int, tuple[Observation, Mask]] = {}
        seat = referee.to_act()
        if seat is not None:
            self.agent_selection = self.possible_agents[seat]
            self._seen[seat] = self._encoders[seat].encode(referee.act_message(seat))
        else:
            self.match = match = Match.of(referee.record())
            for agent, seat in self._seats.items():
                self.rewards[agent] = self._episodes.reward(match, seat)
                self.terminations[agent] = True
                self.infos[agent] = {"score": match.scores[seat], "rank": match.ranks[seat]}
            self._accumulate_rewards()
            self.agent_selection = self.agents[0]
        if self.render_mode == "human":
            self.render()


def env(
    game: str,
    players: int | None = None,
    options: Mapping[str, int | str] | None = None,
    *,
    reward: str = "place",
    encoding: int = 1,
    render_mode: str | None = None,
) -> TurnEnv:
    """Make a PettingZoo environment in which the caller plays every seat.

    `players` and `options` default to the game's usual ones. `reward` is "place" or "score", and
    `encoding` is the version of the game's encoder. Raises UsageError if any of them is unknown.
    """
    conditions = MatchSettings({"options": options}).conditions(game, players, {})
    return TurnEnv(Episodes(conditions, reward, encoding, render_mode), render_mode)
