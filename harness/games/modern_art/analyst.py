"""Modern Art for `harness blunders`: the unseen cards are dealt anew, and the round is played out.

Later rounds would add much noise, and little that follows from one bid.
"""

from collections.abc import Sequence
from importlib import import_module
from random import Random

from harness.games.analyst import Analyst
from harness.games.contract import Action, Event, Game, Options, State
from harness.games.modern_art.cards import CARD_ORDER, STARTING_MONEY
from harness.games.modern_art.state import ModernArtState
from harness.seeds import Stream

_PLAYOUT = "harness.bots.modern_art.playout"


class ModernArtAnalyst(Analyst):
    playouts = 6000

    def __init__(self, game: Game, players: int, options: Options) -> None:
        super().__init__(game, players, options)
        self._shares: list[list[float]] = [[] for _ in range(players)]

    def recall(self, events: Sequence[Event]) -> None:
        self._shares = import_module(_PLAYOUT).shown_shares(events, [STARTING_MONEY] * self.players)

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
        play_round, random = import_module(_PLAYOUT).play_round, Random(stream.below(2**53))
        split_doubles = self.options["double_payment"] == "split"
        return list(play_round(state, seat, action, self._shares, split_doubles, random))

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
