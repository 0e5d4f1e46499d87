"""Holds the searching kits' rules to the recorded games, and to the referee's own states.

A driver from `drivers/` takes the bot's place in its kit. It answers each request with a report of
its state, or with null if the rules refuse the action.
"""

import hashlib
import json
import math
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.kits import perft
from harness.authoring.kits import file_to_edit, write_kit
from harness.games import IllegalAction, Stream, find_game
from harness.games.blokus.state import BlokusState
from harness.games.modern_art.cards import CARD_ORDER, Card, full_deck
from harness.games.modern_art.state import ModernArtState
from harness.games.modern_art.tracker import Tracker
from harness.versions.commands import launch_argv
from tests.support.cli import ROOT
from tests.support.conformance import random_action
from tests.support.guides import follow
from tests.support.kits import kits
from tests.support.recorded import recorded_games

MODERN_ART = find_game("modern_art")
CARDS = list(CARD_ORDER)
PERFT = re.findall(
    r"^\| `(classic|duo)` \| ([\d,]+) \| ([\d,]+) \| ([\d,]+) \|",
    (ROOT / "docs" / "rules.md").read_text(),
    re.MULTILINE,
)


class Driver:
    def __init__(self, process):
        self._process = process

    def ask(self, kind, **fields):
        print(json.dumps({"type": kind, **fields}), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def start_driver(language, folder):
    manifest, main = write_kit(language, folder, search=True), file_to_edit(language)
    shutil.copy(Path(__file__).with_name("drivers") / main.name, folder / main)
    if manifest.build:
        subprocess.run(manifest.build, cwd=folder, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen(launch_argv(manifest), cwd=folder, **pipes)


# One test for each language, since building takes longer than all of its checks.
@pytest.mark.parametrize("language", kits("javascript", "cpp", "rust", "java"))
@pytest.mark.slow
def test_a_kits_rules_agree_with_the_referee(tmp_path, language):
    with start_driver(language, tmp_path) as process:
        driver = Driver(process)
        for game in recorded_games("blokus"):
            replay_blokus(driver, game)
        check_bonuses(driver)
        check_perft(lambda variant, depth: kits_perft(driver, variant, depth), most=1_000_000)
        if language in ("cpp", "rust"):
            check_perft(lambda variant, depth: kits_perft(driver, variant, depth), most=math.inf)
            for game in recorded_games("modern_art"):
                replay_modern_art(driver, game)
            for players in (3, 4, 5):
                for payment in ("adder", "split"):
                    options = MODERN_ART.with_defaults({"double_payment": payment})
                    check_random_modern_art(driver, players, options)
                    check_samples(driver, players, options)


def first(seats):
    return seats[0] if seats else None


def agree_on_board(report, state):
    masks = (state.free_cells, state.open_corners)
    assert report == {
        "seat": first(state.to_act()),
        "color": state.color,
        "legal": state.moves(state.color),
        "colors": [
            [points, state.out[color], *(mask(color).bit_count() for mask in masks)]
            for color, points in enumerate(state.points)
        ],
        "scores": state.scores(),
        "key": report["key"],
    }


def refuses(state, action):
    try:
        state.copy().apply(first(state.to_act()), action)
    except IllegalAction:
        return True
    return False


def replay_blokus(driver, game):
    players = {"classic": 4, "classic_3": 3}.get(game["variant"], 2)
    options = {"variant": "duo" if game["variant"] == "duo" else "classic", "scoring": "advanced"}
    state, rng, keys = BlokusState(players, options), random.Random(1), set()
    report = driver.ask("board", players=players, options=options)
    once_legal = ["a1,c1", "t20,u20", "t20,t21", "z99", "a0", "", "e10,e10"]
    for number, (color, move, count, digest) in enumerate(game["turns"]):
        agree_on_board(report, state)
        listed = " ".join(sorted(report["legal"])).encode()
        assert (report["color"], len(report["legal"])) == (color, count)
        assert hashlib.sha256(listed).hexdigest()[:12] == digest
        keys.add(report["key"])
        if number % 7 == 6:  # Play on from the view.
            view = {"view": state.view(0), "color": color}
            assert driver.ask("view", players=players, options=options, **view) == report
        for other in once_legal if number == 0 else rng.sample(once_legal, 2):
            assert not refuses(state, other) or driver.ask("move", action=other) is None
        once_legal.append(rng.choice(report["legal"]))
        state.apply(first(state.to_act()), move)
        report = driver.ask("move", action=move)
    agree_on_board(report, state)
    assert report["seat"] is None
    assert len(keys) == len(game["turns"])
    if players == 2:
        lead = report["scores"][0] - report["scores"][1]
        assert game["final_score"] == (f"{'B' if lead > 0 else 'W'}+{abs(lead)}" if lead else "0")
    else:
        assert game["final_score"].split() == [str(points) for points, *_ in report["colors"]]


def check_bonuses(driver):
    """Few games place every piece, so this sets up a color's last one."""
    for scoring, piece, move, points in [
        ("basic", "I1", "e10", 1),
        ("advanced", "I1", "e10", 21),
        ("advanced", "I2", "e10,f10", 17),
    ]:
        options = {"variant": "duo", "scoring": scoring}
        view = BlokusState(2, options).view(0)
        view["remaining"][0] = [piece]
        driver.ask("view", players=2, options=options, view=view, color=0)
        assert driver.ask("move", action=move)["scores"] == [points, 0]


def check_perft(count_moves, most):
    """Compare with those of the manual's counts that are at most so large."""
    assert len(PERFT) == 2
    for variant, *counts in PERFT:
        for depth, text in enumerate(counts, 1):
            count = int(text.replace(",", ""))
            assert count > most or count_moves(variant, depth) == count


def kits_perft(driver, variant, depth):
    driver.ask("board", players=2, options={"variant": variant, "scoring": "basic"})
    return driver.ask("perft", depth=depth)


def numbered(cards):
    return [CARD_ORDER[card] for card in cards]


def agree_on_table(report, state):
    seat = first(state.to_act())
    legal = [] if seat is None else state.legal(seat)
    assert report == {
        "seat": seat,
        "legal": [{key: each[key] for key in each.keys() - {"max"}} for each in legal],
        "scores": state.scores(),
        "hands": list(map(numbered, state.hands)),
        "deck": numbered(state.deck),
        "paintings": [list(own.values()) for own in state.paintings],
        "tiles": list(map(list, zip(*state.tiles.values(), strict=True))),
        "key": report["key"],
    }


def deal(driver, players, options, deck):
    state, cards = ModernArtState(players, options, deck), [card._asdict() for card in deck]
    state.start_round(0)
    agree_on_table(driver.ask("table", players=players, options=options, deck=cards), state)
    return state


def play_both(driver, state, action):
    state.apply(first(state.to_act()), action)
    report = driver.ask("action", action=action)
    agree_on_table(report, state)
    return report


def replay_modern_art(driver, game):
    deck = [Card(*text.split(":")) for round_ in game["deals"] for hand in round_ for text in hand]
    state = deal(driver, game["players"], MODERN_ART.with_defaults({"deck": "boxed"}), deck)
    money_after_round, keys = [], set()
    for seat, action in game["turns"]:
        assert seat == first(state.to_act())
        report = play_both(driver, state, action)
        keys.add(report["key"])
        if len(report["tiles"]) > len(money_after_round):
            money_after_round.append(report["scores"])
    assert (report["seat"], money_after_round) == (None, game["money_after_round"])
    assert len(keys) == len(game["turns"])


def check_random_modern_art(driver, players, options):
    """The recorded games have neither the default deck, nor split payments, nor illegal actions."""
    rng = random.Random(players)
    state = deal(driver, players, options, Stream(players).shuffled(full_deck("rulebook")))
    while state.to_act():
        seat = first(state.to_act())
        amounts = (-1, state.lot.high_bid or -1, state.money[seat], state.money[seat] + 1)
        others = [{"type": kind, "amount": n} for kind in ("bid", "price") for n in amounts]
        others += [{"type": "pass"}, {"type": "buy"}]
        others.append({"type": "offer", **rng.choice(CARDS)._asdict()})
        for other in others:
            assert not refuses(state, other) or driver.ask("action", action=other) is None
        play_both(driver, state, random_action(state, seat, rng))


def check_samples(driver, players, options):
    """At each of seat 1's decisions, the kit's sample is the SDK's but for the hidden cards."""
    real, rng = MODERN_ART.new_state(players, options, Stream(2)), random.Random(2)
    tracker, facts = Tracker(players, options, 1), MODERN_ART.facts(players, options)
    unseen = driver.ask("start", players=players, options=options, seat=1, facts=facts)
    assert unseen == numbered(tracker.unseen)
    events_sent, guessed_hands = 0, set()
    while real.to_act():
        seat = first(real.to_act())
        if seat == 1:
            events, events_sent = real.events(1, events_sent), len(real.log)
            tracker.observe(events)
            report = driver.ask("act", events=events, view=real.view(1), turn=real.turn(1))
            hidden = [*report["deck"], *(card for hand in report["hands"] for card in hand)]
            assert Counter(hidden) == Counter(numbered([*tracker.unseen, *real.hands[1]]))
            model = tracker.sample(real.view(1), real.phase, rng)
            model.deck = tuple(CARDS[number] for number in report["deck"])
            model.hands = [[CARDS[number] for number in hand] for hand in report["hands"]]
            assert (model.view(1), model.money) == (real.view(1), real.money)
            agree_on_table(report, model)
            guessed_hands.add(tuple(model.hands[0]))
            for _ in range(10):
                if model.to_act():
                    play_both(driver, model, random_action(model, first(model.to_act()), rng))
        real.apply(seat, random_action(real, seat, rng))
    assert len(guessed_hands) > 20


def test_the_manuals_perft_counts_are_the_referees():
    check_perft(lambda name, depth: perft(BlokusState(2, {"variant": name}), depth), most=1_000_000)


def test_the_manual_exports_test_positions(tmp_path):
    follow("rules.md", tmp_path)
    lines = (tmp_path / "positions.jsonl").read_text().splitlines()
    assert len(lines) > 20
    for line in map(json.loads, lines):
        setting = (line["players"], line["options"], line["view"], line["turn"]["color"])
        assert BlokusState.from_view(*setting).legal(line["seat"]) == line["legal"]
