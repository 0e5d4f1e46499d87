"""From two nights' downloads of each learning platform to its gradebook."""

import csv
import io

import pytest

from harness import open_results
from tests.support.cli import harness
from tests.support.hand_ins import DUO, SYNTAX_ERROR, student, unexecutable, write_contest

# Zoë mends her bot, and Al breaks his. Cy and Di are a team, Ed cheats, and Flo hands nothing in.
WEAK, FAIR, GOOD, BEST = (student(skill) for skill in (0, 0.45, 0.7, 1))
COPIED = student(1, "copied")


def canvas():
    class_list = """Student,ID,SIS User ID,Section,Essay (7),team
    Points Possible,,,,10,
"Müller, Zoë",41,0041,A,9,
"Roe, Al",42,0042,A,-1,
"Li, Cy",43,0043,B,,Red
"Ng, Di",44,0044,B,,Red
"Poe, Ed",45,0045,B,,
"Oz, Flo",46,0046,B,,
"""
    first = {
        "müllerzoë_41_901_bot.py": WEAK,
        "roeal_42_902_bot.py": FAIR,
        "licy_43_903_agent.py": BEST,
        "poeed_45_904_bot.py": COPIED,
        "ozflo_46_text.html": "",
        "visitor_99_905_bot.py": GOOD,
    }
    second = {
        "müllerzoë_LATE_41_910_bot-1.py": BEST,
        "roeal_42_911_bot-1.py": SYNTAX_ERROR,
        "ngdi_44_912_bot.py": WEAK,
        "poeed_45_913_bot-1.py": COPIED + "# again",
    }
    return class_list, first, second, "poeed_45_904_bot.py", "Games"


def moodle():
    class_list = """\ufeffIdentifier,"Full name",Status,Group,Grade,"Maximum Grade",\
"Last modified (grade)","Feedback comments"
"Participant 41","Zoë Müller","Submitted for grading - 2 hours late",,,100.00,-,"Two
lines"
"Participant 42","Al Roe","Submitted for grading",,,100.00,-,
"Participant 43","Cy Li","Submitted for grading",Red,,100.00,-,
"Participant 44","Di Ng","Submitted for grading",Red,,100.00,-,
"Participant 45","Ed Poe","Submitted for grading",,,100.00,-,
"Participant 46","Flo Oz","No submission",,,100.00,-,
"""
    owners = ["Zoë Müller_41", "Al Roe_42", "Red_46", "Ed Poe_45", "visitor_99"]
    paths = [f"{owner}_assignsubmission_file/bot.py" for owner in owners]
    first = dict(zip(paths, [WEAK, FAIR, BEST, COPIED, GOOD], strict=True))
    first["Flo Oz_46_assignsubmission_onlinetext/onlinetext.html"] = ""
    second = dict(zip(paths, [BEST, SYNTAX_ERROR, WEAK, COPIED + "# again"], strict=False))
    return class_list, first, second, "45", "Grade"


def gradescope():
    people = ["Zoë Müller", "Al Roe", "Cy Li", "Di Ng", "Ed Poe", "Flo Oz"]
    class_list = "id,name\n" + "".join(f"00{41 + n},{name}\n" for n, name in enumerate(people))

    def export(day, sources):
        files, listed = {}, "---\n"
        teams = ([0], [1], [2, 3], [4], [58])
        for number, (team, source) in enumerate(zip(teams, sources, strict=True), 100 * day):
            files[f"assignment_7_export/submission_{number}/bot.py"] = source
            listed += f"submission_{number}:\n  :submitters:\n"
            for each in team:
                name = people[each] if each < len(people) else "visitor"
                listed += f"  - :name: {name}\n    :sid: '00{41 + each}'\n"
                listed += f"    :email: s{each}@example.invalid\n"
            listed += f"  :created_at: 2027-03-0{day} 21:04:05.123456000 Z\n  :score: 0.0\n"
        return files | {"assignment_7_export/submission_metadata.yml": listed}

    first = export(1, [WEAK, FAIR, BEST, COPIED, GOOD])
    second = export(2, [BEST, SYNTAX_ERROR, WEAK, COPIED + "# again", GOOD])
    return class_list, first, second, "s4@example.invalid", "points"


