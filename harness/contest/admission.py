"""Decides which version of each submission plays, so that nobody's mistake stops the rest.

A version is admitted if it can be built, and answers `start` in its games. That is remembered, and
so is a failed build. A failure to start is not, since its cause may have been the machine's.
"""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from harness.config.settings import Config
from harness.contest.entrants import Roll, read_roll, with_contestants
from harness.contest.examination import Examination, examine, problem_of, settings_digest, tables_of
from harness.contest.grading import as_closing_run, field_digest, with_gauntlets
from harness.contest.hand_ins import read_hand_ins
from harness.contest.names import BotNames
from harness.errors import UsageError, suggest
from harness.reporter import Reporter
from harness.runs.roster import freeze_config
from harness.storage.rows import Problem, StoredContest
from harness.storage.store import Store
from harness.storage.versions import labels_by_merit, stored_snapshot
from harness.text import listed
from harness.versions.manifest import Variants
from harness.versions.snapshot import Roster, Snapshot
from harness.versions.workspace import is_built

NO_GAME = Problem("it plays none of the contest's games", fix="Check `games` in its bot.yaml.")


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
        """Read the hand-ins of the `roll`, or else of the config.

        Unless `closing` says, a closing run goes on for as long as nothing new is handed in.
        """
        roll = roll or read_roll(config)
        self._store, self._reporter = store, reporter
        self._config = config = with_contestants(config, roll.as_contest(store.contest, config))
        self._check_disqualified()
        self._roster = freeze_config(config, reporter)
        self._latest, lines = read_hand_ins(roll, config)
        digest = field_digest(lines, self._roster.bots)
        if closing or (closing is None and digest == store.contest.closing):
            self._config = as_closing_run(config, digest)
        self._before = {each.bot: each for each in store.contest.submissions}
        self._submissions = {each.bot: each for each in lines}
        self._playing: dict[str, Snapshot] = {}
        self._settings = settings_digest(config)
        self._former_names = defaultdict(list)
        names = BotNames(config.contest, config.bots)
        for former in config.contest.withdrawn:
            now = names.fitting(former)
            if len(now) == 1:
                self._former_names[now.pop()].append(former)

    def assume(self) -> tuple[Config, Roster]:
        """Assume that every submission works if it can be read. Nothing is built or started."""
        for name, submission in self._submissions.items():
            bot = self._earlier(name) if submission.problem else self._latest[name]
            if bot:
                self._playing[name] = bot
        return self._admitted()

    def examine(self, jobs: int | None, again: bool) -> tuple[Config, Roster]:
        """Build and start what is new. With `again`, builds that have failed are run too."""
        config = self._config
        names = [name for name in self._submissions if name not in config.contest.disqualified]
        latest = self._try({n: self._latest[n] for n in names if n in self._latest}, jobs, again)
        for name, (_, problem) in latest.items():
            self._submissions[name].problem = problem
        troubled = {name: self._earlier(name) for name in names if self._submissions[name].problem}
        earlier = self._try({name: bot for name, bot in troubled.items() if bot}, jobs, again)
        for name in names:
            new, old = (tried.get(name, (None, None))[0] for tried in (latest, earlier))
            if bot := old if old and not (new and self._covers(name, new, old)) else new:
                self._playing[name] = bot
        return self._admitted()

    def _check_disqualified(self) -> None:
        config, store = self._config, self._store
        present = [*config.bots, *(each.bot for each in config.contest.submissions)]
        # Its hand-in may have been taken away too.
        for name in config.contest.disqualified.keys() - {*present, *config.contest.withdrawn}:
            if not any(store.versions(name)):
                advice = suggest(name, present)
                raise UsageError(
                    f"{config.path}: disqualified: there is no bot called {name}; {advice}"
                )

    def _covers(self, name: str, new: Snapshot, old: Snapshot) -> bool:
        config = self._config
        return tables_of(name, new, config).keys() >= tables_of(name, old, config).keys()

    def _try(
        self, bots: Mapping[str, Snapshot], jobs: int | None, again: bool
    ) -> dict[str, tuple[Snapshot | None, Problem | None]]:
        """By name: the bot, for just the games that it can start, and what is wrong with it."""
        config, untried = self._config, {}
        tried: dict[str, tuple[Snapshot | None, Problem | None]] = {}
        for name in bots:
            bot = self._with_stored_packages(name, bots[name])
            if not any(bot.manifest.plays(division.conditions) for division in config.divisions):
                tried[name] = None, NO_GAME
            elif self._was_admitted(name, bot) and is_built(bot, config.sandbox):
                tried[name] = bot, None
            else:
                untried[name] = bot
        roster, reporter = self._roster._replace(bots=untried), self._reporter
        for name, found in examine(
            roster, config, reporter, is_thorough=False, again=again, jobs=jobs
        ):
            tried[name] = _verdict(found)
        return tried

    def _was_admitted(self, name: str, bot: Snapshot) -> bool:
        before = self._before.get(name)
        return bool(
            before
            and before.playing == bot.label
            and not (before.problem and before.version == bot.label)
            and not bot.requirements
            and self._store.contest.admitted_under == self._settings
        )

    def _with_stored_packages(self, name: str, bot: Snapshot) -> Snapshot:
        """A version keeps the packages that it was first given, whatever the index has now."""
        stored = bot.requirements and self._stored(name, bot.label)
        return replace(stored, manifest=bot.manifest) if stored else bot

    def _earlier(self, name: str) -> Snapshot | None:
        """The version that played last, or if that only ever faulted, the last that did better."""
        submission = self._submissions[name]
        stored = (
            self._stored(owner, label)
            for owner in (name, *self._former_names[name])
            for label in labels_by_merit(self._store, owner)
            if label != submission.version
        )
        return None if submission.is_absent else next(filter(None, stored), None)

    def _stored(self, name: str, label: str) -> Snapshot | None:
        with suppress(UsageError):
            version = self._store.version(name, label)
            bot = version and stored_snapshot(self._config.database, self._store, version)
            # A bot of the config's own may once have had this name.
            return bot if bot and bot.is_handed_in else None
        return None

    def _admitted(self) -> tuple[Config, Roster]:
        config, contest = self._config, self._config.contest
        for name, submission in self._submissions.items():
            submission.playing = self._playing[name].label if name in self._playing else None
        bots = self._roster.bots | self._playing
        divisions = tuple(
            division._replace(
                bots=tuple(
                    name
                    for name in division.bots
                    if name in bots
                    and name not in contest.disqualified
                    and bots[name].manifest.plays(division.conditions)
                )
            )
            for division in config.divisions
        )
        contest = replace(
            contest, submissions=list(self._submissions.values()), admitted_under=self._settings
        )
        self._report(contest)
        config = with_gauntlets(config._replace(divisions=divisions, contest=contest))
        entered = {name: bots[name] for division in config.divisions for name in division.bots}
        return config, self._roster._replace(bots=entered)

    def _report(self, contest: StoredContest) -> None:
        """Warn of every problem, on every run. A remark is made once for each version."""
        reporter, earlier = self._reporter, self._store.contest
        if contest.closing not in ("", earlier.closing):
            reporter.tell("The closing run begins, on deals of its own")
        elif earlier.closing and not contest.closing:
            reporter.warn(
                "the bots have changed since the closing run; `harness grade` plays a new one"
            )
        for name, submission in self._submissions.items():
            before, problem = self._before.get(name), submission.problem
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
        bare = sorted(self._submissions.keys() - {*absent, *(contest.aliases or ())})
        if contest.aliases is not None and bare:
            reporter.warn(f"no alias is listed for {listed(bare, most=10)}; the pages make one up")
        for group in contest.identical():
            reporter.warn(f"{listed(group, most=10)} have handed in the same program")

    def _report_on_lists(self) -> None:
        """Warn of the divisions that list entrants by name, and get one wrong or miss one."""
        known, named = {*self._submissions, *self._config.bots}, set()
        for division in self._config.divisions:
            for name in (name for name in division.bots if name not in known):
                advice = suggest(name, sorted(known))
                self._reporter.warn(
                    f"{division.name} lists {name}, who has handed nothing in; {advice}"
                )
            if not (division.unseeded or division.qualify):
                named |= self._submissions.keys() & division.bots
        entered = {name for division in self._config.divisions for name in division.bots}
        readable = self._latest.keys() - self._config.contest.disqualified.keys()
        missed = sorted(readable - (named or entered))
        if missed:
            self._reporter.warn(
                f"the divisions that list their `bots` leave out {listed(missed, most=10)}; "
                "the word `submissions` there stands for every hand-in"
            )


def _verdict(found: Examination) -> tuple[Snapshot | None, Problem | None]:
    if not found.bot:
        return None, found.problem
    bot, failed = found.bot, [each for each in found.findings if each.fault]
    if not failed:
        return bot, None
    started = [each.title for each in found.findings if not each.fault]
    if not started:
        return None, problem_of("it could not be started", failed[0])
    games = {game: bot.manifest.games.get(game, Variants()) for game in started}
    problem = problem_of(f"it could not be started for {failed[0].title}", failed[0])
    return replace(bot, manifest=replace(bot.manifest, games=games)), problem
