"""A tournament, from its config to the last stored match."""

import secrets

from msgspec.structs import replace

from harness.config.settings import Config, Division
from harness.execution.executor import Executor, warn_if_guessable
from harness.paths import bots_folder
from harness.reporter import Reporter
from harness.runs.enrolment import DivisionPlan, Enrolment
from harness.runs.formats.base import Estimate
from harness.runs.loop import Run
from harness.runs.roster import describe_version
from harness.seeds import commitment_to, derive
from harness.storage.contents import FileStore
from harness.storage.database import set_aside
from harness.storage.store import Store, read_store
from harness.storage.versions import with_stored_labels
from harness.storage.writer import Writer, write_store
from harness.text import counted
from harness.versions.snapshot import Roster


class TournamentRun:
    """Plays what a config has left to play: it enrols each division, and has the loop play it."""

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
        # In a closing run everyone plays equally many matches, which a bench would prevent.
        self._fresh, self._benching = fresh, benching and not config.contest.closing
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
                run = Run(pool, roster, config.resources, writer, reporter)
                self._play_all(run, self._begin())
        return run.done

    def _enrol(self, store: Store) -> list[Enrolment]:
        self._roster = with_stored_labels(self._roster, store)
        for name, bot in self._roster.bots.items():
            if bot.fingerprint.files and not any(store.versions(name)):
                self._reporter.tell(describe_version(name, bot, None))
        runs: dict[str, Enrolment] = {}
        for division in self._config.divisions:
            sources = division.qualify.sources if division.qualify else ()
            if all(runs[name].is_settled for name in sources):
                runs[division.name] = self._enrolment(
                    with_field(division, self._config, store), store
                )
            else:
                no_field, plan = division._replace(bots=()), self._likely_plan(division)
                runs[division.name] = self._enrolment(no_field, store, plan)
            self._announce(runs[division.name])
        return list(runs.values())

    def _enrolment(
        self, division: Division, store: Store, waiting: DivisionPlan | None = None
    ) -> Enrolment:
        settings = (self._roster, self._seed, self._benching, waiting)
        return Enrolment(division, self._config, store, *settings)

    def _likely_plan(self, division: Division) -> DivisionPlan:
        """Plan a division whose bots have yet to qualify, as if any of them had."""
        assert division.qualify
        sources, top = division.qualify
        likely = division._replace(bots=division.bots[: top * len(sources)])
        config = self._config._replace(contest=replace(self._config.contest, rematch={}))
        with read_store(None) as empty:
            plan = Enrolment(likely, config, empty, self._roster, self._seed, self._benching).plan
        return plan._replace(estimate=Estimate("about"), after=sources)

    def _announce(self, division: Enrolment) -> None:
        """Pass on a division's news, less what another has said already."""
        reporter = self._reporter
        for say, lines in ((reporter.tell, division.news), (reporter.warn, division.warnings)):
            for line in lines:
                if line not in self._said:
                    self._said.add(line)
                    say(line)

    def _begin(self) -> list[Enrolment]:
        config, writer, tell = self._config, self._writer, self._reporter.tell
        self._seed = settle_seed(config, writer, self._reporter)
        divisions = self._enrol(writer)
        for name, bot in self._roster.bots.items():
            writer.save_version(name, bot)
        writer.save_contest(config.contest)
        for division in divisions:
            self._begin_division(division)
        writer.commit()
        if not any(division.plan.matches for division in divisions):
            stored = counted(writer.last_match_id(), "match")
            tell(f"Nothing left to play: {stored} in {config.database}")
        elif played := sum(division.played for division in divisions):
            tell(f"Resuming after {counted(played, 'match')}")
        return divisions

    def _begin_division(self, division: Enrolment) -> None:
        division.save(self._writer)
        if division.plan.matches:
            self._reporter.tell(str(division.plan))

    def _play_all(self, run: Run, divisions: list[Enrolment]) -> None:
        run.divisions = [each.planner.division.id for each in divisions]
        for index, division in enumerate(divisions):
            if division.plan.after:
                entered = with_field(self._config.divisions[index], self._config, run.writer)
                division = self._enrolment(entered, run.writer)
                self._announce(division)
                self._begin_division(division)
            run.play(division.planner, sum(each.plan.matches for each in divisions[index + 1 :]))
        if run.done:
            self._reporter.progress(self._config.name, run.done, run.done)


def with_field(division: Division, config: Config, store: Store) -> Division:
    """Give a division the bots that have qualified for it, in the order of their seeding."""
    if not division.qualify:
        return division
    # This loads NumPy, which a tournament with no later stage does without.
    from harness.analysis.leaderboard import leaderboard_of, qualifiers

    stored = {each.name: each for each in store.divisions if each.current}
    boards = [
        leaderboard_of(store, stored[name], by_trueskill=config.trueskill is not None)
        for name in division.qualify.sources
    ]
    field = qualifiers(boards, division.qualify.top, division.bots)
    return division._replace(bots=field, unseeded=frozenset())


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
