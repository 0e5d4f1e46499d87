"""`harness check-bot`: each check against a tiny bot that fails only it."""

import json
import re
import shlex
import sys

import pytest

from tests.support.cli import ROOT, harness, harness_process, needs

DUO = ["--game", "blokus", "--option", "variant=duo"]
PATIENT = ["--move-time", "30s", "--startup-time", "60s"]
# A sound bot, with a place for one flaw in its loop and one after it.
BOT = """\
import json, os, sys, time
matches = 0
for line in sys.stdin:
    m = json.loads(line)
    kind, events, reply = m["type"], m.get("events", []), {{"id": m.get("id")}}
    if kind == "start":
        start, reply["reuse"] = m, True
        matches += 1
    elif kind == "act":
        reply["action"] = m["legal"][-1]
    {flaw}
    if "id" in m:
        print(json.dumps(reply), flush=True)
{afterwards}
"""
# Only a seat that dares is asked for an encore.
DARE = """\
from harness.games import Game, State

class Dares(State):
    def __init__(self):
        super().__init__()
        self.queue = [(seat, "dare") for seat in (0, 1) * 3]
    def to_act(self): return [seat for seat, _ in self.queue[:1]]
    def turn(self, seat): return {"phase": self.queue[0][1]}
    def legal(self, seat): return ["yes", "no"]
    def view(self, seat): return {}
    def scores(self): return [0, 0]
    def copy(self): raise NotImplementedError
    def apply(self, seat, action):
        self.queue[:1] = [(seat, "encore")] * (action == "yes")
        return action

class Dare(Game):
    name, title, players, usual_players = "dare", "Dare", range(2, 3), 2
    def new_state(self, players, options, deal): return Dares()

GAME = Dare()
"""


def write_bot(folder, flaw="pass", afterwards=""):
    (folder / "tiny.py").write_text(BOT.format(flaw=flaw, afterwards=afterwards))
    return f"{shlex.quote(sys.executable)} -S tiny.py"


def check(folder, bot, *flags, status=0, run=harness):
    return run("check-bot", bot, *PATIENT, *flags, cwd=folder, status=status).stdout


def titles(output, status):
    return re.findall(rf"^{status} +(.*?)(?: \(.*)?$", output, re.MULTILINE)


def prose(output):
    return " ".join(output.split())


@pytest.mark.parametrize(
    ("flaw", "title", "fix"),
    [
        ("assert all(e['type'] != 'forfeit' for e in events)", "a forfeit event", "a stand-in"),
        ("assert kind != 'start' or len(m) == 11", "unknown fields", "ignore the others"),
        ("assert len(m.get('view', '')) <= 4", "unknown fields", "ignore the others"),
        ("assert all(len(e) <= 5 for e in events)", "unknown fields", "ignore the others"),
        ("assert all('seat' in e or 'color' in e for e in events)", "unknown events", "skip those"),
        (
            "if 'id' not in m and kind != 'end': print('{}')",
            "unknown messages without an id",
            "Write nothing",
        ),
        (
            "if kind not in ('start', 'act'): reply = {}",
            "unknown messages with an id",
            '"id" alone',
        ),
        (
            "assert not {'forfeit', 'from_the_future'} <= {e['type'] for e in events}",
            "those five at once",
            "by itself",
        ),
        ("assert start['options']['scoring'] == 'basic'", "scoring=advanced", "stderr"),
        (
            "assert all(e['type'] != 'opening' or kind == 'end' for e in events)",
            "opening=4",
            "stderr",
        ),
    ],
)
@pytest.mark.slow
def test_a_flaw_fails_its_own_check_and_no_other(tmp_path, flaw, title, fix):
    output = check(tmp_path, write_bot(tmp_path, flaw), *DUO, status=1)
    assert titles(output, "FAIL") == [f"blokus: {title}"]
    assert fix in prose(output).partition("Fix:")[2]
    assert "tiny failed 1 check." in output


@pytest.mark.parametrize(
    "flaw",
    [
        "if kind == 'end': break",
        "if kind == 'end': print('bye')",
        "assert matches == 1 or not events",
    ],
)
def test_reuse_must_work_if_it_is_offered(tmp_path, flaw):
    output = check(tmp_path, write_bot(tmp_path, flaw), *DUO, status=1)
    assert titles(output, "FAIL") == ["reuse"]
    assert "match 2 of one process" in output


def test_a_fault_in_a_repeated_match_is_a_failure(tmp_path):
    bot = write_bot(tmp_path, "if kind == 'start': open(str(m['seed']), 'x')")
    assert "FAIL  blokus: deterministic (on a second run)" in check(tmp_path, bot, *DUO, status=1)


def test_a_bot_must_exit_when_its_input_ends(tmp_path):
    output = check(tmp_path, write_bot(tmp_path, afterwards="time.sleep(60)"), *DUO, status=1)
    assert titles(output, "FAIL") == ["exit at the end of input"]


@pytest.mark.parametrize(
    ("change", "title"),
    [
        (
            {"flaw": "if kind == 'act': reply['action'] = min(m['legal'], key=hash)"},
            "blokus: deterministic",
        ),
        ({"flaw": "if kind == 'act' and matches > 1: reply['action'] = m['legal'][0]"}, "reuse"),
        ({"afterwards": "input()"}, "exit at the end of input"),
    ],
)
def test_a_blemish_is_only_a_warning(tmp_path, monkeypatch, change, title):
    monkeypatch.setenv("PYTHONHASHSEED", "random")
    output = check(tmp_path, write_bot(tmp_path, **change), *DUO)
    assert titles(output, "warn") == [title]
    assert "with 1 warning" in output


