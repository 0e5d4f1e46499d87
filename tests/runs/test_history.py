import json
import random
from types import SimpleNamespace

import pytest

import harness as api
from harness.runs.history import Commit, History, HistoryRun
from harness.versions.revisions import commits_between
from tests.support.bots import git, write
from tests.support.cli import harness, stored
from tests.web.support import MARKUP_NAME, elements

# It plays any of the largest pieces that fit, or of the smallest.
BOT = """import json, random, sys
for message in map(json.loads, sys.stdin):
    if message["type"] == "start":
        random.seed(message["seed"])
        print(json.dumps(dict(id=message["id"], reuse=True, omit=["view"])), flush=True)
    elif message["type"] == "act":
        action = %s(message["legal"], key=lambda move: move.count(",") + random.random())
        print(json.dumps(dict(id=message["id"], action=action)), flush=True)
"""
MANIFEST = "command: bot.py\ngames: [blokus]\n"
DUO = {"options": {"variant": "duo"}, "players": 2, "jobs": 1}


def commit(folder, subject, files):
    write(folder, files)
    git(folder, "init", "-q")
    git(folder, "add", "bot")
    git(folder, "commit", "-qm", subject, "--allow-empty")
    return git(folder, "rev-parse", "HEAD").strip()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    steps = {
        "syntax error": {"bot/bot.py": "(", "bot/bot.yaml": MANIFEST},
        "first": {"bot/bot.py": BOT % "max"},
        "readme": {"bot/README.md": "A bot"},
        "no build": {"bot/bot.yaml": MANIFEST + "build: 'false'"},
        MARKUP_NAME: {"bot/bot.yaml": MANIFEST, "bot/bot.py": BOT % "min"},
        "no manifest": {"bot/bot.yaml": "nonsense: 1"},
        "revert": {"bot/bot.yaml": MANIFEST, "bot/bot.py": BOT % "max"},
    }
    commits = {subject: commit(folder, subject, files) for subject, files in steps.items()}
    settings = DUO | {"matches": 16, "database": folder / "history.db"}
    result = api.history(f"{folder}/bot@HEAD~6..HEAD", **settings)
    return SimpleNamespace(folder=folder, commits=commits, settings=settings, result=result)


def test_it_rates_each_version_and_names_the_commit_that_hurt(project):
    revisions, commits = project.result["revisions"], project.commits
    assert [(each["subject"], each["commit"]) for each in revisions] == [
        pair for pair in commits.items() if pair[0] != "readme"
    ]
    assert project.result["skipped"] == [commits["readme"]]
    broken, first, unbuilt, hurt, unread, revert = revisions
    for each, cause in [(broken, "SyntaxError"), (unbuilt, "`false`"), (unread, "nonsense")]:
        assert (each["elo"], each["elo_interval"]) == (None, None)
        assert cause in each["problem"]
    assert (first["elo"], first["elo_interval"]) == (0, [0, 0])
    assert hurt["elo_interval"][0] <= hurt["elo"] < hurt["elo_interval"][1] < 0
    assert (hurt["verdict"], hurt["change"], hurt["matches"]) == ("worse", hurt["elo"], 16)
    assert (revert["version"], revert["elo"], revert["verdict"]) == (first["version"], 0, "better")


def test_the_report_draws_the_curve(project, tmp_path):
    harness("report", project.settings["database"], "--output", tmp_path, "--replays", 0)
    (page,) = (tmp_path / "divisions").iterdir()
    found = elements(page.read_text())
    first, hurt, revert = (
        each for each in found if each["tag"] == "circle" and each["cy"] != "50%"
    )
    assert first["cy"] == revert["cy"]
    assert float(hurt["cy"][:-1]) > float(first["cy"][:-1])
    classes = [each.get("class") for each in found]
    assert (classes.count("worse"), classes.count("broken"), classes.count("injected")) == (1, 3, 0)


