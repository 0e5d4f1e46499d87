"""A whole contest, from untidy hand-ins to grades, with and without being killed on the way."""

import csv
import hashlib
import json
import re
import shutil
from types import SimpleNamespace

import pytest

from harness.storage.store import read_store
from tests.support.cli import exported, harness, needs, start_harness, wait_until
from tests.support.hand_ins import (
    DUO,
    SYNTAX_ERROR,
    Link,
    by_bot,
    standings,
    student,
    tarred,
    unexecutable,
    write_contest,
    zipped,
)
from tests.web.support import site_text

pytestmark = needs("bwrap", "gcc", "node")

SLOW = {"time": {"move": "7s"}}
DIVISIONS = [
    DUO | SLOW | {"name": "league", "matches_per_bot": 18},
    DUO
    | SLOW
    | {"name": "final", "format": "knockout", "matches_per_bot": 8}
    | {"qualify": {"from": "league", "top": 4}},
]
BROKEN = {
    "broken-c": "it could not be built",
    "climber": "leads out of the archive",
    "damaged": "damaged",
    "empty": "no files",
    "needy": "No module named",
    "essay": "no program",
    "house": "house bot",
    "typo": "SyntaxError",
    "which": "could be a.py or b.py",
}
JAVASCRIPT = """require("readline").createInterface({input: process.stdin}).on("line", (line) => {
  const {id, legal} = JSON.parse(line);
  if (id) console.log(JSON.stringify({id, action: legal?.[0], reuse: true}));
});"""


def bot(name, skill, **more):
    return student(skill, f"secret-{name}", **more)


def hand_in_first_night(folder):
    unexecutable(
        folder,
        {
            "alice/bot.py": bot("alice", 1),
            "alice/Bot.YML": "command: python3 bot.py\r\nauthor: Alice\r\nversion: 1\r\n",
            "bob.py": bot("bob", 0.9),
            "copycat.py": bot("bob", 0.9).replace("\n", "\r\n"),
            "erin/run.sh": "#!/bin/sh\r\nexec python3 src/play.py\r\n",
            "erin/bot.yaml": "command: ./run.sh\ntime: {move: 1h}\nmemory: 64GB\n",
            "erin/src/play.py": bot("erin", 0.5),
            "Zoë 李.js": JAVASCRIPT,
            "broken-c/main.c": "int main() { return nothing }\n",
            "typo.py": SYNTAX_ERROR,
            "essay.pdf": "%PDF",
            "damaged.zip": "PK, but no more",
            "house/bot.yaml": "command: builtin:strong\n",
            "which/a.py": bot("which", 0.1),
            "which/b.py": bot("which", 0.2),
            "empty/.DS_Store": "",
            "gina/bot.py": "import helper",
            "gina/bot.yaml": "command: bot.py",
            "gina/helper.py": bot("gina", 0.2),
            "needy.py": "import not_installed_anywhere",
            "crasher.py": bot("crasher", "1 / (message['id'] < 3)"),
            ".DS_Store": "",
        },
    )
    mac = {"__MACOSX/carol/._main.py": "\0", "carol/.DS_Store": "\0"}
    zipped(folder / "carol.zip", {"carol/carol/main.py": bot("carol", 0.8)} | mac)
    tarred(folder / "dave.tar.gz", {"d/bot.py": bot("dave", 0.7), "d/env/python": Link("/bin/sh")})
    zipped(folder / "Frank_17_assignsubmission_file_" / "bot.ZIP", {"bot.py": bot("frank", 0.4)})
    russian = {"бот/bot.yaml": "command: игрок.py", "бот/игрок.py": bot("ivan", 0.3)}
    zipped(folder / "Иван.zip", russian, "utf-8")
    zipped(folder / "climber.zip", {"bot.py": bot("climber", 1), "../../escaped.py": ""})
    unexecutable(folder.parent, {"names.csv": "\ufeffName;Alias\r\nalice;Heron\r\nbob;Otter\r\n"})


def digest_of(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(p, p.stat().st_mode, hashlib.sha256(p.read_bytes()).digest()) for p in files]


