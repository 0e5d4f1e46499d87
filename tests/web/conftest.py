import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.cli import exported, harness, write_config
from tests.support.sharing import made_once
from tests.web.support import MARKUP_DIVISION, MARKUP_NAME, SEED, TALKER


class League(NamedTuple):
    config: Path
    site: Path
    matches: list

    def match(self, division, bot, faulted=False):
        """One that this bot played."""
        return next(
            match
            for match in self.matches
            if (match["division"], bool(match["faults"])) == (division, faulted)
            and bot in match["bots"]
        )

    def page_of(self, match):
        return self.site / "matches" / f"{match['id']}.html"


@pytest.fixture(scope="session")
def league(tmp_path_factory):
    """Played once and only read. Its report holds every replay."""
    folder = made_once(tmp_path_factory, "web_league", play_and_report)
    return League(folder / "league.yaml", folder / "site", exported(folder / "league.yaml"))


def play_and_report(folder):
    (folder / "talker.py").write_text(TALKER)
    bots = {
        "greedy": "builtin:greedy",
        "بوت": "builtin:random",
        MARKUP_NAME: {"command": [sys.executable, "talker.py"]},
        "cheat": {"command": [sys.executable, "talker.py", "cheat"]},
    }
    duo = {"game": "blokus", "players": 2, "options": {"variant": "duo"}, "matches_per_bot": 2}
    divisions = [
        {"name": "blokus", "game": "blokus", "players": 3, "matches_per_bot": 3},
        {"name": "art", "game": "modern_art", "players": 3, "matches_per_bot": 3},
        {"name": MARKUP_DIVISION, "format": "knockout"} | duo,
        {"name": "swiss", "format": "swiss", "rounds": 2} | duo,
    ]
    config = write_config(
        folder, bots, divisions, name=MARKUP_NAME, seed=SEED, time={"move": "60s"}, bench_after=100
    )
    harness("tournament", config)
    harness("report", config, "--output", folder / "site")


@pytest.fixture(scope="package")
def tab():
    """One tab serves every test, since opening another costs more than most of them do.

    It is not for the session: Playwright's running event loop would be in other tests' way.
    """
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or "chromium",
            args=["--disable-gpu", "--disable-software-rasterizer", "--disable-quic"],
        )
        tab = browser.new_page(has_touch=True)
        tab.set_default_timeout(60_000)
        yield tab


@pytest.fixture
def page(tab):
    """A blank page. It fails the test on any console error, and on any request off this machine."""
    problems = []

    def check_message(message):
        if message.type in ("error", "warning"):
            problems.append(message.text)

    def check_request(request):
        if not request.url.startswith(("file:", "data:", "http://127.0.0.1:")):
            problems.append(request.url)

    listeners = {
        "console": check_message,
        "pageerror": lambda error: problems.append(error.stack),
        "request": check_request,
    }
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.mouse.move(0, 0)
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []
