"""A tournament, from its config to the last stored match."""

import secrets
import sqlite3
from contextlib import suppress
from time import monotonic

from harness.config.settings import Config, Division
from harness.execution.dispatcher import Dispatcher
from harness.execution.executor import Executor, warn_if_guessable
from harness.paths import bots_folder
from harness.reporter import Reporter
from harness.runs.division import DivisionPlan, DivisionRun
from harness.runs.formats.base import Estimate
from harness.runs.roster import describe_version
from harness.seeds import commitment_to, derive
from harness.storage.contents import FileStore
from harness.storage.database import set_aside
from harness.storage.store import Store, read_store
from harness.storage.versions import with_stored_labels
from harness.storage.writer import Writer, write_store
from harness.text import counted
from harness.versions.snapshot import Roster

_SAVE_WAITING_SECONDS = 2.0


class TournamentRun:
    """Plays what a config has left to play: deals go out, and results are stored and reported."""

    def __init__(
        self,
        config: Config,
        roster: Roster,
        reporter: Reporter,
        *,
        fresh: bool = False,
        benching: bool = True,
    ) -> None:
        self._config, self._roster, self._reporter = config, roster, reporter
        self._fresh, self._benching = fresh, benching
        self._done = 0
        self._next_save = 0.0
        self._said: set[str] = set()

    def plan(self) -> list[DivisionPlan]:
        """Work out what `play` would play. Nothing is built, started or stored."""
        config = self._config
        with read_store(None if self._fresh else config.database) as store:
            self._seed = config.seed or store.setting("drawn_seed") or "undrawn"
            return [division.plan for division in self._enrol(store)]

    def play(self, executor: Executor) -> int:
        """Play every division to its end, and return how many matches that took.

        The caller must be the database's `sole_writer`.
        """
        config, reporter = self._config, self._reporter
        warn_if_guessable(config.seed, config.sandbox, reporter)
        roster = FileStore(bots_folder(config.database)).add(self._roster)
        with executor.open(roster, config.resources, reporter) as pool:
            if self._fresh and (aside := set_aside(config.database)):
                reporter.tell(f"The earlier results are now in {aside}")
            with write_store(config.database) as writer:
                self._writer = writer
                self._dispatcher = Dispatcher(pool, roster, reporter, writer.waiting())
                self._play_all(self._begin())
        return self._done

    def _enrol(self, store: Store) -> list[DivisionRun]:
        self._roster = with_stored_labels(self._roster, store)
        for name, bot in self._roster.bots.items():
            if bot.fingerprint.files and not any(store.versions(name)):
                self._reporter.tell(describe_version(name, bot, None))
        runs: dict[str, DivisionRun] = {}
        for division in self._config.divisions:
            sources = division.qualify.sources if division.qualify else ()
            if all(runs[name].is_settled for name in sources):
                runs[division.name] = self._run_of(with_field(division, self._config, store), store)
            else:
                no_field, plan = division._replace(bots=()), self._likely_plan(division)
                runs[division.name] = self._run_of(no_field, store, plan)
            self._announce(runs[division.name])
        return list(runs.values())

    def _run_of(
        self, division: Division, store: Store, waiting: DivisionPlan | None = None
    ) -> DivisionRun:
        settings = (self._roster, self._seed, self._benching, waiting)
        return DivisionRun(division, self._config, store, *settings)

    def _likely_plan(self, division: Division) -> DivisionPlan:
        """Plan a division whose bots have yet to qualify, as if any of them had."""
        assert division.qualify
        sources, top = division.qualify
        with read_store(None) as empty:
            plan = self._run_of(
                division._replace(bots=division.bots[: top * len(sources)]), empty
            ).plan
        return plan._replace(estimate=Estimate("about"), after=sources)

    def _announce(self, division: DivisionRun) -> None:
        """Pass on a division's news, less what another has said already."""
        reporter = self._reporter
        for say, lines in ((reporter.tell, division.news), (reporter.warn, division.warnings)):
            for line in lines:
                if line not in self._said:
                    self._said.add(line)
                    say(line)

    def _begin(self) -> list[DivisionRun]:
        config, writer, tell = self._config, self._writer, self._reporter.tell
        self._seed = settle_seed(config, writer, self._reporter)
        divisions = self._enrol(writer)
        for name, bot in self._roster.bots.items():
            writer.save_version(name, bot)
        writer.save_contest(config.contest)
        for division in divisions:
            self._begin_division(division)
        writer.commit()
        stored = counted(writer.last_match_id(), "match")
        if not any(division.plan.matches for division in divisions):
            tell(f"Nothing left to play: {stored} in {config.database}")
        elif writer.last_match_id():
            tell(f"Resuming after {stored}")
        return divisions

    def _begin_division(self, division: DivisionRun) -> None:
        division.begin(self._writer)
        if division.plan.matches:
            self._reporter.tell(str(division.plan))

    def _play_all(self, divisions: list[DivisionRun]) -> None:
        writer = self._writer
        self._next_save = monotonic() + _SAVE_WAITING_SECONDS
        try:
            for index, division in enumerate(divisions):
                if division.plan.after:
                    entered = with_field(self._config.divisions[index], self._config, writer)
                    self._announce(division := self._run_of(entered, writer))
                    self._begin_division(division)
                later = sum(each.plan.matches for each in divisions[index + 1 :])
                while self._play_upcoming(division, later):
                    pass
        except KeyboardInterrupt:
            # The interruption may have come halfway through entering a deal.
            writer.roll_back()
            with suppress(sqlite3.Error):
                writer.save_waiting(self._dispatcher.waiting())
                writer.commit()
            raise
        writer.save_waiting({})
        writer.commit()
        if self._done:
            self._reporter.progress(self._config.name, self._done, self._done)

    def _play_upcoming(self, division: DivisionRun, later: int) -> bool:
        """Play until the plan runs out or a bot is benched. Returns whether anything was played."""
        before = self._done
        for result in self._dispatcher.play(division.upcoming()):
            if result is None:
                self._catch_up(division.name, total=before + division.expected_matches() + later)
                continue
            deal, matches = result
            first_id, benched = division.enter(deal, matches)
            self._done += len(matches)
            for number, match in enumerate(matches, first_id):
                for fault in match.result.faults:
                    self._reporter.fault(fault, f"match {number} ({division.name})")
            for entrant in benched:
                self._reporter.warn(
                    f"{entrant.bot} is benched in {division.name} after faults in "
                    f"{counted(entrant.faults_in_a_row, 'match')} in a row; "
                    "mend it, or pass --no-bench"
                )
            if benched:
                break
        else:
            division.save_standings()
        self._writer.commit()
        return self._done > before

    def _catch_up(self, label: str, total: int) -> None:
        waiting = self._dispatcher.waiting()
        if monotonic() > self._next_save:
            self._next_save = monotonic() + _SAVE_WAITING_SECONDS
            self._writer.save_waiting(waiting)
        self._writer.commit()
        self._reporter.progress(label, self._done + len(waiting), total)


