"""Builds and tries many bots at once, each as a job of a worker."""

import errno
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, json
from msgspec.structs import replace

from harness.authoring.checklist import Finding, check_all, for_fault
from harness.authoring.trials import Scenario, TrialRunner
from harness.config.settings import Config
from harness.contest.packages import with_packages
from harness.contest.recipes import advice_on_build_files
from harness.errors import HarnessError, UsageError
from harness.execution.executor import Executor
from harness.execution.jobs import Workplace
from harness.machine import lack_of_room
from harness.match.records import Conditions
from harness.paths import bots_folder, cache_folder, replacing
from harness.processes.builds import BuildError, BuildOverLimit
from harness.processes.sandbox import find_bubblewrap
from harness.reporter import Reporter
from harness.seeds import derive
from harness.storage.contents import FileStore
from harness.storage.rows import Problem
from harness.text import counted, shorten
from harness.versions.snapshot import Roster, Snapshot
from harness.versions.workspace import install

_NO_PACKAGES = "its packages could not be installed"
_FOR_PACKAGES = (
    "List only what the bot imports, by name, and in versions that the index has for Linux. "
    "A Python package must have a wheel."
)
_FOR_BUILD = (
    "Mend the first error in the build's output. A build runs on Linux with no network, and has "
    "only the files that were handed in."
)
_FOR_LARGE_BUILD = "Make the build smaller, or do the heavy work beforehand and hand in its result."


class Examination(Struct):
    """What became of one bot. Unless it is thorough, each finding's title is a game."""

    problem: Problem | None = None  # If it could not even be tried.
    findings: list[Finding] = []
    bot: Snapshot | None = None  # With its packages.
    build_failed: bool = False


def tables_of(name: str, bot: Snapshot, config: Config) -> dict[str, Conditions]:
    """The conditions of each division that a bot is entered for."""
    entered = {each.name: each.conditions for each in config.divisions if name in each.bots}
    return {
        division: replace(conditions, clocks=replace(conditions.clocks, **bot.manifest.time))
        for division, conditions in entered.items()
        if bot.manifest.plays(conditions)
    }


def settings_digest(config: Config) -> str:
    """A digest of the conditions and the limits under which a config's bots are tried."""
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
    """Build and start each bot, or put it through all of `check-bot`, in any order.

    A submission's build that has failed under the same settings is run only with `again`.
    """
    failures = _FailedBuilds(config)
    known = {} if again else {n: p for n, b in roster.bots.items() if (p := failures.get(n, b))}
    yield from ((name, Examination(problem)) for name, problem in known.items())
    work = [
        _Examine(name, roster._replace(bots={name: bot}), tables_of(name, bot, config), is_thorough)
        for name, bot in roster.bots.items()
        if name not in known
    ]
    if not work:
        return
    if config.sandbox:
        find_bubblewrap()
    if not is_thorough:
        reporter.tell(f"Building and starting {counted(len(work), 'submission')}")
    resources = replace(config.resources, reuse=False)
    with Executor(jobs).workers(Roster({}), resources, reporter) as pool:
        for done, (job, found) in enumerate(pool.run(work)):
            reporter.preparing(done, len(work))
            found = found if isinstance(found, Examination) else _DIED
            failures.note(job.name, roster.bots[job.name], found)
            yield job.name, found


_DIED = Examination(Problem("it could not be tried", "the process that looked after it died"))


class _FailedBuilds:
    """Keeps each submission's failed build in a file beside the database."""

    def __init__(self, config: Config) -> None:
        self._store, self._settings = (
            FileStore(bots_folder(config.database)),
            settings_digest(config),
        )

    def _path(self, name: str, bot: Snapshot) -> Path:
        return self._store.folder / "failed-builds" / derive(name, bot.label, self._settings)

    def get(self, name: str, bot: Snapshot) -> Problem | None:
        with suppress(OSError, ValueError):
            return json.decode(self._path(name, bot).read_bytes(), type=Problem)
        return None

    def note(self, name: str, bot: Snapshot, found: Examination) -> None:
        if found.build_failed and bot.is_handed_in:
            self._store.create()
            with replacing(self._path(name, bot)) as draft:
                draft.write_bytes(json.encode(found.problem))
        else:
            self._path(name, bot).unlink(missing_ok=True)


