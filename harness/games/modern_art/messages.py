"""The parts of protocol messages that are particular to Modern Art.

`harness schema` prints each class's docstring as its description.
"""

from typing import Literal, NotRequired, TypedDict

Phase = Literal["offer", "second_card", "open", "one_offer", "sealed", "set_price", "fixed_price"]


class ShownCard(TypedDict):
    """A card as messages have it."""

    artist: str
    auction: str


class Facts(TypedDict):
    """What a bot is told when a match starts. `deck` counts the cards by artist and auction."""

    artists: list[str]
    deck: dict[str, dict[str, int]]
    dealt: list[int]
    starting_money: int
    tile_values: list[int]


class Turn(TypedDict):
    """The kind of decision that the seat must make."""

    phase: Phase


class ShownLot(TypedDict):
    """The cards on sale, and the public bids and passes so far."""

    cards: list[ShownCard]
    offered_by: int
    high_bid: int
    high_bidder: int | None
    price: int | None
    passed: list[int]


class View(TypedDict):
    """What one seat sees. `money` and `hand` are its own, and `lot` is None before an offer."""

    round: int
    money: int
    hand: list[ShownCard]
    hand_sizes: list[int]
    paintings: list[dict[str, int]]
    played: dict[str, int]
    tiles: dict[str, list[int]]
    auctioneer: int
    lot: ShownLot | None


class OfferAction(ShownCard):
    """Play a card, to start a lot or to complete a double."""

    type: Literal["offer"]


class AmountAction(TypedDict):
    """Bid, or name a fixed price. In `legal`, any amount from `amount` to `max` is allowed."""

    type: Literal["bid", "price"]
    amount: int
    max: NotRequired[int]


class PlainAction(TypedDict):
    """Pass, or buy at the fixed price."""

    type: Literal["pass", "buy"]


class RoundStartEvent(TypedDict):
    """A round begins. Rounds count from 1."""

    type: Literal["round_start"]
    round: int


class DealEvent(TypedDict):
    """A seat gets new cards. Only that seat sees this."""

    type: Literal["deal"]
    seat: int
    cards: list[ShownCard]


class CardEvent(ShownCard):
    """A seat played a card, and is now the auctioneer."""

    type: Literal["offer", "second_card"]
    seat: int


class AmountEvent(TypedDict):
    """A seat bid in public, or named a fixed price."""

    type: Literal["bid", "price"]
    seat: int
    amount: int


class PlainEvent(TypedDict):
    """A seat passed, or accepted the fixed price."""

    type: Literal["pass", "buy"]
    seat: int


class SealedBidsEvent(TypedDict):
    """The sealed bids are revealed, by seat. A pass shows as 0."""

    type: Literal["sealed_bids"]
    bids: list[int]


class SaleEvent(TypedDict):
    """A lot was sold. `received` is by seat, and the bank gets the rest of the price."""

    type: Literal["sale"]
    buyer: int
    auctioneer: int
    artist: str
    count: int
    price: int
    received: list[int]


class RoundEndEvent(TypedDict):
    """A round ended. `tiles` and the paintings' `values` are by artist, and `payouts` by seat."""

    type: Literal["round_end"]
    round: int
    tiles: dict[str, int]
    values: dict[str, int]
    payouts: list[int]


TYPES = {
    "facts": Facts,
    "turn": Turn,
    "view": View,
    "action": OfferAction | AmountAction | PlainAction,
    "event": RoundStartEvent
    | DealEvent
    | CardEvent
    | AmountEvent
    | PlainEvent
    | SealedBidsEvent
    | SaleEvent
    | RoundEndEvent,
}
