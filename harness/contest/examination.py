"""Builds and tries many bots at once. Each bot is one job for a worker."""

import errno
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, json
from msgspec.structs import replace

from harness.authoring.checklist import Finding, advice_for_fault, check_all
from harness.authoring.trials import Scenario, TrialRunner
from harness.config.settings import Config
from harness.contest.packages import with_packages
from harness.contest.recipes import advice_on_build_files
from harness.errors import HarnessError, UsageError
from harness.execution.executor import Executor
from harness.execution.jobs import Workplace
from harness.machine import why_disk_is_full
from harness.match.records import Conditions
from harness.paths import bots_folder, cache_folder, replacing
from harness.processes.builds import BuildError, BuildOverLimit
from harness.processes.sandbox import find_bubblewrap
from harness.reporter import Reporter
from harness.seeds import derive
from harness.storage.contents import FileStore
from harness.storage.contest_rows import Problem
from harness.text import counted, shorten
from harness.versions.snapshot import Roster, Snapshot
from harness.versions.workspace import install

NO_GAME = Problem("it plays none of the contest's games", fix="Check `games` in its bot.yaml.")

_WORKER_DIED = Problem("it could not be tried", "the process that looked after it died")
_NO_PACKAGES = "its packages could not be installed"
_NOT_BUILT = "it could not be built"
_NOT_STARTED = "it could not be started"
_PACKAGES_FIX = (
    "List only what the bot imports, by name, and in versions that the index has for Linux. "
    "A Python package must have a wheel."
)
_BUILD_FIX = (
    "Mend the first error in the build's output. A build runs on Linux with no network, and has "
    "only the files that were handed in."
)
_LARGE_BUILD_FIX = "Make the build smaller, or do the heavy work beforehand and hand in its result."


class Examination(Struct):
    """The outcome of building and trying one bot.

    If the bot was only started, and not checked thoroughly, each finding's title is a game's name.
    """

    problem: Problem | None = None  # If it could not even be tried.
    findings: list[Finding] = []
    bot: Snapshot | None = None  # With its packages added. None if there is a `problem`.
    build_failed: bool = False


def conditions_for(name: str, bot: Snapshot, config: Config) -> dict[str, Conditions]:
    """Return, by division, the conditions that a bot plays under, with its own time odds."""
    entered = {each.name: each.conditions for each in config.divisions if name in each.bots}
    return {
        division: replace(conditions, clocks=replace(conditions.clocks, **bot.manifest.time))
        for division, conditions in entered.items()
        if bot.manifest.plays(conditions)
    }


def settings_digest(config: Config) -> str:
    """Return a digest of the conditions and limits under which a config's bots are tried."""
    limits = ([each.conditions for each in config.divisions], config.resources, config.sandbox)
    return derive(json.encode(limits).decode())


def examine(
    roster: Roster,
    config: Config,
    reporter: Reporter,
    *,
    is_thorough: bool,
    again: bool,
    jobs: int | None,
) -> Iterator[tuple[str, Examination]]:
    """Build and start each bot, and yield its name and the outcome, in any order.

    With `is_thorough`, each bot goes through all of `check-bot`. A submission's build that has
    failed under the same settings is run only with `again`. Raises HarnessError if the machine is
    to blame, as when the disk is full or the sandbox is missing.
    """
    failed_builds = _FailedBuilds(config)
    work = []
    for name, bot in roster.bots.items():
        known_problem = None if again else failed_builds.get(name, bot)
        if known_problem:
            yield name, Examination(known_problem)
        else:
            alone = roster._replace(bots={name: bot})
            conditions = conditions_for(name, bot, config)
            work.append(_ExamineJob(name, alone, conditions, is_thorough, config.resources.memory))
    if not work:
        return
    if config.sandbox:
        find_bubblewrap()
    if not is_thorough:
        reporter.tell(f"Building and starting {counted(len(work), 'submission')}")
    resources = replace(config.resources, reuse=False)
    with Executor(jobs).workers(Roster({}), resources, reporter) as pool:
        for done, (job, reply) in enumerate(pool.run(work)):
            reporter.preparing(done, len(work))
            examination = reply if isinstance(reply, Examination) else Examination(_WORKER_DIED)
            failed_builds.update(job.name, roster.bots[job.name], examination)
            yield job.name, examination


