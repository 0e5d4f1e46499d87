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
from harness.contest.masking import MaskedStore, without_bots_words
from harness.errors import HarnessError, UsageError, suggest
from harness.games.failures import as_harness_errors
from harness.match import replay
from harness.match.records import MatchRecord, MatchSpec
from harness.paths import StrPath, is_sqlite_file
from harness.storage.contest_rows import StoredContest
from harness.storage.record_files import RecordFile, is_record_file
from harness.storage.rows import StoredDivision, StoredMatch
from harness.storage.store import Store, read_store

if TYPE_CHECKING:  # These load NumPy, which playing a match does without.
    from harness.analysis.leaderboard import Leaderboard
    from harness.contest.standings import Overview


class Results:
    """A tournament's results. Get them from `run_tournament` or `open_results`.

    Each call reads the database afresh, so it is safe to use while a run is adding matches, and
    there is nothing to close. The results of a saved record hold one match, and have only
    `divisions`, `matches`, `match` and `rows`.

    A method raises UsageError if it is given a division that has not been run or a bot that has not
    played, or if it needs a database and these are a record's results. It raises HarnessError if
    the database is damaged or cannot be read. `run_tournament` has an example.
    """

    def __init__(self, path: Path, config: Config | None = None) -> None:
        """Read the `config`'s database, or with no config, the database or record at `path`."""
        self.path = path
        self.config = config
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
        """Return a division's leaderboard, whose `standings` list the best bot first.

        The name may be left out if exactly one division has been run.
        """
        if division is None:
            names = self.divisions
            if len(names) != 1:
                raise UsageError(f"name a division; {suggest('', names)}")
        return self.leaderboards(division)[0]

    def leaderboards(
        self, division: str | None = None, earlier: bool = False
    ) -> list["Leaderboard"]:
        """Return the leaderboard of every division that has been run, or only of `division`.

        With `earlier`, they include the bots' past versions, and are followed by the leaderboards
        of divisions that have since been changed or removed.
        """
        with self._store() as store:
            divisions = self.shown_divisions(store, division, earlier)
            return [self.leaderboard_in(store, stored, earlier) for stored in divisions]

    def overview(self) -> "Overview":
        """Return what spans the divisions, such as `overall` standings and `excluded` bots."""
        with self._store() as store:
            contest = self.contest(store)
            if contest.aliases is not None:
                # A submission that has no alias still gets the name that the web pages give it.
                public_name = MaskedStore(store, contest, shows_notes=False).public_name
                names = {entry.bot: public_name(entry.bot) for entry in contest.submissions}
                contest = replace(contest, aliases=names | contest.aliases)
            return self.overview_of(store, contest, partial(self.leaderboard_in, store))

    def statistics(self, division: str, sample: int | None = 5000) -> dict[str, list[Row]]:
        """Return the tables of `harness stats` for a division, by name, each as a list of dicts.

        The tables that are particular to the game need matches to be replayed, so they use an even
        sample of about `sample` matches. With None, they use all.
        """
        from harness.analysis.statistics import all_tables

        with self._store() as store:
            return all_tables(store, self.shown_divisions(store, division)[0], sample)

    def review(
        self, bot: str, division: str | None = None, sample: int | None = 5000
    ) -> dict[str, dict[str, list[Row]]]:
        """Return the tables of `harness stats --bot`, by division and then by name.

        They cover every division that the bot is in, or only `division`. `sample` is as for
        `statistics`.
        """
        from harness.analysis.review import find_entrant, review_tables

        tables = {}
        with self._store() as store:
            divisions = self.shown_divisions(store, division)
            for stored in divisions:
                entrant = find_entrant(stored, bot)
                if entrant:
                    tables[stored.name] = review_tables(store, stored, entrant, sample)
        if not tables:
            names = dict.fromkeys(entrant.label for d in divisions for entrant in d.entrants)
            raise UsageError(f"no bot called {bot} has played; {suggest(bot, names)}")
        return tables

    def matches(
        self,
        *,
        bot: str | None = None,
        division: str | None = None,
        lost: bool = False,
        faulted: bool = False,
    ) -> list[Match]:
        """List the matches in schedule order, void ones included.

        `bot` and `division` keep only that bot's or that division's matches. `lost` keeps those
        that the bot did not win, and raises UsageError if no bot is given. `faulted` keeps those in
        which the bot faulted, or with no bot, in which any bot did.
        """
        with self.reading() as source:
            return list(map(self._lazy_match, select(source, bot, division, lost, faulted)))

    def match(self, id: int | None = None) -> Match:
        """Return the match with this id, or raise UsageError if there is none.

        The id may be left out for a saved record, which holds only one match.
        """
        if id is None and not self.record_file:
            raise UsageError(f"add the match's id; `harness matches {self.path}` lists them")
        with self.reading() as source:
            if id is None and isinstance(source, RecordFile):
                stored = source.only
            else:
                stored = source.match(id or 0)
            record = source.record(stored)
        if not record.id:  # It was played outside any tournament, so it has no division.
            return Match.of(record)
        return Match.from_store(stored, lambda: record)

    def rows(self, *, bot: str | None = None, division: str | None = None) -> list[Row]:
        """Return a dict for each seat of each match, with the keys that `Match.rows` lists.

        `bot` keeps only that bot's own seats, and `division` only that division's matches.
        """
        matches = self.matches(bot=bot, division=division)
        return [row for match in matches for row in match.rows() if bot in (None, row["bot"])]

    # The methods below are not public. They serve the commands and the web pages, and many take an
    # open store, so that all the parts of one page show the database at the same moment.

    @contextmanager
    def reading(self) -> Iterator[Store | RecordFile]:
        """Open whatever holds the matches: the saved record, or the database as it is now."""
        if self.record_file:
            yield self.record_file
        else:
            with self._store() as store:
                yield store

    def public_record(self, id: int | None, shows_notes: bool | None) -> MatchRecord:
        """Return a match as a web page shows it, with the contest's aliases in place of names.

        If `shows_notes` is None, the bots' notes are left out only if there are aliases.
        """
        record = self.match(id).record
        if self.record_file:
            return without_bots_words(record) if shows_notes is False else record
        with self._store() as store:
            masked = MaskedStore(store, self.contest(store), shows_notes)
            return masked.record(masked.match(id or 0))

    def shown_divisions(
        self, source: Store | RecordFile, name: str | None = None, earlier: bool = False
    ) -> list[StoredDivision]:
        """List the config's divisions as they were last run, or with no config, all current ones.

        The gauntlets that a contest added come after the config's divisions, and with `earlier`,
        all other stored divisions come last. A `name` keeps only the divisions of that name, and
        raises UsageError if there are none.
        """
        current = {division.name: division for division in source.divisions if division.current}
        if self.config:
            names = [division.name for division in self.config.divisions]
            if isinstance(source, Store):
                names += source.contest.gauntlets
        else:
            names = list(current)
        shown = [current[division_name] for division_name in names if division_name in current]
        if earlier:
            shown += [division for division in source.divisions if division not in shown]
        return named_divisions(shown, name)

    def leaderboard_in(
        self, store: Store, division: StoredDivision, earlier: bool = False
    ) -> "Leaderboard":
        """Build a division's leaderboard. With `earlier`, it lists past versions too."""
        from harness.analysis.leaderboard import leaderboard_of

        by_trueskill = not self.config or self.config.trueskill is not None
        return leaderboard_of(store, division, by_trueskill=by_trueskill, old_versions=earlier)

    def contest(self, store: Store) -> StoredContest:
        """Return the contest as last run, with the config's present points, aliases and reasons.

        Who is disqualified stays as it was stored, since that takes a run to change.
        """
        if not self.config:
            return store.contest
        configured = self._as_configured(store)
        reasons = {
            bot: configured.disqualified.get(bot, stored_reason)
            for bot, stored_reason in store.contest.disqualified.items()
        }
        return replace(configured, disqualified=reasons)

    def overview_of(
        self, store: Store, contest: StoredContest, board: Callable[[StoredDivision], "Leaderboard"]
    ) -> "Overview":
        """Build the overview of a contest. `board` gives the leaderboard of a division."""
        from harness.contest.standings import division_of, overview, records_in

        divisions = {division.name: division for division in self.shown_divisions(store)}
        threshold_divisions = [division_of(threshold, contest) for threshold in contest.thresholds]
        needed = dict.fromkeys([*contest.overall, *threshold_divisions])
        played = [divisions[name] for name in needed if name in divisions]
        is_final = len(played) == len(needed) and all(
            division.progress.finished for division in played if division.progress
        )
        records = [
            records_in(store, divisions.get(name), threshold.beats)
            for name, threshold in zip(threshold_divisions, contest.thresholds, strict=True)
        ]
        return overview([board(division) for division in played], contest, is_final, records)

    def unapplied_key(self) -> str | None:
        """Name a key of the config that has changed and needs a run to take effect, if any has."""
        if not self.config:
            return None
        with self._store() as store:
            stored = store.contest
            if not store.divisions:
                return None
            if self.config.contest.rematch.keys() != stored.rematch.keys():
                return "rematch"
            if not (self.config.contest.disqualified or stored.disqualified):
                return None
            configured = self._as_configured(store)
            has_changed = configured.disqualified.keys() != stored.disqualified.keys()
            return "disqualified" if has_changed else None

    def _as_configured(self, store: Store) -> StoredContest:
        from harness.contest.entrants import as_configured

        assert self.config
        return as_configured(store.contest, self.config)

    def review_titles(self) -> dict[str, str]:
        """Return the titles that the divisions' games give to their tables in `review`."""
        with self._store() as store:
            divisions = self.shown_divisions(store)
        titles: dict[str, str] = {}
        for division in divisions:
            conditions = division.conditions
            titles.update(replay.presenter_of(conditions, [""] * conditions.players).review_titles)
        return titles

    def count_matches(self, division: str) -> int:
        """Count a division's matches, or raise UsageError if it has not been run."""
        with self._store() as store:
            return store.count_matches(self.shown_divisions(store, division)[0])

    def seed(self, store: Store) -> str | None:
        """Return the config's seed, or else the one that a run drew, or else None."""
        if self.config and self.config.seed:
            return self.config.seed
        return store.setting("drawn_seed")

    @contextmanager
    def _store(self) -> Iterator[Store]:
        if self.record_file:
            raise UsageError(f"{self.path} is one match's record; give a config or a database")
        with as_harness_errors(), read_store(self.database) as store:
            yield store

    def _lazy_match(self, stored: StoredMatch) -> Match:
        return Match.from_store(stored, partial(self._load_record, stored.id, stored.spec))

    def _load_record(self, id: int, spec: MatchSpec) -> MatchRecord:
        """Read a listed match's record, and make sure that the id still means the same match."""
        record = self.match(id).record
        if record.spec != spec:
            raise HarnessError(f"{self.database} has been started afresh since match {id} was read")
        return record


