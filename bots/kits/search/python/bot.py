"""A bot that looks ahead in both games, on the SDK's rules. `print` writes to the match's log."""

from math import inf

from harness.sdk import Action, Decision, run
from harness.sdk.blokus import BlokusBot, BlokusDecision, BlokusState
from harness.sdk.modern_art import ModernArtBot, ModernArtDecision, ModernArtState

SHARE_OF_THE_CLOCK = 0.9


def is_late(decision: Decision) -> bool:
    return decision.ms_left() <= decision.move_ms * (1 - SHARE_OF_THE_CLOCK)


def after(state, action: Action):
    state = state.copy()
    state.apply(state.to_act()[0], action)
    return state


class Blokus(BlokusBot):
    """Alpha-beta, one move deeper each time, over the few moves that look best.

    It takes all the other seats to be playing against it.
    """

    omit = ("events", "legal")
    params = {"nodes": 2500, "width": 10, "corner": 0.1, "room": 0.1}

    def act(self, decision: BlokusDecision) -> Action:
        state = self.state(decision)
        self.decision, self.nodes_left = decision, self.params["nodes"]
        moves = self.shortlist(state)
        for depth in range(2, 21):
            best = -inf
            for move in moves[:]:
                value = self.search(after(state, move), depth - 1, best, inf)
                if self.is_spent():  # That value is unfinished.
                    return moves[0]
                if value > best:
                    best = value
                    moves.remove(move)
                    moves.insert(0, move)  # The best so far stays first.
                    decision.note = f"depth {depth}, value {value:.1f}"
        return moves[0]

    def evaluate(self, state: BlokusState) -> float:
        """Our lead in points, open corners, and the cells within three steps of those."""
        self.nodes_left -= 1
        lead = 0.0
        for color, seats in enumerate(state.color_seats):
            if len(seats) > 1:
                continue
            worth = state.points[color]
            if not state.out[color]:
                zone, free = state.open_corners(color), state.free_cells(color)
                worth += self.params["corner"] * zone.bit_count()
                for _ in range(3):
                    zone = (zone | state.board.edges(zone)) & free
                    worth += self.params["room"] * zone.bit_count()
            lead += worth if seats == [self.seat] else -worth / (self.players - 1)
        return lead

    def search(self, state: BlokusState, depth: int, alpha: float, beta: float) -> float:
        if depth == 0 or not state.to_act():
            return self.evaluate(state)
        is_ours = self.seat in state.to_act()
        # Large pieces cut off sooner.
        moves = self.shortlist(state) if depth > 1 else reversed(state.moves(state.color))
        for move in moves:
            value = self.search(after(state, move), depth - 1, alpha, beta)
            if is_ours:
                alpha = max(alpha, value)
            else:
                beta = min(beta, value)
            if alpha >= beta or self.is_spent():
                break
        return alpha if is_ours else beta

    def shortlist(self, state: BlokusState) -> list[str]:
        """The moves that look best for the seat to act, the best first."""
        values = {}
        for move in reversed(state.moves(state.color)):
            values[move] = self.evaluate(after(state, move))
            if self.is_spent():
                break
        moves = sorted(values, key=values.get, reverse=self.seat in state.to_act())
        return moves[: self.params["width"]]

    def is_spent(self) -> bool:
        return self.nodes_left <= 0 or is_late(self.decision)


class ModernArt(ModernArtBot):
    """Guesses the hidden cards many times, and plays out the round on each guess."""

    params = {"playouts": 60, "share": 0.7}

    def act(self, decision: ModernArtDecision) -> Action:
        is_selling = decision.turn["phase"] in ("offer", "second_card")
        return self.sell(decision) if is_selling else self.bid(decision)

    def sell(self, decision: ModernArtDecision) -> Action:
        """The card that leaves us furthest ahead at the end of the round."""
        leads = [0] * len(decision.legal)
        for guess in self.guesses(decision, self.params["playouts"] // len(leads)):
            for index, action in enumerate(decision.legal):
                money = self.play_out(after(guess, action), guess.round).money
                leads[index] += self.players * money[self.seat] - sum(money)
        return decision.legal[leads.index(max(leads))]

    def bid(self, decision: ModernArtDecision) -> Action:
        """Pay up to a share of what the lot fetches on average."""
        phase, view, lot = decision.turn["phase"], decision.view, decision.view["lot"]
        fetched = []
        for guess in self.guesses(decision, self.params["playouts"]):
            tiles = self.play_out(guess, view["round"]).tiles[lot["cards"][0]["artist"]]
            fetched.append(sum(tiles) * len(lot["cards"]) if tiles[-1] else 0)
        limit = min(int(sum(fetched) / len(fetched) * self.params["share"]), view["money"])
        least = lot["high_bid"] + 1
        decision.note = f"would pay {limit}"
        if phase == "set_price":
            return {"type": "price", "amount": limit}
        if phase == "fixed_price":
            return {"type": "buy" if lot["price"] <= limit else "pass"}
        if limit < least:
            return {"type": "pass"}
        return {"type": "bid", "amount": least + (limit - least) // 4 if phase == "open" else limit}

    def guesses(self, decision: ModernArtDecision, count: int):
        """Yield so many guesses as the clock allows, and always one."""
        for _ in range(max(1, count)):
            yield self.sample(decision)
            if is_late(decision):
                return

    def play_out(self, state: ModernArtState, round_number: int) -> ModernArtState:
        """Cards are played at random, and nobody bids, so each painting stays with its seller."""
        while state.round == round_number and state.to_act():
            seat = state.to_act()[0]
            legal = state.legal(seat)
            state.apply(seat, self.random.choice(legal) if "artist" in legal[-1] else legal[0])
        return state


if __name__ == "__main__":
    run(blokus=Blokus, modern_art=ModernArt)
