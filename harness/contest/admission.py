"""Decides which version of each submission plays, so that nobody's mistake stops the rest.

A version is admitted if it can be built, and answers `start` in its games. An admission is
remembered, and so is a failed build. A failure to start is not, since the machine may have caused
it.
"""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from harness.config.settings import Config, Division
from harness.contest.entrants import Roll, read_roll, with_contestants
from harness.contest.examination import (
    NO_GAME,
    Examination,
    conditions_for,
    examine,
    problem_of,
    settings_digest,
)
from harness.contest.grading import as_closing_run, field_digest, with_gauntlets
from harness.contest.hand_ins import read_hand_ins
from harness.contest.names import BotNames
from harness.errors import UsageError, suggest
from harness.reporter import Reporter
from harness.runs.roster import freeze_config
from harness.storage.contest_rows import Problem, StoredContest
from harness.storage.store import Store
from harness.storage.versions import fallback_labels, stored_snapshot
from harness.text import listed
from harness.versions.manifest import Variants
from harness.versions.snapshot import Roster, Snapshot
from harness.versions.workspace import is_built


class _Verdict(NamedTuple):
    """What trying one version showed. One that starts in only some games has both fields."""

    bot: Snapshot | None = None  # Limited to the games that it can start. None if there are none.
    problem: Problem | None = None


