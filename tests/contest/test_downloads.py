"""Telling a platform's download from a plain hand-in, so that nobody's work is lost unseen."""

import pytest

from harness import UsageError
from harness.config.load import load_config
from harness.contest import packages
from harness.contest.downloads import list_hand_ins
from harness.contest.entrants import read_roll
from tests.support.cli import needs
from tests.support.hand_ins import unexecutable, write_contest, zipped

METADATA = "submission_1: {':submitters': [{':name': Ann}, {':name': Robert}]}"


def names_in(folder):
    return sorted(hand_in.name for hand_in in list_hand_ins(folder, private=()))


@pytest.mark.parametrize(
    "files",
    [
        ["bot_2024_11_05.py"],
        ["bot_2024_11_05.py", "board_2024_11_05.py"],
        ["bot_2024_11_05.py", "bot_2025_1_05.py"],
        ["bot.py", "submission_metadata.yml"],
    ],
)
def test_one_entrants_files_are_no_download(tmp_path, files):
    unexecutable(tmp_path / "ann", dict.fromkeys(files, "x"))
    zipped(tmp_path / "bo.zip", dict.fromkeys(files, "x"))
    assert names_in(tmp_path) == ["ann", "bo"]


def test_a_canvas_download_has_several_people_or_canvass_name_for_it(tmp_path):
    files = ["week1/ann_1_7_bot.py", "week1/bo_2_8_bot.py", "submissions (1)/cy_3_9_bot.py"]
    unexecutable(tmp_path, dict.fromkeys(files, "x"))
    assert names_in(tmp_path) == ["ann_1", "bo_2", "cy_3"]


@pytest.mark.parametrize("inner", ["", "submissions/"])
@pytest.mark.parametrize(
    ("others", "old", "new"),
    [
        ({}, "ann_1_7_bot.py", "ann_1_8_bot-1.py"),
        ({}, "Ann_1_assignsubmission_file/bot.py", "Ann_1_assignsubmission_file/bot.py"),
        ({"submission_metadata.yml": METADATA}, "submission_1/bot.py", "submission_1/bot.py"),
    ],
)
def test_a_zipped_download_is_passed_over_only_if_it_is_unpacked(tmp_path, inner, others, old, new):
    unexecutable(tmp_path / inner, others | {old: "old"})
    zipped(tmp_path / "submissions.zip", others | {old: "old", "__MACOSX/._bot.py": "x"})
    assert len(names_in(tmp_path)) == 1
    zipped(tmp_path / "submissions.zip", others | {new: "new"})
    with pytest.raises(UsageError, match="is a whole download"):
        names_in(tmp_path)


@pytest.mark.parametrize("folder", ["", "a1-submissions"])
def test_a_folder_added_to_a_classroom_clone_is_a_hand_in(tmp_path, folder):
    files = ["a1-ann/bot.py", "bo/bot.py", "grades.csv"]
    unexecutable(tmp_path / "a1-submissions", dict.fromkeys(files, "x"))
    assert names_in(tmp_path / folder) == ["ann", "bo"]


def test_a_joint_submitter_who_fits_nobody_is_named(tmp_path):
    path = write_contest(tmp_path, submissions={"folder": "handins", "entrants": "class.csv"})
    unexecutable(tmp_path, {"class.csv": "id,name\n1,Ann\n2,Bob"})
    export = {"submission_metadata.yml": METADATA, "submission_1/bot.py": "x"}
    unexecutable(tmp_path / "handins", export)
    roll = read_roll(load_config(path))
    assert roll.unmatched == ["Robert's copy of submission_1"]
    assert [bool(each.hand_ins) for each in roll.contestants.values()] == [False, True]


@needs("npm")
def test_npm_is_guarded_in_a_folder_with_a_space(tmp_path):
    folder = tmp_path / "Zoë's cache"
    folder.mkdir()
    assert "npm" in packages._npm_that_starts_nothing(folder)