def with_field(division: Division, config: Config, store: Store) -> Division:
    """Give a division the bots that have qualified for it, in the order of their seeding."""
    if not division.qualify:
        return division
    # These load NumPy, which a tournament with no later stage does without.
    from harness.analysis.leaderboard import leaderboard_of
    from harness.analysis.overall import qualifiers

    stored = {each.name: each for each in store.divisions if each.current}
    boards = [
        leaderboard_of(store, stored[name], by_trueskill=config.trueskill is not None)
        for name in division.qualify.sources
    ]
    field = qualifiers(boards, division.qualify.top, division.bots)
    # Unless the config names its challengers, a gauntlet's is its first bot.
    return division._replace(bots=field, challengers=division.challengers or field[:1])


def settle_seed(config: Config, writer: Writer, reporter: Reporter) -> str:
    """Give the tournament's seed, drawing it if need be, and store the commitment to it."""
    seed = config.seed or writer.setting("drawn_seed") or secrets.token_hex(16)
    if config.seed is None:
        writer.save_setting("drawn_seed", seed)
    if writer.setting("seed_digest") not in (None, derive(seed)):
        reporter.tell("The seed has changed: it applies to new matches; --fresh starts over")
    writer.save_setting("seed_digest", derive(seed))
    writer.save_setting("seed_commitment", commitment_to(seed))
    if not writer.setting("alias_salt"):
        writer.save_setting("alias_salt", secrets.token_hex(16))
    return seed
