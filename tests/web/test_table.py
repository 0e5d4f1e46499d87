"""A person's seat: in the browser, through its requests, and in the terminal."""

import json
import os
from contextlib import contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from harness import open_results
from harness.match.replay import verify
from tests.support.bots import write
from tests.support.cli import harness, needs, start_harness, wait_until
from tests.support.hand_ins import student
from tests.web.support import fetch

DUO = ["blokus", "builtin:random", "--option", "variant=duo", "--seed", 1]
THREE_PLAYERS = ["blokus", "builtin:random", "builtin:greedy", "--seat", 1]
JSON = {"Content-Type": "application/json"}
ART = ["modern_art", "builtin:greedy", "builtin:bold", "--seed", 1]


@contextmanager
def table(*arguments, **variables):
    """Gives the address of `harness play --web`, and checks that ending it leaves no process."""
    env = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "BROWSER"} | variables
    with start_harness("play", *arguments, "--web", env=env) as command:
        try:
            address = command.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), command.stderr.read()
            yield address
            children = psutil.Process(command.pid).children(recursive=True)
        finally:
            command.terminate()
            _, errors = command.communicate(timeout=60)
        assert (command.returncode, "Traceback" in errors) == (130, False), errors
        assert psutil.wait_procs(children, timeout=10)[1] == []


def sit(page, address, width=1280):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(address)
    page.locator("#pace").select_option("0")
    return settled(page)


def settled(page):
    return page.locator("#table:is([data-phase=turn], [data-phase=over])").get_attribute(
        "data-phase"
    )


def answer(page, action):
    """Do something that answers the question, and wait for the next."""
    page.evaluate("choices.firstElementChild.dataset.old = true")
    action()
    page.locator("[data-old]").wait_for(state="detached")
    return settled(page)


def saved(path):
    record = open_results(path).match().record
    verify(record)
    return record


def ghost_centre(page):
    """The middle of one square of the piece that is held."""
    return page.evaluate(
        """() => {
          const ghost = document.querySelector(".ghost"), { x, y } = ghost.getPointAtLength(0);
          const point = new DOMPoint(x + 0.4, y + 0.4).matrixTransform(ghost.getScreenCTM());
          return [point.x, point.y];
        }"""
    )


def place_by_mouse(page):
    page.locator(".pieces button:enabled").first.click()
    page.get_by_role("button", name="Turn").click()
    page.get_by_role("button", name="Flip").click()
    page.get_by_role("button", name="Next fit").click()
    page.mouse.click(*ghost_centre(page))


def place_by_touch(page):
    page.locator(".pieces button:enabled").first.tap()
    page.touchscreen.tap(*ghost_centre(page))


def place_by_keys(page):
    for key in ("Enter", "r", "f", "ArrowLeft", "ArrowDown", "n", "Enter"):
        page.keyboard.press(key)


def trade(page, press):
    """Offer the first card, add a second, buy, name the least price, and bid only in secret."""
    title = page.locator("#choices h2").inner_text()
    is_bid = title in ("Your bid", "Your one bid")
    press(page.locator("#pass" if is_bid else ".offers button, #buy, .amount .main, #pass").first)


def trade_by_keys(page):
    if page.locator("#choices h2").inner_text() == "Your bid":
        while not page.locator("#pass:focus").count():
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")


def trade_by_mouse(page):
    trade(page, lambda button: button.click())


def trade_by_touch(page):
    trade(page, lambda button: button.tap())


def play_on(page, address, width, move, is_enough=lambda questions: False):
    """Answer until the match is over, or enough has been asked. Returns the questions' titles."""
    phase, questions = sit(page, address, width), []
    if move in (place_by_keys, trade_by_keys):
        while not page.locator("#choices :focus").count():
            page.keyboard.press("Tab")
    while phase == "turn" and not is_enough(questions):
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        questions.append(page.evaluate("choices.querySelector('h2')?.textContent"))
        phase = answer(page, lambda: move(page))
    return questions


@needs("chromium")
@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "width", "move"), [(DUO, 1280, place_by_mouse), (ART, 390, trade_by_touch)]
)
def test_a_whole_match_is_played_through_the_page(page, tmp_path, game, width, move):
    with table(*game, "--save", tmp_path / "m.json") as address:
        questions = play_on(page, address, width, move)
        record = saved(tmp_path / "m.json")
        assert (record.unfinished, record.result.faults) == (False, ())
        assert record.play.seats.count(record.spec.bots.index("human")) == len(questions)
        shown = page.locator("#result td:last-child").all_text_contents()
        assert shown == [str(score) for score in sorted(record.result.scores, reverse=True)]
        page.goto(address + "replay#decision=9999")
        assert page.locator("#decision h2 a").inner_text() == f"Decision {len(record.play.seats)}"


