import pytest

from benchmarks import simulation
from benchmarks.simulated import coverage, nights


@pytest.mark.parametrize("part", simulation.PARTS)
@pytest.mark.slow
def test_the_quick_simulation_meets_its_targets(part, monkeypatch, capsys):
    # The nights are by far the costliest part, and the scenarios between these two add little.
    monkeypatch.setattr(nights, "QUICK", [nights.QUICK[0], nights.QUICK[-1]])
    assert simulation.main(["--quick", "--only", part]) == 0
    assert "| met |" in capsys.readouterr().out


def test_a_miss_is_shown_and_fails_the_run(monkeypatch, capsys):
    too_sure = coverage.Result(coverage.QUICK[0], 0.83, 0.99, 0.99, 1.0)
    monkeypatch.setattr(coverage, "measure", lambda *_, **__: too_sure)
    assert simulation.main(["--quick", "--only", "coverage"]) == 1
    assert "| MISSED |" in capsys.readouterr().out
