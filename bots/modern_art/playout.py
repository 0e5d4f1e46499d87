"""Plays a round on for `harness blunders`, among copies of `greedy` with various limits."""

from collections.abc import Sequence
from random import Random

from harness.sdk import Action, Decision
from harness.sdk.modern_art import ModernArtDecision, ModernArtState

from .forecast import USUAL_TILE
from .guessing import Dealer
from .leanings import Leanings
from .rivals import BidModel
from .selling import KEPT_CARD, KEPT_DOUBLE_EXTRA, Seller
from .simple import Greedy
from .strong import Strong
from .table import Table

# A seat's limit is a share of what `greedy` thinks a lot is worth.
USUAL_SHARES = (0.55, 0.95)
SHARE_SPREAD = 0.05  # Around a share that a rival has shown.
GUESSES = 2  # At the hidden hands, for each card that the analyzed seat offers.


def play_round(
    state: ModernArtState,
    seat: int,
    action: Action,
    shares: Sequence[Sequence[float]],
    split_doubles: bool,
    random: Random,
) -> list[float]:
    """Play the seat's action and the rest of its round on this state.

    `shares` lists, by seat, the limits that it has shown in earlier bids. Returns what each seat
    then has: its money, and a part of what its hand may yet fetch.
    """
    round_number = state.round
    bots = [
        _bidder(player, [] if player == seat else shares[player], random)
        for player in range(state.players)
    ]
    state.apply(seat, action)
    while state.round == round_number and state.to_act():
        mover = state.to_act()[0]
        asked = {"turn": state.turn(mover), "view": state.view(mover), "legal": state.legal(mover)}
        decision: ModernArtDecision = Decision(asked | {"move_ms": 0, "bank_ms": 0})
        if mover == seat and state.phase == "offer":
            state.apply(seat, _offer(state, decision, split_doubles, bots[seat].random))
        else:
            state.apply(mover, bots[mover].act(decision))
    return [
        money + KEPT_CARD[round_number - 1] * _hand_price(state, player)
        for player, money in enumerate(state.money)
    ]


def _bidder(seat: int, shown: Sequence[float], random: Random) -> Greedy:
    """Make a `greedy` whose limit is near one that the seat has shown, or else a usual one."""
    shares = [share * random.gauss(1, SHARE_SPREAD) for share in shown]
    bot = Greedy()
    bot.seat, bot.random = seat, Random(random.random())
    bot.params = bot.params | {"share": random.choice([*shares, random.uniform(*USUAL_SHARES)])}
    return bot


def _offer(
    state: ModernArtState, decision: ModernArtDecision, split_doubles: bool, random: Random
) -> Action:
    """Choose a card as `strong` does, since a seat's paintings gain if it plays their artist."""
    seat = state.auctioneer
    table = Table(decision, seat, state.money)
    hand = state.hands[seat]
    others = [card for rival in state.around(seat)[1:] for card in state.hands[rival]]
    dealer = Dealer(table, hand, [*others, *state.deck], Leanings(state.players, seat).by_seat)
    guesses = [dealer.guess(random) for _ in range(GUESSES)]
    card = Seller(table, [BidModel()], split_doubles, Strong.params).choose_offer(hand, guesses)
    return {"type": "offer", **card._asdict()}


def _hand_price(state: ModernArtState, seat: int) -> float:
    """Guess what the seat's cards would fetch if each of their artists won a usual tile."""
    total = 0.0
    for card in state.hands[seat]:
        price = sum(state.tiles[card.artist]) + USUAL_TILE
        total += price * (1 + KEPT_DOUBLE_EXTRA) if card.auction == "double" else price
    return total
