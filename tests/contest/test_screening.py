"""Admission and `harness screen`."""

import json

import pytest

from tests.support.cli import harness, needs
from tests.support.hand_ins import (
    DUO,
    SYNTAX_ERROR,
    by_bot,
    standings,
    student,
    unexecutable,
    write_contest,
)

BLOKUS_ONLY = (
    "from harness.sdk import run\nfrom harness.bots.chance import RandomBot\nrun(blokus=RandomBot)"
)
BOTH_GAMES = [
    DUO | {"matches_per_bot": 2},
    {"game": "modern_art", "players": 3, "matches_per_bot": 3},
]


def screened(config, *flags, status=1):
    return by_bot(
        json.loads(harness("screen", config, "--json", *flags, status=status).stdout)["bots"]
    )


@needs("bwrap")
@pytest.mark.slow
def test_advice_fits_the_cause_under_the_contests_own_limits(tmp_path):
    causes = {
        "syntax": (SYNTAX_ERROR, "Mend the syntax error"),
        "module": ("import nowhere_to_be_found", "A module that it needs is missing"),
        "writes": ("open('state.txt', 'w')", "read-only in the sandbox"),
        "reads": ("open('Weights.bin')", "in the right letter case"),
        "leaves": ("pass", "Keep reading lines"),
        "prints": (student(1, before="print('hello')"), "Print everything else to stderr"),
        "slow": (student("time.sleep(5) or 1"), "no reply in 300 ms"),
    }
    files = {f"{name}.py": source for name, (source, _) in causes.items()}
    unexecutable(tmp_path / "handins", files | {"good.py": student(1)})
    found = screened(write_contest(tmp_path, time={"move": "300ms", "bank": "0s"}))
    assert [name for name, row in found.items() if row["passed"]] == ["good"]
    for name, (_, advice) in causes.items():
        assert [n for n, row in found.items() if advice in " ".join(row["problems"])] == [name]


def test_only_what_has_changed_is_screened_or_admitted_again(tmp_path):
    def counting(name, skill=1):
        log = f"print({name!r}, file=open({str(tmp_path / 'starts')!r}, 'a'), flush=True)"
        unexecutable(tmp_path / "handins", {f"{name}.py": student(skill, before=log)})

    def started(*command):
        (tmp_path / "starts").write_text("")
        harness(*command)
        return set((tmp_path / "starts").read_text().split())

    counting("a")
    counting("b")
    config = write_contest(tmp_path, sandbox=False)
    assert started("tournament", config, "--dry-run") == set()
    assert [started("screen", config) for _ in range(2)] == [{"a", "b"}, set()]
    assert [started("tournament", config) for _ in range(2)] == [{"a", "b"}, set()]
    counting("b", 0.5)
    assert started("screen", config) == {"b"}
    assert started("screen", config, "--again") == {"a", "b"}
    assert started("screen", write_contest(tmp_path, sandbox=False, memory="2GB")) == {"a", "b"}


def test_a_bot_plays_the_games_that_it_can_start_unless_an_earlier_version_did_more(tmp_path):
    def entered():
        table = standings(config)
        return [by_bot(board["standings"]) for board in table["divisions"]], table

    unexecutable(tmp_path / "handins", {"narrow.py": BLOKUS_ONLY, "wide.py": student(1)})
    config = write_contest(tmp_path, BOTH_GAMES, sandbox=False)
    assert "narrow plays only some of the games" in harness("tournament", config).stderr
    (blokus, art), _ = entered()
    assert (blokus.keys(), art.keys()) == ({"narrow", "wide"}, {"wide"})

    unexecutable(tmp_path / "handins", {"wide.py": BLOKUS_ONLY})
    for flags in ([], ["--fresh"]):
        assert (
            "wide plays on as its earlier version" in harness("tournament", config, *flags).stderr
        )
        assert entered()[0][1]["wide"]["version"] == art["wide"]["version"]


@pytest.mark.slow
def test_a_contest_with_nobody_to_play_is_no_error(tmp_path):
    final = DUO | {"name": "final", "format": "swiss", "qualify": {"from": "blokus-2p", "top": 4}}
    config = write_contest(tmp_path, [DUO, final], sandbox=False, overall={"final": 1})
    for files in ({}, {"typo.py": SYNTAX_ERROR}, {"alone.py": student(1)}):
        unexecutable(tmp_path / "handins", files)
        harness("tournament", config)
        harness("stats", config)
        harness("verify", config)
        harness("report", config, "--output", tmp_path / "site", "--replays", 1)
        harness("feedback", config, "--output", tmp_path / "feedback", "--replays", 1)
    assert [row["bot"] for row in standings(config)["overall"]] == ["alone", "typo"]


def test_the_version_that_plays_on_is_the_last_that_worked(tmp_path):
    divisions = [DUO | {"matches_per_bot": 2, "bots": ["greedy", "team", "absent"]}]
    config = write_contest(tmp_path, divisions, sandbox=False, bots={"greedy": "builtin:greedy"})
    versions = []
    for source in (student(1), student("1 / (message['id'] < 2)"), SYNTAX_ERROR):
        unexecutable(tmp_path / "handins", {"team.py": source})
        assert "lists absent, who has handed nothing in" in harness("tournament", config).stderr
        versions.append(by_bot(standings(config)["divisions"][0]["standings"])["team"]["version"])
    assert versions[0] == versions[2] != versions[1]
