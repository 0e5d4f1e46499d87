"""Chooses which card to play, by how the round then turns out for everybody."""

from collections.abc import Iterable, Mapping, Sequence
from operator import mul

from harness.sdk.modern_art import Card

from .forecast import USUAL_TILE, Playout
from .guessing import Guess
from .rivals import BidModel
from .table import ARTIST_INDEX, EVERY_ARTIST, LAST_CARD, Table

# By round: the share of its artist's likely price that a card kept for later is worth.
KEPT_CARD = (0.35, 0.3, 0.25, 0.0)
KEPT_DOUBLE_EXTRA = 1.0
USUAL_PRICE = 0.8  # Of face value.
# The best for the seller first.
AUCTION_ORDER = ("sealed", "one_offer", "fixed_price", "open", "double")


class Seller:
    """Chooses a card for one decision. `spenders` are the models of the rivals' bidding."""

    def __init__(
        self,
        table: Table,
        spenders: Iterable[BidModel],
        split_doubles: bool,
        params: Mapping[str, float],
    ) -> None:
        self._table = table
        self._split_doubles = split_doubles
        self._kept_card = params["keep"] * KEPT_CARD[table.round - 1]
        # A lot goes to whoever overrates it, so it fetches more than the keenest rival's mean bid.
        keenest = max(spenders, key=lambda rival: rival.face_share + rival.forecast_share)
        self._face_share = params["markup"] * keenest.face_share
        self._value_share = params["markup"] * keenest.forecast_share
        self._most_rival_money = max(
            money for seat, money in enumerate(table.money) if seat != table.seat
        )
        # By artist: our stake in the paintings that are already bought.
        self._holdings = [
            sum(map(mul, table.stakes, owned)) for owned in zip(*table.paintings, strict=True)
        ]

    def choose_offer(self, hand: Sequence[Card], guesses: Iterable[Guess]) -> Card:
        """Return the card whose playouts give us the best lead, over all the guesses."""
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
        cards = [card for card in hand if (card.artist, card.auction == "double") == best]
        return self._pick(cards, paintings=1)

    def choose_second(
        self, cards: Sequence[Card], owner: int, later: Sequence[int], guesses: Iterable[Guess]
    ) -> Card | None:
        """Return the card to add to `owner`'s double, or None to leave it to the seats `later`."""
        artist = ARTIST_INDEX[cards[0].artist]

        def score_if_asked(seats: Sequence[int], guess: Guess) -> float:
            playout = Playout(self._table, guess)
            return self._score(playout, playout.complete_double(owner, artist, seats))

        advantage = 0.0
        for guess in guesses:
            advantage += score_if_asked([self._table.seat], guess)
            advantage -= score_if_asked(later, guess)
        return self._pick(cards, paintings=2) if advantage >= 0 else None

    def _pick(self, cards: Sequence[Card], paintings: int) -> Card:
        """Pick an artist's card with the best auction, or with the worst if it will go unsold."""
        table = self._table
        artist = ARTIST_INDEX[cards[0].artist]
        played = table.played[artist] + 1
        usual_price = USUAL_PRICE * paintings * table.face_values[artist][played]
        is_capped = table.money[table.seat] < usual_price  # A fixed price cannot exceed our money.

        def rank(card: Card) -> tuple[bool, int]:
            return is_capped and card.auction == "fixed_price", AUCTION_ORDER.index(card.auction)

        ranked = sorted(cards, key=rank)
        return ranked[-1] if played == LAST_CARD else ranked[0]

    def _score(self, playout: Playout, auctioneer: int) -> float:
        """Finish the playout, and return our lead at the round's end, up to a constant."""
        table = self._table
        stakes = table.stakes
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
        if self._kept_card:
            prices = [table.tiles[a] + new_tiles[a] + USUAL_TILE for a in EVERY_ARTIST]
            for stake, cards, doubles in zip(stakes, playout.cards, playout.doubles, strict=True):
                extra = KEPT_DOUBLE_EXTRA * sum(map(mul, doubles, prices))
                score += self._kept_card * stake * (sum(map(mul, cards, prices)) + extra)
        return score
