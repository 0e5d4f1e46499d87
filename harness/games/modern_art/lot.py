"""The painting, or pair of paintings, under the hammer."""

from typing import Self

from harness.games.modern_art.cards import CARD_ORDER, Card
from harness.games.modern_art.messages import ShownCard, ShownLot

SHOWN: dict[Card, ShownCard] = {
    card: {"artist": card.artist, "auction": card.auction} for card in CARD_ORDER
}


class Lot:
    def __init__(self, offered_by: int) -> None:
        self.cards: tuple[Card, ...] = ()
        self.offered_by = offered_by
        self.high_bid = 0
        self.high_bidder: int | None = None
        self.price: int | None = None
        self.passed: tuple[int, ...] = ()  # Since the last card or bid.
        self.sealed_bids: dict[int, int] = {}

    @classmethod
    def from_shown(cls, shown: ShownLot) -> Self:
        lot = cls(shown["offered_by"])
        lot.cards = tuple(Card(card["artist"], card["auction"]) for card in shown["cards"])
        lot.high_bid, lot.high_bidder = shown["high_bid"], shown["high_bidder"]
        lot.price, lot.passed = shown["price"], tuple(shown["passed"])
        return lot

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.sealed_bids = dict(self.sealed_bids)
        return twin

    def shown(self) -> ShownLot:
        """What everybody sees."""
        return {
            "cards": list(map(SHOWN.__getitem__, self.cards)),
            "offered_by": self.offered_by,
            "high_bid": self.high_bid,
            "high_bidder": self.high_bidder,
            "price": self.price,
            "passed": list(self.passed),
        }
