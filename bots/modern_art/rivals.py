"""Learns, within one match, what each rival pays."""

from random import Random
from typing import Any, NamedTuple

# Until it shows otherwise, a rival pays these shares of a lot's face value and of our forecast.
USUAL_SHARES = (0.4, 0.35)
USUAL_SHARES_WEIGHT = 0.15
# How far a rival strays from those shares, as a share of the lot's size.
USUAL_ERROR = 0.15
USUAL_ERROR_WEIGHT = 1.0
# Guessing with the whole error makes us overbid, as part of it is noise in our own forecast.
SPREAD = 0.6


class Appraisal(NamedTuple):
    """Two estimates of what a whole lot is worth: one at a glance, and one from playouts."""

    face_value: float
    forecast: float

    @property
    def size(self) -> float:
        """The mean of the two estimates."""
        return (self.face_value + self.forecast) / 2


class BidModel:
    """Fits one rival's bids to the two estimates of an `Appraisal`, by ridge regression.

    A simple rival follows the face value, and a sharp one the forecast.
    """

    def __init__(self) -> None:
        self._seen: list[tuple[float, float, float]] = []
        self.face_share, self.forecast_share = USUAL_SHARES
        # The sums xx, xy, yy, xz and yz of the normal equations, which start from the usual shares.
        weight = USUAL_SHARES_WEIGHT
        self._sums = weight, 0.0, weight, self.face_share * weight, self.forecast_share * weight
        self.error = USUAL_ERROR

    def learn(self, lot: Appraisal, bid: int) -> None:
        """Fit the shares and the error again, with one more bid that showed the rival's limit."""
        # Scaled, so that the dear lots of late rounds do not drown the others.
        size = lot.size
        x, y, z = lot.face_value / size, lot.forecast / size, bid / size
        self._seen.append((x, y, z))
        xx, xy, yy, xz, yz = self._sums
        self._sums = xx + x * x, xy + x * y, yy + y * y, xz + x * z, yz + y * z
        xx, xy, yy, xz, yz = self._sums
        determinant = xx * yy - xy * xy
        a = self.face_share = (xz * yy - yz * xy) / determinant
        b = self.forecast_share = (yz * xx - xz * xy) / determinant
        squares = sum([(z - a * x - b * y) ** 2 for x, y, z in self._seen])
        squares += USUAL_ERROR_WEIGHT * USUAL_ERROR**2
        self.error = (squares / (len(self._seen) + USUAL_ERROR_WEIGHT)) ** 0.5

    def limits(self, lot: Appraisal, money: int, count: int, random: Random) -> list[int]:
        """Make `count` guesses at the most that the rival would pay, if it has this `money`."""
        mean = self.face_share * lot.face_value + self.forecast_share * lot.forecast
        spread = SPREAD * self.error * lot.size
        return [min(round(random.gauss(mean, spread)), money) for _ in range(count)]


class Rivals:
    """Collects the bids on each lot, and passes those that show a limit to the `spenders`."""

    def __init__(self, players: int, seat: int) -> None:
        self._seat = seat
        self.spenders = {other: BidModel() for other in range(players) if other != seat}
        self._start_lot()

    def _start_lot(self) -> None:
        self._bids: dict[int, int] = {}
        self._appraisal: Appraisal | None = None
        self._money: list[int] = []
        self._auction = ""
        self._auctioneer = 0

    def appraised(self, appraisal: Appraisal, money: list[int]) -> None:
        """Note our appraisal of the current lot and each seat's money, to judge the bids by."""
        self._appraisal = appraisal
        self._money = money

    def observe(self, event: dict[str, Any]) -> None:
        """Take in the match's next event. A lot's bids are learned from once it is sold."""
        kind = event["type"]
        if kind in ("offer", "second_card"):
            self._auction = event["auction"]
            self._auctioneer = event["seat"]
        elif kind == "sealed_bids":
            self._bids = dict(enumerate(event["bids"]))
        elif kind == "price" or (kind == "bid" and self._shows_a_limit(event["seat"])):
            self._bids[event["seat"]] = event["amount"]
        elif kind == "sale":
            self._learn_from_lot()
            self._start_lot()
        elif kind == "round_start":
            self._start_lot()

    def _shows_a_limit(self, bidder: int) -> bool:
        """Whether this seat's public bid is likely to be the most that it would pay.

        A seat that can bid again, or that bids last, need only top the standing bid.
        """
        return self._auction == "one_offer" and bidder != self._auctioneer

    def _learn_from_lot(self) -> None:
        if self._appraisal is None:
            return
        for seat, bid in self._bids.items():
            # A bid of all its money says little about what the seat would have paid.
            if seat != self._seat and bid < self._money[seat]:
                self.spenders[seat].learn(self._appraisal, bid)
