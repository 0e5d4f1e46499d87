"""What one seat can work out from its events, and full states that fit it."""

from collections.abc import Iterable
from random import Random

from harness.games.contract import Event, Options
from harness.games.modern_art import cards
from harness.games.modern_art.cards import CARD_ORDER, Card
from harness.games.modern_art.lot import Lot
from harness.games.modern_art.messages import Phase, View
from harness.games.modern_art.state import ModernArtState


class Tracker:
    """Counts cards and follows everyone's money, as a good player does."""

    def __init__(self, players: int, options: Options, seat: int) -> None:
        self._players = players
        self._options = options
        self._seat = seat
        self.money = [cards.STARTING_MONEY] * players
        # The cards in the others' hands or still undealt.
        self.unseen = cards.full_deck(cards.deck_name(options))

    def observe(self, events: Iterable[Event]) -> None:
        """Update `money` and `unseen`. Pass each of the seat's events once, in order."""
        for event in events:
            kind = event["type"]
            if kind == "deal":
                for card in event["cards"]:
                    self.unseen.remove(Card(card["artist"], card["auction"]))
            elif kind in ("offer", "second_card") and event["seat"] != self._seat:
                self.unseen.remove(Card(event["artist"], event["auction"]))
            elif kind == "sale":
                self.money[event["buyer"]] -= event["price"]
                self._pay(event["received"])
            elif kind == "round_end":
                self._pay(event["payouts"])

    def _pay(self, amounts: list[int]) -> None:
        for seat, amount in enumerate(amounts):
            self.money[seat] += amount

    def sample(self, view: View, phase: Phase, random: Random) -> ModernArtState:
        """Return a state at this decision, with the unseen cards dealt at random.

        In a sealed auction, every bid is still to be made.
        """
        unseen = random.sample(self.unseen, len(self.unseen))
        hands = []
        for seat, size in enumerate(view["hand_sizes"]):
            if seat == self._seat:
                hands.append([Card(card["artist"], card["auction"]) for card in view["hand"]])
            else:
                hands.append(sorted(unseen[:size], key=CARD_ORDER.__getitem__))
                del unseen[:size]
        state = ModernArtState(self._players, self._options, unseen)
        state.hands = hands
        state.money = self.money[:]
        state.round = view["round"]
        state.phase = phase
        state.auctioneer = view["auctioneer"]
        state.paintings = [dict(owned) for owned in view["paintings"]]
        state.played = dict(view["played"])
        state.tiles = {artist: column[:] for artist, column in view["tiles"].items()}
        state.lot = Lot.from_shown(view["lot"]) if view["lot"] else Lot(state.auctioneer)
        state.waiting = self._waiting_seats(state)
        return state

    def _waiting_seats(self, state: ModernArtState) -> list[int]:
        """List the seats that have yet to act in this phase, starting with our own."""
        if state.phase in ("offer", "set_price"):
            return [self._seat]
        if state.phase == "sealed":
            return [seat for seat in state.around(self._seat) if state.money[seat]]
        if state.phase == "open" and state.lot.high_bidder is not None:
            order = state.around(state.lot.high_bidder)[1:]
        elif state.phase == "fixed_price":
            order = state.around(state.auctioneer)[1:]
        elif state.phase == "second_card":
            order = state.around(state.auctioneer)
        else:
            order = state.around(state.auctioneer + 1)
        return order[order.index(self._seat) :]
