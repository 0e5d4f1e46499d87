"""Class lists and aliases, as spreadsheets save them, and who a hand-in is from."""

import pytest

from harness import UsageError, limits
from harness.config.load import load_config
from harness.contest.aliases import read_aliases
from harness.contest.class_list import read_class_list
from harness.contest.downloads import Person
from harness.contest.entrants import read_roll
from harness.contest.names import BotNames
from harness.storage.contest_rows import StoredContest
from tests.support.hand_ins import read, student, unexecutable, write_contest, zipped

BOT = student(1)


@pytest.mark.parametrize(
    "data",
    [
        'id,name,team\n007,Zoë,\n12,"Smith, A",Red\n'.encode(),
        '\ufeffID , Name,TEAM\r\n\r\n="007",Zoe\u0308,\r\n12,"Smith, A", Red\r\n,,\r\n'.encode(),
        "sep=;\r\nClass of 2027\r\n;Id;Name;Team\r\n;'007;Zoë\r\n;12;Smith, A;Red".encode("cp1252"),
        "team\tname\tid\r\tZoë\t007\rRed\tSmith, A\t12\t\t".encode("utf-16"),
    ],
)
def test_a_class_list_reads_the_same_however_it_is_saved(tmp_path, data):
    (tmp_path / "class.csv").write_bytes(data)
    people = read_class_list(tmp_path / "class.csv").people
    assert list(people.values()) == [Person("Zoë", ("007",)), Person("Smith, A", ("12",), "Red")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("number,name\n1,a", "no column `id`; its first row has number and name"),
        ("id,name\n1,a\n,b", ":3: the id is missing"),
        (
            "ID,Student,Section\n,Points Possible,\n41,Ann,A",
            ":2: .* Canvas.s gradebook with columns",
        ),
        ("id\nab\nAB", ":3: the id AB is on line 2 too"),
        ("id,name\n1,Smith, A", ":2: A is in a column with no heading"),
        ("id,name\n", "lists nobody"),
        ("PK\3\4", "is a workbook"),
        ("id\n" + "1" * 2000, "over the limit"),
    ],
)
def test_a_class_list_that_leaves_doubt_is_refused(tmp_path, monkeypatch, text, words):
    monkeypatch.setattr(limits, "SPREADSHEET_BYTES", 1000)
    (tmp_path / "class.csv").write_text(text)
    with pytest.raises(UsageError, match=words):
        read_class_list(tmp_path / "class.csv")


def aliases_in(path, data, bots):
    path.write_bytes(data)
    return read_aliases(path, BotNames(StoredContest(), bots), teams=())


@pytest.mark.parametrize(
    "data",
    [
        'Zoë,Heron\nBob.zip,"Otter, the"\n'.encode(),
        '\ufeffname,alias\r\nZoe\u0308, Heron \r\n\r\nbob,"Otter, the"\r\ncarol,\r\n'.encode(),
        "sep=;\r\nAlias;Email;Name\r\nHeron;;Zoë\r\nOtter, the;;bob\r\n;;\r\n".encode("cp1252"),
        "Class of 2027\n\n;Alias;Name\n;Heron;Zoë\n;Otter, the;bob".encode(),
        "Zoë\tHeron\rbob\tOtter, the".encode("utf-16"),
    ],
)
def test_aliases_are_read_as_spreadsheets_save_them(tmp_path, data):
    found = aliases_in(tmp_path / "names.csv", data, {"Zoë", "bob"})
    assert found == {"Zoë": "Heron", "bob": "Otter, the"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,X\nb,X", ":2: X already stands for a"),
        ("a,X\na,Y", ":2: a already has"),
        ("a,b", "b already stands for b"),
        ("a\nb", "holds no alias"),
        ("id,last_name,first_name,nickname\na,Doe,Jo,X", "but id, last_name, first_name and nick"),
        ("a,Jo Doe,X\nb,Al Roe,Y", "no column `alias`"),
        ("Our class\nID,Full name\na,Jo Doe", "no column `alias`"),
    ],
)
def test_aliases_that_would_confuse_bots_or_publish_names_are_refused(tmp_path, text, words):
    with pytest.raises(UsageError, match=words):
        aliases_in(tmp_path / "names.csv", text.encode(), {"a", "b"})


def roll_of(folder, files, class_list=None):
    submissions = {"folder": "handins"} | ({"entrants": "class.csv"} if class_list else {})
    unexecutable(folder, {"class.csv": class_list or ""})
    unexecutable(folder / "handins", dict.fromkeys(files, BOT))
    return read_roll(load_config(write_contest(folder, submissions=submissions)))


