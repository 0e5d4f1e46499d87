"""No result depends on the order of a set, which differs from one Python process to the next."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.runs.formats import FORMATS
from tests.authoring.test_blunders import beginning
from tests.support.bots import noting, write
from tests.support.cli import ROOT, harness
from tests.support.hand_ins import DUO, SYNTAX_ERROR, student, write_contest
from tests.support.matches import house, play
from tests.support.simulated import League


def schedules(folder):
    for name in FORMATS:
        for seats in (2, 4):
            bots = [*(f"b{n}" for n in range(8)), "crash"]
            league = League(folder / f"{name}-{seats}", bots, seats, format=name)
            league.division["matches_per_bot"] = 24
            league.run()
            league.bots["b2"]["version"] = 2
            league.settings["disqualified"] = {"b3": "copied", "b5": "copied"}
            league.run()
            yield league.folder.name, repr((league.history(), league.board()))


def readings(folder):
    shutil.copytree(ROOT / "tests/data/release-a37148a/league", folder / "old")
    config = folder / "old/finished.yaml"
    for command in ("leaderboard", "stats", "matches", "export", "versions"):
        yield command, harness(command, config).stdout
    harness("report", config, "--output", folder / "site", "--replays", 2)
    for page in sorted(folder.glob("site/**/*.html")):
        # A page says when it was written.
        yield str(page), re.sub(r"\d{4}-\d\d-\d\d[^<\"]*", "", page.read_text())


def a_contest(folder):
    files = {"a.py": student(1), "b.py": student(0), "c.py": student(0), "d.py": SYNTAX_ERROR}
    files |= {"e/bot.py": noting(1, "import x, y, z"), "e/x.py": "", "e/y.py": "", "e/z.py": ""}
    write(folder / "handins", files)
    divisions = [DUO | {"name": "league", "matches_per_bot": 2}]
    config = write_contest(folder, divisions, sandbox=False, overall={"league": 1})
    harness("tournament", config)
    yield "contest's matches", harness("export", config).stdout
    yield "contest's standings", harness("leaderboard", config, "--format", "json").stdout


def experiments(folder):
    table = ["--game", "modern_art", "--players", 3, "--seed", 1, "--json"]
    against = ["--against", "builtin:bold", "--against", "builtin:cautious"]
    pair = ["builtin:greedy", "builtin:random", *against]
    yield "compare", harness("compare", *pair, *table, "--matches", 6).stdout
    duo = ["--game", "blokus", "--option", "variant=duo", "--seed", 1, "--json"]
    yield "tune", harness("tune", "builtin:greedy", *duo, "--max-matches", 20).stdout
    record = play("modern_art", [house("random"), house("greedy"), house("cautious")])
    record = beginning(record, folder / "match.json", 40)
    flags = ["--bot", "bot0", "--judge", "builtin:greedy", "--playouts", 200, "--json"]
    yield "blunders", harness("blunders", record, *flags).stdout


@pytest.mark.slow
def test_schedules_results_and_pages_are_the_same_under_two_hash_seeds(tmp_path):
    def observed(seed):
        (folder := tmp_path / "same place").mkdir()
        command = [sys.executable, "-m", "tests.cli.test_hash_seeds", folder]
        env = os.environ | {"PYTHONHASHSEED": str(seed)}
        output = subprocess.check_output(command, cwd=ROOT, env=env)
        shutil.rmtree(folder)
        return json.loads(output)

    one, other = observed(1), observed(2)
    assert one.keys() == other.keys()
    for name in one:
        assert one[name] == other[name], name


if __name__ == "__main__":
    parts = (schedules, readings, a_contest, experiments)
    print(json.dumps({name: text for part in parts for name, text in part(Path(sys.argv[1]))}))
