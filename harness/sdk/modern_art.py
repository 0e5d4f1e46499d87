"""Modern Art bots, with card counting and a forward model."""

from collections.abc import Mapping
from typing import Any

from harness.games.contract import IllegalAction
from harness.games.modern_art.cards import ARTISTS, Card, award_tiles
from harness.games.modern_art.messages import Turn, View
from harness.games.modern_art.state import ModernArtState
from harness.games.modern_art.tracker import Tracker
from harness.sdk.bot import Bot, Decision

__all__ = [
    "ARTISTS",
    "Card",
    "IllegalAction",
    "ModernArtBot",
    "ModernArtDecision",
    "ModernArtState",
    "award_tiles",
]

ModernArtDecision = Decision[Turn, View]


class ModernArtBot(Bot):
    """A Modern Art bot that counts cards and money.

    `money`, `unseen` and `sample` raise LookupError if the bot omits `events`.
    """

    @property
    def money(self) -> list[int]:
        """Every seat's money, worked out from the public payments."""
        return self._knowledge.money[:]

    @property
    def unseen(self) -> list[Card]:
        """The cards that are in the others' hands or still undealt."""
        return self._knowledge.unseen[:]

    def sample(self, decision: ModernArtDecision) -> ModernArtState:
        """Return a full state that fits all that this seat has seen, dealt with `self.random`."""
        return self._knowledge.sample(decision.view, decision.turn["phase"], self.random)

    @property
    def _knowledge(self) -> Tracker:
        if "events" in self.omit:
            raise LookupError("counting cards and money needs events: take it out of `omit`")
        return self._tracker

    def _take_seat(self, start: Mapping[str, Any]) -> None:
        super()._take_seat(start)
        self._tracker = Tracker(self.players, self.options, self.seat)

    def _take_events(self, events: list[dict[str, Any]]) -> None:
        self._tracker.observe(events)
        super()._take_events(events)
