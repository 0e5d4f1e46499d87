"""Chooses what to bid or ask for a lot, allowing for which rival each outcome enriches."""

from collections.abc import Sequence
from itertools import repeat

from .table import Table


class Auction:
    """The bidding for one lot, which is worth `value` and whose price goes to the `payees`.

    `limits` holds, for each rival, the same number of guesses at the most that it would pay.
    """

    def __init__(
        self,
        table: Table,
        value: float,
        auctioneer: int,
        payees: Sequence[int],
        limits: dict[int, list[int]],
    ) -> None:
        self._table = table
        self._value = value
        self._limits = limits
        self._seat = table.seat
        self._auctioneer = auctioneer
        self._money = table.money[table.seat]
        stakes = table.stakes
        # By buyer: what each coin of the price does for us. A buyer's own share goes to the bank.
        self._per_coin = [
            sum(stakes[payee] for payee in payees if payee != buyer) / len(payees) - stakes[buyer]
            for buyer in range(table.players)
        ]

    def gain(self, buyer: int, price: int) -> float:
        """Return how much a sale to this buyer at this price would improve our standing."""
        return self._table.stakes[buyer] * self._value + self._per_coin[buyer] * price

    def final_bid(self, rivals: Sequence[int], high_bid: int, high_bidder: int | None) -> int:
        """Return the best bid when we cannot bid again, and `rivals` have yet to. 0 is a pass."""
        standing = (high_bid, self._auctioneer if high_bidder is None else high_bidder)
        tops = sorted(top if top[0] > high_bid else standing for top in self._top_limits(rivals))
        tops = tops or [standing]
        # A bid wins the guesses whose top limit is below it, and leaves the rest as they were.
        best_bid, best_change = 0, 0.0
        forgone = 0.0  # What we would have gained in those guesses by passing.
        for wins, (limit, rival) in enumerate(tops, 1):
            if limit >= self._money:
                break
            forgone += self.gain(rival, limit)
            change = wins * self.gain(self._seat, limit + 1) - forgone
            if change > best_change:
                best_bid, best_change = limit + 1, change
        return best_bid

    def open_bid(self, high_bid: int, high_bidder: int | None, jump: float) -> int:
        """Return a raise if buying beats letting the standing bid win, or else 0 to pass.

        The raise may go straight to the share `jump` of the lot's value.
        """
        holder = self._auctioneer if high_bidder is None else high_bidder
        least = high_bid + 1
        if self.gain(self._seat, least) > self.gain(holder, high_bid):
            # Skip the prices that some rival is all but sure to top, to keep the auction short.
            safe = min(self._top_limits(list(self._limits)))[0]
            ceiling = min(safe, self._value * jump, self._money)
            return max(least, int(ceiling))
        return 0

    def asking_price(self) -> int:
        """Return the best fixed price, given that we must pay it if nobody else does."""
        tops = sorted(self._top_limits(list(self._limits)), reverse=True)
        # Going down the limits, the lot sells in one more guess each time.
        best_price, best_gain = 0, float("-inf")
        stakes = per_coin = 0.0
        for sales, (limit, rival) in enumerate(tops, 1):
            stakes += self._table.stakes[rival]
            per_coin += self._per_coin[rival]
            price = max(0, min(limit, self._money))
            unsold = (len(tops) - sales) * self.gain(self._seat, price)
            gain = stakes * self._value + per_coin * price + unsold
            if gain > best_gain:
                best_price, best_gain = price, gain
        # Where nobody would pay much, the best price is the lowest that scares them all off.
        price = max(0, tops[0][0] + 1)
        if price <= self._money and len(tops) * self.gain(self._seat, price) > best_gain:
            return price
        return best_price

    def accepts(self, price: int, rivals: Sequence[int]) -> bool:
        """Whether buying beats leaving the lot to `rivals`, and after them to the auctioneer."""
        otherwise = []
        for limits in zip(*(self._limits[rival] for rival in rivals), strict=True):
            takers = (rival for rival, limit in zip(rivals, limits, strict=True) if limit >= price)
            otherwise.append(self.gain(next(takers, self._auctioneer), price))
        otherwise = otherwise or [self.gain(self._auctioneer, price)]
        return self.gain(self._seat, price) > sum(otherwise) / len(otherwise)

    def _top_limits(self, rivals: Sequence[int]) -> list[tuple[int, int]]:
        """List, for each guess, the highest limit among these rivals and whose it is."""
        columns = [zip(self._limits[rival], repeat(rival)) for rival in rivals]
        return list(map(max, zip(*columns, strict=True)))
