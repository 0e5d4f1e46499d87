"""The replay viewers in Chromium, checked against the stored matches."""

import json

import pytest

from harness.games.blokus.game import Blokus
from harness.match.replay import steps
from harness.storage.store import read_store
from harness.web import assets
from harness.web.replay import delta
from tests.support.cli import harness, match_result, needs
from tests.support.matches import FakePlayer, house, play
from tests.web.support import MARKUP_NAME, open_record

pytestmark = needs("chromium")


def record_of(league, match):
    with read_store(league.config.with_suffix(".db")) as store:
        return store.record(store.match(match["id"]))


def scores(page):
    return page.locator("#stage .score").all_text_contents()


def decision(page):
    return int(page.locator("#scrubber").input_value())


@pytest.mark.parametrize("division", ["blokus", "art", "swiss"])
@pytest.mark.slow
def test_stepping_to_the_end_finds_the_stored_scores(league, page, division):
    match = league.match(division, MARKUP_NAME)
    expected = [step.state.scores() for step in steps(record_of(league, match))]
    page.goto(league.page_of(match).as_uri())
    # In the page, since a round trip for each of some hundred steps would be slow.
    shown = page.evaluate(
        """count => Array.from({length: count}, () => {
            const scores = [...document.querySelectorAll("#stage .score")];
            document.getElementById("next").click();
            return scores.map((score) => Number(score.textContent));
        })""",
        len(expected),
    )
    assert shown == expected
    assert shown[-1] == match["scores"]
    assert page.locator(".won").count() == match["ranks"].count(1)


def test_the_frames_hold_every_seats_view_at_every_decision(league, page):
    for division in ("blokus", "art"):
        match = league.match(division, "cheat", faulted=True)
        page.goto(league.page_of(match).as_uri())
        unpacked = page.evaluate(
            """JSON.stringify(harness
                .framesOf(JSON.parse(document.getElementById("replay-data").textContent), null)
                .map((frame) => frame.views))"""
        )
        assert json.loads(unpacked) == [
            [step.state.view(seat) for seat in range(3)] for step in steps(record_of(league, match))
        ]


def test_deltas_of_any_shape_are_undone(league, page):
    values = [None, 0, [], {}, [[]], [1, 1, 1], [1, 1], [2, 1, 1, 3], {"a": None}, {"b": [{}]}]
    pairs = [[old, new] for old in values for new in values]
    replay, previous = {"steps": []}, {}
    for value in (value for pair in pairs for value in pair):
        position = {"own": [], "scores": [], "overlay": value}
        replay["steps"].append({"events": [], "delta": delta(previous, position)})
        previous = position
    page.goto(league.page_of(league.matches[0]).as_uri())
    undone = page.evaluate(
        "text => harness.framesOf(JSON.parse(text), null).map((frame) => frame.overlay)",
        json.dumps(replay),
    )
    assert undone == [value for pair in pairs for value in pair]


def test_keys_scrubber_play_and_links_move_through_the_match(league, page):
    match = league.match("swiss", "greedy")
    last = len(record_of(league, match).play.seats)
    page.goto(f"{league.page_of(match).as_uri()}#decision=3")
    keys = {"ArrowRight": 4, "Shift+ArrowRight": 14, "ArrowLeft": 13, "End": last, "Home": 0}
    for key, expected in keys.items():
        page.keyboard.press(key)
        assert decision(page) == expected
    page.locator("#scrubber").fill("7")
    page.wait_for_url("**#decision=7")
    page.locator("#decisions a").first.click()
    page.get_by_role("link", name="Decision 6").wait_for()
    page.locator("#scrubber").fill(str(last - 3))
    page.locator("#speed").select_option(label="10×")
    page.get_by_role("button", name="Play").click()
    page.get_by_role("link", name=f"Decision {last}").wait_for()
    assert page.locator("#play").get_attribute("aria-label") == "Play"


def test_blokus_draws_pieces_the_last_move_and_what_is_left(page, tmp_path):
    record = play("blokus", [house("greedy") for _ in range(4)])
    step = next(step for step in steps(record) if step.decision == 10)
    open_record(page, record, tmp_path, "#decision=10")
    assert page.locator(".board .piece").count() == 10
    assert page.locator(".tray .body").count() == 4 * 21 - 10

    def cells_under(selector):
        return page.locator(selector).evaluate(
            """shape => [...Array(400).keys()].flatMap((index) => {
                const [column, row] = [index % 20, Math.floor(index / 20)];
                const covers = shape.isPointInFill(new DOMPoint(column + 0.5, 19.5 - row));
                return covers ? String.fromCharCode(97 + column) + (row + 1) : [];
            })"""
        )

    assert cells_under(".piece.last.yellow .body") == step.action.split(",")
    assert cells_under(".corners.red") == step.state.board.cells(step.state.open_corners(2))


