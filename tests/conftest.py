import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import ROOT

# As `harness.cli.main` does, and for its reason. It must be set before NumPy is imported.
os.putenv("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def real_python():
    """Where `python3` is a script, as under pyenv, it takes far longer to start than a test bot."""
    with pytest.MonkeyPatch.context() as patch:
        if (found := shutil.which("python3")) and Path(found).read_bytes()[:2] == b"#!":
            patch.setenv("PATH", f"{sys.base_prefix}/bin", prepend=os.pathsep)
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
    folder = tmp_path_factory.mktemp("third_game")
    source = shutil.copytree(ROOT / "examples" / "lowest_unique", folder / "source")
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
    subprocess.run([*install, "--target", folder / "site", source], check=True)
    return folder / "site"
