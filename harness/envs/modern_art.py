"""Modern Art as arrays. Seats are listed from the observer's own, in order of play.

An amount is chosen as a step above the least that the rules allow. So one index always means
"outbid by 1", and a policy that explores at random does not spend most of its tries on huge bids.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from harness.envs.encoder import Encoder, Mask, Observation
from harness.games import Action, Event, Options
from harness.games.modern_art.actions import read_amount, read_card
from harness.games.modern_art.cards import ARTISTS, AUCTIONS, CARD_ORDER, ROUNDS, Card, award_tiles
from harness.games.modern_art.messages import Phase, Turn, View
from harness.games.modern_art.tracker import Tracker

# No lot can pay out more than 240.
STEPS = (
    *range(10),
    *range(10, 30, 2),
    *range(30, 60, 3),
    *range(60, 100, 5),
    *range(100, 160, 10),
    *range(160, 241, 20),
)
_PLAIN = ("pass", "buy")
_CARDS = list(CARD_ORDER)
_FIRST_STEP = len(_PLAIN) + len(_CARDS)
_PHASES = get_args(Phase)
_MONEY, _CARDS_IN_HAND = 100, 10  # The units of an observation.


class ModernArtEncoder(Encoder):
    """Version 1 of the encoding of Modern Art, which docs/environments.md describes."""

    actions = _FIRST_STEP + len(STEPS)
    highest = 100.0  # All the money that there can be in a match is less than this many units.

    def __init__(self, players: int, options: Options, seat: int) -> None:
        super().__init__(players, options, seat)
        self._tracker = Tracker(players, options, seat)
        self._forfeited: set[int] = set()
        self._kind, self._least, self._most = "bid", 1, 0  # Of the amounts that it may name.
        self.layout = {
            "phase": (len(_PHASES),),
            "round": (ROUNDS,),
            **dict.fromkeys(["hand", "unseen"], (len(ARTISTS), len(AUCTIONS))),
            **dict.fromkeys(["played", "past_tiles", "values", "lot_artist"], (len(ARTISTS),)),
            "lot_auctions": (len(AUCTIONS),),
            **dict.fromkeys(["lot_value", "high_bid", "price"], (1,)),
            "paintings": (players, len(ARTISTS)),
            **dict.fromkeys(["money", "hand_sizes", "forfeited", "auctioneer"], (players,)),
            **dict.fromkeys(["offered_by", "high_bidder", "passed"], (players,)),
        }

    def index(self, action: Action) -> int:
        """Return an action's index. An amount gets that of the nearest legal step."""
        if action["type"] in _PLAIN:
            return _PLAIN.index(action["type"])
        if action["type"] == "offer":
            return len(_PLAIN) + CARD_ORDER[read_card(action)]
        amount = read_amount(action)
        if amount < self._least:
            return _PLAIN.index("pass")  # A sealed bid of 0.
        return min(self._steps(), key=lambda index: abs(self._action(index)["amount"] - amount))

    def _encode(self, decision: Any) -> tuple[Observation, Mask]:
        mask = np.zeros(self.actions, np.bool_)
        mask[self._legal_indices(decision.legal)] = True
        return self._observation(decision.turn, decision.events, decision.view), mask

    def _observation(self, turn: Turn | None, events: Sequence[Event], view: View) -> Observation:
        self._tracker.observe(events)
        self._forfeited.update(event["seat"] for event in events if event["type"] == "forfeit")
        seats = [*range(self._seat, self._players), *range(self._seat)]
        past = {artist: sum(view["tiles"][artist]) for artist in ARTISTS}
        tiles = award_tiles(view["played"])
        values = {artist: tile + past[artist] if tile else 0 for artist, tile in tiles.items()}
        lot = view["lot"]
        on_sale = lot["cards"] if lot else []
        parts: dict[str, Sequence[float]] = {
            "phase": [bool(turn and turn["phase"] == phase) for phase in _PHASES],
            "round": [view["round"] == number + 1 for number in range(ROUNDS)],
            "hand": _counts([Card(card["artist"], card["auction"]) for card in view["hand"]]),
            "unseen": _counts(self._tracker.unseen),
            "played": [view["played"][artist] for artist in ARTISTS],
            "past_tiles": [past[artist] / _MONEY for artist in ARTISTS],
            "values": [values[artist] / _MONEY for artist in ARTISTS],
            "lot_artist": [*map([card["artist"] for card in on_sale].count, ARTISTS)],
            "lot_auctions": [*map([card["auction"] for card in on_sale].count, AUCTIONS)],
            "lot_value": [sum(values[card["artist"]] for card in on_sale) / _MONEY],
            "high_bid": [lot["high_bid"] / _MONEY if lot else 0],
            "price": [(lot["price"] or 0) / _MONEY if lot else 0],
            "paintings": [view["paintings"][seat][artist] for seat in seats for artist in ARTISTS],
            "money": [self._tracker.money[seat] / _MONEY for seat in seats],
            "hand_sizes": [view["hand_sizes"][seat] / _CARDS_IN_HAND for seat in seats],
            "forfeited": [seat in self._forfeited for seat in seats],
            "auctioneer": [seat == view["auctioneer"] for seat in seats],
            "offered_by": [bool(lot and seat == lot["offered_by"]) for seat in seats],
            "high_bidder": [bool(lot and seat == lot["high_bidder"]) for seat in seats],
            "passed": [bool(lot and seat in lot["passed"]) for seat in seats],
        }
        return np.array([value for name in self.layout for value in parts[name]], np.float32)

    def _legal_indices(self, legal: Sequence[Action]) -> list[int]:
        self._kind, self._least, self._most = "bid", 1, 0
        indices: list[int] = []
        for action in legal:
            if "max" in action:
                self._kind, self._least, self._most = (action[k] for k in ("type", "amount", "max"))
                indices += self._steps()
            else:
                indices.append(self.index(action))
        return indices

    def _steps(self) -> range:
        """The indices of the legal amounts: up to the first step that takes all its money."""
        count = bisect_left(STEPS, self._most - self._least) + 1
        return range(_FIRST_STEP, min(_FIRST_STEP + count, self.actions))

    def _action(self, index: int) -> Action:
        if index < len(_PLAIN):
            return {"type": _PLAIN[index]}
        if index < _FIRST_STEP:
            return {"type": "offer", **_CARDS[index - len(_PLAIN)]._asdict()}
        amount = self._least + STEPS[index - _FIRST_STEP]
        # Beyond the mask, the amount stays too high, and the rules refuse it.
        amount = min(amount, self._most) if index in self._steps() else amount
        return {"type": self._kind, "amount": amount}


def _counts(cards: Sequence[Card]) -> list[int]:
    counts = [0] * len(CARD_ORDER)
    for card in cards:
        counts[CARD_ORDER[card]] += 1
    return counts
