"""Pentobi's names for variants and colors, and its `.blksgf` files."""

import re
from collections.abc import Mapping, Sequence

from harness.text import printable


def variant_name(colors: int, players: int) -> str:
    if colors == 2:
        return "Blokus Duo"
    return {2: "Blokus Two-Player", 3: "Blokus Three-Player", 4: "Blokus"}[players]


def color_ids(colors: int) -> str:
    return "BW" if colors == 2 else "1234"


def outcome(scores: Sequence[int], ranks: Sequence[int], faults: Mapping[int, str]) -> str:
    """SGF's result: the winner, and by how many points, or `F` for a forfeit and `T` for time."""
    if len(faults) == len(ranks):
        return "Void"
    if ranks.count(1) > 1:
        return "0"
    winner = ranks.index(1)
    rivals = [score for seat, score in enumerate(scores) if seat != winner and seat not in faults]
    by_default = "T" if set(faults.values()) == {"timeout"} else "F"
    margin = scores[winner] - max(rivals) if rivals else by_default
    return f"{color_ids(len(ranks))[winner]}+{margin}"


def write(
    colors: int,
    names: Sequence[str],
    moves: Sequence[tuple[int, str, str]],
    result: str,
    comment: str,
) -> str:
    """Write a whole file. Each move is a color, its cells, and a comment or nothing."""
    players = "".join(
        f"P{player}[{_escaped(name)}]"
        for player, name in zip(color_ids(len(names)), names, strict=False)
    )
    nodes = "".join(
        f";{color_ids(colors)[color]}[{move}]{_comment(remark)}\n" for color, move, remark in moves
    )
    root = f"GM[{variant_name(colors, len(names))}]CA[UTF-8]{players}RE[{result}]"
    return f"(;{root}{_comment(comment)}\n{nodes})\n"


def _comment(text: str) -> str:
    return text and f"C[{_escaped(text)}]"


def _escaped(text: str) -> str:
    return re.sub(r"([\]\\])", r"\\\1", printable(text))
