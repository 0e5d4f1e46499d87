"""What the gradebook hands to a platform, and which matches a threshold rests on."""

import csv

import pytest

from harness import UsageError
from harness.analysis.statistics import Record
from harness.config.load import load_config
from harness.contest.entrants import read_roll, with_contestants
from harness.contest.gradebook import Gradebook, check_gradable
from harness.contest.grading import with_gauntlets
from harness.contest.hand_ins import read_hand_ins
from harness.contest.standings import overview
from harness.storage.contest_rows import StoredContest
from tests.support.hand_ins import DUO, student, unexecutable, write_contest

THRESHOLD = {"division": "league", "beats": "random", "share": "50%", "points": 100}
CANVAS_HEADINGS = "Student,ID,SIS User ID,SIS Login ID,Section"


def contest(folder, uploads, class_list=None, **league):
    """Load a contest called Games, in which one threshold gives all 100 points."""
    unexecutable(folder / "handins", dict.fromkeys(uploads, student(1)))
    unexecutable(folder, {"class.csv": class_list or ""})
    path = write_contest(
        folder,
        [DUO | {"name": "league"} | league],
        name="Games",
        sandbox=False,
        submissions={"folder": "handins"} | ({"entrants": "class.csv"} if class_list else {}),
        bots={"random": "builtin:random", "greedy": "builtin:greedy"},
        thresholds=[THRESHOLD],
    )
    return load_config(path)


def gradebook(folder, uploads, class_list=None):
    """Return the gradebook's rows, as if every hand-in had won all its matches."""
    config = contest(folder, uploads, class_list)
    roll = read_roll(config)
    check_gradable(config, roll)
    bots, submissions = read_hand_ins(roll, config)
    stored = StoredContest(submissions, thresholds=config.contest.thresholds)
    standings = overview([], stored, True, [dict.fromkeys(bots, Record(100, 1, 0.9, 1))])
    text = Gradebook(config, roll, stored, standings, {}).as_csv().decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


def test_a_canvas_gradebook_can_change_nothing_but_the_contests_assignment(tmp_path):
    class_list = (
        "Student,alias,ID,SIS User ID,SIS Login ID,Section,Notes,Essay (7),Games (8),"
        "Current Score,Override Score,team\n"
        ",,,,,,,Manual Posting,,,,\n"
        "Points Possible,,,,,,,10.00,100.00,(read only),,\n"
        "Ann,Wren,41,0041,ann,A,ill,9.00,3.00,90,95,Red\n"
    )
    *_, possible, ann = gradebook(tmp_path, ["ann_41_901_bot.py"], class_list)
    kept = "Student,ID,SIS User ID,SIS Login ID,Section,alias,Games (8),team,points low"
    assert ",".join(ann).startswith(kept)
    assert list(ann.values())[:8] == ["Ann", "41", "0041", "ann", "A", "Wren", "100", "Red"]
    imported = {heading: cell for heading, cell in possible.items() if cell != "(read only)"}
    assert list(imported) == [*CANVAS_HEADINGS.split(","), "Games (8)"]
    assert imported["Games (8)"] == "100"


def canvas_list(maximum):
    return f'{CANVAS_HEADINGS},Games (8)\nPoints Possible,,,,,"{maximum}"\nAnn,41,,,A,'


def moodle_list(maximum):
    return f'Identifier,Grade,Maximum Grade\nParticipant 41,,"{maximum}"'


@pytest.mark.parametrize("class_list", [canvas_list, moodle_list])
def test_points_go_only_into_an_assignment_with_the_same_maximum(tmp_path, class_list):
    for maximum in ("20.00", "200,00", "0", "1,000.00"):
        with pytest.raises(UsageError, match=f"up to 100 points, .* is {maximum};"):
            gradebook(tmp_path, ["41.py"], class_list(maximum))
    for maximum in ("100", "100.00", "100,00", ""):
        row = gradebook(tmp_path, ["41.py"], class_list(maximum))[-1]
        assert row.get("Games (8)", row.get("Grade")) == "100"


def test_two_canvas_assignments_with_the_contests_name_are_refused(tmp_path):
    with pytest.raises(UsageError, match=r"Games \(8\) and Games \(9\)"):
        gradebook(tmp_path, ["41.py"], f"{CANVAS_HEADINGS},Games (8),Games (9)\nAnn,41,,,A,,")


@pytest.mark.parametrize(
    ("upload", "status", "late"),
    [
        ("ann_LATE_41_901_bot.py", None, "true"),
        ("ann_41_901_bot.py", None, "false"),
        ("ann.py", None, ""),
        ("a1-submissions/a1-ann/bot.py", None, ""),
        ("Ann_41_assignsubmission_file/bot.py", None, ""),
        ("Ann_41_assignsubmission_file/bot.py", "Submitted for grading - 2 hours late", "true"),
        ("Ann_41_assignsubmission_file/bot.py", "Submitted for grading", "false"),
        ("Ann_41_assignsubmission_file/bot.py", "No submission", ""),
    ],
)
def test_late_is_empty_where_no_platform_tells(tmp_path, upload, status, late):
    worksheet = f"Identifier,Status,Grade\nParticipant 41,{status}," if status else None
    (row,) = gradebook(tmp_path, [upload], worksheet)
    assert row["late"] == late


GAUNTLET = {"format": "gauntlet", "challengers": ["submissions"]}


@pytest.mark.parametrize(
    ("entrants", "league", "decided_in"),
    [
        (3, {}, "league against random"),
        (30, {}, "league against random"),
        (3, GAUNTLET, "league against random"),
        (3, GAUNTLET | {"bots": ["submissions", "random"]}, "league"),
    ],
)
def test_a_threshold_rests_on_all_of_matches_per_bot(tmp_path, entrants, league, decided_in):
    names = {f"team{number}" for number in range(entrants)}
    config = contest(tmp_path, [f"{name}.py" for name in names], matches_per_bot=60, **league)
    config = with_contestants(config, read_roll(config).as_contest(StoredContest(), config))
    division = with_gauntlets(config).divisions[-1]
    assert (division.name, division.matches_per_bot) == (decided_in, 60)
    assert set(division.challengers) == names
    assert set(division.bots) == names | {"random"}
