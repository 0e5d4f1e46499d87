"""Reads the list of a contest's people: a plain one, or as a platform exports it."""

import re
from pathlib import Path
from typing import NamedTuple

from harness import limits
from harness.contest.downloads import CANVAS, CLASSROOM, MOODLE, Person
from harness.errors import UsageError
from harness.spreadsheets import Row, Table, read_table
from harness.text import listed, name_key, shorten

# Headings are written as `name_key` gives them.
_MAIN_ID_COLUMN = {"": "id", CANVAS: "id", MOODLE: "identifier", CLASSROOM: "identifier"}
ID_COLUMNS = tuple(dict.fromkeys(_MAIN_ID_COLUMN.values()))
OTHER_ID_COLUMNS = ("github_username", "sis_user_id", "sis_login_id", "email", "email_address")
NAME_COLUMNS = ("name", "full_name", "student")
TEAM_COLUMNS = ("team", "group", "group_name")
POINTS_POSSIBLE = "Points Possible"  # In Canvas's gradebook, the first cell of that row.

# By platform: the columns that mark its export.
_MARKS = {
    CANVAS: {"id", "section"},
    MOODLE: {"identifier", "grade"},
    CLASSROOM: {"identifier", "github_username"},
}
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(\d+)""")  # How people make a spreadsheet keep zeros.


class ClassList(NamedTuple):
    """A class list as its file has it, and the people on it."""

    path: Path
    table: Table
    platform: str  # Empty for a plain list.
    people: dict[int, Person]  # By the line number of their row.


def read_class_list(path: Path) -> ClassList:
    """Read a class list.

    Raises UsageError if the file cannot be read, lists nobody or too many, or leaves any doubt
    about who is who.
    """
    table = read_table(path, _is_header)
    if not table.header:
        first_row = table.rows[0].cells if table.rows else []
        cells = listed([shorten(cell, 30) for cell in first_row], most=8)
        raise UsageError(f"{path} has no column `id`; its first row has {cells or 'nothing'}")
    if len(table.rows) > limits.PEOPLE:
        raise UsageError(f"{path} lists more than the limit of {limits.PEOPLE:,} people")
    platform = _platform_of(table)
    people: dict[int, Person] = {}
    line_of_id: dict[str, int] = {}
    for row in table.rows:
        _check_width(path, table, row)
        person = _person(table, row, platform)
        if platform == CANVAS and _is_about_assignments(row, person):
            continue
        if not person.ids[0] and any(map(is_points_possible, row.cells)):
            raise UsageError(
                f"{path}:{row.line}: this looks like Canvas's gradebook with columns moved or "
                "removed, which Canvas would not import; keep its first columns as it exports them"
            )
        if not person.ids[0]:
            raise UsageError(f"{path}:{row.line}: the id is missing; add it, or remove the row")
        first = line_of_id.setdefault(person.ids[0].casefold(), row.line)
        if first != row.line:
            raise UsageError(f"{path}:{row.line}: the id {person.ids[0]} is on line {first} too")
        people[row.line] = person
    if not people:
        raise UsageError(f"{path} lists nobody")
    return ClassList(path, table, platform, people)


def plain_id(cell: str) -> str:
    """Return an id without what a spreadsheet or Moodle puts around it.

    >>> plain_id('="007"'), plain_id("Participant 12")
    ('007', '12')
    """
    wrapped = _KEPT_AS_TEXT.fullmatch(cell)
    if wrapped:
        return wrapped[1] or wrapped[2] or ""
    return re.sub(r"(?i)^participant (?=\d+$)", "", cell)


def is_points_possible(cell: str) -> bool:
    """Return whether a cell is the title of Canvas's row of Points Possible."""
    return cell.lower() == POINTS_POSSIBLE.lower()


def _is_header(keys: set[str]) -> bool:
    return "id" in keys or any(marks <= keys for marks in _MARKS.values())


def _platform_of(table: Table) -> str:
    keys = [name_key(cell) for cell in table.header]
    platform = next((name for name, marks in _MARKS.items() if marks <= set(keys)), "")
    if platform == CANVAS and keys[0] not in ("student", "lastname"):
        return ""  # A plain list may have ids and sections too.
    return platform


def _check_width(path: Path, table: Table, row: Row) -> None:
    """Refuse a row that an unquoted separator has shifted."""
    if not table.header[-1] and row.cells[-1]:
        raise UsageError(
            f"{path}:{row.line}: {shorten(row.cells[-1])} is in a column with no heading; "
            "name that column, or put quotes around a cell that holds the separator"
        )


def _is_about_assignments(row: Row, person: Person) -> bool:
    """Whether this is one of the rows in which Canvas describes its assignments."""
    first = row.cells[0]
    return not person.ids[0] and (not first or is_points_possible(first))


def _person(table: Table, row: Row, platform: str) -> Person:
    def cell(*names: str) -> str:
        column = table.column(*names)
        return "" if column is None else row.cells[column]

    main_id = plain_id(cell(_MAIN_ID_COLUMN[platform]))
    other_ids = [plain_id(cell(name)) for name in OTHER_ID_COLUMNS]
    name_parts = [cell("first_name", "firstname"), cell("last_name", "lastname")]
    name = cell(*NAME_COLUMNS) or " ".join(filter(None, name_parts))
    return Person(name, (main_id, *filter(None, other_ids)), cell(*TEAM_COLUMNS))
