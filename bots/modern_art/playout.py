"""Plays a position on for `harness blunders`, among copies of `greedy` with various tempers."""

from random import Random

from harness.sdk import Decision
from harness.sdk.modern_art import ModernArtState

from .simple import Greedy

SHARES = (0.55, 0.95)  # Of a lot's likely worth: the range that each seat's limit is drawn from.


def play_round(state: ModernArtState, number: int, random: Random) -> None:
    """Play every seat's moves until the round of that number is over."""
    bots = [Greedy() for _ in range(state.players)]
    for seat, bot in enumerate(bots):
        bot.seat, bot.random = seat, Random(random.random())
        bot.params = bot.params | {"share": random.uniform(*SHARES)}
    while state.round == number and state.to_act():
        seat = state.to_act()[0]
        question = {"turn": state.turn(seat), "view": state.view(seat), "legal": state.legal(seat)}
        state.apply(seat, bots[seat].act(Decision(question | {"move_ms": 0, "bank_ms": 0})))
