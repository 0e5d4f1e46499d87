"""A tournament, from its config to the last stored match."""

import secrets

from msgspec.structs import replace

from harness.config.settings import Config, Division
from harness.execution.executor import Executor, warn_if_guessable
from harness.paths import bots_folder
from harness.reporter import Reporter
from harness.runs.enrollment import DivisionPlan, Enrollment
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
    """Plays what a config has left to play: it enrolls each division, and has the loop play it.

    `fresh` sets the stored results aside first. Without `benching`, no bot is ever benched.
    """

    def __init__(
        self,
        config: Config,
        roster: Roster,
        reporter: Reporter,
        *,
        fresh: bool = False,
        benching: bool = True,
    ) -> None:
        self._config = config
        self._roster = roster
        self._reporter = reporter
        self._fresh = fresh
        # In a closing run everyone plays equally many matches, which a bench would prevent.
        self._benching = benching and not config.contest.closing
        self._said: set[str] = set()

    def plan(self) -> list[DivisionPlan]:
        """Work out what `play` would play. Nothing is built, started or stored.

        Raises HarnessError if the database cannot be read.
        """
        config = self._config
        with read_store(None if self._fresh else config.database) as store:
            self._seed = config.seed or store.setting("drawn_seed") or "undrawn"
            return [enrollment.plan for enrollment in self._enroll_all(store)]

    def play(self, executor: Executor) -> int:
        """Play every division to its end, and return how many matches that took.

        The caller must be the database's `sole_writer`. Raises HarnessError if the run cannot go
        on, as when a bot cannot be built or the database cannot be written.
        """
        config, reporter = self._config, self._reporter
        warn_if_guessable(config.seed, config.sandbox, reporter)
        roster = FileStore(bots_folder(config.database)).add(self._roster)
        with executor.open(roster, config.resources, reporter) as pool:
            aside = set_aside(config.database) if self._fresh else None
            if aside:
                reporter.tell(f"The earlier results are now in {aside}")
            with write_store(config.database) as writer:
                self._writer = writer
                run = Run(pool, roster, config.resources, writer, reporter)
                self._play_all(run, self._begin())
        return run.done

    def _enroll_all(self, store: Store) -> list[Enrollment]:
        self._roster = with_stored_labels(self._roster, store)
        for name, bot in self._roster.bots.items():
            if bot.fingerprint.files and not any(store.versions(name)):
                self._reporter.tell(describe_version(name, bot, None))
        enrollments: dict[str, Enrollment] = {}
        for division in self._config.divisions:
            sources = division.qualify.sources if division.qualify else ()
            if all(enrollments[name].is_settled for name in sources):
                enrollment = self._enroll(_with_qualifiers(division, self._config, store), store)
            else:
                no_field = division._replace(bots=())
                enrollment = self._enroll(no_field, store, waiting=self._likely_plan(division))
            self._announce(enrollment)
            enrollments[division.name] = enrollment
        return list(enrollments.values())

    def _enroll(
        self, division: Division, store: Store, waiting: DivisionPlan | None = None
    ) -> Enrollment:
        return Enrollment(
            division, self._config, store, self._roster, self._seed, self._benching, waiting
        )

    def _likely_plan(self, division: Division) -> DivisionPlan:
        """Plan a division whose bots have yet to qualify, as if the first few listed had."""
        assert division.qualify
        sources, top = division.qualify
        likely = division._replace(bots=division.bots[: top * len(sources)])
        config = self._config._replace(contest=replace(self._config.contest, rematch={}))
        with read_store(None) as empty:
            plan = Enrollment(likely, config, empty, self._roster, self._seed, self._benching).plan
        return plan._replace(estimate=Estimate("about"), after=sources)

    def _announce(self, enrollment: Enrollment) -> None:
        """Report a division's news and warnings, except those that were reported already."""
        reporter = self._reporter
        for say, lines in ((reporter.tell, enrollment.news), (reporter.warn, enrollment.warnings)):
            for line in lines:
                if line not in self._said:
                    self._said.add(line)
                    say(line)

    def _begin(self) -> list[Enrollment]:
        """Enroll every division, and commit the seed, the versions and the fields."""
        config, writer = self._config, self._writer
        self._seed = settle_seed(config, writer, self._reporter)
        enrollments = self._enroll_all(writer)
        for name, bot in self._roster.bots.items():
            writer.save_version(name, bot)
        writer.save_contest(config.contest)
        for enrollment in enrollments:
            self._begin_division(enrollment)
        writer.commit()
        if not any(enrollment.plan.matches for enrollment in enrollments):
            stored = counted(writer.last_match_id(), "match")
            self._reporter.tell(f"Nothing left to play: {stored} in {config.database}")
        elif played := sum(enrollment.played for enrollment in enrollments):
            self._reporter.tell(f"Resuming after {counted(played, 'match')}")
        return enrollments

    def _begin_division(self, enrollment: Enrollment) -> None:
        enrollment.save(self._writer)
        if enrollment.plan.matches:
            self._reporter.tell(str(enrollment.plan))

    def _play_all(self, run: Run, enrollments: list[Enrollment]) -> None:
        config = self._config
        run.divisions = [enrollment.planner.division.id for enrollment in enrollments]
        for index, enrollment in enumerate(enrollments):
            if enrollment.plan.after:  # Its field is known only now, so enroll it again.
                division = _with_qualifiers(config.divisions[index], config, run.writer)
                enrollment = self._enroll(division, run.writer)
                self._announce(enrollment)
                self._begin_division(enrollment)
            later_matches = sum(later.plan.matches for later in enrollments[index + 1 :])
            run.play(enrollment.planner, later_matches)
        if run.done:
            self._reporter.progress(config.name, run.done, run.done)


def _with_qualifiers(division: Division, config: Config, store: Store) -> Division:
    """Give a division the bots that have qualified for it, in the order of their seeding."""
    if not division.qualify:
        return division
    # This loads NumPy, which a tournament with no later stage does without.
    from harness.analysis.leaderboard import leaderboard_of, qualifiers

    stored = {source.name: source for source in store.divisions if source.current}
    boards = [
        leaderboard_of(store, stored[name], by_trueskill=config.trueskill is not None)
        for name in division.qualify.sources
    ]
    field = qualifiers(boards, division.qualify.top, division.bots)
    return division._replace(bots=field, unseeded=frozenset())


def settle_seed(config: Config, writer: Writer, reporter: Reporter) -> str:
    """Return the tournament's seed, and save the commitment to it.

    If the config has no seed, one is drawn the first time, and kept in the database. So is the salt
    for aliases.
    """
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