def stored_in(config, name):
    with read_store(config.with_suffix(".db")) as store:
        return sum(match.division.name == name for match in store.matches())


def kill_in_each_stage(config, stages):
    for stage in stages:
        before = stored_in(config, stage)
        with start_harness("tournament", config) as run:
            if stage == "admission":
                assert any("Building and starting" in line for line in run.stderr)
            else:
                wait_until(lambda s=stage, n=before: stored_in(config, s) > n)
            assert run.poll() is None, f"{stage} is too short to be killed"
            run.kill()
            run.communicate()


def three_nights(folder, is_disturbed):
    """Gives what each run said, with the matches and standings that it left."""
    hand_ins, nights = folder / "handins", {}

    def night(name, stages, **settings):
        submissions = {"folder": "handins", "aliases": "names.csv"}
        settings |= {"submissions": submissions, "overall": {"league": 1, "final": 2}}
        config = write_contest(folder, DIVISIONS, bench_after=4, **settings)
        originals = digest_of(hand_ins)
        kill_in_each_stage(config, stages * is_disturbed)
        said = harness("tournament", config).stderr
        assert digest_of(hand_ins) == originals
        nights[name] = SimpleNamespace(said=said, matches=exported(config), table=standings(config))
        nights[name].config = config

    hand_in_first_night(hand_ins)
    night("first", ["admission", "league", "final"])
    unexecutable(hand_ins, {"typo.py": bot("typo", 0.95), "bob.py": SYNTAX_ERROR})
    night("second", ["league", "final"])
    night("third", ["league", "final"], disqualified={"alice": "colluded", "dave": "too"})
    shutil.copy(folder / "contest.db", folder / "third.db")
    night("undone", [])
    return nights


def field(night, division):
    (board,) = [each for each in night.table["divisions"] if each["name"] == division]
    return by_bot(board["standings"])


@pytest.mark.slow
def test_the_whole_job(tmp_path):
    """One test, so that only one worker plays the contest."""
    nights = three_nights(tmp_path / "undisturbed", is_disturbed=False)
    untidy_hand_ins_play_and_broken_ones_are_excluded(nights["first"])
    a_mended_one_joins_and_a_broken_one_plays_on(nights["first"], nights["second"])
    a_disqualification_voids_and_can_be_undone(nights)
    every_submission_gets_a_grade(nights["undone"])
    feedback_holds_nothing_of_anyone_else(nights["undone"].config, tmp_path / "feedback")
    the_site_has_only_aliases(nights["undone"].config, tmp_path / "site")
    harness("verify", nights["undone"].config)
    for name, night in three_nights(tmp_path / "killed", is_disturbed=True).items():
        assert night.matches == nights[name].matches, name
        assert without_drawn_aliases(night.table) == without_drawn_aliases(nights[name].table), name


def without_drawn_aliases(table):
    """Each database draws a secret of its own, from which it makes up the missing aliases."""
    return json.loads(re.sub(r"entrant [0-9a-f]{6}", "entrant", json.dumps(table)))


def untidy_hand_ins_play_and_broken_ones_are_excluded(night):
    reasons = {row["bot"]: row["reason"] for row in night.table["excluded"]}
    assert reasons.keys() == BROKEN.keys()
    for name, words in BROKEN.items():
        assert words in reasons[name]
    league = field(night, "league")
    assert len(league) == 11
    assert [name for name, row in league.items() if row["faults"]] == ["crasher"]
    assert night.table["identical"] == [["bob", "copycat"]]
    assert "unknown key `author`" in night.said
    assert league["alice"]["version"] != "1"
    assert league["erin"]["time"] == {}
    best = sorted(league, key=lambda name: league[name]["rank"])[:4]
    assert field(night, "final").keys() == {*best}
    first_table = next(match for match in night.matches if match["division"] == "final")
    assert {*first_table["bots"]} == {best[0], best[3]}
    assert not list(night.config.parents[1].rglob("escaped.py"))


