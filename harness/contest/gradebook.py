"""The gradebook: a row for each person, in the shape of the class list."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from harness.analysis.leaderboard import Leaderboard
from harness.config.settings import Config, Division
from harness.contest.class_list import POINTS_POSSIBLE, TEAM_COLUMNS, ClassList, is_points_possible
from harness.contest.downloads import CANVAS, MOODLE, Person
from harness.contest.entrants import Roll
from harness.contest.standings import OverallStanding, Overview, points_of_rank
from harness.errors import UsageError
from harness.spreadsheets import Row, Table, csv_table
from harness.storage.contest_rows import StoredContest
from harness.text import counted, listed, name_key, shorten

_Cells = dict[str, Any]  # By the column's heading.
_READ_ONLY = "(read only)"  # Canvas would take any other column for a new assignment.
# Canvas imports a file only if it begins with these columns, or those that it exported.
_CANVAS_STUDENT_COLUMNS = (
    *("student", "lastname", "firstname", "id", "sis_user_id", "sis_login_id"),
    *("integration_id", "root_account", "section"),
)


def _most_points(config: Config) -> float:
    contest = config.contest
    return sum(contest.overall.values()) + sum(each.points for each in contest.thresholds)


def check_gradable(config: Config, roll: Roll) -> None:
    """Raise UsageError if the config gives no points, or they do not fit the platform's assignment.

    They do not if the assignment has another maximum, or if several have the config's name.
    """
    most = _most_points(config)
    if not most:
        raise UsageError(f"{config.path} gives no points; add `overall` or `thresholds`")
    class_list = roll.class_list
    if not class_list:
        return
    maximum = _listed_maximum(class_list, config.name)
    # Both platforms write two decimals, with a point or a comma.
    if maximum and f"{most:.2f}" != _with_two_decimals(maximum):
        title = POINTS_POSSIBLE if class_list.platform == CANVAS else "Maximum Grade"
        raise UsageError(
            f"{config.path} gives up to {most:g} points, and the {title} in {class_list.path} "
            f"is {shorten(maximum)}; change the config's points, or change the assignment in "
            f"{class_list.platform} and download that file again"
        )


def _listed_maximum(class_list: ClassList, name: str) -> str:
    """Return the cell that has the assignment's maximum, or "" if the list has none."""
    table = class_list.table
    if class_list.platform == CANVAS:
        column = _canvas_assignment(class_list, name)
        rows = [cells for _, cells in table.rows if is_points_possible(cells[0])]
    elif class_list.platform == MOODLE:
        column = table.column("maximum_grade")
        rows = [cells for _, cells in table.rows]
    else:
        return ""
    return rows[0][column] if rows and column is not None else ""


def _with_two_decimals(cell: str) -> str | None:
    try:
        return f"{float(cell.replace(',', '.')):.2f}"
    except ValueError:
        return None


def _canvas_assignment(class_list: ClassList, name: str) -> int | None:
    """Return the column of the assignment with this name. Raises UsageError if it has several."""
    header = class_list.table.header
    # Canvas writes an assignment's id after its name.
    fitting = [cell for cell in header if re.fullmatch(rf"{re.escape(name)}( \(\d+\))?", cell)]
    if len(fitting) > 1:
        raise UsageError(
            f"{class_list.path} has the assignments {listed(fitting, most=4)}; "
            "remove the columns that are not the contest's"
        )
    return header.index(fitting[0]) if fitting else None


def _for_canvas(class_list: ClassList, name: str, most: float) -> ClassList:
    """Cut Canvas's export down to what may be imported again, with a row of Points Possible.

    An import would write old values over the present ones in other assignments, in override scores
    and in columns of notes. Notes look like any column that the organizer has added, so of those
    only the aliases and teams stay.
    """
    table = class_list.table
    assignment = _canvas_assignment(class_list, name)
    keys = [name_key(cell) for cell in table.header]
    # By the index of each column that stays: its Points Possible.
    possible = {index: "" for index, key in enumerate(keys) if key in _CANVAS_STUDENT_COLUMNS}
    possible[0] = POINTS_POSSIBLE
    for index, key in enumerate(keys):
        if index == assignment:
            possible[index] = str(most)
        elif key in ("alias", *TEAM_COLUMNS):
            possible[index] = _READ_ONLY
    rows = [Row(0, list(possible.values()))]
    for line, cells in table.rows:
        if line in class_list.people:
            rows.append(Row(line, [cells[index] for index in possible]))
    return class_list._replace(table=Table([table.header[index] for index in possible], rows))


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
        most = _rounded(_most_points(self._config))
        if class_list.platform == CANVAS:
            class_list = _for_canvas(class_list, self._config.name, most)
        bot_of: dict[Person, str] = {}
        for bot, contestant in self._roll.contestants.items():
            bot_of |= dict.fromkeys(contestant.people, bot)
        points_title, points_column = self._points_column(class_list)
        added = [each for each in headings if each != "points" or points_column is None]
        titles = [points_title if each == "points" else each for each in added]
        header = _extended_header(class_list.table.header, titles)
        first_added = len(class_list.table.header)
        rows = []
        for line, cells in class_list.table.rows:
            row: list[Any] = [*cells, *[None] * len(added)]
            if line in class_list.people:
                grade = grades[bot_of[class_list.people[line]]]
                if grade["late"] is None:
                    grade = grade | {"late": _is_late_in_worksheet(class_list, cells)}
                row[first_added:] = [grade[each] for each in added]
                if points_column is not None:
                    row[points_column] = grade["points"]
            else:  # It is Canvas's row of Points Possible.
                row[first_added:] = [most if each == "points" else _READ_ONLY for each in added]
            rows.append(row)
        return header, rows

    def _points_column(self, class_list: ClassList) -> tuple[str, int | None]:
        """Return the heading for the points, and their column's index if the list has one."""
        if class_list.platform == MOODLE:
            return "Grade", class_list.table.column("grade")
        if class_list.platform != CANVAS:
            return "points", None
        return self._config.name, _canvas_assignment(class_list, self._config.name)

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
            "late": self._is_late_in_download(standing.bot),
            "reason": "; ".join(self._reasons(standing)),
            "bot": standing.bot,
            "version": submission.playing if submission else None,
        }

    def _is_late_in_download(self, bot: str) -> bool | None:
        """Whether Canvas marks a bot's hand-in as late. It is None for any other source."""
        contestant = self._roll.contestants.get(bot)
        if not contestant:
            return None
        if self._submissions[bot].is_late:
            return True
        return False if {each.platform for each in contestant.hand_ins} == {CANVAS} else None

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


def _is_late_in_worksheet(class_list: ClassList, cells: list[str]) -> bool | None:
    """Whether a row of Moodle's worksheet has a status such as "Submitted - 2 hours late".

    It is None for any other list, and if the worksheet knows of no submission.
    """
    column = class_list.table.column("status") if class_list.platform == MOODLE else None
    status = "" if column is None else cells[column]
    if re.search(r"\blate\b", status):
        return True
    return False if status.startswith("Submitted") else None


def _rounded(points: float) -> float:
    """Round points to four places. A whole number becomes an int, to be written without `.0`."""
    rounded = round(float(points), 4)
    return int(rounded) if rounded.is_integer() else rounded
