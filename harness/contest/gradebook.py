"""The gradebook: a row for each person, in the shape of the class list."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from harness.analysis.leaderboard import Leaderboard
from harness.config.settings import Config, Division
from harness.contest.class_list import POINTS_POSSIBLE, ClassList
from harness.contest.downloads import CANVAS, MOODLE, Person
from harness.contest.entrants import Roll
from harness.contest.standings import OverallStanding, Overview, points_of_rank
from harness.errors import UsageError
from harness.spreadsheets import csv_table
from harness.storage.rows import StoredContest
from harness.text import counted, name_key

Cells = dict[str, Any]  # By the column's heading.
_READ_ONLY = "(read only)"  # Canvas would take any other column for a new assignment.


def most_points(config: Config) -> float:
    contest = config.contest
    return sum(contest.overall.values()) + sum(each.points for each in contest.thresholds)


def check_gradable(config: Config, roll: Roll) -> None:
    """Raise UsageError if a closing run could not end in a gradebook that can be imported."""
    most, listed = most_points(config), roll.class_list
    if not most:
        raise UsageError(f"{config.path} gives no points; add `overall` or `thresholds`")
    column = listed.table.column("maximum_grade") if listed and listed.platform == MOODLE else None
    if listed and column is not None:
        limit = listed.table.rows[0].cells[column].replace(",", ".")
        if re.fullmatch(r"\d+(\.\d+)?", limit) and float(limit) < round(most, 4):
            raise UsageError(
                f"{config.path} gives up to {most:g} points, and the Maximum Grade in "
                f"{listed.path} is {float(limit):g}; make them agree"
            )


class Gradebook:
    """Turns the results of a closing run into CSV."""

    def __init__(
        self,
        config: Config,
        roll: Roll,
        contest: StoredContest,
        overview: Overview,
        boards: Mapping[str, Leaderboard],
    ) -> None:
        self._config, self._roll, self._overview = config, roll, overview
        self._submissions = {each.bot: each for each in contest.submissions}
        self._ranges = {
            name: {each.bot: each.rank_range for each in board.standings}
            for name, board in boards.items()
        }
        self._divisions = {each.name: each for each in config.divisions}

    def as_csv(self) -> bytes:
        """Write it in UTF-8 with a byte order mark, without which Excel garbles accents."""
        grades = {each.bot: self._grade(each) for each in self._overview.overall}
        headings = list(next(iter(grades.values()), {"points": 0}))
        if self._roll.class_list:
            header, rows = self._as_listed(self._roll.class_list, grades, headings)
        else:
            header = ["id", "name", *headings]
            rows = [
                [next(iter(person.ids), ""), person.name, *grade.values()]
                for bot, grade in sorted(grades.items())
                for person in self._people_of(bot)
            ]
        return csv_table(header, rows, keep_lines=True).encode("utf-8-sig")

    def _people_of(self, bot: str) -> list[Person]:
        contestant = self._roll.contestants.get(bot)
        return contestant.people if contestant else [Person(bot, (bot,))]

    def _as_listed(
        self, listed: ClassList, grades: Mapping[str, Cells], headings: list[str]
    ) -> tuple[list[str], list[list[Any]]]:
        """Add the grades to the list's own rows. The points go where its platform reads them."""
        bots = {p: bot for bot, each in self._roll.contestants.items() for p in each.people}
        own = listed.table.header
        title, column = self._points_column(listed)
        added = [each for each in headings if each != "points" or column is None]
        taken = set(map(name_key, own))
        titles = [title if each == "points" else each for each in added]
        header = [*own, *(f"contest {t}" if name_key(t) in taken else t for t in titles)]
        rows, possible = [], None
        for line, cells in listed.table.rows:
            row: list[Any] = [*cells, *[None] * len(added)]
            if line in listed.people:
                grade = grades[bots[listed.people[line]]]
                grade = grade | {"late": grade["late"] or _is_late(listed, cells)}
                row[len(own) :] = [grade[each] for each in added]
                if column is not None:
                    row[column] = grade["points"]
            elif cells[0].lower() == POINTS_POSSIBLE.lower():
                possible = row
            rows.append(row)
        if listed.platform == CANVAS:
            if possible is None:
                possible = [POINTS_POSSIBLE, *[None] * (len(header) - 1)]
                rows.insert(0, possible)
            most = _plain(most_points(self._config))
            possible[len(own) :] = [most if each == "points" else _READ_ONLY for each in added]
        return header, rows

    def _points_column(self, listed: ClassList) -> tuple[str, int | None]:
        """Give the heading for the points, and the list's column for them if it has one."""
        if listed.platform == MOODLE:
            return "Grade", listed.table.column("grade")
        if listed.platform != CANVAS:
            return "points", None
        name = self._config.name
        assignments = [re.sub(r" \(\d+\)$", "", cell) for cell in listed.table.header]
        return name, assignments.index(name) if name in assignments else None

    def _grade(self, standing: OverallStanding) -> Cells:
        submission = self._submissions.get(standing.bot)
        lows, highs = zip(*self._ranges_of_parts(standing), strict=True)
        cells: Cells = {
            "points": _plain(standing.points),
            "points low": _plain(min(sum(lows), standing.points)),
            "points high": _plain(max(sum(highs), standing.points)),
        }
        for name, share in standing.divisions.items():
            cells[f"{name} place"] = share and share.place
            cells[f"{name} points"] = _plain(share.points if share else 0)
        for threshold, result in zip(self._overview.thresholds, standing.thresholds, strict=True):
            cells[f"{threshold.title} share"] = result and result.share
            cells[f"{threshold.title} points"] = _plain(result.points if result else 0)
        return cells | {
            "late": bool(submission and submission.is_late),
            "reason": "; ".join(self._reasons(standing)),
            "bot": standing.bot,
            "version": submission and submission.playing,
        }

    def _ranges_of_parts(self, standing: OverallStanding) -> Iterator[tuple[float, float]]:
        """Yield the least and the most points of each part, within its 95% range."""
        for name, weight in self._overview.overall_weights.items():
            share, division = standing.divisions[name], self._divisions[name]
            may_qualify, may_miss = self._qualifying(standing.bot, division)
            if not share:
                yield 0, weight if may_qualify else 0
                continue
            # In a Swiss or a knockout, the rank that it got may lie outside the range.
            ranks = (share.place, *(self._ranges[name][standing.bot] or ()))
            points = [share.points, *(points_of_rank(r, share.of, weight) for r in ranks)]
            yield 0 if may_miss else max(0, min(points)), max(points)
        for threshold, result in zip(self._overview.thresholds, standing.thresholds, strict=True):
            low, high = result.share_interval if result else (0, 0)
            yield (
                threshold.points * (low >= threshold.share),
                threshold.points * (high >= threshold.share),
            )

    def _qualifying(self, bot: str, division: Division) -> tuple[bool, bool]:
        """Whether, by the ranges of its ranks, a bot may have qualified, and may have failed to."""
        if not division.qualify:
            return False, False
        may_qualify, is_sure = False, False
        for source in division.qualify.sources:
            could_reach, could_miss = self._qualifying(bot, self._divisions[source])
            ranks = self._ranges[source].get(bot)
            may_qualify |= ranks[0] <= division.qualify.top if ranks else could_reach
            is_sure |= bool(ranks and ranks[1] <= division.qualify.top and not could_miss)
        return may_qualify and bot in division.bots, not is_sure

    def _reasons(self, standing: OverallStanding) -> Iterator[str]:
        """Explain each part that earned nothing, and a bot that is not the one handed in."""
        submission, unmatched = self._submissions.get(standing.bot), self._overview.unmatched
        if standing.excluded:
            yield standing.excluded
            if submission and submission.is_absent and unmatched:
                yield f"check the {counted(len(unmatched), 'hand-in')} that matched nobody"
            return
        if submission and submission.problem:
            yield f"it {submission.fate}, since {submission.problem}"
        for name, share in standing.divisions.items():
            if not share:
                verb = "qualify for" if self._divisions[name].qualify else "play in"
                yield f"it did not {verb} {name}"
        for threshold, result in zip(self._overview.thresholds, standing.thresholds, strict=True):
            if not result:
                yield f"it did not meet {threshold.beats} in {threshold.division}"
            elif not result.points:
                yield f"it made {result.share:.1%}, and not {threshold.title}"


def _is_late(listed: ClassList, cells: list[str]) -> bool:
    """Whether Moodle's worksheet says so, as in "Submitted for grading - 2 hours late"."""
    column = listed.table.column("status") if listed.platform == MOODLE else None
    return column is not None and bool(re.search(r"\blate\b", cells[column]))


def _plain(points: float) -> float:
    """Round points, and write whole ones whole."""
    rounded = round(float(points), 4)
    return int(rounded) if rounded.is_integer() else rounded