class _FailedBuilds:
    """Keeps each submission's failed build in a file beside the database."""

    def __init__(self, config: Config) -> None:
        self._store = FileStore(bots_folder(config.database))
        self._settings = settings_digest(config)

    def _path(self, name: str, bot: Snapshot) -> Path:
        return self._store.folder / "failed-builds" / derive(name, bot.label, self._settings)

    def get(self, name: str, bot: Snapshot) -> Problem | None:
        """Return why this version's build failed, or None if no failure is kept."""
        with suppress(OSError, ValueError):
            return json.decode(self._path(name, bot).read_bytes(), type=Problem)
        return None

    def update(self, name: str, bot: Snapshot, examination: Examination) -> None:
        """Keep a submission's failed build, or forget an earlier failure."""
        if examination.build_failed and bot.is_handed_in:
            self._store.create()
            with replacing(self._path(name, bot)) as draft:
                draft.write_bytes(json.encode(examination.problem))
        else:
            self._path(name, bot).unlink(missing_ok=True)


class _ExamineJob(NamedTuple):
    """The job that builds and tries one bot in a worker."""

    name: str
    roster: Roster  # Holds that bot alone.
    conditions: Mapping[str, Conditions]  # By division.
    is_thorough: bool
    memory: int | None

    def run(self, workplace: Workplace) -> None:
        """Report the bot's `Examination`."""
        summary = _NO_PACKAGES  # What an error would mean at the present step.
        try:
            bot = with_packages(self.roster.bots[self.name])
            summary = _NOT_BUILT if bot.manifest.build else _NOT_STARTED
            roster = self.roster._replace(bots={self.name: bot})
            with install(roster, Reporter(), memory=self.memory) as (program,):
                summary = _NOT_STARTED
                runner = TrialRunner(program, bot, workplace.supervisor, "screening")
                check = _check_thoroughly if self.is_thorough else _start_each_game
                findings = [each._replace(record=None) for each in check(runner, self.conditions)]
            examination = Examination(findings=findings, bot=bot)
        except (UsageError, OSError) as error:
            if getattr(error, "errno", 0) == errno.ENOSPC or why_disk_is_full(cache_folder()):
                message = f"there is no room in {cache_folder()}; is the disk full?"
                raise HarnessError(message) from None
            problem = self._problem(summary, error)
            examination = Examination(problem, build_failed=isinstance(error, BuildError))
        workplace.report(examination)

    def _problem(self, summary: str, error: Exception) -> Problem:
        headline, _, output = str(error).removeprefix(f"bot {self.name}: ").partition("\n")
        details = f"{headline}\n{output}" if output else ""
        if isinstance(error, BuildOverLimit):
            return Problem(summary, headline, details, _LARGE_BUILD_FIX)
        cause = _error_line(output) or headline
        if isinstance(error, BuildError):
            # The advice goes in the cause, which every listing shows. The error alone misleads.
            advice = advice_on_build_files(self.roster.bots[self.name])
            return Problem(summary, f"{cause}. {advice}" if advice else cause, details, _BUILD_FIX)
        return Problem(summary, cause, details, _PACKAGES_FIX if summary == _NO_PACKAGES else "")


def problem_of(summary: str, finding: Finding) -> Problem:
    """Turn a failure or a warning of `check-bot` into a problem with this summary."""
    fault = finding.fault
    if not fault:
        return Problem(summary, finding.detail, fix=finding.fix)
    cause = f"{fault.kind}: {fault.message}"
    if error_line := _error_line(fault.stderr):
        cause += f" ({error_line})"
    return Problem(summary, cause, fault.stderr, finding.fix)


def _error_line(output: str) -> str:
    """Return the first line of a log that names an error, or else the log's last line."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    for line in lines:
        if re.search(r"^\S*(Error|Exception)\b|(?i:\berror\b\S*:)", line):
            return shorten(line, 200)
    return shorten(lines[-1], 200) if lines else ""


def _start_each_game(runner: TrialRunner, divisions: Mapping[str, Conditions]) -> Iterator[Finding]:
    """Send `start` once for each game, under the longest start-up time of its divisions."""
    longest_last = sorted(divisions.values(), key=lambda each: each.clocks.startup_ms)
    for game, conditions in {each.game: each for each in longest_last}.items():
        fault = runner.greet(conditions)
        if fault:
            fix = runner.advice(fault) or advice_for_fault(fault, runner.is_handed_in)
            yield Finding("FAIL", game, "", fix, fault)
        else:
            yield Finding("ok", game)


def _check_thoroughly(
    runner: TrialRunner, divisions: Mapping[str, Conditions]
) -> Iterator[Finding]:
    return check_all(
        runner, [Scenario(name, conditions, 0) for name, conditions in divisions.items()]
    )
