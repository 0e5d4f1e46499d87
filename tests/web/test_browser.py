"""The results' pages in Chromium. The `page` fixture fails a test on any console error."""

import pytest

from tests.support.cli import harness, house_bots, leaderboards, needs, start_harness, write_config
from tests.web.support import (
    MARKUP_DIVISION,
    MARKUP_LOG,
    MARKUP_NAME,
    MARKUP_NOTE,
    PRIVATE_WORD,
    serving,
)

pytestmark = needs("chromium")


def bots_listed(page):
    return page.locator(".leaderboard tbody th a").all_text_contents()


@pytest.mark.slow
def test_the_leaderboard_is_the_commands_and_sorts_by_a_column(league, page):
    (board,) = leaderboards(league.config, "--division", "art")
    standings = board["standings"]
    page.goto((league.site / "index.html").as_uri())
    page.get_by_role("link", name="art", exact=True).click()
    page.wait_for_load_state()
    assert bots_listed(page) == [each["bot"] for each in standings]
    assert page.locator(".leaderboard .interval").count() == len(standings)

    by_score = [each["bot"] for each in sorted(standings, key=lambda each: each["mean_score"])]
    page.get_by_role("button", name="Score").click()
    assert bots_listed(page) == by_score[::-1]
    page.keyboard.press("Enter")
    assert bots_listed(page) == by_score
    assert page.locator("[aria-sort=ascending]").all_text_contents() == ["Score"]


@pytest.mark.slow
def test_every_kind_of_page_fits_a_phone_and_keeps_markup_as_text(league, page):
    page.set_viewport_size({"width": 360, "height": 700})
    replays = [league.match(division, MARKUP_NAME, True) for division in ("blokus", "art")]
    for path in [
        league.site / "index.html",
        league.site / "matches" / "index.html",
        *league.site.glob("divisions/*"),
        *league.site.glob("bots/*"),
        *map(league.page_of, replays),
    ]:
        page.goto(f"{path.as_uri()}#decision=9")
        assert page.locator(".injected").count() == 0, path
        assert page.title().endswith(MARKUP_NAME)
        assert MARKUP_NAME in page.locator("main").text_content()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    page.goto((league.site / "index.html").as_uri())
    assert MARKUP_DIVISION in page.locator(".card h2").all_text_contents()


def test_a_single_file_plays_alone_and_keeps_notes_and_logs_as_text(league, page, tmp_path):
    match, file = league.match("blokus", MARKUP_NAME), tmp_path / "match.html"
    harness("replay", league.config, match["id"], "--html", file)
    assert PRIVATE_WORD not in file.read_text()
    harness("replay", league.config, match["id"], "--html", file, "--show-logs")
    page.goto(f"{file.as_uri()}#decision={match['bots'].index(MARKUP_NAME) + 1}")
    assert page.locator("#decision blockquote").text_content() == MARKUP_NOTE
    assert MARKUP_LOG in page.locator("details pre").text_content()
    assert page.locator(".injected").count() == 0
    assert page.locator(".blokus").evaluate("e => getComputedStyle(e).display") == "grid"


@pytest.mark.slow
def test_serve_updates_an_open_page_during_a_run_and_keeps_its_order(page, tmp_path):
    divisions = [{"name": "endless", "game": "blokus", "players": 2, "matches_per_bot": 20_000}]
    config = write_config(tmp_path, house_bots("random", "greedy"), divisions)

    def wait_for_news():
        stamp = page.locator("main").get_attribute("data-stamp")
        page.locator(f"main:not([data-stamp='{stamp}']) .leaderboard .interval").first.wait_for()
        return int(page.locator("#match-count").text_content().split()[0].replace(",", ""))

    with serving(config) as address:
        page.goto(address)
        assert "No match has been played yet" in page.locator("main").text_content()
        with start_harness("tournament", config, "--jobs", 1) as run:
            try:
                first = wait_for_news()
                # In the page, so that no update can replace the button between the two clicks.
                page.evaluate(
                    "for (const _ of [1, 2]) document.querySelector('th.text button').click()"
                )
                assert wait_for_news() > first
                assert run.poll() is None
            finally:
                run.terminate()
                run.communicate()
        assert bots_listed(page) == ["random", "greedy"]
        assert page.locator("[aria-sort=descending]").all_text_contents() == ["Bot"]
        page.goto(f"{address}matches/1.html#decision=5")
        assert page.locator(".piece").count() == 4 + 5  # With those of the opening.
