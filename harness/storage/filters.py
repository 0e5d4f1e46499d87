"""SQL conditions that select the rows of a division that count.

They hold nothing but integers, so they are safe to put into a query's text.
"""

from collections.abc import Iterable, Sequence

from harness.storage.rows import Entrant, StoredDivision

Among = Sequence[Entrant] | None  # None stands for the division's present field.
_SEATS_WHERE_ENTRANT = "SELECT 1 FROM json_each(matches.entrants) WHERE value"


def in_valid_blocks(division: StoredDivision, column: str = "block") -> str:
    """Select a division's rows outside its void blocks. `column` holds the block's number."""
    condition = f"division = {division.id:d}"
    for span in division.stage.void_blocks():
        if span:
            condition += f" AND {column} NOT BETWEEN {span[0]:d} AND {span[-1]:d}"
    return condition


def is_valid(division: StoredDivision) -> str:
    """Select a division's matches that are not void, as `Stage.voids` judges them."""
    stage = division.stage
    condition = in_valid_blocks(division)
    if stage.annulled:
        condition += f" AND id NOT IN ({sql_list(stage.annulled)})"
    if disqualified := stage.periods[-1].without:
        condition += f" AND NOT EXISTS ({_SEATS_WHERE_ENTRANT} IN ({sql_list(disqualified)}))"
    return condition


def is_counted(division: StoredDivision, among: Among = None) -> str:
    """Select a division's matches that are not void, and seat only entrants of `among`.

    If all of those are current versions, only the Swiss or knockout that stands is selected.
    """
    among = division.field if among is None else among
    condition = is_valid(division)
    if all(entrant.current for entrant in among):
        for first, last in division.stage.other_contests:
            condition += f" AND block NOT BETWEEN {first:d} AND {last:d}"
    if len(among) == len(division.entrants):
        return condition
    numbers = sql_list(entrant.number for entrant in among)
    # The test of the first seat alone is much quicker, and settles most matches.
    first_seat = f"CAST(substr(entrants, 2) AS INTEGER) IN ({numbers})"
    every_seat = f"NOT EXISTS ({_SEATS_WHERE_ENTRANT} NOT IN ({numbers}))"
    return f"{first_seat} AND {condition} AND {every_seat}"


def sql_list(numbers: Iterable[int]) -> str:
    """Join integers with commas, for the inside of an `IN (...)`."""
    return ", ".join(f"{number:d}" for number in numbers)
