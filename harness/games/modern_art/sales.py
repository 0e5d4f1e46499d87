"""The sales of a finished match, each with what its paintings later fetched."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness.games.contract import Event
from harness.games.modern_art.cards import STARTING_MONEY


class Sale(NamedTuple):
    decision: int  # The one in which the buyer committed to the price.
    round: int
    auction: str  # For a double, that of its second card.
    artist: str
    paintings: int
    buyer: int
    price: int
    received: list[int]  # By seat. The bank gets the rest of the price.
    fetched: int = 0  # What the bank paid for these paintings when the round ended.


def sales_of(events: Iterable[tuple[int, Event]]) -> Iterator[Sale]:
    """List a match's sales, from its events, each after the decision that led to it.

    A sealed bid is no event. There, the bids come one a decision, clockwise from the auctioneer.
    """
    unpaid: list[Sale] = []
    committed: dict[int, int] = {}  # By seat: its last decision to bid, ask or accept.
    money: list[int] = []
    round_number, auction, opened = 0, "", 0
    for decision, event in events:
        if (kind := event["type"]) == "round_start":
            round_number = event["round"]
        elif kind == "deal" and round_number == 1:
            money.append(STARTING_MONEY)
        elif kind in ("offer", "second_card"):
            auction, opened, committed = event["auction"], decision, {}
        elif kind in ("bid", "price", "buy"):
            committed[event["seat"]] = decision
        elif kind == "sale":
            buyer, seller = event["buyer"], event["auctioneer"]
            if auction == "sealed":
                bidders = [s for s in (*range(seller, len(money)), *range(seller)) if money[s]]
                committed = {seat: number for number, seat in enumerate(bidders, opened + 1)}
            lot = (event[key] for key in ("artist", "count", "buyer", "price", "received"))
            unpaid.append(Sale(committed.get(buyer, decision), round_number, auction, *lot))
            money = [own + paid for own, paid in zip(money, event["received"], strict=True)]
            money[buyer] -= event["price"]
        elif kind == "round_end":
            yield from (s._replace(fetched=s.paintings * event["values"][s.artist]) for s in unpaid)
            money = [own + paid for own, paid in zip(money, event["payouts"], strict=True)]
            unpaid = []
