"""Finds a game's encoder, and plays a policy through it as a bot."""

from collections.abc import Mapping
from typing import Any, SupportsIndex

from harness.envs.blokus import BlokusEncoder
from harness.envs.encoder import Encoder, Mask, Observation
from harness.envs.modern_art import ModernArtEncoder
from harness.errors import UsageError, suggest
from harness.games import Action, find_game
from harness.sdk import Bot, Decision

# By game, then version.
ENCODERS: dict[str, dict[int, type[Encoder]]] = {
    "blokus": {1: BlokusEncoder},
    "modern_art": {1: ModernArtEncoder},
}


def make_encoder(
    game: str,
    players: int | None = None,
    options: Mapping[str, int | str] | None = None,
    *,
    seat: int = 0,
    encoding: int = 1,
) -> Encoder:
    """Make an encoder for one seat in one match. `encoding` is the version of the encoding.

    `players` and `options` default to the game's usual ones. Raises UsageError if the game has no
    such encoding, table or seat.
    """
    rules = find_game(game)
    versions = ENCODERS.get(rules.name)
    if not versions:
        raise UsageError(f"{rules.title} has no encoder; {suggest('', ENCODERS)}")
    if encoding not in versions:
        known = suggest("", map(str, versions))
        raise UsageError(f"this harness has no encoding {encoding!r} of {rules.title}; {known}")
    given = [rules.parse_option(key, str(value)) for key, value in (options or {}).items()]
    settled = rules.with_defaults(dict(given))
    players = rules.default_players(settled) if players is None else players
    rules.check_players(players, settled)
    if seat not in range(players):
        raise UsageError(f"a seat is a whole number from 0 to {players - 1}, not {seat!r}")
    return versions[encoding](players, settled, seat)


class PolicyBot(Bot):
    """A bot that sees what it would in the environments. Write its `choose`."""

    encoding = 1
    encoder: Encoder  # Set before `start` is called.

    def choose(self, observation: Observation, mask: Mask) -> SupportsIndex:
        """Return the index of an action that the mask allows."""
        raise NotImplementedError(f"{type(self).__name__} needs a `choose` method")

    def act(self, decision: Decision[Any, Any]) -> Action:
        """Encode the decision, and return the action that `choose` picks."""
        return self.encoder.action(self.choose(*self.encoder.encode(decision)))

    def _take_seat(self, start: Mapping[str, Any]) -> None:
        super()._take_seat(start)
        self.encoder = make_encoder(
            self.game, self.players, self.options, seat=self.seat, encoding=self.encoding
        )