def test_drawing_on_the_bank_is_a_warning(tmp_path):
    bot = write_bot(tmp_path, "if m.get('id') == 2: time.sleep(0.03)")
    output = check(tmp_path, bot, *DUO, "--move-time", "10ms", "--bank", "60s")
    assert titles(output, "warn") == ["move time"]


def test_a_timeout_ends_the_checks(tmp_path):
    bot = write_bot(tmp_path, "if kind == 'act': continue")
    output = check(tmp_path, bot, "--move-time", "50ms", "--bank", "0", status=1)
    assert titles(output, r"(?:ok|FAIL|skip)") == ["blokus: 2 players", "the other checks"]
    assert "Flush stdout" in output


def test_the_memory_limit_holds(tmp_path):
    bot = write_bot(tmp_path, "held = b'x' * (96 << 20); time.sleep(30)")
    output = check(tmp_path, bot, *DUO, "--memory", "64MB", status=1)
    assert "memory: tiny" in output


def test_shared_green_is_reached_and_the_failure_can_be_debugged(tmp_path):
    flaw = "if start['players'] == 3 and m.get('turn') == {'color': 3}: reply['action'] = 'pass'"
    bot = write_bot(tmp_path, flaw)
    output = check(tmp_path, bot, "--game", "blokus", "--save", "failed.json", status=1)
    assert titles(output, "FAIL") == ["blokus: 3 players"]
    again = harness("debug", "failed.json", "--bot", bot, cwd=tmp_path, status=1)
    assert "there is no pass" in again.stdout


def test_every_table_and_phase_is_reached_in_lines_that_keep_the_promises(tmp_path):
    check(tmp_path, write_bot(tmp_path, f"open('{tmp_path}/seen.log', 'a').write(line)"))
    lines = (tmp_path / "seen.log").read_text().splitlines()
    messages = list(map(json.loads, lines))
    assert {(m["game"], m["players"]) for m in messages if "game" in m} == {
        *(("blokus", players) for players in (2, 3, 4)),
        *(("modern_art", players) for players in (3, 4, 5)),
    }
    values = {value for m in messages for value in m.get("options", {}).values()}
    assert values >= {"duo", "advanced", 4, "boxed", "split"}
    assert len({m["turn"]["phase"] for m in messages if "phase" in m.get("turn", {})}) == 7
    ids = [m["id"] for m in messages if "id" in m]
    assert all(now in (1, before + 1) for before, now in zip([0, *ids], ids, strict=False))
    for line, message in zip(lines, messages, strict=True):
        assert line.isascii()
        assert line.startswith(f'{{"type":"{message["type"]}",' + '"id"' * ("id" in message))
        assert "legal" not in list(message)[:-1]


def test_an_added_game_is_checked_and_an_avoided_decision_is_reported(tmp_path, monkeypatch):
    (tmp_path / "dare.py").write_text(DARE)
    (package := tmp_path / "dare-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: dare\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[harness.games]\ndare = dare:GAME\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    output = check(tmp_path, write_bot(tmp_path), "--game", "dare", run=harness_process)
    assert titles(output, "warn") == ["dare: every kind of decision"]
    assert "(never met encore)" in output
    assert {"dare: 2 players, seat 0", "reuse"} < set(titles(output, "ok"))


def test_a_bot_claims_the_games_of_its_manifest_or_else_all(tmp_path):
    bot = write_bot(tmp_path, "assert start['game'] == 'modern_art'")
    output = check(tmp_path, bot, status=1)
    assert titles(output, "FAIL") == ["blokus: 2 players"]
    assert "list its `games`" in prose(output)
    (tmp_path / "bot.yaml").write_text(json.dumps({"command": bot, "games": "modern_art"}))
    assert "blokus" not in check(tmp_path, ".")
    assert "not blokus" in harness("check-bot", tmp_path, "--game", "blokus", status=2).stderr


def test_what_a_bot_writes_stays_text(tmp_path):
    bot = write_bot(tmp_path, r"print('\x1b]0;a\x07', file=sys.stderr); print('\x1b[2J')")
    output = check(tmp_path, bot, *DUO, status=1)
    assert r"\x1b]0;a\x07" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        ("command: ./absent", "there is no file"),
        ("{command: ./bot, build: 'echo line 3: no such type; exit 1'}", "line 3: no such type\n"),
    ],
)
def test_a_bot_that_cannot_be_built_or_started_is_a_usage_error(tmp_path, manifest, complaint):
    (tmp_path / "bot.yaml").write_text(manifest)
    assert complaint in harness("check-bot", tmp_path, status=2).stderr


@needs("bwrap")
def test_the_sandbox_is_used_if_asked_for(tmp_path):
    bot = write_bot(tmp_path, "assert not os.access('.', os.W_OK)")
    check(tmp_path, bot, *DUO, "--sandbox")
    check(tmp_path, bot, *DUO, status=1)


def test_the_bot_in_the_protocol_passes(tmp_path):
    code = re.search(r"```python\n(.*?)```", (ROOT / "protocol.md").read_text(), re.DOTALL)[1]
    (tmp_path / "bot.py").write_text(code)
    output = check(tmp_path, "bot.py")
    assert (titles(output, "warn"), titles(output, "skip")) == ([], [])
    assert "reuse" in titles(output, "ok")


def test_reuse_is_skipped_if_it_is_not_offered(tmp_path):
    output = check(tmp_path, write_bot(tmp_path, "reply.pop('reuse', None)"), *DUO)
    assert (titles(output, "warn"), titles(output, "skip")) == ([], ["reuse"])


def test_a_house_bot_passes_in_the_games_that_it_plays(tmp_path):
    output = check(tmp_path, "builtin:collector")
    assert "blokus" not in output
    assert "modern_art: every kind of decision" in titles(output, "ok")
