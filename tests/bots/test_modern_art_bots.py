"""The Modern Art house bots: legal, repeatable, in order of strength, and mindful of the clock."""

import ast
from itertools import count, product
from pathlib import Path
from random import Random

import pytest

from harness.bots.modern_art import strong
from harness.bots.modern_art.bidding import Auction
from harness.bots.modern_art.forecast import painting_value
from harness.bots.modern_art.guessing import Dealer
from harness.bots.modern_art.leanings import Leanings
from harness.bots.modern_art.rivals import Appraisal, BidModel
from harness.bots.modern_art.selling import Seller
from harness.bots.modern_art.strong import Strong
from harness.bots.modern_art.table import Table
from harness.match.records import Clocks
from harness.sdk import Decision
from harness.sdk.modern_art import ARTISTS, Card
from tests.support.matches import house, play

STYLES = ("greedy", "cautious", "bold", "collector")
OPTIONS = [
    {"deck": deck, "double_payment": payment}
    for deck, payment in product(("rulebook", "boxed"), ("adder", "split"))
]
CARVALHO, THALER = ARTISTS[:2]


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    """So that a busy machine cannot change anybody's play."""
    monkeypatch.setattr("harness.sdk.bot.monotonic", lambda: 0.0)


def table_for(*, money=(100,) * 4, played=None, paintings=None, hand_sizes=(3,) * 4):
    """The last round, as seat 0 sees it."""
    nothing = dict.fromkeys(ARTISTS, 0)
    view = {
        "round": 4,
        "hand_sizes": list(hand_sizes),
        "played": nothing | (played or {}),
        "tiles": {artist: [] for artist in ARTISTS},
        "paintings": [nothing | (paintings or {}).get(seat, {}) for seat in range(4)],
    }
    return Table(Decision({"turn": {}, "move_ms": 1, "bank_ms": 0, "view": view}), 0, list(money))


def guesses_for(table, hand, unseen):
    dealer, random = Dealer(table, hand, unseen, Leanings(4, 0).by_seat), Random(1)
    return [dealer.guess(random) for _ in range(40)]


def auction_for(limits, *, auctioneer=1, money=(100,) * 4):
    """A lot worth 40, among rivals whose limits are known."""
    known = {seat: [limit] for seat, limit in enumerate(limits, 1)}
    return Auction(table_for(money=money), 40, auctioneer, [auctioneer], known)


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options.values()))
@pytest.mark.parametrize("players", [3, 4, 5])
@pytest.mark.slow
def test_no_house_bot_faults(players, options):
    for seed, first in enumerate(("random", "strong", *STYLES)):
        names = [first, "strong", *Random(seed).sample(("random", *STYLES), players - 2)]
        channels = [house(name, 1 if name == "strong" else None) for name in names]
        assert play("modern_art", channels, seed, **options).result.faults == ()


@pytest.mark.parametrize("rival", ["random", *STYLES])
def test_the_lowest_effort_wins_most_tables(rival):
    wins = 0
    for seed in range(12):
        seat = seed % 4
        channels = [house("strong", 1) if s == seat else house(rival) for s in range(4)]
        wins += play("modern_art", channels, seed).result.ranks[seat] == 1
    assert wins >= 8


def test_play_repeats_and_depends_on_effort():
    def actions(effort):
        channels = [house("strong", effort), house("greedy"), house("bold")]
        return play("modern_art", channels).play.actions

    assert actions(None) == actions(strong.DEFAULT_EFFORT) != actions(1)


@pytest.mark.parametrize("effort", [0, 10])
def test_an_unknown_effort_is_refused(effort):
    with pytest.raises(ValueError, match="from 1 to 9"):
        strong.Strong(effort)


@pytest.mark.parametrize("move_ms", [5, 50])
def test_a_short_clock_cuts_the_work(monkeypatch, move_ms):
    """Here each guess takes 1 ms, so effort 9 would need 400."""
    now_ms, guess = 0, Dealer.guess

    def slow_guess(dealer, random):
        nonlocal now_ms
        now_ms += 1
        return guess(dealer, random)

    monkeypatch.setattr(Dealer, "guess", slow_guess)
    monkeypatch.setattr("harness.sdk.bot.monotonic", lambda: now_ms / 1000)
    channel, spent_ms = house("strong", 9), []
    respond = channel.respond

    def timed_respond(message):
        before = now_ms
        reply = respond(message)
        spent_ms.append(now_ms - before)
        return reply

    channel.respond = timed_respond
    channels = [channel, house("greedy"), house("greedy")]
    assert play("modern_art", channels, clocks=Clocks(move_ms, 0)).result.faults == ()
    assert 0 < max(spent_ms) <= move_ms / 2


