"""Follows the organiser's guide word for word."""

import csv
import shutil

import pytest

from tests.support.cli import ROOT, needs
from tests.support.guides import follow


@needs("bwrap")
@pytest.mark.slow
def test_the_organisers_guide_goes_as_it_says(tmp_path):
    shutil.copytree(ROOT / "examples" / "contest", tmp_path, dirs_exist_ok=True)
    config = tmp_path / "contest.yaml"

    def find_or_add(text):
        if text.startswith("disqualified"):
            config.write_text(config.read_text() + text)
        else:
            assert text == config.read_text()

    follow("contest.md", tmp_path, yaml=find_or_add)
    rows = csv.DictReader((tmp_path / "grades.csv").read_text().splitlines())
    has_points = {row["bot"]: float(row["points"]) > 0 for row in rows}
    assert has_points == {"ada": True, "ben": False, "cy": True, "dee": False, "greedy": True}
    assert (tmp_path / "feedback" / "ada" / "index.html").exists()
