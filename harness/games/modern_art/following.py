"""Rebuilds a seat's view from its events, for the moments between its messages."""

from collections.abc import Iterable, Iterator

from harness.games.contract import Event
from harness.games.modern_art.cards import ARTISTS, CARD_ORDER, DEALT, Card
from harness.games.modern_art.lot import Lot
from harness.games.modern_art.messages import View
from harness.games.modern_art.state import ModernArtState


def follow(players: int, seat: int, events: Iterable[Event]) -> Iterator[View]:
    """Give the seat's view before its events, and then after each."""
    table = ModernArtState(players, {}, deck=())  # Only this seat's hand is ever filled.
    hand, held = table.hands[seat], [0] * players

    def open_lot(first: int) -> None:
        table.auctioneer = next((each for each in table.around(first) if held[each]), first - 1)
        table.lot = Lot(table.auctioneer)

    yield table.view(seat)
    for event in events:
        kind, lot = event["type"], table.lot
        if kind == "round_start":
            table.round = event["round"]
            held = [count + DEALT[players][table.round - 1] for count in held]
            open_lot(table.auctioneer + (table.round > 1))
        elif kind == "deal":
            hand += [Card(**card) for card in event["cards"]]
            hand.sort(key=CARD_ORDER.__getitem__)
        elif kind in ("offer", "second_card"):
            card, table.auctioneer = Card(event["artist"], event["auction"]), event["seat"]
            if table.auctioneer == seat:
                hand.remove(card)
            held[table.auctioneer] -= 1
            table.played[card.artist] += 1
            lot.cards, lot.passed = (*lot.cards, card), ()
        elif kind == "bid":
            lot.high_bid, lot.high_bidder, lot.passed = event["amount"], event["seat"], ()
        elif kind == "price":
            lot.price = event["amount"]
        elif kind == "pass":
            lot.passed += (event["seat"],)
        elif kind == "sale":
            table.money[event["buyer"]] -= event["price"]
            table.money[seat] += event["received"][seat]
            table.paintings[event["buyer"]][event["artist"]] += event["count"]
            open_lot(table.auctioneer + 1)
        elif kind == "round_end":
            table.money[seat] += event["payouts"][seat]
            table.tiles = {a: [*table.tiles[a], event["tiles"][a]] for a in ARTISTS}
            table.paintings = [dict.fromkeys(ARTISTS, 0) for _ in held]
            table.played, table.lot = dict.fromkeys(ARTISTS, 0), Lot(table.auctioneer)
        yield {**table.view(seat), "hand_sizes": held[:]}
