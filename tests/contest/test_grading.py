"""Yardsticks, thresholds, the closing run, appeals, and what entrants and the public are shown."""

import csv
import json
import re

import pytest
import yaml

from harness import UsageError, open_results, run_tournament
from harness.api.grades import grade
from harness.config.load import load_config
from harness.contest.handout import handout
from harness.execution.executor import Executor
from harness.reporter import Reporter
from harness.web.feedback import write_feedback
from tests.support.cli import ROOT, exported, harness, needs
from tests.support.guides import blocks
from tests.support.hand_ins import DUO, by_bot, student, unexecutable, write_contest, zipped
from tests.support.simulated import League

LEAGUE = DUO | {"name": "league", "matches_per_bot": 6}
FINAL = DUO | {"name": "final", "format": "knockout", "matches_per_bot": 2}
FINAL |= {"qualify": {"from": "league", "top": 2}}
SKILLS = {"ann": 1, "bob": 0.5, "cat": 0}


def contest(folder, divisions=(LEAGUE,), skills=SKILLS, **settings):
    unexecutable(folder / "handins", {f"{name}.py": student(s) for name, s in skills.items()})
    return write_contest(
        folder, divisions, **{"sandbox": False, "overall": {"league": 6}} | settings
    )


def graded(config):
    grade(config, config.with_name("grades.csv"), None, Executor(1), Reporter())
    with config.with_name("grades.csv").open(encoding="utf-8-sig") as file:
        return by_bot(csv.DictReader(file))


def feedback(config):
    """By entrant: the words of its page."""
    folder = config.with_name("feedback")
    write_feedback(open_results(config), folder, 0, 1, Reporter())
    pages = {path.parent.name: path.read_text() for path in folder.glob("*/index.html")}
    return {name: re.sub("<.*?>", "", page.partition("<main")[2]) for name, page in pages.items()}


@pytest.mark.parametrize("format_", ["round_robin", "swiss", "knockout"])
def test_a_yardstick_takes_no_rank(tmp_path, format_):
    league = League(tmp_path, 4, 2, format=format_, matches_per_bot=60)
    league.division["bots"] = ["b3", "b2", "b1", "b0"]
    league.bots["b3"]["graded"] = False
    league.run()
    board = league.board()
    assert [(each.bot, each.rank) for each in board.standings[:2]] == [("b3", None), ("b2", 1)]
    assert max(each.rank_range[1] for each in board.standings[1:]) == 3
    assert not board.contest or [each.rank for each in board.contest.standings[:2]] == [None, 1]


def test_the_configs_bots_take_no_place_points_or_qualification_unless_graded(tmp_path):
    bots = {"strong": "builtin:expander", "last": {"command": "builtin:greedy", "graded": True}}
    cup = DUO | {"name": "cup", "format": "knockout", "matches_per_bot": 2}
    results = run_tournament(contest(tmp_path, [LEAGUE, FINAL, cup], bots=bots), jobs=1)
    overall = results.overview().overall
    assert sorted(each.divisions["league"].points for each in overall) == [1.5, 3, 4.5, 6]
    entered = {
        name: {s.bot for s in results.leaderboard(name).standings} for name in results.divisions
    }
    assert entered["league"] - entered["cup"] == {"strong"}
    assert entered["final"] == {each.bot for each in overall[:2]}


def test_the_word_submissions_lets_a_late_entrant_into_a_division(tmp_path):
    divisions = [LEAGUE | {"bots": ["random", "submissions"]}]
    bots = {"random": "builtin:random", "other": "builtin:greedy"}
    run_tournament(contest(tmp_path, divisions, {"ann": 1}, bots=bots), jobs=1)
    board = run_tournament(
        contest(tmp_path, divisions, {"late": 0}, bots=bots), jobs=1
    ).leaderboard()
    assert {each.bot for each in board.standings} == {"random", "ann", "late"}


