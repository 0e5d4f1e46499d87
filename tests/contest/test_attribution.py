"""Whose a hand-in or a name is, where a wrong answer would change somebody's grade."""

import pytest

from harness import UsageError
from harness.contest.downloads import list_hand_ins
from harness.contest.names import BotNames
from harness.storage.contest_rows import StoredContest, Submission
from tests.support.hand_ins import read, student, unexecutable, write_contest

BOT = student(1, before='open("weights.txt")')


def team_submission(folder, ann, bo):
    """Read a team whose two members have each uploaded these files to Moodle."""
    write_contest(folder, submissions={"folder": "handins", "entrants": "class.csv"})
    (folder / "class.csv").write_text("id,name,team\n1,Ann,Red\n2,Bo,Red\n")
    unexecutable(folder / "handins" / "Ann_1_assignsubmission_file", ann)
    unexecutable(folder / "handins" / "Bo_2_assignsubmission_file", bo)
    submission, _ = read(folder / "handins")["Red"]
    return submission


@pytest.mark.parametrize(
    ("name", "anns", "bos"),
    [("weights.txt", "1", "2"), ("bot.yaml", "env: {DEPTH: '1'}", "env: {DEPTH: '2'}")],
)
def test_teammates_uploads_that_differ_outside_their_code_are_refused(tmp_path, name, anns, bos):
    submission = team_submission(tmp_path, {"bot.py": BOT, name: anns}, {"bot.py": BOT, name: bos})
    assert submission.version is None
    assert "differ" in submission.problem.cause


def test_teammates_uploads_may_differ_in_files_that_are_left_out(tmp_path):
    files = {"bot.py": BOT, "weights.txt": "1"}
    submission = team_submission(tmp_path, files | {"ann.pdf": "1"}, files | {"bo.pdf": "2"})
    assert submission.version
    assert submission.problem is None


def test_a_teammates_folder_with_only_a_report_is_passed_over(tmp_path):
    submission = team_submission(tmp_path, {"report.pdf": "1", ".DS_Store": ""}, {"bot.py": BOT})
    assert submission.problem is None
    assert submission.handed_in == ["Bo_2_assignsubmission_file"]


def test_a_name_with_a_dot_is_not_taken_for_someone_elses_file():
    names = BotNames(StoredContest([Submission("ann")], withdrawn=["ann.lee"]), ())
    assert names.fitting("ann.lee") == {"ann.lee"}
    assert names.fitting("ann.smith") == set()
    for upload in ("ann.py", "ann.tar.gz", "ann.jar", "ann.pdf"):
        assert names.fitting(upload) == {"ann"}


@pytest.mark.parametrize(
    ("files", "link"),
    [
        ({"ann_1_2_bot.py": BOT}, "ann_1_3_weights.txt"),
        (
            {"submission_metadata.yml": "submission_1: {':submitters': [{':name': Ann}]}"},
            "submission_1",
        ),
    ],
)
def test_a_folder_with_a_link_is_not_taken_for_a_download(tmp_path, files, link):
    config = write_contest(tmp_path)
    folder = tmp_path / "handins" / "ann"
    unexecutable(folder, files)
    (folder / link).symlink_to(config)
    (hand_in,) = list_hand_ins(folder.parent, private=())
    assert hand_in.files == {"": folder}


def test_a_gradescope_export_cannot_name_the_folder_above_it(tmp_path):
    metadata = "'..': {':submitters': [{':name': Ann}]}"
    unexecutable(tmp_path / "export", {"submission_metadata.yml": metadata})
    with pytest.raises(UsageError, match="not as Gradescope writes it"):
        list_hand_ins(tmp_path, private=())
