"""The painting, or pair of paintings, that is on sale."""

from typing import Self

from harness.games.modern_art.cards import CARD_ORDER, Card
from harness.games.modern_art.messages import ShownCard, ShownLot

# Each card in the form that it has in messages.
SHOWN: dict[Card, ShownCard] = {
    card: {"artist": card.artist, "auction": card.auction} for card in CARD_ORDER
}


class Lot:
    """One auction. It has no cards until the seat `offered_by` has played the first."""

    def __init__(self, offered_by: int) -> None:
        self.cards: tuple[Card, ...] = ()
        self.offered_by = offered_by
        self.high_bid = 0
        self.high_bidder: int | None = None
        self.price: int | None = None
        self.passed: tuple[int, ...] = ()  # The seats that have passed since the last card or bid.
        self.sealed_bids: dict[int, int] = {}

    @classmethod
    def from_shown(cls, shown: ShownLot) -> Self:
        """Rebuild a lot from a view. It has no sealed bids, since those are secret."""
        lot = cls(shown["offered_by"])
        lot.cards = tuple(Card(card["artist"], card["auction"]) for card in shown["cards"])
        lot.high_bid = shown["high_bid"]
        lot.high_bidder = shown["high_bidder"]
        lot.price = shown["price"]
        lot.passed = tuple(shown["passed"])
        return lot

    def copy(self) -> Self:
        """Return an independent copy."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__)
        copy.sealed_bids = dict(self.sealed_bids)
        return copy

    def shown(self) -> ShownLot:
        """Return the lot as every seat's view has it."""
        return {
            "cards": list(map(SHOWN.__getitem__, self.cards)),
            "offered_by": self.offered_by,
            "high_bid": self.high_bid,
            "high_bidder": self.high_bidder,
            "price": self.price,
            "passed": list(self.passed),
        }
