"""Leaderboards and statistics as text, Markdown and CSV."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from harness.analysis.leaderboard import Leaderboard, Standing
from harness.analysis.statistics import Row
from harness.cli.output.terminal import (
    Figure,
    figure,
    heading,
    markdown_table,
    markdown_text,
    text_table,
)
from harness.contest.standings import OverallStanding, Overview
from harness.games import find_game
from harness.games.presenter import Line
from harness.match.records import describe_odds, with_odds
from harness.spreadsheets import csv_table
from harness.storage.rows import OVERALL, FormatStandings
from harness.storage.versions import VersionInfo
from harness.text import counted, listed

PROVISIONAL = (
    "These standings are provisional. Grades come from the closing run of `harness grade`."
)
_CSV_FIELDS = (
    *("division", "rank", "bot", "version", "time"),
    *("rating", "mu", "sigma", "strength", "best_rank", "worst_rank", "chance_better_than_next"),
    *("matches", "win_rate", "mean_place", "mean_score", "faults", "benched", "current"),
    *("yardstick", "points", "excluded"),
)


class _Page:
    """Collects headings, text and tables, as lines for a terminal or as Markdown.

    Markdown needs a blank line after every part. A terminal gets one only where `gap` is called.
    """

    def __init__(self, markdown: bool) -> None:
        self._markdown = markdown
        self.lines: list[Line] = []

    def heading(self, text: str, level: int) -> None:
        if self._markdown:
            self.lines += [f"{'#' * level} {markdown_text(text)}", ""]
        else:
            self.lines.append(heading(text))

    def text(self, text: str) -> None:
        self.lines += [markdown_text(text).lstrip(), ""] if self._markdown else [text]

    def table(self, header: list[str], rows: list[list[Any]]) -> None:
        if self._markdown:
            self.lines += [*markdown_table(header, rows), ""]
        else:
            self.lines += text_table(header, rows)

    def gap(self) -> None:
        if self.lines and not self._markdown:
            self.lines.append("")


def leaderboard_lines(
    boards: Sequence[Leaderboard], overview: Overview, markdown: bool
) -> list[Line]:
    """Lay out each leaderboard, and then the overall standings and the bots that are left out."""
    page = _Page(markdown)
    for board in boards:
        _add_board(page, board)
        page.gap()
    if boards:
        page.text(
            "ranks: the 95% range of a bot's true rank. > next: its chance of being the better one."
        )
    for title, header, rows in _overview_tables(overview):
        if rows:
            page.gap()
            page.heading(title, level=2)
            page.table(header, rows)
    if overview.provisional:
        page.gap()
        page.text(PROVISIONAL)
    return page.lines


def _add_board(page: _Page, board: Leaderboard) -> None:
    page.heading(_title(board), level=2)
    if board.after and not board.standings:
        page.text(f"Nobody has qualified yet from {listed(board.after, most=4)}.")
        return
    if contest := board.contest:
        so_far = "" if contest.finished else " so far"
        page.heading(f"{board.name}: {contest.format} standings{so_far}", level=3)
        page.table(*_contest_table(contest))
        page.gap()
        page.heading(f"{board.name}: ratings", level=3)
    page.table(*_ratings_table(board))
    if any(standing.faults for standing in board.standings):
        page.text("A score marked * includes what stand-ins played after the bot had forfeited.")
    for note in board.notes:
        page.text(note)


def _overview_tables(overview: Overview) -> Iterator[tuple[str, list[str], list[list[Any]]]]:
    """Yield the title, the header and the rows of each table that follows the leaderboards."""
    yield _overall_table(overview)
    yield "Excluded", ["bot", "reason"], [[row.bot, row.reason] for row in overview.excluded]
    yield (
        "Playing, but not as last handed in",
        ["bot", "plays as", "reason"],
        [[row.bot, row.playing, row.reason] for row in overview.earlier_versions],
    )
    groups = [[listed(bots, most=20)] for bots in overview.identical]
    yield "Identical submissions", ["bots"], groups
    yield "Not on the class list", ["hand-in"], [[name] for name in overview.unmatched]


def _overall_table(overview: Overview) -> tuple[str, list[str], list[list[Any]]]:
    parts = [f"{name} × {weight:g}" for name, weight in overview.overall_weights.items()]
    parts += [f"{threshold.points:g} for {threshold.title}" for threshold in overview.thresholds]
    so_far = "" if overview.overall_is_final else " so far"
    header = ["#", "bot", "points"]
    header += [f"place in {name}" for name in overview.overall_weights]
    header += [f"against {threshold.beats}" for threshold in overview.thresholds]
    rows = [
        [
            standing.rank,
            standing.bot,
            figure(standing.points, ".3f"),
            *(share.place if share else None for share in standing.divisions.values()),
            *(figure(result.share if result else None, ".1%") for result in standing.thresholds),
            "excluded" if standing.excluded else "",
        ]
        for standing in overview.overall
    ]
    return f"Overall{so_far}: {', '.join(parts)}", [*header, ""], rows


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
    if board.closing:
        parts.append("closing run")
    if not board.current:
        parts.append(f"earlier conditions: {board.clocks.move_ms} + {board.clocks.bank_ms} ms")
    if board.limits and not board.current:
        memory = f"{board.limits.memory >> 20:,} MB" if board.limits.memory else "any memory"
        parts += [memory, counted(board.limits.cores, "core")]
    return f"{board.name}: {', '.join(parts)}"


def _ratings_table(board: Leaderboard) -> tuple[list[str], list[list[Any]]]:
    header = ["#", "bot", "rating", "sigma", "matches", "wins", "place", "score", "faults"]
    return [*header, "ranks", "> next"], list(map(_rating_row, board.standings))


def _rating_row(standing: Standing) -> list[Any]:
    name = with_odds(standing.label, standing.time)
    if standing.yardstick:
        name += " (yardstick)"
    if standing.benched:
        name += " (benched)"
    ranks = sorted(set(standing.rank_range or ())) if standing.matches else []
    chance = standing.chance_better_than_next
    return [
        standing.rank if standing.matches else None,
        name,
        standing.rating,
        standing.sigma,
        standing.matches,
        figure(standing.win_rate, ".0%"),
        standing.mean_place,
        Figure(figure(standing.mean_score, ".1f") + ("*" if standing.faults else "")),
        standing.faults,
        Figure("-".join(map(str, ranks)) or "-"),
        Figure(">99%") if chance is not None and chance > 0.99 else figure(chance, ".0%"),
    ]


def _contest_table(contest: FormatStandings) -> tuple[list[str], list[list[Any]]]:
    """Return the header and the rows of a Swiss's or a knockout's own standings."""
    placings = contest.standings
    if any(placing.points is not None for placing in placings):
        return ["#", "bot", "points", "opponents' points"], [
            [row.rank, row.bot, row.points, row.opponents_points] for row in placings
        ]
    if contest.finished:
        remarks = {placing.bot: "winner" for placing in placings if placing.rank == 1}
    else:
        remarks = dict.fromkeys(contest.knocked_out(), "out")
    return ["#", "bot", "round reached", ""], [
        [row.rank, row.bot, row.round_reached, remarks.get(row.bot, "")] for row in placings
    ]


def leaderboard_csv(boards: Sequence[Leaderboard], overview: Overview) -> str:
    """Write each division's rows, and then rows whose division is `overall` or `excluded`."""
    rows: list[dict[str, Any]] = []
    for board in boards:
        for standing in board.standings:
            row = asdict(standing) | {"division": board.name, "time": describe_odds(standing.time)}
            if standing.rank_range:
                row["best_rank"], row["worst_rank"] = standing.rank_range
            rows.append(row)
    rows += [asdict(overall) | {"division": OVERALL} for overall in overview.overall]
    rows += [
        {"division": "excluded", "bot": bot.bot, "version": bot.version, "excluded": bot.reason}
        for bot in overview.excluded
    ]
    return csv_table(_CSV_FIELDS, (list(map(row.get, _CSV_FIELDS)) for row in rows))


