"""The bots of one match or experiment: frozen programs, and guests in this process."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from harness.match.players import MakePlayer
from harness.match.records import Conditions, MatchSetup, MatchSpec, Params
from harness.versions.manifest import Manifest
from harness.versions.snapshot import Roster


class Guest(NamedTuple):
    """A player that lives in this process."""

    name: str
    version: str
    make: MakePlayer


class Lineup(NamedTuple):
    """The bots of a match or an experiment."""

    names: list[str]  # One for each bot that was given.
    roster: Roster
    guests: dict[str, Guest]

    @property
    def manifests(self) -> dict[str, Manifest]:
        """The manifests of the bots that are not guests, by name."""
        return {name: bot.manifest for name, bot in self.roster.bots.items()}

    def version(self, name: str) -> str:
        """Return the label of a bot's or a guest's version."""
        return self.guests[name].version if name in self.guests else self.roster.bots[name].label

    def match_spec(
        self,
        conditions: Conditions,
        names: Sequence[str],
        seed: str,
        rotation: int = 0,
        values: Mapping[str, Params] | None = None,
        **setup: Any,
    ) -> MatchSpec:
        """Describe a match between these bots, each with its own time odds and values.

        `values` gives some of the bots, by name, other values for this one match.
        """
        frozen = self.roster.bots
        bots = [frozen[name].manifest if name in frozen else None for name in names]
        params = [bot.values if bot else {} for bot in bots]
        time = [bot.time if bot else {} for bot in bots]
        if values:
            params = [values.get(name, own) for name, own in zip(names, params, strict=True)]
        versions = tuple(map(self.version, names))
        return MatchSpec(
            conditions,
            tuple(names),
            versions,
            seed,
            rotation,
            MatchSetup.of_seats(params, time, **setup),
        )
