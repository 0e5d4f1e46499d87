import copy
from collections import Counter

import pytest

from harness.games import IllegalAction, Stream, find_game
from harness.games.modern_art.cards import (
    ARTISTS,
    Card,
    award_tiles,
    full_deck,
    painting_values,
)
from harness.games.modern_art.state import ModernArtState
from tests.support.conformance import every_setting, random_positions
from tests.support.recorded import recorded_games

GAME = find_game("modern_art")
PASS = {"type": "pass"}
SETTINGS = list(every_setting("modern_art"))


def card(text):
    return Card(*text.split(":"))


def offer(text):
    return {"type": "offer", **card(text)._asdict()}


def bid(amount):
    return {"type": "bid", "amount": amount}


def table(*hands, money=None, **options):
    """Round 1 with these hands. Seat 0 keeps a spare card, so that the game goes on."""
    state = GAME.new_state(len(hands), GAME.with_defaults(options), Stream(0))
    state.hands = [[card(text) for text in hand.split()] for hand in hands]
    state.hands[0].append(card("silveira:open"))
    state.money = money or state.money
    state.log.clear()
    return state


def act(state, *turns):
    for seat, action in turns:
        assert state.to_act()[0] == seat
        state.apply(seat, action)


@pytest.mark.parametrize("game", recorded_games("modern_art"), ids=lambda game: game["style"])
def test_agrees_with_the_independent_engine(game):
    deck = [card(text) for deal in game["deals"] for hand in deal for text in hand]
    assert not Counter(deck) - Counter(full_deck("boxed"))
    state = ModernArtState(game["players"], GAME.with_defaults({"deck": "boxed"}), deck)
    state.start_round(0)
    money_after_round = []
    for seat, action in game["turns"]:
        logged = len(state.log)
        act(state, (seat, action))
        if any(event["type"] == "round_end" for event in state.events(0, logged)):
            money_after_round.append(state.scores())
    assert not state.to_act()
    assert money_after_round == game["money_after_round"]


def test_the_rulebooks_value_example():
    rounds = [
        ([0, 4, 3, 1, 5], [0, 20, 10, 0, 30], [0, 20, 10, 0, 30]),
        ([1, 4, 0, 5, 2], [0, 20, 0, 30, 10], [0, 40, 0, 30, 40]),
        ([5, 2, 1, 3, 2], [30, 10, 0, 20, 0], [30, 50, 0, 50, 0]),
        ([5, 0, 3, 3, 4], [30, 0, 10, 0, 20], [60, 0, 20, 0, 60]),
    ]
    board = {artist: [] for artist in ARTISTS}
    for played, tiles, values in rounds:
        awarded = award_tiles(dict(zip(ARTISTS, played, strict=True)))
        assert list(awarded.values()) == tiles
        for artist, tile in awarded.items():
            board[artist].append(tile)
        assert list(painting_values(board).values()) == values


def test_an_artist_with_no_card_played_gets_no_tile():
    played = dict.fromkeys(ARTISTS, 0) | {"martins": 5}
    assert list(award_tiles(played).values()) == [0, 0, 0, 30, 0]


@pytest.mark.parametrize(
    "deck, totals, doubles, opens",
    [
        ("rulebook", [12, 13, 15, 15, 15], [2, 2, 3, 3, 3], [3, 3, 3, 3, 3]),
        ("boxed", [12, 13, 14, 15, 16], [2, 2, 2, 3, 3], [3, 3, 3, 3, 4]),
    ],
)
def test_the_decks(deck, totals, doubles, opens):
    counts = GAME.facts(4, {"deck": deck})["deck"].values()
    assert [sum(kinds.values()) for kinds in counts] == totals
    assert [kinds["double"] for kinds in counts] == doubles
    assert [kinds["open"] for kinds in counts] == opens


@pytest.mark.parametrize(
    "payment, buyer, money",
    [
        ("adder", 2, [100, 115, 85]),
        ("adder", 0, [85, 115, 100]),
        ("split", 2, [107, 108, 85]),
        ("split", 0, [85, 108, 100]),
        ("split", 1, [107, 85, 100]),
    ],
)
def test_who_is_paid_for_a_double(payment, buyer, money):
    state = table("melim:double", "melim:one_offer", "thaler:open", double_payment=payment)
    act(state, (0, offer("melim:double")), (1, offer("melim:one_offer")))
    act(state, *((seat, bid(15) if seat == buyer else PASS) for seat in (2, 0, 1)))
    assert (state.money, state.paintings[buyer]["melim"], state.to_act()) == (money, 2, [2])


def test_a_double_completed_by_its_owner_is_not_split():
    state = table("melim:double melim:one_offer", "", "", double_payment="split")
    act(state, (0, offer("melim:double")), (0, offer("melim:one_offer")))
    act(state, (1, bid(15)), (2, PASS), (0, PASS))
    assert (state.money, state.to_act()) == ([115, 85, 100], [0])


def test_the_very_last_card_is_unsold_and_ends_the_game():
    state = table("", "silveira:open", "")
    state.hands[0] = [card("silveira:double")]
    act(state, (0, offer("silveira:double")), (1, offer("silveira:open")))
    assert (state.to_act(), state.money, state.tiles["silveira"]) == ([], [100] * 3, [30])


def test_a_sealed_bid_of_zero_is_a_pass_and_a_tie_goes_to_the_left():
    state = table("melim:sealed", "", "")
    act(state, (0, offer("melim:sealed")))
    assert state.to_act() == [0, 1, 2]
    assert state.apply(2, bid(7.0)) == bid(7)
    assert state.apply(0, bid(0)) == PASS
    state.apply(1, bid(7))
    assert state.money == [107, 93, 100]


