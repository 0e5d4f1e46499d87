"""What someone with no clone needs, and what they are told after a slip."""

import shutil

import pytest

from harness import UsageError, run_tournament
from tests.support.cli import ROOT, harness


def contents(folder):
    files = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files if path.is_file()}


@pytest.mark.parametrize("name", ["contest", "imitation", "lowest_unique"])
def test_init_writes_an_example_once(tmp_path, name):
    harness("init", "--example", name, cwd=tmp_path)
    assert contents(tmp_path / name) == contents(ROOT / "examples" / name)
    assert "already exists" in harness("init", "--example", name, cwd=tmp_path, status=2).stderr


def test_init_names_the_examples_that_there_are(tmp_path):
    error = harness("init", "--example", "../bots", cwd=tmp_path, status=2).stderr
    assert "contest, imitation, lowest_unique" in error
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("bot", "advice"),
    [("greedy", "for the house bot, write builtin:greedy"), ("mybot", "no such file or folder in")],
)
def test_a_bot_that_is_not_there_gets_advice(tmp_path, bot, advice):
    assert advice in harness("match", "blokus", bot, bot, cwd=tmp_path, status=2).stderr


def test_an_emptied_folder_of_hand_ins_grades_nobody_and_withdraws_nobody(tmp_path):
    (handins := tmp_path / "handins").mkdir()
    config = tmp_path / "contest.yaml"
    config.write_text(
        "submissions: handins\nsandbox: false\nbots: {random: 'builtin:random'}\n"
        "divisions: [{name: duo, game: blokus, options: {variant: duo}, matches_per_bot: 2}]\n"
        "overall: {duo: 10}\n"
    )
    refusal = harness("grade", config, "--output", tmp_path / "grades.csv", status=2).stderr
    assert "holds no hand-in" in refusal
    assert not (tmp_path / "grades.csv").exists()

    run_tournament(config, jobs=1)  # Before the first hand-in, there is nothing to lose.
    shutil.copy(ROOT / "benchmarks/bots/plain.py", handins / "ann.py")
    results = run_tournament(config, jobs=1)
    (handins / "ann.py").unlink()
    with pytest.raises(UsageError, match="holds no hand-in"):
        run_tournament(config, jobs=1)
    assert [standing.bot for standing in results.overview().overall] == ["ann"]
    assert run_tournament(config, jobs=1, fresh=True).overview().overall == []