class _Examine(NamedTuple):
    name: str
    roster: Roster  # Of that bot alone.
    tables: Mapping[str, Conditions]  # By division.
    is_thorough: bool

    def run(self, workplace: Workplace) -> None:
        name, summary = self.name, _NO_PACKAGES
        try:
            bot = with_packages(self.roster.bots[name])
            summary = "it could not be built" if bot.manifest.build else "it could not be started"
            with install(self.roster._replace(bots={name: bot}), Reporter()) as (program,):
                summary = "it could not be started"
                runner = TrialRunner(program, bot, workplace.supervisor, "screening")
                findings = list((_checks if self.is_thorough else _starts)(runner, self.tables))
            found = Examination(None, [each._replace(record=None) for each in findings], bot)
        except (UsageError, OSError) as error:
            if getattr(error, "errno", 0) == errno.ENOSPC or lack_of_room(cache_folder()):
                message = f"there is no room in {cache_folder()}; is the disk full?"
                raise HarnessError(message) from None
            first, _, output = str(error).removeprefix(f"bot {name}: ").partition("\n")
            cause = first if isinstance(error, BuildOverLimit) else _complaint(output) or first
            problem = Problem(summary, cause, f"{first}\n{output}" if output else "")
            if isinstance(error, BuildError):
                problem = _with_advice(problem, self.roster.bots[name], error)
            elif summary == _NO_PACKAGES:
                problem = replace(problem, fix=_FOR_PACKAGES)
            found = Examination(problem, build_failed=isinstance(error, BuildError))
        workplace.report(found)


def _with_advice(problem: Problem, bot: Snapshot, error: BuildError) -> Problem:
    if isinstance(error, BuildOverLimit):
        return replace(problem, fix=_FOR_LARGE_BUILD)
    # In the cause, which every listing shows, since the error alone would mislead.
    own = advice_on_build_files(bot)
    return replace(
        problem, cause=f"{problem.cause}. {own}" if own else problem.cause, fix=_FOR_BUILD
    )


def problem_of(summary: str, finding: Finding) -> Problem:
    """Put a finding that is not `ok` into words."""
    if not (fault := finding.fault):
        return Problem(summary, finding.detail, fix=finding.fix)
    cause = f"{fault.kind}: {fault.message}"
    if complaint := _complaint(fault.stderr):
        cause += f" ({complaint})"
    return Problem(summary, cause, fault.stderr, finding.fix)


def _complaint(output: str) -> str:
    """The line of a log that best says what went wrong."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    named = (
        line for line in lines if re.search(r"^\S*(Error|Exception)\b|(?i:\berror\b\S*:)", line)
    )
    return shorten(next(named, "".join(lines[-1:])), 200)


def _starts(runner: TrialRunner, tables: Mapping[str, Conditions]) -> Iterator[Finding]:
    # For each game, the division that gives it the longest.
    by_patience = sorted(tables.values(), key=lambda each: each.clocks.startup_ms)
    for game, conditions in {each.game: each for each in by_patience}.items():
        fault = runner.greet(conditions)
        yield (
            Finding(
                "FAIL",
                game,
                "",
                runner.advice(fault) or for_fault(fault, runner.is_handed_in),
                fault,
            )
            if fault
            else Finding("ok", game)
        )


def _checks(runner: TrialRunner, tables: Mapping[str, Conditions]) -> Iterator[Finding]:
    return check_all(runner, [Scenario(name, conditions, 0) for name, conditions in tables.items()])
