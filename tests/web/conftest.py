import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.cli import exported, harness, write_config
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
    folder = tmp_path_factory.mktemp("league")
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
    return League(config, folder / "site", exported(config))


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright's running event loop would be in other tests' way."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium") or "chromium",
            args=["--disable-gpu", "--disable-quic"],
        )


@pytest.fixture
def page(browser):
    """Fails the test on any console error, and on any request that leaves this machine."""
    page = browser.new_page(has_touch=True)
    page.set_default_timeout(60_000)
    problems = []

    def check_request(request):
        if not request.url.startswith(("file:", "data:", "http://127.0.0.1:")):
            problems.append(request.url)

    page.on("console", lambda m: m.type in ("error", "warning") and problems.append(m.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("request", check_request)
    yield page
    page.close()
    assert problems == []
