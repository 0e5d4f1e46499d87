"""Puts every bot of a config through `check-bot`, under the config's own games and limits.

Each bot's latest result is a file beside the database, so screening can go on during a run.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, json
from msgspec.structs import replace

from harness.config.settings import Config
from harness.contest.admission import NO_GAME
from harness.contest.entrants import read_roll, with_contestants
from harness.contest.examination import Examination, examine, problem_of, tables_of
from harness.contest.hand_ins import read_hand_ins
from harness.paths import bots_folder, replacing
from harness.reporter import Reporter
from harness.runs.roster import freeze_config
from harness.seeds import derive
from harness.storage.contents import FileStore
from harness.storage.rows import Problem, StoredContest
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
    failures: list[Problem] = []  # The problems, in parts.
    unchanged: bool = False  # Whether it was kept from an earlier screening.
    key: str = ""  # A digest of its version and of what it was tried under.


def screen(config: Config, again: bool, jobs: int | None, reporter: Reporter) -> list[Screening]:
    """Screen the bots that have changed, or with `again` all, and give every bot's result."""
    database, results, keys = config.database, {}, {}
    roll = read_roll(config)
    config = with_contestants(config, roll.as_contest(StoredContest(), config))
    roster = freeze_config(config, reporter)
    handed_in, submissions = read_hand_ins(roll, config)
    for hand_in in roll.unmatched:
        reporter.warn(
            f"{hand_in} is not screened, since it fits nobody on the class list, or several"
        )
    untried = {}
    for name, bot in (roster.bots | handed_in).items():
        tables = tables_of(name, bot, config)
        tried = (bot.fingerprint, tables, config.resources, config.sandbox)
        keys[name], known = derive(json.encode(tried).decode()), last_screening(database, name)
        if known and known.key == keys[name] and not again:
            results[name] = replace(known, unchanged=True)
        elif tables:
            untried[name] = bot
        elif name in handed_in:
            results[name] = _screening(name, bot.label, Examination(NO_GAME))
    roster = roster._replace(bots=untried)
    for name, found in examine(roster, config, reporter, is_thorough=True, again=again, jobs=jobs):
        results[name] = result = _screening(name, untried[name].label, found)
        result.key = keys[name]
        FileStore(bots_folder(database)).create()
        with replacing(_path(database, name)) as draft:
            draft.write_bytes(json.encode(result))
    for submission in (each for each in submissions if not each.is_absent):
        name = submission.bot
        result = results.get(name) or _screening(name, None, Examination(submission.problem))
        results[name] = replace(
            result, remarks=submission.remarks, main=submission.main, left_out=submission.left_out
        )
    return [results[name] for name in sorted(results)]


def what_ran(main: str, left_out: Sequence[str]) -> str:
    """Say which of a hand-in's files is its program, and which are no part of it."""
    omissions = f"Left out: {listed(left_out, most=60)}." if left_out else "Nothing was left out."
    return f"The program is {main}. {omissions}" if main else omissions if left_out else ""


def last_screening(database: Path, bot: str) -> Screening | None:
    with suppress(OSError, ValueError):
        return json.decode(_path(database, bot).read_bytes(), type=Screening)
    return None


def _path(database: Path, bot: str) -> Path:
    return bots_folder(database) / "screenings" / f"{derive(bot)}.json"


def _screening(bot: str, version: str | None, found: Examination) -> Screening:
    failures, warnings = (
        [problem_of(each.title, each) for each in found.findings if each.status == status]
        for status in ("FAIL", "warn")
    )
    failures += [found.problem] if found.problem else []
    in_words = (
        [f"{each}. {each.fix}".rstrip() for each in group] for group in (failures, warnings)
    )
    problems, cautions = in_words
    return Screening(bot, not failures, problems, cautions, version, failures=failures)
