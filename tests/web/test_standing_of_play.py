"""The pages say who won, whether it is over, and which version did what."""

import pytest

from harness import open_results
from harness.match.records import Fault
from harness.storage.database import sole_writer
from harness.web.addresses import bot_path, division_path
from harness.web.rendering import Disclosure, figure
from harness.web.report import write_report
from tests.support.bots import noting, write
from tests.support.cli import exported, harness, house_bots, needs, write_config
from tests.support.simulated import League, scored
from tests.web.support import linked_matches, serving

pytestmark = needs("chromium")


def visit(page, league, path="index.html"):
    write_report(
        open_results(league.folder / "league.yaml"), league.folder / "site", 0, Disclosure()
    )
    page.goto((league.folder / "site" / path).as_uri())


def status(page):
    return page.locator(".heading .status").inner_text()


@pytest.mark.slow
def test_a_run_is_preparing_stopped_or_final(page, tmp_path):
    league = League(tmp_path, 3, 2, matches_per_bot=44)
    league.run(stop_after=0)
    visit(page, league, division_path("d"))
    assert status(page) == "Stopped at 0 of 66 matches, by an interruption"
    assert set(page.locator(".leaderboard td.rank").all_text_contents()) == {"–"}

    league.run(stop_after=12)
    count = f"{len(league.matches())} of 66 matches"
    visit(page, league)
    assert status(page) == f"Stopped at {count}, by an interruption"
    with serving(tmp_path / "league.yaml") as address:
        page.goto(address)
        assert status(page) == f"Stopped at {count}, by an interruption"
        with sole_writer(tmp_path / "league.db"):
            page.locator(".heading").get_by_text("Preparing").wait_for()
        league.run()
        page.locator(".heading .status.final").wait_for()
        page.goto("about:blank")


def test_a_knockout_has_its_bracket_from_the_start(page, tmp_path):
    league = League(tmp_path, 5, 2, format="knockout", matches_per_bot=20)
    league.run(stop_after=6)
    visit(page, league, division_path("d"))
    assert page.locator(".bracket h3").all_text_contents() == ["Round 1, not over"]
    assert page.locator(".group").count() == 3
    assert page.locator(".verdict, .advances").count() == 0


def test_a_knockout_leads_with_its_winner_and_explains_a_tie(page, tmp_path):
    league = League(tmp_path, 4, 2, format="knockout", matches_per_bot=2)
    league.judge = lambda spec: scored((50 + int(spec.bots[0][1]), 10))  # The first seat wins.
    league.run()
    visit(page, league)
    assert page.locator(".verdict").inner_text() == "b3 won the knockout."
    visit(page, league, division_path("d"))
    assert page.locator("main > :nth-child(2)").inner_text() == "b3 won the knockout."
    final = page.locator(".group").last
    assert "b3 is ahead of b2 by mean score, 31.50 against 31.00." in final.inner_text()
    final.get_by_role("link", name="2 matches").click()
    assert page.locator(":target .matches tbody th").all_text_contents() == ["5", "6"]
    visit(page, league, bot_path("b3"))
    assert page.locator("#standings td").first.inner_text() == "1 of 4 winner"


def test_home_and_bracket_agree_when_both_finalists_are_benched(page, tmp_path):
    league = League(tmp_path, 2, 2, format="knockout", matches_per_bot=8)
    league.settings["bench_after"] = 2
    league.judge = lambda spec: scored(
        (0, 0), tuple(Fault(seat, bot, "crash", "", 1) for seat, bot in enumerate(spec.bots))
    )
    league.run()
    visit(page, league)
    winner = page.locator(".verdict").inner_text().split()[0]
    visit(page, league, division_path("d"))
    assert page.locator(".advances a").all_text_contents() == [winner]
    assert "All were benched" in page.locator(".group").inner_text()


def test_a_swiss_shows_who_filled_its_short_table_and_home_counts_no_removed_bot(page, tmp_path):
    league = League(tmp_path, 6, 2, format="swiss", rounds=2, matches_per_bot=4)
    league.run()
    del league.bots["b5"]
    league.run()
    visit(page, league, division_path("d"))
    last = page.locator(".group").last
    assert {*last.locator("li:not(.about) a").all_text_contents()} in [
        {*m.bots} for m in league.matches()[-6:]
    ]
    assert last.locator(".filler small").inner_text() == "fills in"
    visit(page, league)
    assert "5 bots" in page.locator(".heading .facts").inner_text()


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mended")
    duo = {"game": "blokus", "options": {"variant": "duo", "opening": 0}, "matches_per_bot": 40}
    bots = house_bots("greedy") | {"mine": "mine.py"}
    config = write_config(folder, bots, [duo | {"name": name} for name in "ab"], bench_after=4)
    for source in (
        "raise SystemExit('the reason')",
        noting("''").replace("[-1]", "[0]").replace("note=", "reuse=True, note="),
    ):
        write(folder, {"mine.py": source})
        harness("tournament", config)
    harness("report", config, "--output", folder / "site", "--replays", 12)
    return config


@pytest.mark.slow
def test_a_mended_bots_faults_are_marked_as_an_earlier_versions(page, mended):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((mended.parent / "site" / bot_path("mine")).as_uri())
    assert "no faults in this version" in page.locator(".heading").inner_text()
    assert "8 in earlier versions" in page.locator(".heading").inner_text()
    for fault in page.locator(".fault").all():
        assert fault.get_by_text("earlier version").is_visible()
        assert "--show-logs" in fault.inner_text()
    page.goto((mended.parent / "site" / "matches" / "index.html").as_uri())
    old = {match["id"] for match in exported(mended) if match["faults"]}
    for row in page.locator(".matches tbody tr").all():
        is_old = int(row.locator("th").inner_text()) in old
        assert row.get_by_text("earlier version").is_visible() == is_old
    page.goto((mended.parent / "site" / "matches" / f"{max(old)}.html").as_uri())
    assert page.locator("#result").get_by_text("earlier version").is_visible()


def test_a_bots_page_covers_every_division_and_prefers_replays(page, mended):
    site = mended.parent / "site"
    page.goto((site / bot_path("mine")).as_uri())
    for section in ("#losses", "#latest", "#faults"):
        assert {"a", "b"} <= {*page.locator(f"{section} a").all_text_contents()}
    held = set(linked_matches((site / "matches" / "index.html").read_text()))
    present = {match["id"] for match in exported(mended) if not match["faults"]}
    assert held & present <= set(linked_matches(page.locator("#losses").inner_html()))
    assert len(held & present) >= 4


def test_no_figure_is_minus_zero():
    assert [figure(-0.04, ".1f"), figure(-0.001, "+.2f"), figure(-0.06, ".1f")] == [
        "0.0",
        "+0.00",
        "−0.1",
    ]


def test_a_bot_of_a_comparison_gets_its_verdict_and_no_rank(page, tmp_path):
    flags = [
        "--game",
        "modern_art",
        "--max-matches",
        8,
        "--seed",
        1,
        "--database",
        tmp_path / "c.db",
    ]
    harness("compare", "builtin:greedy", "builtin:random", *flags)
    harness("report", tmp_path / "c.db", "--output", tmp_path / "site", "--replays", 0)
    page.goto((tmp_path / "site" / bot_path("greedy")).as_uri())
    assert "Undecided" in page.locator(".notice").inner_text()
    assert page.locator("#standings").count() == 0
    assert {"random#1", "random#2"} <= {*page.locator(".finish bdi").all_text_contents()}
