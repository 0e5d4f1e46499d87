"""Reads matches and results: from a config's database, a database alone, or a saved record."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from harness.config.load import load_config
from harness.config.settings import Config
from harness.contest.masking import MaskedStore, without_notes
from harness.errors import HarnessError, UsageError, suggest
from harness.games import Action
from harness.games.presenter import Outcome
from harness.games.registry import own_errors
from harness.match import replay
from harness.match.protocol import Act, as_plain
from harness.match.records import Fault, MatchRecord, MatchSpec, Result, stand_in_from
from harness.paths import is_sqlite_file
from harness.storage.ratings import places, win_shares
from harness.storage.record_files import RecordFile, is_record_file, to_json, whole_record
from harness.storage.rows import StoredContest, StoredDivision, StoredMatch
from harness.storage.store import Store, read_store

if TYPE_CHECKING:  # These load NumPy, which playing a match does without.
    from harness.analysis.leaderboard import Leaderboard
    from harness.contest.standings import Overview

StrPath = str | os.PathLike[str]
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


class Results:
    """A tournament's results. Each call reads them afresh, also while a run is adding to them."""

    def __init__(self, path: Path, config: Config | None = None) -> None:
        self.path, self.config = path, config
        self.name = config.name if config else path.stem
        self.database = config.database if config else path.absolute()
        self.record_file = RecordFile(path) if not config and is_record_file(path) else None

    def __repr__(self) -> str:
        return f"Results({str(self.database)!r})"

    @property
    def divisions(self) -> list[str]:
        """The names of the divisions that have been run."""
        with self.reading() as source:
            return [division.name for division in self.shown_divisions(source)]

    def leaderboard(self, division: str | None = None) -> "Leaderboard":
        """Give a division's leaderboard. Its name may be left out if there is only one."""
        if division is None and len(names := self.divisions) != 1:
            raise UsageError(f"name a division; {suggest('', names)}")
        return self.leaderboards(division)[0]

    def leaderboards(
        self, division: str | None = None, earlier: bool = False
    ) -> list["Leaderboard"]:
        """Give each division's leaderboard, and with `earlier` the past versions and conditions."""
        with self._store() as store:
            shown = self.shown_divisions(store, division, earlier)
            return [self.board_of(store, each, earlier) for each in shown]

    def overview(self) -> "Overview":
        """Give the overall standings, and the bots that are left out."""
        with self._store() as store:
            if (contest := self.contest(store)).aliases is not None:
                shown = MaskedStore(store, contest, shows_notes=False).public_name
                made_up = {each.bot: shown(each.bot) for each in contest.submissions}
                contest = replace(contest, aliases=made_up | contest.aliases)
            return self.overview_of(store, contest, partial(self.board_of, store))

    def statistics(self, division: str, sample: int | None = 5000) -> dict[str, list[Row]]:
        """Give the tables of `harness stats`. The game's own come from `sample` matches at most."""
        from harness.analysis.statistics import all_tables

        with self._store() as store:
            return all_tables(store, self.shown_divisions(store, division)[0], sample)

    def review(
        self, bot: str, division: str | None = None, sample: int | None = 5000
    ) -> dict[str, dict[str, list[Row]]]:
        """Give the tables of `harness stats --bot`, for each division that the bot is in."""
        from harness.analysis.review import find_entrant, review_tables

        with self._store() as store:
            shown = self.shown_divisions(store, division)
            found = {
                each.name: review_tables(store, each, entrant, sample)
                for each in shown
                if (entrant := find_entrant(each, bot))
            }
        if not found:
            names = dict.fromkeys(entrant.label for each in shown for entrant in each.entrants)
            raise UsageError(f"no bot called {bot} has played; {suggest(bot, names)}")
        return found

    def matches(
        self,
        *,
        bot: str | None = None,
        division: str | None = None,
        lost: bool = False,
        faulted: bool = False,
    ) -> list[Match]:
        """List matches in schedule order. `lost` and `faulted` are about the `bot`, if given."""
        with self.reading() as source:
            return list(map(self._wrap, select(source, bot, division, lost, faulted)))

    def match(self, id: int | None = None) -> Match:
        """Give the match with that id. A saved record's needs none."""
        if id is None and not self.record_file:
            raise UsageError(f"add the match's id; `harness matches {self.path}` lists them")
        with self.reading() as source:
            stored = (
                source.only
                if id is None and isinstance(source, RecordFile)
                else source.match(id or 0)
            )
            record = source.record(stored)
        return Match.from_store(stored, lambda: record) if record.id else Match.of(record)

    def rows(self, *, bot: str | None = None, division: str | None = None) -> list[Row]:
        """Give a row for each seat of each match, or only for a `bot`'s own seats."""
        matches = self.matches(bot=bot, division=division)
        return [row for match in matches for row in match.rows() if bot in (None, row["bot"])]

    # The rest is for the commands and the pages, which do much under one snapshot of the store.

    @contextmanager
    def reading(self) -> Iterator[Store | RecordFile]:
        if self.record_file:
            yield self.record_file
        else:
            with self._store() as store:
                yield store

    def public_record(self, id: int | None, shows_notes: bool | None) -> MatchRecord:
        """Give a match as a web page shows it: with aliases, and then by default without notes."""
        record = self.match(id).record
        if self.record_file:
            return without_notes(record) if shows_notes is False else record
        with self._store() as store:
            masked = MaskedStore(store, self.contest(store), shows_notes)
            return masked.record(masked.match(id or 0))

    def shown_divisions(
        self, source: Store | RecordFile, name: str | None = None, earlier: bool = False
    ) -> list[StoredDivision]:
        """The config's divisions as they were last run, or without a config all current ones."""
        current = {each.name: each for each in source.divisions if each.current}
        names = [each.name for each in self.config.divisions] if self.config else current
        added = source.contest.gauntlets if self.config and isinstance(source, Store) else []
        shown = [current[each] for each in (*names, *added) if each in current]
        shown += [each for each in source.divisions if earlier and each not in shown]
        return named_divisions(shown, name)

    def board_of(
        self, store: Store, division: StoredDivision, earlier: bool = False
    ) -> "Leaderboard":
        from harness.analysis.leaderboard import leaderboard_of

        by_trueskill = not self.config or self.config.trueskill is not None
        return leaderboard_of(store, division, by_trueskill=by_trueskill, old_versions=earlier)

    def contest(self, store: Store) -> StoredContest:
        """The contest as last run, but with the config's present points, aliases and reasons."""
        if not self.config:
            return store.contest
        now = self._as_configured(store)
        reasons = store.contest.disqualified
        return replace(
            now, disqualified={bot: now.disqualified.get(bot, reasons[bot]) for bot in reasons}
        )

    def overview_of(
        self, store: Store, contest: StoredContest, board: Callable[[StoredDivision], "Leaderboard"]
    ) -> "Overview":
        from harness.contest.standings import division_of, overview, records_in

        shown = {each.name: each for each in self.shown_divisions(store)}
        judged = [division_of(each, contest) for each in contest.thresholds]
        names = dict.fromkeys([*contest.overall, *judged])
        counted = [shown[name] for name in names if name in shown]
        finished = [each for each in counted if not each.progress or each.progress.finished]
        records = [
            records_in(store, shown.get(name), threshold.beats)
            for name, threshold in zip(judged, contest.thresholds, strict=True)
        ]
        return overview(list(map(board, counted)), contest, len(finished) == len(names), records)

    def unapplied_key(self) -> str | None:
        """Name a key of the config that has changed, and needs a run to take effect."""
        if not self.config:
            return None
        with self._store() as store:
            then = store.contest
            if not store.divisions:
                return None
            if self.config.contest.rematch.keys() != then.rematch.keys():
                return "rematch"
            if not (self.config.contest.disqualified or then.disqualified):
                return None
            now = self._as_configured(store)
            return "disqualified" if now.disqualified.keys() != then.disqualified.keys() else None

    def _as_configured(self, store: Store) -> StoredContest:
        from harness.contest.entrants import as_configured

        assert self.config
        return as_configured(store.contest, self.config)

    def review_titles(self) -> dict[str, str]:
        """Collect the titles that the divisions' games give their tables in `review`."""
        with self._store() as store:
            conditions = [division.conditions for division in self.shown_divisions(store)]
        presenters = (replay.presenter_of(each, [""] * each.players) for each in conditions)
        return {table: title for each in presenters for table, title in each.review_titles.items()}

    def count_matches(self, division: str) -> int:
        with self._store() as store:
            return store.count_matches(self.shown_divisions(store, division)[0])

    def seed(self, store: Store) -> str | None:
        return (self.config.seed if self.config else None) or store.setting("drawn_seed")

    @contextmanager
    def _store(self) -> Iterator[Store]:
        if self.record_file:
            raise UsageError(f"{self.path} is one match's record; give a config or a database")
        with own_errors(), read_store(self.database) as store:
            yield store

    def _wrap(self, stored: StoredMatch) -> Match:
        return Match.from_store(stored, partial(self._record, stored.id, stored.spec))

    def _record(self, id: int, spec: MatchSpec) -> MatchRecord:
        if (record := self.match(id).record).spec != spec:
            raise HarnessError(f"{self.database} has been started afresh since match {id} was read")
        return record