@pytest.mark.parametrize(
    "action, reason",
    [
        (bid(60), "you bid 60 and have 45"),
        (bid(10), "the least is 11"),
        (bid(0), "the least is 11"),
        (bid(-3), "the least is 11"),
        (bid(12.5), "whole number"),
        (bid(True), "whole number"),
        (bid("12"), "whole number"),
        (bid(float("inf")), "whole number"),
        (bid(10**5000), "and have 45"),
        ({"type": "buy"}, "pass or bid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_illegal_bid_gets_a_reason(action, reason):
    state = table("melim:open", "", "", money=[100, 100, 45])
    act(state, (0, offer("melim:open")), (1, bid(10)))
    with pytest.raises(IllegalAction, match=reason):
        state.apply(2, action)


@pytest.mark.parametrize("auction", ["open", "one_offer", "sealed", "fixed_price"])
def test_a_seat_with_no_money_looks_like_one_that_passes(auction):
    seen = []
    for money in (0, 100):
        state = table(f"melim:{auction}", "", "", money=[100, money, 100])
        act(state, (0, offer(f"melim:{auction}")))
        asked = []
        while state.to_act()[0] != 2:
            asked.append(seat := state.to_act()[0])
            state.apply(
                seat, {"type": "price", "amount": 5} if state.phase == "set_price" else PASS
            )
        assert (1 in asked) == bool(money)
        seen.append((state.events(2), state.view(2), state.legal(2)))
    assert seen[0] == seen[1]


def test_the_stand_in_makes_no_gifts():
    for seed in range(20):
        state, stream = GAME.new_state(4, GAME.with_defaults({}), Stream(seed)), Stream(seed)
        while seats := state.to_act():
            action = state.stand_in(seats[0], stream)
            assert action["type"] not in ("bid", "buy")
            assert action["type"] != "price" or action["amount"] >= min(20, state.money[seats[0]])
            state.apply(seats[0], action)


@pytest.mark.parametrize("name, players, options", SETTINGS)
def test_cards_and_money_are_accounted_for(name, players, options):
    for seed in range(3):
        played, from_bank, seen = [], 100 * players, 0
        for state in random_positions(name, players, options, seed):
            for event in state.events(0, seen):
                if event["type"] in ("offer", "second_card"):
                    played.append(Card(event["artist"], event["auction"]))
                elif event["type"] == "sale":
                    assert 0 <= sum(event["received"]) <= event["price"]
                    from_bank -= event["price"] - sum(event["received"])
                elif event["type"] == "round_end":
                    from_bank += sum(event["payouts"])
            seen = len(state.log)
            cards = played + list(state.deck) + [each for hand in state.hands for each in hand]
            assert sorted(cards) == sorted(full_deck(options["deck"]))
            assert sum(state.money) == from_bank
            assert min(state.money) >= 0


class Watcher:
    """Rebuilds a seat's view from its events, as protocol.md says that a bot can."""

    def __init__(self, players, seat):
        self.players, self.seat = players, seat
        self.view = {"money": 100, "hand": [], "hand_sizes": [0] * players, "auctioneer": -1}
        self.view["tiles"] = {artist: [] for artist in ARTISTS}

    def see(self, event):
        view, kind, lot = self.view, event["type"], self.view.get("lot")
        if kind == "round_start":
            view.update(round=event["round"], lot=None, played=dict.fromkeys(ARTISTS, 0))
            view["paintings"] = [dict.fromkeys(ARTISTS, 0) for _ in range(self.players)]
        elif kind == "deal":
            view["hand"] += event["cards"]
            view["hand_sizes"] = [size + len(event["cards"]) for size in view["hand_sizes"]]
            self.next_seller()
        elif kind in ("offer", "second_card"):
            shown = {"artist": event["artist"], "auction": event["auction"]}
            view["hand_sizes"][event["seat"]] -= 1
            view["played"][event["artist"]] += 1
            if event["seat"] == self.seat:
                view["hand"].remove(shown)
            lot = lot or {"cards": [], "offered_by": event["seat"], "high_bid": 0}
            lot.update(cards=[*lot["cards"], shown], high_bidder=None, price=None, passed=[])
            view.update(lot=lot, auctioneer=event["seat"])
        elif kind == "bid":
            lot.update(high_bid=event["amount"], high_bidder=event["seat"], passed=[])
        elif kind == "pass":
            lot["passed"].append(event["seat"])
        elif kind == "price":
            lot["price"] = event["amount"]
        elif kind == "sale":
            view["money"] += event["received"][self.seat]
            view["money"] -= event["price"] * (event["buyer"] == self.seat)
            view["paintings"][event["buyer"]][event["artist"]] += event["count"]
            view["lot"] = None
            self.next_seller()
        elif kind == "round_end":
            view["money"] += event["payouts"][self.seat]
            for artist, tile in event["tiles"].items():
                view["tiles"][artist].append(tile)

    def next_seller(self):
        seats = [(self.view["auctioneer"] + step) % self.players for step in range(1, 6)]
        self.view["auctioneer"] = next(seat for seat in seats if self.view["hand_sizes"][seat])


@pytest.mark.parametrize("name, players, options", SETTINGS)
def test_events_rebuild_the_view(name, players, options):
    def comparable(view):
        return view | {"hand": sorted(map(str, view["hand"]))}

    watchers, seen = [Watcher(players, seat) for seat in range(players)], 0
    for state in random_positions(name, players, options, seed=players):
        for seat, watcher in enumerate(watchers if state.to_act() else ()):
            for event in state.events(seat, seen):
                watcher.see(copy.deepcopy(event))
            assert comparable(watcher.view) == comparable(state.view(seat))
        seen = len(state.log)
