"""The exports that a learner reads, and the guide that learns from them."""

import csv
import json
import shutil

import pytest

from harness import envs
from tests.support.bots import noting, write
from tests.support.cli import ROOT, exported, harness, write_config
from tests.support.guides import follow
from tests.support.processes import misbehaving

LOGGING = noting("''").replace(
    '    if "id"', '    print(json.dumps(message), file=open(sys.argv[1], "a"))\n    if "id"'
)


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    folder = tmp_path_factory.mktemp("league")
    write(folder, {"bot/logs.py": LOGGING})
    bots = {
        # Their labels are pinned, since the deals follow from them and the paths here vary.
        "=logs": {"command": f"bot/logs.py {folder / 'sent.log'}", "version": 1},
        "greedy": "builtin:greedy",
        "cheats": {"command": misbehaving("cheats"), "version": 1},
    }
    divisions = [{"game": g, "players": 3, "matches_per_bot": 3} for g in ("modern_art", "blokus")]
    harness(
        "tournament", config := write_config(folder, bots, divisions), "--jobs", 1, "--no-bench"
    )
    return config


def test_exported_decisions_are_what_the_bot_was_sent(league):
    sent = list(map(json.loads, league.with_name("sent.log").read_text().splitlines()))
    decisions = exported(league, "--format", "decisions", "--bot", "=logs")
    asked = [message for message in sent if message["type"] == "act"]
    assert len(asked) > 300
    for message, decision in zip(asked, decisions, strict=True):
        for part in ("turn", "events", "view", "legal"):
            assert decision[part] == message[part]
        last = message["legal"][-1]
        assert decision["action"] == last or decision["action"] | {"max": last["max"]} == last
    ends = [message for message in sent if message["type"] == "end"]
    for end, decision in zip(ends, {d["match"]: d for d in decisions}.values(), strict=True):
        seat = decision["seat"]
        assert (decision["score"], decision["rank"]) == (end["scores"][seat], end["ranks"][seat])


def test_a_stand_ins_decisions_are_marked(league):
    decisions = exported(league, "--format", "decisions", "--match", 1)
    assert [each["decision"] for each in decisions] == list(range(1, len(decisions) + 1))
    (fault,) = exported(league, "--match", 1)[0]["faults"]
    assert [each["by_stand_in"] for each in decisions] == [
        each["bot"] == "cheats" and each["decision"] >= fault["decision"] for each in decisions
    ]


def test_seats_are_a_csv_with_a_row_for_each(league, tmp_path):
    def rows(*flags):
        text = harness("export", league, "--format", "seats", *flags).stdout
        return list(csv.DictReader(text.splitlines()))

    assert [(int(r["match"]), r["bot"].lstrip("'"), int(r["score"])) for r in rows()] == [
        (match["id"], *seat)
        for match in exported(league)
        for seat in zip(match["bots"], match["scores"], strict=True)
    ]
    assert {(r["bot"], r["fault"]) for r in rows("--bot", "cheats")} == {("cheats", "illegal")}
    assert {r["bot"] for r in rows("--bot", "=logs")} == {"'=logs"}
    rows("--output", tmp_path)
    assert len(list(csv.DictReader((tmp_path / "1.csv").read_text().splitlines()))) == 3
    assert "did you mean greedy" in harness("export", league, "--bot", "gredy", status=2).stderr


@pytest.mark.slow
def test_the_guide_to_training_goes_as_it_says(tmp_path):
    shutil.copytree(ROOT / "examples" / "imitation", tmp_path, dirs_exist_ok=True)

    def run_or_find(code):
        if "run(Pupil)" in code:
            assert code == (tmp_path / "pupil" / "bot.py").read_text()
        elif "sb3_contrib" not in code:
            exec(code, {})

    assert "Better: pupil beats greedy." in follow("training.md", tmp_path, python=run_or_find)
    page = (ROOT / "docs" / "environments.md").read_text()
    for game in ("blokus", "modern_art"):
        for name in [*envs.__all__, *envs.make_encoder(game).layout]:
            assert f"`{name}" in page
