"""The commands, as a user runs them."""

import csv
import io
import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from harness import open_results
from tests.support.cli import (
    exported,
    harness,
    house_bots,
    leaderboards,
    match_result,
    start_harness,
    write_config,
)
from tests.support.processes import misbehaving

HOSTILE = "=1+1;@x|<b>*_\x1b[31m[link](u)\u202e"
DUO = {"game": "blokus", "players": 2, "options": {"variant": "duo"}}
EMPTY_BOARD = DUO | {"options": {"variant": "duo", "opening": 0}}


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    bots = house_bots("random", "greedy") | {HOSTILE: "builtin:bold"}
    bots["cheat"] = {"command": misbehaving("cheats"), "games": "blokus"}
    divisions = [
        DUO | {"matches_per_bot": 8},
        {"game": "modern_art", "players": 3, "matches_per_bot": 30},
    ]
    config = write_config(tmp_path_factory.mktemp("league"), bots, divisions)
    config.write_text(config.read_text().replace("\\u001b", "\\e"))
    harness("tournament", config, "--jobs", 2)
    return config


def test_one_job_gives_the_same_matches_and_ratings_as_two(league, tmp_path):
    other = ["--database", tmp_path / "one.db"]
    harness("tournament", league, "--jobs", 1, *other)
    assert exported(league, *other) == exported(league)
    assert leaderboards(league, *other) == leaderboards(league)
    assert "Nothing left to play" in harness("tournament", league, *other).stderr


def test_the_machine_readable_fields(league):
    matches = exported(league)
    assert [match["id"] for match in matches] == list(range(1, 43))
    assert {"id", "division", "bots", "scores", "ranks", "faults"} <= matches[0].keys()
    duo, art = leaderboards(league)
    assert (duo["name"], art["game"], art["players"]) == ("blokus-2p", "modern_art", 3)
    assert [(s["bot"], s["matches"], s["faults"]) for s in duo["standings"]] == [
        ("greedy", 8, 0),
        ("random", 8, 0),
        ("cheat", 8, 8),
    ]
    for standing in art["standings"]:
        own = [(m, m["bots"].index(standing["bot"])) for m in matches[12:]]
        assert standing["mean_score"] == pytest.approx(sum(m["scores"][s] for m, s in own) / 30)
        assert standing["rating"] == standing["mu"]


@pytest.mark.parametrize(
    "command",
    [
        "leaderboard",
        "leaderboard --format markdown",
        "leaderboard --format csv",
        "stats",
        "stats --format csv",
        "matches",
        "export",
        "replay 20",
        "replay 1",
    ],
)
def test_no_escape_sequence_gets_out(league, command):
    name, *flags = command.split()
    output = harness(name, league, *flags).stdout
    assert output
    assert not {"\x1b", "\u202e"} & set(output)


def test_names_stay_text_in_csv_and_markdown(league):
    for command in ("leaderboard", "stats"):
        rows = list(csv.reader(io.StringIO(harness(command, league, "--format", "csv").stdout)))
        assert len({len(row) for row in rows}) == 1
        names = [cell for row in rows for cell in row if "1+1" in cell]
        assert names
        assert all(cell.startswith("'=1+1;'@x") for cell in names)
    markdown = harness("leaderboard", league, "--format", "markdown").stdout
    assert r"=1+1;\@x\|&lt;b&gt;\*\_\\x1b\[31m\[link\](u)" in markdown


def test_stats_agree_with_the_matches(league):
    duo, art = json.loads(harness("stats", league, "--format", "json").stdout)["divisions"]
    versus = {(row["bot"], row["opponent"]): row for row in duo["head_to_head"]}
    assert (versus["random", "cheat"]["ahead"], versus["cheat", "random"]["share"]) == (4, 0)
    assert duo["faults"] == [{"bot": "cheat", "kind": "illegal", "faults": 8, "matches": 8}]
    assert {row["bot"] for row in duo["time"]} == {"random", "greedy"}
    assert all(0 < r["median_ms"] <= r["p99_ms"] <= r["worst_ms"] for r in art["time"])
    rates = {s["bot"]: s["win_rate"] for s in leaderboards(league)[1]["standings"]}
    assert {row["bot"]: row["win_rate"] for row in art["wins"]} == pytest.approx(rates)
    assert all(row["at_least"] <= row["win_rate"] < row["at_most"] for row in art["wins"])
    assert sum(row["advantage"] for row in art["seats"]) == pytest.approx(0)
    assert all(row["low"] < row["advantage"] < row["high"] for row in art["seats"])
    boards = [{s["bot"]: s["mean_score"] for s in b["standings"]} for b in leaderboards(league)]
    for row in duo["play"]:
        assert row["squares_placed"] == pytest.approx(boards[0][row["bot"]])
    for row in art["play"]:
        money = 100 + row["profit_as_buyer"] + row["income_as_seller"]
        assert money == pytest.approx(boards[1][row["bot"]])
        income = sum(each["per_match"] for each in art["payments"] if each["pays"] == row["bot"])
        assert income == pytest.approx(row["income_as_seller"])


