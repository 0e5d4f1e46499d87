"""Draws the Modern Art table as lines of text."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from harness.games.modern_art.cards import ARTISTS, ROUNDS
from harness.games.modern_art.messages import ShownLot, View
from harness.games.presenter import Line, Span, plain_text

_COLORS = dict(zip(ARTISTS, ("yellow", "blue", "red", "green", "magenta"), strict=True))


def draw_table(views: Mapping[int, View], names: Sequence[str]) -> list[Line]:
    """Draw the tiles, the seats and the lot. Only the seats in `views` show hands and money."""
    view = next(iter(views.values()))  # Any view has all that is public.
    artists = [Span(f"{artist.title():>10}", _COLORS[artist], bold=True) for artist in ARTISTS]
    lines: list[Line] = [[Span(f"Round {view['round']} of {ROUNDS}  "), *artists]]
    for number, tiles in enumerate(zip(*view["tiles"].values(), strict=True), 1):
        lines.append(_row(f"tiles, round {number}", [tile or "-" for tile in tiles]))
    lines.append(_row("cards played", view["played"].values()))
    for seat, name in enumerate(names):
        paintings = view["paintings"][seat]
        owned = ", ".join(f"{n} {artist.title()}" for artist, n in paintings.items() if n)
        money = f"money {views[seat]['money']}, " if seat in views else ""
        summary = f": {money}{view['hand_sizes'][seat]} in hand, owns {owned or 'nothing'}"
        lines.append([Span(name, bold=True), Span(summary)])
        if seat in views:
            lines += [f"    {line}" for line in textwrap.wrap(cards_text(views[seat]["hand"]), 74)]
    if view["lot"]:
        lines += _draw_lot(view["lot"], view["auctioneer"], names)
    return lines


def _row(label: str, cells: Iterable[object]) -> str:
    return f"{label:14}" + "".join(f"{cell:>10}" for cell in cells)


def _draw_lot(lot: ShownLot, auctioneer: int, names: Sequence[str]) -> list[Line]:
    terms = ""
    if lot["high_bidder"] is not None:
        terms = f", {lot['high_bid']} bid by {names[lot['high_bidder']]}"
    elif lot["price"] is not None:
        terms = f", at a price of {lot['price']}"
    heading = [Span("On sale", bold=True), Span(f": {cards_text(lot['cards'])}")]
    return [heading, f"    from {names[auctioneer]}{terms}"]


def table_text(views: Sequence[View], phase: str, to_act: Sequence[int]) -> str:
    """Draw the table for `print`, from every seat's view."""
    names = [f"seat {seat}" for seat in range(len(views))]
    asked = ", ".join(names[seat] for seat in to_act)
    status = f"To act ({phase}): {asked}" if asked else "The match is over"
    return plain_text([*draw_table(dict(enumerate(views)), names), status])


def cards_text(cards: Sequence[Mapping[str, Any]]) -> str:
    """Put cards into words, grouped by artist.

    >>> cards_text([{"artist": "melim", "auction": kind} for kind in ("double", "one_offer")])
    'Melim (double, one offer)'
    """
    by_artist: dict[str, list[str]] = {}
    for card in cards:
        by_artist.setdefault(card["artist"].title(), []).append(card["auction"].replace("_", " "))
    return "; ".join(f"{artist} ({', '.join(kinds)})" for artist, kinds in by_artist.items())
