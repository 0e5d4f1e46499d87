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
    _, *rows = csv.DictReader((tmp_path / "grades.csv").read_text("utf-8-sig").splitlines())
    assert [float(row["Games course"]) > 0 for row in rows] == [True, False, True, False, False]
    assert [row["SIS User ID"] for row in rows if row["late"] == "true"] == ["000143"]
    assert (tmp_path / "feedback" / "exampleada_41" / "index.html").exists()