def test_everyone_meets_a_thresholds_bot_equally_often(tmp_path):
    threshold = {"division": "league", "beats": "random", "share": "50%", "points": 4}
    config = contest(tmp_path, bots={"random": "builtin:random"}, thresholds=[threshold])
    results = run_tournament(config, jobs=1)
    rows = {each.bot: each.thresholds[0] for each in results.overview().overall}
    assert {each.matches for each in rows.values()} == {6}
    assert (rows["ann"].points, rows["cat"].points) == (4, 0)
    met = results.statistics(results.divisions[-1])["head_to_head"]
    shares = {row["bot"]: round(row["share"], 4) for row in met if row["opponent"] == "random"}
    assert shares == {name: each.share for name, each in rows.items()}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"share": 60}, "not a share"),
        ({"beats": "ann"}, "has no bot called ann"),
        ({"division": "leage"}, "did you mean league"),
        ({"division": "final"}, "needs no qualifying"),
    ],
)
def test_a_threshold_that_cannot_be_judged_is_refused(tmp_path, changes, words):
    threshold = {"division": "league", "beats": "random", "share": 0.5, "points": 4} | changes
    config = contest(
        tmp_path, [LEAGUE, FINAL], bots={"random": "builtin:random"}, thresholds=[threshold]
    )
    with pytest.raises(UsageError, match=words):
        load_config(config)


def counted(config):
    """The deals, bots and scores of the matches that the leaderboard rests on."""
    results = open_results(config)
    return [(m.seed, m.bots, m.scores) for m in results.matches()[-results.leaderboard().matches :]]


@pytest.mark.slow
def test_grades_come_from_unseen_deals_whatever_was_handed_in_before(tmp_path):
    ladder = [LEAGUE | {"format": "ladder"}]
    skills = SKILLS | {"crash": "1 / (message['id'] < 2)"}
    plain, lucky = (contest(tmp_path / name, ladder, skills, bench_after=2) for name in "ab")
    for skill in (0.1, 0.2, 0):
        unexecutable(lucky.with_name("handins"), {"cat.py": student(skill)})
        seen = {match.seed for match in run_tournament(lucky, jobs=1).matches()}
    assert graded(lucky) == graded(plain)
    closing = counted(lucky)
    assert closing == counted(plain)
    assert not seen & {seed for seed, *_ in closing}
    assert {each.matches for each in open_results(lucky).leaderboard().standings} == {6}

    stored = len(open_results(lucky).matches())
    assert graded(lucky) == graded(plain)
    assert not run_tournament(lucky, jobs=1).overview().provisional
    assert len(open_results(lucky).matches()) == stored

    unexecutable(lucky.with_name("handins"), {"cat.py": student(0.3)})
    assert run_tournament(lucky, jobs=1).overview().provisional
    graded(lucky)
    assert not {seed for seed, *_ in closing} & {seed for seed, *_ in counted(lucky)}


def test_an_interrupted_closing_run_writes_nothing_and_is_resumed(tmp_path):
    class Impatient(Reporter):
        def progress(self, label, done, total):
            if done:
                raise KeyboardInterrupt

    stopped, whole = (contest(tmp_path / name) for name in "ab")
    with pytest.raises(KeyboardInterrupt):
        grade(stopped, tmp_path / "grades.csv", None, Executor(1), Impatient())
    assert not (tmp_path / "grades.csv").exists()
    assert graded(stopped) == graded(whole)


def test_a_closing_run_does_not_resume_the_nightly_one(tmp_path, caplog):
    config = contest(tmp_path)
    run_tournament(config, jobs=1)
    with caplog.at_level("INFO", "harness"):
        graded(config)
    assert "The closing run begins" in caplog.text
    assert "Resuming" not in caplog.text


def test_the_range_of_a_grade_is_wide_on_few_matches_and_narrow_on_many(tmp_path):
    def spans(matches):
        division = LEAGUE | {"matches_per_bot": matches}
        rows = graded(contest(tmp_path, [division], {"ann": 1, "cat": 0}))
        return [(rows[name]["points low"], rows[name]["points high"]) for name in ("ann", "cat")]

    assert spans(2) == [("3", "6"), ("3", "6")]
    assert spans(40) == [("6", "6"), ("3", "3")]


