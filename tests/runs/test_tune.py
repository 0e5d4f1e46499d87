import json

import pytest

import harness as api
from tests.support.bots import write
from tests.support.cli import exported, harness, start_harness, stored, wait_until

DUO = ["--game", "blokus", "--option", "variant=duo", "--seed", 1]
# The nearer `aim` is to 0.8, the more often it plays a large piece. `idle` does nothing.
SOURCE = """import json, random, sys
for message in map(json.loads, sys.stdin):
    if message["type"] == "start":
        random.seed(message["seed"])
        params = message["params"]
        assert type(params["idle"]) is int and params["fixed"] == 7
        assert params["aim"] <= params["limit"]
        print(json.dumps(dict(id=message["id"], reuse=True, omit=["view", "events"])), flush=True)
    elif message["type"] == "act":
        legal, slip = message["legal"], params["weight"] * abs(params["aim"] - 0.8)
        choices = legal[:3] if random.random() < slip else legal[-len(legal) // 5 - 1 :]
        print(json.dumps(dict(id=message["id"], action=random.choice(choices))), flush=True)
"""
MANIFEST = """# Mine.
command: bot.py
params:
  aim: {{value: 0.3, min: 0.0, max: {most}}}  # The one that matters.
  idle:
    value: 2
    min: 1
    max: 5
  fixed: 7
  weight: {weight}
  limit: {limit}
"""


def make_bot(folder, most=1.0, weight=1.5, limit=9):
    manifest = MANIFEST.format(most=most, weight=weight, limit=limit)
    write(folder, {"mine/bot.py": SOURCE, "mine/bot.yaml": manifest})
    return folder / "mine"


def tune(bot, *args, matches=300, **settings):
    result = harness("tune", bot, *DUO, "--max-matches", matches, "--json", *args, **settings)
    return json.loads(result.stdout)


@pytest.mark.slow
def test_it_finds_the_best_value_and_writes_only_that(tmp_path):
    bot = make_bot(tmp_path)
    before = (bot / "bot.yaml").read_text()
    result = tune(bot, "--write", matches=1000)
    params, details = result["params"], result["details"]
    assert params["aim"] == pytest.approx(0.8, abs=0.12)
    assert (result["improved"], result["check"]["verdict"]) == (True, "better")
    assert result["check"]["seed"] != result["seed"]
    assert result["check"]["matches"] < result["matches"] <= 1000
    assert (details["aim"]["influence"] > 0.1, details["idle"]["influence"]) == (True, None)
    after = before.replace("0.3,", f"{params['aim']},")
    assert (bot / "bot.yaml").read_text() == after.replace("value: 2", f"value: {params['idle']}")


def test_with_nothing_to_gain_it_says_so_and_writes_nothing(tmp_path):
    bot = make_bot(tmp_path, weight=0)
    before = (bot / "bot.yaml").read_text()
    result = harness("tune", bot, *DUO, "--max-matches", 100, "--write")
    assert result.stdout.startswith("No gain was")
    assert "No parameter showed an effect" in result.stdout
    assert "left as it is" in result.stderr
    assert (bot / "bot.yaml").read_text() == before


@pytest.mark.slow
def test_a_value_that_ends_at_a_bound_is_pointed_out(tmp_path):
    said = harness("tune", make_bot(tmp_path, most=0.6), *DUO, "--max-matches", 500).stdout
    assert "aim ended at its max, so a wider range may do better" in said


@pytest.mark.slow
def test_values_that_fault_are_reported_and_avoided(tmp_path):
    result = tune(make_bot(tmp_path, limit=0.5), matches=240)
    assert 0.4 < result["params"]["aim"] <= result["details"]["aim"]["faults_above"] <= 0.5
    assert 0 < result["faults"]["mine@trial"]["crash"] < 40
    assert result["check"]["faults"] == {}


def test_a_bot_that_always_faults_ends_the_tuning(tmp_path):
    bot = make_bot(tmp_path, limit=-1)
    for opponent in ([], ["--against", "builtin:random"]):
        result = harness("tune", bot, *DUO, "--max-matches", 20, *opponent, status=1)
        assert "AssertionError" in result.stderr.partition("Error: ")[2]
        assert "was not checked" in result.stdout


@pytest.mark.slow
def test_the_result_is_the_same_whatever_the_jobs_and_after_a_kill(tmp_path):
    bot, database = make_bot(tmp_path), tmp_path / "tune.db"
    undisturbed = tune(bot, "--jobs", 1, "--database", tmp_path / "other.db")
    run = start_harness(
        "tune", bot, *DUO, "--jobs", 1, "--max-matches", 300, "--database", database
    )
    wait_until(lambda: database.exists() and stored(database) > 20)
    run.kill()
    run.communicate()
    assert stored(database) < undisturbed["matches"]
    assert tune(bot, "--jobs", 2, "--database", database) == undisturbed
    assert stored(database) == undisturbed["matches"]

    tried = {match["setup"]["params"][0]["aim"] for match in exported(database)}
    assert len(tried) > 20
    for whose in (["--seat", 0], ["--bot", "mine@trial"]):
        assert "same choice" in harness("debug", database, 1, *whose).stdout
    harness("report", database, "--output", tmp_path / "site", "--replays", 2)
    pages = [page.read_text() for page in (tmp_path / "site/divisions").iterdir()]
    assert [page.count("The path of") for page in pages if "Gain:" in page] == [2]


def test_whole_numbers_that_round_alike(tmp_path):
    bot = make_bot(tmp_path)
    manifest = "command: bot.py\nparams: {aim: 0, fixed: 7, weight: 0, limit: 9, idle: "
    write(bot, {"bot.yaml": manifest + "{value: 0, min: 0, max: 1}}"})
    options = {"game": "blokus", "options": {"variant": "duo"}, "max_matches": 100, "seed": 1}
    result = api.tune(bot, **options)
    assert (result.params["idle"] in (0, 1), result.improved, result.check.effect) == (1, 0, 0)


@pytest.mark.parametrize(
    ("params", "bot", "flags", "cause"),
    [
        ("{}", "mine", [], "mine has nothing to tune"),
        ("{a: 1}", "mine", [], "none of its parameters has a `min`"),
        ("{a: {value: 1, min: 2, max: 0}}", "mine", [], "must be below its `max`"),
        ("{a: {value: 5, min: 0, max: 2}}", "mine", [], "outside its range"),
        ("{a: {value: 1, min: 0}}", "mine", [], "needs both"),
        ("{a: {value: 1, min: 0, max: 2}}", "mine@b=1", [], "no parameter b"),
        ("{a: {value: 1, min: 0, max: 2, game: modern_art}}", "mine", [], "are for modern_art"),
        ("{a: {value: 1, min: 0, max: 2}}", "mine", ["--max-matches", 3], "at least 20"),
        ("{a: {value: 1, min: 0, max: 2}}", "mine", ["--max-matches", 9], "at least 20"),
        ("{}", "builtin:random", [], "no parameters"),
        ("{}", "builtin:greedy", ["--write"], "nowhere to put the values"),
    ],
)
def test_what_cannot_be_tuned_is_refused_with_the_cause(tmp_path, params, bot, flags, cause):
    write(tmp_path, {"mine/bot.py": SOURCE, "mine/bot.yaml": f"command: bot.py\nparams: {params}"})
    assert cause in harness("tune", bot, *DUO, *flags, cwd=tmp_path, status=2).stderr
