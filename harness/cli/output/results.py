"""Leaderboards and statistics as text, Markdown and CSV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harness.analysis.leaderboard import Leaderboard, Standing
from harness.analysis.statistics import Row
from harness.cli.output.terminal import (
    Figure,
    csv_table,
    figure,
    heading,
    markdown_table,
    markdown_text,
    text_table,
)
from harness.games import find_game
from harness.games.presenter import Line
from harness.match.records import describe_odds, with_odds
from harness.storage.rows import FormatStandings
from harness.storage.versions import VersionInfo
from harness.text import counted

_CSV_FIELDS = (
    *("rank", "bot", "version", "rating", "mu", "sigma", "matches", "win_rate", "mean_place"),
    *("mean_score", "faults", "benched", "current", "strength", "chance_better_than_next"),
)


def leaderboard_lines(boards: Sequence[Leaderboard], markdown: bool) -> list[Line]:
    table = markdown_table if markdown else text_table
    lines: list[Line] = []

    def add(text: str, level: str = "") -> None:
        if markdown:
            lines.extend([f"{level} {markdown_text(text)}".lstrip(), ""])
        else:
            lines.append(heading(text) if level else text)

    for board in boards:
        add(_title(board), "##")
        if contest := board.contest:
            so_far = "" if contest.finished else " so far"
            add(f"{board.name}: {contest.format} standings{so_far}", "###")
            lines += [*table(*_contest_table(contest)), ""]
            add(f"{board.name}: ratings", "###")
        lines += table(*_ratings_table(board))
        lines += [""] if markdown else []
        if any(standing.faults for standing in board.standings):
            add("A score marked * includes what stand-ins played after the bot had forfeited.")
        for note in board.notes:
            add(note)
        lines += [] if markdown else [""]
    if boards:
        add(
            "ranks: the 95% range of a bot's true rank. > next: its chance of being the better one."
        )
    return lines


def _title(board: Leaderboard) -> str:
    game = find_game(board.game)
    defaults = game.with_defaults({})
    parts = [game.title, f"{board.players} players"]
    parts += [
        f"{key} {value}" for key, value in board.options.items() if defaults.get(key) != value
    ]
    parts.append(counted(board.matches, "match"))
    if board.rating != "trueskill":
        parts.append("by Plackett-Luce")
    if not board.current:
        parts.append(f"earlier conditions: {board.clocks.move_ms} + {board.clocks.bank_ms} ms")
    return f"{board.name}: {', '.join(parts)}"


def _ratings_table(board: Leaderboard) -> tuple[list[str], list[list[Any]]]:
    rating = "mu-3σ" if board.rating == "trueskill" else "rating"
    header = ["#", "bot", rating, "mu", "sigma", "matches", "wins", "place", "score", "faults"]
    header, rows = [*header, "ranks", "> next"], list(map(_row, board.standings))
    if board.contest and board.contest.finished:
        header.append("final place")
        for row, standing in zip(rows, board.standings, strict=True):
            row.append(standing.final_place)
    return header, rows


def _row(standing: Standing) -> list[Any]:
    name = standing.bot if standing.current else f"{standing.bot}@{standing.version}"
    name = with_odds(name, standing.time)
    best, worst = standing.rank_range
    chance = standing.chance_better_than_next
    return [
        standing.rank,
        f"{name} (benched)" if standing.benched else name,
        *(standing.rating, standing.mu, standing.sigma, standing.matches),
        figure(standing.win_rate, ".0%"),
        standing.mean_place,
        Figure(figure(standing.mean_score, ".1f") + "*" * bool(standing.faults)),
        standing.faults,
        Figure(best if best == worst else f"{best}-{worst}"),
        Figure(">99%") if chance is not None and chance > 0.99 else figure(chance, ".0%"),
    ]


def _contest_table(contest: FormatStandings) -> tuple[list[str], list[list[Any]]]:
    if any(placing.points is not None for placing in contest.standings):
        return ["#", "bot", "points", "opponents' points"], [
            [p.rank, p.bot, p.points, p.opponents_points] for p in contest.standings
        ]
    return ["#", "bot", "round reached"], [
        [p.rank, p.bot, p.round_reached] for p in contest.standings
    ]


def leaderboard_csv(boards: Sequence[Leaderboard]) -> str:
    return csv_table(
        ["division", *_CSV_FIELDS, "best_rank", "worst_rank", "final_place", "time"],
        (
            [
                *(board.name, *(getattr(standing, key) for key in _CSV_FIELDS)),
                *(*standing.rank_range, standing.final_place, describe_odds(standing.time)),
            ]
            for board in boards
            for standing in board.standings
        ),
    )


Tables = Mapping[str, list[Row]]

_TITLES = {
    "wins": "first places, with their 95% interval",
    "head_to_head": "head to head, at the same table",
    "seats": "seat advantage, in places, with its 95% interval",
    "time": "time per move",
    "faults": "faults",
    "play": "play, as means per match",
    "payments": "who pays whom, per match together and against what it pays the others",
    "by_seat": "by seat, beside the other bots at its tables",
    "by_opponent": "by opponent, the hardest first",
}
_LAYOUTS = {
    **dict.fromkeys(("share", "field_share", "placed_all"), ".0%"),
    **dict.fromkeys(("win_rate", "at_least", "at_most"), ".1%"),
    **dict.fromkeys(("advantage", "low", "high", "score_lead"), "+z.2f"),
}


def statistics_lines(
    divisions: Mapping[str, Tables], own_titles: Mapping[str, str]
) -> Iterator[Line]:
    titles = {**own_titles, **_TITLES}
    for name, tables in divisions.items():
        for table, rows in tables.items():
            if rows:
                yield heading(f"{name}: {titles[table]}")
                yield from text_table(
                    [key.replace("_", " ") for key in rows[0]],
                    (
                        [figure(v, _LAYOUTS[k]) if k in _LAYOUTS else v for k, v in r.items()]
                        for r in rows
                    ),
                )
                yield ""


def statistics_csv(divisions: Mapping[str, Tables]) -> str:
    """Write statistics with one value a row, so that different tables fit in one file."""
    rows: list[list[Any]] = []
    for name, tables in divisions.items():
        for table, entries in tables.items():
            for entry in entries:
                values = dict(entry)
                subject = values.pop("seat" if table == "seats" else "bot")
                other = [values.pop(key) for key in ("opponent", "pays", "kind") if key in values]
                rows += [[name, table, subject, "".join(other), *item] for item in values.items()]
    return csv_table(["division", "table", "subject", "other", "measure", "value"], rows)


def review_csv(divisions: Mapping[str, Tables]) -> str:
    """Write one bot's tables below each other, with a column for each field that any has."""
    rows = [
        {"division": name, "table": table, **row}
        for name, tables in divisions.items()
        for table, entries in tables.items()
        for row in entries
    ]
    header = list(dict.fromkeys(["division", "table", *(key for row in rows for key in row)]))
    return csv_table(header, ([row.get(key) for key in header] for row in rows))


def version_lines(versions: Sequence[VersionInfo]) -> list[Line]:
    rows = [
        [
            v.bot,
            v.version,
            "current" * v.current,
            v.matches,
            v.files,
            v.bytes,
            v.state,
            v.stored_at or "",
        ]
        for v in versions
    ]
    return text_table(["bot", "version", "", "matches", "files", "bytes", "state", "since"], rows)
