import pytest

from benchmarks import simulation
from benchmarks.simulated import coverage


@pytest.mark.parametrize("part", simulation.PARTS)
@pytest.mark.slow
def test_the_quick_simulation_meets_its_targets(part, capsys):
    assert simulation.main(["--quick", "--only", part]) == 0
    assert "| met |" in capsys.readouterr().out


def test_a_miss_is_shown_and_fails_the_run(monkeypatch, capsys):
    too_sure = coverage.Result(coverage.QUICK[0], 0.83, 0.99, 0.99, 1.0)
    monkeypatch.setattr(coverage, "measure", lambda *_, **__: too_sure)
    assert simulation.main(["--quick", "--only", "coverage"]) == 1
    assert "| MISSED |" in capsys.readouterr().out
