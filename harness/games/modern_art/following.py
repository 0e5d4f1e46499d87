"""Rebuilds a seat's view from its events, for the moments between its messages."""

from collections.abc import Iterable, Iterator

from harness.games.contract import Event
from harness.games.modern_art.cards import ARTISTS, CARD_ORDER, DEALT, Card
from harness.games.modern_art.lot import Lot
from harness.games.modern_art.messages import View
from harness.games.modern_art.state import ModernArtState


def follow(players: int, seat: int, events: Iterable[Event]) -> Iterator[View]:
    """Yield the seat's view before its first event, and again after each."""
    state = ModernArtState(players, {}, deck=())
    hand = state.hands[seat]  # The other hands stay empty, and only their sizes are counted.
    hand_sizes = [0] * players

    def open_lot(first: int) -> None:
        sellers = (seller for seller in state.around(first) if hand_sizes[seller])
        state.auctioneer = next(sellers, first - 1)
        state.lot = Lot(state.auctioneer)

    yield state.view(seat)
    for event in events:
        kind = event["type"]
        lot = state.lot
        if kind == "round_start":
            state.round = event["round"]
            hand_sizes = [size + DEALT[players][state.round - 1] for size in hand_sizes]
            open_lot(0 if state.round == 1 else state.auctioneer + 1)
        elif kind == "deal":
            hand += [Card(**card) for card in event["cards"]]
            hand.sort(key=CARD_ORDER.__getitem__)
        elif kind in ("offer", "second_card"):
            card = Card(event["artist"], event["auction"])
            state.auctioneer = event["seat"]
            if state.auctioneer == seat:
                hand.remove(card)
            hand_sizes[state.auctioneer] -= 1
            state.played[card.artist] += 1
            lot.cards += (card,)
            lot.passed = ()
        elif kind == "bid":
            lot.high_bid = event["amount"]
            lot.high_bidder = event["seat"]
            lot.passed = ()
        elif kind == "price":
            lot.price = event["amount"]
        elif kind == "pass":
            lot.passed += (event["seat"],)
        elif kind == "sale":
            state.money[event["buyer"]] -= event["price"]
            state.money[seat] += event["received"][seat]
            state.paintings[event["buyer"]][event["artist"]] += event["count"]
            open_lot(state.auctioneer + 1)
        elif kind == "round_end":
            state.money[seat] += event["payouts"][seat]
            state.tiles = {a: [*state.tiles[a], event["tiles"][a]] for a in ARTISTS}
            state.paintings = [dict.fromkeys(ARTISTS, 0) for _ in range(players)]
            state.played = dict.fromkeys(ARTISTS, 0)
            state.lot = Lot(state.auctioneer)
        yield {**state.view(seat), "hand_sizes": hand_sizes[:]}
