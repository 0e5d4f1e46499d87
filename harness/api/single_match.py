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
from harness.games.failures import as_harness_errors
from harness.match.records import MatchRecord, MatchSpec, PackedMatch
from harness.match.replay import final_state, verify
from harness.reporter import Reporter
from harness.seeds import derive

PERSON = "person"  # The version label of a person, whose match is never played a second time.


class Position(NamedTuple):
    """The moment of a stored match just before one of its decisions."""

    record: MatchRecord
    decision: int  # Counted from 1.

    @classmethod
    def of(cls, match: Match, decision: int) -> "Position":
        """Return the position before a decision of the match, which counts from 1.

        Raises UsageError if there is no such decision, and ReplayError if the record does not
        follow from its seed and the rules.
        """
        record = match.record
        verify(record)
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
        """Freeze the bots and choose the conditions, or raise UsageError.

        No bot gets the `private` files. With a `start`, the match goes on from that position.
        """
        settings = MatchSettings(given)
        if game:
            game = find_game(game).name
        self._settings = settings
        self._reporter = reporter
        self._start = start
        self._lineup = settings.lineup(bots, reporter, private=private)
        manifests = self._lineup.manifests
        if start:
            earlier = start.record.spec.conditions
            self._conditions = settings.conditions_continuing(earlier, game, len(bots), manifests)
            self._book = None
        else:
            self._conditions, self._book = settings.conditions_and_book(game, len(bots), manifests)
        self.spec = self.spec_of(0)

    def spec_of(self, rematch: int) -> MatchSpec:
        """Return the spec of the first match for 0, and that of the nth rematch for n."""
        settings = self._settings
        start = self._start
        seed = derive(settings.seed, "rematch", rematch) if rematch else settings.seed
        opening = self._book.draw(settings.seed, rematch) if self._book else ()
        spec = self._lineup.match_spec(self._conditions, self._lineup.names, seed, opening=opening)
        if not start:
            return spec
        # The cards must stay as they were, so a new seed is for the bots alone.
        earlier = start.record.spec
        keeps_bot_seed = settings.seed_is_drawn and not rematch
        setup = replace(
            spec.setup,
            opening=earlier.setup.opening,
            history=tuple(start.record.play.actions[: start.decision - 1]),
            bot_seed=earlier.setup.bot_seed if keeps_bot_seed else seed,
        )
        return replace(spec, seed=earlier.seed, rotation=earlier.rotation, setup=setup)

    def play(self, spec: MatchSpec | None = None) -> Match:
        """Play the first match, or the one that `spec` describes, and return it."""
        spec = spec or self.spec
        lineup = self._lineup
        has_person = any(guest.version == PERSON for guest in lineup.guests.values())
        with self._settings.pool(lineup, Executor(jobs=1), self._reporter, reuse=False) as pool:
            dispatcher = Dispatcher(pool, lineup.roster, self._reporter, once=has_person)
            (match,) = play_all(dispatcher, [spec])
        return Match.of(match.record(spec))


class _Group(NamedTuple):
    """Matches in the form that the dispatcher takes."""

    specs: list[MatchSpec]


def play_all(dispatcher: Dispatcher, specs: list[MatchSpec]) -> list[PackedMatch]:
    """Play these matches, wait for all of them, and return the results in the same order."""
    # The dispatcher yields None for as long as it is waiting.
    _, matches = next(filter(None, dispatcher.play([_Group(specs)])))
    return matches


@as_harness_errors()
def play_match(game: str, bots: Sequence[AnyBot], **settings: Unpack[MatchOptions]) -> Match:
    """Play one match of a game, such as "blokus" or "modern_art", and return it as a `Match`.

    The `bots` are seated in the order given. Each is a BOT string (a bot's folder, a file, a
    command or "builtin:NAME"), or an SDK class, which plays in this process with no clock.

    - `seed` makes the match repeatable. By default, a secret one is drawn.
    - `options` are the game's rule options, as in `{"variant": "duo"}`.
    - `move_time`, `bank` and `startup_time` are the time for each decision, the reserve for slower
      ones, and the time to start. They need their units, as in "500ms".
    - `memory` limits each bot, as in "512MB", and `cores` is how many cores the match runs on.
    - `sandbox=True` runs the bots under bubblewrap. False does not switch off a config's sandbox.
    - `config` is the path of a config. Its bots and stored versions can then be named, and its
      settings are the defaults. `division` says which division's settings, if several could fit.

    Raises UsageError if an argument is wrong, or a bot cannot be found or built or does not play
    this game. Raises HarnessError if the match cannot be finished for a reason that is no bot's
    fault. A bot's fault raises nothing, and is listed in the match's `faults`.

    >>> bots = ["builtin:random", "builtin:greedy"]
    >>> match = play_match("blokus", bots, seed=1, options={"variant": "duo"})
    >>> match.bots, match.ranks, match.faults
    (['random', 'greedy'], [2, 1], [])
    """
    return SingleMatch(game, as_list(bots), settings, Reporter()).play()
