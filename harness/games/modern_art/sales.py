"""The sales of a finished match, each with what its paintings later fetched."""

from collections.abc import Iterable, Iterator
from operator import add
from typing import NamedTuple

from harness.games.contract import Event
from harness.games.modern_art.cards import STARTING_MONEY


class Sale(NamedTuple):
    """One lot that was sold."""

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
    """Yield the sales of a match's finished rounds.

    Each event is paired with the number of the decision that led to it.
    """
    unpaid: list[Sale] = []
    committed: dict[int, int] = {}  # By seat: its last decision to bid, ask or accept.
    money: list[int] = []
    round_number = 0
    auction = ""
    offered_at = 0  # The decision that played the lot's last card.
    for decision, event in events:
        kind = event["type"]
        if kind == "round_start":
            round_number = event["round"]
        elif kind == "deal" and round_number == 1:
            money.append(STARTING_MONEY)
        elif kind in ("offer", "second_card"):
            auction = event["auction"]
            offered_at = decision
            committed = {}
        elif kind in ("bid", "price", "buy"):
            committed[event["seat"]] = decision
        elif kind == "sale":
            if auction == "sealed":
                committed = _sealed_decisions(event["auctioneer"], money, offered_at)
            buyer = event["buyer"]
            sale = Sale(
                decision=committed.get(buyer, decision),
                round=round_number,
                auction=auction,
                artist=event["artist"],
                paintings=event["count"],
                buyer=buyer,
                price=event["price"],
                received=event["received"],
            )
            unpaid.append(sale)
            money = list(map(add, money, sale.received))
            money[buyer] -= sale.price
        elif kind == "round_end":
            for sale in unpaid:
                yield sale._replace(fetched=sale.paintings * event["values"][sale.artist])
            money = list(map(add, money, event["payouts"]))
            unpaid = []


def _sealed_decisions(auctioneer: int, money: list[int], offered_at: int) -> dict[int, int]:
    """Number each seat's sealed bid, which has no event of its own.

    The seats that have money are asked one after another, clockwise from the auctioneer.
    """
    clockwise = (*range(auctioneer, len(money)), *range(auctioneer))
    bidders = [seat for seat in clockwise if money[seat]]
    return {seat: decision for decision, seat in enumerate(bidders, offered_at + 1)}
