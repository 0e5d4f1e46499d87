"""Builds and tries many bots at once, each in the care of an examiner process.

An examiner is a process of its own because it supervises bots, and a supervisor ends every child
that it does not know. It takes frames on stdin and answers on stdout, as a worker does.
"""

import errno
import fcntl
import os
import re
import selectors
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct, msgpack
from msgspec.structs import replace

from harness.authoring.checklist import Checklist, Finding, for_fault
from harness.authoring.trials import Scenario, TrialRunner, on_match_cores
from harness.errors import HarnessError, UsageError
from harness.execution import frames
from harness.machine import available_cores, lack_of_room
from harness.match.records import Clocks, Conditions
from harness.paths import cache_folder, locked
from harness.processes.bot_process import ResourceLimits
from harness.processes.keeper import GuardedProcess
from harness.processes.sandbox import find_bubblewrap
from harness.processes.supervisor import Supervisor
from harness.reporter import Reporter
from harness.roster.snapshot import Roster
from harness.roster.spec import BotSpec, from_json, to_json
from harness.roster.workspace import Workspace
from harness.storage.rows import Problem
from harness.submissions.packages import with_packages
from harness.text import shorten
from harness.tournament.settings import Config


class _Job(Struct):
    bot: str  # As JSON, like the `neighbors`, which are only kept out of its sight.
    neighbors: list[str]
    private: list[bytes]
    sandbox: bool
    resources: ResourceLimits
    tables: dict[str, Conditions]  # By division.
    is_thorough: bool


class Examination(Struct):
    """What became of one bot. Unless it is thorough, each finding's title is a game."""

    problem: Problem | None = None  # If it could not even be tried.
    findings: list[Finding] = []
    bot: str = ""  # As JSON, with its packages.
    error: str = ""  # The machine's failure, which ends the run.


def tables_of(bot: BotSpec, config: Config) -> dict[str, Conditions]:
    """The conditions of each division that a bot is entered for."""
    return {
        division.name: replace(conditions, clocks=replace(conditions.clocks, **bot.time))
        for division in config.divisions
        if bot.name in division.bots and bot.plays((conditions := division.conditions).game)
    }


def examine(
    bots: Sequence[BotSpec], config: Config, is_thorough: bool, jobs: int | None, reporter: Reporter
) -> Iterator[tuple[BotSpec, Examination]]:
    """Build and start each frozen bot, or put it through all of `check-bot`, in any order."""
    if not bots:
        return
    if config.sandbox:
        find_bubblewrap()
    waiting, private = list(reversed(bots)), list(map(os.fsencode, config.private_files))
    neighbors = [to_json(bot) for bot in config.bots.values() if not bot.is_handed_in]
    resources = replace(config.resources, reuse=False)
    with ExitStack() as stack, selectors.DefaultSelector() as busy:
        # No examiner may evict the copy that another has just built.
        stack.enter_context(locked(cache_folder() / "copies", fcntl.LOCK_SH))

        def give_work(process: GuardedProcess | None) -> None:
            if not waiting:
                return
            if process is None:
                process = GuardedProcess(["-m", __name__])
                stack.callback(process.end)
            bot = waiting.pop()
            requests, answers = process.process.stdin, process.process.stdout
            assert requests
            assert answers
            settings = (config.sandbox, resources, tables_of(bot, config), is_thorough)
            with suppress(BrokenPipeError):
                frames.write(requests, _Job(to_json(bot), neighbors, private, *settings))
            busy.register(answers.fileno(), selectors.EVENT_READ, (process, bot))

        for _ in range(jobs or max(1, available_cores() // resources.cores)):
            give_work(None)
        for done in range(len(bots)):
            reporter.preparing(done, len(bots))
            (key, _), *_ = busy.select()
            busy.unregister(key.fd)
            (process, bot), data = key.data, frames.read(key.fd)
            found = msgpack.decode(data, type=Examination) if data else _DIED
            if found.error:
                raise HarnessError(found.error)
            give_work(process if data else None)
            yield bot, found


_DIED = Examination(Problem("it could not be tried", "the process that looked after it died"))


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


def _examine(job: _Job) -> Examination:
    bot, summary = from_json(job.bot), "its packages could not be installed"
    others = [each for each in map(from_json, job.neighbors) if each.name != bot.name]
    try:
        bot = with_packages(bot)
        summary = "it could not be built" if bot.build else "it could not be started"
        private = [Path(os.fsdecode(path)) for path in job.private]
        roster = Roster([*others, bot], private, job.sandbox, [bot.name])
        with (
            Workspace([bot], job.sandbox, Reporter(), roster) as (program,),
            on_match_cores(job.resources.cores),
            Supervisor(job.resources) as supervisor,
        ):
            summary = "it could not be started"
            runner = TrialRunner(program, bot, supervisor, "screening")
            findings = list((_checks if job.is_thorough else _starts)(runner, job.tables))
    except (UsageError, OSError) as error:
        if getattr(error, "errno", 0) == errno.ENOSPC or lack_of_room(cache_folder()):
            return Examination(error=f"there is no room in {cache_folder()}; is the disk full?")
        first, _, output = str(error).removeprefix(f"bot {bot.name}: ").partition("\n")
        details = f"{first}\n{output}" if output else ""
        return Examination(Problem(summary, _complaint(output) or first, details))
    except HarnessError as error:
        return Examination(error=str(error))
    return Examination(None, [each._replace(record=None) for each in findings], to_json(bot))


def _starts(runner: TrialRunner, tables: dict[str, Conditions]) -> Iterator[Finding]:
    # For each game, the division that gives it the longest.
    by_patience = sorted(tables.values(), key=lambda each: each.clocks.startup_ms)
    for game, conditions in {each.game: each for each in by_patience}.items():
        fault = runner.greet(conditions)
        yield (
            Finding("FAIL", game, "", for_fault(fault, False), fault)
            if fault
            else Finding("ok", game)
        )


def _checks(runner: TrialRunner, tables: dict[str, Conditions]) -> Iterator[Finding]:
    by_clocks: dict[Clocks, dict[str, list[Scenario]]] = defaultdict(lambda: defaultdict(list))
    for name, conditions in tables.items():
        by_clocks[conditions.clocks][conditions.game].append(Scenario(name, conditions, 0))
    for games in by_clocks.values():
        yield from Checklist(runner).run(games)


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A game from another package might print.
    while frame := frames.read(0):
        frames.write(answers, _examine(msgpack.decode(frame, type=_Job)))


if __name__ == "__main__":
    _serve()