def five_moves(questions):
    """With three players, these include a move of the shared color."""
    return len(questions) == 5


def all_seven_kinds(questions):
    return len({title.rstrip("0123456789?") for title in questions}) == 7


@needs("chromium")
@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "width", "move", "is_enough"),
    [
        (THREE_PLAYERS, 390, place_by_touch, five_moves),
        (DUO, 1280, place_by_keys, five_moves),
        (ART, 1280, trade_by_mouse, all_seven_kinds),
        (ART, 1280, trade_by_keys, all_seven_kinds),
    ],
)
def test_the_other_ways_to_answer_work_too(page, tmp_path, game, width, move, is_enough):
    with table(*game, "--save", tmp_path / "m.json") as address:
        questions = play_on(page, address, width, move, is_enough)
        page.goto("about:blank")
    assert is_enough(questions)
    record = saved(tmp_path / "m.json")
    assert record.result.faults == ()
    assert record.play.seats.count(record.spec.bots.index("human")) == len(questions)


@needs("chromium")
@pytest.mark.slow
def test_an_illegal_move_a_hint_a_double_click_a_reload_and_an_undo(page, tmp_path):
    with table(*ART, "--seat", 1, "--save", tmp_path / "m.json") as address:
        sit(page, address)
        before = page.locator("#moves").inner_text()
        page.locator("#amount").fill("9999")
        page.keyboard.press("Enter")
        page.locator("#message.bad").get_by_text("you bid 9999").wait_for()
        page.locator("#hint").click()
        page.locator(".hinted").wait_for()
        answer(page, page.locator("#pass").dblclick)
        after = page.locator("#moves").inner_text()
        page.reload()
        settled(page)
        assert page.locator("#moves").inner_text() == after != before
        answer(page, page.locator("#undo").click)
        assert page.locator("#moves").inner_text() == before
        assert page.locator("#undo").is_disabled()
        answer(page, page.locator("#pass").click)
        page.goto("about:blank")
    record = saved(tmp_path / "m.json")
    assert (record.unfinished, record.play.seats.count(1)) == (True, 1)


@needs("chromium")
@pytest.mark.slow
def test_the_others_moves_are_played_out_one_by_one(page):
    with table("blokus", *["builtin:random"] * 3) as address:
        sit(page, address)
        page.locator("#pace").select_option("200")
        page.evaluate(
            """() => {
              window.counts = new Set();
              const note = () => counts.add(stage.querySelectorAll(".piece").length);
              new MutationObserver(note).observe(stage, { childList: true });
            }"""
        )
        page.locator(".pieces button").first.click()
        answer(page, page.locator("#place").click)
        assert page.evaluate("[...counts]") == [1, 2, 3, 4]
        page.goto("about:blank")


@needs("chromium")
@pytest.mark.slow
def test_a_game_with_no_controls_gets_a_list_and_a_rematch_a_file_of_its_own(
    page, tmp_path, third_game
):
    flags = ["lowest_unique", "builtin:random", "--save", tmp_path / "m.json"]
    with table(*flags, PYTHONPATH=str(third_game)) as address:
        phase = sit(page, address)
        assert page.locator("#hint").is_hidden()
        while phase == "turn":
            phase = answer(page, page.locator("#choices button").first.click)
        first = (tmp_path / "m.json").read_text()
        assert answer(page, page.locator("#rematch").click) == "turn"
        answer(page, page.locator("#choices button").first.click)
        page.goto("about:blank")
    assert (tmp_path / "m.json").read_text() == first
    second = json.loads((tmp_path / "m-2.json").read_text())
    assert second["unfinished"]
    assert second["spec"]["seed"] != json.loads(first)["spec"]["seed"]


