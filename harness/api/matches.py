"""A match that has been played, as scripts see it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from harness.errors import UsageError
from harness.games import Action
from harness.games.failures import as_harness_errors
from harness.games.presenter import Outcome
from harness.match import replay
from harness.match.places import places, win_shares
from harness.match.protocol import Act, as_plain
from harness.match.records import Fault, MatchRecord, MatchSpec, Result, stand_in_from
from harness.paths import StrPath, belongs_to_database
from harness.storage.record_files import to_json, whole_record
from harness.storage.rows import StoredMatch

Row = dict[str, Any]


class MatchDecision(NamedTuple):
    """One decision of a match: all that the seat could be told, and what it did.

    - `decision` counts the match's decisions from 1. `seat` and `bot` say whose this one was.
    - `turn`, `events`, `view` and `legal` are the parts of the seat's `act` message, including any
      that its bot asked to omit.
    - `action` is the action in its canonical form, `note` is the bot's note or None, and `ms` is
      the time that the bot took, in milliseconds.
    - `by_stand_in` says that the bot had forfeited, so that a stand-in chose the action.
    """

    decision: int
    seat: int
    bot: str
    turn: dict[str, Any]
    events: list[dict[str, Any]]
    view: dict[str, Any]
    legal: list[Action]
    action: Action
    note: str | None
    ms: float
    by_stand_in: bool


class Match:
    """A match that has been played. Get one from `play_match` or from `Results`.

    - `bots`, `versions`, `scores`, `ranks` and `logs` are lists by seat. The best rank is 1, and
      tied seats share the better rank.
    - `faults` lists the bots' faults, each with its `seat`, `bot`, `kind` and `message`.
    - `game`, `options`, `seed` and `rotation` say what was played.
    - `id` and `division` place the match in a tournament, and are None outside one.
    - `played_at` is when it ended, in UTC, or None if that is not known.
    - `void` says that it counts for nothing, as after a disqualification.

    A match from `Results.matches` reads its moves from the database when `logs`, `decisions` or
    `save` first needs them. That raises HarnessError if the database has been started afresh.

    >>> import harness
    >>> bots = ["builtin:greedy", "builtin:random"]
    >>> match = harness.play_match("blokus", bots, seed=1, options={"variant": "duo"})
    >>> first = match.decisions()[0]
    >>> first.bot, len(first.legal)
    ('greedy', 414)
    >>> [(row["bot"], row["win"]) for row in match.rows()]
    [('greedy', 1.0), ('random', 0.0)]
    """

    def __init__(
        self,
        spec: MatchSpec,
        result: Result,
        load: Callable[[], MatchRecord],
        id: int | None = None,
        division: str | None = None,
        played_at: str | None = None,
        void: bool = False,
    ) -> None:
        """Wrap a result. `load` gives the whole record, and is called only if that is needed."""
        self.id = id
        self.division = division
        self.played_at = played_at
        self.void = void
        self.game = spec.conditions.game
        self.options = dict(spec.conditions.options)
        self.seed = spec.seed
        self.rotation = spec.rotation
        self.bots = list(spec.bots)
        self.versions = list(spec.versions)
        self.scores = list(result.scores)
        self.ranks = list(result.ranks)
        self.faults: list[Fault] = list(result.faults)
        self._load = load

    @classmethod
    def of(cls, record: MatchRecord) -> "Match":
        """Wrap a record that is already in memory."""
        return cls(
            record.spec, record.result, lambda: record, record.id, record.division, record.played_at
        )

    @classmethod
    def from_store(cls, stored: StoredMatch, load: Callable[[], MatchRecord]) -> "Match":
        """Wrap a stored match. `load` reads its whole record when that is first needed."""
        division = stored.division.name
        return cls(
            stored.spec, stored.result, load, stored.id, division, stored.played_at, stored.void
        )

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the record in place of the function that loads it."""
        return vars(self) | {"record": self.record, "_load": None}

    def __repr__(self) -> str:
        return (
            f"Match(game={self.game!r}, bots={self.bots}, scores={self.scores}, ranks={self.ranks})"
        )

    @cached_property
    def record(self) -> MatchRecord:
        """The whole match, with its moves, which are read only when they are needed."""
        return self._load()

    @property
    def logs(self) -> list[str]:
        """What each seat's bot wrote to stderr."""
        return self.record.play.logs or [""] * len(self.bots)

    def decisions(self) -> list[MatchDecision]:
        """List every decision in order, with whole messages even where a bot omitted parts.

        This referees the match again. Raises HarnessError if the record does not follow from its
        seed and the present rules.
        """
        moves = self.record.play
        first_by_stand_in = stand_in_from(self.record.result)
        decisions = []
        with as_harness_errors():
            for seat, message, number in replay.messages(self.record, everything=True):
                if not (isinstance(message, Act) and number):
                    continue
                takeover = first_by_stand_in[seat]
                decisions.append(
                    MatchDecision(
                        decision=number,
                        seat=seat,
                        bot=self.bots[seat],
                        turn=as_plain(message.turn),
                        events=as_plain(message.events),
                        view=as_plain(message.view),
                        legal=as_plain(message.legal),
                        action=as_plain(moves.actions[number - 1]),
                        note=moves.notes.get(number - 1),
                        ms=moves.micros[number - 1] / 1000,
                        by_stand_in=takeover is not None and number >= takeover,
                    )
                )
        return decisions

    def rows(self) -> list[Row]:
        """Return a dict for each seat, ready for `pandas.DataFrame`.

        The keys are `match` (the id), `division`, `game`, `players`, `seed`, `rotation`, `seat`,
        `bot`, `version`, `score`, `rank`, `place`, `win`, `fault` and `void`. Tied seats share
        their `place` and their `win`. `fault` is the kind of the seat's fault, or None.
        """
        ranks = tuple(self.ranks)
        fault_kinds = {fault.seat: fault.kind for fault in self.faults}
        return [
            {
                "match": self.id,
                "division": self.division,
                "game": self.game,
                "players": len(ranks),
                "seed": self.seed,
                "rotation": self.rotation,
                "seat": seat,
                "bot": bot,
                "version": self.versions[seat],
                "score": self.scores[seat],
                "rank": ranks[seat],
                "place": places(ranks)[seat],
                "win": win_shares(ranks, len(fault_kinds))[seat],
                "fault": fault_kinds.get(seat),
                "void": self.void,
            }
            for seat, bot in enumerate(self.bots)
        ]

    @as_harness_errors()
    def save(self, path: StrPath) -> None:
        """Write the match as a record, which `harness replay` and `open_results` read.

        A file that is already there is replaced. Raises UsageError if that is a database or part of
        one, and HarnessError if it cannot be written.
        """
        if belongs_to_database(Path(path)):
            raise UsageError(f"{path} is a database, or part of one; give another file")
        Path(path).write_text(to_json(whole_record(self.record)) + "\n")


def in_games_format(record: MatchRecord, format_name: str) -> str | None:
    """Return a match as text in a game's format, such as blksgf, or None if the game lacks it."""
    result = record.result
    fault_kinds = {fault.seat: fault.kind for fault in result.faults}
    options = record.spec.conditions.options
    outcome = Outcome(result.scores, result.ranks, fault_kinds, options, record.unfinished)
    events = replay.all_events(record)
    presenter = replay.presenter_of(record.spec.conditions, record.spec.bots)
    return presenter.export(format_name, events, outcome)
