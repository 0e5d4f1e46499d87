"""`harness blunders`, and the commands that read what it saves."""

import json
import re
import sys
from types import SimpleNamespace

import pytest

import harness as api
from harness.api.blunders import retest_positions
from harness.authoring.blunders.saved import add_findings, read_findings
from harness.authoring.blunders.selection import Selection
from harness.reporter import Reporter
from harness.sdk import Bot
from harness.storage.store import read_store
from tests.support.bots import contents, noting, write
from tests.support.cli import ROOT, harness, house_bots, write_config
from tests.support.cluster import Cluster
from tests.support.matches import house, play
from tests.support.simulated import League
from tests.web.support import embedded_replay

QUICK = ["--playouts", 200, "--judge", "builtin:strong --effort 1"]
# It bids its parameter whenever it has 100 or more, and otherwise takes the first legal action.
RASH = """
from harness.sdk import Bot, run

class Rash(Bot):
    def act(self, decision):
        last = decision.legal[-1]
        if last["type"] == "bid" and decision.view["money"] >= 100 and self.params["bid"]:
            return {"type": "bid", "amount": max(last["amount"], self.params["bid"])}
        return decision.legal[0]

run(Rash)
"""
MANIFEST = "{command: bot.py, games: [modern_art], params: {bid: 95}}"


def beginning(record, path, decisions):
    """Save a match's first decisions, which are quicker to look through."""
    api.Match.of(record).save(path)
    saved = json.loads(path.read_text())
    for name in ("seats", "actions", "micros", "by_stand_in"):
        del saved["play"][name][decisions:]
    path.write_text(json.dumps(saved))
    return path


@pytest.fixture(scope="module")
def rash(tmp_path_factory):
    """A folder with the bot, a match of its, and its blunders as they are printed and saved."""
    folder = tmp_path_factory.mktemp("rash")
    write(folder, {"rash/bot.py": RASH, "rash/bot.yaml": MANIFEST})
    match = api.play_match(
        "modern_art", ["builtin:greedy", folder / "rash", "builtin:bold"], seed=1
    )
    match.save(folder / "match.json")
    flags = ["--bot", "rash", *QUICK, "--playouts", 400, "--save", "saved.json", "--json"]
    printed = json.loads(harness("blunders", "match.json", *flags, cwd=folder).stdout)
    return SimpleNamespace(folder=folder, match=match, printed=printed, saved=folder / "saved.json")


def test_it_lists_the_worst_first_and_repeats_itself_with_any_number_of_jobs(rash):
    listed = rash.printed["blunders"]
    assert [each["loss"] for each in listed] == sorted((e["loss"] for e in listed), reverse=True)
    assert {"type": "bid", "amount": 95} in [each["played"] for each in listed]
    for each in listed:
        decision = rash.match.decisions()[each["decision"] - 1]
        assert (decision.bot, decision.action) == ("rash", each["played"])
    total = sum(each["loss"] for each in listed)
    assert sum(each["loss"] for each in rash.printed["phases"]) == pytest.approx(total)
    settings = {"judge": "builtin:strong --effort 1", "playouts": 400, "jobs": 1}
    assert api.blunders(rash.folder / "match.json", "rash", **settings) == rash.printed


def test_a_saved_blunder_is_judged_by_the_value_of_the_new_answer(rash, tmp_path):
    overbids = [
        each for each in read_findings(rash.saved) if each.blunder.played.get("amount") == 95
    ]
    add_findings(tmp_path / "one.json", overbids[-1:])

    def retested(bid):
        bot = f"{rash.folder / 'rash'}@bid={bid}"
        _, (result,) = retest_positions(bot, tmp_path / "one.json", None, {}, Reporter())
        assert result.answer not in (result.finding.blunder.played, result.finding.blunder.better)
        return result.is_mended

    assert not retested(94)
    assert retested(2)


def test_the_suite_fails_while_a_blunder_is_still_made(rash):
    count = len(rash.printed["blunders"])
    said = harness(
        "check-bot", "rash", "--positions", "saved.json", cwd=rash.folder, status=1
    ).stdout
    assert f" {count} of {count} " in said


def test_a_fault_in_a_saved_position_is_a_failure(rash, tmp_path):
    add_findings(tmp_path / "one.json", read_findings(rash.saved)[:1])
    write(tmp_path, {"bot.py": noting("1 / 0")})
    said = harness("check-bot", "bot.py", "--positions", "one.json", cwd=tmp_path, status=1).stdout
    assert "ZeroDivisionError" in said


def test_saving_adds_to_a_file_and_never_overwrites_another_kind(rash, tmp_path):
    findings, path = read_findings(rash.saved), tmp_path / "saved.json"
    assert add_findings(path, findings[:2]) == 2
    assert add_findings(path, findings[1:]) == len(findings)
    assert read_findings(path) == findings
    record = rash.folder / "match.json"
    before = record.read_bytes()
    with pytest.raises(api.UsageError, match=r"match\.json"):
        api.blunders(record, "rash", save=record)
    assert record.read_bytes() == before


