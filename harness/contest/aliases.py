"""Reads the aliases that the public pages show in place of entrants' names."""

import re
from collections.abc import Collection
from pathlib import Path

from harness.contest import class_list
from harness.contest.names import BotNames
from harness.errors import UsageError
from harness.spreadsheets import Table, read_table
from harness.text import listed, name_key, shorten

# The columns that say whose alias it is, the most reliable first.
_OWNER_COLUMNS = (
    *("submission", "bot"),
    *class_list.ID_COLUMNS,
    *class_list.OTHER_ID_COLUMNS,
    *class_list.NAME_COLUMNS,
    *class_list.TEAM_COLUMNS,
)
_HEADING = re.compile(rf"{'|'.join(_OWNER_COLUMNS)}|(\w*_|sur|first|last|nick|user)name|\w*_id")


def read_aliases(path: Path, names: BotNames, teams: Collection[str]) -> dict[str, str]:
    """Read a file of aliases, and return each bot's alias.

    `teams` names the bots that have several people. If those people have different aliases, the bot
    takes the first in the alphabet. Raises UsageError if the file cannot be read, if its column of
    aliases is in doubt, or if it gives one alias to two bots or two aliases to one person.
    """
    table = read_table(path, lambda keys: "alias" in keys)
    owner_columns, alias_column = _columns(path, table)
    aliases: dict[str, str] = {}
    owners = {bot: bot for bot in names.current}  # By alias. None may be another bot's real name.
    for line, cells in table.rows:
        spellings = [class_list.plain_id(cells[column]) for column in owner_columns]
        name = _owner(spellings, names)
        alias = cells[alias_column]
        if not (name and alias):
            continue
        if owners.setdefault(alias, name) != name:
            raise UsageError(f"{path}:{line}: {alias} already stands for {owners[alias]}")
        if aliases.setdefault(name, alias) != alias and name not in teams:
            raise UsageError(f"{path}:{line}: {name} already has the alias {aliases[name]}")
        aliases[name] = min(aliases[name], alias)
    return aliases


def _columns(path: Path, table: Table) -> tuple[list[int], int]:
    """Return the indexes of the columns that name the entrant, and the index of the alias."""
    alias = table.column("alias")
    if alias is not None and len(table.header) > 1:
        named = [table.column(name) for name in _OWNER_COLUMNS]
        owner_columns = [column for column in named if column is not None]
        first_other = 1 if alias == 0 else 0
        return owner_columns or [first_other], alias
    if not table.rows:
        return [0], 1
    pairs = [row.cells for row in table.rows if sum(map(bool, row.cells)) > 1]
    if not pairs:
        raise UsageError(f"{path} holds no alias; give a name and its alias on each line")
    # With more columns, or with headings, the second column could hold real names.
    if len(pairs[0]) > 2 or any(_HEADING.fullmatch(name_key(cell)) for cell in pairs[0]):
        cells = listed([shorten(cell, 30) for cell in pairs[0] if cell], most=12)
        raise UsageError(
            f"{path} has no column `alias`, but {cells}; "
            "give that heading to the column that may be published"
        )
    return [0], 1


def _owner(spellings: list[str], names: BotNames) -> str:
    """Return the bot of the first cell that fits just one, or else the first filled cell."""
    filled = [text for text in spellings if text]
    for text in filled:
        bots = names.fitting(text)
        if len(bots) == 1:
            return next(iter(bots))
    return filled[0] if filled else ""
