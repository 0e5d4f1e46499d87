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

_Cells = dict[str, Any]  # By the column's heading.
_READ_ONLY = "(read only)"  # Canvas would take any other column for a new assignment.


def _most_points(config: Config) -> float:
    contest = config.contest
    return sum(contest.overall.values()) + sum(each.points for each in contest.thresholds)


def check_gradable(config: Config, roll: Roll) -> None:
    """Raise UsageError if the config gives no points, or more than Moodle's worksheet allows."""
    most = _most_points(config)
    if not most:
        raise UsageError(f"{config.path} gives no points; add `overall` or `thresholds`")
    class_list = roll.class_list
    if not class_list or class_list.platform != MOODLE:
        return
    column = class_list.table.column("maximum_grade")
    if column is None:
        return
    limit = class_list.table.rows[0].cells[column].replace(",", ".")
    if re.fullmatch(r"\d+(\.\d+)?", limit) and float(limit) < round(most, 4):
        raise UsageError(
            f"{config.path} gives up to {most:g} points, and the Maximum Grade in "
            f"{class_list.path} is {float(limit):g}; make them agree"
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
        """Take the config as it was played, and the leaderboards by their divisions' names."""
        self._config = config
        self._roll = roll
        self._overview = overview
        self._submissions = {each.bot: each for each in contest.submissions}
        self._rank_ranges = {
            name: {each.bot: each.rank_range for each in board.standings}
            for name, board in boards.items()
        }
        self._divisions = {each.name: each for each in config.divisions}

    def as_csv(self) -> bytes:
        """Return the gradebook in UTF-8, with the byte order mark that Excel needs for accents."""
        grades = {standing.bot: self._grade(standing) for standing in self._overview.overall}
        headings = list(next(iter(grades.values()))) if grades else ["points"]
        if self._roll.class_list:
            header, rows = self._added_to(self._roll.class_list, grades, headings)
        else:
            header = ["id", "name", *headings]
            rows = []
            for bot, grade in sorted(grades.items()):
                for person in self._people_of(bot):
                    main_id = person.ids[0] if person.ids else ""
                    rows.append([main_id, person.name, *grade.values()])
        return csv_table(header, rows, keep_lines=True).encode("utf-8-sig")

    def _people_of(self, bot: str) -> list[Person]:
        contestant = self._roll.contestants.get(bot)
        return contestant.people if contestant else [Person(bot, (bot,))]

    def _added_to(
        self, class_list: ClassList, grades: Mapping[str, _Cells], headings: list[str]
    ) -> tuple[list[str], list[list[Any]]]:
        """Return the list's header and rows, with the grades added in new columns.

        If the list has a column from which its platform reads the points, they go there instead.
        """
        bot_of: dict[Person, str] = {}
        for bot, contestant in self._roll.contestants.items():
            bot_of |= dict.fromkeys(contestant.people, bot)
        points_title, points_column = self._points_column(class_list)
        added = [each for each in headings if each != "points" or points_column is None]
        titles = [points_title if each == "points" else each for each in added]
        header = _extended_header(class_list.table.header, titles)
        first_added = len(class_list.table.header)
        rows = []
        possible_row = None
        for line, cells in class_list.table.rows:
            row: list[Any] = [*cells, *[None] * len(added)]
            if line in class_list.people:
                grade = grades[bot_of[class_list.people[line]]]
                grade = grade | {"late": grade["late"] or _is_late(class_list, cells)}
                row[first_added:] = [grade[each] for each in added]
                if points_column is not None:
                    row[points_column] = grade["points"]
            elif cells[0].lower() == POINTS_POSSIBLE.lower():
                possible_row = row
            rows.append(row)
        if class_list.platform == CANVAS:
            if possible_row is None:
                possible_row = [POINTS_POSSIBLE, *[None] * (len(header) - 1)]
                rows.insert(0, possible_row)
            most = _rounded(_most_points(self._config))
            possible_row[first_added:] = [
                most if each == "points" else _READ_ONLY for each in added
            ]
        return header, rows

    def _points_column(self, class_list: ClassList) -> tuple[str, int | None]:
        """Return the heading for the points, and their column's index if the list has one."""
        if class_list.platform == MOODLE:
            return "Grade", class_list.table.column("grade")
        if class_list.platform != CANVAS:
            return "points", None
        name = self._config.name
        # Canvas writes an assignment's id after its name.
        assignments = [re.sub(r" \(\d+\)$", "", cell) for cell in class_list.table.header]
        return name, assignments.index(name) if name in assignments else None

    def _grade(self, standing: OverallStanding) -> _Cells:
        submission = self._submissions.get(standing.bot)
        lows, highs = zip(*self._ranges_of_parts(standing), strict=True)
        cells: _Cells = {
            "points": _rounded(standing.points),
            "points low": _rounded(min(sum(lows), standing.points)),
            "points high": _rounded(max(sum(highs), standing.points)),
        }
        for name, share in standing.divisions.items():
            cells[f"{name} place"] = share.place if share else None
            cells[f"{name} points"] = _rounded(share.points if share else 0)
        for threshold, result in zip(self._overview.thresholds, standing.thresholds, strict=True):
            cells[f"{threshold.title} share"] = result.share if result else None
            cells[f"{threshold.title} points"] = _rounded(result.points if result else 0)
        return cells | {
            "late": bool(submission and submission.is_late),
            "reason": "; ".join(self._reasons(standing)),
            "bot": standing.bot,
            "version": submission.playing if submission else None,
        }

    def _ranges_of_parts(self, standing: OverallStanding) -> Iterator[tuple[float, float]]:
        """Yield the ends of the 95% range of the points for each division and each threshold."""
        for name, weight in self._overview.overall_weights.items():
            share = standing.divisions[name]
            may_qualify, may_miss = self._qualifying(standing.bot, self._divisions[name])
            if not share:
                yield 0, (weight if may_qualify else 0)
                continue
            # In a Swiss or a knockout, the bot's actual rank may lie outside the range.
            ranks = (share.place, *(self._rank_ranges[name][standing.bot] or ()))
            points = [share.points, *(points_of_rank(rank, share.of, weight) for rank in ranks)]
            least = 0 if may_miss else max(0, min(points))
            yield least, max(points)
        for threshold, result in zip(self._overview.thresholds, standing.thresholds, strict=True):
            low, high = result.share_interval if result else (0, 0)
            yield (
                threshold.points if low >= threshold.share else 0,
                threshold.points if high >= threshold.share else 0,
            )

    def _qualifying(self, bot: str, division: Division) -> tuple[bool, bool]:
        """Return whether a bot could have qualified for a division, and could have failed to.

        Both are judged by the 95% ranges of its ranks, and are False if nobody has to qualify.
        """
        if not division.qualify:
            return False, False
        may_qualify = False
        is_sure = False
        for source in division.qualify.sources:
            may_reach_source, may_miss_source = self._qualifying(bot, self._divisions[source])
            ranks = self._rank_ranges[source].get(bot)
            if ranks:
                best, worst = ranks
                may_qualify |= best <= division.qualify.top
                is_sure |= worst <= division.qualify.top and not may_miss_source
            else:
                may_qualify |= may_reach_source
        return may_qualify and bot in division.bots, not is_sure

    def _reasons(self, standing: OverallStanding) -> Iterator[str]:
        """Explain each part that earned nothing, and why an earlier version played if one did."""
        submission = self._submissions.get(standing.bot)
        unmatched = self._overview.unmatched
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


def _extended_header(header: list[str], titles: list[str]) -> list[str]:
    """Add titles to a header. One that the header already has gets `contest` in front."""
    taken = set(map(name_key, header))
    return header + [f"contest {title}" if name_key(title) in taken else title for title in titles]


def _is_late(class_list: ClassList, cells: list[str]) -> bool:
    """Whether a row of Moodle's worksheet has a status such as "Submitted - 2 hours late"."""
    column = class_list.table.column("status") if class_list.platform == MOODLE else None
    return column is not None and bool(re.search(r"\blate\b", cells[column]))


def _rounded(points: float) -> float:
    """Round points to four places. A whole number becomes an int, to be written without `.0`."""
    rounded = round(float(points), 4)
    return int(rounded) if rounded.is_integer() else rounded
