"""The 21 pieces and their orientations."""

Shape = tuple[tuple[int, int], ...]  # Squares as (column, row), touching both axes.

_DRAWINGS = {
    "I1": "#",
    "I2": "##",
    "I3": "###",
    "V3": "##/#.",
    "I4": "####",
    "L4": "###/#..",
    "O4": "##/##",
    "T4": "###/.#.",
    "Z4": "##./.##",
    "F5": ".#./##./.##",
    "I5": "#####",
    "L5": "####/#...",
    "N5": "###./..##",
    "P5": "###/##.",
    "T5": "###/.#./.#.",
    "U5": "###/#.#",
    "V5": "###/#../#..",
    "W5": "##./.##/..#",
    "X5": ".#./###/.#.",
    "Y5": "####/.#..",
    "Z5": "##./.#./.##",
}

# Smallest first. This order, and that of the orientations, is the order of `legal`.
PIECES: dict[str, Shape] = {
    name: tuple(
        (column, row)
        for row, line in enumerate(drawing.split("/"))
        for column, mark in enumerate(line)
        if mark == "#"
    )
    for name, drawing in _DRAWINGS.items()
}
SINGLE_SQUARE = "I1"


def orientations(shape: Shape) -> list[Shape]:
    """Every distinct turn and flip, each with its squares by row, then column."""
    found = set()
    for squares in (list(shape), [(row, column) for column, row in shape]):
        for _ in range(4):
            top = max(row for _, row in squares)
            squares = [(top - row, column) for column, row in squares]
            found.add(tuple(sorted(squares, key=lambda square: square[::-1])))
    return sorted(found)
