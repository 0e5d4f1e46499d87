"""Modern Art bots that price a lot from the table alone, some more boldly than others."""

from harness.sdk import Action
from harness.sdk.modern_art import ModernArtBot, ModernArtDecision

# By the cards that an artist has on the table this round.
_CHANCE_OF_A_TILE = (0.4, 0.55, 0.75, 0.9, 1.0)
_LIKELY_TILE = (16, 17, 20, 24, 28)


def likely_worth(tiles: int, played: int) -> float:
    """Guess what a painting will fetch, from its artist's past tiles and cards on the table."""
    played = min(played, 4)
    return _CHANCE_OF_A_TILE[played] * (tiles + _LIKELY_TILE[played])


class Greedy(ModernArtBot):
    """Pays a fixed share of what a lot is likely to fetch, and sells what fetches most."""

    omit = ("events",)
    # `raise_by` is a share of the gap between the standing bid and its limit.
    params = {"share": 0.7, "raise_by": 0.25}

    def worth(self, decision: ModernArtDecision, artist: str, more_cards: int = 0) -> float:
        """Guess what the artist's painting will fetch, once `more_cards` more have been played."""
        view = decision.view
        return likely_worth(sum(view["tiles"][artist]), view["played"][artist] + more_cards)

    def appeal(self, decision: ModernArtDecision, offer: Action) -> float:
        """Rate an offer by what its painting would fetch."""
        if decision.view["played"][offer["artist"]] == 4:
            return 0  # It would end the round unsold.
        return self.worth(decision, offer["artist"], more_cards=1)

    def act(self, decision: ModernArtDecision) -> Action:
        """Offer the most appealing card, or bid, ask or buy up to the limit."""
        phase = decision.turn["phase"]
        lot = decision.view["lot"]
        if lot is None or phase == "second_card":
            offers = [action for action in decision.legal if action["type"] == "offer"]
            return max(
                offers, key=lambda offer: self.appeal(decision, offer) + self.random.random()
            )
        worth = self.worth(decision, lot["cards"][0]["artist"]) * len(lot["cards"])
        limit = min(int(worth * self.params["share"]), decision.view["money"])
        if phase == "set_price":
            return {"type": "price", "amount": limit}
        if phase == "fixed_price":
            return {"type": "buy" if (lot["price"] or 0) <= limit else "pass"}
        least = decision.legal[-1]["amount"]
        if limit < least:
            return {"type": "pass"}
        if phase == "open":
            return {"type": "bid", "amount": least + int((limit - least) * self.params["raise_by"])}
        bids_last = phase == "one_offer" and decision.view["auctioneer"] == self.seat
        return {"type": "bid", "amount": least if bids_last else limit}


class Cautious(Greedy):
    """Buys only bargains, and lets its own lots go cheaply."""

    params = Greedy.params | {"share": 0.45}


class Bold(Greedy):
    """Pays nearly all that a lot is likely to fetch, and raises in leaps."""

    params = Greedy.params | {"share": 0.95, "raise_by": 0.6}


class Collector(Greedy):
    """Believes in the artists whose cards it holds, since it can play them."""

    def worth(self, decision: ModernArtDecision, artist: str, more_cards: int = 0) -> float:
        """Value a painting as if half of the artist's cards in our hand had been played."""
        held = sum(card["artist"] == artist for card in decision.view["hand"])
        return super().worth(decision, artist, more_cards + held // 2)
