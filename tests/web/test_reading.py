"""What can be read on a page, on any screen, and that it keeps still."""

import shutil

import pytest
from msgspec.structs import replace

from harness.match.replay import steps
from harness.web.addresses import MATCH_LIST, division_path
from tests.support.cli import harness, needs, write_config
from tests.support.matches import FakePlayer, house, play
from tests.support.sharing import made_once
from tests.support.simulated import League
from tests.web.support import open_record, serving

pytestmark = needs("chromium")

NAMES = (
    "Northern University Team Alpha (MCTS v2)",
    "Northern University Team Beta (MCTS v2)",
    "فريق الجامعة الشمالية ألف",
    "שלום",
)
# What is wrong with the layout: text that its box cuts off, or that lies over other text.
FLAWS = """() => {
  const pieces = [], flaws = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode, range = new Range(), parent = text.parentElement;
    const isShown = parent.checkVisibility({opacityProperty: true});
    const isExempt = parent.closest(".unseen, .skip, .brand, select, title, .board");
    if (!text.data.trim() || !isShown || isExempt) continue;
    range.selectNode(text);
    const scroller = parent.closest(".scroll, #decisions, blockquote, pre");
    for (const box of range.getClientRects()) pieces.push({box, text, scroller});
    for (let each = parent; each !== (scroller ?? document.body); each = each.parentElement) {
      const isCut =
        each.scrollWidth > each.clientWidth + 1 || each.scrollHeight > each.clientHeight + 1;
      if (isCut && getComputedStyle(each).overflow !== "visible") flaws.push(`cut: ${text.data}`);
    }
  }
  pieces.forEach((a, index) => pieces.slice(0, index).forEach((b) => {
    const across = Math.min(a.box.right, b.box.right) - Math.max(a.box.left, b.box.left);
    const down = Math.min(a.box.bottom, b.box.bottom) - Math.max(a.box.top, b.box.top);
    if (a.scroller === b.scroller && a.text !== b.text && across > 1 && down > 4) {
      flaws.push(`${a.text.data} lies over ${b.text.data}`);
    }
  }));
  if (document.documentElement.scrollWidth > innerWidth) flaws.push("too wide");
  return flaws;
}"""
LAYOUTS = """() => [...new Set(Array.from({length: Number(scrubber.max) + 1}, () => {
  const parts = document.querySelectorAll(".controls > *, .player .panel, #ending");
  const boxes = JSON.stringify([...parts].map((part) => {
    const {x, y, width, height} = part.getBoundingClientRect();
    return [x, y, width, height].map(Math.round);
  }));
  document.getElementById("next").click();
  return boxes;
}))]"""


def quitter(message):
    action = message.get("legal", [0])[0] if message.get("id", 0) < 12 else "nonsense"
    return {"id": message.get("id"), "action": action, "note": "a thought " * message.get("id", 0)}


def named(record):
    return replace(record, spec=replace(record.spec, bots=NAMES[: len(record.spec.bots)]))


@pytest.fixture(scope="module")
def art():
    players = [house("collector"), house("bold"), house("greedy"), FakePlayer(quitter)]
    return named(play("modern_art", players, double_payment="split"))