@pytest.mark.slow
def test_a_later_call_plays_only_what_is_new(tmp_path):
    commit(tmp_path, "first", {"bot/bot.py": BOT % "max", "bot/bot.yaml": MANIFEST})
    commit(tmp_path, "second", {"bot/bot.py": BOT % "min"})
    database = tmp_path / "bot" / "history.db"

    def rate(revisions, matches=4, **settings):
        settings = DUO | {"against": ["builtin:random"], "database": database} | settings
        return api.history(f"{tmp_path}/bot@{revisions}", matches=matches, **settings)

    write(tmp_path, {"bot/.gitignore": "history.db*"})
    before = rate("HEAD~1..")
    assert stored(database) == 8
    git(tmp_path, "commit", "--amend", "-qm", "second, reworded")
    write(tmp_path, {"bot/bot.py": BOT % "max" + "# Edited\n"})
    git(tmp_path, "commit", "-qam", "third")
    after = rate("HEAD~2..HEAD")
    assert stored(database) == 12
    assert [each["elo"] for each in after["revisions"][:2]] == [
        e["elo"] for e in before["revisions"]
    ]
    assert after["revisions"][2]["elo"] == after["revisions"][0]["elo"]  # They had the same deals.
    longer = rate("HEAD~2..HEAD", matches=10)
    assert stored(database) == 30
    fresh = rate("HEAD~2..HEAD", matches=10, database=None, seed=before["seed"], jobs=2)
    for one, other in zip(longer["revisions"], fresh["revisions"], strict=True):
        assert one["elo_interval"] == other["elo_interval"]


@pytest.mark.slow
def test_the_command_survives_a_revision_that_always_crashes(tmp_path):
    commit(tmp_path, "first", {"bot/bot.py": BOT % "max", "bot/bot.yaml": MANIFEST})
    commit(tmp_path, "crash", {"bot/bot.py": "1 / 0"})
    commit(tmp_path, "small\x1b[2J", {"bot/bot.py": BOT % "min"})
    flags = ["bot@HEAD~2..HEAD", "--option", "variant=duo", "--matches", 16, "--database", "h.db"]
    said = harness("history", *flags, "--require", "not-worse", cwd=tmp_path, status=1).stdout
    assert "ZeroDivisionError" in said
    assert "\x1b" not in said
    assert stored(tmp_path / "h.db") == 10 + 16
    printed = json.loads(harness("history", *flags, "--json", cwd=tmp_path).stdout)
    assert [each["verdict"] for each in printed["revisions"]] == [None, None, "worse"]
    assert stored(tmp_path / "h.db") == 10 + 16


@pytest.mark.parametrize(
    "revisions, settings, word",
    [
        ("HEAD", {}, "range"),
        ("HEAD~1...HEAD", {}, "range"),
        ("HEAD..HEAD~1", {}, "ancestor"),
        ("nowhere..HEAD", {}, "nowhere"),
        ("--all..HEAD", {}, "--all"),
        ("HEAD~1..HEAD~1", {}, "no revision"),
        ("HEAD~1..HEAD", {"matches": 0}, "--matches"),
        ("HEAD~1..HEAD", {"max_matches": 1}, "--max-matches"),
    ],
)
def test_a_wrong_range_or_setting_is_refused(project, revisions, settings, word):
    with pytest.raises(api.UsageError, match=word):
        api.history(f"{project.folder}/bot@{revisions}", **settings)


def test_a_commit_that_undoes_a_broken_one_is_equal(tmp_path):
    commit(tmp_path, "first", {"bot/bot.py": BOT % "max", "bot/bot.yaml": MANIFEST})
    commit(tmp_path, "broken", {"bot/bot.yaml": "nonsense: 1"})
    commit(tmp_path, "revert", {"bot/bot.yaml": MANIFEST})
    result = api.history(f"{tmp_path}/bot@HEAD~2..HEAD", matches=2, **DUO)
    assert [each["verdict"] for each in result["revisions"]] == [None, None, "equal"]


def test_a_merge_counts_as_one_commit(tmp_path):
    commit(tmp_path, "root", {"bot/a": ""})
    git(tmp_path, "checkout", "-qb", "side")
    commit(tmp_path, "on the side", {"bot/b": ""})
    git(tmp_path, "checkout", "-q", "-")
    commit(tmp_path, "café", {"bot/c": ""})
    git(tmp_path, "merge", "-qm", "merge", "side")
    subjects = [subject for _, subject in commits_between(tmp_path, "HEAD~2", "HEAD")]
    assert subjects == ["root", "café", "merge"]
    assert [subject for _, subject in commits_between(tmp_path, "side", "HEAD")] == [
        "on the side",
        "merge",
    ]


def test_equal_revisions_are_seldom_said_to_hurt():
    rng, alarms = random.Random(1), 0
    for _ in range(100):
        commits = [Commit(str(number), "", name=str(number)) for number in range(10)]
        dealer = SimpleNamespace(
            opponents=["anchor"], seed="", conditions=SimpleNamespace(players=2)
        )
        run = HistoryRun(History(commits, [], "bot", [], "", 2, {}, ""), dealer, 0.02, 20)
        for each in commits:
            run._scores[each.name] = rng.choices([0, 0.5, 1], [1, 2, 1], k=20)
        alarms += any(each.verdict == "worse" for each in run.result().revisions)
    assert alarms <= 5