def classroom():
    class_list = '"identifier","github_username","github_id","name","group_name"\n' + "".join(
        f'"00{41 + n}","{user}","{n + 1}","{name}","{"Red Team" * (n in (2, 3))}"\n'
        for n, (user, name) in enumerate(
            zip(["ZoeM", "al-roe", "cy", "di", "ed", ""], ["Zoë Müller", *"ABCDE"], strict=True)
        )
    )
    owners = ["zoem", "al-roe", "red-team", "ed", "visitor"]
    folders = [f"my-bot-submissions/my-bot-{owner}" for owner in owners]
    paths = [f"{folder}/bot.py" for folder in folders]
    first = dict(zip(paths, [WEAK, FAIR, BEST, COPIED, GOOD], strict=True))
    own = (".git/HEAD", ".github/.keep", ".gitignore", "README.md")
    first |= {f"{folder}/{name}": "" for folder in folders for name in own}
    second = dict(zip(paths, [BEST, SYNTAX_ERROR, WEAK, COPIED + "# again"], strict=False))
    return class_list, first, second, "ed", "points"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff")), skipinitialspace=True))


@pytest.mark.slow
@pytest.mark.parametrize("platform", [canvas, moodle, gradescope, classroom])
def test_from_two_nights_downloads_to_the_gradebook(tmp_path, platform):
    class_list, first, second, cheat, points = platform()
    unexecutable(tmp_path, {"class.csv": class_list})
    settings = {
        "name": "Games",
        "sandbox": False,
        "submissions": {"folder": "handins", "entrants": "class.csv"},
        "bots": {"random": "builtin:random"},
        "divisions": [DUO | {"name": "league", "matches_per_bot": 24}],
        "overall": {"league": 60},
        "thresholds": [{"division": "league", "beats": "random", "share": "50%", "points": 40}],
    }
    unexecutable(tmp_path / "handins", first)
    config = write_contest(tmp_path, **settings)
    assert "visitor" in harness("tournament", config).stderr
    assert len(open_results(config).leaderboard("league").standings) == 5

    unexecutable(tmp_path / "handins", second)
    write_contest(tmp_path, disqualified={cheat: "We will talk"}, **settings)
    assert "provisional" in harness("tournament", config).stdout
    graded = harness("grade", config, "--output", tmp_path / "grades.csv")
    assert "visitor" in graded.stderr
    assert "provisional" not in graded.stdout

    data = (tmp_path / "grades.csv").read_bytes()
    assert data.startswith(b"\xef\xbb\xbf")
    rows, listed = rows_of(data.decode()), rows_of(class_list)
    assert "Essay (7)" not in rows[0]
    for row, original in zip(rows, listed, strict=True):
        original.pop("Essay (7)", None)
        if original.get("Student") == "Points Possible":
            original["team"] = "(read only)"
        assert {key: row[key] for key in original} | {points: ""} == original | {points: ""}
    zoe, al, cy, di, ed, flo = rows[-6:]
    assert [row["league place"] for row in (zoe, al, cy, di, ed, flo)] == [*"1233", "", ""]
    assert [row[points] for row in (zoe, cy, di, ed, flo)] == ["100", "20", "20", "0", "0"]
    assert al["league points"] == "40"
    assert "plays on as its earlier version" in al["reason"]
    assert ed["reason"] == "disqualified: We will talk"
    assert flo["reason"].startswith("nothing was handed in")
    late = ("true", "false") if platform in (canvas, moodle) else ("", "")
    assert (zoe["late"], al["late"]) == late
    for row in rows[-6:]:
        assert float(row["points low"]) <= float(row[points]) <= float(row["points high"])
    if platform is canvas:
        added = {key: value for key, value in rows[0].items() if key not in listed[0]}
        assert added == dict.fromkeys(added, "(read only)") | {"Games": "100"}
    assert {each.matches for each in open_results(config).leaderboard("league").standings} == {24}
    harness("verify", config)