def overall_csv(overview: Overview) -> str:
    """Write the overall standings alone, with the result and the points of each part."""
    header = ["rank", "bot", "points"]
    for name in overview.overall_weights:
        header += [f"{name} place", f"{name} points"]
    for threshold in overview.thresholds:
        header += [f"{threshold.title} share", f"{threshold.title} points"]
    return csv_table([*header, "excluded", "alias"], map(_overall_csv_row, overview.overall))


def _overall_csv_row(standing: OverallStanding) -> list[Any]:
    row: list[Any] = [standing.rank, standing.bot, standing.points]
    for share in standing.divisions.values():
        row += [share.place, share.points] if share else [None, 0]
    for result in standing.thresholds:
        row += [result.share, result.points] if result else [None, 0]
    return [*row, standing.excluded, standing.alias]


Tables = Mapping[str, list[Row]]

_TITLES = {
    "wins": "first places, with their 95% interval",
    "head_to_head": "head to head, at the same table",
    "seats": "seat advantage, in places, with its 95% interval",
    "time": "time per move",
    "faults": "faults",
    "play": "play, as means per match",
    "payments": "who pays whom, per match together and against what it pays the others",
    "collusion": "pairs that overpay each other, per match, beyond what their habits explain",
    "by_seat": "by seat, beside the other bots at its tables",
    "by_opponent": "by opponent, the hardest first",
}
_LAYOUTS = {
    **dict.fromkeys(("share", "field_share", "placed_all"), ".0%"),
    **dict.fromkeys(("win_rate", "at_least", "at_most"), ".1%"),
    **dict.fromkeys(("advantage", "low", "high", "score_lead"), "+z.2f"),
}