def a_mended_one_joins_and_a_broken_one_plays_on(first, second):
    assert field(second, "league")["typo"]["matches"] >= 18
    version = field(first, "league")["bob"]["version"]
    assert field(second, "league")["bob"]["version"] == version
    assert f"bob plays on as its earlier version {version}" in second.said
    assert by_bot(second.table["earlier_versions"]).keys() == {"bob"}
    assert by_bot(second.table["excluded"]).keys() == BROKEN.keys() - {"typo"}


def a_disqualification_voids_and_can_be_undone(nights):
    second, third, undone = (nights[name] for name in ("second", "third", "undone"))
    assert "alice" in field(second, "final")
    assert "alice" not in field(third, "league") | field(third, "final")
    assert len(field(third, "final")) == 4
    counted = [match for match in third.matches if not match["void"]]
    assert not any("alice" in match["bots"] for match in counted)
    assert any(m["division"] == "league" for m in third.matches[len(second.matches) :])
    for name, row in field(third, "league").items():
        own = [m for m in counted if m["division"] == "league" and name in m["bots"]]
        assert row["matches"] == len(own)
        assert row["matches"] >= 18 or row["benched"]
    for words in ("alice is disqualified: colluded", "kept but void", "it is played again"):
        assert words in third.said
    assert by_bot(third.table["overall"])["alice"]["points"] == 0
    assert standings(third.config.with_name("third.db")) == third.table

    assert "alice is no longer disqualified" in undone.said
    assert len(undone.matches) == len(third.matches) > len(second.matches)
    assert undone.matches[: len(second.matches)] == second.matches
    assert undone.table["overall"] == second.table["overall"]
    for division in ("league", "final"):
        assert field(undone, division) == field(second, division)


def every_submission_gets_a_grade(night):
    def printed(*flags):
        return harness("leaderboard", night.config, *flags).stdout

    rows = by_bot(csv.DictReader(printed("--format", "csv", "--division", "overall").splitlines()))
    assert len(rows) == 20
    league, final = field(night, "league"), field(night, "final")
    (winner,) = [name for name, row in final.items() if row["rank"] == 1]
    assert float(rows[winner]["points"]) == pytest.approx(
        2 + (13 - league[winner]["rank"]) / 12, abs=1e-3
    )
    assert (rows["essay"]["points"], rows["essay"]["league place"]) == ("0.0", "")
    assert (rows["erin"]["final place"], rows["alice"]["alias"]) == ("", "Heron")
    whole = csv.DictReader(printed("--format", "csv").splitlines())
    assert {row["bot"] for row in whole if row["division"] == "overall"} == rows.keys()
    for layout in ("table", "markdown"):
        overall = printed("--format", layout).partition("Overall")[2].partition("Excluded")[0]
        assert [name for name in rows if name[:5] not in overall] == []


def feedback_holds_nothing_of_anyone_else(config, folder):
    harness("feedback", config, "--output", folder)
    assert len(list(folder.glob("*/index.html"))) == 20
    for name in ("alice", "carol", "crasher"):
        text = site_text(folder / name)
        assert set(re.findall(r"secret-(\w+)", text)) == {name}
        assert f"note of secret-{name}" in text
        assert f"log of secret-{name}" in text
        assert "erin" not in re.findall(r"\w+", text)
    assert "ZeroDivisionError" in (folder / "crasher" / "index.html").read_text()
    assert "plays on as its earlier version" in (folder / "bob" / "index.html").read_text()
    assert "Mend the syntax error" in (folder / "bob" / "index.html").read_text()
    assert "nothing" in (folder / "broken-c" / "index.html").read_text()
    assert "unknown key `author`" in (folder / "alice" / "index.html").read_text()


def the_site_has_only_aliases(config, folder):
    for source in (config, config.with_suffix(".db")):
        harness("report", source, "--output", folder)
        text = site_text(folder)
        words = set(re.findall(r"\w+", text))
        assert {"Heron", "Otter", "Excluded"} <= words
        assert not words & {"alice", "bob", "carol", "Иван", "essay", "climber"}
        assert json.dumps("Иван")[1:-1] not in text
        assert "secret-" not in text
        assert harness("seed", config).stdout.strip() in text
        assert not list(folder.rglob(f"{hashlib.blake2b(b'alice', digest_size=6).hexdigest()}*"))
