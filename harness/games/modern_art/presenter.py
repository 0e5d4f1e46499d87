"""Modern Art for people: the auction table in text, bidding at a prompt, and statistics."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from harness.games.contract import Action, Event
from harness.games.modern_art.cards import ARTISTS, ROUNDS
from harness.games.modern_art.following import follow
from harness.games.modern_art.messages import Turn, View
from harness.games.modern_art.sales import sales_of
from harness.games.modern_art.state import ModernArtState
from harness.games.presenter import (
    Amount,
    Dialog,
    Line,
    Measures,
    Mistake,
    Presenter,
    Purchase,
    Review,
    Span,
    ask_number,
    plain_text,
    whole_number,
)
from harness.text import listed

_COLORS = dict(zip(ARTISTS, ("yellow", "blue", "red", "green", "magenta"), strict=True))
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
        self._bought = [Counter[str]() for _ in names]  # In this round, as far as it is narrated.

    def narrate(self, event: Event) -> str:
        sentence = super().narrate(event)
        if event["type"] == "sale":
            self._bought[event["buyer"]][event["artist"]] += event["count"]
        elif event["type"] == "round_end":
            self._bought = [Counter() for _ in self.names]
        return sentence

    def event(self, event: Event) -> str:
        kind, names = event["type"], self.names
        if kind in _SENTENCES:
            card = _cards([event]) if "artist" in event else ""
            return _SENTENCES[kind].format(name=names[event.get("seat", 0)], card=card, **event)
        if kind == "deal":
            return f"{names[event['seat']]} is dealt {_cards(event['cards']) or 'nothing'}"
        if kind == "sealed_bids":
            return f"The sealed bids: {self._amounts(event['bids']) or 'none'}"
        if kind == "sale":
            banked = event["price"] - sum(event["received"])
            paid = self._amounts(event["received"])
            paid = f"{paid} and the bank {banked}" if paid and banked else paid or "the bank"
            terms = f"for {event['price']}, paying {paid}" if event["price"] else "for nothing"
            return (
                f"{names[event['buyer']]} gets {event['count']} {event['artist'].title()} {terms}"
            )
        if kind == "round_end":
            values = ", ".join(
                f"{a.title()} {value}" for a, value in event["values"].items() if value
            )
            paid = self._payouts(event)
            return f"Round {event['round']} ends. Paintings fetch: {values}. Paid: {paid}"
        return super().event(event)

    def _payouts(self, round_end: Event) -> str:
        paid = []
        for name, payout, own in zip(self.names, round_end["payouts"], self._bought, strict=True):
            sold = [f"{own[a]} {a.title()}" for a in ARTISTS if own[a] and round_end["values"][a]]
            paid += [f"{name} {payout} for {listed(sold, most=3)}"] if payout else []
        return "; ".join(paid) or "nobody"

    def secret(self, seat: int, action: Action) -> str:
        move = f"bids {action['amount']}" if "amount" in action else "passes"
        return f"{self.names[seat]} {move} in secret"

    def mover(self, event: Event) -> int | None:
        return None if event["type"] == "deal" else super().mover(event)

    def follow(self, seat: int, events: Sequence[Event]) -> Iterator[View]:
        return follow(len(self.names), seat, events)

    def scores(self, seat: int, view: View) -> list[int | None]:
        return [view["money"] if each == seat else None for each in range(len(self.names))]

    def _amounts(self, by_seat: list[int]) -> str:
        return ", ".join(f"{self.names[seat]} {sum_}" for seat, sum_ in enumerate(by_seat) if sum_)

    def is_milestone(self, event: Event) -> bool:
        return bool(event["type"] == "round_end")

    def position(self, views: Mapping[int, Any], events: Sequence[Event]) -> list[Line]:
        view: View = next(iter(views.values()))
        heads = [Span(f"{artist.title():>10}", _COLORS[artist], bold=True) for artist in ARTISTS]
        lines: list[Line] = [[Span(f"Round {view['round']} of {ROUNDS}  "), *heads]]
        for number, tiles in enumerate(zip(*view["tiles"].values(), strict=True), 1):
            lines.append(
                f"{f'tiles, round {number}':14}" + "".join(f"{t or '-':>10}" for t in tiles)
            )
        lines.append(f"{'cards played':14}" + "".join(f"{n:>10}" for n in view["played"].values()))
        for seat, name in enumerate(self.names):
            own = ", ".join(
                f"{n} {artist.title()}" for artist, n in view["paintings"][seat].items() if n
            )
            money = f"money {views[seat]['money']}, " if seat in views else ""
            summary = f": {money}{view['hand_sizes'][seat]} in hand, owns {own or 'nothing'}"
            lines.append([Span(name, bold=True), Span(summary)])
            if seat in views and views[seat]["hand"]:
                lines += [f"    {line}" for line in textwrap.wrap(_cards(views[seat]["hand"]), 74)]
        if lot := view["lot"]:
            terms = "" if lot["price"] is None else f", at a price of {lot['price']}"
            if lot["high_bidder"] is not None:
                terms = f", {lot['high_bid']} bid by {self.names[lot['high_bidder']]}"
            seller = self.names[view["auctioneer"]]
            lines.append([Span("On sale", bold=True), Span(f": {_cards(lot['cards'])}")])
            lines.append(f"    from {seller}{terms}")
        return lines

    def choose(self, act: Mapping[str, Any], seat: int, dialog: Dialog) -> Action:
        dialog.show(self.position({seat: act["view"]}, ()))
        legal, phase = act["legal"], act["turn"]["phase"]
        if "max" not in legal[-1]:
            labels = [_cards([a]) if a["type"] == "offer" else a["type"] for a in legal]
            dialog.show([f"{number:3}. {label}" for number, label in enumerate(labels, 1)])
            prompt = {"offer": "Sell", "second_card": "Add a second card?"}.get(phase, "Buy it?")
            return legal[ask_number(dialog, prompt, len(legal), 0 if labels[0] == "pass" else None)]
        kind, least, most = legal[-1]["type"], legal[-1]["amount"], legal[-1]["max"]
        while True:
            passing = ", or Enter to pass" if kind == "bid" else ""
            what = "price" if kind == "price" else f"{phase.replace('_', ' ')} bid"
            answer = dialog.ask(f"Your {what}, {least} to {most}{passing}").lower()
            if passing and answer in ("", "0", "p", "pass"):
                return {"type": "pass"}
            amount = whole_number(answer)
            if amount is not None and least <= amount <= most:
                return {"type": kind, "amount": amount}
            dialog.show([f"Illegal: the least is {least}, and you have {most}."])

    def rules(self) -> list[Line]:
        if self.options.get("double_payment") == "split":
            return [*_RULES, "The two who played the cards of a double share its price."]
        return [*_RULES]

    def choices(self, turn: Turn, view: View, legal: Sequence[Action]) -> list[Line]:
        lines: list[Line] = [f"{_QUESTIONS[turn['phase']]} These are the legal actions:"]
        for action in legal:
            text = json.dumps({key: value for key, value in action.items() if key != "max"})
            more = f", or any whole amount up to {action['max']}" if "max" in action else ""
            lines.append(text + more)
        return lines

    def measure(self, events: Sequence[Event]) -> Measures:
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
        return Measures(by_seat, +payments)

    def purchases(self, events: Sequence[tuple[int, Event]]) -> list[Purchase]:
        # Two sellers of a double share what it fetched as they shared its price.
        return [
            Purchase(sale.buyer, seller, sale.decision, paid, sale.fetched * paid / sale.price)
            for sale in sales_of(events)
            for seller, paid in enumerate(sale.received)
            if paid
        ]

    def review(self, events: Sequence[tuple[int, Event]]) -> Review:
        review = Review([], [])
        for sale in sales_of(events):
            by_round: dict[str, int | str] = {"round": sale.round}
            by_auction: dict[str, int | str] = {"auction": sale.auction}
            profits = [(sale.buyer, "as_buyer", sale.fetched - sale.price)]
            profits += [(seat, "as_seller", paid) for seat, paid in enumerate(sale.received)]
            review.amounts.extend(
                Amount(seat, table, row, column, profit)
                for table, row in (
                    ("profit_by_round", by_round),
                    ("profit_by_auction", by_auction),
                    ("profit_by_round_and_auction", by_round | by_auction),
                )
                for seat, column, profit in profits
            )
            if (loss := sale.price - sale.fetched) > 0:
                lot: dict[str, int | str] = {
                    "paintings": f"{sale.paintings} {sale.artist}",
                    "price": sale.price,
                }
                details = by_round | by_auction | lot | {"fetched": sale.fetched, "loss": loss}
                review.mistakes.append(
                    Mistake(sale.buyer, "worst_purchases", sale.decision, loss, details)
                )
        return review


def state_text(state: ModernArtState) -> str:
    """Draw the table for `print`, with every seat's hand and money."""
    seats = range(state.players)
    presenter = ModernArtPresenter({}, [f"seat {seat}" for seat in seats])
    table = presenter.position({seat: state.view(seat) for seat in seats}, ())
    asked = ", ".join(presenter.names[seat] for seat in state.to_act())
    return plain_text(
        [*table, f"To act ({state.phase}): {asked}" if asked else "The match is over"]
    )


def _cards(cards: Sequence[Mapping[str, Any]]) -> str:
    by_artist: dict[str, list[str]] = {}
    for card in cards:
        by_artist.setdefault(card["artist"].title(), []).append(card["auction"].replace("_", " "))
    return "; ".join(f"{artist} ({', '.join(kinds)})" for artist, kinds in by_artist.items())
