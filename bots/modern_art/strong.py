"""The strongest Modern Art house bot. It hands each decision to the modules beside this one."""

from collections.abc import Iterator
from typing import Any

from harness.sdk import Action
from harness.sdk.modern_art import Card, ModernArtBot, ModernArtDecision

from .bidding import Auction
from .forecast import painting_value
from .guessing import Dealer, Guess
from .leanings import Leanings
from .rivals import Appraisal, Rivals
from .selling import Seller
from .table import ARTIST_INDEX, Table

# By effort: how many ways the hidden hands are dealt for one lot or one choice of card.
GUESSES = {1: 4, 2: 10, 3: 20, 4: 36, 5: 60, 6: 100, 7: 160, 8: 250, 9: 400}
DEFAULT_EFFORT = 5
MOST_LIMIT_GUESSES = 100
SPARE_MS = 22  # Kept on top of half the move time, since a busy machine may pause us.

PASS = {"type": "pass"}


class Strong(ModernArtBot):
    """Plays for its lead over the rivals, on forecasts made by dealing out the unseen cards.

    Raises ValueError unless `effort` is from 1 to 9.
    """

    params = {"trust": 0.96, "jump": 0.6, "markup": 1.25, "keep": 1.0}

    def __init__(self, effort: int = DEFAULT_EFFORT) -> None:
        if effort not in GUESSES:
            raise ValueError(f"effort is from 1 to 9, not {effort}")
        self._guess_count = GUESSES[effort]

    def start(self) -> None:
        """Set up the models of the rivals."""
        self._rivals = Rivals(self.players, self.seat)
        self._leanings = Leanings(self.players, self.seat)
        self._split_doubles = self.options["double_payment"] == "split"
        self._auction: Auction | None = None

    def observe(self, events: list[dict[str, Any]]) -> None:
        """Update the models of the rivals, and forget a lot once it is sold."""
        for event in events:
            self._rivals.observe(event)
            self._leanings.observe(event)
            if event["type"] == "sale":
                self._auction = None

    def act(self, decision: ModernArtDecision) -> Action:
        """Choose a card, a price or a bid, as the phase asks."""
        phase = decision.turn["phase"]
        lot = decision.view["lot"]
        if lot is None or phase == "second_card":
            card = self._choose_card(decision)
            return {"type": "offer", **card._asdict()} if card else PASS
        # An open auction asks many times, and the lot is worth the same each time.
        if self._auction is None:
            self._auction = self._appraise(decision)
        auction = self._auction
        auctioneer = decision.view["auctioneer"]
        if phase == "set_price":
            return {"type": "price", "amount": auction.asking_price()}
        if phase == "fixed_price":
            accepts = auction.accepts(lot["price"] or 0, self._seats_before(auctioneer))
            return {"type": "buy"} if accepts else PASS
        if phase == "open":
            amount = auction.open_bid(lot["high_bid"], lot["high_bidder"], self.params["jump"])
        else:
            rivals = self._seats_before(self.seat if phase == "sealed" else auctioneer + 1)
            amount = auction.final_bid(rivals, lot["high_bid"], lot["high_bidder"])
        return {"type": "bid", "amount": amount} if amount else PASS

    def _choose_card(self, decision: ModernArtDecision) -> Card | None:
        table = Table(decision, self.seat, self.money)
        seller = Seller(table, self._rivals.spenders.values(), self._split_doubles, self.params)
        cards = [Card(a["artist"], a["auction"]) for a in decision.legal if a["type"] == "offer"]
        guesses = self._guesses(decision, table)
        lot = decision.view["lot"]
        if lot is None:
            return seller.choose_offer(cards, guesses)
        owner = lot["offered_by"]
        return seller.choose_second(cards, owner, self._seats_before(owner), guesses)

    def _appraise(self, decision: ModernArtDecision) -> Auction:
        lot = decision.view["lot"]
        assert lot is not None
        auctioneer = decision.view["auctioneer"]
        table = Table(decision, self.seat, self.money)
        artist = ARTIST_INDEX[lot["cards"][0]["artist"]]
        paintings = len(lot["cards"])
        value = painting_value(table, self._guesses(decision, table), artist, auctioneer)
        appraisal = Appraisal(paintings * table.face_value(artist), paintings * value)
        self._rivals.appraised(appraisal, table.money)
        count = min(8 + self._guess_count, MOST_LIMIT_GUESSES)
        limits = {
            seat: spender.limits(appraisal, table.money[seat], count, self.random)
            for seat, spender in self._rivals.spenders.items()
        }
        payees = [auctioneer, lot["offered_by"]] if self._split_doubles else [auctioneer]
        # The lots that we win tend to be those that we overrated.
        return Auction(table, self.params["trust"] * appraisal.forecast, auctioneer, payees, limits)

    def _guesses(self, decision: ModernArtDecision, table: Table) -> Iterator[Guess]:
        """Guess as often as the effort and the clock allow, and always at least once."""
        hand = [Card(card["artist"], card["auction"]) for card in decision.view["hand"]]
        dealer = Dealer(table, hand, self.unseen, self._leanings.by_seat)
        for _ in range(self._guess_count):
            yield dealer.guess(self.random)
            if decision.ms_left() < decision.move_ms / 2 + SPARE_MS:
                return

    def _seats_before(self, stop: int) -> list[int]:
        """List the seats clockwise from our left, up to but not including `stop`."""
        count = (stop - self.seat - 1) % self.players
        return [(self.seat + 1 + step) % self.players for step in range(count)]
