import subprocess
import sys

import pytest

from tests.support.cli import ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tracks daemons")
@pytest.mark.slow
def test_a_short_soak():
    command = [sys.executable, "-m", "benchmarks.soak", "--matches", "60", "--no-timed"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result
    assert "faults of sound bots: 0" in result.stdout, result
