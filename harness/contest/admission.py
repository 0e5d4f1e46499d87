"""Decides which version of each submission plays, so that nobody's mistake stops the rest.

A version is admitted if it can be built, and answers `start` in its games. That is remembered. A
failure is not, since its cause may have been the machine's, so each run tries it again.
"""

from collections.abc import Iterable
from functools import cached_property

from msgspec import json
from msgspec.structs import replace

from harness.contest.examiner import Examination, examine, problem_of, tables_of
from harness.errors import suggest
from harness.paths import bots_folder
from harness.reporter import Reporter
from harness.roster.snapshot import FileStore
from harness.roster.spec import BotSpec, from_json
from harness.roster.workspace import Workspace
from harness.seeds import derive
from harness.storage.rows import Problem, Submission
from harness.storage.store import Store
from harness.text import counted, listed
from harness.tournament.settings import Config

NO_GAME = Problem("it plays none of the contest's games", fix="Check `games` in its bot.yaml.")


class Admission:
    """Turns a config as it was read into the one that is played."""

    def __init__(self, config: Config, store: Store, reporter: Reporter) -> None:
        self._config, self._store, self._reporter = config, store, reporter
        self._before = {each.bot: each for each in store.contest.submissions}
        self._submissions = {each.bot: replace(each) for each in config.contest.submissions}
        self._playing: dict[str, BotSpec] = {}
        self._files = FileStore(bots_folder(config.database))
        limits = ([each.conditions for each in config.divisions], config.resources, config.sandbox)
        self._limits = derive(json.encode(limits).decode())

    def assume(self) -> Config:
        """Assume that every submission works if it can be read. Nothing is built or started."""
        for name, submission in self._submissions.items():
            bot = self._earlier(name) if submission.problem else self._config.bots[name]
            if bot:
                self._playing[name] = bot
        return self._admitted()

    def examine(self, jobs: int | None) -> Config:
        config = self._config
        names = [name for name in self._submissions if name not in config.contest.disqualified]
        latest = self._try([config.bots[name] for name in names if name in config.bots], jobs)
        for name, (_, problem) in latest.items():
            self._submissions[name].problem = problem
        troubled = (name for name in names if self._submissions[name].problem)
        earlier = self._try(filter(None, map(self._earlier, troubled)), jobs)
        for name in names:
            new, old = (tried.get(name, (None, None))[0] for tried in (latest, earlier))
            if bot := old if old and not (new and self._covers(new, old)) else new:
                self._playing[name] = bot
        return self._admitted()

    @cached_property
    def _workspace(self) -> Workspace:
        return Workspace((), self._config.sandbox, self._reporter)

    def _covers(self, new: BotSpec, old: BotSpec) -> bool:
        return tables_of(new, self._config).keys() >= tables_of(old, self._config).keys()

    def _try(
        self, bots: Iterable[BotSpec], jobs: int | None
    ) -> dict[str, tuple[BotSpec | None, Problem | None]]:
        """By name: the bot, for just the games that it can start, and what is wrong with it."""
        config, untried = self._config, []
        tried: dict[str, tuple[BotSpec | None, Problem | None]] = {}
        for bot in map(self._with_stored_packages, bots):
            if not any(bot.plays(division.conditions.game) for division in config.divisions):
                tried[bot.name] = None, NO_GAME
            elif self._was_admitted(bot) and self._workspace.is_built(bot):
                tried[bot.name] = bot, None
            else:
                untried.append(bot)
        if untried:
            self._reporter.tell(f"Building and starting {counted(len(untried), 'submission')}")
        for bot, found in examine(untried, config, False, jobs, self._reporter):
            tried[bot.name] = _verdict(found)
        return tried

    def _was_admitted(self, bot: BotSpec) -> bool:
        before, label = self._before.get(bot.name), bot.snapshot.label
        return bool(
            before
            and before.playing == label
            and not (before.problem and before.version == label)
            and not bot.packages
            and self._store.contest.admitted_under == self._limits
        )

    def _with_stored_packages(self, bot: BotSpec) -> BotSpec:
        """A version keeps the packages that it was first given, whatever the index has now."""
        stored = bot.packages and self._stored(bot.name, bot.snapshot.label)
        return replace(stored, games=bot.games) if stored else bot

    def _earlier(self, name: str) -> BotSpec | None:
        """The version that played last, or if that only ever faulted, the last that did better."""
        before, version = self._before.get(name), self._submissions[name].version
        labels = [before and before.playing, *(each.label for each in self._store.versions(name))]
        entrants = [e for each in self._store.divisions for e in each.entrants if e.bot == name]
        hopeless = {each.version for each in entrants if each.matches}
        hopeless -= {each.version for each in entrants if each.faults_in_a_row < each.matches}
        earlier = [label for label in labels if label and label != version]
        stored = (self._stored(name, label) for label in sorted(earlier, key=hopeless.__contains__))
        return next(filter(None, stored), None)

    def _stored(self, name: str, label: str) -> BotSpec | None:
        for version in self._store.versions(name):
            if version.label == label and version.stored_at:
                bot = self._store.frozen(version)
                if bot.is_handed_in and all(
                    self._files.has(f.digest) for f in bot.snapshot.files.values()
                ):
                    return self._files.reading_from_here(bot)
        return None

    def _admitted(self) -> Config:
        config, contest = self._config, self._config.contest
        for name, submission in self._submissions.items():
            submission.playing = (
                self._playing[name].snapshot.label if name in self._playing else None
            )
        self._report()
        bots = {name: bot for name, bot in config.bots.items() if not bot.is_handed_in}
        bots |= self._playing
        divisions = tuple(
            division._replace(
                bots=tuple(
                    name
                    for name in division.bots
                    if name in bots
                    and name not in contest.disqualified
                    and bots[name].plays(division.conditions.game)
                )
            )
            for division in config.divisions
        )
        withdrawn = {*self._store.contest.withdrawn, *self._before} - {*self._submissions, *bots}
        contest = replace(
            contest,
            submissions=list(self._submissions.values()),
            withdrawn=sorted(withdrawn),
            admitted_under=self._limits,
        )
        return config._replace(bots=bots, divisions=divisions, contest=contest)

    def _report(self) -> None:
        """Warn of every problem, on every run. A remark is made once for each version."""
        reporter, contest = self._reporter, self._config.contest
        for name, submission in self._submissions.items():
            before, problem = self._before.get(name), submission.problem
            if not before or before.version != submission.version:
                for remark in submission.remarks:
                    reporter.tell(f"{name}: {remark}")
            if problem and name not in contest.disqualified:
                reporter.warn(f"{name} {fate_of(submission)}, since {problem}")
        known = {*self._submissions, *self._config.bots}
        for division in self._config.divisions:
            for name in (name for name in division.bots if name not in known):
                advice = suggest(name, sorted(known))
                reporter.warn(f"{division.name} lists {name}, who has handed nothing in; {advice}")
        if contest.aliases is not None and (
            bare := sorted(self._submissions.keys() - contest.aliases)
        ):
            reporter.warn(f"no alias is listed for {listed(bare, most=10)}; the pages make one up")
        for group in contest.identical():
            reporter.warn(f"{listed(group, most=10)} have handed in the same program")


def fate_of(submission: Submission) -> str:
    """Say what a submission's problem has led to."""
    if not submission.playing:
        return "is excluded"
    if submission.playing == submission.version:
        return "plays only some of the games"
    return f"plays on as its earlier version {submission.playing}"


def _verdict(found: Examination) -> tuple[BotSpec | None, Problem | None]:
    if found.problem:
        return None, found.problem
    bot, failed = from_json(found.bot), [each for each in found.findings if each.fault]
    if not failed:
        return bot, None
    if not (games := tuple(each.title for each in found.findings if not each.fault)):
        return None, problem_of("it could not be started", failed[0])
    return replace(bot, games=games), problem_of(
        f"it could not be started for {failed[0].title}", failed[0]
    )
