"""Which database `harness.blunders` reads."""

from pathlib import Path

import pytest

import harness


def test_another_database_is_refused_beside_open_results(tmp_path: Path) -> None:
    for name in ("one.db", "other.db"):
        (tmp_path / name).touch()
    results = harness.open_results(tmp_path / "one.db")

    with pytest.raises(harness.UsageError, match="already have a database"):
        harness.blunders(results, "mine", database=tmp_path / "other.db")
