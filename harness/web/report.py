"""Builds the static site, touching only the files that an earlier report wrote in its folder."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from harness.api.results import Results
from harness.errors import UsageError
from harness.match.replay import ReplayError
from harness.paths import REPORT_LIST
from harness.storage.rows import StoredMatch
from harness.text import counted
from harness.web import addresses
from harness.web.assets import site_files
from harness.web.data import Cache, SiteData, open_site_data
from harness.web.profile import in_turns
from harness.web.rendering import Disclosure
from harness.web.site import Site

# Long notes and logs make a replay many times its usual size; then fewer are included.
_MEAN_BYTES_OF_A_REPLAY = 250_000


def write_report(source: Results, folder: Path, most_replays: int, disclosure: Disclosure) -> str:
    """Write the site into a folder, and return a sentence on which replays it holds."""
    with open_site_data(source, disclosure.notes, Cache(), most_replays) as results:
        site = Site(results, disclosure, live=False)
        pages = _replay_pages(site, most_replays)
        site.about_replays = _about_replays(len(pages), results.match_count())
        site.held.sort(key=lambda match: -match.id)
        pages[addresses.MATCH_LIST] = site.match_list(site.held)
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
            continue  # As under earlier rules. Its result is listed all the same.
        site.replays[match.id] = reason
        site.held.append(match)
        pages[addresses.match_path(match.id)] = page
        room -= len(page.encode())
    return pages


def _candidates(results: SiteData) -> Iterable[tuple[str, StoredMatch]]:
    """Each division and each reason takes its turn."""
    queues, losses = [], []
    for division in results.divisions.values():
        found = results.highlights(division)
        by_reason = {"fault": found.faults, "upset": found.upsets, "latest": found.latest}
        queues += [[(reason, match) for match in each] for reason, each in by_reason.items()]
        losses.append([("loss", m) for m in in_turns(own.losses for own in found.by_bot.values())])
    return in_turns([*queues, *losses])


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


# The inventory is a file that anyone may have changed, and must not lead out of the folder.
_OWN_PATH = re.compile(r"index\.html|(assets|bots|divisions|matches|rounds)/[\w-]+\.(html|css|js)")


def replace_report(folder: Path, files: Mapping[str, bytes]) -> None:
    earlier = _read_inventory(folder)
    for name in files.keys() - earlier:
        if os.path.lexists(folder / name):
            raise UsageError(
                f"{folder / name} was not written by an earlier report, and is left as it is; "
                "move it, or choose another --output"
            )
    folder.mkdir(parents=True, exist_ok=True)
    # Listed first, so that a report that is cut short can be written again.
    _write_inventory(folder, earlier | files.keys())
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        _write(folder / name, content)
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
    _write_inventory(folder, files)


def remove_report(folder: Path) -> None:
    """Remove the files that a report wrote, and its folder unless something else is in it."""
    names = _read_inventory(folder)
    for name in (*names, REPORT_LIST):
        (folder / name).unlink(missing_ok=True)
    for each in sorted({folder, *((folder / name).parent for name in names)}, reverse=True):
        with suppress(OSError):
            each.rmdir()


def _read_inventory(folder: Path) -> set[str]:
    try:
        lines = (folder / REPORT_LIST).read_text(encoding="utf-8", errors="replace").splitlines()
    except FileNotFoundError:
        return set()
    return {line for line in lines if _OWN_PATH.fullmatch(line)}


def _write_inventory(folder: Path, names: Iterable[str]) -> None:
    _write(folder / REPORT_LIST, "".join(f"{name}\n" for name in sorted(names)).encode())


def _write(path: Path, content: bytes) -> None:
    if path.is_symlink():
        path.unlink()
    path.write_bytes(content)