@as_harness_errors()
def open_results(source: StrPath, *, database: StrPath | None = None) -> Results:
    """Open stored results, and return them as `Results`. Nothing is played.

    `source` is the path of a config, of a database, or of a record that `Match.save` wrote.
    `database` takes the place of the database that a config names. A config that has not been run
    gives results with no divisions.

    Raises UsageError if a file is missing, if the config is wrong, or if `source` is a database and
    `database` is given too.

    >>> import harness, tempfile
    >>> match = harness.play_match("blokus", ["builtin:greedy", "builtin:random"], seed=1)
    >>> with tempfile.NamedTemporaryFile(suffix=".json") as file:
    ...     match.save(file.name)
    ...     open_results(file.name).match().bots
    ['greedy', 'random']
    """
    path = Path(source)
    database = None if database is None else Path(database)
    if database and not database.exists():
        raise UsageError(f"there is no database {database}")
    if is_sqlite_file(path) and database:
        raise UsageError(f"{path} is a database, and so is {database}; give only one")
    if is_record_file(path) and database:
        raise UsageError(f"{path} is one match's record, so it takes no database")
    # A database that a run has only just created is still an empty file.
    is_new_database = path.suffix == ".db" and path.is_file() and not path.stat().st_size
    if is_sqlite_file(path) or is_new_database or is_record_file(path):
        return Results(path)
    return Results(path, load_config(path, database=database, need_bots=False))


def named_divisions(divisions: list[StoredDivision], name: str | None) -> list[StoredDivision]:
    """Keep the divisions of that name, or all if it is None. Raises UsageError if none has it."""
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
    """Read the matches that fit, one at a time, with the filters of `Results.matches`.

    With an `id`, only that match is considered. Raises UsageError at once for a wrong filter.
    """
    if lost and bot is None:
        raise UsageError("--lost needs --bot, to say whose losses")
    divisions = named_divisions(source.divisions, division)
    names = dict.fromkeys(entrant.bot for stored in divisions for entrant in stored.entrants)
    if bot is not None and bot not in names:
        raise UsageError(f"no bot called {bot} has played; {suggest(bot, names)}")

    def fits(match: StoredMatch) -> bool:
        if division is not None and match.division.name != division:
            return False
        if bot is not None and bot not in match.bots:
            return False
        if lost and match.was_won_by(bot or ""):
            return False
        return not faulted or any(bot in (None, fault.bot) for fault in match.faults)

    return filter(fits, source.matches() if id is None else [source.match(id)])
