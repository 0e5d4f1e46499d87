"""Reads the aliases that the public pages show in place of entrants' names."""

import re
from collections.abc import Collection
from pathlib import Path

from harness.contest import class_list
from harness.contest.names import BotNames
from harness.errors import UsageError
from harness.spreadsheets import Table, read_table
from harness.text import listed, name_key, shorten

# The columns that say whose alias it is, the surest first.
_OWNER_COLUMNS = (
    *("submission", "bot"),
    *class_list.ID_COLUMNS,
    *class_list.OTHER_ID_COLUMNS,
    *class_list.NAME_COLUMNS,
    *class_list.TEAM_COLUMNS,
)
_HEADING = re.compile(rf"{'|'.join(_OWNER_COLUMNS)}|(\w*_|sur|first|last|nick|user)name|\w*_id")


def read_aliases(path: Path, names: BotNames, teams: Collection[str]) -> dict[str, str]:
    """Read the aliases by bot, or raise UsageError.

    Of several that the members of one of the `teams` have, it takes the first in the alphabet.
    """
    table = read_table(path, lambda keys: "alias" in keys)
    owner_columns, alias_column = _columns(path, table)
    aliases: dict[str, str] = {}
    owners = {bot: bot for bot in names.current}
    for line, cells in table.rows:
        spellings = [class_list.plain_id(cells[column]) for column in owner_columns]
        name, alias = _owner(spellings, names), cells[alias_column]
        if not (name and alias):
            continue
        if owners.setdefault(alias, name) != name:
            raise UsageError(f"{path}:{line}: {alias} already stands for {owners[alias]}")
        if aliases.setdefault(name, alias) != alias and name not in teams:
            raise UsageError(f"{path}:{line}: {name} already has the alias {aliases[name]}")
        aliases[name] = min(aliases[name], alias)
    return aliases


def _columns(path: Path, table: Table) -> tuple[list[int], int]:
    """Find the columns that name the entrant, and that of the alias."""
    alias = table.column("alias")
    if alias is not None and len(table.header) > 1:
        named = [table.column(name) for name in _OWNER_COLUMNS]
        return [each for each in named if each is not None] or [int(alias == 0)], alias
    if not table.rows:
        return [0], 1
    pairs = [row.cells for row in table.rows if sum(map(bool, row.cells)) > 1]
    if not pairs:
        raise UsageError(f"{path} holds no alias; give a name and its alias on each line")
    # Any other second column could hold real names.
    if len(pairs[0]) > 2 or any(_HEADING.fullmatch(name_key(cell)) for cell in pairs[0]):
        found = listed([shorten(cell, 30) for cell in pairs[0] if cell], most=12)
        raise UsageError(
            f"{path} has no column `alias`, but {found}; "
            "give that heading to the column that may be published"
        )
    return [0], 1


def _owner(spellings: list[str], names: BotNames) -> str:
    """Give the bot that the first decisive cell names, or else that row's first cell."""
    spellings = list(filter(None, spellings))
    for text in spellings:
        found = names.fitting(text)
        if len(found) == 1:
            return next(iter(found))
    return next(iter(spellings), "")
