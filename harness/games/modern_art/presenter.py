"""Modern Art for people: events in words, bidding at a prompt, and statistics."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from harness.games.contract import Action, Event
from harness.games.modern_art.cards import ARTISTS
from harness.games.modern_art.drawing import cards_text, draw_table
from harness.games.modern_art.following import follow
from harness.games.modern_art.messages import Turn, View
from harness.games.modern_art.sales import sales_of
from harness.games.presenter import (
    Amount,
    Dialog,
    Line,
    Measures,
    Mistake,
    Presenter,
    Purchase,
    Review,
    ask_number,
    whole_number,
)
from harness.text import listed

_SENTENCES = {
    "round_start": "Round {round} begins",
    "offer": "{name} offers {card}",
    "second_card": "{name} adds {card}, and is now the auctioneer",
    "pass": "{name} passes",
    "bid": "{name} bids {amount}",
    "price": "{name} asks {amount}",
    "buy": "{name} accepts",
}
_RULES = (
    "This is Modern Art. The players take turns to auction a card from their hand, which is a "
    "painting. The buyer pays the auctioneer, and an auctioneer who buys pays the bank. If nobody "
    "bids, the auctioneer gets it for nothing. Hands and money are secret.",
    "The card sets the auction. Open: bidding goes round until all the others pass. One offer: "
    "each bids once, the auctioneer last. Sealed: all bid in secret. Fixed price: the auctioneer "
    "names a price, and must pay it if nobody else does. Double: each in turn may add a card of "
    "that artist, become the auctioneer, and sell both by that card's auction.",
    "The fifth card of one artist ends the round, unsold. The three artists with the most cards "
    "played get tiles of 30, 20 and 10, and a tie goes to the one further left below. The bank "
    "then takes every painting. For one by those three it pays the sum of the artist's tiles from "
    "all rounds, and for any other nothing. The most money after round 4 wins.",
)
_QUESTIONS = {
    "offer": "Choose a card to sell.",
    "second_card": "You may add a card to the double.",
    "open": "You may outbid in this open auction, and may be asked again.",
    "one_offer": "You may outbid, and will not be asked again.",
    "sealed": "You may make one secret bid.",
    "set_price": "Name your fixed price.",
    "fixed_price": "You may buy at that price.",
}


class ModernArtPresenter(Presenter):
    """Shows one match of Modern Art."""

    review_titles: ClassVar[Mapping[str, str]] = {
        "profit_by_round": "profit per match, by round",
        "profit_by_auction": "profit per match, by type of auction",
        "profit_by_round_and_auction": "profit per match, by both",
        "worst_purchases": "its worst purchases",
    }

    marks: ClassVar[Mapping[str, str]] = {"sale": "minor", "round_end": "major"}
    drawn = ("deal",)

    def __init__(self, facts: Mapping[str, Any], names: Sequence[str]) -> None:
        super().__init__(facts, names)
        # By seat, then artist: the paintings bought in this round, in the events narrated so far.
        self._bought = [Counter[str]() for _ in names]

    def narrate(self, event: Event) -> str:
        """Also count the paintings bought, so that the round's end can list them."""
        sentence = super().narrate(event)
        if event["type"] == "sale":
            self._bought[event["buyer"]][event["artist"]] += event["count"]
        elif event["type"] == "round_end":
            self._bought = [Counter() for _ in self.names]
        return sentence

    def event(self, event: Event) -> str:
        """Put a deal, a move, a sale, or the start or end of a round into words."""
        kind = event["type"]
        if kind in _SENTENCES:
            card = cards_text([event]) if "artist" in event else ""
            name = self.names[event.get("seat", 0)]
            return _SENTENCES[kind].format(name=name, card=card, **event)
        if kind == "deal":
            return f"{self.names[event['seat']]} is dealt {cards_text(event['cards']) or 'nothing'}"
        if kind == "sealed_bids":
            return f"The sealed bids: {self._amounts(event['bids']) or 'none'}"
        if kind == "sale":
            return self._sale_sentence(event)
        if kind == "round_end":
            return self._round_end_sentence(event)
        return super().event(event)

    def _sale_sentence(self, sale: Event) -> str:
        payees = self._amounts(sale["received"])
        banked = sale["price"] - sum(sale["received"])
        if not payees:
            payees = "the bank"
        elif banked:
            payees += f" and the bank {banked}"
        terms = f"for {sale['price']}, paying {payees}" if sale["price"] else "for nothing"
        return f"{self.names[sale['buyer']]} gets {sale['count']} {sale['artist'].title()} {terms}"

    def _round_end_sentence(self, end: Event) -> str:
        values = {artist: end["values"][artist] for artist in ARTISTS if end["values"][artist]}
        payouts = []
        for name, payout, bought in zip(self.names, end["payouts"], self._bought, strict=True):
            if payout:
                sold = [f"{bought[artist]} {artist.title()}" for artist in values if bought[artist]]
                payouts.append(f"{name} {payout} for {listed(sold, most=3)}")
        prices = ", ".join(f"{artist.title()} {value}" for artist, value in values.items())
        paid = "; ".join(payouts) or "nobody"
        return f"Round {end['round']} ends. Paintings fetch: {prices}. Paid: {paid}"

    def secret(self, seat: int, action: Action) -> str:
        """Put a sealed bid into words."""
        move = f"bids {action['amount']}" if "amount" in action else "passes"
        return f"{self.names[seat]} {move} in secret"

    def mover(self, event: Event) -> int | None:
        """Return the seat that moved. A deal names a seat, but is no move."""
        return None if event["type"] == "deal" else super().mover(event)

    def follow(self, seat: int, events: Sequence[Event]) -> Iterator[View]:
        """Rebuild the seat's views from its events."""
        return follow(len(self.names), seat, events)

    def scores(self, seat: int, view: View) -> list[int | None]:
        """Show only the seat's own money."""
        return [view["money"] if other == seat else None for other in range(len(self.names))]

    def _amounts(self, by_seat: list[int]) -> str:
        return ", ".join(
            f"{self.names[seat]} {amount}" for seat, amount in enumerate(by_seat) if amount
        )

    def is_milestone(self, event: Event) -> bool:
        """Whether the event ends a round."""
        return bool(event["type"] == "round_end")

    def position(self, views: Mapping[int, Any], events: Sequence[Event]) -> list[Line]:
        """Draw the tiles, the seats and the lot."""
        return draw_table(views, self.names)

    def choose(self, act: Mapping[str, Any], seat: int, dialog: Dialog) -> Action:
        """Show the table, and ask for an amount or for a choice from a list."""
        dialog.show(self.position({seat: act["view"]}, ()))
        legal = act["legal"]
        phase = act["turn"]["phase"]
        if "max" in legal[-1]:
            return _ask_amount(dialog, legal[-1], phase)
        labels = [
            cards_text([action]) if action["type"] == "offer" else action["type"]
            for action in legal
        ]
        dialog.show([f"{number:3}. {label}" for number, label in enumerate(labels, 1)])
        prompt = {"offer": "Sell", "second_card": "Add a second card?"}.get(phase, "Buy it?")
        passing = 0 if labels[0] == "pass" else None
        return legal[ask_number(dialog, prompt, len(legal), passing)]

    def rules(self) -> list[Line]:
        """Give the rules in brief, with this match's payment for doubles."""
        if self.options.get("double_payment") == "split":
            return [*_RULES, "The two who played the cards of a double share its price."]
        return [*_RULES]

    def choices(self, turn: Turn, view: View, legal: Sequence[Action]) -> list[Line]:
        """Say what the phase asks, and list the actions with the range of any amount."""
        lines: list[Line] = [f"{_QUESTIONS[turn['phase']]} These are the legal actions:"]
        for action in legal:
            text = json.dumps({key: value for key, value in action.items() if key != "max"})
            more = f", or any whole amount up to {action['max']}" if "max" in action else ""
            lines.append(text + more)
        return lines

    def measure(self, events: Sequence[Event]) -> Measures:
        """Measure what each seat bought, spent and earned, and whom it paid."""
        keys = ("paintings_bought", "spent", "profit_as_buyer", "income_as_seller")
        by_seat = [dict.fromkeys(keys, 0.0) for _ in self.names]
        payments: Counter[tuple[int, int]] = Counter()
        for event in events:
            if event["type"] == "sale":
                buyer = by_seat[event["buyer"]]
                buyer["paintings_bought"] += event["count"]
                buyer["spent"] += event["price"]
                buyer["profit_as_buyer"] -= event["price"]
                for seat, amount in enumerate(event["received"]):
                    by_seat[seat]["income_as_seller"] += amount
                    payments[event["buyer"], seat] += amount
            elif event["type"] == "round_end":
                for measures, payout in zip(by_seat, event["payouts"], strict=True):
                    measures["profit_as_buyer"] += payout
        return Measures(by_seat, +payments)  # The + drops the payments of 0.

    def purchases(self, events: Sequence[tuple[int, Event]]) -> list[Purchase]:
        """List each payment from a buyer to a seller."""
        # Two sellers of a double share what it fetched as they shared its price.
        return [
            Purchase(sale.buyer, seller, sale.decision, paid, sale.fetched * paid / sale.price)
            for sale in sales_of(events)
            for seller, paid in enumerate(sale.received)
            if paid
        ]

    def review(self, events: Sequence[tuple[int, Event]]) -> Review:
        """Break each seat's profit down by round and auction, and list its losing purchases."""
        review = Review([], [])
        for sale in sales_of(events):
            by_round: dict[str, int | str] = {"round": sale.round}
            by_auction: dict[str, int | str] = {"auction": sale.auction}
            rows = {
                "profit_by_round": by_round,
                "profit_by_auction": by_auction,
                "profit_by_round_and_auction": by_round | by_auction,
            }
            profits = [(sale.buyer, "as_buyer", sale.fetched - sale.price)]
            profits += [(seat, "as_seller", paid) for seat, paid in enumerate(sale.received)]
            for table, row in rows.items():
                for seat, column, profit in profits:
                    review.amounts.append(Amount(seat, table, row, column, profit))
            loss = sale.price - sale.fetched
            if loss > 0:
                details: dict[str, int | str] = {
                    **by_round,
                    **by_auction,
                    "paintings": f"{sale.paintings} {sale.artist}",
                    "price": sale.price,
                    "fetched": sale.fetched,
                    "loss": loss,
                }
                mistake = Mistake(sale.buyer, "worst_purchases", sale.decision, loss, details)
                review.mistakes.append(mistake)
        return review


def _ask_amount(dialog: Dialog, action: Action, phase: str) -> Action:
    """Ask for a bid or a price, within the range of this entry of `legal`."""
    least, most = action["amount"], action["max"]
    is_bid = action["type"] == "bid"
    if is_bid:
        prompt = f"Your {phase.replace('_', ' ')} bid, {least} to {most}, or Enter to pass"
    else:
        prompt = f"Your price, {least} to {most}"
    while True:
        answer = dialog.ask(prompt).lower()
        if is_bid and answer in ("", "0", "p", "pass"):
            return {"type": "pass"}
        amount = whole_number(answer)
        if amount is not None and least <= amount <= most:
            return {"type": action["type"], "amount": amount}
        dialog.show([f"Illegal: the least is {least}, and you have {most}."])