@pytest.mark.slow
def test_modern_art_as_one_seat_hides_the_others_secrets(page, tmp_path):
    record = play("modern_art", [house("greedy") for _ in range(3)])
    step = next(s for s in steps(record) if s.decision and not s.events and "amount" in s.action)
    record.play.notes[step.decision - 1] = "my plan"
    views = [step.state.view(seat) for seat in range(3)]
    other = (step.seat + 1) % 3
    bid = page.locator(".bids li span").nth(step.seat)

    open_record(page, record, tmp_path, f"#decision={step.decision}")
    assert page.locator(".hand .art-card").count() == sum(views[0]["hand_sizes"])
    assert bid.text_content() == str(step.action["amount"])
    assert page.locator("#decision blockquote").text_content() == "my plan"
    assert page.locator(".money polyline").count() == 3

    page.locator("#perspective").select_option(str(other))
    page.wait_for_url(f"**&seat={other}")
    page.reload()
    assert page.locator(".hand .art-card").count() == len(views[other]["hand"])
    assert scores(page) == [str(views[s]["money"]) if s == other else "?" for s in range(3)]
    assert bid.text_content() == ""
    assert page.locator("#decision p").text_content() == f"bot{step.seat} decides in secret"
    assert page.locator("#decision blockquote").count() == 0
    assert page.locator(".money polyline").count() == 1


@pytest.mark.slow
def test_a_fault_is_shown_at_its_decision_and_then_the_stand_in(league, page):
    match = league.match("art", "cheat", faulted=True)
    (fault,) = match["faults"]
    page.goto(league.page_of(match).as_uri())
    assert page.locator("#stage .tag.bad").count() == 0
    page.locator(".fault a").click()
    assert fault["message"] in page.locator("#decision .forfeit").text_content()
    assert decision(page) == fault["decision"]
    assert page.locator(".seat").nth(fault["seat"]).locator(".tag").text_content() == "stand-in"


def test_a_game_without_a_viewer_gets_the_plain_one(page, tmp_path, monkeypatch):
    class Elsewhere(Blokus):
        __module__ = "json"  # Any module with no viewer beside it.

    monkeypatch.setattr(assets, "find_game", lambda name: Elsewhere())
    record = play("blokus", [house("random") for _ in range(2)], variant="duo")
    open_record(page, record, tmp_path)
    page.keyboard.press("End")
    assert page.locator(".board").count() == 0
    assert "remaining:" in page.locator(".seat pre").first.text_content()
    assert scores(page) == [str(score) for score in record.result.scores]


def test_another_packages_game_draws_itself(page, tmp_path, with_third_game):
    bots, record = ["builtin:random"] * 3, tmp_path / "match.json"
    result = match_result("lowest_unique", *bots, "--seed", 1, "--save", record)
    last_picks = list(map(str, json.loads(record.read_text())["play"]["actions"][-3:]))
    for flags in ([], ["--seat", 1]):
        harness("replay", record, "--html", tmp_path / f"{len(flags)}.html", *flags)
        page.goto((tmp_path / f"{len(flags)}.html").as_uri())
        assert page.locator(".pick").all_text_contents() == ["?"] * 3
        page.keyboard.press("End")
        assert page.locator(".pick").all_text_contents() == last_picks
        assert page.locator(".pick").first.evaluate("e => getComputedStyle(e).fontSize") == "40px"
        assert scores(page) == list(map(str, result["scores"]))
        assert f"picked {last_picks[0]}" in page.locator("#decision").text_content()


@pytest.mark.parametrize("game, players", [("blokus", 4), ("modern_art", 3)])
def test_the_first_seats_label_is_clear_of_the_controls(page, tmp_path, game, players):
    record = play(game, [FakePlayer(lambda _: b"?"), *(house("random") for _ in range(1, players))])
    page.set_viewport_size({"width": 1280, "height": 800})
    open_record(page, record, tmp_path, "#decision=5")
    label, controls = page.locator(".tags").bounding_box(), page.locator(".controls").bounding_box()
    assert label["y"] >= controls["y"] + controls["height"]


def test_large_sums_of_money_keep_apart_on_a_phone(page, tmp_path):
    def spends_everything(message):
        action = message.get("legal", [{}])[-1]
        most = {"amount": action["max"]} if "max" in action else {}
        return {"id": message.get("id"), "action": action | most}

    for seed in range(100):
        record = play("modern_art", [FakePlayer(spends_everything) for _ in range(5)], seed)
        if max(record.result.scores) >= 1000:
            break
    assert max(record.result.scores) >= 1000
    page.set_viewport_size({"width": 390, "height": 800})
    open_record(page, record, tmp_path, f"#decision={len(record.play.seats)}")
    overflowing = page.locator("#stage :is(.score, td, .bids li > *)").evaluate_all(
        "cells => cells.filter((c) => c.scrollWidth > c.clientWidth).map((c) => c.textContent)"
    )
    assert overflowing == []
