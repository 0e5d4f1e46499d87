"""Modern Art for `harness blunders`: the unseen cards are dealt anew, and the round is played out.

Later rounds would add much noise, and little that follows from one bid.
"""

from collections.abc import Sequence
from importlib import import_module
from random import Random

from harness.games.analyst import Analyst
from harness.games.contract import Action, Event, Game, Options, State
from harness.games.modern_art.cards import CARD_ORDER
from harness.games.modern_art.following import follow
from harness.games.modern_art.state import ModernArtState
from harness.games.modern_art.tracker import Tracker
from harness.seeds import Stream


def shown_shares(
    players: int, options: Options, seat: int, events: Sequence[Event]
) -> list[list[float]]:
    """List each seat's sealed bids and prices, as shares of the lot's worth to `greedy`.

    The `events` are those that `seat` has seen.
    """
    likely_worth = import_module("harness.bots.modern_art.simple").likely_worth
    tracker = Tracker(players, options, seat)
    shares: list[list[float]] = [[] for _ in range(players)]
    for event, view in zip(events, follow(players, seat, events), strict=False):
        tracker.observe([event])
        if event["type"] == "sealed_bids":
            limits = dict(enumerate(event["bids"]))
        elif event["type"] == "price":
            limits = {event["seat"]: event["amount"]}
        else:
            continue
        assert view["lot"]
        cards = view["lot"]["cards"]
        artist = cards[0]["artist"]
        worth = len(cards) * likely_worth(sum(view["tiles"][artist]), view["played"][artist])
        for bidder, limit in limits.items():
            # A bid of all its money says little about what the seat would have paid.
            if limit < tracker.money[bidder]:
                shares[bidder].append(limit / worth)
    return shares


class ModernArtAnalyst(Analyst):
    """Values Modern Art decisions with the playouts of `bots/modern_art/playout.py`."""

    playouts = 6000

    def __init__(self, game: Game, players: int, options: Options) -> None:
        super().__init__(game, players, options)
        self._shares: list[list[float]] = [[] for _ in range(players)]

    def recall(self, seat: int, events: Sequence[Event]) -> None:
        """Note how high each seat has bid, so that it bids alike in the playouts."""
        self._shares = shown_shares(self.players, self.options, seat, events)

    def redeal(self, state: State, seat: int, stream: Stream) -> State:
        """Shuffle the rivals' hands and the deck together, and deal them again."""
        assert isinstance(state, ModernArtState)
        copy = state.copy()
        hands = [hand for other, hand in enumerate(copy.hands) if other != seat]
        # The seat knows which cards it has not seen. Sorting them forgets where they were.
        unseen = sorted([*copy.deck, *(card for hand in hands for card in hand)])
        stream.shuffle(unseen)
        for hand in hands:
            hand[:] = sorted([unseen.pop() for _ in hand], key=CARD_ORDER.__getitem__)
        copy.deck = tuple(unseen)
        return copy

    def play_out(self, state: State, seat: int, action: Action, stream: Stream) -> Sequence[float]:
        """Play to the end of the round, and return each seat's money plus a value for its hand."""
        assert isinstance(state, ModernArtState)
        play_round = import_module("harness.bots.modern_art.playout").play_round
        random = Random(stream.below(2**53))
        split_doubles = self.options["double_payment"] == "split"
        return list(play_round(state, seat, action, self._shares, split_doubles, random))

    def phase(self, state: State, seat: int) -> str:
        """Name the round."""
        return f"round {state.view(seat)['round']}"

    def kind(self, state: State, played: Action, better: Action) -> str:
        """Say whether the card was wrong, or the amount too high or too low."""
        assert isinstance(state, ModernArtState)
        if state.phase in ("offer", "second_card"):
            return "wrong card" if state.phase == "offer" else "wrong choice of second card"
        if state.phase == "fixed_price":
            return "bought too dear" if played["type"] == "buy" else "declined a good price"
        noun = "price" if state.phase == "set_price" else "bid"
        is_higher = played.get("amount", 0) > better.get("amount", 0)
        return f"{noun} too high" if is_higher else f"{noun} too low"

    def describe(self, action: Action) -> str:
        """Put an action into words such as "bid 25" or "offer Melim (open)"."""
        if action["type"] == "offer":
            return f"offer {action['artist'].title()} ({action['auction'].replace('_', ' ')})"
        if action["type"] == "price":
            return f"ask {action['amount']}"
        return f"bid {action['amount']}" if action["type"] == "bid" else str(action["type"])
