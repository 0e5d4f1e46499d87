"""Reads matches and results: from a config's database, a database alone, or a saved record."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.api.matches import Match, Row
from harness.config.load import load_config
from harness.config.settings import Config
from harness.contest.masking import MaskedStore, without_notes
from harness.errors import HarnessError, UsageError, suggest
from harness.games.registry import own_errors
from harness.match import replay
from harness.match.records import MatchRecord, MatchSpec
from harness.paths import StrPath, is_sqlite_file
from harness.storage.record_files import RecordFile, is_record_file
from harness.storage.rows import StoredContest, StoredDivision, StoredMatch
from harness.storage.store import Store, read_store

if TYPE_CHECKING:  # These load NumPy, which playing a match does without.
    from harness.analysis.leaderboard import Leaderboard
    from harness.contest.standings import Overview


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
