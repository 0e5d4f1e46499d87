"""Pentobi's names for variants and colors, and its `.blksgf` files."""

import re
from collections.abc import Sequence

from harness.text import printable


def variant_name(colors: int, players: int) -> str:
    if colors == 2:
        return "Blokus Duo"
    return {2: "Blokus Two-Player", 3: "Blokus Three-Player", 4: "Blokus"}[players]


def color_ids(colors: int) -> str:
    return "BW" if colors == 2 else "1234"


def write(colors: int, names: Sequence[str], moves: Sequence[tuple[int, str]]) -> str:
    players = "".join(
        f"P{player}[{_escaped(name)}]"
        for player, name in zip(color_ids(len(names)), names, strict=False)
    )
    nodes = "".join(f";{color_ids(colors)[color]}[{move}]\n" for color, move in moves)
    return f"(;GM[{variant_name(colors, len(names))}]CA[UTF-8]{players}\n{nodes})\n"


def _escaped(text: str) -> str:
    return re.sub(r"([\]\\])", r"\\\1", printable(text))
