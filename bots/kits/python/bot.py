"""A bot for both games: edit the two `act` methods. `print` writes to the match's log."""

from harness.sdk import Action, run
from harness.sdk.blokus import BlokusBot, BlokusDecision
from harness.sdk.modern_art import ModernArtBot, ModernArtDecision


class Blokus(BlokusBot):
    def act(self, decision: BlokusDecision) -> Action:
        """Any of the largest pieces that fit. A move is its cells, such as "a19,a20"."""
        most = max(move.count(",") for move in decision.legal)
        largest = [move for move in decision.legal if move.count(",") == most]
        decision.note = f"one of {len(largest)} largest moves"
        return self.random.choice(largest)


class ModernArt(ModernArtBot):
    def act(self, decision: ModernArtDecision) -> Action:
        """Sell any card, and pay up to a share of what a lot fetches if its artist comes second."""
        phase, view, lot = decision.turn["phase"], decision.view, decision.view["lot"]
        if lot is None or phase == "second_card":
            return self.random.choice([a for a in decision.legal if a["type"] == "offer"])

        earlier_tiles = sum(view["tiles"][lot["cards"][0]["artist"]])
        worth = (earlier_tiles + self.facts["tile_values"][1]) * len(lot["cards"])
        limit = min(int(worth * self.params.get("share", 0.5)), view["money"])
        decision.note = f"would pay {limit}"
        if phase == "set_price":
            return {"type": "price", "amount": limit}
        if phase == "fixed_price":
            return {"type": "buy" if (lot["price"] or 0) <= limit else "pass"}
        if lot["high_bid"] >= limit:
            return {"type": "pass"}
        return {"type": "bid", "amount": lot["high_bid"] + 1 if phase == "open" else limit}


if __name__ == "__main__":
    run(blokus=Blokus, modern_art=ModernArt)
