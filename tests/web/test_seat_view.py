"""One seat's view holds only what that seat was told, on a page and in the terminal."""

import pytest
from msgspec.structs import replace

from harness import Match
from harness.cli.output.matches import Narration
from harness.games import find_game
from harness.games.modern_art.cards import Card
from harness.games.modern_art.state import ModernArtState
from harness.match.protocol import Act, as_plain
from harness.match.records import MatchSetup
from harness.match.replay import messages, presenter_of
from harness.match.scenes import scenes
from harness.web.replay import replay_data, replay_page
from tests.support.cli import harness, needs
from tests.support.matches import FakePlayer, house, play
from tests.web.support import open_record


def never_adds_a_card(message):
    """Plays the same whatever it holds, as long as its first cards are the same."""
    legal = message.get("legal", [0])
    return {"id": message.get("id"), "action": legal[0], "note": f"I could {len(legal)}"}


def dealt_with(monkeypatch, last_card, micros):
    """Seat 1 never gets to play its last card. With a Carvalho there, it is asked on a double."""
    double, plain = Card("carvalho", "double"), Card("carvalho", "open")
    hands = [[double] * 10, [double] * 9 + [last_card], [double] * 10]
    deck = [card for hand in hands for card in hand] + [double] * 36 + [plain]

    def new_state(self, players, options, deal):
        state = ModernArtState(players, options, deck)
        state.start_round(0)
        return state

    def offers_doubles(message):
        doubles = [a for a in message.get("legal", ()) if a.get("auction") == "double"]
        return never_adds_a_card(message) | ({"action": doubles[0]} if doubles else {})

    monkeypatch.setattr(type(find_game("modern_art")), "new_state", new_state)
    return play("modern_art", [FakePlayer(offers_doubles, micros * bool(s)) for s in range(3)])


@needs("chromium")
@pytest.mark.slow
def test_a_seats_page_is_the_same_whatever_the_hidden_cards(monkeypatch, page, tmp_path):
    seen = []
    for last_card, micros in ((Card("carvalho", "open"), 1000), (Card("melim", "open"), 5000)):
        record = dealt_with(monkeypatch, last_card, micros)
        open_record(page, record, tmp_path, seat=0)
        in_browser = page.evaluate(
            """() => Array.from({length: Number(scrubber.max) + 1}, () => {
                const words = document.querySelector("main").innerText;
                const shown = words + stage.innerHTML + marks.innerHTML;
                document.getElementById("next").click();
                return shown;
            })"""
        )
        in_terminal = list(Narration(record, 0).whole())
        seen.append((len(record.play.seats), in_browser, replay_page(record, seat=0), in_terminal))
    (asked, *one), (not_asked, *other) = seen
    assert asked > not_asked
    assert "bot1 passes" in one[0][3]
    assert one == other


@pytest.mark.parametrize(("game", "players"), [("modern_art", 3), ("modern_art", 5), ("blokus", 3)])
def test_a_seats_scenes_hold_its_events_views_and_answers(game, players):
    options = {"opening": 1, "scoring": "advanced"} if game == "blokus" else {}
    quitter = FakePlayer(lambda m: never_adds_a_card(m) if m.get("id", 0) < 9 else {})
    record = play(game, [quitter, *(house("random") for _ in range(players - 1))], **options)
    for seat in range(players):
        sent = [s for s in messages(record, everything=True) if s.seat == seat][1:]
        asked = [
            as_plain(s.message.view)
            for s in messages(record, True)
            if s.seat == seat and isinstance(s.message, Act)
        ]
        presenter = presenter_of(record.spec.conditions, record.spec.bots)
        found = list(scenes(record, presenter, seat))
        assert [e for scene in found for _, e in scene.events] == [
            e for s in sent for e in s.message.events
        ]
        own = [
            (found[n - 1].views[seat], scene.answer)
            for n, scene in enumerate(found)
            if scene.answer
        ]
        assert [view for view, _ in own] == asked
        assert [answer.action for _, answer in own] == [
            record.play.actions[s.decision - 1] for s in sent[:-1]
        ]
        assert found[-1].scores == record.result.scores


@pytest.fixture(scope="module")
def cheated():
    def cheat(message):
        if message.get("turn") == {"phase": "sealed"}:
            return {"id": message["id"], "action": {"type": "bid", "amount": 999}, "note": "SECRET"}
        return never_adds_a_card(message)

    record = play("modern_art", [house("greedy"), FakePlayer(cheat), house("greedy")])
    record.play.logs.extend(["own log", "SECRET log", ""])
    faults = (replace(record.result.faults[0], stderr="SECRET log"),)
    return replace(record, result=replace(record.result, faults=faults))


