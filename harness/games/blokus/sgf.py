"""Pentobi's names for variants and colors, and its `.blksgf` files."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness import limits
from harness.games.contract import FileError
from harness.text import printable

# Properties of our own, which other programs pass over.
SCORING = "XS"  # basic or advanced.
FORFEITS = "XF"  # Each is a seat, the kind of its fault, and the stand-in's first move: 1:crash:7.

_VALUE = r"\[((?:[^\]\\]|\\.)*+)\]"
_TOKEN = re.compile(rf"\s*+(?:([();])|(\w+)((?:\s*{_VALUE})++)|(.))", re.DOTALL)


class Node(NamedTuple):
    """A node of an SGF tree. The names of its properties are in upper case."""

    offset: int  # Where it begins in the file's text.
    properties: dict[str, list[str]]
    children: list["Node"]

    def text(self, name: str) -> str:
        """Return a property's first value on one line, or "" if the node lacks the property."""
        return " ".join(self.properties.get(name, [""])[0].split())


def parse(text: str) -> list[Node]:
    """Read an SGF file, and return the root of each tree. Text before the first is skipped.

    Raises FileError if the text is not SGF, or is nested too deeply.

    >>> parse("(;GM[Blokus Duo];B[e10])")[0].children[0].text("B")
    'e10'
    """
    top = node = Node(0, {}, [])
    branches: list[Node] = []  # For each open bracket, the node that it hangs from.
    is_in_node = False
    first = re.search(r"\(\s*;", text)
    for token in _TOKEN.finditer(text.rstrip(), first.start() if first else 0):
        mark, name, values, _, _ = token.groups()
        offset = token.end() - len(token[0].lstrip())
        if mark == "(":
            if len(branches) >= limits.GAME_FILE_DEPTH:
                raise FileError(f"nested past the limit of {limits.GAME_FILE_DEPTH:,}", offset)
            branches.append(node)
        elif mark == ")" and branches:
            node = branches.pop()
        elif mark == ";" and branches:
            child = Node(offset, {}, [])
            node.children.append(child)
            node = child
        elif name and is_in_node:
            texts = re.findall(_VALUE, values, re.DOTALL)
            node.properties.setdefault(name.upper(), []).extend(map(_unescaped, texts))
            continue
        else:
            expected = "a property such as B[e10], closed with ]" if is_in_node else "(; or ;"
            raise FileError(f"this is not SGF; expected {expected}", offset)
        is_in_node = mark == ";"
    if branches or not top.children:
        raise FileError(
            "the file ends too soon; a game is (; then its nodes, then )", len(text.rstrip())
        )
    return top.children


def _unescaped(value: str) -> str:
    return re.sub(r"\\\n|\\(.)", lambda escape: escape[1] or "", value)


def variant_name(colors: int, players: int) -> str:
    """Return Pentobi's name for the variant with these numbers of colors and players."""
    if colors == 2:
        return "Blokus Duo"
    return {2: "Blokus Two-Player", 3: "Blokus Three-Player", 4: "Blokus"}[players]


def color_ids(colors: int) -> str:
    """Return the one-character names of this many colors, or players, in order of play."""
    return "BW" if colors == 2 else "1234"


def outcome(scores: Sequence[int], ranks: Sequence[int], faults: Mapping[int, str]) -> str:
    """Write SGF's result: the winner and the margin, or `F` for a forfeit and `T` for time.

    A draw is `0`, and a match in which every seat forfeited is `Void`.

    >>> outcome([60, 72], [2, 1], {}), outcome([60, 72], [1, 2], {1: "timeout"})
    ('W+12', 'B+T')
    """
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
    scoring: str,
    forfeits: Sequence[tuple[int, str, int]],
) -> str:
    """Return the text of a whole file.

    Each move is a color, its cells, and a comment, which may be empty. Each forfeit is a seat, the
    kind of its fault, and the number of the stand-in's first move.
    """
    players = "".join(
        f"P{player}[{_escaped(name)}]"
        for player, name in zip(color_ids(len(names)), names, strict=False)
    )
    nodes = "".join(
        f";{color_ids(colors)[color]}[{move}]{_comment(remark)}\n" for color, move, remark in moves
    )
    root = f"GM[{variant_name(colors, len(names))}]CA[UTF-8]{players}RE[{result}]"
    root += f"{SCORING}[{scoring}]"
    if forfeits:
        root += FORFEITS + "".join(f"[{seat}:{kind}:{move}]" for seat, kind, move in forfeits)
    return f"(;{root}{_comment(comment)}\n{nodes})\n"


def _comment(text: str) -> str:
    return f"C[{_escaped(text)}]" if text else ""


def _escaped(text: str) -> str:
    return re.sub(r"([\]\\])", r"\\\1", printable(text))
