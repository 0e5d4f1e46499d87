import shutil
import subprocess
import sys

import pytest

from tests.support.cli import ROOT


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Sandboxed builds must not land in the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def third_game(tmp_path_factory):
    """A folder in which the example of another package's game is installed."""
    folder = tmp_path_factory.mktemp("third_game")
    source = shutil.copytree(ROOT / "examples" / "lowest_unique", folder / "source")
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
    subprocess.run([*install, "--target", folder / "site", source], check=True)
    return folder / "site"
