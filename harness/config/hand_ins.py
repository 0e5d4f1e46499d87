"""Lists a folder of hand-ins by the names of their bots. Nothing is unpacked here."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from harness import limits
from harness.errors import UsageError

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_SOURCE = re.compile(r"\.(py|[cm]?js|c|cc|cpp|cxx|rs|java|sh|rb|pl)$", re.IGNORECASE)
_CLUTTER = re.compile(
    r"__macosx|\.ds_store|\._.*|thumbs\.db|desktop\.ini|\.git|\.idea|\.vscode|~\$.*"
)


def is_clutter(name: str) -> bool:
    """Whether a system or an editor put it there."""
    return bool(_CLUTTER.fullmatch(name.lower()))


def is_source(path: Path) -> bool:
    return bool(_SOURCE.match(path.suffix))


def readable_name(name: str) -> str:
    """Make text of a name from a disk, whatever its bytes, in the form in which people type it."""
    try:
        return unicodedata.normalize("NFC", os.fsencode(name).decode())
    except UnicodeDecodeError:
        return os.fsencode(name).decode("latin-1")


def name_of(entry: str, is_folder: bool = False) -> str:
    """Name a bot after its hand-in, less any suffix."""
    name = readable_name(entry)
    if not is_folder:
        name = ARCHIVE.sub("", name) if ARCHIVE.search(name) else Path(name).stem
    return name.strip()[: limits.NAME_CHARACTERS - 20].strip() or "unnamed"


def list_hand_ins(
    folder: Path, private: Collection[Path], taken: Collection[str]
) -> dict[str, list[Path]]:
    """Find the hand-ins by the names of their bots, which must differ from those `taken`."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"cannot read the folder {folder}: {error.strerror}") from None
    found = defaultdict(list)
    for path in entries:
        is_hidden = path.name.startswith(".") and not (is_source(path) or ARCHIVE.search(path.name))
        is_own = path in private or path.stem.lower() == "readme"
        if not (is_hidden or is_own or is_clutter(path.name)):
            name = name_of(path.name, os.path.isdir(path))
            found[f"{name} (submission)" if name in taken else name].append(path)
    return dict(sorted(found.items()))