class Admission:
    """Turns a config as it was read into the one that is played, and freezes its bots."""

    def __init__(
        self,
        config: Config,
        store: Store,
        reporter: Reporter,
        roll: Roll | None = None,
        closing: bool | None = None,
    ) -> None:
        """Read the hand-ins of the `roll`, which by default is read from the config.

        `closing` says whether this is the closing run. With None, a closing run that has begun
        goes on unless a bot has changed. Raises UsageError for a mistake of the organizer's.
        """
        roll = roll or read_roll(config)
        config = with_contestants(config, roll.as_contest(store.contest, config))
        self._config = config
        self._store = store
        self._reporter = reporter
        self._check_disqualified()
        self._roster = freeze_config(config, reporter)
        self._latest, submissions = read_hand_ins(roll, config)
        digest = field_digest(submissions, self._roster.bots)
        if closing is None:
            closing = digest == store.contest.closing
        if closing:
            self._config = as_closing_run(config, digest)
        self._last_run = {each.bot: each for each in store.contest.submissions}
        self._submissions = {each.bot: each for each in submissions}
        self._playing: dict[str, Snapshot] = {}
        self._settings = settings_digest(config)
        self._former_names = _former_names(config)

    def assume(self) -> tuple[Config, Roster]:
        """Return the config to play and its bots, assuming that every readable hand-in works.

        Nothing is built or started. Raises UsageError if a threshold cannot be played.
        """
        for name, submission in self._submissions.items():
            bot = self._earlier(name) if submission.problem else self._latest[name]
            if bot:
                self._playing[name] = bot
        return self._admitted()

    def examine(self, jobs: int | None, again: bool) -> tuple[Config, Roster]:
        """Build and start the new versions, and return the config to play and its bots.

        With `again`, builds that have failed are run too. Raises UsageError if a threshold cannot
        be played, and HarnessError if this machine cannot try bots.
        """
        disqualified = self._config.contest.disqualified
        names = [name for name in self._submissions if name not in disqualified]
        readable = {name: self._latest[name] for name in names if name in self._latest}
        latest = self._try(readable, jobs, again)
        for name, verdict in latest.items():
            self._submissions[name].problem = verdict.problem
        fallbacks = {name: self._earlier(name) for name in names if self._submissions[name].problem}
        earlier = self._try({name: bot for name, bot in fallbacks.items() if bot}, jobs, again)
        for name in names:
            new = latest.get(name, _Verdict()).bot
            old = earlier.get(name, _Verdict()).bot
            bot = self._choose(name, new, old)
            if bot:
                self._playing[name] = bot
        return self._admitted()

    def _check_disqualified(self) -> None:
        """Raise UsageError if `disqualified` names a bot that the contest has never had."""
        config = self._config
        present = [*config.bots, *(each.bot for each in config.contest.submissions)]
        # The organizer may have removed a disqualified bot's hand-in.
        for name in config.contest.disqualified.keys() - {*present, *config.contest.withdrawn}:
            if not any(self._store.versions(name)):
                advice = suggest(name, present)
                raise UsageError(
                    f"{config.path}: disqualified: there is no bot called {name}; {advice}"
                )

    def _choose(self, name: str, new: Snapshot | None, old: Snapshot | None) -> Snapshot | None:
        """Prefer the new version, unless the old one can play in a division that it cannot."""
        if not (new and old):
            return new or old
        new_divisions = conditions_for(name, new, self._config).keys()
        old_divisions = conditions_for(name, old, self._config).keys()
        return new if new_divisions >= old_divisions else old

    def _try(
        self, bots: Mapping[str, Snapshot], jobs: int | None, again: bool
    ) -> dict[str, _Verdict]:
        """Return a verdict on each bot. Those that were admitted before are not started again."""
        config = self._config
        verdicts = {}
        untried = {}
        for name in bots:
            bot = self._with_stored_packages(name, bots[name])
            if not any(bot.manifest.plays(division.conditions) for division in config.divisions):
                verdicts[name] = _Verdict(problem=NO_GAME)
            elif self._was_admitted(name, bot) and is_built(bot, config.sandbox):
                verdicts[name] = _Verdict(bot)
            else:
                untried[name] = bot
        roster = self._roster._replace(bots=untried)
        examined = examine(
            roster, config, self._reporter, is_thorough=False, again=again, jobs=jobs
        )
        return verdicts | {name: _verdict(examination) for name, examination in examined}

    def _was_admitted(self, name: str, bot: Snapshot) -> bool:
        """Whether the last run played this version in all its games, under the same settings."""
        before = self._last_run.get(name)
        return bool(
            before
            and before.playing == bot.label
            and not (before.problem and before.version == bot.label)
            and not bot.requirements
            and self._store.contest.admitted_under == self._settings
        )

    def _with_stored_packages(self, name: str, bot: Snapshot) -> Snapshot:
        """Give a version the packages that it was stored with, whatever the index has now."""
        stored = self._stored(name, bot.label) if bot.requirements else None
        return replace(stored, manifest=bot.manifest) if stored else bot

    def _earlier(self, name: str) -> Snapshot | None:
        """Find the version to fall back on, which may be stored under a former name.

        That is the last to have played, but one that faulted in every match is the last resort.
        """
        submission = self._submissions[name]
        if submission.is_absent:
            return None
        for owner in (name, *self._former_names.get(name, ())):
            for label in fallback_labels(self._store, owner):
                if label == submission.version:
                    continue
                if bot := self._stored(owner, label):
                    return bot
        return None

    def _stored(self, name: str, label: str) -> Snapshot | None:
        """Load a version that was handed in. Returns None if its files are not in the store."""
        with suppress(UsageError):
            version = self._store.version(name, label)
            if not version:
                return None
            bot = stored_snapshot(self._config.database, self._store, version)
            # One of the config's own bots may once have had this name.
            if bot and bot.is_handed_in:
                return bot
        return None

    def _admitted(self) -> tuple[Config, Roster]:
        """Report on the submissions, and return the config and the roster of those that play."""
        config = self._config
        for name, submission in self._submissions.items():
            submission.playing = self._playing[name].label if name in self._playing else None
        contest = replace(
            config.contest,
            submissions=list(self._submissions.values()),
            admitted_under=self._settings,
        )
        bots = self._roster.bots | self._playing

        def with_admitted_bots(division: Division) -> Division:
            allowed = [
                name for name in division.bots if name in bots and name not in contest.disqualified
            ]
            able = [name for name in allowed if bots[name].manifest.plays(division.conditions)]
            return division._replace(bots=tuple(able))

        divisions = tuple(map(with_admitted_bots, config.divisions))
        self._report(contest)
        config = with_gauntlets(config._replace(divisions=divisions, contest=contest))
        entered = {name: bots[name] for division in config.divisions for name in division.bots}
        return config, self._roster._replace(bots=entered)

    def _report(self, contest: StoredContest) -> None:
        """Warn of every problem, on every run. A remark is made once for each version."""
        reporter = self._reporter
        earlier = self._store.contest
        if contest.closing and contest.closing != earlier.closing:
            reporter.tell("The closing run begins, on deals of its own")
        elif earlier.closing and not contest.closing:
            reporter.warn(
                "the bots have changed since the closing run; `harness grade` plays a new one"
            )
        for name, submission in self._submissions.items():
            before = self._last_run.get(name)
            problem = submission.problem
            if not before or before.version != submission.version:
                for remark in submission.remarks:
                    reporter.tell(f"{name}: {remark}")
            if problem and not (submission.is_absent or name in contest.disqualified):
                reporter.warn(f"{name} {submission.fate}, since {problem}")
        absent = [name for name, each in self._submissions.items() if each.is_absent]
        if absent:
            reporter.warn(f"nothing was handed in by {listed(absent, most=10)}")
        for hand_in in contest.unmatched:
            reporter.warn(
                f"{hand_in} does not play, since it fits nobody on the class list, or several"
            )
        self._report_on_lists()
        without_alias = sorted(self._submissions.keys() - {*absent, *(contest.aliases or ())})
        if contest.aliases is not None and without_alias:
            reporter.warn(
                f"no alias is listed for {listed(without_alias, most=10)}; the pages make one up"
            )
        for group in contest.identical():
            reporter.warn(f"{listed(group, most=10)} have handed in the same program")

    def _report_on_lists(self) -> None:
        """Warn if the divisions' lists of `bots` have an unknown name, or leave an entrant out."""
        known = {*self._submissions, *self._config.bots}
        listed_by_name: set[str] = set()
        for division in self._config.divisions:
            for name in division.bots:
                if name not in known:
                    advice = suggest(name, sorted(known))
                    self._reporter.warn(
                        f"{division.name} lists {name}, who has handed nothing in; {advice}"
                    )
            if not (division.unseeded or division.qualify):
                listed_by_name |= self._submissions.keys() & division.bots
        entered = {name for division in self._config.divisions for name in division.bots}
        readable = self._latest.keys() - self._config.contest.disqualified.keys()
        missed = sorted(readable - (listed_by_name or entered))
        if missed:
            self._reporter.warn(
                f"the divisions that list their `bots` leave out {listed(missed, most=10)}; "
                "the word `submissions` there stands for every hand-in"
            )


def _former_names(config: Config) -> dict[str, list[str]]:
    """Return, by bot, the names that its entrant's submissions had in earlier runs."""
    names = BotNames(config.contest, config.bots)
    former_names = defaultdict(list)
    for former in config.contest.withdrawn:
        present = names.fitting(former)
        if len(present) == 1:
            former_names[present.pop()].append(former)
    return former_names


def _verdict(examination: Examination) -> _Verdict:
    bot = examination.bot
    if not bot:
        return _Verdict(problem=examination.problem)
    failed = [finding for finding in examination.findings if finding.fault]
    if not failed:
        return _Verdict(bot)
    started = [finding.title for finding in examination.findings if not finding.fault]
    if not started:
        return _Verdict(problem=problem_of("it could not be started", failed[0]))
    games = {game: bot.manifest.games.get(game, Variants()) for game in started}
    problem = problem_of(f"it could not be started for {failed[0].title}", failed[0])
    return _Verdict(replace(bot, manifest=replace(bot.manifest, games=games)), problem)