def test_matches_are_filtered(league):
    def ids(*flags):
        lines = harness("matches", league, "--format", "jsonl", *flags).stdout.splitlines()
        return [json.loads(line)["id"] for line in lines]

    matches = exported(league)
    assert ids("--fault") == [match["id"] for match in matches if "cheat" in match["bots"]]
    assert ids("--fault", "--bot", "greedy") == []
    assert ids("--bot", "random", "--lost", "--division", "blokus-2p") == [
        match["id"] for match in matches if set(match["bots"]) == {"random", "greedy"}
    ]
    assert ids("--last", 2) == [41, 42]
    assert "did you mean greedy" in harness("matches", league, "--bot", "gredy", status=2).stderr


def test_a_replay_shows_all_or_only_what_one_seat_saw(league):
    whole = harness("replay", league, 20).stdout
    assert whole.count("is dealt") == 12
    assert "Round 4 ends" in whole
    assert harness("replay", league, 20, "--seat", 1).stdout.count("is dealt") == 4
    stepped = harness("replay", league, 1, "--step", input="\n\nb\n9\nq\n").stdout
    assert [f"Decision {n} of" in stepped for n in (0, 2, 3, 9)] == [True, True, False, True]
    assert "1 to 42" in harness("replay", league, 43, status=2).stderr


def test_a_saved_record_is_read_by_the_same_commands_and_verified(tmp_path):
    path = tmp_path / "match.json"
    result = match_result("blokus", "builtin:greedy", "builtin:random", "--save", path)
    assert f"greedy {result['scores'][0]}" in harness("matches", path).stdout
    assert exported(path)[0]["scores"] == result["scores"]
    assert "Verified" in harness("replay", path, "--verify").stdout
    record = json.loads(path.read_text())
    record["result"]["scores"][0] += 1
    path.write_text(json.dumps(record))
    assert "referee finds" in harness("replay", path, "--verify", status=1).stderr
    path.write_text(json.dumps(record | {"format": 2}))
    assert "upgrade" in harness("replay", path, status=2).stderr
    path.write_text(json.dumps(record)[:500])
    assert "not a match record" in harness("replay", path, status=2).stderr


def test_debug_finds_where_a_bot_now_differs(league):
    same = harness("debug", league, 20, "--bot", "greedy").stdout
    assert "same choice in all" in same
    seat = exported(league, "--match", 20)[0]["bots"].index("greedy")
    other = harness("debug", league, 20, "--seat", seat, "--bot", "builtin:cautious", "--until", 40)
    assert "differs" in other.stdout
    assert "decision 41" not in other.stdout
    faulted = next(match["id"] for match in exported(league) if match["faults"])
    assert "illegal" in harness("debug", league, faulted, status=1).stdout
    crash = harness(
        "debug",
        league,
        1,
        "--seat",
        0,
        "--bot",
        misbehaving("floods_stderr"),
        "--until",
        1,
        status=None,
    )
    assert crash.stderr.endswith("the end")
    assert "\x1b" not in crash.stderr


def test_debug_writes_the_very_bytes_that_the_seat_got(tmp_path):
    spy = f"tee {tmp_path}/seen.log | {sys.executable} {misbehaving('plain')}"
    harness(
        "match",
        "modern_art",
        "builtin:bold",
        spy,
        "builtin:random",
        "--save",
        "m.json",
        cwd=tmp_path,
    )
    flags = ["m.json", "--seat", 1, "--write", "again.log"]
    said = harness("debug", *flags, "--until", 1, cwd=tmp_path).stderr
    assert "ending on the start message, the last that seat 1 had up to 1" in said
    harness("debug", *flags, cwd=tmp_path)
    assert (tmp_path / "again.log").read_bytes() == (tmp_path / "seen.log").read_bytes()


