"""Plays one match outside any tournament, from the start or from a stored position."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

from msgspec.structs import replace

from harness.api.lineups import AnyBot, as_list
from harness.api.matches import Match
from harness.api.settings import MatchOptions, MatchSettings
from harness.errors import UsageError
from harness.execution.dispatcher import Dispatcher
from harness.execution.executor import Executor
from harness.games import find_game
from harness.games.registry import own_errors
from harness.match.records import MatchRecord, MatchSpec
from harness.match.replay import final_state, verify
from harness.reporter import Reporter
from harness.seeds import derive

PERSON = "person"  # The version of a guest who cannot be asked to play a match again.


class Position(NamedTuple):
    """The moment of a stored match just before one of its decisions."""

    record: MatchRecord
    decision: int

    @classmethod
    def of(cls, match: Match, decision: int) -> "Position":
        verify(record := match.record)
        last = len(record.play.actions) + record.unfinished
        if decision not in range(1, 1 + last):
            raise UsageError(f"there is no decision {decision}; this match has 1 to {last}")
        return cls(record, decision)

    @property
    def seat(self) -> int:
        """The seat whose decision it is."""
        seats = [*self.record.play.seats, *final_state(self.record).to_act()]
        return seats[self.decision - 1]


class SingleMatch:
    """One match outside any tournament, ready to be played."""

    def __init__(
        self,
        game: str | None,
        bots: Sequence[AnyBot],
        given: MatchOptions,
        reporter: Reporter,
        private: Sequence[Path] = (),
        start: Position | None = None,
    ) -> None:
        self._settings = settings = MatchSettings(given)
        game = game and find_game(game).name
        self._reporter, self._lineup = reporter, settings.lineup(bots, reporter, private=private)
        self._start, self._book, manifests = start, None, self._lineup.manifests
        if start:
            earlier = start.record.spec.conditions
            self._conditions = settings.conditions_as(earlier, game, len(bots), manifests)
        else:
            self._conditions, self._book = settings.table(game, len(bots), manifests)
        self.spec = self.spec_of(0)

    def spec_of(self, rematch: int) -> MatchSpec:
        """Describe the match, or with a number above 0, another between the same bots."""
        settings, lineup, start = self._settings, self._lineup, self._start
        seed = derive(settings.seed, "rematch", rematch) if rematch else settings.seed
        opening = self._book.draw(settings.seed, rematch) if self._book else ()
        spec = lineup.match_spec(self._conditions, lineup.names, seed, opening=opening)
        if not start:
            return spec
        # The cards must stay as they were, so a new seed is for the bots alone.
        earlier = start.record.spec
        setup = replace(
            spec.setup,
            opening=earlier.setup.opening,
            history=tuple(start.record.play.actions[: start.decision - 1]),
            bot_seed=earlier.setup.bot_seed if settings.seed_is_drawn and not rematch else seed,
        )
        return replace(spec, seed=earlier.seed, rotation=earlier.rotation, setup=setup)

    def play(self, spec: MatchSpec | None = None) -> Match:
        """Play the match, or another between the same bots."""
        lineup, reporter, spec = self._lineup, self._reporter, spec or self.spec
        has_person = any(guest.version == PERSON for guest in lineup.guests.values())
        with self._settings.pool(lineup, Executor(jobs=1), reporter, reuse=False) as pool:
            dispatcher = Dispatcher(pool, lineup.roster, reporter, once=has_person)
            _, (match,) = next(filter(None, dispatcher.play([_Alone([spec])])))
        return Match.of(match.record(spec))


class _Alone(NamedTuple):
    """One match, as the dispatcher takes a group of them."""

    specs: list[MatchSpec]


@own_errors()
def play_match(game: str, bots: Sequence[AnyBot], **settings: Unpack[MatchOptions]) -> Match:
    """Play one match, with the bots seated in the order given.

    A bot is a BOT string, or an SDK class, which plays in this process with no clock.
    """
    return SingleMatch(game, as_list(bots), settings, Reporter()).play()
