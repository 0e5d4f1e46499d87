"""The examples in docstrings give what they show."""

import doctest
import importlib

import pytest

from tests.support.cli import ROOT


def modules_with_examples():
    for path in sorted((ROOT / "harness").rglob("*.py")):
        if ">>> " in path.read_text():
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            # The examples of the API play real matches.
            marks = [pytest.mark.slow] if name.startswith("harness.api.") else []
            yield pytest.param(name, marks=marks)


@pytest.mark.parametrize("name", list(modules_with_examples()))
def test_the_examples_give_what_they_show(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(importlib.import_module(name), verbose=False)
    assert attempted > 0
    assert failed == 0
