"""Builds the static site, and chooses which replays it holds."""

from collections.abc import Iterable
from pathlib import Path

from harness.api.results import Results
from harness.match.replay import ReplayError
from harness.storage.rows import StoredMatch
from harness.text import counted
from harness.web import addresses
from harness.web.assets import site_files
from harness.web.data import Cache, SiteData, open_site_data
from harness.web.profile import interleave
from harness.web.rendering import Disclosure
from harness.web.report_folder import replace_report
from harness.web.site import Site

# Long notes and logs make a replay many times its usual size; then fewer are included.
_MEAN_BYTES_OF_A_REPLAY = 250_000


def write_report(source: Results, folder: Path, most_replays: int, disclosure: Disclosure) -> str:
    """Write the site into a folder, and return a sentence on which replays it holds.

    Raises UsageError if a page would replace a file that no earlier report wrote.
    """
    with open_site_data(source, disclosure.notes, Cache(), most_replays) as results:
        site = Site(results, disclosure, live=False)
        pages = _replay_pages(site, most_replays)
        site.about_replays = _about_replays(len(pages), results.match_count())
        site.replayed_matches.sort(key=lambda match: -match.id)
        pages[addresses.MATCH_LIST] = site.match_list(site.replayed_matches)
        for name, division in results.divisions.items():
            pages[addresses.division_path(name)] = site.division(division)
            for number, _ in enumerate(results.rounds(division), 1):
                pages[addresses.round_path(name, number)] = site.round(division, number)
        for name in results.bots:
            pages[addresses.bot_path(name)] = site.bot(name)
        pages[addresses.HOME] = site.home()
    games = {division.conditions.game for division in results.divisions.values()}
    files = {f"assets/{name}": path.read_bytes() for name, path in site_files(games).items()}
    replace_report(folder, files | {path: page.encode() for path, page in pages.items()})
    return site.about_replays


def _replay_pages(site: Site, most: int) -> dict[str, str]:
    """Render at most `most` replays, by path, and note in the site which matches they are of."""
    pages: dict[str, str] = {}
    room = most * _MEAN_BYTES_OF_A_REPLAY
    for reason, match in _candidates(site.results):
        if len(pages) >= most or room <= 0:
            break
        if match.id in site.replays:
            continue
        try:
            page = site.match(match)
        except ReplayError:
            continue  # A match under earlier rules has no replay, but its result is still listed.
        site.replays[match.id] = reason
        site.replayed_matches.append(match)
        pages[addresses.match_path(match.id)] = page
        room -= len(page.encode())
    return pages


def _candidates(results: SiteData) -> Iterable[tuple[str, StoredMatch]]:
    """Yield the matches that deserve a replay, with the reason. Divisions and reasons alternate."""
    queues = []
    loss_queues = []
    for division in results.divisions.values():
        highlights = results.highlights(division)
        queues.append([("fault", match) for match in highlights.faults])
        queues.append([("upset", match) for match in highlights.upsets])
        queues.append([("latest", match) for match in highlights.latest])
        losses = interleave(matches.losses for matches in highlights.by_bot.values())
        loss_queues.append([("loss", match) for match in losses])
    return interleave([*queues, *loss_queues])


def _about_replays(included: int, matches: int) -> str:
    if not matches:
        return "This report has no matches yet."
    if not included:
        return "This report has no replays."
    if included == matches:
        return f"This report has a replay of every match, {matches:,} in all."
    return (
        f"This report has replays of {included:,} of {counted(matches, 'match')}: each division's "
        "latest, its greatest upsets, its faults and some losses of its bots."
    )
