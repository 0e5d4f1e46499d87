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
    """Map each file's path in a new bot to its source, without what builds and installers leave.

    `language` must name a folder of `bots/kits/`. A searching kit is the plain kit with some files
    added or replaced. Raises UsageError if `search` is asked of the llm kit, which has none.
    """
    if search and language == "llm":
        raise UsageError("the llm kit has no search; leave out --search, or choose a language")
    kits = Path(str(files("harness.bots")), "kits")
    folders = [kits / language]
    if search:
        folders.append(kits / "search" / language)
    sources: dict[Path, Path] = {}
    for folder in folders:
        kit = parse_bot(".", folder).read()
        sources |= {Path(name): kit.path / name for name in kit.snapshot(Claims()).files}
    return sources


def file_to_edit(language: str) -> Path:
    """Return the kit's main source file, as a path within the new bot."""
    return next(
        path
        for path in kit_files(language)
        if path.stem.lower() in ("bot", "main") and path.suffix != ".yaml"
    )


def write_kit(language: str, folder: Path, search: bool = False) -> Manifest:
    """Write a kit into a new or empty folder, and return its manifest.

    Raises UsageError if the folder is not empty, or if `search` is asked of the llm kit.
    """
    if folder.is_dir() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty; give a new folder")
    for place, source in kit_files(language, search).items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        with (folder / place).open("xb") as copy:
            copy.write(source.read_bytes())
    return parse_bot(".", folder).read().manifest


def missing_toolchain(language: str, manifest: Manifest, folder: Path) -> str | None:
    """Say why the kit in a folder cannot be built or started here, or return None if it can."""
    if language == "llm" and not find_spec("openai"):
        python = shlex.quote(sys.executable)
        return f"it needs the package openai; run {python} -m pip install openai"
    try:
        check_startable(manifest, str(folder), False, True)
    except UsageError as error:
        return str(error)
    return None
