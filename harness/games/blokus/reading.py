"""Reads openings and matches from `.blksgf` files, and openings from plain lists of moves."""

import re
from collections.abc import Iterator

from harness import limits
from harness.games.blokus import sgf
from harness.games.blokus.state import BlokusState
from harness.games.contract import FileError, IllegalAction, ImportedMatch, Options
from harness.text import name_key, shorten

Opening = tuple[str, ...]

# The numbers of colors and of players, by the value of the property GM.
_VARIANTS = {
    name_key(sgf.variant_name(*counts)): counts for counts in ((2, 2), (4, 2), (4, 3), (4, 4))
}
_COLORS = {"B": 0, "W": 1, "1": 0, "2": 1, "3": 2, "4": 3}
_COLORS |= {"BLUE": 0, "YELLOW": 1, "RED": 2, "GREEN": 3}  # As early Pentobi wrote them.
_SET_UP = ("AB", "AW", "AE", "A1", "A2", "A3", "A4")
_MOVE = re.compile(r"[^\s,;]+(?: *, *[^\s,;]+)*")
_FORFEIT = re.compile(r"([0-3]):(timeout|crash|malformed|illegal|memory):([0-9]{1,4})")


def read_openings(
    text: str, players: int, options: Options, most_moves: int | None
) -> list[Opening]:
    """Read each line of play in an SGF file, or else each line of the text, as an opening.

    Raises FileError if the text is faulty or for another variant, if an opening has an illegal move
    or is a whole game, or if there are too many.
    """
    start = BlokusState(players, options)
    is_sgf = text.lstrip().startswith("(") or re.search(r"^\s*\(\s*;", text, re.MULTILINE)
    read = _tree_openings if is_sgf else _text_openings
    openings = []
    for opening, state, offset in read(text, start, most_moves):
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
    """Yield each line's opening, the position after it, and its offset in the text."""
    for line in re.finditer(r"^[^#\n]+", text, re.MULTILINE):
        state = start.copy()
        moves = list(_MOVE.finditer(text, *line.span()))[:most_moves]
        yield tuple(_play(state, move[0], move.start()) for move in moves), state, line.start()


def _tree_openings(
    text: str, start: BlokusState, most_moves: int | None
) -> Iterator[tuple[Opening, BlokusState, int]]:
    """Yield each variation's opening, the position after it, and its offset in the text."""
    wanted = (len(start.points), start.players)
    for root in sgf.parse(text):
        variant = _variant(root)
        if variant != wanted:
            raise FileError(
                f"this is for {sgf.variant_name(*variant)}, "
                f"but the matches are of {sgf.variant_name(*wanted)}",
                root.offset,
            )
        waiting: list[tuple[sgf.Node, BlokusState, Opening]] = [(root, start, ())]
        while waiting:
            node, before, moves = waiting.pop()
            state = before.copy()
            moves += _play_node(state, node)
            if node.children and len(moves) != most_moves:
                waiting += [(child, state, moves) for child in reversed(node.children)]
            else:
                yield moves, state, node.offset


def read_match(text: str) -> ImportedMatch:
    """Read the main line of an SGF file's first game.

    Raises FileError if the text is not SGF, is for an unknown variant, or has an illegal move.
    """
    root = sgf.parse(text)[0]
    colors, players = _variant(root)
    options: Options = {
        "variant": "duo" if colors == 2 else "classic",
        "scoring": "advanced" if _has_bonuses(root) else "basic",
    }
    state = BlokusState(players, options)
    moves: list[str] = []
    nodes = [root]
    while nodes:
        moves += _play_node(state, nodes[0])
        nodes = nodes[0].children
    names = [
        shorten(root.text(f"P{color_id}"), limits.NAME_CHARACTERS) or f"player {color_id}"
        for color_id in sgf.color_ids(players)[:players]
    ]
    return ImportedMatch(names, options, moves, _forfeits(root, players))


def _has_bonuses(root: sgf.Node) -> bool:
    if root.text(sgf.SCORING):
        return root.text(sgf.SCORING) == "advanced"
    # Other programs count the bonuses, as the rules do. The harness's first files have no SCORING
    # either, but they are known by their comment.
    is_ours = not root.text("AP") and root.text("C").startswith("Result: 1. ")
    return not is_ours


def _forfeits(root: sgf.Node, players: int) -> dict[int, tuple[str, int]]:
    forfeits = {}
    for match in filter(None, map(_FORFEIT.fullmatch, root.properties.get(sgf.FORFEITS, ()))):
        seat, kind, move = match.groups()
        if int(seat) < players:
            forfeits[int(seat)] = (kind, int(move))
    return forfeits


def _variant(root: sgf.Node) -> tuple[int, int]:
    """Return a game's numbers of colors and of players, or raise FileError."""
    title = root.text("GM")
    key = name_key(title)
    if key not in _VARIANTS:
        known = ", ".join(sgf.variant_name(*counts) for counts in _VARIANTS.values())
        problem = f"this is for {shorten(title)}" if key else "the game, GM, is not named"
        raise FileError(f"{problem}; the harness plays {known}", root.offset)
    return _VARIANTS[key]


def _play_node(state: BlokusState, node: sgf.Node) -> Opening:
    """Play a node's move, and return it in a tuple, which is empty if the node has no move."""
    if any(name in node.properties for name in _SET_UP):
        raise FileError("this sets pieces up on the board; give them as moves", node.offset)
    movers = [name for name in node.properties if name in _COLORS]
    if len(movers) > 1:
        raise FileError("two moves are in one node; put a ; between them", node.offset)
    cells = ",".join(node.properties[movers[0]]).strip() if movers else ""
    if not cells:  # An empty move is a pass, which the rules make by themselves.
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
