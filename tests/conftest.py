import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.games import find_game
from harness.machine import available_cores
from tests.support.cli import ROOT
from tests.support.sharing import made_once

# As `harness.cli.main` does, and for its reasons. The first must come before NumPy is imported.
os.putenv("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(100_000)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a clock or a bot, and one more worker uses the core meanwhile."""
    return available_cores() + 1


def pytest_collection_modifyitems(items):
    """Begin with tests/web. Workers share out the last tests, and each would open a browser."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/web/"))


@pytest.fixture(autouse=True, scope="session")
def real_python():
    """Where `python3` is a script, as under pyenv, it takes far longer to start than a test bot."""
    with pytest.MonkeyPatch.context() as patch:
        if (found := shutil.which("python3")) and Path(found).read_bytes()[:2] == b"#!":
            patch.setenv("PATH", f"{sys.base_prefix}/bin", prepend=os.pathsep)
        yield


@pytest.fixture(autouse=True, scope="session")
def brief_java():
    """Java's second compiler costs more than it saves in a process that lives for a second."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
        yield


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Sandboxed builds must not land in the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def third_game(tmp_path_factory):
    """A folder in which the example of another package's game is installed."""

    def install(folder):
        source = shutil.copytree(ROOT / "examples" / "lowest_unique", folder / "source")
        offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check"]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
        subprocess.run([*pip, "--target", folder / "site", source], check=True)

    return made_once(tmp_path_factory, "third_game", install) / "site"


@pytest.fixture
def with_third_game(third_game, monkeypatch):
    """For one test, this process and those that it starts have that game."""
    monkeypatch.syspath_prepend(third_game)
    monkeypatch.setenv("PYTHONPATH", str(third_game))
    yield
    find_game.cache_clear()