def test_a_person_plays_modern_art_and_is_asked_again(tmp_path):
    bots = ["builtin:greedy", "builtin:bold", "--seed", 1, "--seat", 2]
    output = harness(
        "play", "modern_art", *bots, "--save", tmp_path / "m.json", input="9999\n\n1\n0\n" * 900
    ).stdout
    assert "Illegal: the least is" in output
    assert "Round 4 ends" in output
    assert output.count("is dealt") == output.count("human is dealt") == 4
    assert "greedy: money" not in output
    assert "human: money" in output
    assert json.loads((tmp_path / "m.json").read_text())["result"]["faults"] == []


def test_enter_passes_wherever_a_pass_is_legal(tmp_path):
    # A blank line can only pass. Each 2 names a card, an amount or a purchase, or is refused.
    flags = ["builtin:greedy", "builtin:bold", "--seed", 1, "--save", tmp_path / "m.json"]
    harness("play", "modern_art", *flags, input=("\n" * 9 + "2\n") * 900)
    own = [d for d in open_results(tmp_path / "m.json").match().decisions() if d.seat == 0]
    passed = {d.turn["phase"] for d in own if d.action == {"type": "pass"}}
    assert passed == {"second_card", "open", "one_offer", "sealed", "fixed_price"}


def test_a_person_picks_blokus_moves_by_sight():
    pieces = [
        "I1",
        "I2",
        "I3",
        "V3",
        "I4",
        "L4",
        "O4",
        "T4",
        "Z4",
        *(f"{c}5" for c in "FILNPTUVWXYZ"),
    ]
    keys = "a1,a2\nQ9\nL5 n14\nl5 e13\n\nb\ne10,e11\n" + "".join(f"{p}\ny\n" for p in pieces) * 21
    output = harness(
        "play", "blokus", "builtin:random", "--option", "variant=duo", input=keys
    ).stdout
    for text in ("must cover e10", "The pieces that fit", "No legal placement", "Placement 2 of"):
        assert text in output
    assert "I2 at e10,e11" in output
    assert "blue is out" in output
    assert "illegal" not in output
    harness("play", "blokus", "builtin:random", input="", status=130)


@pytest.mark.parametrize(
    "command, advice",
    [
        ("match blokus builtin:random", "takes 2 to 4 players, not 1"),
        ("match blokus builtin:random builtin:bold", "bold plays modern_art, not blokus"),
        ("match blokus builtin:random ./nothing", "bot nothing: cannot start `./nothing`"),
        ("match blokus builtin:random builtin:random --option duo", "KEY=VALUE"),
        ("match blokus builtin:random builtin:random --option opening=22", "from 0 to 21"),
        ("match blokus builtin:random builtin:random --move-time 5", "needs a unit"),
        ("match blokus builtin:random builtin:random --save no/such.json", "no folder"),
        ("tornament", "did you mean tournament"),
    ],
)
def test_a_wrong_command_exits_2_with_advice(command, advice):
    assert advice in harness(*command.split(), status=2).stderr


def test_a_seed_repeats_a_match_and_without_one_it_is_too_long_to_search():
    table = ["modern_art", "builtin:random", "builtin:greedy", "builtin:random"]
    drawn = match_result(*table)
    assert len(drawn["seed"]) == 32
    assert drawn["bots"] == ["random", "greedy", "random"]
    assert match_result(*table, "--seed", drawn["seed"]) == drawn != match_result(*table)


def test_deterministic_bots_that_repeat_a_match_are_warned_of(tmp_path):
    bots = {"a": misbehaving("plain", "reuse"), "b": misbehaving("plain", "reuse")}
    config = write_config(tmp_path, bots, [EMPTY_BOARD | {"matches_per_bot": 40}])
    assert "38 of 40 matches repeat" in (output := harness("tournament", config).stdout)
    assert "`opening`" in output
    assert "cannot be told apart" in output


@pytest.mark.parametrize("closed", [["stdout"], ["stderr"], ["stdout", "stderr"]])
@pytest.mark.slow
def test_a_closed_output_changes_neither_the_work_nor_the_status(league, tmp_path, closed):
    def status(*args):
        reader, writer = os.pipe()
        os.close(reader)
        run = start_harness(*args, **dict.fromkeys(closed, writer))
        os.close(writer)
        assert "Traceback" not in (run.communicate()[1] or "")
        return run.returncode

    saved = tmp_path / "match.json"
    assert status("match", "blokus", "builtin:greedy", "builtin:random", "--save", saved) == 0
    assert exported(saved)[0]["ranks"] == [1, 2]
    assert status("export", league, "--format", "records") == 0
    assert status("tournament", league) == 0
    assert status("tournament", league, "--fail-on-fault") == 1
    assert status("leaderboard", tmp_path / "missing.yaml") == 2


