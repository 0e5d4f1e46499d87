"""Copies a starter kit out of the installed package."""

from importlib.resources import files
from pathlib import Path

from harness.config.bots import parse_bot
from harness.errors import UsageError
from harness.versions.files import Claims
from harness.versions.startable import check_startable


def kit_files(language: str) -> dict[Path, Path]:
    """Each file of the kit by its place in a new bot, without what builds and installers leave."""
    kit = parse_bot(".", Path(str(files("harness.bots")), "kits", language)).describe()
    return {Path(name): kit.path / name for name in kit.snapshot(Claims()).files}


def file_to_edit(language: str) -> Path:
    return next(
        path
        for path in kit_files(language)
        if path.stem.lower() in ("bot", "main") and path.suffix != ".yaml"
    )


def write_kit(language: str, folder: Path) -> None:
    if folder.is_dir() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty; give a new folder")
    for place, source in kit_files(language).items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        with (folder / place).open("xb") as copy:
            copy.write(source.read_bytes())


def missing_toolchain(folder: Path) -> str | None:
    """Why the bot in this folder could not be built or started here."""
    try:
        check_startable(parse_bot(".", folder).describe().manifest, str(folder), False, True)
    except UsageError as error:
        return str(error)
    return None