def test_a_clock_with_time_to_spare_changes_nothing(monkeypatch):
    def actions():
        return play("modern_art", [house("strong", 3), house("bold"), house("bold")]).play.actions

    unhurried, ticks = actions(), count()
    monkeypatch.setattr("harness.sdk.bot.monotonic", lambda: next(ticks) / 100)
    assert actions() == unhurried


def test_the_styles_spend_differently():
    def paintings_bought(name):
        total = 0
        for seed in range(8):
            listener = house("strong", 1)
            play("modern_art", [house(name), house("greedy"), house("greedy"), listener], seed)
            events = [e for message in listener.messages for e in message.get("events", [])]
            total += sum(e["count"] for e in events if e["type"] == "sale" and e["buyer"] == 0)
        return total

    cautious, greedy, bold, collector = map(
        paintings_bought, ("cautious", "greedy", "bold", "collector")
    )
    assert cautious < greedy < min(bold, collector)


def test_the_forecast_counts_cards():
    table = table_for(played={CARVALHO: 1, **dict.fromkeys(ARTISTS[1:], 2)})

    def value(artist_held):
        cards = [Card(artist_held, "open")] * 12
        return painting_value(table, guesses_for(table, cards[:3], cards[3:]), 0, auctioneer=1)

    assert value(CARVALHO) > 25
    assert value(THALER) < 5


@pytest.mark.parametrize(("owner", "sells"), [(0, CARVALHO), (1, THALER)])
def test_it_ends_the_round_only_when_that_pays(owner, sells):
    table = table_for(
        played={CARVALHO: 4, THALER: 3},
        paintings={owner: {CARVALHO: 4}, 1 - owner: {THALER: 3}},
        hand_sizes=(2, 1, 1, 1),
    )
    hand = [Card(CARVALHO, "open"), Card(THALER, "open")]
    guesses = guesses_for(table, hand, [Card(THALER, "open")] * 3)
    assert (
        Seller(table, [BidModel()], False, Strong.params).choose_offer(hand, guesses).artist
        == sells
    )


def test_a_final_bid_just_tops_the_rivals_or_passes():
    assert auction_for([10, 25, 20]).final_bid([1, 2, 3], 0, None) == 26
    assert auction_for([10, 45, 20]).final_bid([1, 2, 3], 0, None) == 0
    assert auction_for([10, 25, 20], money=(25, 99, 99, 99)).final_bid([1, 2, 3], 0, None) == 0


def test_it_pays_less_for_its_own_lot():
    assert auction_for([30] * 3, auctioneer=1).open_bid(29, 2, 0.6) == 30
    assert auction_for([30] * 3, auctioneer=0).open_bid(29, 2, 0.6) == 0


def test_it_pays_the_leader_less():
    money = (100, 300, 100, 100)
    assert not auction_for([0] * 3, auctioneer=1, money=money).accepts(32, [])
    assert auction_for([0] * 3, auctioneer=2, money=money).accepts(32, [])


def test_a_fixed_price_takes_the_top_limit_or_keeps_a_bargain():
    assert auction_for([10, 35, 20], auctioneer=0).asking_price() == 35
    assert auction_for([10, 5, 8], auctioneer=0).asking_price() == 11


@pytest.mark.parametrize("share", [0.4, 1.0])
def test_it_learns_what_a_rival_pays(share):
    spender, random = BidModel(), Random(1)
    for _ in range(20):
        lot = Appraisal(random.uniform(20, 60), random.uniform(20, 60))
        spender.learn(lot, round(share * lot.face_value))
    limits = spender.limits(Appraisal(50, 40), 100, 50, random)
    assert sum(limits) / 50 == pytest.approx(50 * share, abs=3)
    assert max(spender.limits(Appraisal(50, 40), 7, 50, random)) == 7


def test_declining_a_double_shows_a_lack_of_cards():
    leanings = Leanings(4, 0)
    leanings.observe({"type": "offer", "seat": 1, "artist": CARVALHO, "auction": "double"})
    leanings.observe({"type": "pass", "seat": 2})
    assert leanings.by_seat[2][0] < leanings.by_seat[3][0]


def test_the_bots_use_only_the_public_sdk():
    for path in Path(strong.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("harness"):
                assert node.module in ("harness.sdk", "harness.sdk.modern_art")