def test_the_table_answers_only_its_own_page_and_saves_while_a_bot_thinks(tmp_path):
    write(
        tmp_path,
        {
            "slow.py": student("time.sleep(20 * (message['id'] > 1)) or 1"),
            "open.sh": 'echo "$1" >"$0.txt"',
        },
    )
    flags = ["blokus", tmp_path / "slow.py", "--move-time", "60s", "--save", tmp_path / "m.json"]
    with table(*flags, BROWSER=f"sh {tmp_path}/open.sh %s") as address:
        secret = urlsplit(address).path[1:]
        opened = tmp_path / "open.sh.txt"
        wait_until(lambda: opened.exists() and opened.read_text().strip() == address)
        for path, headers, status in [
            (secret, {}, 200),
            ("", {}, 404),
            (f"{secret[:-2]}/state", {}, 404),
            (f"{secret}replay", {}, 404),
            (secret, {"Host": "example.invalid"}, 403),
            (f"{secret}state", {"Origin": "http://example.invalid"}, 403),
            (f"{secret}state", {"Origin": "http://127.0.0.1:1"}, 403),
        ]:
            assert fetch(address, path, **headers).status == status, (path, headers)
        wait_until(lambda: json.loads(fetch(address, f"{secret}state").text)["phase"] == "turn")
        move = json.dumps({"version": 1, "action": "a20"})
        assert fetch(address, f"{secret}act", "POST", move).status == 415
        replies = [
            json.loads(fetch(address, f"{secret}act", "POST", move, **JSON).text) for _ in "12"
        ]
        assert [list(reply) for reply in replies] == [[], ["refused"]]
    assert saved(tmp_path / "m.json").play.actions == ["a20"]


# It sells its first card and passes on doubles, whatever else it holds. Its sealed bid is its own.
RIVAL = """
from harness.sdk import Bot, run
class Rival(Bot):
    def act(self, decision):
        if decision.turn["phase"] == "sealed":
            return {"type": "bid", "amount": %d}
        return decision.legal[0]
run(Rival)
"""


@pytest.mark.slow
def test_every_response_is_the_same_whatever_the_hidden_cards(tmp_path):
    """The harness is run with a deal in which only seat 2's cards and the first lots are fixed."""
    deal = """
import os, random
from harness.games.modern_art import game
from harness.games.modern_art.cards import Card
from harness.games.modern_art.state import ModernArtState

def new_state(self, players, options, deal):
    others = [Card(a, k) for a in ("melim", "silveira") for k in ("open", "double", "one_offer")]
    hidden = random.Random(os.environ["HIDDEN"]).choices(others, k=58)
    own = [Card("martins", "open")] * 10
    first, second = Card("carvalho", "double"), Card("thaler", "sealed")
    deck = [first, *hidden[:9], second, *hidden[9:18], *own, *hidden[18:]]
    state = ModernArtState(players, options, deck)
    state.start_round(0)
    return state

game.ModernArt.new_state = new_state
"""
    seen = []
    for hidden in (1, 2):
        folder = tmp_path / str(hidden)
        write(folder, {"sitecustomize.py": deal, "rival.py": RIVAL % hidden})
        flags = ["modern_art", *[folder / "rival.py"] * 2, "--seat", 2, "--save", folder / "m.json"]
        with table(*flags, PYTHONPATH=str(folder), HIDDEN=str(hidden)) as address:
            path = urlsplit(address).path[1:]

            def post(name, address=address, path=path, **fields):
                body = json.dumps({"version": 1, **fields})
                return fetch(address, path + name, "POST", body, **JSON).text

            wait_until(lambda a=address, p=path: '"turn"' in fetch(a, f"{p}state").text)
            responses = [fetch(address, path + name).text for name in ("", "state", "replay")]
            seen.append(
                [*responses, post("hint"), post("act", action={"type": "bid", "amount": 999})]
            )
        moves = json.loads((folder / "m.json").read_text())["play"]["actions"]
        assert {"type": "bid", "amount": hidden} in moves
    assert json.loads(seen[0][1])["question"]["turn"] == {"phase": "sealed"}
    assert seen[0] == seen[1]


def test_the_terminal_takes_a_typed_move_and_undo_hint_and_help(tmp_path):
    keys = "undo\nhelp\nhint\ne10\nundo\ne10 e11\n"
    said = harness("play", *DUO, "--save", tmp_path / "m.json", input=keys, status=130).stdout
    for text in ("no move yet", "takes back your last move", "Hint: ", "I1 at e10", "taken back"):
        assert text in said
    record = saved(tmp_path / "m.json")
    assert (record.play.actions[0], record.play.seats) == ("e10,e11", [0, 1])
    shown = harness("replay", tmp_path / "m.json").stdout
    assert "unfinished" in shown
    assert "e10,e11  [" not in shown
