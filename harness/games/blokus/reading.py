"""Reads openings and matches from `.blksgf` files, and openings from plain lists of moves."""

import re
from collections.abc import Iterator

from harness import limits
from harness.games.blokus import sgf
from harness.games.blokus.state import BlokusState
from harness.games.contract import FileError, IllegalAction, ImportedMatch, Options
from harness.text import name_key, shorten

Opening = tuple[str, ...]

# By the value of GM: the colors and the players.
_VARIANTS = {name_key(sgf.variant_name(*each)): each for each in ((2, 2), (4, 2), (4, 3), (4, 4))}
_COLORS = {"B": 0, "W": 1, "1": 0, "2": 1, "3": 2, "4": 3}
_COLORS |= {"BLUE": 0, "YELLOW": 1, "RED": 2, "GREEN": 3}  # As early Pentobi wrote them.
_SET_UP = ("AB", "AW", "AE", "A1", "A2", "A3", "A4")
_MOVE = re.compile(r"[^\s,;]+(?: *, *[^\s,;]+)*")
_FORFEIT = re.compile(r"([0-3]):(timeout|crash|malformed|illegal|memory):([0-9]{1,4})")


def read_openings(
    text: str, players: int, options: Options, most_moves: int | None
) -> list[Opening]:
    """Read every line of an SGF file's trees, or else every line of text, as an opening."""
    start = BlokusState(players, options)
    is_sgf = text.lstrip().startswith("(") or re.search(r"^\s*\(\s*;", text, re.MULTILINE)
    found = (_tree_openings if is_sgf else _text_openings)(text, start, most_moves)
    openings = []
    for opening, state, offset in found:
        if not state.to_act():
            raise FileError(
                "this opening is a whole game, and leaves nothing to play; cut it short with "
                "`opening_moves` or --opening-moves",
                offset,
            )
        openings.append(opening)
        if len(openings) > limits.OPENINGS:
            raise FileError(f"past the limit of {limits.OPENINGS:,} openings", offset)
    return openings


def _text_openings(
    text: str, start: BlokusState, most_moves: int | None
) -> Iterator[tuple[Opening, BlokusState, int]]:
    for line in re.finditer(r"^[^#\n]+", text, re.MULTILINE):
        state, moves = start.copy(), list(_MOVE.finditer(text, *line.span()))[:most_moves]
        yield tuple(_play(state, move[0], move.start()) for move in moves), state, line.start()


def _tree_openings(
    text: str, start: BlokusState, most_moves: int | None
) -> Iterator[tuple[Opening, BlokusState, int]]:
    wanted = (len(start.points), start.players)
    for root in sgf.parse(text):
        if (found := _variant(root)) != wanted:
            raise FileError(
                f"this is for {sgf.variant_name(*found)}, "
                f"but the matches are of {sgf.variant_name(*wanted)}",
                root.offset,
            )
        waiting: list[tuple[sgf.Node, BlokusState, Opening]] = [(root, start, ())]
        while waiting:
            node, before, moves = waiting.pop()
            moves += _play_node(state := before.copy(), node)
            if node.children and len(moves) != most_moves:
                waiting += [(child, state, moves) for child in reversed(node.children)]
            else:
                yield moves, state, node.offset


def read_match(text: str) -> ImportedMatch:
    """Read the main line of an SGF file's first game."""
    root = sgf.parse(text)[0]
    colors, players = _variant(root)
    # Other programs count the bonuses, as the rules do. Our own files say which way they were
    # scored, except for the first ones, which are known by their comment.
    is_ours = not root.text("AP") and root.text("C").startswith("Result: 1. ")
    has_bonuses = root.text(sgf.SCORING) == "advanced" if root.text(sgf.SCORING) else not is_ours
    options: Options = {
        "variant": "duo" if colors == 2 else "classic",
        "scoring": "advanced" if has_bonuses else "basic",
    }
    state, moves, line = BlokusState(players, options), list[str](), [root]
    while line:
        moves += _play_node(state, line[0])
        line = line[0].children
    names = [
        shorten(root.text(f"P{mark}"), limits.NAME_CHARACTERS) or f"player {mark}"
        for mark in sgf.color_ids(players)[:players]
    ]
    marks = filter(None, map(_FORFEIT.fullmatch, root.properties.get(sgf.FORFEITS, ())))
    forfeits = {int(m[1]): (m[2], int(m[3])) for m in marks if int(m[1]) < players}
    return ImportedMatch(names, options, moves, forfeits)


def _variant(root: sgf.Node) -> tuple[int, int]:
    if (name := name_key(root.text("GM"))) not in _VARIANTS:
        known = ", ".join(sgf.variant_name(*each) for each in _VARIANTS.values())
        found = f"this is for {shorten(root.text('GM'))}" if name else "the game, GM, is not named"
        raise FileError(f"{found}; the harness plays {known}", root.offset)
    return _VARIANTS[name]


def _play_node(state: BlokusState, node: sgf.Node) -> Opening:
    """Play a node's move, if it has one."""
    if any(name in node.properties for name in _SET_UP):
        raise FileError("this sets pieces up on the board; give them as moves", node.offset)
    movers = [name for name in node.properties if name in _COLORS]
    if len(movers) > 1:
        raise FileError("two moves are in one node; put a ; between them", node.offset)
    # An empty move is a pass, which the rules make by themselves.
    if not movers or not (cells := ",".join(node.properties[movers[0]]).strip()):
        return ()
    ids = sgf.color_ids(len(state.points))
    if state.to_act() and _COLORS[movers[0]] != state.color:
        raise FileError(
            f"this is a move of {movers[0]}, but {ids[state.color]} is next", node.offset
        )
    return (_play(state, cells, node.offset),)


def _play(state: BlokusState, cells: str, offset: int) -> str:
    try:
        if not state.to_act():
            raise IllegalAction("the game is over")
        return state.apply(state.to_act()[0], cells)
    except IllegalAction as reason:
        raise FileError(f"the move {shorten(cells)} is illegal: {reason}", offset) from None