def test_ctrl_c_is_130_when_it_also_ends_the_reader(tmp_path):
    config = write_config(tmp_path, house_bots("random"), [DUO | {"matches_per_bot": 10**6}])
    run = start_harness("tournament", config, stderr=subprocess.STDOUT)
    assert "round robin" in run.stdout.readline()
    run.stdout.close()
    run.send_signal(signal.SIGINT)
    assert run.wait(60) == 130


def test_a_stand_ins_play_is_marked_wherever_it_shows(tmp_path):
    bots = {"quitter": misbehaving("quits_late"), "weak": misbehaving("plays_small")}
    config = write_config(tmp_path, bots, [EMPTY_BOARD | {"matches_per_bot": 2}])
    assert "* includes what stand-ins played" in harness("tournament", config).stdout
    match = next(each for each in exported(config) if each["bots"][0] == "quitter")
    assert match["scores"][0] > match["scores"][1]
    assert (match["ranks"], match["stand_in_from"]) == ([2, 1], [13, None])
    only = ["--match", match["id"]]
    play = exported(config, "--format", "records", *only)[0]["play"]
    marked = [number for number, mark in enumerate(play["by_stand_in"]) if mark]
    assert marked == [number for number, seat in enumerate(play["seats"]) if seat == 0][6:]

    root, *moves = harness("export", config, "--format", "blksgf", *only).stdout.splitlines()
    assert "RE[W+F]" in root
    assert "2. quitter (forfeit: crash)" in root
    assert [number for number, move in enumerate(moves) if "stand-in" in move] == marked
    replay = harness("replay", config, match["id"]).stdout
    assert replay.count("quitter places") == 6
    assert replay.count("quitter's stand-in places") == len(marked)
    harness("replay", config, match["id"], "--html", tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("s stand-in places") == len(marked)
    assert "crash (stand-in)" in harness("matches", config).stdout
    (stats,) = json.loads(harness("stats", config, "--format", "json").stdout)["divisions"]
    assert [row["bot"] for row in stats["play"]] == ["weak"]


def test_a_terminal_gets_a_bar_with_the_time_left(tmp_path):
    config = write_config(
        tmp_path, house_bots("random", "greedy"), [DUO | {"matches_per_bot": 10**6}]
    )
    screen, device = pty.openpty()
    run = start_harness("tournament", config, stderr=device, env=os.environ | {"TERM": "xterm"})
    os.close(device)
    shown = b""
    while b" left" not in shown:
        shown += os.read(screen, 4096)
    run.kill()
    run.communicate()
    os.close(screen)
    assert "━".encode() in shown
    assert b"of 1,000,000 matches" in shown


def test_init_writes_a_config_that_runs_and_never_overwrites(tmp_path):
    harness("init", cwd=tmp_path)
    assert "In all" in harness("tournament", "league.yaml", "--dry-run", cwd=tmp_path).stdout
    assert "already exists" in harness("init", cwd=tmp_path, status=2).stderr


def test_help_loads_nothing_heavy():
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules))\n"
    code += "import harness.cli; harness.cli.main()"
    output = subprocess.run(
        [sys.executable, "-c", code, "--help"], capture_output=True, text=True
    ).stdout
    assert {"new-bot", "compare", "leaderboard", "harness.cli"} <= set(output.split())
    assert not {"numpy", "msgspec", "rich", "yaml", "jinja2", "sqlite3"} & set(output.split())


def test_on_windows_it_points_to_wsl():
    code = "import sys, harness.cli; sys.platform = 'win32'; harness.cli.main()"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 2
    assert "WSL" in result.stderr


def test_trace_shows_every_line_and_verbose_the_log(tmp_path):
    spy = f"tee {tmp_path}/in.log | python3 {misbehaving('plain')} | tee {tmp_path}/out.log"
    said = harness("match", "blokus", "builtin:random", spy, "--trace", cwd=tmp_path).stderr
    for arrow, name in (("→", "in.log"), ("←", "out.log")):
        traced = [line.partition(f"(seat 1) {arrow} ")[2] for line in said.splitlines()]
        assert list(filter(None, traced)) == (tmp_path / name).read_text().splitlines()
    for flags in (["--verbose", "match"], ["match", "--verbose"]):
        said = harness(*flags, "blokus", "builtin:random", "builtin:random").stderr
        assert "started random as process" in said
        assert "→" not in said