@pytest.mark.parametrize(
    ("settings", "output", "words"),
    [
        ({"overall": None}, "grades.csv", "gives no points"),
        ({}, "class.csv", "one of the contest's own files"),
        ({"overall": {"league": 11}}, "grades.csv", "Maximum Grade in .* is 10"),
    ],
)
def test_grading_is_refused_before_anything_is_played(tmp_path, settings, output, words):
    unexecutable(tmp_path, {"class.csv": 'Identifier,Grade,Maximum Grade\nParticipant 1,,"10,00"'})
    config = contest(
        tmp_path, submissions={"folder": "handins", "entrants": "class.csv"}, **settings
    )
    with pytest.raises(UsageError, match=words):
        grade(config, tmp_path / output, None, Executor(1), Reporter())
    assert not config.with_suffix(".db").exists()


@pytest.mark.parametrize("format_", ["round_robin", "swiss"])
def test_a_rematch_voids_one_deal_and_can_be_undone(tmp_path, format_):
    league = League(tmp_path, 4, 2, format=format_, matches_per_bot=12)
    league.run()
    before = league.board()
    league.settings["rematch"] = {"4": "the machine was down"}
    league.run()
    matches = league.matches()
    assert [m.id for m in matches[:4] if m.void] == [3, 4]
    assert [m.spec for m in matches[before.matches :][:2]] == [m.spec for m in matches[2:4]]
    assert league.board().matches == before.matches
    assert league.plays_nothing()

    del league.settings["rematch"]
    league.run()
    assert [m.id for m in league.matches()[before.matches :][:2] if not m.void] == []
    assert [m.id for m in league.matches()[:4] if m.void] == []
    assert format_ == "swiss" or league.board().standings == before.standings


def test_a_rematch_in_the_closing_run_is_played_and_verifies(tmp_path):
    with pytest.raises(UsageError, match="there is no match 1 stored"):
        graded(contest(tmp_path, rematch={1: "too early"}))
    graded(contest(tmp_path))
    graded(config := contest(tmp_path, rematch={1: "the machine was down"}))
    assert [match.id for match in open_results(config).matches() if match.void] == [1, 2]
    assert "The seed gives all 7 deals" in harness("verify", config).stdout
    with pytest.raises(UsageError, match="no match 1 after --fresh"):
        run_tournament(config, fresh=True, jobs=1)

    names, closing = {}, open_results(config).overview().closing
    exec(dict(blocks((ROOT / "docs" / "appeals.md").read_text()))["python"], names)
    first, seed = exported(config)[2], load_config(config).seed
    assert names["deal_seed"](seed, first, is_contest=True, closing=closing) == first["seed"]


@pytest.mark.slow
def test_the_public_site_does_not_depend_on_real_names(tmp_path):
    formats = ["swiss", "knockout", "gauntlet", "ladder"]
    divisions = [LEAGUE, FINAL, *(LEAGUE | {"name": each, "format": each} for each in formats)]
    aliases = ["Wren", "Lynx", "Twin", "Otter", "Heron", "Broken", "Also broken", "Cheat"]
    sources = [*map(student, (1, 0.5, 0.5, 0, 0.8)), "(", "((", student(0.9)]
    names = [f"real{letter}" for letter in "abcdefgh"]

    def site(folder, names):
        unexecutable(
            folder / "handins", {f"{n}.py": s for n, s in zip(names, sources, strict=True)}
        )
        rows = sorted(map(",".join, zip(names, aliases, strict=True)))
        unexecutable(folder, {"names.csv": "\n".join(rows)})
        submissions = {"folder": "handins", "aliases": "names.csv"}
        settings = {"submissions": submissions, "disqualified": {names[-1]: "a private reason"}}
        config = contest(folder, divisions, {}, **settings)
        harness("tournament", config)
        harness("report", config, "--output", folder / "site", "--show-seed", "--replays", 12)
        return {
            str(path.relative_to(folder)): without_times(path.read_text())
            for path in (folder / "site").rglob("*.html")
        }

    one, other = site(tmp_path / "one", names), site(tmp_path / "other", names[::-1])
    assert one == other
    assert not re.search("real[a-h]\\b|a private reason", "".join(one.values()))


def without_times(page):
    page = re.sub(r'(?s)<section id="timing".*?</section>', "", page)
    return re.sub(r'"(ms|micros)":[\d.e-]+|[\d.]+ ms|\d{4}-\d\d-\d\d[^<"]*', "", page)


