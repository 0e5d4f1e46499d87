"""The rules of Modern Art."""

from collections.abc import Hashable, Sequence
from typing import Self

from harness.games.contract import Action, IllegalAction, Options, State
from harness.games.modern_art import cards
from harness.games.modern_art.actions import read_amount, read_card, read_type
from harness.games.modern_art.cards import ARTISTS, CARD_ORDER, Card
from harness.games.modern_art.lot import SHOWN, Lot
from harness.games.modern_art.messages import Phase, Turn, View
from harness.seeds import Stream
from harness.text import quote

_PHASE_OF_AUCTION: dict[str, Phase] = {
    "open": "open",
    "one_offer": "one_offer",
    "sealed": "sealed",
    "fixed_price": "set_price",
    "double": "second_card",
}
# By the number of seats, and then by the first of them.
_CLOCKWISE = {n: [[*range(first, n), *range(first)] for first in range(n)] for n in range(1, 6)}
_card_order = CARD_ORDER.__getitem__
_shown_card = SHOWN.__getitem__


class ModernArtState(State):
    """A whole match, secrets included. Its lists are by seat."""

    def __init__(self, players: int, options: Options, deck: Sequence[Card]) -> None:
        """Set up an empty table, until `start_round`. Cards are dealt from the front of `deck`."""
        super().__init__()
        self.players = players
        self._split_doubles = options.get("double_payment") == "split"
        self.deck = tuple(deck)
        self.round = 0
        self.money = [cards.STARTING_MONEY] * players
        self.hands: list[list[Card]] = [[] for _ in range(players)]
        self.paintings = [dict.fromkeys(ARTISTS, 0) for _ in range(players)]
        self.played = dict.fromkeys(ARTISTS, 0)
        self.tiles: dict[str, list[int]] = {artist: [] for artist in ARTISTS}
        self.auctioneer = 0
        self.phase: Phase = "offer"
        self.lot = Lot(0)
        self.waiting: list[int] = []  # The seats that have yet to act in this phase, in order.

    def key(self) -> Hashable:
        """Return a key for a transposition table, equal for equal states. It covers secrets too."""
        lot = self.lot
        return (
            (self._split_doubles, self.round, self.auctioneer, self.phase, *self.waiting),
            (self.deck, tuple(self.money), tuple(map(tuple, self.hands))),
            tuple(tuple(counts[a] for a in ARTISTS) for counts in (self.played, *self.paintings)),
            tuple(tuple(self.tiles[artist]) for artist in ARTISTS),
            (lot.cards, lot.offered_by, lot.high_bid, lot.high_bidder, lot.price, lot.passed),
            frozenset(lot.sealed_bids.items()),
        )

    def __str__(self) -> str:
        from harness.games.modern_art.drawing import table_text  # Bots start faster without it.

        views = [self.view(seat) for seat in range(self.players)]
        return table_text(views, self.phase, self.to_act())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ModernArtState) and self.key() == other.key()

    # A state is mutable, so it is hashed by identity. To look positions up, use `key`.
    __hash__ = object.__hash__

    def copy(self) -> Self:
        """Return an independent copy, whose log starts empty."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__)
        copy.log = []
        copy.money = self.money[:]
        copy.hands = [hand[:] for hand in self.hands]
        copy.paintings = [owned.copy() for owned in self.paintings]
        copy.played = self.played.copy()
        copy.lot = self.lot.copy()
        copy.waiting = self.waiting[:]
        return copy

    def around(self, first: int) -> list[int]:
        """List every seat once, clockwise from `first`, which wraps around the table."""
        return _CLOCKWISE[self.players][first % self.players][:]

    def to_act(self) -> Sequence[int]:
        """Return the one seat to act, or in a sealed auction, all that have yet to bid."""
        return self.waiting[:] if self.phase == "sealed" else self.waiting[:1]

    def turn(self, seat: int) -> Turn:
        """Return the phase."""
        return {"phase": self.phase}

    def scores(self) -> list[int]:
        """Return each seat's money."""
        return self.money[:]

    def view(self, seat: int) -> View:
        """Return the table, with only this seat's own hand and money."""
        return {
            "round": self.round,
            "money": self.money[seat],
            "hand": list(map(_shown_card, self.hands[seat])),
            "hand_sizes": list(map(len, self.hands)),
            "paintings": list(map(dict.copy, self.paintings)),
            "played": self.played.copy(),
            "tiles": self.tiles,  # Replaced each round, never changed.
            "auctioneer": self.auctioneer,
            "lot": self.lot.shown() if self.lot.cards else None,
        }

    def legal(self, seat: int) -> list[Action]:
        """List the seat's actions. One with a `max` stands for every amount up to that."""
        phase = self.phase
        money = self.money[seat]
        if phase == "offer":
            return _offers(self.hands[seat])
        if phase == "second_card":
            return [{"type": "pass"}, *_offers(self._second_cards(seat))]
        if phase == "set_price":
            return [{"type": "price", "amount": 0, "max": money}]
        if phase == "fixed_price":
            return [{"type": "pass"}, {"type": "buy"}]
        return [{"type": "pass"}, {"type": "bid", "amount": self.lot.high_bid + 1, "max": money}]

    def stand_in(self, seat: int, stream: Stream) -> Action:
        """Choose for a stand-in, which never bids, and avoids selling a painting too cheaply."""
        if self.phase == "set_price":
            worth = sum(self._asking_price(card) for card in self.lot.cards)
            return {"type": "price", "amount": min(worth, self.money[seat])}
        if self.phase == "offer":
            choices = self.hands[seat]
        elif self.phase == "second_card" and seat == self.lot.offered_by:
            choices = self._second_cards(seat)
        else:
            return {"type": "pass"}
        # A fixed price cannot exceed the seller's money, so a poor seller would give the lot away.
        no_giveaway = [
            card
            for card in choices
            if card.auction != "fixed_price"
            or self._asking_price(card) * (len(self.lot.cards) + 1) <= self.money[seat]
        ]
        if not no_giveaway and self.phase == "second_card":
            return {"type": "pass"}
        return {"type": "offer", **SHOWN[stream.choice(no_giveaway or choices)]}

    def _asking_price(self, card: Card) -> int:
        return sum(self.tiles[card.artist]) + cards.TILES[1]

    def apply(self, seat: int, action: Action) -> Action:
        """Play an action, and pass for any seats that then have no other choice.

        Returns the action in its standard form, in which a sealed bid of 0 is a pass. Raises
        IllegalAction, and changes nothing, if the rules refuse it.
        """
        if seat not in self.to_act():
            raise IllegalAction("it is not your turn")
        kind = read_type(action, self.phase)
        if kind == "offer":
            card = read_card(action)
            self._play_card(seat, card)
            action = {"type": kind, **SHOWN[card]}
        elif kind == "price":
            action = {"type": kind, "amount": read_amount(action)}
            self._set_price(seat, action["amount"])
        elif kind == "buy":
            action = {"type": kind}
            self.announce({"type": kind, "seat": seat})
            self._sell(seat, self.lot.price or 0)
        elif kind == "bid" and (self.phase != "sealed" or read_amount(action) != 0):
            action = {"type": kind, "amount": read_amount(action)}
            self._bid(seat, action["amount"])
        else:
            action = {"type": "pass"}
            self._pass(seat)
        self._advance()
        return action

    def _play_card(self, seat: int, card: Card) -> None:
        if card not in self.hands[seat]:
            raise IllegalAction(f"you have no {card.artist} {card.auction} card")
        if self.phase == "second_card" and card not in self._second_cards(seat):
            artist = self.lot.cards[0].artist
            raise IllegalAction(f"the second card must be by {artist}, and not a double")
        self.hands[seat].remove(card)
        self.played[card.artist] += 1
        self.announce({"type": self.phase, "seat": seat, **SHOWN[card]})
        self.auctioneer = seat
        self.lot.cards += (card,)
        self.lot.passed = ()
        if self.played[card.artist] == cards.CARDS_THAT_END_A_ROUND or not any(self.hands):
            self._end_round()
            return
        self.phase = _PHASE_OF_AUCTION[card.auction]
        if self.phase == "set_price":
            self.waiting = [seat]
        elif self.phase == "sealed":
            self.waiting = [other for other in self.around(seat) if self.money[other]]
        else:
            self.waiting = self.around(seat if self.phase == "second_card" else seat + 1)

    def _set_price(self, seat: int, price: int) -> None:
        if not 0 <= price <= self.money[seat]:
            raise IllegalAction(
                f"you ask {quote(price)}; the price is from 0 to your money, {self.money[seat]}"
            )
        self.announce({"type": "price", "seat": seat, "amount": price})
        self.lot.price = price
        self.phase = "fixed_price"
        self.waiting = self.around(seat)[1:]

    def _bid(self, seat: int, amount: int) -> None:
        lot = self.lot
        if amount > self.money[seat]:
            raise IllegalAction(f"you bid {quote(amount)} and have {self.money[seat]}")
        if amount <= lot.high_bid:
            raise IllegalAction(f"you bid {quote(amount)}; the least is {lot.high_bid + 1}")
        self.waiting.remove(seat)
        if self.phase == "sealed":
            lot.sealed_bids[seat] = amount
            return
        self.announce({"type": "bid", "seat": seat, "amount": amount})
        lot.high_bid = amount
        lot.high_bidder = seat
        lot.passed = ()
        if self.phase == "open":
            self.waiting = self.around(seat)[1:]

    def _pass(self, seat: int) -> None:
        self.waiting.remove(seat)
        if self.phase != "sealed":
            self.lot.passed += (seat,)
            self.announce({"type": "pass", "seat": seat})

    def _advance(self) -> None:
        """Pass for the seats that could do nothing else, and close the lot once all have acted."""
        while self.waiting and self._must_pass(self.waiting[0]):
            self._pass(self.waiting[0])
        if not self.waiting and self.lot.cards:
            self._close_lot()

    def _must_pass(self, seat: int) -> bool:
        if self.phase in ("open", "one_offer"):
            return self.money[seat] <= self.lot.high_bid
        if self.phase == "fixed_price":
            return self.money[seat] < (self.lot.price or 0)
        return self.phase == "second_card" and not self._second_cards(seat)

    def _second_cards(self, seat: int) -> list[Card]:
        artist = self.lot.cards[0].artist
        return [c for c in self.hands[seat] if c.artist == artist and c.auction != "double"]

    def _close_lot(self) -> None:
        lot = self.lot
        if self.phase == "sealed":
            bids = [lot.sealed_bids.get(seat, 0) for seat in range(self.players)]
            self.announce({"type": "sealed_bids", "bids": bids})
            # A tie goes to the first of the bidders, clockwise from the auctioneer.
            buyer = max(self.around(self.auctioneer), key=bids.__getitem__)
            self._sell(buyer, bids[buyer])
        elif lot.high_bidder is not None:
            self._sell(lot.high_bidder, lot.high_bid)
        else:
            self._sell(self.auctioneer, lot.price or 0)

    def _sell(self, buyer: int, price: int) -> None:
        lot = self.lot
        received = [0] * self.players
        first_share = price // 2 if self._split_doubles else 0
        received[lot.offered_by] += first_share
        received[self.auctioneer] += price - first_share
        received[buyer] = 0  # That share goes to the bank.
        self.money[buyer] -= price
        for seat, amount in enumerate(received):
            self.money[seat] += amount
        artist = lot.cards[0].artist
        self.paintings[buyer][artist] += len(lot.cards)
        self.announce(
            {
                "type": "sale",
                "buyer": buyer,
                "auctioneer": self.auctioneer,
                "artist": artist,
                "count": len(lot.cards),
                "price": price,
                "received": received,
            }
        )
        self._open_lot(self.auctioneer + 1)

    def _open_lot(self, first: int) -> None:
        self.auctioneer = next(seat for seat in self.around(first) if self.hands[seat])
        self.lot = Lot(self.auctioneer)
        self.phase = "offer"
        self.waiting = [self.auctioneer]

    def _end_round(self) -> None:
        tiles = cards.award_tiles(self.played)
        self.tiles = {artist: [*column, tiles[artist]] for artist, column in self.tiles.items()}
        values = cards.painting_values(self.tiles)
        payouts = [sum(values[a] * count for a, count in owned.items()) for owned in self.paintings]
        self.money = [money + payout for money, payout in zip(self.money, payouts, strict=True)]
        self.paintings = [dict.fromkeys(ARTISTS, 0) for _ in range(self.players)]
        self.played = dict.fromkeys(ARTISTS, 0)
        self.announce(
            {
                "type": "round_end",
                "round": self.round,
                "tiles": tiles,
                "values": values,
                "payouts": payouts,
            }
        )
        if self.round < cards.ROUNDS and any(self.hands):
            self.start_round(self.auctioneer + 1)
        else:
            self.lot = Lot(self.auctioneer)
            self.waiting = []

    def start_round(self, first_seller: int) -> None:
        """Deal the next round. The first seat with cards, from `first_seller` on, sells first."""
        count = cards.DEALT[self.players][self.round]
        self.round += 1
        self.announce({"type": "round_start", "round": self.round})
        for seat, hand in enumerate(self.hands):
            new = sorted(self.deck[:count], key=_card_order)
            self.deck = self.deck[count:]
            hand[:] = sorted(hand + new, key=_card_order)
            self.tell(seat, {"type": "deal", "seat": seat, "cards": [SHOWN[card] for card in new]})
        self._open_lot(first_seller)


def _offers(hand: list[Card]) -> list[Action]:
    return [{"type": "offer", **SHOWN[card]} for card in dict.fromkeys(hand)]
