"""Writes what `harness init` gives: a league's first config, or the folder of a guide."""

import shutil
from importlib.resources import files
from pathlib import Path

from harness.errors import UsageError, suggest


def write_starter_config(path: Path) -> None:
    """Write the config of a new league, or raise UsageError if the file exists."""
    _refuse_existing(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((files("harness.config") / "starter.yaml").read_bytes())


def write_example(name: str, folder: Path) -> None:
    """Copy an example into a new folder.

    Raises UsageError if there is no such example, or if the folder exists.
    """
    examples = Path(str(files("harness.examples")))
    names = sorted(path.name for path in examples.iterdir() if not path.name.startswith("_"))
    if name not in names:
        raise UsageError(f"there is no example {name}; {suggest(name, names)}")
    _refuse_existing(folder)
    shutil.copytree(examples / name, folder, ignore=shutil.ignore_patterns("__pycache__"))


def _refuse_existing(path: Path) -> None:
    if path.exists():
        raise UsageError(f"{path} already exists; give another name")