@pytest.mark.parametrize(
    "old, new",
    [
        ('"format":1', '"format":2'),
        ('"rules_version":1', '"rules_version":99'),
        ('"seat":1', '"seat":0'),
        ('"players":3', '"players":9'),
        ('"game":"modern_art"', '"game":"chess"'),
        ('"deck":"rulebook"', '"deck":"marked"'),
        ('"amount":95', '"amount":9500'),
        ('"loss":', '"loss":-'),
        ('"history":[', '"history":[{"type":"buy"},'),
        ("\n]", ",\n]"),
    ],
)
def test_a_damaged_file_is_refused(rash, tmp_path, old, new):
    assert old in rash.saved.read_text()
    (tmp_path / "bad.json").write_text(rash.saved.read_text().replace(old, new))
    with pytest.raises(api.UsageError, match=r"bad\.json"):
        read_findings(tmp_path / "bad.json")


def test_a_file_that_an_editor_saved_again_is_read(rash, tmp_path):
    text = json.dumps(json.loads(rash.saved.read_text()), indent=2, sort_keys=True)
    (tmp_path / "again.json").write_text(text, encoding="utf-16", newline="\r\n")
    assert read_findings(tmp_path / "again.json") == read_findings(rash.saved)


def test_the_replay_shows_a_seat_only_its_own_blunders(rash, tmp_path):
    flags = ["--blunders", rash.saved, "--html", tmp_path / "match.html"]
    harness("replay", rash.folder / "match.json", *flags)
    data = embedded_replay((tmp_path / "match.html").read_text())
    marked = {
        n: step["blunder"]["better"] for n, step in enumerate(data["steps"]) if "blunder" in step
    }
    assert marked == {each["decision"]: each["better"] for each in rash.printed["blunders"]}
    seen = [sum("blunder" in data["seatSteps"][n] for n in own) for own in data["seats"]]
    assert seen == [0, len(marked), 0]


def test_it_takes_the_losses_of_the_latest_version(tmp_path):
    league = League(tmp_path, 2, 2, matches_per_bot=8)
    league.run()
    league.bots["b0"]["version"] = 2
    league.run()
    with read_store(tmp_path / "league.db") as store:

        def taken(name, with_wins):
            return [m.id for m in Selection(name, None, store.divisions).latest(store, with_wins)]

        lost = [m.id for m in store.matches() if not m.was_won_by("b0")]
        assert taken("b0", True) == list(range(16, 8, -1))
        assert taken("b0@1", True) == list(range(8, 0, -1))
        assert taken("b0", False) == [number for number in lost[::-1] if number > 8] != []


@pytest.mark.parametrize(
    "settings, word",
    [
        ({"seat": 0}, "seat 0"),
        ({"match": 7}, "one match"),
        ({"playouts": 1}, "--playouts"),
        ({"max_matches": 0}, "matches"),
        ({"judge": "builtin:blocker"}, "--judge"),
        ({"judge": Bot}, "class"),
        ({"jugde": "builtin:greedy"}, "judge"),
    ],
)
def test_wrong_settings_are_refused(rash, settings, word):
    with pytest.raises(api.UsageError, match=word):
        api.blunders(rash.folder / "match.json", "rash", **settings)


def test_a_judge_that_faults_ends_the_run_and_keeps_its_state(rash, tmp_path):
    source = noting("1 / 0", before="open('learned/seen', 'w')")
    write(tmp_path, {"bot.py": source, "bot.yaml": "{command: bot.py, state: learned}"})
    before = contents(tmp_path)
    with pytest.raises(api.HarnessError, match="ZeroDivisionError"):
        api.blunders(rash.folder / "match.json", "rash", judge=tmp_path)
    assert contents(tmp_path) == before


def test_an_engine_that_remembers_its_own_moves_can_judge(tmp_path):
    record = play("blokus", [house("greedy"), house("greedy")], variant="duo")
    path = beginning(record, tmp_path / "match.json", 6)
    judge = f"gtp:{sys.executable} {ROOT / 'tests/support/gtp_engine.py'}"
    found = api.blunders(path, "bot1", judge=judge, playouts=200)
    assert (found["decisions"], found["differences"]) == (3, 3)


@pytest.mark.slow
def test_a_game_with_no_analyst_takes_part(tmp_path, with_third_game):
    write(tmp_path, {"three.py": noting(0), "one.py": noting(0).replace("[-1]", "[0]")})
    bots = {"three": "three.py"} | house_bots("random")
    config = write_config(
        tmp_path, bots, [{"game": "lowest_unique", "players": 2, "matches_per_bot": 2}]
    )
    harness("tournament", config)
    flags = ["--bot", "three", "--match", 2, "--judge", tmp_path / "one.py", "--json"]
    found = json.loads(harness("blunders", config, *flags).stdout)["blunders"]
    # Against a random pick, which it cannot have seen, 1 gains 2/3 of a point and 3 loses as much.
    assert [(each["match"], each["played"], each["better"]) for each in found] == [(2, 3, 1)] * 5
    assert all(low < 4 / 3 < high for low, high in (each["loss_interval"] for each in found))


@pytest.mark.slow
def test_a_cluster_finds_the_same(rash, tmp_path):
    flags = ["--bot", "rash", *QUICK, "--playouts", 400, "--json"]
    with Cluster(tmp_path) as cluster:
        cluster.add_workers("one")
        flags += ["--scheduler", cluster.address]
        assert (
            json.loads(harness("blunders", rash.folder / "match.json", *flags).stdout)
            == rash.printed
        )
        write(tmp_path, {"bot.py": noting("1 / 0")})
        flags += ["--judge", tmp_path / "bot.py"]
        said = harness("blunders", rash.folder / "match.json", *flags, status=1).stderr
    assert re.search("judge.*crash", said)