def owners(roll):
    """By bot that has a hand-in: its people's ids."""
    return {
        name: [person.ids[0] for person in each.people]
        for name, each in roll.contestants.items()
        if each.hand_ins
    }


@pytest.mark.parametrize(
    ("files", "class_list", "expected"),
    [
        (["0041.py", "Jo Doe.py"], "id,name\n41,Al\n42,Jo Doe", {"41": ["41"], "42": ["42"]}),
        (["doejo_9_1_a.py"], "id,name\ns1,Jo Doe\ns2,Al", {"doejo_9": ["s1"]}),
        (["old_9_1_a.py", "new_9_2_a.py"], "id\n9", {"new_9": ["9"]}),
        (
            ["a1-ann/a.py", "a1-ann-lee/a.py"],
            "id\nann\nann-lee",
            {n: [n] for n in ("ann", "ann-lee")},
        ),
        (["red team.zip"], "id,team\n1,Red Team\n2,red team\n3,", {"Red Team": ["1", "2"]}),
        # The id is one person's, and the name another's.
        (["doejo_9_1_a.py"], "id,name\n9,Al\n8,Jo Doe", {}),
        (["doejo_9_1_a.py"], "id,name\ns1,Jo Doe\ns2,Jo Doe", {}),
        (["doejo_9_1_a.py", "doejo_8_2_a.py"], "id,name\ns1,Jo Doe", {}),
        (["doejo_9_1_a.py"], 'Student,ID,SIS User ID,Section\n"Doe, Jo",8,9,A', {}),
    ],
)
def test_a_hand_in_goes_to_its_people_or_else_is_named(tmp_path, files, class_list, expected):
    roll = roll_of(tmp_path, files, class_list)
    assert owners(roll) == expected
    assert len(roll.unmatched) == (0 if expected else len(files))


@pytest.mark.parametrize("inner", ["", "submissions/"])
def test_a_download_needs_no_class_list_and_its_own_files_are_no_entrants(tmp_path, inner):
    files = [
        *("doejo_41_901_bot.py", "doejo_41_902_helper.py", "roeal_LATE_42_903_bot.py"),
        *("lee_43_text.html", "LATE_anon_Ab3xZ_904_bot.py"),
        *("Zoë Li_17_assignsubmission_file/bot.py", "Zoë Li_17_assignsubmission_onlinetext/t.html"),
        *("Max_18_assignsubmission_onlinetext_/t.html", "Kim_19_assignsubmission_file_my_bot.py"),
    ]
    roll = roll_of(tmp_path, [*(inner + name for name in files), "Grades.csv", "emailed.py"])
    assert {name: [*each.hand_ins[0].files] for name, each in roll.contestants.items()} == {
        "doejo_41": ["bot.py", "helper.py"],
        "roeal_42": ["bot.py"],
        "anon_Ab3xZ": ["bot.py"],
        "Zoë Li_17": [""],
        "Kim_19": ["my_bot.py"],
        "emailed": ["bot.py"],
    }


def test_the_latest_upload_of_each_file_plays_under_its_own_name(tmp_path):
    files = {
        "doejo_41_999_bot.py": "old",
        "doejo_41_998_helper.py": "kept",
        "doejo_LATE_41_1007_bot-1.py": f"import helper\n{BOT}",
        "doejo_41_990_net-1.bin": "1",
        "doejo_41_991_net-2.bin": "2",
    }
    unexecutable(write_contest(tmp_path).with_name("handins"), files)
    submission, bot = read(tmp_path / "handins")["doejo_41"]
    assert bot.files.keys() == {"bot.py", "helper.py", "net.bin", "net-1.bin", "net-2.bin"}
    assert bot.files["bot.py"].size > len(BOT)
    assert (submission.main, submission.is_late) == ("bot.py", True)
    assert submission.left_out == ["doejo_41_999_bot.py"]


def test_a_download_that_is_still_packed_is_no_entrant(tmp_path):
    zipped(tmp_path / "handins" / "submissions.zip", {"doejo_41_901_bot.py": BOT})
    with pytest.raises(UsageError, match="is a whole download"):
        roll_of(tmp_path, [])
    assert list(roll_of(tmp_path, ["doejo_41_901_bot.py"]).contestants) == ["doejo_41"]


def test_names_that_only_look_like_canvass_stay_apart(tmp_path):
    assert len(roll_of(tmp_path, ["ann_2026_12_bot.py", "bob_2026_12_bot.py"]).contestants) == 2
