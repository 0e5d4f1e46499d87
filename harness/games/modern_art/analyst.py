"""Modern Art for `harness blunders`: the unseen cards are dealt anew, and the round is played out.

Later rounds would add much noise, and little that follows from one bid.
"""

from collections.abc import Sequence
from importlib import import_module
from random import Random

from harness.games.analyst import Analyst
from harness.games.contract import Action, State
from harness.games.modern_art.cards import CARD_ORDER
from harness.games.modern_art.state import ModernArtState
from harness.seeds import Stream


class ModernArtAnalyst(Analyst):
    playouts = 5000

    def redeal(self, state: State, seat: int, stream: Stream) -> State:
        assert isinstance(state, ModernArtState)
        twin = state.copy()
        hands = [hand for other, hand in enumerate(twin.hands) if other != seat]
        # The seat knows which cards it has not seen. Sorting them forgets where they were.
        unseen = sorted([*twin.deck, *(card for hand in hands for card in hand)])
        stream.shuffle(unseen)
        for hand in hands:
            hand[:] = sorted([unseen.pop() for _ in hand], key=CARD_ORDER.__getitem__)
        twin.deck = tuple(unseen)
        return twin

    def play_out(self, state: State, seat: int, action: Action, stream: Stream) -> Sequence[float]:
        assert isinstance(state, ModernArtState)
        number, random = state.round, Random(stream.below(2**53))
        state.apply(seat, action)
        import_module("harness.bots.modern_art.playout").play_round(state, number, random)
        return state.scores()

    def phase(self, state: State, seat: int) -> str:
        return f"round {state.view(seat)['round']}"

    def kind(self, state: State, played: Action, better: Action) -> str:
        assert isinstance(state, ModernArtState)
        if state.phase in ("offer", "second_card"):
            return "wrong card" if state.phase == "offer" else "wrong choice of second card"
        if state.phase == "fixed_price":
            return "bought too dear" if played["type"] == "buy" else "declined a good price"
        noun = "price" if state.phase == "set_price" else "bid"
        is_higher = played.get("amount", 0) > better.get("amount", 0)
        return f"{noun} too high" if is_higher else f"{noun} too low"

    def describe(self, action: Action) -> str:
        if action["type"] == "offer":
            return f"offer {action['artist'].title()} ({action['auction'].replace('_', ' ')})"
        if action["type"] == "price":
            return f"ask {action['amount']}"
        return f"bid {action['amount']}" if action["type"] == "bid" else str(action["type"])