@own_errors()
def open_results(source: StrPath, *, database: StrPath | None = None) -> Results:
    """Open the results of a config, or a database, or a saved match's record.

    `database` takes the place of the one that a config names.
    """
    path, other = Path(source), None if database is None else Path(database)
    if other and not other.exists():
        raise UsageError(f"there is no database {other}")
    if is_sqlite_file(path) and other:
        raise UsageError(f"{path} is a database, and so is {other}; give only one")
    is_just_made = path.suffix == ".db" and path.is_file() and not path.stat().st_size
    if is_sqlite_file(path) or is_just_made or is_record_file(path):
        return Results(path)
    return Results(path, load_config(path, database=other, need_bots=False))


def named_divisions(divisions: list[StoredDivision], name: str | None) -> list[StoredDivision]:
    chosen = [division for division in divisions if name in (None, division.name)]
    if name is not None and not chosen:
        names = dict.fromkeys(division.name for division in divisions)
        raise UsageError(f"no division called {name} has been run; {suggest(name, names)}")
    return chosen


def select(
    source: Store | RecordFile,
    bot: str | None = None,
    division: str | None = None,
    lost: bool = False,
    faulted: bool = False,
    id: int | None = None,
) -> Iterator[StoredMatch]:
    """Read the matches that fit, in schedule order and one at a time."""
    if lost and bot is None:
        raise UsageError("--lost needs --bot, to say whose losses")
    divisions = named_divisions(source.divisions, division)
    names = dict.fromkeys(entrant.bot for each in divisions for entrant in each.entrants)
    if bot is not None and bot not in names:
        raise UsageError(f"no bot called {bot} has played; {suggest(bot, names)}")
    return (
        match
        for match in (source.matches() if id is None else [source.match(id)])
        if division in (None, match.division.name)
        and (bot is None or bot in match.bots)
        and not (lost and match.was_won_by(bot or ""))
        and (not faulted or any(bot in (None, fault.bot) for fault in match.faults))
    )


def in_games_format(record: MatchRecord, format_name: str) -> str | None:
    """Write a match in a format of its game's, such as blksgf. None if it has no such format."""
    result = record.result
    kinds = {fault.seat: fault.kind for fault in result.faults}
    options = record.spec.conditions.options
    outcome = Outcome(result.scores, result.ranks, kinds, options, record.unfinished)
    events = replay.all_events(record)
    presenter = replay.presenter_of(record.spec.conditions, record.spec.bots)
    return presenter.export(format_name, events, outcome)
