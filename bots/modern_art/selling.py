"""Which card to play, judged by how the round then turns out for everybody."""

from collections.abc import Iterable, Mapping, Sequence
from operator import mul

from harness.sdk.modern_art import Card

from .forecast import USUAL_TILE, Playout
from .guessing import Guess
from .rivals import Spender
from .table import ARTIST_INDEX, EVERY_ARTIST, LAST_CARD, Table

# By round: the share of its artist's likely price that a card kept for later is worth.
KEPT_CARD = (0.35, 0.3, 0.25, 0.0)
KEPT_DOUBLE_EXTRA = 1.0
USUAL_PRICE = 0.8  # Of face value.
# The best for the seller first.
AUCTION_ORDER = ("sealed", "one_offer", "fixed_price", "open", "double")


class Seller:
    def __init__(
        self,
        table: Table,
        spenders: Iterable[Spender],
        split_doubles: bool,
        params: Mapping[str, float],
    ) -> None:
        self._table, self._split_doubles = table, split_doubles
        self._kept_card = params["keep"] * KEPT_CARD[table.round - 1]
        # A lot goes to whoever errs upwards, so it fetches more than the keenest usually bids.
        keenest = max(spenders, key=lambda s: s.face_share + s.forecast_share)
        self._face_share = params["markup"] * keenest.face_share
        self._value_share = params["markup"] * keenest.forecast_share
        self._most_rival_money = max(m for s, m in enumerate(table.money) if s != table.seat)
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
        """Pick an artist's card with the best auction, or with the worst if it will go unsold."""
        table, artist = self._table, ARTIST_INDEX[cards[0].artist]
        played = table.played[artist] + 1
        # A fixed price is capped by our own money.
        capped = (
            table.money[table.seat] < USUAL_PRICE * paintings * table.face_values[artist][played]
        )
        ranked = sorted(
            cards,
            key=lambda c: (capped and c.auction == "fixed_price", AUCTION_ORDER.index(c.auction)),
        )
        return ranked[-1] if played == LAST_CARD else ranked[0]

    def _score(self, playout: Playout, auctioneer: int) -> float:
        """Our lead once the round is played out, up to a constant."""
        table, stakes = self._table, self._table.stakes
        new_tiles = playout.finish(auctioneer)
        values = [old + new if new else 0 for old, new in zip(table.tiles, new_tiles, strict=True)]
        score: float = sum(map(mul, self._holdings, values))
        if playout.taken_free:
            score += sum([stakes[seat] * values[artist] for seat, artist in playout.taken_free])
        for owner, auctioneer, artist, paintings, face_value in playout.sales:
            value = paintings * values[artist]
            price = self._face_share * paintings * face_value + self._value_share * value
            if auctioneer == table.seat and price > self._most_rival_money:
                price = self._most_rival_money
            payee_stake = stakes[auctioneer]
            # The stakes add up to 0, so this is the mean stake of those who might buy.
            buyer_stake = -payee_stake / (table.players - 1)
            if self._split_doubles:
                payee_stake = (payee_stake + stakes[owner]) / 2
            score += payee_stake * price + buyer_stake * (value - price)
        if kept := self._kept_card:
            prices = [table.tiles[a] + new_tiles[a] + USUAL_TILE for a in EVERY_ARTIST]
            for stake, cards, doubles in zip(stakes, playout.cards, playout.doubles, strict=True):
                extra = KEPT_DOUBLE_EXTRA * sum(map(mul, doubles, prices))
                score += kept * stake * (sum(map(mul, cards, prices)) + extra)
        return score
