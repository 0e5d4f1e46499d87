"""The parts of protocol messages that are particular to Modern Art."""

from typing import Literal, NotRequired, TypedDict

Phase = Literal["offer", "second_card", "open", "one_offer", "sealed", "set_price", "fixed_price"]


class ShownCard(TypedDict):
    artist: str
    auction: str


class Facts(TypedDict):
    artists: list[str]
    deck: dict[str, dict[str, int]]
    dealt: list[int]
    starting_money: int
    tile_values: list[int]


class Turn(TypedDict):
    phase: Phase


class ShownLot(TypedDict):
    cards: list[ShownCard]
    offered_by: int
    high_bid: int
    high_bidder: int | None
    price: int | None
    passed: list[int]


class View(TypedDict):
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
    type: Literal["offer"]


class AmountAction(TypedDict):
    type: Literal["bid", "price"]
    amount: int
    max: NotRequired[int]


class PlainAction(TypedDict):
    type: Literal["pass", "buy"]


class RoundStartEvent(TypedDict):
    type: Literal["round_start"]
    round: int


class DealEvent(TypedDict):
    type: Literal["deal"]
    seat: int
    cards: list[ShownCard]


class CardEvent(ShownCard):
    type: Literal["offer", "second_card"]
    seat: int


class AmountEvent(TypedDict):
    type: Literal["bid", "price"]
    seat: int
    amount: int


class PlainEvent(TypedDict):
    type: Literal["pass", "buy"]
    seat: int


class SealedBidsEvent(TypedDict):
    type: Literal["sealed_bids"]
    bids: list[int]


class SaleEvent(TypedDict):
    type: Literal["sale"]
    buyer: int
    auctioneer: int
    artist: str
    count: int
    price: int
    received: list[int]


class RoundEndEvent(TypedDict):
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
