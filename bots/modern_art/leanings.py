"""Reads, from the cards that each seat plays and holds back, what it is likely to play next."""

from typing import Any

from .table import ARTIST_INDEX, EVERY_ARTIST, LAST_CARD, face_value

# A leaning is multiplied by these when the seat sells a cheaper artist instead, and when it adds no
# card to a double. Either way, it lacks the artist or does not want the artist to rise.
AFTER_SKIPPING = 0.55
AFTER_DECLINING = 0.3
CLEARLY_DEARER = 1.1  # An artist counts as skipped if it is worth this many times the one sold.
CARRIED_OVER = 0.3  # At the end of a round, each leaning is raised to this power.


class Leanings:
    """Tracks how keen each rival seems to be to sell each artist."""

    def __init__(self, players: int, seat: int) -> None:
        # By seat, then artist: how much keener than usual that seat is to sell that artist.
        self.by_seat = [[1.0 for _ in EVERY_ARTIST] for _ in range(players)]
        self._seat = seat
        self._played = [0 for _ in EVERY_ARTIST]
        self._tiles = [0 for _ in EVERY_ARTIST]
        self._double: int | None = None  # The artist of a double that waits for its second card.

    def observe(self, event: dict[str, Any]) -> None:
        """Update the leanings with the match's next event."""
        kind = event["type"]
        if kind in ("offer", "second_card"):
            artist = ARTIST_INDEX[event["artist"]]
            if kind == "offer" and event["seat"] != self._seat:
                self._read_offer(self.by_seat[event["seat"]], artist)
            self._played[artist] += 1
            self._double = artist if event["auction"] == "double" else None
        elif kind == "pass" and self._double is not None and event["seat"] != self._seat:
            self.by_seat[event["seat"]][self._double] *= AFTER_DECLINING
        elif kind == "round_end":
            self.by_seat = [[x**CARRIED_OVER for x in leaning] for leaning in self.by_seat]
            for name, artist in ARTIST_INDEX.items():
                self._tiles[artist] += event["tiles"][name]
                self._played[artist] = 0

    def _read_offer(self, leaning: list[float], sold: int) -> None:
        values = [face_value(self._tiles[a], self._played[a] + 1) for a in EVERY_ARTIST]
        for artist in EVERY_ARTIST:
            would_sell = self._played[artist] + 1 < LAST_CARD
            if would_sell and values[artist] > CLEARLY_DEARER * values[sold]:
                leaning[artist] *= AFTER_SKIPPING
        leaning[sold] = 1.0
