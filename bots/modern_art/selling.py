"""Which card to play, judged by how the round then turns out for everybody."""

from collections.abc import Iterable, Sequence
from operator import mul

from harness.sdk.modern_art import Card

from .forecast import EVERY_ARTIST, Guess, Playout
from .rivals import Spender
from .table import ARTIST_INDEX, Table

# By round: the share of its artist's likely price that a card kept for later is worth.
KEPT_CARD = (0.25, 0.22, 0.17, 0.0)
KEPT_DOUBLE_EXTRA = 1.0
USUAL_TILE = 20
MARKUP = 1.05
# The best for the seller first.
AUCTION_ORDER = ("one_offer", "fixed_price", "sealed", "open", "double")


class Seller:
    def __init__(self, table: Table, spenders: Iterable[Spender], split_doubles: bool) -> None:
        self._table, self._split_doubles = table, split_doubles
        keenest = max(spenders, key=lambda s: s.face_share + s.forecast_share)
        self._face_share = MARKUP * keenest.face_share
        self._value_share = MARKUP * keenest.forecast_share
        # By artist: our stake in the paintings that are already bought.
        self._holdings = [
            sum(map(mul, table.stakes, owned)) for owned in zip(*table.paintings, strict=True)
        ]

    def choose_offer(self, hand: Sequence[Card], guesses: Iterable[Guess]) -> Card:
        table = self._table
        # Cards that differ only in how they are auctioned have the same playouts.
        scores = {(card.artist, card.auction == "double"): 0.0 for card in hand}
        if len(scores) > 1:
            for guess in guesses:
                for artist, is_double in scores:
                    playout = Playout(table, guess)
                    auctioneer = playout.offer(table.seat, ARTIST_INDEX[artist], is_double)
                    scores[artist, is_double] += self._score(playout, auctioneer)
        best = max(scores, key=scores.__getitem__)
        return self._pick([c for c in hand if (c.artist, c.auction == "double") == best], 1)

    def choose_second(
        self, cards: Sequence[Card], owner: int, later: Sequence[int], guesses: Iterable[Guess]
    ) -> Card | None:
        """The card to add to `owner`'s double, or None to leave it to the seats `later`."""
        table, artist = self._table, ARTIST_INDEX[cards[0].artist]
        advantage = 0.0
        for guess in guesses:
            for sign, asked in ((1, [table.seat]), (-1, later)):
                playout = Playout(table, guess)
                advantage += sign * self._score(
                    playout, playout.complete_double(owner, artist, asked)
                )
        return self._pick(cards, 2) if advantage >= 0 else None

    def _pick(self, cards: Sequence[Card], paintings: int) -> Card:
        """Among cards of one artist."""
        table, artist = self._table, ARTIST_INDEX[cards[0].artist]
        played = table.played[artist] + 1
        # A fixed price is capped by our own money.
        capped = table.money[table.seat] < 0.8 * paintings * table.face_values[artist][played]
        ranked = sorted(
            cards,
            key=lambda c: (capped and c.auction == "fixed_price", AUCTION_ORDER.index(c.auction)),
        )
        return ranked[-1] if played == 5 else ranked[0]

    def _score(self, playout: Playout, auctioneer: int) -> float:
        table, stakes = self._table, self._table.stakes
        new_tiles = playout.finish(auctioneer)
        values = [new and old + new for old, new in zip(table.tiles, new_tiles, strict=True)]
        score: float = sum(map(mul, self._holdings, values))
        for seller, artist, paintings, face_value in playout.sales:
            value = values[artist]
            if not paintings:
                score += stakes[seller] * value
                continue
            price = self._face_share * face_value + self._value_share * value
            # The stakes add up to 0, so this is the mean stake of those who might buy.
            buyer_stake = -stakes[seller] / (table.players - 1)
            score += paintings * (stakes[seller] * price + buyer_stake * (value - price))
        if kept := KEPT_CARD[table.round - 1]:
            prices = [table.tiles[a] + new_tiles[a] + USUAL_TILE for a in EVERY_ARTIST]
            for stake, cards, doubles in zip(stakes, playout.cards, playout.doubles, strict=True):
                extra = KEPT_DOUBLE_EXTRA * sum(map(mul, doubles, prices))
                score += kept * stake * (sum(map(mul, cards, prices)) + extra)
        return score
