"""Puts every bot of a config through `check-bot`, under the config's own games and limits.

Each bot's latest result is a file beside the database, so screening can go on during a run.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, json
from msgspec.structs import replace

from harness.config.settings import Config
from harness.contest.entrants import read_roll, with_contestants
from harness.contest.examination import NO_GAME, Examination, conditions_for, examine, problem_of
from harness.contest.hand_ins import read_hand_ins
from harness.paths import bots_folder, replacing
from harness.reporter import Reporter
from harness.runs.roster import freeze_config
from harness.seeds import derive
from harness.storage.contents import FileStore
from harness.storage.contest_rows import Problem, StoredContest
from harness.text import listed


class Screening(Struct):
    """One bot's result, with the fields of `harness screen --json`."""

    bot: str
    passed: bool
    problems: list[str]  # Each in full, with its fix.
    warnings: list[str]
    version: str | None = None
    remarks: list[str] = []
    main: str = ""  # The file of a hand-in that ran, or else its bot.yaml's command.
    left_out: list[str] = []
    failures: list[Problem] = []  # The same problems, each split into its fields.
    unchanged: bool = False  # Whether it was kept from an earlier screening.
    key: str = ""  # A digest of its version and of what it was tried under.


def screen(config: Config, again: bool, jobs: int | None, reporter: Reporter) -> list[Screening]:
    """Screen the bots that have changed, or with `again` all, and return every result by name.

    Someone who has handed nothing in has no result. Raises UsageError for a mistake of the
    organizer's, and HarnessError if this machine cannot try bots.
    """
    roll = read_roll(config)
    config = with_contestants(config, roll.as_contest(StoredContest(), config))
    roster = freeze_config(config, reporter)
    handed_in, submissions = read_hand_ins(roll, config)
    for hand_in in roll.unmatched:
        reporter.warn(
            f"{hand_in} is not screened, since it fits nobody on the class list, or several"
        )
    results = {}
    keys = {}
    untried = {}
    for name, bot in (roster.bots | handed_in).items():
        conditions = conditions_for(name, bot, config)
        tried_under = (bot.fingerprint, conditions, config.resources, config.sandbox)
        keys[name] = derive(json.encode(tried_under).decode())
        last = last_screening(config.database, name)
        if last and last.key == keys[name] and not again:
            results[name] = replace(last, unchanged=True)
        elif conditions:
            untried[name] = bot
        elif name in handed_in:
            results[name] = _screening(name, bot.label, Examination(NO_GAME))
    roster = roster._replace(bots=untried)
    examined = examine(roster, config, reporter, is_thorough=True, again=again, jobs=jobs)
    for name, examination in examined:
        results[name] = replace(_screening(name, untried[name].label, examination), key=keys[name])
        _save(config.database, results[name])
    for submission in submissions:
        if submission.is_absent:
            continue
        name = submission.bot
        result = results.get(name) or _screening(name, None, Examination(submission.problem))
        results[name] = replace(
            result, remarks=submission.remarks, main=submission.main, left_out=submission.left_out
        )
    return [results[name] for name in sorted(results)]


def describe_files(main: str, left_out: Sequence[str]) -> str:
    """Say which of a hand-in's files is its program, and which were left out.

    The text is empty if there is neither.

    >>> describe_files("bot.py", ["report.pdf"])
    'The program is bot.py. Left out: report.pdf.'
    """
    omissions = f"Left out: {listed(left_out, most=60)}." if left_out else "Nothing was left out."
    if main:
        return f"The program is {main}. {omissions}"
    return omissions if left_out else ""


def last_screening(database: Path, bot: str) -> Screening | None:
    """Read a bot's latest result, whatever its version was. Returns None if there is none."""
    with suppress(OSError, ValueError):
        return json.decode(_path(database, bot).read_bytes(), type=Screening)
    return None


def _save(database: Path, result: Screening) -> None:
    FileStore(bots_folder(database)).create()
    with replacing(_path(database, result.bot)) as draft:
        draft.write_bytes(json.encode(result))


def _path(database: Path, bot: str) -> Path:
    return bots_folder(database) / "screenings" / f"{derive(bot)}.json"


def _screening(bot: str, version: str | None, examination: Examination) -> Screening:
    findings = examination.findings
    failures = [problem_of(each.title, each) for each in findings if each.status == "FAIL"]
    warnings = [problem_of(each.title, each) for each in findings if each.status == "warn"]
    if examination.problem:
        failures.append(examination.problem)
    return Screening(
        bot,
        passed=not failures,
        problems=list(map(_with_fix, failures)),
        warnings=list(map(_with_fix, warnings)),
        version=version,
        failures=failures,
    )


def _with_fix(problem: Problem) -> str:
    return f"{problem}. {problem.fix}".rstrip()
