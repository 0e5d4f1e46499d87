"""Writes a folder for each entrant of a contest, to send to them.

Its replays are made from the entrant's own seat, so they hold nothing that another bot wrote.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from harness.api.results import Results
from harness.authoring.checklist import for_fault
from harness.config.load import load_config
from harness.contest.screening import Screening, last_screening, screen, what_ran
from harness.errors import UsageError
from harness.match.records import Fault
from harness.match.replay import ReplayError
from harness.paths import REPORT_LIST, first_bytes
from harness.reporter import Reporter
from harness.storage.rows import StoredMatch, Submission
from harness.storage.store import Store, read_store
from harness.text import printable
from harness.versions.commands import OWN_PYTHON, as_typed
from harness.web import addresses, assets
from harness.web.data import Cache, SiteData, open_site_data
from harness.web.profile import Profile, in_turns, profile_of
from harness.web.rendering import Disclosure
from harness.web.replay import lone_page, replay_page
from harness.web.report import remove_report, replace_report

_TITLE = b"<title>Feedback for "
_FOR_RARE_TIMEOUT = (
    "It was in time in other matches, so some positions take it longer. Look at the clock while "
    "searching, and leave a margin below `move_ms`."
)


class OwnReplay(NamedTuple):
    match: StoredMatch
    seat: int
    page: str


def write_feedback(
    source: Results, folder: Path, most_replays: int, jobs: int | None, reporter: Reporter
) -> int:
    """Write every entrant's folder, remove those of former entrants, and return how many there are.

    The entrants are the submissions, or in a config that has none, all its bots.
    """
    if source.record_file:
        raise UsageError(f"{source.path} is one match's record; give a config or a database")
    screenings = _screenings(source, jobs, reporter)
    with read_store(source.database) as store:
        contest = source.contest(store)
        entered = [
            each.bot for division in source.shown_divisions(store) for each in division.field
        ]
        fallbacks = {each.bot: _fallback_command(store, each) for each in contest.submissions}
    submissions = {each.bot: each for each in contest.submissions}
    handed_in = [name for name in screenings if source.config and name not in source.config.bots]
    names = {*submissions, *handed_in} or {*entered, *screenings}
    folders = _folder_names(sorted({*names, *contest.disqualified}))
    with open_site_data(source, True, Cache()) as results:
        for done, (name, own_folder) in enumerate(folders.items()):
            reporter.preparing(done, len(folders))
            bot = profile_of(results, results.store.public_name(name))
            submission = submissions.get(name)
            screening = screenings.get(name) or last_screening(source.database, name)
            if submission and submission.is_absent:
                screening = None
            files = screening if screening and screening.main else submission
            replays = {each.match.id: each for each in islice(_replays(results, bot), most_replays)}
            index = lone_page(
                "feedback.html",
                assets.static_files(assets.FEEDBACK).values(),
                results=results,
                entrant=name,
                bot=bot,
                submission=submission,
                what_ran=files and what_ran(files.main, files.left_out),
                fallback=fallbacks.get(name),
                disqualified=contest.disqualified.get(name, ""),
                screening=screening,
                advice={m.id: _advice(fault, bot, bool(submission)) for m, fault in bot.faults},
                replays=replays,
                disclosure=Disclosure(logs=True),
            )
            pages = {addresses.match_path(number): each.page for number, each in replays.items()}
            pages[addresses.HOME] = index
            replace_report(
                folder / own_folder, {path: page.encode() for path, page in pages.items()}
            )
    _remove_others(folder, set(folders.values()))
    return len(folders)


def _fallback_command(store: Store, submission: Submission) -> str:
    """Give the command of the earlier version that plays in a submission's place, if one does."""
    label = submission.playing
    version = (
        store.version(submission.bot, label) if label and label != submission.version else None
    )
    if not (version and version.stored_at):
        return ""
    manifest = store.snapshot(version).manifest
    words = as_typed(manifest.command).replace(OWN_PYTHON, "python")
    return f"{as_typed(manifest.build)} && {words}" if manifest.build else words


def _advice(fault: Fault, bot: Profile, is_handed_in: bool) -> str:
    is_rare = bot.fault_counts.total() < bot.match_count
    if fault.kind == "timeout" and fault.decision and is_rare:
        return _FOR_RARE_TIMEOUT
    return for_fault(fault, is_handed_in)


def _remove_others(folder: Path, kept: set[str]) -> None:
    for other in folder.glob(f"*/{REPORT_LIST}"):
        own = other.parent
        is_feedback = _TITLE in first_bytes(own / addresses.HOME, 4096)
        if is_feedback and not (own.name in kept or own.is_symlink()):
            remove_report(own)


def _screenings(source: Results, jobs: int | None, reporter: Reporter) -> dict[str, Screening]:
    if not source.config:
        return {}
    try:
        found = screen(load_config(source.path, database=source.database), False, jobs, reporter)
    except UsageError as error:
        reporter.warn(f"the bots cannot be screened now, so any earlier screening is used: {error}")
        return {}
    return {each.bot: each for each in found}


def _folder_names(names: Iterable[str]) -> dict[str, str]:
    """Name each bot's folder after it, unless no folder could have that name."""
    folders = {}
    for name in names:
        safe = re.sub(r"/|^\.", "_", printable(name)).encode()[:240].decode(errors="ignore")
        folders[name] = name if safe == name else f"{safe}-{addresses.key_of(name)}"
    return folders


def _replays(results: SiteData, bot: Profile) -> Iterable[OwnReplay]:
    queues = ([match for match, _ in bot.faults], bot.latest, bot.losses)
    for match in {match.id: match for match in in_turns(queues)}.values():
        seat = next((f.seat for f in match.faults if f.bot == bot.name), match.bots.index(bot.name))
        with suppress(ReplayError):  # As under earlier rules.
            yield OwnReplay(match, seat, replay_page(results.store.record(match), True, seat))
