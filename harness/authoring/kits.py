"""Copies a starter kit out of the installed package."""

import shlex
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from harness.config.bots import parse_bot
from harness.errors import UsageError
from harness.versions.files import Claims
from harness.versions.manifest import Manifest
from harness.versions.startable import check_startable


def kit_files(language: str, search: bool = False) -> dict[Path, Path]:
    """Each file of the kit by its place in a new bot, without what builds and installers leave.

    A searching kit is the plain one, with its own files laid over that.
    """
    if search and language == "llm":
        raise UsageError("the llm kit has no search; leave out --search, or choose a language")
    kits = Path(str(files("harness.bots")), "kits")
    found: dict[Path, Path] = {}
    for folder in [kits / language, kits / "search" / language] if search else [kits / language]:
        kit = parse_bot(".", folder).describe()
        found |= {Path(name): kit.path / name for name in kit.snapshot(Claims()).files}
    return found


def file_to_edit(language: str) -> Path:
    return next(
        path
        for path in kit_files(language)
        if path.stem.lower() in ("bot", "main") and path.suffix != ".yaml"
    )


def write_kit(language: str, folder: Path, search: bool = False) -> Manifest:
    """Write a kit into a new or empty folder and return its manifest, or raise UsageError."""
    if folder.is_dir() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty; give a new folder")
    for place, source in kit_files(language, search).items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        with (folder / place).open("xb") as copy:
            copy.write(source.read_bytes())
    return parse_bot(".", folder).describe().manifest


def missing_toolchain(language: str, manifest: Manifest, folder: Path) -> str | None:
    """Why the kit in this folder could not be built or started here."""
    if language == "llm" and not find_spec("openai"):
        return (
            f"it needs the package openai; run {shlex.quote(sys.executable)} -m pip install openai"
        )
    try:
        check_startable(manifest, str(folder), False, True)
    except UsageError as error:
        return str(error)
    return None