def test_a_rivals_fault_is_only_a_forfeit_in_the_terminal_and_the_file(cheated, tmp_path):
    Match.of(cheated).save(saved := tmp_path / "match.json")
    for seat, knows in ((1, True), (0, False)):
        said = harness("replay", saved, "--seat", seat).stdout
        harness("replay", saved, "--seat", seat, "--show-logs", "--html", tmp_path / "seat.html")
        for text in (said, (tmp_path / "seat.html").read_text()):
            assert "bot1 forfeits" in text
            assert [word in text for word in ("SECRET", "you bid 999", "illegal")] == [knows] * 3
            assert ("own log" in text) != knows


@needs("chromium")
def test_the_result_box_follows_the_point_of_view(cheated, page, tmp_path):
    open_record(page, cheated, tmp_path, show_logs=True)
    assert "you bid 999" in page.locator("#ending").text_content()
    page.locator("#perspective").select_option("0")
    page.locator(".fault a").click()
    page.wait_for_url("**&seat=0")
    assert "bot1 forfeits" in page.locator("#decision").inner_text()
    for part in ("#ending", ".player"):
        assert not [
            w for w in ("SECRET", "999", "illegal") if w in page.locator(part).text_content()
        ]

    open_record(page, cheated, tmp_path, "#decision=9999", seat=2)
    assert page.locator("#perspective").count() == 0
    assert page.locator("#stage .score").all_text_contents() == list(
        map(str, cheated.result.scores)
    )


@needs("chromium")
def test_keys_work_the_replay_after_a_menu_or_a_button_was_used(cheated, page, tmp_path):
    def state():
        values = (
            page.locator(f"#{name}").input_value() for name in ("scrubber", "perspective", "speed")
        )
        return (*values, page.locator("#play").get_attribute("aria-label"))

    open_record(page, cheated, tmp_path)
    for at, (menu, value) in enumerate([("#perspective", "0"), ("#speed", "1200")], 1):
        page.locator(menu).focus()
        page.locator(menu).select_option(value)
        page.keyboard.press("ArrowRight")
        assert state()[:2] == (str(at), "0")
    page.locator("#next").click()
    page.keyboard.press("Space")
    assert state() == ("3", "0", "1200", "Pause")
    page.keyboard.press("Space")

    page.locator("#play").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert state() == ("4", "0", "1200", "Play")


@needs("chromium")
@pytest.mark.slow
def test_changing_the_point_of_view_keeps_the_moment(cheated, page, tmp_path):
    steps = replay_data(cheated)["steps"]
    sales = [n for n, s in enumerate(steps) if any(e["type"] == "sale" for e, *_ in s["events"])]
    sealed = [n for n, step in enumerate(steps) if "secret" in step and not step["events"]]
    for at in (sales[20], *sealed[-2:]):
        open_record(page, cheated, tmp_path, f"#decision={at}")
        for viewpoint in ("2", "0", "1", ""):
            page.locator("#perspective").select_option(viewpoint)
            assert page.locator("#decision h2 a").inner_text() == f"Decision {at}"
            shown = page.locator("#decision").inner_text()
            if at in sales:
                assert steps[at]["events"][-1][1] in shown
            else:
                assert (steps[at]["secret"][1] in shown) == (
                    viewpoint in ("", str(steps[at]["seat"]))
                )


@needs("chromium")
def test_a_seats_own_page_has_the_true_numbers_or_another_word(cheated, page, tmp_path):
    open_record(page, cheated, tmp_path, "#move=9", seat=0)
    assert page.locator("#decision h2 a").inner_text() == "Move 9"
    assert "ecision" not in page.locator(".player").inner_text()
    blokus = play("blokus", [house("random"), house("random")], variant="duo")
    open_record(page, blokus, tmp_path, "#decision=9", seat=0)
    assert page.locator("#decision h2 a").inner_text() == "Decision 9"
    assert blokus.play.actions[8] in page.locator("#decision").inner_text()


@pytest.mark.parametrize("seat", [None, 1])
def test_moves_taken_over_from_an_earlier_match_are_marked_in_every_view(seat):
    first = play("modern_art", [house("greedy") for _ in range(3)])
    sale = next(n for n, s in enumerate(replay_data(first)["steps"]) if len(s["events"]) == 2 and n)
    setup = MatchSetup(history=tuple(first.play.actions[:sale]))
    record = play("modern_art", [house("bold") for _ in range(3)], setup=setup)
    steps = replay_data(record, seat)["steps"]
    marked = [step for step in steps if step.get("inherited")]
    assert marked == steps[1 : len(marked) + 1]
    assert marked[-1]["events"][-1][0] == replay_data(first)["steps"][sale]["events"][-1][0]
    lines = [line for line in Narration(record, seat).whole() if "earlier match" in line]
    assert len(lines) == len(marked)