@pytest.fixture(scope="module")
def blokus():
    players = [house("strong", 1), FakePlayer(quitter), house("random")]
    return named(play("blokus", players, scoring="advanced"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A report with every kind of page, and a folder of feedback."""
    return made_once(tmp_path_factory, "long_names", play_and_report) / "site"


def play_and_report(folder):
    (folder / "typo.py").write_text("raise SystemExit('the reason')")
    bots = dict(zip(NAMES, ["builtin:greedy", "builtin:random"] * 2, strict=True)) | {
        "typo": "typo.py"
    }
    duo = {"game": "blokus", "options": {"variant": "duo"}, "matches_per_bot": 2}
    divisions = [
        {"name": "art championship", "game": "modern_art", "players": 3, "matches_per_bot": 3},
        duo | {"name": "swiss", "format": "swiss", "rounds": 2},
        duo | {"name": "cup", "format": "knockout", "qualify": {"from": "swiss", "top": 4}},
    ]
    config = write_config(folder, bots, divisions, overall={"art championship": 1, "cup": 2})
    harness("tournament", config)
    harness("report", config, "--output", folder / "site", "--replays", 5)


@pytest.mark.slow
def test_no_name_is_cut_and_nothing_overlaps(page, site):
    widths = [320, 390, 1280]
    page.set_viewport_size({"width": widths[0], "height": 800})
    for path in sorted(site.rglob("*.html")):
        page.goto(f"{path.as_uri()}#decision=20")
        for width in widths:
            page.set_viewport_size({"width": width, "height": 800})
            page.evaluate("new Promise(requestAnimationFrame)")  # The page has handled the resize.
            assert page.evaluate(FLAWS) == [], (path, width)
        widths.reverse()  # The next page loads at the width that this one ended with.


def test_a_phones_match_list_keeps_the_words_of_a_division_whole(page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((site / MATCH_LIST).as_uri())
    lines = page.locator(".matches bdi", has_text="art championship").first.evaluate(
        """({firstChild: text}) => {
            const range = new Range();
            range.setStart(text, "art ".length);
            range.setEnd(text, text.length);
            return range.getClientRects().length;
        }"""
    )
    assert lines == 1


def test_a_name_from_right_to_left_keeps_its_place_in_a_sentence(page, art, tmp_path):
    step = next(
        s
        for s in steps(art)
        if any(e["type"] == "sealed_bids" and min(e["bids"][1:3]) for _, e in s.events)
    )
    page.set_viewport_size({"width": 1280, "height": 800})
    open_record(
        page,
        replace(art, spec=replace(art.spec, bots=("a", "אב", "גד", "b"))),
        tmp_path,
        f"#decision={step.decision}",
    )
    lefts = page.locator("#decision .aside").evaluate(
        """(element) => ["אב", "גד"].map((name) => {
            element.style.whiteSpace = "nowrap";
            const [text, range] = [element.firstChild, new Range()];
            range.setStart(text, text.data.indexOf(name));
            range.setEnd(text, text.data.indexOf(name) + 2);
            return range.getBoundingClientRect().left;
        })"""
    )
    assert lefts == sorted(lefts)


def test_the_history_and_the_scrubber_tell_what_mattered(page, art, tmp_path):
    events = [(step, event["type"]) for step in steps(art) for _, event in step.events]
    end = next(step.decision for step, kind in events if kind == "round_end")
    open_record(page, art, tmp_path, f"#decision={end + 1}")
    history = page.locator("#decisions").inner_text()
    assert [w for w in ("Round 1 ends", " gets ", "'s stand-in passes") if w not in history] == []
    assert not [w for w in ("one_offer", "fixed_price", "melim", "thaler") if w in history]
    assert page.locator("#marks .minor").count() == sum(kind == "sale" for _, kind in events)
    assert page.locator("#marks .major").count() == 4
    assert page.locator("#marks .stand-in").count() == sum(s.by_stand_in for s in steps(art))


def test_a_rounds_end_shows_who_was_paid_what_for_which_paintings(page, art, tmp_path):
    for step in steps(art):
        if end := next((e for _, e in step.events if e["type"] == "round_end"), None):
            break
        owned = [dict(each) for each in step.state.paintings]
    open_record(page, art, tmp_path, f"#decision={step.decision}")
    for seat, shelf in enumerate(page.locator(".bought").all()):
        sold = [f"{n} × {end['values'][artist]}" for artist, n in owned[seat].items() if n]
        assert [
            text.split("\n")[-1] for text in shelf.locator("span.sold").all_inner_texts()
        ] == sold
    assert page.locator(".bids li span").all_text_contents() == [f"+{n}" for n in end["payouts"]]


def test_the_last_sealed_bid_is_named_and_a_split_double_names_the_bank(page, art, tmp_path):
    def first(fits):
        return next(s for s in steps(art) if any(fits(event) for _, event in s.events))

    step = first(lambda event: event["type"] == "sealed_bids")
    open_record(page, art, tmp_path, f"#decision={step.decision}")
    said = page.locator("#decision p").first.inner_text()
    assert NAMES[step.seat] in said
    assert said.endswith("in secret")
    step = first(lambda e: e["type"] == "sale" and 0 < sum(e["received"]) < e["price"])
    page.locator("#scrubber").fill(str(step.decision))
    sale = step.events[-1][1]
    assert (
        f"and the bank {sale['price'] - sum(sale['received'])}"
        in page.locator("#decision").inner_text()
    )


def test_blokus_says_who_places_the_shared_color_and_explains_the_bonus(page, blokus, tmp_path):
    open_record(page, blokus, tmp_path, "#decision=4")
    assert f"Next: {NAMES[1]}" in page.locator(".stock.green").inner_text()
    page.keyboard.press("End")
    assert blokus.result.scores[0] > 89
    assert "89 squares + 15 for placing all" in page.locator(".stock.blue").inner_text()
    assert "is out" in page.locator("#decisions").inner_text()


def test_on_a_phone_the_lot_the_news_and_the_money_fit_together(page, art, tmp_path):
    page.set_viewport_size({"width": 390, "height": 750})
    open_record(page, art, tmp_path)
    for step in steps(art):
        if any(event["type"] == "round_end" for _, event in step.events):
            page.locator("#scrubber").fill(str(step.decision))
            assert page.evaluate(FLAWS) == []
            assert page.locator(".lot .cash").all_text_contents() == list(
                map(str, step.state.money)
            )
    for part in ("#decision", ".lot"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 750


@pytest.mark.parametrize(("width", "height"), [(844, 390), (667, 375), (568, 320)])
@pytest.mark.slow
def test_the_board_fits_a_phone_held_sideways(page, blokus, tmp_path, width, height):
    page.set_viewport_size({"width": width, "height": height})
    open_record(page, blokus, tmp_path, "#decision=30")
    for part in (".board", "#next"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= height
    assert page.locator(".board").bounding_box()["height"] > height * 0.6
    assert page.evaluate(FLAWS) == []


@pytest.mark.parametrize("width", [320, 1280])
@pytest.mark.slow
def test_nothing_jumps_as_a_replay_plays(page, art, blokus, tmp_path, width):
    page.set_viewport_size({"width": width, "height": 800})
    for record in (art, blokus):
        open_record(page, record, tmp_path)
        assert len(page.evaluate(LAYOUTS)) == 1


def hold(page, locator):
    locator.hover()
    page.mouse.down()


def test_a_step_during_play_does_not_swallow_a_click(page, art, tmp_path):
    open_record(page, art, tmp_path, "#decision=30")
    page.locator("#speed").select_option(label="10×")
    box = page.locator("#decisions a").first.bounding_box()
    page.locator("#play").click()
    page.mouse.move(box["x"] + 20, box["y"] + 8)
    page.mouse.down()
    target = page.locator("#decisions a:hover small").inner_text()
    page.wait_for_timeout(400)
    page.mouse.up()
    page.get_by_role("button", name="Play").wait_for()
    assert page.locator("#scrubber").input_value() == target


def test_a_live_update_does_not_swallow_a_click(page, tmp_path):
    league = League(tmp_path, 3, 2, matches_per_bot=4)
    league.run()
    with serving(tmp_path / "league.yaml") as address:
        page.goto(address)
        hold(page, page.get_by_role("button", name="Wins"))
        league.division["matches_per_bot"] = 8
        with page.expect_response(address):
            league.run()
        page.wait_for_timeout(300)
        page.mouse.up()
        page.locator("#match-count").get_by_text("12 matches").wait_for()
        assert page.locator("[aria-sort]").all_text_contents() == ["Wins"]
        page.goto("about:blank")


@needs("firefox-esr")
@pytest.mark.slow
def test_every_page_works_in_firefox(site, tmp_path):
    from marionette_driver import By, keys, marionette

    harness(
        "feedback", site.with_name("league.yaml"), "--output", tmp_path / "feedback", "--replays", 1
    )
    browser = marionette.Marionette(
        bin=shutil.which("firefox-esr"), port=0, headless=True, gecko_log=str(tmp_path / "log")
    )
    try:
        browser.start_session()
        pages = [*site.rglob("*.html"), *tmp_path.glob("feedback/typo/**/*.html")]
        for path in sorted(pages):
            browser.navigate(path.as_uri())
            assert browser.execute_script(f"return ({FLAWS})()") == [], path
            for table in browser.find_elements(By.CSS_SELECTOR, "table[data-sortable]"):
                assert table.find_elements(By.TAG_NAME, "button"), path
            for menu in browser.find_elements(By.CSS_SELECTOR, ".controls select"):
                before = menu.get_property("value"), browser.find_element(By.ID, "counter").text
                browser.execute_script("arguments[0].focus()", [menu])
                browser.actions.sequence("key", "keys").send_keys(keys.Keys.ARROW_RIGHT).perform()
                assert menu.get_property("value") == before[0]
                assert browser.find_element(By.ID, "counter").text != before[1]
        assert (site / division_path("cup")) in pages
    finally:
        browser.quit(in_app=False)
        browser.cleanup()
