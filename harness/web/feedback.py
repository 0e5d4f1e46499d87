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
from harness.config.load import load_config
from harness.contest.admission import fate_of
from harness.contest.screening import Screening, last_screening, screen
from harness.errors import UsageError
from harness.match.replay import ReplayError
from harness.reporter import Reporter
from harness.storage.rows import StoredMatch
from harness.storage.store import read_store
from harness.text import printable
from harness.web import addresses, assets
from harness.web.data import Cache, SiteData, open_site_data
from harness.web.profile import Profile, in_turns, profile_of
from harness.web.rendering import Disclosure
from harness.web.replay import lone_page, replay_page
from harness.web.report import replace_report


class OwnReplay(NamedTuple):
    match: StoredMatch
    seat: int
    page: str


def write_feedback(
    source: Results, folder: Path, most_replays: int, jobs: int | None, reporter: Reporter
) -> int:
    """Write every entrant's folder, and return how many there are.

    The entrants are the submissions, or in a config that has none, all its bots.
    """
    if source.record_file:
        raise UsageError(f"{source.path} is one match's record; give a config or a database")
    screenings = _screenings(source, jobs, reporter)
    with read_store(source.database) as store:
        contest = store.contest
        entered = [
            e.bot for each in source.shown_divisions(store) for e in each.entrants if e.current
        ]
    submissions = {each.bot: each for each in contest.submissions}
    handed_in = [name for name in screenings if source.config and name not in source.config.bots]
    names = sorted({*submissions, *handed_in} or {*entered, *contest.disqualified, *screenings})
    with open_site_data(source, True, Cache()) as results:
        for done, (name, own_folder) in enumerate(_folder_names(names).items()):
            reporter.preparing(done, len(names))
            bot = profile_of(results, results.store.public_name(name))
            submission = submissions.get(name)
            replays = {each.match.id: each for each in islice(_replays(results, bot), most_replays)}
            index = lone_page(
                "feedback.html",
                assets.static_files(assets.FEEDBACK).values(),
                results=results,
                entrant=name,
                bot=bot,
                submission=submission,
                fate=submission and fate_of(submission),
                disqualified=_aliased(contest.disqualified.get(name, ""), names, results),
                screening=screenings.get(name) or last_screening(source.database, name),
                replays=replays,
                disclosure=Disclosure(logs=True),
            )
            pages = {addresses.match_path(number): each.page for number, each in replays.items()}
            pages[addresses.HOME] = index
            replace_report(
                folder / own_folder, {path: page.encode() for path, page in pages.items()}
            )
    return len(names)


def _screenings(source: Results, jobs: int | None, reporter: Reporter) -> dict[str, Screening]:
    if not source.config:
        return {}
    try:
        found = screen(load_config(source.path, database=source.database), False, jobs, reporter)
    except UsageError as error:
        reporter.warn(f"the bots cannot be screened now, so any earlier screening is used: {error}")
        return {}
    return {each.bot: each for each in found}


def _aliased(text: str, names: Iterable[str], results: SiteData) -> str:
    named = sorted((name for name in names if name in text), key=len, reverse=True)
    pattern = rf"(?<!\w)({'|'.join(map(re.escape, named))})(?!\w)"
    return (
        re.sub(pattern, lambda found: results.store.public_name(found[0]), text) if named else text
    )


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
