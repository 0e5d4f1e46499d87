"""The tables of `harness stats` as text and CSV."""

from collections.abc import Iterator, Mapping
from typing import Any

from harness.games.presenter import Line
from harness.results.statistics import Row
from harness.terminal.output import heading
from harness.terminal.tables import csv_table, figure, text_table

Tables = Mapping[str, list[Row]]

_TITLES = {
    "wins": "first places, with their 95% interval",
    "head_to_head": "head to head, at the same table",
    "seats": "seat advantage, in places, with its 95% interval",
    "time": "time per move",
    "faults": "faults",
    "play": "play, as means per match",
    "payments": "who pays whom, per match together and against what it pays the others",
}
_LAYOUTS = {
    **dict.fromkeys(("share", "placed_all"), ".0%"),
    **dict.fromkeys(("win_rate", "at_least", "at_most"), ".1%"),
    **dict.fromkeys(("advantage", "low", "high"), "+.2f"),
}


def statistics_lines(divisions: Mapping[str, Tables]) -> Iterator[Line]:
    for name, tables in divisions.items():
        for table, rows in tables.items():
            if rows:
                yield heading(f"{name}: {_TITLES[table]}")
                yield from text_table(
                    [key.replace("_", " ") for key in rows[0]],
                    (
                        [figure(v, _LAYOUTS[k]) if k in _LAYOUTS else v for k, v in r.items()]
                        for r in rows
                    ),
                )
                yield ""


def statistics_csv(divisions: Mapping[str, Tables]) -> str:
    """One value a row, so that tables with different columns fit in one file."""
    rows: list[list[Any]] = []
    for name, tables in divisions.items():
        for table, entries in tables.items():
            for entry in entries:
                values = dict(entry)
                subject = values.pop("seat" if table == "seats" else "bot")
                other = [values.pop(key) for key in ("opponent", "pays", "kind") if key in values]
                rows += [[name, table, subject, "".join(other), *item] for item in values.items()]
    return csv_table(["division", "table", "subject", "other", "measure", "value"], rows)
