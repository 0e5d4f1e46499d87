"""Writes a folder for each entrant of a contest, to send to them.

The replays are made from the entrant's own seat, so they hold nothing that another bot wrote.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from harness.api.results import Results
from harness.authoring.checklist import advice_for_fault
from harness.config.load import load_config
from harness.contest.screening import Screening, describe_files, last_screening, screen
from harness.errors import UsageError
from harness.match.records import Fault
from harness.match.replay import ReplayError
from harness.paths import REPORT_INVENTORY, first_bytes
from harness.reporter import Reporter
from harness.storage.contest_rows import Submission
from harness.storage.rows import StoredMatch
from harness.storage.store import Store, read_store
from harness.text import printable
from harness.versions.commands import OWN_PYTHON, as_typed
from harness.web import addresses, assets
from harness.web.data import Cache, SiteData, open_site_data
from harness.web.profile import Profile, interleave, profile_of
from harness.web.rendering import Disclosure, standalone_page
from harness.web.replay import replay_page
from harness.web.report_folder import remove_report, replace_report

_TITLE = b"<title>Feedback for "
_FOR_RARE_TIMEOUT = (
    "It was in time in other matches, so some positions take it longer. Look at the clock while "
    "searching, and leave a margin below `move_ms`."
)


class _Replay(NamedTuple):
    match: StoredMatch
    seat: int
    page: str


def write_feedback(
    source: Results, folder: Path, most_replays: int, jobs: int | None, reporter: Reporter
) -> int:
    """Write each entrant's folder, remove former entrants' folders, and return how many remain.

    The entrants are the submissions, or in a config that has none, all its bots. Raises UsageError
    if the source is one match's record, or if a page would replace a file that the harness did not
    write.
    """
    if source.record_file:
        raise UsageError(f"{source.path} is one match's record; give a config or a database")
    screenings = _screenings(source, jobs, reporter)
    with read_store(source.database) as store:
        contest = source.contest(store)
        fields = (division.field for division in source.shown_divisions(store))
        entered = [entrant.bot for entrant in chain.from_iterable(fields)]
        submissions = {submission.bot: submission for submission in contest.submissions}
        fallbacks = {s.bot: _fallback_command(store, s) for s in contest.submissions}
    handed_in = [name for name in screenings if source.config and name not in source.config.bots]
    names = {*submissions, *handed_in} or {*entered, *screenings}
    folders = _folder_names(sorted({*names, *contest.disqualified}))
    with open_site_data(source, True, Cache()) as results:
        for done, (name, subfolder) in enumerate(folders.items()):
            reporter.preparing(done, len(folders))
            bot = profile_of(results, results.store.public_name(name))
            submission = submissions.get(name)
            screening = screenings.get(name) or last_screening(source.database, name)
            if submission and submission.is_absent:
                screening = None
            # Both a screening and a submission can say which files ran.
            files = screening if screening and screening.main else submission
            replays = {r.match.id: r for r in islice(_replays(results, bot), most_replays)}
            index = standalone_page(
                "feedback.html",
                assets.static_files(assets.FEEDBACK).values(),
                results=results,
                entrant=name,
                bot=bot,
                submission=submission,
                files_in_words=describe_files(files.main, files.left_out) if files else None,
                fallback=fallbacks.get(name),
                disqualified=contest.disqualified.get(name, ""),
                screening=screening,
                advice={m.id: _advice(fault, bot, bool(submission)) for m, fault in bot.faults},
                replays=replays,
                disclosure=Disclosure(logs=True),
            )
            pages = {addresses.match_path(r.match.id): r.page.encode() for r in replays.values()}
            pages[addresses.HOME] = index.encode()
            replace_report(folder / subfolder, pages)
    _remove_former_entrants(folder, set(folders.values()))
    return len(folders)


def _fallback_command(store: Store, submission: Submission) -> str:
    """Return the command of the earlier version that plays in a submission's place, if one does."""
    if not submission.playing or submission.playing == submission.version:
        return ""
    version = store.version(submission.bot, submission.playing)
    if not (version and version.stored_at):
        return ""
    manifest = store.snapshot(version).manifest
    command = as_typed(manifest.command).replace(OWN_PYTHON, "python")
    return f"{as_typed(manifest.build)} && {command}" if manifest.build else command


def _advice(fault: Fault, bot: Profile, is_handed_in: bool) -> str:
    is_rare = bot.fault_counts.total() < bot.match_count
    if fault.kind == "timeout" and fault.decision and is_rare:
        return _FOR_RARE_TIMEOUT
    return advice_for_fault(fault, is_handed_in)


def _remove_former_entrants(folder: Path, kept: set[str]) -> None:
    for inventory in folder.glob(f"*/{REPORT_INVENTORY}"):
        subfolder = inventory.parent
        is_feedback = _TITLE in first_bytes(subfolder / addresses.HOME, 4096)
        if is_feedback and not (subfolder.name in kept or subfolder.is_symlink()):
            remove_report(subfolder)


def _screenings(source: Results, jobs: int | None, reporter: Reporter) -> dict[str, Screening]:
    """Screen the config's bots now. If that cannot be done, warn and return no screenings."""
    if not source.config:
        return {}
    try:
        config = load_config(source.path, database=source.database)
        screenings = screen(config, False, jobs, reporter)
    except UsageError as error:
        reporter.warn(f"the bots cannot be screened now, so any earlier screening is used: {error}")
        return {}
    return {screening.bot: screening for screening in screenings}


def _folder_names(names: Iterable[str]) -> dict[str, str]:
    """Name each bot's folder after the bot. An unsafe name is cleaned, and gets a digest too."""
    folders = {}
    for name in names:
        safe = re.sub(r"/|^\.", "_", printable(name)).encode()[:240].decode(errors="ignore")
        folders[name] = name if safe == name else f"{safe}-{addresses.key_of(name)}"
    return folders


def _replays(results: SiteData, bot: Profile) -> Iterable[_Replay]:
    """Yield replays from the bot's seat, taking its faults, latest matches and losses in turn."""
    queues = ([match for match, _ in bot.faults], bot.latest, bot.losses)
    distinct = {match.id: match for match in interleave(queues)}
    for match in distinct.values():
        faulted_seats = (fault.seat for fault in match.faults if fault.bot == bot.name)
        seat = next(faulted_seats, match.bots.index(bot.name))
        with suppress(ReplayError):  # A match under earlier rules cannot be replayed.
            page = replay_page(results.store.record(match), show_logs=True, seat=seat)
            yield _Replay(match, seat, page)