@pytest.mark.slow
def test_feedback_is_true_after_every_change(tmp_path):
    skills = SKILLS | {"crash": "1 / (message['id'] < 2)"}

    def pages(**settings):
        config = contest(tmp_path, [LEAGUE, FINAL], {}, bench_after=2, **settings)
        run_tournament(config, jobs=1)
        return feedback(config)

    contest(tmp_path, skills=skills)
    unexecutable(tmp_path, {"feedback/notes/index.html": "<title>Feedback for me"})
    first = pages()
    assert "winner" in first["ann"]
    assert "The program is ann.py. Nothing was left out." in first["ann"]
    assert "Place 1 of 4." in first["ann"]
    assert "1 s5 s10 s1,024 MB" in first["ann"]
    assert "provisional" in first["ann"]
    assert "It is benched in league" in first["crash"]
    assert not re.search(r" --\w", first["crash"])

    during = pages(disqualified={"ann": "typo"})
    assert "final" in during["cat"].partition("Screening")[0]
    config = contest(tmp_path, [LEAGUE, FINAL], {}, disqualified={"ann": "We will talk to bob"})
    assert "We will talk to bob" in feedback(config)["ann"]
    assert pages() == first

    for name in ("ann", "cat"):
        (tmp_path / "handins" / f"{name}.py").unlink()
    last = pages(disqualified={"ann": "gone"})
    assert last.keys() == {"ann", "bob", "crash", "notes"}
    assert "winner" not in last["ann"]
    assert not (tmp_path / "feedback" / "cat").exists()


SECRETS = {
    "seed": "secret-seed",
    "database": "secret.db",
    "submissions": {"folder": "handins", "aliases": "secret.csv", "dependencies": True},
    "bots": {
        "greedy": {"command": "builtin:greedy@square_worth=5.5", "env": {"KEY": "secret"}},
        "secret-bot": "handins/ann.py",
    },
    "disqualified": {"ann": "secret"},
    "rematch": {3: "secret"},
    "time": {"move": "250ms"},
    "memory": "300MB",
    "thresholds": [
        {"division": "league", "beats": bot, "share": 0.6, "points": 1}
        for bot in ("greedy", "secret-bot")
    ],
}


def test_a_handout_has_the_rules_and_no_secret(tmp_path):
    groups = LEAGUE | {"name": "group", "bots": ["ann", "secret-bot"], "time": {"bank": "0s"}}
    config = load_config(contest(tmp_path, [LEAGUE, groups, FINAL], **SECRETS))
    text = handout(config)
    assert not re.search(r"secret|\bann\b|handins", text)
    (tmp_path / "student").mkdir()
    (tmp_path / "student" / "rules.yaml").write_text(text)
    rules = load_config(tmp_path / "student" / "rules.yaml")
    assert [each._replace(bots=()) for each in rules.divisions] == [
        each._replace(bots=()) for each in config.divisions
    ]
    assert (rules.resources, rules.submissions.dependencies) == (config.resources, True)
    assert rules.contest.thresholds == config.contest.thresholds[:1]
    assert yaml.safe_load(text)["bots"] == {"greedy": "builtin:greedy@square_worth=5.5"}


@needs("bwrap")
@pytest.mark.slow
def test_check_bot_takes_the_very_file_as_the_contest_would(tmp_path):
    config = contest(tmp_path, sandbox=True, time={"move": "300ms", "bank": "0s"})
    (folder := tmp_path / "student").mkdir()
    (folder / "rules.yaml").write_text(harness("handout", config).stdout)

    def check(files, status):
        zipped(folder / "bot.zip", files)
        said = harness("check-bot", "bot.zip", "--config", "rules.yaml", cwd=folder, status=status)
        return said.stdout + said.stderr

    good = check({"mine/agent.py": student(1), "mine/shot.png": ""}, 0)
    assert "The program is agent.py. Left out: shot.png." in good
    assert "read-only in the sandbox" in check({"a.py": student(1, before="open('x', 'w')")}, 1)
    slow = check({"a.py": student("time.sleep(1) or 1")}, 1)
    assert "no reply in 300 ms" in slow
    assert "--move-time" not in slow
    assert "could be a.py or b.py" in check({"a.py": student(1), "b.py": student(0)}, 2)
    assert json.loads(harness("screen", config, "--json").stdout)["bots"][0]["main"] == "ann.py"
