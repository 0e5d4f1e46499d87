"""Leaderboards and statistics as text, Markdown and CSV."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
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


def leaderboard_lines(
    boards: Sequence[Leaderboard], overview: Overview, markdown: bool
) -> list[Line]:
    table = markdown_table if markdown else text_table
    lines: list[Line] = []

    def add(text: str, level: str = "") -> None:
        if markdown:
            lines.extend([f"{level} {markdown_text(text)}".lstrip(), ""])
        else:
            lines.append(heading(text) if level else text)

    for board in boards:
        add(_title(board), "##")
        if board.after and not board.standings:
            add(f"Nobody has qualified yet from {listed(board.after, most=4)}.")
            lines += [] if markdown else [""]
            continue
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
    for title, header, rows in _overview_tables(overview):
        if rows:
            lines += [""] if lines and not markdown else []
            add(title, "##")
            lines += [*table(header, rows), *([""] if markdown else [])]
    if overview.provisional:
        lines += [""] if lines and not markdown else []
        add(PROVISIONAL)
    return lines


def _overview_tables(overview: Overview) -> Iterator[tuple[str, list[str], list[list[Any]]]]:
    parts = [f"{name} × {weight:g}" for name, weight in overview.overall_weights.items()]
    parts += [f"{each.points:g} for {each.title}" for each in overview.thresholds]
    yield (
        f"Overall{'' if overview.overall_is_final else ' so far'}: {', '.join(parts)}",
        [
            *("#", "bot", "points"),
            *(f"place in {name}" for name in overview.overall_weights),
            *(f"against {each.beats}" for each in overview.thresholds),
            "",
        ],
        [
            [
                *(each.rank, each.bot, figure(each.points, ".3f")),
                *(share and share.place for share in each.divisions.values()),
                *(figure(result.share if result else None, ".1%") for result in each.thresholds),
                "excluded" if each.excluded else "",
            ]
            for each in overview.overall
        ],
    )
    yield "Excluded", ["bot", "reason"], [[each.bot, each.reason] for each in overview.excluded]
    yield (
        "Playing, but not as last handed in",
        ["bot", "plays as", "reason"],
        [[each.bot, each.playing, each.reason] for each in overview.earlier_versions],
    )
    yield "Identical submissions", ["bots"], [[listed(g, most=20)] for g in overview.identical]
    yield "Not on the class list", ["hand-in"], [[each] for each in overview.unmatched]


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
    return [*header, "ranks", "> next"], list(map(_row, board.standings))


def _row(standing: Standing) -> list[Any]:
    name = with_odds(standing.label, standing.time)
    name += " (yardstick)" * standing.yardstick + " (benched)" * standing.benched
    ranks = sorted(set(standing.rank_range or ())) if standing.matches else []
    chance = standing.chance_better_than_next
    return [
        standing.rank if standing.matches else None,
        name,
        *(standing.rating, standing.sigma, standing.matches),
        figure(standing.win_rate, ".0%"),
        standing.mean_place,
        Figure(figure(standing.mean_score, ".1f") + ("*" if standing.faults else "")),
        standing.faults,
        Figure("-".join(map(str, ranks)) or "-"),
        Figure(">99%") if chance is not None and chance > 0.99 else figure(chance, ".0%"),
    ]


def _contest_table(contest: FormatStandings) -> tuple[list[str], list[list[Any]]]:
    if any(placing.points is not None for placing in contest.standings):
        return ["#", "bot", "points", "opponents' points"], [
            [p.rank, p.bot, p.points, p.opponents_points] for p in contest.standings
        ]
    if contest.finished:
        remarks = {each.bot: "winner" for each in contest.standings if each.rank == 1}
    else:
        remarks = dict.fromkeys(contest.knocked_out(), "out")
    return ["#", "bot", "round reached", ""], [
        [p.rank, p.bot, p.round_reached, remarks.get(p.bot, "")] for p in contest.standings
    ]


def leaderboard_csv(boards: Sequence[Leaderboard], overview: Overview) -> str:
    """Write each division's rows, and then those of the divisions `overall` and `excluded`."""
    rows: list[dict[str, Any]] = [
        asdict(standing)
        | dict(zip(("best_rank", "worst_rank"), standing.rank_range or (), strict=False))
        | {"division": board.name, "time": describe_odds(standing.time)}
        for board in boards
        for standing in board.standings
    ]
    rows += [asdict(each) | {"division": OVERALL} for each in overview.overall]
    rows += [
        {"division": "excluded", "bot": each.bot, "version": each.version, "excluded": each.reason}
        for each in overview.excluded
    ]
    return csv_table(_CSV_FIELDS, (list(map(row.get, _CSV_FIELDS)) for row in rows))


def overall_csv(overview: Overview) -> str:
    """Write the overall standings alone, with the result and the points of each part."""
    parts = [f"{name} {part}" for name in overview.overall_weights for part in ("place", "points")]
    parts += [f"{t.title} {part}" for t in overview.thresholds for part in ("share", "points")]

    def row(each: OverallStanding) -> list[Any]:
        places = ((s.place, s.points) if s else (None, 0) for s in each.divisions.values())
        shares = ((r.share, r.points) if r else (None, 0) for r in each.thresholds)
        return [
            each.rank,
            each.bot,
            each.points,
            *chain(*places, *shares),
            each.excluded,
            each.alias,
        ]

    return csv_table(
        ["rank", "bot", "points", *parts, "excluded", "alias"], map(row, overview.overall)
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
            elif table == "collusion" and tables["payments"]:
                yield from [f"{name}: no pair of bots stands out for overpaying each other", ""]


def statistics_csv(divisions: Mapping[str, Tables]) -> str:
    """Write statistics with one value a row, so that different tables fit in one file."""
    rows: list[list[Any]] = []
    for name, tables in divisions.items():
        for table, entries in tables.items():
            for entry in entries:
                values = dict(entry)
                subject = values.pop("seat" if table == "seats" else "bot")
                other = [
                    values.pop(key)
                    for key in ("opponent", "pays", "partner", "kind")
                    if key in values
                ]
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
            "current" if v.current else "",
            v.matches,
            v.files,
            v.bytes,
            v.state,
            v.stored_at or "",
        ]
        for v in versions
    ]
    return text_table(["bot", "version", "", "matches", "files", "bytes", "state", "since"], rows)
