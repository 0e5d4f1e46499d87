"""A match that has been played, as scripts see it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from harness.games import Action
from harness.games.presenter import Outcome
from harness.games.registry import own_errors
from harness.match import replay
from harness.match.protocol import Act, as_plain
from harness.match.records import Fault, MatchRecord, MatchSpec, Result, stand_in_from
from harness.paths import StrPath
from harness.storage.ratings import places, win_shares
from harness.storage.record_files import to_json, whole_record
from harness.storage.rows import StoredMatch

Row = dict[str, Any]


class MatchDecision(NamedTuple):
    """One decision of a match: all that the seat could be told, and what it did."""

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
    """A match that has been played. Its lists are by seat."""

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
        self.id, self.division, self.played_at, self.void = id, division, played_at, void
        self.game, self.options = spec.conditions.game, dict(spec.conditions.options)
        self.bots, self.versions = list(spec.bots), list(spec.versions)
        self.seed, self.rotation = spec.seed, spec.rotation
        self.scores, self.ranks = list(result.scores), list(result.ranks)
        self.faults: list[Fault] = list(result.faults)
        self._load = load

    @classmethod
    def of(cls, record: MatchRecord) -> "Match":
        place = (record.id, record.division, record.played_at)
        return cls(record.spec, record.result, lambda: record, *place)

    @classmethod
    def from_store(cls, stored: StoredMatch, load: Callable[[], MatchRecord]) -> "Match":
        place = (stored.id, stored.division.name, stored.played_at, stored.void)
        return cls(stored.spec, stored.result, load, *place)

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
        """List every decision in order, with whole messages even where a bot omitted parts."""
        moves, since = self.record.play, stand_in_from(self.record.result)
        found = []
        with own_errors():
            for seat, message, number in replay.messages(self.record, everything=True):
                if isinstance(message, Act) and number:
                    found.append(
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
                            by_stand_in=(first := since[seat]) is not None and number >= first,
                        )
                    )
        return found

    def rows(self) -> list[Row]:
        """Give a row for each seat, as for a data frame."""
        ranks, kinds = tuple(self.ranks), {fault.seat: fault.kind for fault in self.faults}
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
                "win": win_shares(ranks, len(kinds))[seat],
                "fault": kinds.get(seat),
                "void": self.void,
            }
            for seat, bot in enumerate(self.bots)
        ]

    @own_errors()
    def save(self, path: StrPath) -> None:
        """Write the match as a record, which `harness replay` and `open_results` read."""
        Path(path).write_text(to_json(whole_record(self.record)) + "\n")


def in_games_format(record: MatchRecord, format_name: str) -> str | None:
    """Write a match in a format of its game's, such as blksgf. None if it has no such format."""
    result = record.result
    kinds = {fault.seat: fault.kind for fault in result.faults}
    options = record.spec.conditions.options
    outcome = Outcome(result.scores, result.ranks, kinds, options, record.unfinished)
    events = replay.all_events(record)
    presenter = replay.presenter_of(record.spec.conditions, record.spec.bots)
    return presenter.export(format_name, events, outcome)