def statistics_lines(
    divisions: Mapping[str, Tables], game_titles: Mapping[str, str]
) -> Iterator[Line]:
    """Yield each division's tables under their titles. `game_titles` names the games' own."""
    titles = {**game_titles, **_TITLES}
    for name, tables in divisions.items():
        for table, rows in tables.items():
            if rows:
                yield heading(f"{name}: {titles[table]}")
                header = [key.replace("_", " ") for key in rows[0]]
                yield from text_table(header, map(_statistics_cells, rows))
                yield ""
            elif table == "collusion" and tables["payments"]:
                yield from [f"{name}: no pair of bots stands out for overpaying each other", ""]


def _statistics_cells(row: Row) -> list[Any]:
    return [figure(cell, _LAYOUTS[key]) if key in _LAYOUTS else cell for key, cell in row.items()]


def statistics_csv(divisions: Mapping[str, Tables]) -> str:
    """Write statistics with one value a row, so that different tables fit in one file."""
    rows: list[list[Any]] = []
    for name, tables in divisions.items():
        for table, entries in tables.items():
            for entry in entries:
                values = dict(entry)
                subject = values.pop("seat" if table == "seats" else "bot")
                other = "".join(
                    values.pop(key, "") for key in ("opponent", "pays", "partner", "kind")
                )
                rows += [[name, table, subject, other, *item] for item in values.items()]
    return csv_table(["division", "table", "subject", "other", "measure", "value"], rows)


def review_csv(divisions: Mapping[str, Tables]) -> str:
    """Write one bot's tables below each other, with a column for each field that any has."""
    rows: list[Row] = []
    for name, tables in divisions.items():
        for table, entries in tables.items():
            rows += [{"division": name, "table": table, **entry} for entry in entries]
    fields = (key for row in rows for key in row)
    header = list(dict.fromkeys(["division", "table", *fields]))
    return csv_table(header, ([row.get(key) for key in header] for row in rows))


def version_lines(versions: Sequence[VersionInfo]) -> list[Line]:
    """Return a table with a row for each stored version."""
    rows = [
        [
            info.bot,
            info.version,
            "current" if info.current else "",
            info.matches,
            info.files,
            info.bytes,
            info.state,
            info.stored_at or "",
        ]
        for info in versions
    ]
    return text_table(["bot", "version", "", "matches", "files", "bytes", "state", "since"], rows)
